"""Tables that come after the fit, brought into the shape of the fitted ones."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd
import polars as pl

from lfkit.errors import InputError
from lfkit.matching.profiling.fields import Field
from lfkit.matching.profiling.records import Records
from lfkit.tables.frames import as_text, check_cells, column_of
from lfkit.tables.kinds import Kind
from lfkit.tables.names import fold_name
from lfkit.tables.parsing import parse_numbers
from lfkit.tables.reading import as_polars
from lfkit.tables.table import Table


def conformed(table: Table, fitted: Table, needed: Sequence[str]) -> Table:
    """Give the columns their fitted names and types, and refuse a table that lacks a ``needed`` one."""
    spelt = {fold_name(name): name for name in fitted.frame.columns if name not in table.frame.columns}
    others = [name for name in table.frame.columns if name not in fitted.frame.columns]
    frame = table.frame.rename({name: spelt.pop(fold_name(name)) for name in others if fold_name(name) in spelt})
    if lacking := [name for name in needed if name not in frame.columns]:
        raise InputError(
            f"the {table.name} table lacks the column {lacking[0]!r}, which the matcher was fitted to; "
            f"its columns are {', '.join(frame.columns)}"
        )
    types = fitted.frame.schema
    if unlike := [column for column in frame if column.dtype != types.get(column.name, column.dtype)]:
        frame = frame.with_columns(_typed(column, types[column.name]) for column in unlike)
    return Table(table.name, table.ids.alias(fitted.ids.name), frame, numbered=table.numbered)


def sought(records: Any, fitted: Table) -> Table:
    """Return a frame or a list of records as a table, with blanks in each fitted column that is not given."""
    if isinstance(records, pd.DataFrame | pl.DataFrame):
        records = as_polars(records).to_dicts()
    if wrong := [one for one in records if not isinstance(one, Mapping | pd.Series)]:
        raise InputError(f"a record is a dict or one row; got a {type(wrong[0]).__name__}")
    names = dict.fromkeys(name for one in records for name in one.keys())  # noqa: SIM118 (a row iterates its values)
    given = pl.DataFrame([column_of([_or_none(one.get(name)) for one in records]).alias(str(name)) for name in names])
    check_cells(given)
    ids = pl.Series(fitted.ids.name, [""] * len(records), pl.String)
    frame = conformed(Table(fitted.name, ids, given), fitted, ()).frame
    cells = {name: frame.get_column(name, default=None) for name in fitted.frame.columns}
    # Beside a missing column, an unknown one is more likely misspelt than extra.
    unknown = [name for name in frame.columns if name not in cells and fold_name(name) != fold_name(fitted.ids.name)]
    if unknown and any(cell is None for cell in cells.values()):
        raise InputError(f"there is no column {unknown[0]!r}; the columns are {', '.join(cells)}")
    filled = (fitted.frame[name].clear(len(ids)) if cell is None else cell for name, cell in cells.items())
    return Table(fitted.name, ids, pl.DataFrame(filled))


def appended(records: Records, side: int, new: Table) -> Table:
    """Return a side's table with more rows, whose ids must be new. Row numbers go on from the last one."""
    old = records.table(side)
    if old.numbered != new.numbered and len(new):
        raise InputError(f"give the new {new.name} records {'no' if old.numbered else 'a'} column {old.ids.name!r}")
    ids = new.ids + len(old) if new.numbered else new.ids
    if len(repeated := as_text(ids).filter(as_text(ids).is_in(as_text(old.ids).implode()))):
        raise InputError(f"the {old.name} table has the id {repeated[0]!r} already; give only new records")
    respelt = []
    for name, field in records.fields.items():
        if (column := records.paired[name] if side else name) in new.frame.columns:
            own, earlier = _respelt(new.frame[column], field, field.conventions[side]), _spelling(old, column)
            if own is not None or earlier is not None:
                upper = as_text(old.frame[column]) if earlier is None else earlier
                respelt.append(pl.concat([upper, as_text(new.frame[column]) if own is None else own]))
    return replace(stacked(old, replace(new, ids=ids)), respelt=pl.DataFrame(respelt) if respelt else None)


def stacked(upper: Table, lower: Table) -> Table:
    """Return one table above another. A column whose types disagree becomes text."""
    ids = concatenated([upper.ids.to_frame("id"), lower.ids.to_frame("id")])["id"].alias(upper.ids.name)
    return Table(upper.name, ids, concatenated([upper.frame, lower.frame]), numbered=upper.numbered)


def concatenated(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    upper, lower = (frame.schema for frame in frames)
    unlike = [
        name
        for name in upper.keys() & lower.keys()
        if upper[name] != lower[name] and not all(_fits_a_float(frame[name]) for frame in frames)
    ]
    return pl.concat(
        [frame.with_columns(as_text(frame[name]) for name in unlike) for frame in frames], how="diagonal_relaxed"
    )


def _fits_a_float(column: pl.Series) -> bool:
    return column.dtype.is_float() or (column.dtype.is_integer() and column.is_between(-(2**53), 2**53).all())


def _typed(column: pl.Series, kind: pl.DataType) -> pl.Series:
    """Return the column in the fitted type, which rules expect, unless a value would be lost or changed."""
    text = as_text(column)
    if kind == pl.String or not column.count():
        return text.cast(kind) if kind == pl.String else pl.Series(column.name, dtype=kind).clear(len(column))
    typed = column
    with suppress(pl.exceptions.PolarsError):
        if kind.is_numeric():
            numbers = text.cast(kind)
            is_exact = _keeps_whole_numbers(numbers, text) if kind.is_float() else as_text(numbers).equals(text)
            typed = numbers if is_exact else column
        elif kind == pl.Boolean:
            typed = text.str.to_lowercase().replace_strict({"true": True, "false": False}, return_dtype=kind)
        elif kind in (pl.Date, pl.Datetime) and text.str.contains(r"^\d{4}-").all():
            times = text.str.to_datetime()
            typed = times.cast(kind) if times.cast(kind).cast(times.dtype).equals(times) else column
    return typed


def _keeps_whole_numbers(floats: pl.Series, text: pl.Series) -> bool:
    whole = text.str.contains(r"^[+-]?\d+$")
    return floats.filter(whole).cast(pl.Int128).equals(text.filter(whole).cast(pl.Int128))


def _spelling(table: Table, column: str) -> pl.Series | None:
    return None if table.respelt is None else table.respelt.get_column(column, default=None)


def _or_none(value: Any) -> Any:
    is_blank = not value.strip() if isinstance(value, str) else pd.isna(value) is True
    return None if is_blank else value


def _respelt(column: pl.Series, fitted: Field, convention: bool | None) -> pl.Series | None:
    """Where an export has its own way with dates or decimals, rewrite them, since a column is read in one way only."""
    if convention is None or fitted.kind not in (Kind.DATE, Kind.NUMBER):
        return None
    text = as_text(column)
    if Field([text], fitted.reader).conventions[0] in (convention, None):
        return None
    if fitted.kind == Kind.DATE:
        return text.str.replace(r"\b(\d\d?)([-/.] ?)(\d\d?)([-/.] ?\d\d)", "${3}${2}${1}${4}")
    plain = parse_numbers(text, decimal_comma=not convention).cast(pl.String).str.strip_suffix(".0")
    return (plain.str.replace(".", ",", literal=True) if convention else plain).fill_null(text).alias(column.name)
