"""Two-class beliefs as log-odds, and back."""

import numpy as np
from scipy.special import expit

from lfkit.arrays import Floats, Ints

CERTAIN = 25.0


def log_odds(belief: Floats, limit: float = CERTAIN) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(belief[:, 1]) - np.log(belief[:, 0])).clip(-limit, limit)


def belief_of(odds: Floats) -> Floats:
    return np.column_stack([expit(-odds), expit(odds)])


def one_at_most(odds: Floats, groups: Ints) -> Floats:
    """Turn log odds into probabilities, given that at most one choice in each group is right.

    Examples
    --------
    >>> one_at_most(np.log([1, 2, 1]), np.array([0, 0, 1])).round(2).tolist()
    [0.25, 0.5, 0.5]
    """
    totals = np.zeros(groups.max(initial=0) + 1)
    np.logaddexp.at(totals, groups, odds)
    return np.asarray(np.exp(odds - totals[groups]))


def ramp(values: Floats | float, low: float, high: float) -> Floats:
    """Return 0 up to ``low``, 1 from ``high``, and a straight line between."""
    return np.asarray(np.clip((values - low) / (high - low), 0, 1))
