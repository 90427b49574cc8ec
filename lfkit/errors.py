"""The errors and warnings that lfkit gives its users."""


class InputError(ValueError):
    """A mistake in what the user passed. The message is one line that names the cause."""


class RuleError(InputError):
    """A rule raised an exception or returned something that is not a vote."""


class LfkitWarning(UserWarning):
    """The run goes on, but with less evidence than the user may expect."""
