"""Cheap evidence before dear: the pairs that a glance at their sketches settles."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from lfkit.arrays import Floats
from lfkit.learning.odds import CERTAIN
from lfkit.matching.pairs import Pairs, subset
from lfkit.matching.profiling.records import Records
from lfkit.parallel import in_chunks
from lfkit.similarity.sketches import EITHER, SHARES, scores, shared_bits

# The pairs that may be settled wrongly each way, as a share of the sample's matches. It rises with the records.
SLIPS_AT, SLIPS = (200_000, 1_000_000), (0.002, 0.008)
BEYOND_DOUBT = 3.0  # log-odds
FEWEST_PAIRS = 2_000  # of matches, and of others
_LEVELS = np.where(EITHER == 0, 0, 1 + np.digitize(SHARES, [0.05, 0.15, 0.25, 0.35, 0.45, 0.6, 0.75, 0.999]))


@dataclass(frozen=True, eq=False)
class Screen:
    """A logistic model of how alike each column's sketches are, taught by the full model's probabilities.

    It settles the pairs whose log-odds are under ``lowest`` or over ``highest``.
    """

    weights: Floats
    intercept: float
    lowest: float
    highest: float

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
        logistic = LogisticRegression(solver="newton-cholesky", tol=1e-3).fit(one_hot, matches)
        weights = np.ascontiguousarray(logistic.coef_.reshape(n_columns, n_levels)[:, _LEVELS], np.float32)
        intercept = float(logistic.intercept_[0])
        odds = scores(records.sketches, weights, *pairs) + intercept
        slips = int(np.interp(records.profile.population, SLIPS_AT, SLIPS) * matches.sum())
        lowest, highest = np.sort(odds[matches])[slips], np.sort(odds[~matches])[-1 - slips :].min()
        return cls(weights, intercept, float(lowest), max(float(highest), BEYOND_DOUBT))

    def odds(self, records: Records, pairs: Pairs) -> Floats:
        """Return the log-odds of the pairs that it settles, and NaN for the others."""
        sketches = records.sketches

        def of_part(part: slice) -> Floats:
            odds = scores(sketches, self.weights, *subset(pairs, part)) + np.float32(self.intercept)
            return np.where(
                odds > self.highest,
                np.minimum(odds, CERTAIN),
                np.where(odds < self.lowest, np.float32(-CERTAIN), np.float32(np.nan)),
            )

        return np.concatenate(in_chunks(of_part, len(pairs[0]), 200_000))
