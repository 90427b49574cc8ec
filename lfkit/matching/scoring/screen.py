"""Cheap evidence before dear: the pairs that a glance at their sketches settles."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from lfkit.arrays import Floats, Ints
from lfkit.engine.learner import RuleLearner
from lfkit.learning.odds import CERTAIN
from lfkit.matching.pairs import Pairs, subset
from lfkit.matching.profiling.profile import Profile
from lfkit.matching.profiling.records import Records
from lfkit.parallel import in_chunks
from lfkit.rules.labels import MATCH
from lfkit.similarity.sketches import EITHER, OF_TEXTS, SHARES, scores, shared_bits

# The pairs that may be settled wrongly each way, as a share of the sample's matches. It rises with the records.
SLIPS_AT, SLIPS = (200_000, 1_000_000), (0.002, 0.008)
BEYOND_DOUBT = 3.0  # log-odds
FEWEST_PAIRS = 2_000  # of matches, and of others
_LEVELS = np.where(EITHER == 0, 0, 1 + np.digitize(SHARES, [0.05, 0.15, 0.25, 0.35, 0.45, 0.6, 0.75, 0.999]))


class Sketched(Protocol):
    """All that a screen reads of `Records`. A cluster sends just this for most pairs."""

    @property
    def profile(self) -> Profile: ...
    @property
    def sketches(self) -> Ints: ...
    @property
    def text_sketches(self) -> tuple[Ints, Ints]: ...


@dataclass(frozen=True, eq=False)
class Screen:
    """A logistic model of how alike the sketches of each column and of whole texts are, taught by the full model.

    It settles the pairs whose log-odds are under ``lowest`` or over ``highest``.
    """

    weights: Floats
    text_weight: float
    intercept: float
    lowest: float = -np.inf
    highest: float = np.inf

    @classmethod
    def fit(cls, records: Records, pairs: Pairs, learner: RuleLearner) -> Self | None:
        """Return no screen where the sample is too thin to show what one would lose."""
        matches, is_text = learner.belief_[:, MATCH] > 0.5, records.profile.tokens.triples
        if is_text:
            matches |= learner.probabilities_[:, MATCH] > 0.5  # many win only for want of a rival
        if min(matches.sum(), (~matches).sum()) < FEWEST_PAIRS:
            return None
        levels = _LEVELS[shared_bits(*(records.sketches[side] for side in pairs))]
        n_columns, n_levels = levels.shape[1], _LEVELS.max() + 1
        terms = np.zeros((len(levels), n_columns * n_levels + 1), np.float32)
        np.put_along_axis(terms, levels + np.arange(n_columns) * n_levels, 1, axis=1)
        terms[:, -1] = _likeness_of_texts(records, pairs)
        logistic = LogisticRegression(solver="newton-cholesky", tol=1e-3).fit(sparse.csr_array(terms), matches)
        weights = np.ascontiguousarray(logistic.coef_[0, :-1].reshape(n_columns, n_levels)[:, _LEVELS], np.float32)
        screen = cls(weights, float(logistic.coef_[0, -1]), float(logistic.intercept_[0]))
        odds = screen._odds(records, pairs)
        if is_text:
            # A glance can't rank the variants of one product, so it settles no match.
            return replace(screen, lowest=float(np.quantile(odds[matches], SLIPS[0], method="lower")))
        slips = int(np.interp(records.profile.population, SLIPS_AT, SLIPS) * matches.sum())
        lowest, highest = np.sort(odds[matches])[slips], np.sort(odds[~matches])[-1 - slips :].min()
        return replace(screen, lowest=float(lowest), highest=max(float(highest), BEYOND_DOUBT))

    def odds(self, records: Sketched, pairs: Pairs) -> Floats:
        """Return the log-odds of the pairs that it settles, and NaN for the others."""

        def of_part(part: slice) -> Floats:
            odds = self._odds(records, subset(pairs, part))
            return np.where(
                odds > self.highest,
                np.minimum(odds, CERTAIN),
                np.where(odds < self.lowest, np.float32(-CERTAIN), np.float32(np.nan)),
            )

        of_part(slice(0))  # makes the sketches, before several threads ask for them at once
        return np.concatenate(in_chunks(of_part, len(pairs[0]), 30_000))

    def _odds(self, records: Sketched, pairs: Pairs) -> Floats:
        by_text = self.text_weight * _likeness_of_texts(records, pairs)
        return np.asarray(scores(records.sketches, self.weights, *pairs) + (by_text + self.intercept), np.float32)


def _likeness_of_texts(records: Sketched, pairs: Pairs) -> Floats | float:
    """In tenths of a cosine, so that the model's penalty bears on it about as on a column's levels."""
    return 10 * scores(records.text_sketches[0], OF_TEXTS, *pairs) if records.profile.tokens.triples else 0.0
