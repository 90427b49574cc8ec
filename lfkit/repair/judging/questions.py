"""Which cells to ask about: those that test a rule, and those that may show a column written the wrong way."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from lfkit.arrays import Floats, Ints
from lfkit.repair.evidence.cells import BLANK, PLACEHOLDER, RARE_SHAPE, Cells, shape_of
from lfkit.repair.evidence.context import CellsInContext
from lfkit.repair.rules.base import SURE
from lfkit.similarity.hashing import fingerprints

_LEAST_SHARE = 0.02
_MOST_SHAPES = 200
_EXAMPLES = 5
_LEAST_WORTH = 2.0  # cells
_IN_ONE_BATCH = 5  # questions about one rule or shape
_ODD_SIGN = r"[^\pL\pN\pM\x20-\x7e]|[ÃÂ][^\x00-\x7f]"  # as a wrong encoding leaves


class Shape(NamedTuple):
    """The ``rows`` whose cells look alike, how many of them one expects to be wrong, and a few to ask about."""

    suspects: float
    column: str
    rows: Ints
    examples: list[int]


def common_shapes(cells: Cells, columns: Collection[str]) -> list[Shape]:
    """Return the commonest shapes, the most suspect first. Their examples are in rows with other suspect cells."""
    found = [(*shape, column) for column in columns for shape in _shapes(cells, column)]
    found = sorted(found, key=lambda shape: -shape[0] * len(shape[1]))[:_MOST_SHAPES]
    suspicion = np.zeros(len(cells))
    for share, rows, _ in found:
        suspicion[rows] += share
    # Ties go by a hash, so that the examples are neither extremes nor the first rows.
    order = fingerprints(cells.text.select(pl.concat_str(pl.all())).to_series()) if found else np.empty(0, int)
    return [
        Shape(share * len(rows), column, rows, _examples(rows, suspicion, order, cells.codes[column]))
        for share, rows, column in found
    ]


def ranked_cells(fixes: pl.DataFrame, shapes: list[Shape], cells: CellsInContext) -> Iterator[tuple[int, str]]:
    """Yield the cells most worth a question, one in a row. ``fixes`` has each fix's probability as ``p``."""
    asked = set()
    for worth, row, column in sorted([*_tests(fixes), *_probes(shapes, fixes, cells)], reverse=True):
        if worth >= _LEAST_WORTH and row not in asked:
            asked.add(row)
            yield row, column


def _tests(fixes: pl.DataFrame) -> list[tuple[float, int, str]]:
    """Return doubtful fixes of each rule, worth the doubt in all of them, from the rows where most is in doubt."""
    doubt = 2 * pl.col("p") * (1 - pl.col("p")) * (pl.col("p") < SURE - 0.03)
    fixes = fixes.drop_nulls("rule").with_columns(doubt=doubt, tested=pl.col("known").sum().over("rule"))
    fixes = fixes.filter(~pl.col("known")).with_columns(in_row=pl.col("doubt").sum().over("row").round(6))
    ranked = fixes.sort(pl.col("doubt").round(1), "in_row", "row", descending=True).with_columns(
        worth=pl.col("doubt").sum().over("rule").round(6) / (1 + pl.col("tested"))
    )
    # Rows with one proposed value are mostly about one thing, of which a second answer would tell little.
    firsts = ranked.unique(["rule", "old", "new"], keep="first", maintain_order=True)
    place = pl.int_range(pl.len()).over("rule")
    return (
        firsts.with_columns(pl.col("worth") * 0.3**place).filter(place < _IN_ONE_BATCH)["worth", "row", "column"].rows()
    )


def _probes(shapes: list[Shape], fixes: pl.DataFrame, cells: CellsInContext) -> Iterator[tuple[float, int, str]]:
    """Yield each shape's next example. Each cell of the shape that was found right lowers its worth."""
    mended = fixes.filter(pl.col("p") > 0.5).partition_by("column", as_dict=True)
    for suspects, column, rows, examples in shapes:
        known, done = cells.known_in(column), mended.get((column,), fixes.clear())["row"].to_numpy()
        right = [
            known[row] == cells.text[row, column] for row in np.intersect1d(rows, list(known)).astype(int).tolist()
        ]
        open_share = 1 - np.isin(rows, done).mean()
        # The shape's suspicion counts as one cell seen, and a wrong one that taught no rule promises little.
        worth = open_share * (suspects + len(rows) * (len(right) - sum(right))) * 0.3 ** len(right) / (1 + len(right))
        for row in [row for row in examples if row not in known and row not in done][:1]:
            yield float(worth), row, column


def _examples(rows: Ints, suspicion: Floats, order: Ints, values: Ints) -> list[int]:
    """Return the most suspect rows, with different values as far as there are any."""
    ranked = rows[np.lexsort((order[rows], -suspicion[rows].round(6)))]
    firsts = ranked[np.sort(np.unique(values[ranked], return_index=True)[1])]
    return list(dict.fromkeys([*firsts[:_EXAMPLES].tolist(), *ranked[:_EXAMPLES].tolist()]))[:_EXAMPLES]


def _shapes(cells: Cells, column: str) -> Iterator[tuple[float, Ints]]:
    """Yield the rows of each common shape, then those of all rare ones, each after the share that may be wrong."""
    text, filled = cells.text[column], cells.codes[column] != BLANK
    stands_for_blank = text.str.contains(PLACEHOLDER)
    shaped = text.zip_with(stands_for_blank, shape_of(text)).to_frame("shape").with_row_index("row").filter(filled)
    groups = [(form, np.array(rows)) for form, rows in sorted(shaped.group_by("shape").agg("row").rows())]
    shares = []
    for form, rows in groups:
        # A plain word or number is seldom written the wrong way; a number with a unit, or a mix of shapes, often is.
        mixed = 0.3 if len(rows) < 0.9 * filled.sum() else 0.1
        shares.append(
            (0.5 if stands_for_blank[int(rows[0])] else 0.01 if form in ("a", "A", "9", "9.9") else mixed, rows)
        )
    shares.append((0.05 * filled.any(), np.flatnonzero(~filled)))
    yield from ((share, rows) for share, rows in shares if share and len(rows) >= max(2, _LEAST_SHARE * len(text)))
    rare = cells.typicality(column) < RARE_SHAPE
    # Where most shapes are rare, as in titles, that shows nothing.
    odd = [(0.5, text.str.contains(_ODD_SIGN).to_numpy()), (0.3, rare & (rare.sum() < 0.2 * filled.sum()))]
    yield from ((share, np.flatnonzero(rows)) for share, rows in odd if rows.sum() >= 2)
