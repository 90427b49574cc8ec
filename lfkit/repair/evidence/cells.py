"""A table as the repair rules read it."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import OSA

from lfkit.arrays import Bools, Floats, Ints
from lfkit.tables.frames import as_text, blanks_as_null, column_of
from lfkit.tables.table import require_column

Cell = tuple[int, str]
BLANK = -1
PLACEHOLDER = r"(?i)^\W*(n\W?a|nan|null|none|nil|empty|missing|unknown)?\W*$"
RARE_SHAPE = 0.05  # as a share of the commonest shape's cells
LONGEST_COMPARED = 500  # edit distance is quadratic
_LEAST_BLOCK = 5
_DISTINCTION = r"\d+[a-z]?\b|\d+|\b(?:[A-Za-z]|[IVX]+[A-C]?)\b|(?i:\b(?:non?|not|un|in|dis))"


class Cells:
    """``text`` has every cell as a string, and ``usual`` has it with its accents as its column mostly writes them.

    Columns by rows, ``grid`` numbers each column's values in sorted order, and ``counts`` says how often each occurs
    in its column. ``codes`` has the grid's columns by name.
    """

    def __init__(self, frame: pl.DataFrame) -> None:
        self.text = text_of(frame)
        self.usual = pl.DataFrame([_as_usual(column) for column in self.text])
        ranks = [column.rank("dense").fill_null(0).to_numpy() for column in blanks_as_null(self.usual)]
        self.grid = np.array(ranks, np.int64).reshape(frame.width, frame.height) + BLANK
        self.codes = dict(zip(frame.columns, self.grid, strict=True))
        # Each value of each column has a number of its own.
        self.ids = self.grid + 1 + (frame.height + 1) * np.arange(frame.width)[:, None]
        self.counts = np.bincount(self.ids.ravel())[self.ids]
        self._typicality: dict[str, Floats] = {}

    def __len__(self) -> int:
        return self.text.height

    def name(self, column: str) -> str:
        """Return the table's spelling of a column's name."""
        return require_column(self.text, column, table="to repair")

    def groups(self, columns: Sequence[str]) -> Ints:
        """Number the rows so that those equal on ``columns`` share a number. A row with a blank there is `BLANK`."""
        groups = self.codes[columns[0]]
        for codes in (self.codes[name] for name in columns[1:]):
            joint = np.unique(groups * len(self) + codes, return_inverse=True)[1]
            groups = np.where((groups == BLANK) | (codes == BLANK), BLANK, joint)
        return groups

    def typicality(self, column: str) -> Floats:
        """Return how common each cell's shape is in its column, beside the commonest. A blank's is 1."""
        if column not in self._typicality:
            filled = self.codes[column] != BLANK
            shapes = shape_of(self.usual[column]).rank("dense").to_numpy().astype(int)
            counts = np.bincount(shapes, filled)
            self._typicality[column] = np.where(filled, counts[shapes] / counts.max(initial=1), 1)
        return self._typicality[column]

    def systematic(self, column: str, rows: Ints, *, blanks: bool = True) -> Bools:
        """Say which of these rows make up most of those with some value in another column. Slips are scattered.

        Without ``blanks``, a blank there is no value.
        """
        others = np.ix_(np.flatnonzero([name != column for name in self.codes]), rows)
        _, value, found = np.unique(self.ids[others], return_inverse=True, return_counts=True)
        counts = self.counts[others] * (blanks | (self.grid[others] != BLANK))
        return np.asarray(((counts >= _LEAST_BLOCK) & (found[value].reshape(counts.shape) > 0.7 * counts)).any(axis=0))


def text_of(frame: pl.DataFrame) -> pl.DataFrame:
    """Return every cell as a string, empty where it is null. A value reads the same whatever else its column holds."""
    texts = (column_of(one.to_list()).alias(one.name) if one.dtype.is_float() else as_text(one) for one in frame)
    return pl.DataFrame([column.fill_null("") for column in texts])


def shape_of(text: pl.Series) -> pl.Series:
    """Return each value with "a" for its words, "A" for words in capitals and "9" for its numbers."""
    distinct = text.unique()
    shape = distinct.str.replace_all(r"[\pL--\p{Lu}]", "a").str.replace_all(r"\p{Lu}*a\pL*", "a")
    shape = shape.str.replace_all(r"\p{Lu}+", "A").str.replace_all(r"\d+", "9").str.replace_all(r"a( a)+", "a")
    return text.replace(distinct, shape)


def recurring(old: pl.DataFrame, new: pl.DataFrame) -> pl.Series:
    """Return, for each old row, the number of a new row that equals it, or null. No new row is used twice."""
    rows = [side.select(row=pl.struct(pl.all())) for side in (old, new)]
    old, new = (side.with_columns(copy=pl.int_range(pl.len()).over("row")) for side in rows)
    return old.join(new.with_row_index(), ["row", "copy"], "left", maintain_order="left")["index"]


def _as_usual(text: pl.Series) -> pl.Series:
    if (same := text.str.normalize("NFC")).equals(text):
        return text
    commonest = pl.col("text").mode().min().over("same")
    return pl.DataFrame({"text": text, "same": same}).select(commonest).to_series().alias(text.name)


def likeness(first: pl.Series, second: pl.Series) -> Floats:
    """Return one minus the share of characters to edit, pair by pair."""
    sides = (side.str.head(LONGEST_COMPARED).to_list() for side in (first, second))
    return np.asarray(process.cpdist(*sides, scorer=OSA.normalized_similarity), np.float32)


def misspelling(first: pl.Series, second: pl.Series) -> Floats:
    """Return the likeness of the words that differ, or 0 where two right values often differ so."""
    pairs = pl.DataFrame({"first": first, "second": second})
    words = pl.col("first").str.split(" "), pl.col("second").str.split(" ")
    own = pairs.select(a=words[0].list.set_difference(words[1]), b=words[1].list.set_difference(words[0]))
    own = own.select(pl.all().list.sort().list.join(" "))
    return likeness(own["a"], own["b"]) * ~is_variant(first, second)


def is_variant(first: pl.Series, second: pl.Series) -> Bools:
    """Say which pairs differ only in numbers, signs, a negation, or a short word such as "II" or "B"."""
    first, second = (side.str.replace_all(_DISTINCTION, "").str.replace_all(r"\W", "") for side in (first, second))
    return (first == second).to_numpy()
