"""A user's table, with its ids set apart."""

from dataclasses import dataclass, field

import polars as pl

from lfkit.errors import InputError
from lfkit.tables.names import fold_name, name_words
from lfkit.tables.reading import Source, read_frame


@dataclass(frozen=True)
class Table:
    """``ids`` are unique and named after their column; ``frame`` holds the other columns, with blanks as null."""

    name: str
    ids: pl.Series
    frame: pl.DataFrame
    numbered: bool = field(default=False, kw_only=True)  # the ids are only row numbers
    respelt: pl.DataFrame | None = field(default=None, kw_only=True)  # columns to be parsed in place of the frame's

    def __len__(self) -> int:
        return len(self.ids)


def load_table(source: Source | Table, *, name: str, id: str | None = None) -> Table:
    """Read a table and check its ids.

    Parameters
    ----------
    source : path, pandas frame, polars frame or `Table`
    name : str
        What messages call the table, such as "left".
    id : str, optional
        The column of ids. By default one called id in any letter case, or else the row numbers, from 0.

    Examples
    --------
    >>> table = load_table(pl.DataFrame({"ID": ["007"], "name": ["Ann"]}), name="left")
    >>> table.ids.to_list(), table.frame.columns
    (['007'], ['name'])
    """
    if isinstance(source, Table):
        return source
    frame = read_frame(source)
    column = find_column(frame, "id") if id is None else require_column(frame, id, table=name)
    if column is None:
        return Table(name, pl.int_range(frame.height, eager=True).alias("id"), frame, numbered=True)
    ids = frame.drop_in_place(column)
    if ids.has_nulls():
        rows = _some(ids.is_null().arg_true() + 1)
        raise InputError(f"Table {name!r} has no id in column {column!r} in data rows {rows}. Give every row an id.")
    if ids.hash().n_unique() < len(ids) and ids.n_unique() < len(ids):  # the first takes half the time
        repeated = _some(ids.filter(ids.is_duplicated()).unique(maintain_order=True))
        raise InputError(
            f"Table {name!r} repeats the ids {repeated} in column {column!r}. "
            "Make them unique, or name another id column."
        )
    return Table(name, ids, frame)


def find_column(frame: pl.DataFrame, wanted: str) -> str | None:
    """The column called ``wanted``, exactly or else in another letter case or with its words joined another way."""
    wanted, columns = str(wanted), frame.columns
    if wanted in columns:
        return wanted
    # A lone word keeps its signs: "_id" is not "id", nor is "C#" "C".
    fold = fold_name if len(name_words(wanted)) > 1 else lambda name: name.strip().casefold()
    return next((column for column in columns if fold(column) == fold(wanted)), None)


def require_column(frame: pl.DataFrame, wanted: str, *, table: str) -> str:
    """As `find_column`, but a missing column is an error that names ``table``."""
    column = find_column(frame, wanted)
    if column is None:
        columns = _some(pl.Series(frame.columns), 20) or "none"
        raise InputError(f"Table {table!r} has no column {wanted!r}. Its columns are: {columns}.")
    return column


def _some(values: pl.Series, shown: int = 3) -> str:
    more = f" and {len(values) - shown:,} more" if len(values) > shown else ""
    return ", ".join(repr(value) for value in values.head(shown)) + more
