"""A linear correction of the belief, learned from a few noisy answers."""

import copy
from typing import Any, Self

import numpy as np
from scipy import linalg, optimize, sparse
from scipy.special import logit, softmax

from lfkit.arrays import Floats, Ints
from lfkit.learning.cut import best_cut
from lfkit.learning.observations import ItemAnswer, Observations
from lfkit.learning.scaling import centres_and_spreads
from lfkit.learning.stage import Constraint, Evidence

# Standard deviations of the priors, in log odds. Dense features are standardised; sparse rows get length 1.
_INTERCEPT, _DENSE_WEIGHT, _SPARSE_WEIGHT = 2.0, 0.3, 6.0
_LEAST_BELIEF = 1e-4
_SCALING_SAMPLE = 5000
_MAX_LABELS = 5000
_MAX_DUAL = 2000
_MAX_STEPS = 60


class Correction:
    """Add to the log belief an intercept, a multiple of itself and a weighted sum of the features.

    The priors hold all three near zero, so with few answers the belief stays much as it was.

    Parameters
    ----------
    slope_prior, missing_prior
        The standard deviations of the multiple, and of the weight on a dense feature's being missing.
    constrained
        Whether to explain the answers by the constrained belief, where losing to a rival makes a "no" no surprise.
    recentred
        Whether to move the cut with the best expected F1 to 0.5, for a constraint that decides there.

    Examples
    --------
    >>> from lfkit.rules.votes import Votes
    >>> evidence = Evidence(Votes.of_firings([], 40, 2), 0, np.linspace(0, 1, 40)[:, None], ["size"])
    >>> belief, labels = np.full((40, 2), 0.5), np.repeat([0, -1, -1, 1], 10)
    >>> corrected = Correction().fit(evidence, belief, labels, lambda belief: belief).predict_proba(evidence, belief)
    >>> corrected[[12, 27]].argmax(axis=1).tolist()
    [0, 1]
    """

    def __init__(
        self, *, slope_prior: float = 0.5, missing_prior: float = 0.0, constrained: bool = True, recentred: bool = False
    ) -> None:
        self.slope_prior = slope_prior
        self.missing_prior = missing_prior
        self.constrained = constrained
        self.recentred = recentred

    def fit(
        self, evidence: Evidence, belief: Floats, labels: Ints, constrain: Constraint, heard: Observations | None = None
    ) -> Self:
        """Learn from the known ``labels`` and from the answers ``heard``."""
        n_classes = belief.shape[1]
        heard = heard or Observations([], [], n_classes)
        known = np.flatnonzero(labels >= 0)
        known = known[:: 1 + len(known) // _MAX_LABELS]
        given = [ItemAnswer(item, labels[item], 0.0) for item in known.tolist()]
        heard = Observations([*heard.on_items, *given], heard.on_rules, n_classes)
        self._learn_scaling(evidence.features)
        inputs, logs = self._inputs(evidence.features[heard.items]), _centred_log(belief[heard.items])
        start = _centred_log(constrain(belief)[heard.items]) if self.constrained else logs
        if inputs.shape[0] < min(inputs.shape[1], _MAX_DUAL):
            # The weights lie in the span of the answered items, which is the smaller space.
            root = np.linalg.cholesky(_gram(inputs.astype(float)) + 1e-4 * np.eye(len(logs)))
            self.slope_, self.intercept_, weights = _most_probable(root, logs, start, heard, self.slope_prior)
            self.weights_ = inputs.T @ linalg.solve_triangular(root.T, weights)
        else:
            self.slope_, self.intercept_, self.weights_ = _most_probable(inputs, logs, start, heard, self.slope_prior)
        if self.recentred:
            self.intercept_[1] -= logit(best_cut(self.predict_proba(evidence, belief)))
        return self

    def predict_proba(self, evidence: Evidence, belief: Floats) -> Floats:
        """Return items by classes."""
        features, weights = evidence.features, self.weights_.astype(np.float32)
        # Scaling the weights instead spares a copy of the sparse features.
        is_dense = isinstance(features, np.ndarray)
        shift = self._inputs(features) @ weights if is_dense else features @ (self.scale_ * weights)
        corrected: Floats = softmax((1 + self.slope_) * _centred_log(belief) + shift + self.intercept_, axis=1)
        return corrected

    def prior_covariance(self, features: Any, items: Ints) -> Floats:
        """Return how the corrections to these items' log odds vary together, before any answer."""
        unfitted = copy.copy(self)
        unfitted._learn_scaling(features)
        return _gram(unfitted._inputs(features[items])) + _INTERCEPT**2

    def _inputs(self, features: Any) -> Any:
        """Return the features, scaled so that each weight's prior is standard normal.

        A missing value is average, and may have an input of its own: the fewer values, the less their agreement says.
        """
        if sparse.issparse(features):
            return features * self.scale_
        scaled = np.subtract(features, self.centre_, dtype=np.float32)
        scaled *= self.scale_
        missing = np.isnan(scaled)
        scaled[missing] = 0
        scaled.clip(-5 * _DENSE_WEIGHT, 5 * _DENSE_WEIGHT, out=scaled)
        return np.hstack([scaled, self.missing_prior * (missing[:, self.gappy_] - self.gap_rates_)])

    def _learn_scaling(self, features: Any) -> None:
        sample = features[:: 1 + features.shape[0] // _SCALING_SAMPLE]
        if sparse.issparse(sample):
            length = np.sqrt(np.square(sample.data, dtype=float).sum() / sample.shape[0]) or 1
            self.scale_: Any = np.float32(_SPARSE_WEIGHT / length)
        else:
            self.centre_, spread, missing = centres_and_spreads(sample)
            self.scale_ = (_DENSE_WEIGHT / np.where(spread > 1e-9, spread, np.inf)).astype(np.float32)
            # Features of one column are missing together, and get one input between them.
            patterns = {column.tobytes(): at for at, column in enumerate(missing.T) if 0 < column.mean() < 1}
            self.gappy_ = np.array(list(patterns.values()) if self.missing_prior else [], int)
            self.gap_rates_ = missing[:, self.gappy_].mean(axis=0, dtype=np.float32)


def _gram(inputs: Any) -> Floats:
    products = inputs @ inputs.T
    return np.asarray(products.toarray() if sparse.issparse(products) else products)


def _centred_log(belief: Floats) -> Floats:
    logs = np.log(np.maximum(belief, _LEAST_BELIEF), dtype=float)
    centred: Floats = logs - logs.mean(axis=1, keepdims=True)
    return centred


def _most_probable(
    inputs: Any, logs: Floats, start: Floats, heard: Observations, slope_prior: float
) -> tuple[float, Floats, Floats]:
    """Return the slope, the intercepts and the weights that best explain the answers."""
    n_classes, inputs = logs.shape[1], inputs.astype(float)
    half = np.sqrt(0.5)  # log odds are the difference of two classes' scores

    def unpack(flat: Floats) -> tuple[float, Floats, Floats]:
        by_class = half * flat[1:].reshape(-1, n_classes)
        return slope_prior * flat[0], _INTERCEPT * by_class[0], by_class[1:]

    def loss(flat: Floats) -> tuple[float, Floats]:
        slope, intercept, weights = unpack(flat)
        prior = softmax(start + slope * logs + intercept + inputs @ weights, axis=1)
        posterior, log_likelihood = heard.weigh(prior)
        excess = prior - posterior
        by_class = half * np.vstack([_INTERCEPT * excess.sum(axis=0), inputs.T @ excess])
        return float(flat @ flat) / 2 - log_likelihood, flat + np.append(slope_prior * (excess * logs).sum(), by_class)

    zeros = np.zeros(1 + (1 + inputs.shape[1]) * n_classes)
    options = {"maxiter": _MAX_STEPS, "ftol": 1e-5}
    return unpack(optimize.minimize(loss, zeros, jac=True, method="L-BFGS-B", options=options).x)
