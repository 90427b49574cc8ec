"""Reduce the votes to a small weighted sample that stands for them all."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from lfkit.arrays import Floats, Ints
from lfkit.compiling import compiled

VOTES_WANTED = 100_000
FEWEST_ROWS, MOST_ROWS = 4000, 30_000
WIDEST_MARGIN = 8
STRATUM_BITS, SIEVE_BITS = 14, 18  # of each row's hash


class Sample(NamedTuple):
    """Rows of the vote matrix, with their positions and how many items each stands for.

    Statistics of the weighted rows vary ``noise`` times as much as those of all the items would.
    """

    matrix: sparse.csc_array
    items: Ints
    weights: Floats
    noise: float


def originals(matrix: sparse.csc_array) -> Ints:
    """Return for each rule the first one that casts the same votes."""
    sizes, prints = np.diff(matrix.indptr), np.zeros(matrix.shape[1], np.int64)
    if len(alike := np.flatnonzero(pd.Index(sizes).duplicated(keep=False))):
        prints[alike] = matrix[:, alike].T @ _keys(matrix.shape[0])
    _, firsts, sets = np.unique(prints + sizes, return_index=True, return_inverse=True)
    return firsts[sets]


def draw_sample(matrix: sparse.csc_array, labels: Ints, n_classes: int, scale: float) -> Sample:
    """Merge equal rows, and draw from them if many remain. The order of the items makes no difference."""
    keys = _keys(matrix.shape[1] + 1)
    ranks = np.argsort(np.argsort(np.diff(matrix.indptr), kind="stable"))  # so that the rules' order hardly counts
    hashes = _row_hashes(matrix.indptr, matrix.indices, matrix.data, keys[1 + ranks], keys[0] * labels)
    wanted = scale * np.clip(VOTES_WANTED * len(labels) / max(matrix.nnz, 1), FEWEST_ROWS, MOST_ROWS)
    # Equal places for each winner and margin keep the clear cases of a rare class in the sample.
    strata = _strata(matrix.indices, matrix.data, labels, n_classes) if len(labels) > wanted else 0
    hashes <<= STRATUM_BITS
    hashes |= strata
    patterns, counts = np.unique(hashes, return_counts=True)
    luck, chance = pd.util.hash_array(patterns), np.ones(len(patterns))
    if len(patterns) > wanted:
        stratum = patterns & (2**STRATUM_BITS - 1)
        distinct, sizes = np.bincount(stratum), np.bincount(stratum, counts)
        distinct[0] = 0  # every labelled row is kept
        places = _fair_share(distinct, wanted)
        chance = np.where(distinct > places, places / np.maximum(sizes, 1), 1)[stratum] * counts
    kept = np.flatnonzero(luck <= chance * 2.0**64)
    kept = kept[np.argsort(luck[kept])]
    chance = np.minimum(chance[kept], 1)
    weights = counts[kept] / chance
    noise = 1 + (weights**2 @ (1 - chance)) / max(weights.sum(), 1)
    rows = _rows_with(patterns[kept], hashes)
    return Sample(matrix[rows], rows, weights, float(noise))


@compiled
def _rows_with(wanted: Ints, hashes: Ints) -> Ints:
    """Return a row for each wanted hash. A small sieve spares most rows the look-up, and all once they are found."""
    order, rows = np.argsort(wanted), np.full(len(wanted), -1)
    in_order, sieve = wanted[order], np.zeros(2**SIEVE_BITS, np.int32)
    for one in wanted:
        sieve[one >> (64 - SIEVE_BITS)] += 1
    for row, one in enumerate(hashes):
        if sieve[one >> (64 - SIEVE_BITS)]:
            place = min(np.searchsorted(in_order, one), len(wanted) - 1)
            if in_order[place] == one and rows[order[place]] < 0:
                rows[order[place]] = row
                sieve[one >> (64 - SIEVE_BITS)] -= 1
    return rows


def _keys(size: int) -> Ints:
    return np.random.default_rng(0).integers(2**63, size=size)  # signed, or their products with votes are floats


@compiled
def _row_hashes(starts: Ints, rows: Ints, votes: Ints, keys: Ints, hashes: Ints) -> Ints:
    """Add to each row's hash its votes, times their rules' keys."""
    for rule in range(len(keys)):
        for entry in range(starts[rule], starts[rule + 1]):
            hashes[rows[entry]] += keys[rule] * votes[entry]
    return hashes


@compiled
def _strata(rows: Ints, votes: Ints, labels: Ints, n_classes: int) -> Ints:
    """Number each row by the class with most votes and by its margin, or with 0 if its label is known."""
    most, second, winner, tally = np.zeros((4, len(labels)), np.int16)
    for label in range(n_classes):
        for entry in range(len(rows)):
            tally[rows[entry]] += votes[entry] == label + 1
        for row in range(len(labels)):
            winner[row] = label if tally[row] > most[row] else winner[row]
            second[row] = max(second[row], min(most[row], tally[row]))
            most[row], tally[row] = max(most[row], tally[row]), 0
    margins = most - second
    scale = np.float32(WIDEST_MARGIN / max(margins.max(), WIDEST_MARGIN))
    for row in range(len(labels)):
        winner[row] = (labels[row] < 0) * (1 + winner[row] * (WIDEST_MARGIN + 1) + int(margins[row] * scale))
    return winner


def _fair_share(sizes: Ints, total: float) -> float:
    """Return the cap on the sizes under which they sum to ``total``."""
    sizes = np.sort(sizes)
    return float(np.max((total - (np.cumsum(sizes) - sizes)) / np.arange(len(sizes), 0, -1)))
