"""Functions that numba compiles, once if it can keep the code between runs."""

import hashlib
import inspect
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])


def _can_cache() -> bool:
    """numba refuses ``cache=True`` where neither the package's folder nor the user's cache is writable."""
    try:
        numba.njit(cache=True)(_can_cache)
    except RuntimeError:
        return False
    return True


_OPTIONS: Any = {"cache": _can_cache(), "nogil": True}


class _Announcer(event.Listener):
    """Say why the run is slow. numba sends no event for code that it finds in its cache."""

    def on_start(self, compiling: event.Event) -> None:
        if compiling.data["dispatcher"].py_func.__module__.startswith("lfkit."):
            why = "later runs reuse it" if _OPTIONS["cache"] else "set NUMBA_CACHE_DIR to a writable folder to keep it"
            logging.getLogger(__name__).info("Compiling code for this machine; %s", why)

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())


def compiled(function: Function) -> Function:
    return cast(Function, numba.njit(**_OPTIONS)(_stamped(function)))


def inlined(function: Function) -> Function:
    """As `compiled`, for a small function that others call in their inner loops."""
    return cast(Function, numba.njit(**_OPTIONS, forceinline=True)(_stamped(function)))


def _stamped(function: Function) -> Function:
    """Put a digest of the files that the function may call into its name, by which numba finds its cached code.

    numba itself notices an edit to the function's own file only, although it compiles the callees in.
    """
    if files := sorted(_called_files(function) - {inspect.getfile(function)}):
        function.__qualname__ += "_" + hashlib.sha256(b"".join(map(_source, files))).hexdigest()[:12]
    return function


def _called_files(function: Callable[..., Any]) -> set[str]:
    files = {inspect.getfile(function)}
    callees = (one.py_func for one in function.__globals__.values() if is_jitted(one))
    return files.union(*(_called_files(one) for one in callees if inspect.getfile(one) not in files))


@cache
def _source(file: str) -> bytes:
    return Path(file).read_bytes()
