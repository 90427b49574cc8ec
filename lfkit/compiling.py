"""Functions that numba compiles, once if it can keep the code between runs."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def _can_cache() -> bool:
    """numba refuses ``cache=True`` where neither the package's folder nor the user's cache is writable."""
    try:
        numba.njit(cache=True)(_can_cache)
    except RuntimeError:
        return False
    return True


_OPTIONS: Any = {"cache": _can_cache(), "nogil": True}


def compiled(function: Function) -> Function:
    return cast(Function, numba.njit(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """As `compiled`, for a small function that others call in their inner loops."""
    return cast(Function, numba.njit(**_OPTIONS, forceinline=True)(function))
