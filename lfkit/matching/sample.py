"""The candidate pairs that the models are fitted to, where there are too many for all to be."""

from collections.abc import Callable, Sequence, Sized
from typing import NamedTuple

import numpy as np

from lfkit.arrays import Ints
from lfkit.matching.ordering import is_large
from lfkit.matching.pairs import Pairs

SAMPLED_PAIRS = 60_000
FEWEST_SEEDS = 300


def is_sampled(tables: Sequence[Sized], n_pairs: int) -> bool:
    return is_large(tables) and n_pairs > 2 * SAMPLED_PAIRS


class Sample(NamedTuple):
    """Some pairs, among which are all those of the ``complete`` records."""

    pairs: Pairs
    complete: Ints


def neighbourhoods(size: int, n_pairs: int, pairs_touching: Callable[[Ints], Pairs]) -> Sample:
    """Return all pairs of some evenly spread records and of their candidates, which keeps rivals together."""
    reached = 2 * n_pairs * (1 + 2 * n_pairs / size)
    seeds = np.arange(0, size, int(np.clip(reached / SAMPLED_PAIRS, 1, max(size // FEWEST_SEEDS, 1))))
    complete = np.unique(np.concatenate([seeds, *pairs_touching(seeds)]))
    return Sample(pairs_touching(complete), complete)
