"""Reduce the votes to a small weighted sample that stands for them all."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from lfkit.arrays import Floats, Ints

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
    hashes = matrix @ keys[1 + ranks] + keys[0] * labels
    wanted = scale * np.clip(VOTES_WANTED * len(labels) / max(matrix.nnz, 1), FEWEST_ROWS, MOST_ROWS)
    # Equal places for each winner and margin keep the clear cases of a rare class in the sample.
    strata = np.where(labels < 0, 1 + _winner_and_margin(matrix, n_classes), 0) if len(labels) > wanted else 0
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


def _rows_with(wanted: Ints, hashes: Ints) -> Ints:
    """Return a row for each wanted hash. A small sieve spares most rows the look-up."""
    sieve = np.zeros(2**SIEVE_BITS, bool)
    sieve[wanted >> (64 - SIEVE_BITS)] = True
    likely = np.flatnonzero(sieve[hashes >> (64 - SIEVE_BITS)])
    rows = np.empty(len(wanted) + 1, np.int64)
    rows[pd.Index(wanted).get_indexer(pd.Index(hashes[likely]))] = likely
    return rows[:-1]


def _keys(size: int) -> Ints:
    return np.random.default_rng(0).integers(2**63, size=size)  # signed, or their products with votes are floats


def _winner_and_margin(matrix: sparse.csc_array, n_classes: int) -> Ints:
    most, second, winner = np.zeros((3, matrix.shape[0]), np.int16)
    marks = sparse.csc_array((np.empty(matrix.nnz, np.int16), matrix.indices, matrix.indptr), matrix.shape)
    for label in range(n_classes):
        np.equal(matrix.data, label + 1, out=marks.data)
        tally = marks @ np.ones(matrix.shape[1], np.int16)
        winner += (tally > most) * (label - winner)
        most, second = np.maximum(most, tally), np.maximum(second, np.minimum(most, tally))
    margin = (most - second).astype(np.int32)
    band = margin * WIDEST_MARGIN // max(margin.max(), WIDEST_MARGIN)
    return np.asarray(winner * np.int32(WIDEST_MARGIN + 1) + band)


def _fair_share(sizes: Ints, total: float) -> float:
    """Return the cap on the sizes under which they sum to ``total``."""
    sizes = np.sort(sizes)
    return float(np.max((total - (np.cumsum(sizes) - sizes)) / np.arange(len(sizes), 0, -1)))
