"""Keep a few good rules out of many, judged by the items' class probabilities."""

import numpy as np
from scipy import sparse

from lfkit.arrays import Bools, Floats, Ints
from lfkit.errors import InputError
from lfkit.rules.votes import Votes

GAMMA = 0.1
MAX_SHARE_LOST = 0.02
# A rule is worth reading only if it adds this share of its class.
_MIN_SHARE_ADDED = 0.002
# Each rule is charged this part of the allowed loss when ranked, so that a broad rule beats many spotless small ones.
_RULE_CHARGE = 0.1
# Models expect too few losses among their surest items, so the allowance starts small and grows only for coverage.
_ALLOWANCES, _ENOUGH_COVERED = (0.006, 0.009, 0.013, 0.02, 0.03), 0.9


def pruning_threshold(gamma: float) -> float:
    """Return the confidence below which a rule adds to the loss: a gap costs ``gamma``, an error ``1 - gamma``.

    Examples
    --------
    >>> round(pruning_threshold(0.1), 3)
    0.889
    """
    if not 0 <= gamma <= 0.5:
        raise InputError(f"gamma must be from 0 to 0.5, such as 0.1; got {gamma!r}")
    return (1 - 2 * gamma) / (1 - gamma)


def select_rules(votes: Votes, probabilities: Floats, gamma: float = GAMMA) -> Ints:
    """Return the indices, in rising order, of a few confident rules that cover much and repeat each other little.

    Rules below `pruning_threshold` are dropped. The rest are chosen greedily for each class, by the items
    that they add. Small losses add up, so the commonest class's rules may together take only
    2% of each other class.

    Examples
    --------
    >>> votes = Votes.of_dense(np.array([[0, 0, 0, -1], [-1, 0, 0, -1], [-1, -1, 0, 1]]), 2)
    >>> select_rules(votes, np.array([[1.0, 0.0], [1.0, 0.0], [0.0, 1.0]])).tolist()
    [1, 3]
    """
    threshold = pruning_threshold(gamma)
    eligible = votes.precision(probabilities) >= threshold
    totals = probabilities.sum(axis=0, dtype=float)
    shares = probabilities / np.maximum(totals, 1e-9)
    kept = np.zeros(votes.n_rules, bool)
    for rank, label in enumerate(np.argsort(-totals, kind="stable")):
        covers = votes.for_class(label)
        gains = (probabilities[:, label] - threshold) / max(totals[label] * (1 - threshold), 1e-9)
        at_risk = (np.arange(votes.n_classes) != label) & (rank == 0)
        kept[_cover_greedily(covers, eligible, gains, shares[:, at_risk] / MAX_SHARE_LOST)] = True
        if rank == 0:
            # A rule with several labels would bring these votes with it, past the limit.
            eligible &= np.diff(covers.indptr) == 0
    return np.flatnonzero(kept)


def select_sparingly(votes: Votes, probabilities: Floats) -> Ints:
    """Return the indices, in rising order, of a few rules that together stand in for these two-class probabilities.

    Each rule adds more right votes than wrong ones to those chosen before it. The rules for class 0 get the smallest
    allowance for losses of class 1, up to 3%, that lets them cover nine tenths of their own.

    Examples
    --------
    >>> votes = Votes.of_dense(np.array([[0, 0, 1], [0, -1, -1], [-1, -1, 1], [-1, -1, 1]]).repeat(9, axis=0), 2)
    >>> select_sparingly(votes, np.eye(2)[[0, 0, 1, 1]].repeat(9, axis=0)).tolist()
    [0, 2]
    """
    totals = np.maximum(probabilities.sum(axis=0, dtype=float), 1e-9)
    shares, leads = probabilities / totals, (2 * probabilities - 1) / totals
    vetoes, every = votes.for_class(0), np.ones(votes.n_rules, bool)
    for allowance in _ALLOWANCES:
        kept = _cover_greedily(vetoes, every, leads[:, 0], shares[:, 1:] / allowance)
        if shares[vetoes[:, kept].sum(axis=1) > 0, 0].sum() >= _ENOUGH_COVERED:
            break
    return np.unique(np.array(kept + _cover_greedily(votes.for_class(1), every, leads[:, 1], shares[:, :0]), int))


def _cover_greedily(covers: sparse.csc_array, eligible: Bools, gains: Floats, costs: Floats) -> list[int]:
    """Choose rules by gain for cost over the uncovered items, while each column of ``costs`` sums to at most 1."""
    by_item, worth = covers.tocsr(), np.column_stack([gains, costs])
    added, left = covers.T @ worth, np.ones(costs.shape[1])
    uncovered = np.ones(len(gains), bool)
    chosen: list[int] = []
    while (affordable := eligible & (added[:, 0] >= _MIN_SHARE_ADDED) & (added[:, 1:] <= left).all(axis=1)).any():
        best = int(np.argmax(affordable * added[:, 0] / (added[:, 1:].sum(axis=1) + _RULE_CHARGE)))
        chosen.append(best)
        items = covers.indices[covers.indptr[best] : covers.indptr[best + 1]]
        items = items[uncovered[items]]
        uncovered[items] = False
        left -= added[best, 1:]
        added -= by_item[items].T @ worth[items]
    return chosen
