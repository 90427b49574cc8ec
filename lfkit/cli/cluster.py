"""``--scheduler``."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from lfkit.cli.console import given_options
from lfkit.errors import InputError

if TYPE_CHECKING:
    from distributed import Client

scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, or with 'local' on one started here."
)
_NEED_RECORDS = ("keep_columns", "entities", "facts", "rdf", "explain", "explain_link", "report", "save", "model")


@contextmanager
def connected(address: str | None) -> Iterator["Client | None"]:
    """Yield a client of the scheduler, if there is one. Refuse the options that need all records in this process."""
    if address is None:
        yield None
        return
    for option in given_options():
        if option.name in _NEED_RECORDS:
            raise click.UsageError(f"{option.opts[0]} needs all records on one machine; drop it, or --scheduler")

    from lfkit.distributed.connecting import connect

    try:
        client = connect(address)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address!r} ({error}); check the address") from error
    with client:
        yield client
