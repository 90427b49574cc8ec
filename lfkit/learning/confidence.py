"""Judge rules by the items' class probabilities, and keep a few good ones out of many."""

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


def rule_confidence(votes: Votes, probabilities: Floats) -> Floats:
    """Return, for each rule, the mean probability of its vote over the items it covers, or NaN if there are none.

    Examples
    --------
    >>> votes = Votes.of_dense(np.array([[0, -1], [0, 1]]), 2)
    >>> rule_confidence(votes, np.array([[1.0, 0.0], [0.25, 0.75]])).tolist()
    [0.625, 0.75]
    """
    return votes.precision(probabilities)


def share_lost(votes: Votes, probabilities: Floats) -> Floats:
    """Return rules by classes: the expected share of the class to which the rule gives another label.

    Where nearly every pair is a non-match, a useless non-match rule is still precise. The share of the
    matches that it loses tells it from a good one.

    Examples
    --------
    >>> votes = Votes.of_dense(np.array([[0], [0], [-1]]), 2)
    >>> share_lost(votes, np.array([[1.0, 0.0], [0.75, 0.25], [0.25, 0.75]])).tolist()
    [[0.0, 0.25]]
    """
    shares = _shares(probabilities)
    lost = np.zeros((votes.n_rules, votes.n_classes))
    for label in range(votes.n_classes):
        lost += (votes.for_class(label).T @ shares) * (np.arange(votes.n_classes) != label)
    return lost


def select_rules(votes: Votes, probabilities: Floats, gamma: float = GAMMA, most_lost: float = MAX_SHARE_LOST) -> Ints:
    """Return the indices, in rising order, of a few confident rules that cover much and repeat each other little.

    Rules below `pruning_threshold` are dropped. The rest are chosen greedily for each class, by the items
    that they add. Small losses add up, so the commonest class's rules may together take only
    the share ``most_lost`` of each other class.

    Examples
    --------
    >>> votes = Votes.of_dense(np.array([[0, 0, 0, -1], [-1, 0, 0, -1], [-1, -1, 0, 1]]), 2)
    >>> select_rules(votes, np.array([[1.0, 0.0], [1.0, 0.0], [0.0, 1.0]])).tolist()
    [1, 3]
    """
    threshold = pruning_threshold(gamma)
    eligible = rule_confidence(votes, probabilities) >= threshold
    totals, shares = probabilities.sum(axis=0, dtype=float), _shares(probabilities)
    kept = np.zeros(votes.n_rules, bool)
    for rank, label in enumerate(np.argsort(-totals, kind="stable")):
        covers = votes.for_class(label)
        gains = (probabilities[:, label] - threshold) / max(totals[label] * (1 - threshold), 1e-9)
        at_risk = (np.arange(votes.n_classes) != label) & (rank == 0)
        kept[_cover_greedily(covers, eligible, gains, shares[:, at_risk] / most_lost)] = True
        if rank == 0:
            # A rule with several labels would bring these votes with it, past the limit.
            eligible &= np.diff(covers.indptr) == 0
    return np.flatnonzero(kept)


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


def _shares(probabilities: Floats) -> Floats:
    """Return each item's share of each class."""
    shares: Floats = probabilities / np.maximum(probabilities.sum(axis=0, dtype=float), 1e-9)
    return shares
