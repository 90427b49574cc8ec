"""A second opinion, for a rare class that rules with shared errors have made look common."""

import numpy as np
from scipy.optimize import minimize

from lfkit.arrays import Floats
from lfkit.learning.label_model.mixture import FACE_VALUE, Mixture, Scores, chances
from lfkit.learning.label_model.search import HEAD_STARTS

SUBCLASSES = 4
RARE = 0.25  # share of the items
INFLATED = 0.15  # of the class's size
CLEAR_LEAD = 0.5  # votes
ROUGHLY = 100  # times the usual tolerance, as only the sums of the subclasses count
MOST_STEPS = 15


def deflate(mixture: Mixture, scores: Scores, noise: float) -> Scores:
    """Return the scores, corrected if a fit with several subclasses to a class finds a rare class rarer.

    Items on which rules err together form a subclass of their own. Each subclass goes to the class that its mean
    vote favours, and where that vote is close its items keep their scores.
    """
    weights, tallies = mixture.weights, mixture.outcomes @ mixture.claims
    members = _subclasses(mixture, tallies, noise)
    mean_votes = (members.T * weights) @ tallies / (weights @ members + 1e-9)[:, None]
    second, most = np.sort(mean_votes)[:, -2:].T
    trust = np.minimum((most - second) / CLEAR_LEAD, 1)
    belongs = trust[:, None] * (mean_votes == most[:, None])
    before = scores.posterior(mixture.outcomes)[0]
    after = members @ belongs + (members @ (1 - trust))[:, None] * before
    lost, size = weights @ np.maximum(before - after, 0), weights @ after
    inflated = (lost > INFLATED * size) & (size < RARE * weights.sum())
    return _imitate(mixture, scores, after) if inflated.any() and belongs.any(axis=0).all() else scores


def _subclasses(mixture: Mixture, tallies: Floats, noise: float) -> Floats:
    """Return items by subclasses, fitted from the vote and an arbitrary split of each class."""
    finer = mixture.without_labels()
    finer.claims = np.repeat(mixture.claims, SUBCLASSES, axis=1)
    # Drawn in the order of the sources' frequencies, so that the order of the rules hardly counts.
    ranks = np.argsort(np.argsort(mixture.by_source @ mixture.frequencies()[:, 0], kind="stable"))
    leanings = np.random.default_rng(0).normal(size=(len(ranks), SUBCLASSES))[ranks[mixture.source]]
    classes = chances(FACE_VALUE * tallies + HEAD_STARTS[1] * mixture.commonest(tallies))
    start = classes[:, :, None] * chances(mixture.outcomes @ leanings)[:, None]
    return finer.converge(start.reshape(len(start), -1), ROUGHLY * noise)[0]


def _imitate(mixture: Mixture, scores: Scores, wanted: Floats) -> Scores:
    """Return scores, near to the given ones, whose probabilities come close to those wanted: a logistic regression."""
    weights, start = mixture.weights, np.vstack(scores)

    def sums(values: Floats) -> Floats:
        return np.vstack([mixture.by_outcome @ (values * weights[:, None]), weights @ values])

    target, unit = sums(wanted), (sums(wanted * (1 - wanted)) + 1) ** -0.5

    def loss(flat: Floats) -> tuple[float, Floats]:
        change = flat.reshape(start.shape) * unit
        table = start + change
        posterior, totals = Scores(table[:-1], table[-1]).posterior(mixture.outcomes)
        value = weights @ totals - (target * table).sum() + (change**2).sum() / 2
        return value, ((sums(posterior) - target + change) * unit).ravel()

    best = minimize(loss, np.zeros(start.size), jac=True, method="L-BFGS-B", options={"maxiter": MOST_STEPS})
    table = start + best.x.reshape(start.shape) * unit
    return Scores(table[:-1], table[-1])
