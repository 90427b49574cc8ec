"""What each of a matcher's columns says about a match."""

from collections.abc import Sequence

import numpy as np

from lfkit.arrays import Floats
from lfkit.matching.matcher import Matcher
from lfkit.report.contents import Column

_LEVELS = 0.6, 0.999  # the similarity from which values are alike, and from which they are the same


def columns_of(matcher: Matcher, scores: Floats) -> list[Column]:
    """Describe the compared columns. ``scores`` are the probabilities of the pairs that the matcher was fitted to."""
    set_aside = matcher.set_aside_
    return [_column(matcher, name, scores) for name in matcher.kinds_ if name not in set_aside]


def telling_order(names: Sequence[str], columns: Sequence[Column]) -> list[str]:
    """Sort by how far apart a column's weights lie, and how often it is filled."""
    spreads = {
        one.name: np.ptp([0, *np.nan_to_num(one.weights)]) * (1 - np.nan_to_num(one.blank)) + 1 for one in columns
    }
    return sorted(names, key=lambda name: -spreads.get(name, 0))


def _column(matcher: Matcher, name: str, scores: Floats) -> Column:
    """Weigh each level of similarity by how much commoner it is among matches, as Fellegi and Sunter do."""
    records = matcher.outcome_.records
    values = [frame[name] for side in range(len(records.tables)) if name in (frame := records.aligned(side))]
    size = sum(map(len, values))
    blank = sum(one.null_count() for one in values) / size if size else np.nan
    similarity = matcher.task_.by_name.get(f"similarity_{name}", np.full(len(scores), np.nan))
    filled = ~np.isnan(similarity)
    levels = np.digitize(similarity[filled], _LEVELS)
    matches, others = (np.bincount(levels, share[filled], len(_LEVELS) + 1) for share in (scores, 1 - scores))
    weights = np.log2((matches + 0.5) / (matches + 0.5).sum() / ((others + 0.5) / (others + 0.5).sum()))
    seen, note = matches + others > 0.5, ""
    if not filled.any() or any(one.null_count() == len(one) for one in values):
        note = "No pair has it on both sides."
    elif min(matches.sum(), others.sum()) < 1:
        note = f"The {filled.sum():,} pairs that have it on both sides were all decided alike."
    weights = np.where(seen & (not note), weights, np.nan)[::-1]
    return Column(name, matcher.columns_[name], matcher.kinds_[name], blank, weights.tolist(), note)
