"""The end model, which finds the names that no rule covers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import softmax

from lfkit.arrays import Bools, Floats, Ints
from lfkit.extraction.entities.features import NAME
from lfkit.learning.stage import UNKNOWN, Constraint, Evidence

# In log odds.
_UNSEEN = -4.0  # any span, while there is nothing to learn from
_UNLISTED = 0.7  # most names are not among the examples, so the classifier underrates every span
_PER_TOKEN, _MOST_EXTRA_TOKENS = 1.0, 2  # or a name would lose to its own parts
_VOTE, _TRUSTED, _REFUSED = 0.5, 0.9, -6.0
_TAGGER, _BESIDE_TAGGER, _TAGGER_BIAS, _SEED_BESIDE_TAGGER = 0.7, 0.5, -1.5, 2.0
_SAMPLE, _BACKGROUND_WEIGHT = 30_000, 4.0
_MENTIONS_PER_NAME = 15


@dataclass
class SpanModel:
    """Tell known names from spans at large by logistic regression, and then add the rules' votes.

    Names are known from labels, the user's rules, the seeds and lists such as "C including e". For each span,
    ``seeded`` is its class by the last two, ``names`` numbers its name, and ``extra`` counts its tokens past the first.
    ``tagged`` has a tagger's probabilities for the classes that it knows, which count for more than the regression.
    ``absent`` has the features and classes of the seeds that no text mentions. ``bold`` numbers the user's own rules.
    Exported ones only vote, as they did when they were learned, unless no name is known without them.
    """

    seeded: Ints
    names: Ints
    extra: Ints
    tagged: dict[int, Floats]
    absent: tuple[sparse.csr_array, Ints]
    bold: Sequence[int]
    random_state: int

    def fit(self, evidence: Evidence, belief: Floats, labels: Ints, constrain: Constraint) -> Self:
        """Learn from the known names, and once more from those together with the names that they led to."""
        informed = len(self.absent[1]) or (self.seeded > 0).any() or (labels > 0).any()
        self.trusted_rules_ = self.bold if informed else range(evidence.n_written)
        known = np.where(labels == UNKNOWN, self._trusted(evidence, belief), labels)
        self._learn(evidence, known)
        found = constrain(self.predict_proba(evidence, belief)).argmax(axis=1).astype(np.int16)
        self._learn(evidence, np.where(labels == UNKNOWN, found, labels))
        return self

    def predict_proba(self, evidence: Evidence, belief: Floats) -> Floats:
        odds = evidence.features @ self.weights_
        odds += self.intercept_
        odds[:, 1:] += np.float32(_PER_TOKEN) * self.extra.clip(max=_MOST_EXTRA_TOKENS)[:, None]
        voted = _likeliest(_cast(evidence, range(evidence.votes.n_rules)), belief)
        trusted = self._trusted(evidence, belief)
        items = np.flatnonzero((voted != UNKNOWN) & (trusted == UNKNOWN))
        odds[items, voted[items]] += _VOTE
        if self.tagged:
            for label, chances in self.tagged.items():
                odds[:, label] = _TAGGER * logit(chances.clip(1e-4, 0.999)) + _BESIDE_TAGGER * odds[:, label]
                odds[:, label] += _TAGGER_BIAS
            # A seed is a name out of context, so a tagger may overrule it.
            by_seeds = ~_cast(evidence, self.trusted_rules_).any(axis=1)
            items = np.flatnonzero(by_seeds & np.isin(trusted, [0, *self.tagged]))
            odds[items, trusted[items]] += _SEED_BESIDE_TAGGER
            trusted[items] = UNKNOWN
        items = np.flatnonzero(trusted > 0)
        odds[items, trusted[items]] = np.maximum(odds[items].max(axis=1), _TRUSTED) + _VOTE
        odds[trusted == 0, 1:] = np.minimum(odds[trusted == 0, 1:], 0) + _REFUSED
        probabilities: Floats = softmax(odds, copy=False)
        return probabilities

    def _learn(self, evidence: Evidence, known: Ints) -> None:
        n_classes, n_absent = evidence.votes.n_classes, len(self.absent[1])
        self.weights_ = np.zeros((evidence.features.shape[1], n_classes), np.float32)
        self.intercept_ = np.append(0, np.full(n_classes - 1, _UNSEEN))
        rng, named = np.random.default_rng(self.random_state), np.flatnonzero(known > 0)
        mentions = np.bincount(self.names[named], minlength=len(known)).astype(np.int32)[self.names]
        named = named[rng.random(len(named)) * mentions[named] < _MENTIONS_PER_NAME]
        named, others = (rng.permutation(items)[:_SAMPLE].copy() for items in (named, np.flatnonzero(known <= 0)))
        if (n_names := len(np.unique(self.names[named])) + n_absent) and len(others):
            weights = np.append(mentions[named].clip(max=_MENTIONS_PER_NAME) ** -0.7, np.ones(n_absent))
            weights = np.append(weights / weights.sum(), np.full(len(others), _BACKGROUND_WEIGHT / len(others)))
            rows = sparse.vstack([evidence.features[named], self.absent[0], evidence.features[others]], "csr")
            targets = np.concatenate([known[named], self.absent[1], np.zeros(len(others), int)])
            used = np.flatnonzero(rows.count_nonzero(axis=0)[: evidence.feature_names.index(f"{NAME}: other")])
            rows = rows[:, used]
            self._regress(rows, used, targets, n_names * weights)

    def _regress(self, rows: sparse.csr_array, used: Ints, targets: Ints, weights: Floats) -> None:
        model = LogisticRegression(max_iter=300, tol=1e-3).fit(rows, targets, sample_weight=2 * weights)
        scores = np.vstack([model.intercept_, model.coef_.T])
        # With two classes scikit-learn gives log odds already.
        odds = scores if len(model.classes_) == 2 else scores[:, 1:] - scores[:, :1]
        self.intercept_[model.classes_[1:]] = odds[0] + _UNLISTED
        self.weights_[np.ix_(used, model.classes_[1:])] = odds[1:]

    def _trusted(self, evidence: Evidence, belief: Floats) -> Ints:
        """Return the class by the user's rules, or else by the seeds."""
        written = _likeliest(_cast(evidence, self.trusted_rules_), belief)
        return np.where(written == UNKNOWN, self.seeded, written)


def _cast(evidence: Evidence, rules: Sequence[int]) -> Bools:
    """Return items by classes: whether any of these rules votes for it."""
    cast = np.zeros((evidence.votes.n_items, evidence.votes.n_classes), bool)
    for rule in rules:
        items, labels, _ = evidence.votes.firing(rule)
        cast[items, labels] = True
    return cast


def _likeliest(cast: Bools, belief: Floats) -> Ints:
    """Let the label model's belief choose among the classes voted for."""
    likeliest, voted = np.full(len(cast), UNKNOWN, np.int16), np.flatnonzero(cast.any(axis=1))
    likeliest[voted] = np.where(cast[voted], belief[voted], -1).argmax(axis=1)
    return likeliest
