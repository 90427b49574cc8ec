"""The errors and warnings that lfkit gives its users."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A mistake in what the user passed. The message is one line that names the cause."""


class RuleError(InputError):
    """A rule raised an exception or returned something that is not a vote."""


class MissingExtraError(ModuleNotFoundError, InputError):
    """An optional part of lfkit is not installed. The message ends in the command that installs it."""


class LfkitWarning(UserWarning):
    """The run goes on, but with less evidence than the user may expect."""


@contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn an import that fails in the block into one line that says what needs it, and how to install it."""
    try:
        yield
    except ImportError as error:
        message = f"{purpose} needs the {extra!r} extra; install it with: {install_command(extra)}"
        raise MissingExtraError(message, name=error.name) from error


def install_command(extra: str) -> str:
    """Name this very Python: another environment's pip would look for lfkit on PyPI, where it is not published."""
    return shlex.join([sys.executable, "-m", "pip", "install", f"lfkit[{extra}]"])
