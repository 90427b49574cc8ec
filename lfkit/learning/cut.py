"""From probabilities to decisions, where class 0 means "none"."""

import numpy as np

from lfkit.arrays import Floats, Ints


def best_cut(probabilities: Floats, mistrust: float = 0.0) -> float:
    """Return the threshold with the highest expected F1, which is half of that F1.

    With ``mistrust``, that share of each probability is taken to be no better than its class's rate. This lowers the
    threshold for a common class, where a yes to all does well, and hardly moves it for a rare one.

    Examples
    --------
    >>> round(best_cut(np.array([[0.6, 0.4], [0.6, 0.4], [1.0, 0.0]])), 2)
    0.29
    """
    rate = mistrust * probabilities[:, 1:].sum(axis=0, dtype=float).max() / max(len(probabilities), 1)
    ranked = np.sort(probabilities[:, 1:].max(axis=1))[::-1] * (1 - mistrust) + rate
    halves = np.cumsum(ranked, dtype=float) / (np.arange(1, len(ranked) + 1) + probabilities[:, 1:].sum(dtype=float))
    # Where almost nothing is expected, the best F1 is had by guessing, and nobody wants those guesses.
    return float(max(halves.max(initial=0) - rate, 0.2 * (1 - mistrust) - rate, 0) / (1 - mistrust))


def decide(probabilities: Floats, threshold: float | None) -> Ints:
    """Return the likeliest class other than 0 if it is past the threshold, or without one the likeliest class."""
    if threshold is None:
        return np.asarray(probabilities.argmax(axis=1))
    return np.where(probabilities[:, 1:].max(axis=1) > threshold, 1 + probabilities[:, 1:].argmax(axis=1), 0)


def expected_score(decisions: Ints, probabilities: Floats, *, has_none: bool) -> float:
    """Return the expected F1 of the decisions, or their accuracy if class 0 is like any other."""
    right = probabilities[np.arange(len(decisions)), decisions]
    if not has_none:
        return float(right.mean())
    return float(2 * right[decisions > 0].sum() / max((decisions > 0).sum() + probabilities[:, 1:].sum(), 1))
