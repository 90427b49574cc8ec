"""Logistic regression on the votes, where something is known of the classes: precisions, or another fit's result."""

import numpy as np
from scipy.optimize import minimize

from lfkit.arrays import Floats
from lfkit.learning.label_model.mixture import Mixture, Scores

SPREAD = 5.0  # of the prior on each weight, in log odds; it keeps the weight of a spotless rule finite
MOST_STEPS = 100


def fit_known(mixture: Mixture, precisions: Floats, balance: Floats) -> Scores:
    """Return the scores of most entropy under which each rule has its precision, and each class its share.

    The regression needs nothing of the true classes but these sums. Each of the mixture's sources is one rule.
    """
    outcomes, weights, rule, n_rules = mixture.outcomes, mixture.weights, mixture.source, len(precisions)
    sizes = np.append(mixture.by_source @ mixture.frequencies()[:, 0], np.full(len(balance), weights.sum()))
    shares = np.append(precisions, balance)
    unit = (sizes * shares * (1 - shares) + 1) ** -0.5

    def scores(table: Floats) -> Scores:
        return Scores(table[rule, None] * mixture.claims, table[n_rules:])

    def loss(flat: Floats) -> tuple[float, Floats]:
        table = flat * unit
        posterior, totals = scores(table).posterior(outcomes)
        right = ((outcomes.T @ (posterior * weights[:, None])) * mixture.claims).sum(axis=1)
        excess = np.append(np.bincount(rule, right, n_rules), weights @ posterior) - sizes * shares
        value = weights @ totals - table @ (sizes * shares - table / (2 * SPREAD**2))
        return value, (excess + table / SPREAD**2) * unit

    return scores(minimize(loss, np.zeros(len(unit)), jac=True, method="L-BFGS-B").x * unit)


def imitate(mixture: Mixture, wanted: Floats) -> Scores:
    """Return scores whose probabilities come close to those wanted, with no vote counting against its own class."""
    weights, claims = mixture.weights, np.vstack([mixture.claims, np.zeros(wanted.shape[1])])

    def sums(values: Floats) -> Floats:
        return np.vstack([mixture.by_outcome @ (values * weights[:, None]), weights @ values])

    target, unit = sums(wanted), (sums(wanted * (1 - wanted)) + 1) ** -0.5

    def loss(flat: Floats) -> tuple[float, Floats]:
        table = flat.reshape(claims.shape) * unit
        posterior, totals = Scores(table[:-1], table[-1]).posterior(mixture.outcomes)
        value = weights @ totals - (target * table).sum() + (table**2).sum() / (2 * (4 * SPREAD) ** 2)
        return value, ((sums(posterior) - target + table / (4 * SPREAD) ** 2) * unit).ravel()

    # A vote's own class stays at 0, and it may only lower the others.
    lowest, highest = np.where(claims > 0, 0, -np.inf), np.zeros(claims.shape)
    highest[-1] = np.inf
    bounds = np.column_stack([lowest.ravel(), highest.ravel()])
    best = minimize(
        loss, np.zeros(claims.size), jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": MOST_STEPS}
    )
    table = best.x.reshape(claims.shape) * unit
    return Scores(table[:-1], table[-1])
