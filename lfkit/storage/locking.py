"""Let one process at a time change a model's folder."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

_held = ContextVar[frozenset[Path]]("held", default=frozenset())

log = logging.getLogger(__name__)


@contextmanager
def locked(folder: str | os.PathLike[str]) -> Iterator[None]:
    """Wait for the folder, and keep it. The lock is the system's, so it leaves no file and ends with a killed process.

    Windows and some network drives can't lock a folder. There `lfkit.save` only notices that another was quicker.
    """
    path = Path(folder).expanduser().resolve()
    with ExitStack() as release:
        if path not in _held.get() and sys.platform != "win32":
            import fcntl

            release.callback(_held.reset, _held.set(_held.get() | {path}))
            with suppress(OSError):
                release.callback(os.close, handle := os.open(path, os.O_RDONLY))
                try:
                    fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    log.info("Waiting for another update of %s", os.fspath(folder))
                    fcntl.flock(handle, fcntl.LOCK_EX)
        yield
