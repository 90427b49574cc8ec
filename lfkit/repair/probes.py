"""Cells to ask about although no rule doubts them: a whole column may be written the wrong way."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from lfkit.repair.cells import Cells
from lfkit.repair.rewrites import PLACEHOLDER
from lfkit.similarity.hashing import fingerprints

_LEAST_SHARE = 0.02
_MOST_SHAPES = 200
_EXAMPLES = 3


class Shape(NamedTuple):
    """The cells of a column that look alike: how many of them one expects to be wrong, and a few of their rows."""

    suspects: float
    column: str
    rows: list[int]


def common_shapes(cells: Cells) -> list[Shape]:
    """Return the commonest shapes, the most suspect first."""
    shapes = (shape for column in cells.text for shape in _shapes(column))
    return sorted(shapes, key=lambda shape: -shape.suspects)[:_MOST_SHAPES]


def ranked_probes(
    shapes: list[Shape], known: set[tuple[int, str]], right: Counter[str]
) -> Iterator[tuple[float, int, str]]:
    """Yield each shape's worth and next cell. ``right`` counts the cells of each column that were found right."""
    waiting: Counter[str] = Counter()
    for suspects, column, rows in shapes:
        if unknown := [row for row in rows if (row, column) not in known]:
            yield (
                suspects * 0.1 ** (len(rows) - len(unknown)) / (1 + right[column] + waiting[column]),
                unknown[0],
                column,
            )
            waiting[column] += 1


def _shapes(text: pl.Series) -> Iterator[Shape]:
    value = pl.col("value")
    shape = value.str.replace_all(r"\p{Lu}*\p{Ll}\pL*", "a").str.replace_all(r"\p{Lu}+", "A")
    shape = shape.str.replace_all(r"\d+", "9").str.replace_all(r"a( a)+", "a")
    shape = pl.when(value.str.contains(PLACEHOLDER)).then(value).otherwise(shape)
    # Rows in the order of their values' hashes, so that the examples are neither extremes nor the first rows.
    filled = text.to_frame("value").with_row_index("row").filter(value != "")
    filled = filled.sort(pl.Series(fingerprints(filled["value"])), "row")
    groups = filled.group_by(shape=shape).agg(pl.len(), pl.col("row").head(_EXAMPLES))
    groups = groups.filter(pl.col("len") >= max(2, _LEAST_SHARE * len(text))).sort("len", "shape", descending=True)
    stands_for_blank = groups["shape"].str.contains(PLACEHOLDER)
    for (form, size, rows), is_blank in zip(groups.rows(), stands_for_blank, strict=True):
        # A plain word or number is seldom written the wrong way; a number with a unit, or a mix of shapes, often is.
        plain = form in ("a", "A", "9", "9.9")
        suspicion = 0.5 if is_blank else 0.01 if plain else 0.3 if size < 0.9 * filled.height else 0.1
        yield Shape(size * suspicion, text.name, rows)
