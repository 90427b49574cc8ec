"""Weigh rules whose precisions are known, however much the rules depend on one another."""

import numpy as np
from scipy.optimize import minimize

from lfkit.arrays import Floats
from lfkit.learning.label_model.mixture import Scores
from lfkit.learning.label_model.sample import Sample
from lfkit.learning.label_model.sources import Sources

SPREAD = 5.0  # of the prior on each weight, in log odds; it keeps the weight of a spotless rule finite


def fit_known(sources: Sources, sample: Sample, precisions: Floats, balance: Floats) -> Scores:
    """Return the scores of most entropy under which each rule has its precision, and each class its share.

    That is a logistic regression on the votes, which needs nothing of the true classes but these sums.
    Each of the ``sources`` is one rule.
    """
    outcomes, weights = sources.encode(sample.matrix).tocsr(), sample.weights
    (rule, label, _), n_rules = sources.outcomes(), len(precisions)
    claims = np.eye(len(balance))[label]
    sizes = np.append(np.bincount(rule, outcomes.T @ weights, n_rules), np.full(len(balance), weights.sum()))
    shares = np.append(precisions, balance)
    unit = (sizes * shares * (1 - shares) + 1) ** -0.5

    def scores(table: Floats) -> Scores:
        return Scores(table[rule, None] * claims, table[n_rules:])

    def loss(flat: Floats) -> tuple[float, Floats]:
        table = flat * unit
        posterior, totals = scores(table).posterior(outcomes)
        right = ((outcomes.T @ (posterior * weights[:, None])) * claims).sum(axis=1)
        excess = np.append(np.bincount(rule, right, n_rules), weights @ posterior) - sizes * shares
        value = weights @ totals - table @ (sizes * shares - table / (2 * SPREAD**2))
        return value, (excess + table / SPREAD**2) * unit

    return scores(minimize(loss, np.zeros(len(unit)), jac=True, method="L-BFGS-B").x * unit)
