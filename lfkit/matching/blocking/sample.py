"""The candidate pairs of large tables that the models are fitted to."""

import numpy as np

from lfkit.arrays import Ints
from lfkit.matching.pairs import Pairs, distinct_pairs, touching
from lfkit.matching.pool import CandidatePool
from lfkit.matching.profiling.records import Records

SAMPLED_PAIRS = 60_000
FEWEST_SEEDS, MOST_COUNTED = 300, 20_000


def draw_sample(pool: CandidatePool, known: Pairs) -> tuple[CandidatePool, Ints]:
    """Return a smaller pool that has the ``known`` pairs too, and its records' numbers in the large one.

    It has all pairs of some evenly spread records and of their candidates, which keeps rivals and clusters together.
    """
    size = pool.records.size
    widest = max(size // FEWEST_SEEDS, 1)
    reached = len(_around(pool, np.arange(0, size, widest))[1][0]) * widest
    seeds = np.arange(0, size, int(np.clip(reached / SAMPLED_PAIRS, 1, widest)))
    near, around = _around(pool, seeds)
    pairs = distinct_pairs([around, known])
    # Where pairs are few, every record may be a seed, but some suffice to show how many have none.
    counted = seeds[:: len(seeds) // MOST_COUNTED + 1]
    complete = np.concatenate([counted, *touching(near, counted)])
    numbers = np.unique(np.concatenate([*pairs, complete]))
    records = Records.in_order(pool.tables_of(numbers), pool.records.profile)
    records.complete = np.isin(numbers, complete)
    return CandidatePool(records, among(numbers, pairs)), numbers


def _around(pool: CandidatePool, seeds: Ints) -> tuple[Pairs, Pairs]:
    """Return the seeds' pairs, and all those of the records in them."""
    near = pool.touching(seeds)
    return near, pool.touching(np.unique(np.concatenate(near)))


def among(numbers: Ints, pairs: Pairs) -> Pairs:
    """Return the pairs by their records' places among ``numbers``, which rise."""
    return np.searchsorted(numbers, pairs[0]).astype(np.int32), np.searchsorted(numbers, pairs[1]).astype(np.int32)
