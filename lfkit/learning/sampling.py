"""Samples of items in which rare classes are well represented."""

import numpy as np

from lfkit.arrays import Floats, Ints


def balanced_sample(probabilities: Floats, size: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Return about ``size`` distinct items, an equal part for each class, and how many items each stands for.

    Examples
    --------
    >>> items, weights = balanced_sample(np.eye(2)[[0] * 999 + [1]], 10, np.random.default_rng(0))
    >>> int(items[-1]), float(weights[-1])
    (999, 1.0)
    """
    return weighted_sample(probabilities @ (1 / np.maximum(probabilities.sum(axis=0, dtype=float), 1e-9)), size, rng)


def weighted_sample(mass: Floats, size: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Return up to about ``size`` distinct items, drawn in proportion to ``mass``, and how many each stands for."""
    if len(mass) <= size:
        return np.arange(len(mass)), np.ones(len(mass))
    chances = np.minimum(size * mass / mass.sum(), 1)
    # A stream of its own: the items may themselves have been drawn with this seed.
    items = np.flatnonzero(rng.spawn(1)[0].random(len(chances)) < chances)
    return items, 1 / chances[items]
