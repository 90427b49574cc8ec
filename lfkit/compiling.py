"""Whether numba can keep compiled code between runs."""

import numba


def _can_cache() -> bool:
    """numba refuses ``cache=True`` where neither the package's folder nor the user's cache is writable."""
    try:
        numba.njit(cache=True)(_can_cache)
    except RuntimeError:
        return False
    return True


CAN_CACHE = _can_cache()
