"""What rules and models see of each fix."""

import numpy as np
import polars as pl

from lfkit.arrays import Floats
from lfkit.repair.evidence.cells import likeness
from lfkit.repair.evidence.context import CellsInContext
from lfkit.rules.items import Items

_UNPROPOSED = 1e-3
_MOST_INDICATORS = 40


def describe(fixes: pl.DataFrame, cells: CellsInContext) -> pl.DataFrame:
    """Add the old value, the master record's, and whether the right one is known and is another."""
    rows = fixes["row"].to_numpy()
    old, master = np.full((2, fixes.height), None, object)
    for column, places in fixes.with_row_index().group_by("column").agg("index").rows():
        old[places] = cells.text[column].gather(rows[places]).to_numpy()
        if cells.master is not None and column in cells.master.columns:
            master[places] = cells.master.vouched(column)[rows[places]]
    schema = {"row": pl.Int64, "column": pl.String, "right": pl.String}
    right = pl.DataFrame([(*cell, value) for cell, value in cells.known.items()], schema, orient="row")
    fixes = fixes.join(right, on=["row", "column"], how="left", maintain_order="left").with_columns(
        pl.col("chance").fill_null(0).clip(_UNPROPOSED),
        pl.col("proposers").fill_null([]),
        old=pl.Series(old.tolist(), dtype=pl.String),
        master=pl.Series(master.tolist(), dtype=pl.String),
        known=pl.col("right").is_not_null(),
        refuted=(pl.col("right") != pl.col("new")).fill_null(False),
    )
    return fixes.with_columns(similarity=likeness(fixes["old"], fixes["new"].fill_null("")))


def items_of(fixes: pl.DataFrame, cells: CellsInContext) -> Items:
    """Return the fixes, each with its whole row in the columns ``row_NAME``."""
    own = fixes.select("row", "column", "old", "new", "master", "similarity")
    frame = own.hstack(cells.text[fixes["row"]].rename(lambda name: f"row_{name}")).to_pandas()
    # Fixes with the same proposers share one array, or saving would write an array for each.
    sets = fixes["proposers"].list.join("\x1f").rank("dense").to_numpy()
    _, first, which = np.unique(sets, return_index=True, return_inverse=True)
    frame.insert(own.width, "proposers", fixes["proposers"].gather(first).to_pandas().to_numpy()[which])
    return Items(frame, fixes.height)


def common_kinds(fixes: pl.DataFrame) -> list[list[str]]:
    """Return the commonest kinds of fix, and the commonest kinds within a column."""
    counted = (kind.drop_nulls().value_counts().sort("count", kind.name, descending=True) for kind in _kinds(fixes))
    return [counts.to_series().head(_MOST_INDICATORS).to_list() for counts in counted]


def features_of(fixes: pl.DataFrame, common: list[list[str]]) -> tuple[Floats, list[str]]:
    """Return features by which an answer teaches about the fixes of the same kind, most of all in the same column."""
    columns = [fixes["chance"], fixes["similarity"], fixes["proposers"].list.len().log1p()]
    for kind, names in zip(_kinds(fixes), common, strict=True):
        columns += [kind.eq_missing(name).alias(name) for name in names]
    return np.column_stack(columns).astype(np.float32), [column.name for column in columns]


def _kinds(fixes: pl.DataFrame) -> pl.DataFrame:
    return fixes.select("kind", both=pl.col("column") + ": " + pl.col("kind"))
