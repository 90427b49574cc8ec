"""Estimate the limit on partners, where the user has set none."""

import numpy as np

from lfkit.arrays import Floats, Ints
from lfkit.matching.pairs import best_of
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.partners import Rivalry

SECOND_PARTNERS = 0.2  # the share of matched records that need a second sure partner for a side to have many
MOST_SOURCES = 20


def estimate_rivalry(records: Records, first: Ints, second: Ints, scores: Floats) -> Rivalry:
    """Find from the unsupervised scores how many partners each side has, or which column names a source."""
    if not records.one_table:
        partners = _estimate_partners(first, second - records.sides[1].start, scores)
        return Rivalry(records.sides, partners, estimated=True).over(records)
    source = _find_source(records, first, second, scores)
    return Rivalry(records.sides, source=source, estimated=source is not None).over(records)


def _estimate_partners(first: Ints, second: Ints, scores: Floats) -> str:
    """A side has many partners if its records often have a second likely one, and the other side's seldom do.

    Look-alikes give both sides second candidates, so many to many needs them to be as good as a typical match.
    """
    best = max((top[top > 0.5] for top in (best_of(first, scores), best_of(second, scores))), key=len)

    def with_a_second(side: Ints, least_score: float) -> float:
        counts = np.bincount(side[scores >= least_score])
        # A handful of recurring titles in a large table must not decide.
        return float((counts > 1).sum() / ((counts > 0).sum() + 0.1 * len(counts) + 1e-9))

    typical = float(np.quantile(best, 0.4)) if len(best) else 1
    if min(with_a_second(first, typical), with_a_second(second, typical)) > SECOND_PARTNERS:
        return "n:n"
    left, right = with_a_second(first, 0.5), with_a_second(second, 0.5)
    if max(left, right) < 2 * min(left, right) + SECOND_PARTNERS / 3:
        return "1:1"
    return "1:n" if left > right else "n:1"


def _find_source(records: Records, first: Ints, second: Ints, scores: Floats) -> str | None:
    """Return a column of few values on which likely matches almost never agree, as they wouldn't on their source."""
    first, second = first[scores > 0.6], second[scores > 0.6]
    for name, field in records.fields.items():
        if 2 <= len(field.census.values) <= MOST_SOURCES and (field.codes >= 0).all():
            by_chance = field.census.chance * len(first)
            if by_chance >= 20 and (field.codes[first] == field.codes[second]).sum() < 0.2 * by_chance:
                return name
    return None
