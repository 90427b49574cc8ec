"""Tables that come after the fit, brought into the shape of the fitted ones."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import polars as pl

from lfkit.errors import InputError
from lfkit.matching.fields import Field
from lfkit.matching.records import Records
from lfkit.tables.frames import as_text, check_cells, column_of
from lfkit.tables.kinds import Kind
from lfkit.tables.names import fold_name
from lfkit.tables.parsing import parse_numbers
from lfkit.tables.table import Table


def conformed(table: Table, fitted: Table, needed: Sequence[str]) -> Table:
    """Give the columns the names that they had in the fit, and refuse a table that lacks a ``needed`` one."""
    spelt = {fold_name(name): name for name in fitted.frame.columns if name not in table.frame.columns}
    others = [name for name in table.frame.columns if name not in fitted.frame.columns]
    frame = table.frame.rename({name: spelt.pop(fold_name(name)) for name in others if fold_name(name) in spelt})
    if lacking := [name for name in needed if name not in frame.columns]:
        raise InputError(
            f"the {table.name} table lacks the column {lacking[0]!r}, which the matcher was fitted to; "
            f"its columns are {', '.join(frame.columns)}"
        )
    return Table(table.name, table.ids.alias(fitted.ids.name), frame, numbered=table.numbered)


def one_record(values: Mapping[str, Any], fitted: Table) -> Table:
    """Return a table of one row, with a blank in each fitted column that is not given."""
    if not isinstance(values, Mapping) and not hasattr(values, "to_dict"):
        raise InputError(f"a record is a dict of columns and values; got a {type(values).__name__}")
    given = pl.DataFrame([column_of([_or_none(value)]).alias(str(name)) for name, value in values.items()])
    known = {fold_name(name) for name in (*fitted.frame.columns, fitted.ids.name)}
    if unknown := [name for name in given.columns if fold_name(name) not in known]:
        raise InputError(f"there is no column {unknown[0]!r}; the columns are {', '.join(fitted.frame.columns)}")
    check_cells(given)
    frame = conformed(Table(fitted.name, pl.Series([""]), given), fitted, ()).frame
    cells = (frame.get_column(name, default=pl.Series(name, [None], pl.String)) for name in fitted.frame.columns)
    return Table(fitted.name, pl.Series(fitted.ids.name, [""]), pl.DataFrame(cells))


def appended(records: Records, side: int, new: Table) -> Table:
    """Return a side's table with more rows, whose ids must be new. Row numbers go on from the last one."""
    old = records.table(side)
    if old.numbered != new.numbered and len(new):
        raise InputError(f"give the new {new.name} records {'no' if old.numbered else 'a'} column {old.ids.name!r}")
    ids = new.ids + len(old) if new.numbered else new.ids
    if len(repeated := as_text(ids).filter(as_text(ids).is_in(as_text(old.ids).implode()))):
        raise InputError(f"the {old.name} table has the id {repeated[0]!r} already; give only new records")
    frame = new.frame
    for name, field in records.fields.items():
        if (column := records.paired[name] if side else name) in frame.columns:
            frame = frame.with_columns(_respelt(frame[column], field, field.conventions[side]))
    return stacked(old, Table(new.name, ids, frame))


def stacked(upper: Table, lower: Table) -> Table:
    """Return one table above another. A column whose types disagree becomes text."""
    ids = stack([upper.ids.to_frame("id"), lower.ids.to_frame("id")])["id"].alias(upper.ids.name)
    return Table(upper.name, ids, stack([upper.frame, lower.frame]), numbered=upper.numbered)


def stack(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    upper, lower = (frame.schema for frame in frames)
    unlike = [
        name
        for name in upper.keys() & lower.keys()
        if upper[name] != lower[name] and not (upper[name].is_numeric() and lower[name].is_numeric())
    ]
    return pl.concat(
        [frame.with_columns(as_text(frame[name]) for name in unlike) for frame in frames], how="diagonal_relaxed"
    )


def _or_none(value: Any) -> Any:
    is_blank = not value.strip() if isinstance(value, str) else pd.isna(value) is True
    return None if is_blank else value


def _respelt(column: pl.Series, fitted: Field, convention: bool | None) -> pl.Series:
    """Where an export has its own way with dates or decimals, rewrite them, since a column is read in one way only."""
    if convention is None or fitted.kind not in (Kind.DATE, Kind.NUMBER):
        return column
    text = as_text(column)
    if Field([text], fitted.kind).conventions[0] in (convention, None):
        return column
    if fitted.kind == Kind.DATE:
        return text.str.replace(r"\b(\d\d?)([-/.] ?)(\d\d?)([-/.] ?\d\d)", "${3}${2}${1}${4}")
    plain = parse_numbers(text, decimal_comma=not convention).cast(pl.String).str.strip_suffix(".0")
    return (plain.str.replace(".", ",", literal=True) if convention else plain).fill_null(text).alias(column.name)
