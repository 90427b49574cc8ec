"""Columns that agree together among records that do not match, such as a postcode and its city."""

from collections.abc import Sequence

import numpy as np

from lfkit.arrays import Bools, Ints
from lfkit.matching.profiling.fields import Field
from lfkit.matching.profiling.probe import Worth
from lfkit.parallel import each
from lfkit.tables.kinds import Kind

SAMPLE = 4_000
MOST_COLUMNS = 30
DIFFERENT = 0.33  # records that disagree on this share of their other columns are taken not to match
WEAKEST = 0.2


def implications(fields: Sequence[Field], worths: Sequence[Worth], telling: Bools) -> list[tuple[int, int, float]]:
    """Return a specific column, a general one, and how surely agreeing on the first implies agreeing on the second.

    Candidate pairs can't show this, since they are chosen for agreeing twice. So pairs that share a
    value of one column are drawn afresh. Only disagreeing on a ``telling`` column shows a pair not to match.
    """
    by_specificity = sorted(range(len(fields)), key=lambda at: fields[at].stats.chance)[:MOST_COLUMNS]
    samples = [_sharing_a_value(fields[at].fingerprints[fields[at].codes]) for at in by_specificity]
    if len(samples) < 3:
        return []
    first, second = np.concatenate(samples, axis=1)
    agreements = np.array(
        each(lambda at: worths[at].agreement(fields[at].compare(first, second)["similarity"]), by_specificity)
    )
    is_name = np.array([fields[at].kind == Kind.NAME for at in by_specificity])
    found = []
    for place, sample in enumerate(np.split(agreements, np.cumsum([one.shape[1] for one in samples])[:-1], axis=1)):
        known, agree = ~np.isnan(sample), sample > 0.7
        differ = (sample < 0.3) & telling[by_specificity, None]
        # One changed detail is common in matches, unless it is a name.
        enough = (differ.sum(axis=0) > 1) | differ[is_name].any(axis=0)
        unmatched = enough & (differ.sum(axis=0) >= DIFFERENT * (known[telling[by_specificity]].sum(axis=0) - 1))
        # A few such pairs are only the worst of the true matches.
        doubt = 10 + 0.005 * min(len(fields[0].codes), SAMPLE)
        for general in range(place + 1, len(samples)):
            chance = fields[by_specificity[general]].stats.chance
            rate = agree[general, unmatched].sum() / (known[general, unmatched].sum() + doubt)
            if (strength := (rate - chance) / (1 - chance)) > WEAKEST:
                found.append((by_specificity[place], by_specificity[general], float(strength)))
    return found


def _sharing_a_value(codes: Ints) -> Ints:
    """Return two rows of records, drawn so that each record has an equal chance."""
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(codes))
    # Whole values are dropped, not records, or a large table's sample would hold no two that share one.
    shuffled = shuffled[codes[shuffled] % (len(codes) // (50 * SAMPLE) + 1) == 0]
    ordered = shuffled[np.argsort(codes[shuffled], kind="stable")]
    shared = np.flatnonzero(np.diff(codes[ordered]) == 0)[:: len(ordered) // SAMPLE + 1]
    return np.array([ordered[shared], ordered[shared + 1]])
