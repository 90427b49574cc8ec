"""Several tables, each with its own layout, as one table whose duplicates are the links between them."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
import polars as pl

from lfkit.errors import InputError
from lfkit.matching.matcher import Matcher
from lfkit.matching.profiling.aligning import align
from lfkit.matching.profiling.layouts import rearranged
from lfkit.tables.frames import as_text
from lfkit.tables.kinds import Kind, find_kind
from lfkit.tables.parsing import decimal_comma, parse_dates, parse_numbers
from lfkit.tables.reading import Source
from lfkit.tables.table import Table, load_table

SOURCE, ID = "source", "id"
_OPEN_DATE = r"^\s*\d\d?[-/.] ?\d\d?[-/.] ?\d{2,4}"  # in which the day or the month may come first

Sources = Sequence[Source] | Mapping[str, Source]
Columns = dict[str, pl.Series]


def stack(tables: Sources, *, id: str | Sequence[str] | None = None) -> pd.DataFrame:
    """Return several tables as one, with ``id``, ``source``, and one column for each thing that any of them records.

    Columns are paired, cut and joined as in `lfkit.match`, and keep the widest table's names. Where two tables use one
    id, every id becomes "source:id". Fit a `lfkit.Matcher` to the result to explain, refine or save a `lfkit.link`.

    Parameters
    ----------
    tables
        Frames or paths, in a list or by name. A path is named by its stem, and a frame by its place from 1.
    id
        The column of ids, or one for each table. By default a column called id, or the row number.

    Examples
    --------
    >>> stack({"a": pd.DataFrame({"name": ["Ann"]}), "b": pd.DataFrame({"Name": ["Bo"]})}).values.tolist()
    [['a:0', 'a', 'Ann'], ['b:0', 'b', 'Bo']]
    """
    return _stacked(_loaded(tables, id)).to_pandas()


def by_source(matcher: Matcher, *, keep_columns: bool = False) -> pd.DataFrame:
    """Return the clusters of a fitted `stack`, with each record's ``source`` first and its own id."""
    result = matcher.result(keep_columns=True)
    ids, sources = (pl.Series(result[name].tolist(), dtype=pl.String) for name in (ID, SOURCE))
    if _have_sources(ids, sources):
        result[ID] = ids.str.strip_prefix(sources + ":").to_list()
    return result[[SOURCE, *(result.columns.drop(SOURCE) if keep_columns else (ID, "cluster"))]]


def _have_sources(ids: pl.Series, sources: pl.Series) -> bool:
    return (ids.str.strip_prefix(sources + ":") != ids).all()


def _loaded(tables: Sources, id: str | Sequence[str] | None) -> list[Table]:
    if isinstance(tables, str) or not isinstance(tables, Sequence | Mapping) or len(tables) < 2:
        raise InputError("give a list or a dict of two or more tables; for one, use dedupe")
    sources = list(tables.values() if isinstance(tables, Mapping) else tables)
    names = (
        list(map(str, tables)) if isinstance(tables, Mapping) else [_name(one, at) for at, one in enumerate(tables, 1)]
    )
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two tables are called {repeated[0]!r}; rename one, since the name tells their records apart")
    ids = [id] * len(names) if id is None or isinstance(id, str) else list(id)
    if len(ids) != len(names):
        raise InputError(f"give one id column, or one for each table; got {id!r}")
    return [load_table(source, name=name, id=own) for source, name, own in zip(sources, names, ids, strict=True)]


def _name(source: Source, place: int) -> str:
    if not isinstance(source, str | os.PathLike):
        return str(place)
    in_database = source.rpartition("#")[2] if isinstance(source, str) and "://" in source else ""
    return Path(in_database or source).stem


def _stacked(tables: Sequence[Table]) -> pl.DataFrame:
    # The widest comes first, as it has most in common with the others.
    widest_first = sorted(tables, key=lambda table: (-table.frame.width, table.name))
    columns, size = Columns(), 0
    for table in widest_first:
        own = {column.name: _unambiguous(as_text(column)) for column in table.frame}
        columns, size = _above(columns, size, own, len(table)), size + len(table)
    ids = pl.concat(as_text(table.ids) for table in widest_first)
    sources = pl.concat(pl.repeat(table.name, len(table), dtype=pl.String, eager=True) for table in widest_first)
    if ids.is_duplicated().any() or _have_sources(ids, sources):
        ids = sources + ":" + ids
    frame = pl.DataFrame({ID: ids, SOURCE: sources} | columns)
    return pl.concat(frame.filter(sources == table.name) for table in tables)


def _above(upper: Columns, n_upper: int, lower: Columns, n_lower: int) -> Columns:
    """Return the columns of two tables, one above the other, with blanks where a table lacks one."""
    aligned = align(upper, lower, {})
    paired = aligned.paired
    upper, lower = map(rearranged, (upper, lower), aligned.layouts)
    parts = {one.name: one for one in aligned.layouts[0]}
    stacked = Columns()

    def add(name: str, top: pl.Series | None, bottom: pl.Series | None) -> None:
        while name in (*stacked, ID, SOURCE):
            name += "_"
        blank = pl.Series(dtype=pl.String)
        stacked[name] = pl.concat(
            [blank.clear(n_upper) if top is None else top, blank.clear(n_lower) if bottom is None else bottom]
        )

    for name, column in upper.items():
        if name in paired:
            add(paired[name] if name in parts else name, column, lower[paired[name]])
        elif name not in aligned.replaced[0]:
            add(name, column, None)
    for name, column in lower.items():
        if name not in (*paired.values(), *aligned.replaced[1]):
            add(name, None, column)
    return stacked


def _unambiguous(cells: pl.Series) -> pl.Series:
    """Write dates and decimals in one way, since each table may have its own and a column is read in one only."""
    kind = find_kind(cells)
    if kind == Kind.NUMBER and decimal_comma(cells):
        return as_text(parse_numbers(cells)).fill_null(cells).alias(cells.name)
    if kind != Kind.DATE or not (is_open := cells.str.contains(_OPEN_DATE).fill_null(False)).any():
        return cells
    parts = (pl.col(part).cast(pl.String).str.zfill(2) for part in ("year", "month", "day"))
    iso = parse_dates(cells).select(pl.concat_str(parts, separator="-")).to_series() + cells.str.replace(_OPEN_DATE, "")
    return iso.zip_with(is_open & iso.is_not_null(), cells).alias(cells.name)
