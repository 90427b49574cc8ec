"""Put the changes into the table, and touch nothing else."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pandas as pd
import polars as pl

from lfkit.repair.evidence.cells import Cell, text_of
from lfkit.repair.rules.base import CORRECTION
from lfkit.tables.formulas import escape_formulas

_LEAST_SUGGESTED = 0.1


def list_changes(accepted: pl.DataFrame, known: Mapping[Cell, str], text: pl.DataFrame) -> pl.DataFrame:
    """Return one change a cell, in the table's order: the value that a person gave, or else the accepted fix."""
    # A hard rule may accept several fixes of one cell, or an item that is no fix.
    likeliest = accepted.drop_nulls("new").sort("chance", descending=True, maintain_order=True)
    proposed = likeliest.select("row", "column", "old", "new", "rule", pl.col("confidence").cast(pl.Float64))
    given = pl.DataFrame(
        [(*cell, text[cell], new, CORRECTION, 1.0) for cell, new in known.items()], proposed.schema, orient="row"
    )
    changes = (
        pl.concat([given, proposed]).unique(["row", "column"], keep="first").filter(pl.col("old") != pl.col("new"))
    )
    return changes.sort("row", pl.col("column").cast(pl.Enum(text.columns)))


def list_suggestions(fixes: pl.DataFrame, changes: pl.DataFrame, known: Mapping[Cell, str]) -> pl.DataFrame:
    """Return the likeliest fix of each cell that is neither changed nor known, the likeliest first."""
    settled = pl.DataFrame([*known, *changes.select("row", "column").rows()], changes[:, :2].schema, orient="row")
    worthy = fixes.filter(pl.col("confidence") >= _LEAST_SUGGESTED, pl.col("new") != pl.col("old"))
    ranked = worthy.join(settled, ["row", "column"], how="anti").select(changes.columns).cast(changes.schema)
    ranked = ranked.sort("confidence", "row", "column", "new", descending=[True, False, False, False])
    return ranked.unique(["row", "column"], keep="first", maintain_order=True)


def changed(frame: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    """Return a copy with the changes. A column becomes text only if its type can't hold a new value."""
    columns = []
    for (name,), part in changes.group_by("column"):
        old, new = frame[name], part["new"].replace("", None)
        if (typed := _as_type(new, old.dtype)) is None:
            old, typed = text_of(old.to_frame()).to_series().replace("", None), new
        places = pl.int_range(len(old), eager=True).scatter(part["row"], pl.int_range(len(new), eager=True) + len(old))
        columns.append(old.clone().append(typed).gather(places))
    return frame.with_columns(columns)


def changed_pandas(frame: pd.DataFrame, repaired: pl.DataFrame, changes: pl.DataFrame) -> pd.DataFrame:
    """Return a copy of the user's frame, with its index and types, and the changed cells as in ``repaired``."""
    frame = frame.copy()
    for (name,), part in changes.group_by("column"):
        at, rows = repaired.columns.index(name), part["row"].to_numpy()
        frame.isetitem(at, _with_values(frame.iloc[:, at], rows, repaired[name].gather(rows).to_list()))
    return frame


def made_safe(frame: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    """Keep a spreadsheet from running a new value, unless its column held that very text already."""
    escaped = escape_formulas(changes.select("new")).to_series()
    held = [
        new == safe or new in frame[name] for name, new, safe in changes.select("column", "new", safe=escaped).rows()
    ]
    return changes.with_columns(changes["new"].zip_with(pl.Series(held, dtype=pl.Boolean), escaped))


def _as_type(text: pl.Series, dtype: pl.DataType) -> pl.Series | None:
    with suppress(pl.exceptions.PolarsError):
        if dtype == pl.Boolean:
            return text.replace_strict({"true": True, "false": False}, return_dtype=dtype)
        if isinstance(dtype, pl.Datetime):
            return text.str.to_datetime(time_unit=dtype.time_unit, time_zone=dtype.time_zone)
        if dtype in (pl.Date, pl.Time):
            return text.str.to_date() if dtype == pl.Date else text.str.to_time()
        return (text.str.split("|") if dtype == pl.List else text).cast(dtype)
    return None


def _with_values(column: "pd.Series[Any]", rows: Any, values: list[Any]) -> Any:
    cells = column.to_numpy(object, copy=True)
    for row, value in zip(rows, values, strict=True):
        cells[row] = value
    mixed = pd.Series(cells, column.index, object)
    with suppress(TypeError, ValueError, OverflowError):
        typed = mixed.astype("category" if column.dtype == "category" and not _fits(column, values) else column.dtype)
        if (typed.isna() == mixed.isna()).all() and (typed.dropna().to_numpy(object) == cells[mixed.notna()]).all():
            return typed
    return mixed


def _fits(column: "pd.Series[Any]", values: list[Any]) -> bool:
    return set(values) <= {None, *column.cat.categories}
