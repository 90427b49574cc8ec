"""The candidate pairs that the models are fitted to, where there are too many for all to be."""

from collections.abc import Callable, Sequence, Sized

import numpy as np

from lfkit.arrays import Ints
from lfkit.matching.ordering import is_large
from lfkit.matching.pairs import Pairs

SAMPLED_PAIRS = 60_000
FEWEST_SEEDS = 300


def is_sampled(tables: Sequence[Sized], n_pairs: int) -> bool:
    return is_large(tables) and n_pairs > 2 * SAMPLED_PAIRS


def neighbourhoods(size: int, n_pairs: int, pairs_touching: Callable[[Ints], Pairs]) -> Pairs:
    """Return all pairs of some evenly spread records and of their candidates, which keeps rivals together."""
    reached = 2 * n_pairs * (1 + 2 * n_pairs / size)
    stride = int(np.clip(reached / SAMPLED_PAIRS, 1, max(size // FEWEST_SEEDS, 1)))
    return pairs_touching(np.unique(np.concatenate(pairs_touching(np.arange(0, size, stride)))))
