"""Reduce the votes to a small weighted sample that stands for them all."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from lfkit.arrays import Floats, Ints

VOTES_WANTED = 200_000
FEWEST_ROWS, MOST_ROWS = 4000, 30_000
WIDEST_MARGIN = 8


class Sample(NamedTuple):
    """Rows of the vote matrix, with their positions and how many items each stands for.

    Statistics of the weighted rows vary ``noise`` times as much as those of all the items would.
    """

    matrix: sparse.csc_array
    items: Ints
    weights: Floats
    noise: float


def distinct_rules(matrix: sparse.csc_array) -> Ints:
    """Return one rule from each set of exact copies, leaving out those that never fire."""
    _, rules = np.unique(matrix.T @ _keys(matrix.shape[0]), return_index=True)
    return np.sort(rules[np.diff(matrix.indptr)[rules] > 0])


def draw_sample(matrix: sparse.csc_array, labels: Ints, n_classes: int, scale: float) -> Sample:
    """Merge equal rows, and draw from them if many remain. The order of the items makes no difference."""
    keys = _keys(matrix.shape[1] + 1)
    ranks = np.argsort(np.argsort(np.diff(matrix.indptr), kind="stable"))  # so that the rules' order hardly counts
    pattern, hashes = pd.factorize(matrix @ keys[1 + ranks] + keys[0] * labels.astype(np.uint64))
    rows = np.empty(len(hashes), np.int64)
    rows[pattern] = np.arange(len(pattern))
    counts, luck = np.bincount(pattern), pd.util.hash_array(hashes)
    wanted = scale * np.clip(VOTES_WANTED * len(labels) / max(matrix.nnz, 1), FEWEST_ROWS, MOST_ROWS)
    chance = np.ones(len(rows))
    if len(rows) > wanted:
        # Equal places for each winner and margin keep the clear cases of a rare class in the sample.
        stratum = _winner_and_margin(matrix, n_classes)[rows]
        sizes = np.bincount(stratum, counts)
        places = _fair_share(np.bincount(stratum), wanted)
        is_drawn_from = (np.bincount(stratum) > places)[stratum] & (labels[rows] < 0)
        chance = np.where(is_drawn_from, np.minimum(counts * places / sizes[stratum], 1), 1)
    kept = np.flatnonzero(luck / 2.0**64 <= chance)
    kept = kept[np.argsort(luck[kept])]
    weights = counts[kept] / chance[kept]
    noise = 1 + (weights**2 @ (1 - chance[kept])) / max(weights.sum(), 1)
    return Sample(matrix[rows[kept]], rows[kept], weights, float(noise))


def _keys(size: int) -> Ints:
    return np.random.default_rng(0).integers(2**64, size=size, dtype=np.uint64)


def _winner_and_margin(matrix: sparse.csc_array, n_classes: int) -> Ints:
    n_items = matrix.shape[0]
    tallies = np.bincount((matrix.data - 1) * np.int64(n_items) + matrix.indices, minlength=n_classes * n_items)
    most, second, winner = np.zeros((3, n_items), np.int32)
    for label, tally in enumerate(tallies.astype(np.int32).reshape(n_classes, n_items)):
        winner += (tally > most) * (label - winner)
        most, second = np.maximum(most, tally), np.maximum(second, np.minimum(most, tally))
    margin = most - second
    return np.asarray(winner * (WIDEST_MARGIN + 1) + margin * WIDEST_MARGIN // max(margin.max(), WIDEST_MARGIN))


def _fair_share(sizes: Ints, total: float) -> float:
    """Return the cap on the sizes under which they sum to ``total``."""
    sizes = np.sort(sizes)
    return float(np.max((total - (np.cumsum(sizes) - sizes)) / np.arange(len(sizes), 0, -1)))
