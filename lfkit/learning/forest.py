"""The bootstrapped random forest: a model of all the features, taught by the stages before it."""

import warnings
from collections.abc import Collection
from typing import Self

import numpy as np
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from lfkit.arrays import Floats, Ints
from lfkit.errors import LfkitWarning
from lfkit.learning.odds import belief_of, log_odds
from lfkit.learning.sampling import weighted_sample
from lfkit.learning.stage import UNKNOWN, Constraint, Evidence
from lfkit.learning.trees import Trees
from lfkit.parallel import cores, in_chunks

SAMPLE = 6_000
ROUNDS, TREES = 4, 16
FEWEST_EXAMPLES = 5
NEGATIVE_SHARE = 0.2  # the least that the sample has for each positive example
BEYOND_DOUBT = 8.0  # log-odds that the forest could not overturn, so it is not asked
AGREES = 0.97


class BootstrappedForest:
    """A random forest trained on the earlier stages' labels, weighted by their confidence, for two classes.

    A forest alone repeats its teacher. So a logistic model is trained first, for a few rounds in which
    its labels compete: what rivals lose to a sure match teaches it what a near miss looks like. The forest
    learns from the last round, and both are blended with the teacher.

    Parameters
    ----------
    ignore
        Features to leave out, such as those from which the teacher's labels follow directly.
    say
        How much of the result is the two models' own, and not the teacher's.
    few
        The number of examples of the rarer class at which they have half of that say.
    """

    def __init__(
        self, *, ignore: Collection[str] = (), say: float = 0.9, few: float = 0, random_state: int = 0
    ) -> None:
        self.ignore = ignore
        self.say = say
        self.few = few
        self.random_state = random_state

    def fit(self, evidence: Evidence, belief: Floats, labels: Ints, constrain: Constraint) -> Self:
        self.trees_: Trees | None = None
        odds, teacher = log_odds(belief), constrain(belief)[:, 1]
        positives = int((teacher > 0.5).sum())
        if (fewer := min(positives, len(teacher) - positives)) < FEWEST_EXAMPLES:
            if len(teacher) >= 100 and positives > FEWEST_EXAMPLES:
                warnings.warn("nearly every candidate looks like a match, so no forest was trained", LfkitWarning, 2)
            return self
        self.say_ = self.say * fewer / (fewer + self.few)
        mass = np.where(labels == UNKNOWN, np.maximum(teacher, expit(odds / 4)) + 0.02, 100)
        # Where nearly all items are positive, a plain sample would hold none of the others.
        mass[teacher <= 0.5] *= max(NEGATIVE_SHARE * mass[teacher > 0.5].sum() / mass[teacher <= 0.5].sum(), 1)
        items, weights = weighted_sample(mass, SAMPLE, np.random.default_rng(self.random_state))
        self.rules_ = evidence.votes.distinct(range(evidence.n_written))
        verdict = self._verdicts(evidence)
        features = self._features(evidence, verdict, items)
        self._centre(features, teacher[items], weights)
        terms = self._terms(features)

        logistic = LogisticRegression(solver="newton-cholesky", warm_start=True)
        for _ in range(ROUNDS):
            with warnings.catch_warnings():
                # A warm start can be at the optimum already, where the line search finds nothing to improve.
                warnings.simplefilter("ignore", ConvergenceWarning)
                logistic.fit(*_examples(terms.astype(float), teacher[items], 2 * weights))
            self.slopes_, self.intercept_ = logistic.coef_[0].astype(np.float32), float(logistic.intercept_[0])
            teacher = constrain(belief_of(self._smooth_odds(evidence, verdict, odds)))[:, 1]
        # Unlike the logistic model, trees need no true proportions, and are better spent near the boundary.
        examples = _examples(np.nan_to_num(features, nan=-1), teacher[items], np.ones(len(items)))
        forest = RandomForestClassifier(
            TREES,
            min_samples_leaf=5,
            max_features=0.25,
            max_samples=max(int(examples[2].sum() / 2), 1),
            n_jobs=cores(),
            random_state=self.random_state,
        )
        self.trees_ = Trees.of(forest.fit(*examples))
        return self

    def predict_proba(self, evidence: Evidence, belief: Floats) -> Floats:
        trees = self.trees_
        if trees is None:
            return belief
        verdict = self._verdicts(evidence)
        odds = self._smooth_odds(evidence, verdict, log_odds(belief))
        open_items = np.flatnonzero(np.abs(odds) < BEYOND_DOUBT)

        def by_forest(chunk: slice) -> Floats:
            features = np.nan_to_num(self._features(evidence, verdict, open_items[chunk]), nan=-1).astype(np.float32)
            matching = trees.shares(features)
            return log_odds(np.column_stack([1 - matching, matching]), BEYOND_DOUBT)

        if len(open_items):
            by_trees = np.concatenate(in_chunks(by_forest, len(open_items), 5_000))
            odds[open_items] += self.say_ / 2 * (by_trees - odds[open_items])
        return belief_of(odds)

    def _verdicts(self, evidence: Evidence) -> Floats:
        """Return items by written rules: 1 for a vote for class 1, -1 for one for class 0, and else 0."""
        verdicts = np.zeros((evidence.votes.n_items, len(self.rules_)), np.float32)
        for column, rule in zip(verdicts.T, self.rules_, strict=True):
            items, votes, _ = evidence.votes.firing(rule)
            column[items] = 2 * votes - 1
        return verdicts

    def _features(self, evidence: Evidence, verdict: Floats, items: Ints | slice) -> Floats:
        kept = [name not in self.ignore for name in evidence.feature_names]
        return np.column_stack([evidence.features[items][:, kept], verdict[items]])

    def _centre(self, features: Floats, teacher: Floats, weights: Floats) -> None:
        """Put each term's zero halfway between the classes, which is where a missing value then lies."""
        terms = _with_agreement(features)
        known, values = ~np.isnan(terms), np.nan_to_num(terms)
        means = [(mass @ values + 0.5) / (mass @ known + 1) for mass in (teacher * weights, (1 - teacher) * weights)]
        self.centres_ = np.mean(means, axis=0, dtype=np.float32)
        self.scales_ = np.maximum(np.abs(values).max(axis=0), 1)

    def _terms(self, features: Floats) -> Floats:
        terms: Floats = (_with_agreement(features) - self.centres_) / self.scales_
        terms[np.isnan(terms)] = 0
        return terms

    def _smooth_odds(self, evidence: Evidence, verdict: Floats, teacher_odds: Floats) -> Floats:
        def by_logistic(chunk: slice) -> Floats:
            return np.asarray(self._terms(self._features(evidence, verdict, chunk)) @ self.slopes_ + self.intercept_)

        own = np.concatenate(in_chunks(by_logistic, len(verdict), 10_000))
        return np.asarray(self.say_ * own + (1 - self.say_) * teacher_odds)


def _with_agreement(features: Floats) -> Floats:
    """Add a step at full agreement, which often says far more than near agreement does."""
    return np.hstack([features, (features > AGREES) + 0 * features])


def _examples(features: Floats, teacher: Floats, weights: Floats) -> tuple[Floats, Ints, Floats]:
    """Return each item under each label that it may have, weighted by the confidence in that label."""
    confidence = np.stack([1 - teacher, teacher])
    labels, items = np.nonzero(confidence >= np.minimum(0.02, confidence.max(axis=1, keepdims=True)))
    return features[items], labels, np.maximum(confidence[labels, items], 1e-9) * weights[items]
