"""The end model for items with text: a linear classifier that learns from the votes, and then from itself."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from lfkit.arrays import Bools, Floats, Ints
from lfkit.learning.odds import ramp
from lfkit.learning.sampling import balanced_sample
from lfkit.learning.stage import Constraint, Evidence
from lfkit.rules.votes import Votes

ROUNDS, FOLDS, COPIES, MOST_ITEMS = 4, 3, 5, 20_000
INVERSE_PENALTY = 0.4  # strong, so that many common words count for more than a rule's one keyword
SHARPENING, STEEPEST = 1.5, 20  # a slope fitted to noisy labels is too flat
USEFUL = 0.1  # the share of the labels' entropy that a classifier must explain to have its full say
VOTES_WEIGHT = 0.45  # beside a useful classifier, which has learned part of what they say
LABEL_WEIGHT = 3.0
# Without this skill on the items of rules that it never saw, as an area under the ROC curve, silence keeps a say.
UNPROVEN, PROVEN = 0.75, 0.85
SILENT_WEIGHT, SILENT_MARGIN, SOME_SILENT, MOSTLY_SILENT = 0.2, 2.5, 0.3, 0.7


class SelfTraining:
    """Label every item by a classifier together with its votes, and train again on those labels, a few times.

    Each item is judged by a classifier that never saw it, so that a wrong vote is not learned by heart.

    Examples
    --------
    >>> features = np.repeat(np.eye(2), 20, axis=0) + np.random.default_rng(0).normal(0, 0.1, (40, 2))
    >>> votes = Votes.of_dense(np.repeat([[0], [-1], [1], [-1]], [15, 5, 15, 5], axis=0), 2)
    >>> evidence, belief = Evidence(votes, 1, features, "ab"), np.array([[0.9, 0.1], [0.1, 0.9], [0.5, 0.5]])
    >>> belief = belief[votes.dense()[:, 0]]
    >>> model = SelfTraining().fit(evidence, belief, np.full(40, -1), lambda belief: belief)
    >>> model.predict_proba(evidence, belief)[[19, 39]].argmax(axis=1).tolist()
    [0, 1]
    """

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, evidence: Evidence, belief: Floats, labels: Ints, constrain: Constraint) -> Self:
        """Learn. With fewer than two classes among the votes and labels, the belief stands."""
        rng, n_classes = np.random.default_rng(self.random_state), belief.shape[1]
        rows = np.union1d(balanced_sample(belief, MOST_ITEMS, rng)[0], np.flatnonzero(labels >= 0)[:MOST_ITEMS])
        rows = rows[_has_features(evidence)[rows]]
        features, votes, belief, labels = (
            evidence.features[rows],
            evidence.votes.of_items(rows),
            belief[rows],
            labels[rows],
        )
        known, covered = labels >= 0, votes.covered()
        given = np.where(known, labels, belief.argmax(axis=1))
        # Where no rule speaks for a class, silence is its only evidence.
        trust = np.where(known, LABEL_WEIGHT, covered | ~np.isin(given, given[covered | known]))
        self.weights_, self.say_, self.margin_ = np.zeros((features.shape[1] + 1, n_classes)), 0.0, 0.0
        if len(np.unique(given[trust > 0])) < 2:
            return self
        doubt = 0.0
        if belief[~covered].max(initial=0) > 0.5:
            doubt = 1 - float(ramp(_skill_on_unseen_rules(features, votes, given, trust), UNPROVEN, PROVEN))
        self.margin_ = doubt * SILENT_MARGIN * float(ramp(1 - covered.mean(), SOME_SILENT, MOSTLY_SILENT))
        targets, weights = given, np.maximum(trust, doubt * SILENT_WEIGHT)
        for _ in range(ROUNDS):
            scores = _out_of_fold(features, targets, weights, n_classes, rng)
            slope, explained = _calibrate(scores, given, _balanced(given, trust, n_classes))
            self.say_ = min(explained / USEFUL, 1)
            judged = self._join(SHARPENING * slope * scores, belief, covered)
            targets = np.where(known, labels, judged.argmax(axis=1))
            weights = np.where(known, LABEL_WEIGHT, np.diff(np.sort(judged)[:, -2:])[:, 0])
        self.weights_ = SHARPENING * slope * _regress(features, targets, weights, n_classes)
        return self

    def predict_proba(self, evidence: Evidence, belief: Floats) -> Floats:
        """Return items by classes. For an item with no features, such as a blank text, the belief stands."""
        joined = self._join(_scores(evidence.features, self.weights_), belief, evidence.votes.covered())
        return np.where(_has_features(evidence)[:, None], joined, belief)

    def _join(self, scores: Floats, belief: Floats, covered: Bools) -> Floats:
        logs, likeliest = np.log(np.maximum(belief, 1e-12)), belief == belief.max(axis=1, keepdims=True)
        of_votes = np.where(covered[:, None], VOTES_WEIGHT * logs, self.margin_ * likeliest)
        return np.asarray(softmax(self.say_ * (scores + of_votes) + (1 - self.say_) * logs, axis=1))


def _has_features(evidence: Evidence) -> Bools:
    return np.asarray((evidence.features != 0).sum(axis=1) > 0)


def _balanced(targets: Ints, weights: Floats, n_classes: int) -> Floats:
    """Give the classes about equal weight, since how often rules fire says little of how common their classes are."""
    totals = np.bincount(targets, weights, n_classes)
    return np.asarray(weights * (totals.mean() / (totals + totals.mean() / 10 + 1e-9))[targets])


def _regress(features: Any, targets: Ints, weights: Floats, n_classes: int) -> Floats:
    """Return the intercepts, and under them the weights, by class. A class with no example is never preferred."""
    table, rows = np.zeros((features.shape[1] + 1, n_classes), np.float32), np.flatnonzero(weights > 0)
    if len(np.unique(targets[rows])) > 1:
        model = LogisticRegression(C=INVERSE_PENALTY, max_iter=300)
        model.fit(features[rows], targets[rows], _balanced(targets, weights, n_classes)[rows])
        fitted = np.vstack([model.intercept_, model.coef_.T])
        table[0] = -1
        table[:, model.classes_] = fitted if fitted.shape[1] > 1 else fitted * [-0.5, 0.5]
    return table


def _scores(features: Any, table: Floats) -> Floats:
    return np.asarray(features @ table[1:] + table[0], float)


def _out_of_fold(features: Any, targets: Ints, weights: Floats, n_classes: int, rng: np.random.Generator) -> Floats:
    """Score each item without it. A few copies of a text stay in one fold, but a whole category is spread."""
    hashes = pd.util.hash_array(features @ rng.random(features.shape[1])) // FOLDS
    turns = pd.Series(targets).groupby([hashes, targets]).cumcount().to_numpy() // COPIES
    folds = (hashes.astype(np.int64) + turns) % FOLDS
    scores = np.zeros((len(targets), n_classes))
    for fold in range(FOLDS):
        held = folds == fold
        scores[held] = _scores(features[held], _regress(features, targets, weights * ~held, n_classes))
    return scores


def _calibrate(scores: Floats, targets: Ints, weights: Floats) -> tuple[float, float]:
    """Return the slope at which the scores best predict the targets, and the share of their entropy then explained."""

    def loss(slope: float) -> float:
        return float(slope / 2 - weights @ log_softmax(slope * scores, axis=1)[np.arange(len(targets)), targets])

    best = minimize_scalar(loss, bounds=(0, STEEPEST), options={"xatol": 0.01})
    return float(best.x), max(1 - best.fun / loss(0), 0)


def _skill_on_unseen_rules(features: Any, votes: Votes, targets: Ints, weights: Floats) -> Any:
    """Train without half of each class's rules, and see how well the items that only those cover are told apart."""
    cast = np.column_stack([votes.for_class(label).sum(axis=0) for label in range(votes.n_classes)])
    order, areas = np.lexsort((-cast.sum(axis=1), cast.argmax(axis=1))), []
    halves = [votes.of_rules(order[start::2]).covered() for start in (0, 1)]
    for held, other in (halves, halves[::-1]):
        tested = held & ~other
        scores = _scores(features[tested], _regress(features, targets, weights * ~held, votes.n_classes))
        if len(classes := np.unique(targets[tested])) > 1:
            areas += [roc_auc_score(targets[tested] == one, scores[:, one] - scores.mean(axis=1)) for one in classes]
    return np.mean(areas or [0.5])
