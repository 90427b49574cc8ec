"""What an answer is expected to be worth."""

import numpy as np
from scipy import linalg, sparse

from lfkit.arrays import Floats
from lfkit.learning.observations import chance_of_passing


def doubt(probabilities: Floats) -> Floats:
    """Return each item's variance between its two likeliest classes, which for two classes is p(1 - p)."""
    lead = np.diff(np.partition(probabilities, -2, axis=1)[:, -2:], axis=1)[:, 0]
    return np.asarray((1 - lead**2) / 4)


def rule_shifts(right: Floats) -> Floats:
    """Return how far an answer about a rule typically moves each example's chance of being ``right``."""
    if_right, if_wrong = chance_of_passing(right)
    passes = right[0] * if_right[0] + (1 - right[0]) * if_wrong[0]
    return np.asarray(right * (1 - right) * (if_right - if_wrong) / np.sqrt(max(passes * (1 - passes), 0.05)))


class Gains:
    """The expected fall in squared error that each question brings, to the items shown and through them to the rest.

    Parameters
    ----------
    shifts
        Questions by items: how far the answer typically moves the belief about each item shown.
    covariance
        How the log odds of the items, followed by those of the items already answered, vary together a priori.
    stakes
        What a squared error in each item's log odds costs.
    answered
        The `doubt` that each answer has resolved.

    Examples
    --------
    Of three items equally in doubt, the first two are alike. One of them teaches most, and then the third.

    >>> alike = 9 * np.array([[1.0, 1, 0], [1, 1, 0], [0, 0, 1]])
    >>> gains = Gains(sparse.eye_array(3) / 2, alike, np.ones(3), np.ones(0))
    >>> gains.take(int(gains.values().argmax()))
    >>> int(gains.values().argmax())
    2
    """

    def __init__(self, shifts: sparse.csr_array, covariance: Floats, stakes: Floats, answered: Floats) -> None:
        size, self._shifts, self._stakes = len(stakes), sparse.csr_array(shifts, dtype=np.float32), stakes
        root = np.linalg.cholesky(covariance[size:, size:] + np.diag(1 / np.maximum(answered, 1e-3)))
        explained = linalg.solve_triangular(root, covariance[size:, :size], lower=True).astype(np.float32)
        self._effects = self._shifts @ (covariance[:size, :size] - explained.T @ explained).astype(np.float32)
        self._direct = self._shifts.power(2).sum(axis=1)
        self._spread = 1 + (self._shifts * self._effects).sum(axis=1)

    def values(self) -> Floats:
        """Return each question's gain, given those taken."""
        return np.asarray(self._direct + np.square(self._effects) @ self._stakes.astype(np.float32) / self._spread)

    def take(self, question: int) -> None:
        """Count on the question's answer, which lowers the gain of questions like it."""
        effect, spread = self._effects[question].copy(), self._spread[question]
        shared = self._shifts @ effect
        self._effects -= np.outer(shared / spread, effect)
        self._spread -= shared**2 / spread
