"""What a command says on standard error: progress, warnings and mistakes, a line each."""

import errno
import io
import logging
import sys
import time
import warnings
from typing import Any

import click
from click.core import ParameterSource

from lfkit.cli import process
from lfkit.errors import InputError

QUIET_SECONDS = 3
FOUND, WRITTEN = "lfkit.found", "lfkit.written"


def say_at_the_end(line: str, about: str = FOUND) -> None:
    """Keep a line for when the command has succeeded. What it found comes before what it wrote."""
    click.get_current_context().meta.setdefault(about, []).append(line)


def given_options() -> list[click.Option]:
    """Return the running command's options that the user typed."""
    context = click.get_current_context()
    options = (one for one in context.command.params if isinstance(one, click.Option))
    return [one for one in options if context.get_parameter_source(str(one.name)) == ParameterSource.COMMANDLINE]


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        logger, progress = logging.getLogger("lfkit"), _Progress()
        logger.setLevel(logging.INFO)
        logger.addHandler(progress)
        process.tune()
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # as standard error does, for letters that it lacks
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_: click.echo(f"Warning: {message}", err=True)
                result = super().invoke(ctx)
            for line in (*ctx.meta.get(FOUND, ()), *ctx.meta.get(WRITTEN, ())):
                click.echo(line, err=True)
            return result
        except InputError as error:
            raise click.ClickException(" ".join(str(error).splitlines())) from error
        except MemoryError as error:
            raise click.ClickException("there is not enough memory for this input") from error
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise click.ClickException(f"cannot write the output: {error.strerror}") from error
        finally:
            logger.removeHandler(progress)


class _Progress(logging.Handler):
    """Show the library's log, once the work has turned out to be long."""

    def __init__(self) -> None:
        super().__init__()
        self.start, self.last = time.monotonic(), ""

    def emit(self, record: logging.LogRecord) -> None:
        if (seconds := time.monotonic() - self.start) > QUIET_SECONDS and record.getMessage() != self.last:
            self.last = record.getMessage()
            click.echo(f"{seconds:4.0f} s  {self.last}", err=True)
