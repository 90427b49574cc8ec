"""The errors and warnings that lfkit gives its users."""

import shlex
import sys


class InputError(ValueError):
    """A mistake in what the user passed. The message is one line that names the cause."""


class RuleError(InputError):
    """A rule raised an exception or returned something that is not a vote."""


class LfkitWarning(UserWarning):
    """The run goes on, but with less evidence than the user may expect."""


def install_command(extra: str) -> str:
    """Name this very Python: another environment's pip would look for lfkit on PyPI, where it is not published."""
    return shlex.join([sys.executable, "-m", "pip", "install", f"lfkit[{extra}]"])
