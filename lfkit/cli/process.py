"""Settings of the whole process, which a command may change and a library may not."""

import atexit
import ctypes
import gc
import os
import platform

_M_ARENA_MAX = -8  # from glibc's malloc.h


def tune() -> None:
    """Call this before the libraries are imported."""
    # The collector would spend a quarter of a short run walking the libraries' objects, on import and at exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # With one heap for Arrow and all threads, each can use what another has freed: a quarter less memory at peak.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
