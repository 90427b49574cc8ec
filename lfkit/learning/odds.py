"""Two-class beliefs as log-odds, and back."""

import numpy as np
from scipy.special import expit

from lfkit.arrays import Floats

CERTAIN = 25.0


def log_odds(belief: Floats, limit: float = CERTAIN) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(belief[:, 1]) - np.log(belief[:, 0])).clip(-limit, limit)


def belief_of(odds: Floats) -> Floats:
    return np.column_stack([expit(-odds), expit(odds)])


def ramp(values: Floats | float, low: float, high: float) -> Floats:
    """Return 0 up to ``low``, 1 from ``high``, and a straight line between."""
    return np.asarray(np.clip((values - low) / (high - low), 0, 1))
