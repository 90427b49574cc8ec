"""Cheap evidence before dear: the pairs that a glance at their sketches rules out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from lfkit.arrays import Bools, Floats
from lfkit.matching.pairs import Pairs, subset
from lfkit.matching.records import Records
from lfkit.parallel import in_chunks
from lfkit.similarity.sketches import EITHER, SHARES, scores, shared_bits

LOST = 0.003  # the share of the sample's matches that may be ruled out
FEWEST_PAIRS = 2_000  # of matches, and of others
_LEVELS = np.where(EITHER == 0, 0, 1 + np.digitize(SHARES, [0.05, 0.15, 0.25, 0.35, 0.45, 0.6, 0.75, 0.999]))


@dataclass(frozen=True, eq=False)
class Screen:
    """A logistic model of how alike each column's sketches are, taught by the full model's probabilities."""

    weights: Floats
    cut: float

    @classmethod
    def fit(cls, records: Records, pairs: Pairs, probability: Floats) -> Self | None:
        """Return no screen where the sample is too thin to show what one would lose."""
        matches = probability > 0.5
        if records.profile.tokens.triples or min(matches.sum(), (~matches).sum()) < FEWEST_PAIRS:
            return None
        levels = _LEVELS[shared_bits(*(records.sketches[side] for side in pairs))]
        n_columns, n_levels = levels.shape[1], _LEVELS.max() + 1
        places = (levels + np.arange(n_columns) * n_levels).ravel()
        one_hot = sparse.csr_array((np.ones(len(places)), places, np.arange(0, len(places) + 1, n_columns)))
        one_hot.resize(len(levels), n_columns * n_levels)
        slopes = LogisticRegression(solver="newton-cholesky", tol=1e-3).fit(one_hot, matches).coef_
        weights = np.ascontiguousarray(slopes.reshape(n_columns, n_levels)[:, _LEVELS], np.float32)
        return cls(weights, float(np.quantile(scores(records.sketches, weights, *pairs)[matches], LOST)))

    def passes(self, records: Records, pairs: Pairs) -> Bools:
        sketches = records.sketches

        def of_part(part: slice) -> Bools:
            return np.asarray(scores(sketches, self.weights, *subset(pairs, part)) >= self.cut)

        return np.concatenate(in_chunks(of_part, len(pairs[0]), 200_000))
