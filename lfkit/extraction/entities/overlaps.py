"""Spans that overlap compete: a token belongs to at most one name."""

import numpy as np

from lfkit.arrays import Bools, Floats, Ints
from lfkit.compiling import compiled

_LEAST = 1e-9
_LOSER = 0.19  # below every threshold that the engine chooses


def compete(belief: Floats, first: Ints, last: Ints) -> Floats:
    """Return the belief given that no two names overlap. The spans are in the order of their ``last`` tokens.

    Examples
    --------
    >>> compete(np.array([[0.5, 0.5], [0.1, 0.9]]), np.array([0, 0]), np.array([0, 1])).round(2).tolist()
    [[0.91, 0.09], [0.18, 0.82]]
    """
    named = np.maximum(belief[:, 1:] @ np.ones(belief.shape[1] - 1), _LEAST)
    chance = _marginals(named / np.maximum(belief[:, 0], _LEAST), first, last)
    contenders = np.flatnonzero(chance > _LOSER)
    best = belief[contenders, 1:].max(axis=1) * chance[contenders] / named[contenders]
    contenders = contenders[np.argsort(-best, kind="stable")]
    chance[contenders[_overshadowed(first[contenders], last[contenders])]] = _LOSER
    result: Floats = belief * (chance / named).astype(belief.dtype)[:, None]
    result[:, 0] = 1 - chance
    return result


@compiled
def _marginals(odds: Floats, first: Ints, last: Ints) -> Floats:
    """Sum over every choice of disjoint spans, by the forward-backward algorithm."""
    size, weights = last[-1] + 1, np.log(odds)
    forward, backward = np.zeros(size + 1), np.full(size + 1, -np.inf)
    span = 0
    for token in range(size):
        forward[token + 1] = forward[token]
        while span < len(last) and last[span] == token:
            forward[token + 1] = np.logaddexp(forward[token + 1], forward[first[span]] + weights[span])
            span += 1
    backward[size] = 0
    for token in range(size - 1, -1, -1):
        backward[token] = np.logaddexp(backward[token], backward[token + 1])
        while span > 0 and last[span - 1] == token:
            span -= 1
            backward[first[span]] = np.logaddexp(backward[first[span]], backward[token + 1] + weights[span])
    for span in range(len(last)):
        weights[span] = min(
            1.0, np.exp(forward[first[span]] + weights[span] + backward[last[span] + 1] - forward[size])
        )
    return weights


@compiled
def _overshadowed(first: Ints, last: Ints) -> Bools:
    """Take the spans in turn, and say which overlap one already taken."""
    lost, taken = np.zeros(len(first), np.bool_), np.zeros(last.max() + 1 if len(last) else 0, np.bool_)
    for span in range(len(first)):
        lost[span] = taken[first[span] : last[span] + 1].any()
        if not lost[span]:
            taken[first[span] : last[span] + 1] = True
    return lost
