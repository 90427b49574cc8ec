"""A table as pieces that the workers read."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from dask.delayed import Delayed
from distributed import Client

from lfkit.distributed.tasks import constant, task
from lfkit.errors import InputError
from lfkit.matching.profiling.ordering import taken
from lfkit.tables.frames import tidy
from lfkit.tables.parquet import Parts, parquet_parts, scan_parts
from lfkit.tables.reading import Source, read_path
from lfkit.tables.table import Table, load_table

PIECES_FOR_A_THREAD, FEWEST_ROWS, MOST_ROWS = 2, 25_000, 100_000  # a shuffle costs something for each pair of pieces


@dataclass(frozen=True)
class Pieces:
    """Each task gives the rows from its entry in ``starts``. ``held`` is what this process has of the table.

    That is only the ids of one that the workers read. ``empty`` has all the columns and no rows.
    """

    held: Table
    empty: Table
    starts: range
    tasks: list[Delayed]


def pieces_of(client: Client, source: Source, name: str, id: str | None, load: Callable[[], Table]) -> Pieces:
    """Have the workers read a Parquet file or a folder of them. ``load`` reads any other source here."""
    if not isinstance(client, Client):
        raise InputError(f"the client must be a dask.distributed.Client; got a {type(client).__name__}")
    if isinstance(source, str | os.PathLike) and read_path(source, parquet_parts):
        return _of_parquet(client, source, name, id)
    return _of_table(client, load())


def _of_parquet(client: Client, source: str | os.PathLike[str], name: str, id: str | None) -> Pieces:
    """Read only the ids here. The workers must see the file at the same path."""
    files = read_path(source, lambda path: parquet_parts(path.resolve()))
    header = read_path(source, lambda _: scan_parts(files).head(0).collect())
    empty = load_table(header, name=name, id=id)
    place = None if empty.numbered else tidy(header).get_column_index(empty.ids.name)
    wanted = pl.int_range(pl.len()) if place is None else pl.nth(place)
    column = read_path(source, lambda _: scan_parts(files).select(wanted.alias(empty.ids.name)).collect())
    ids = load_table(column, name=name, id=empty.ids.name)
    starts, sent = _starts(client, len(ids)), constant(files)
    tasks = [task(_read, sent, start, starts.step, empty) for start in starts]
    return Pieces(replace(ids, numbered=empty.numbered), empty, starts, tasks)


def _of_table(client: Client, table: Table) -> Pieces:
    """Send a table that is in this process's memory."""
    starts = _starts(client, len(table))
    pieces = (taken(table, np.arange(start, min(start + starts.step, len(table)))) for start in starts)
    return Pieces(table, taken(table, np.empty(0, int)), starts, [task(replace, piece) for piece in pieces])


def _starts(client: Client, size: int) -> range:
    # A cluster that has no workers yet may get many.
    n_pieces = PIECES_FOR_A_THREAD * (sum(client.nthreads().values()) or 8)
    return range(0, max(size, 1), int(np.clip(size // n_pieces + 1, FEWEST_ROWS, MOST_ROWS)))


def _read(files: Parts, start: int, size: int, like: Table) -> Table:
    frame = tidy(scan_parts(files).slice(start, size).collect())
    ids = pl.int_range(start, start + frame.height, eager=True) if like.numbered else frame.drop_in_place(like.ids.name)
    return replace(like, ids=ids.alias(like.ids.name), frame=frame)
