"""Rare values that are nearly a common one."""

import numpy as np
import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import OSA

from lfkit.arrays import Bools, Floats
from lfkit.learning.odds import ramp
from lfkit.repair.evidence.cells import BLANK, LONGEST_COMPARED, Cells, is_variant, misspelling
from lfkit.repair.rules.base import NOTHING, RepairRule, proposals

_COMMON, _MOST_COMMON = 5, 500
_LEAST_LIKENESS = 0.6
_SLIP, _MOST_EDITS = 0.8, 2  # a typo has this likeness, or no more edits
_COMPARED_AT_ONCE = 2_000_000


def nearest(values: pl.Series, vocabulary: pl.Series) -> tuple[pl.Series, Floats]:
    """Return each value's nearest word, and their likeness, which is 0 if it is slight or another word is as near."""
    distinct = values.unique().sort()
    texts, words = (side.str.head(LONGEST_COMPARED).to_list() for side in (distinct, vocabulary))
    best, alike = np.zeros(len(texts), int), np.zeros(len(texts))
    step = 1 + _COMPARED_AT_ONCE // len(words)
    for part in (slice(start, start + step) for start in range(0, len(texts), step)):
        scores = process.cdist(texts[part], words, scorer=OSA.normalized_similarity, score_cutoff=_LEAST_LIKENESS)
        top = scores.max(axis=1, keepdims=True)
        best[part], alike[part] = scores.argmax(axis=1), top[:, 0] * ((scores == top).sum(axis=1) == 1)
    places = values.rank("dense").to_numpy().astype(int) - 1
    return vocabulary.gather(best[places]), alike[places]


def _slips(rare: pl.Series, near: Bools) -> Floats:
    """Return how surely each near value is a slip. Real rare values are seldom near a common one, let alone all."""
    return near * ramp(np.array(rare.filter(near).n_unique() / (rare.n_unique() + 2)), 0.45, 0.7)


class SimilarityRule(RepairRule):
    """In a column of a few common values, replace a rare value by the common one that it nearly is.

    The rest of the row is not read, so a rare right value may be taken for a typo, as Iceland for Ireland. The rules
    that lfkit makes itself therefore ``suggest`` their fixes only.

    Examples
    --------
    >>> print(SimilarityRule("owner"))
    Fix: owner is a rare misspelling of a common value.
    """

    kind = "similarity"

    def __init__(self, column: str, *, suggest: bool = False) -> None:
        self.suggest, reason = suggest, f"{column} is a rare misspelling of a common value"
        super().__init__(column, f"{column}: similarity", reason, column, suggest=suggest)

    def propose(self, cells: Cells) -> pl.DataFrame:
        column = cells.name(self.column)
        text, codes = cells.usual[column], cells.codes[column]
        counts = np.bincount(codes + 1)[codes + 1] * (codes != BLANK)
        common, rows = text.filter(counts >= _COMMON), np.flatnonzero((counts > 0) & (counts < _COMMON))
        if len(common) <= len(rows) or common.n_unique() > _MOST_COMMON or not len(rows):
            return NOTHING
        new, alike = nearest(old := text.gather(rows), common.unique().sort())
        ratio = new.replace_strict(*common.value_counts(name=f"{text.name}_n")).to_numpy() / counts[rows]
        closed = len(common) / (len(common) + len(rows))
        respaced = (old.str.replace_all(" ", "") == new.str.replace_all(" ", "")) & ~old.str.contains(r"\d")
        edits = (1 - alike) * new.str.len_chars().to_numpy()
        few_edits = (alike >= _SLIP) | (edits < _MOST_EDITS + 0.5)
        possible = few_edits & (~is_variant(old, new) | respaced.to_numpy())
        if_dirty = 0.9 * ramp(ratio, 0, 10) * ramp(np.array(closed), 0.75, 0.95) * possible
        if_dirty = if_dirty * np.where(edits < 1.5, 1, 0.8)
        plain = np.maximum(ramp(misspelling(old, new), 0.8, 0.93) * ramp(ratio, 5, 25), 0.1)
        chance = if_dirty * np.maximum(plain, _slips(old, possible & (alike >= _SLIP)))
        return proposals(rows, new, chance, if_dirty).filter((alike > 0) & ~cells.systematic(column, rows))
