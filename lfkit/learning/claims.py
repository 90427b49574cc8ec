"""Which value is true, where sources disagree about it.

This is the label model for votes whose classes differ from item to item, such as the times that sites report for a
flight. It learns each source's accuracy from agreement, as Dawid and Skene's model does, and lets sources that copy
each other share one vote.
"""

import numpy as np
from scipy import sparse

from lfkit.arrays import Floats, Ints
from lfkit.learning.odds import one_at_most

# Agreement can't tell copying from being right. So the result is a mean over several rates from which it is taken for
# copying, or never, and a value is ruled out only if it is under all of them.
_COPYING_FROM = (0.0, 0.3, 0.6, 1.0)
_WRONG_VALUES = 5  # how many a mistaken source is taken to choose among
_KNOWN_WEIGHT = 10  # in items, as the others' values are only guessed from the same sources
_FIRST_ACCURACY, _ROUNDS = 0.7, 20


def weigh_claims(
    items: Ints, sources: Ints, values: Ints, *, prior: Floats | None = None, known: Floats | None = None
) -> Floats:
    """Return, for each claim that a source makes about an item, the probability that its value is the true one.

    Parameters
    ----------
    items, sources, values
        A number for each claim. Leave blanks out. Time and memory grow with the claims times the sources.
    prior
        How plausible each claim's value is in itself, from 0 to 1.
    known
        1 or 0 for the claims about an item whose value is known, and NaN for the others.

    Examples
    --------
    >>> weigh_claims(np.array([0, 0, 0]), np.array([0, 1, 2]), np.array([7, 7, 9])).argmin().item()
    2
    """
    if not len(items):
        return np.empty(0)
    items, sources, values = (np.unique(one, return_inverse=True)[1] for one in (items, sources, values))
    _, first, choices = np.unique(items * len(items) + values, return_index=True, return_inverse=True)
    choosing, covering = (sparse.csr_array((np.ones(len(one)), (one, sources))) for one in (choices, items))
    agreement = (choosing.sign().T @ choosing.sign()).toarray() / ((covering.sign().T @ covering.sign()).toarray() + 1)
    plausible = np.zeros(len(first)) if prior is None else np.log(prior[first])
    settled = np.full(len(first), np.nan) if known is None else known[first]
    counted = np.where(np.isnan(settled), 1, _KNOWN_WEIGHT)[choices]

    def estimate(copying_from: float) -> Floats:
        copying = ((agreement - copying_from) / max(1 - copying_from, 1e-9)).clip(0, 1)
        np.fill_diagonal(copying, 1)
        share = 1 / (choosing @ copying)[choices, sources]
        accuracy = np.full(len(agreement), _FIRST_ACCURACY)
        for _ in range(_ROUNDS):
            weight = np.log(_WRONG_VALUES * accuracy / (1 - accuracy)).clip(0.05)
            belief = one_at_most(plausible + np.bincount(choices, share * weight[sources]), items[first])
            right = np.where(np.isnan(settled), belief, settled)[choices]
            accuracy = (np.bincount(sources, right * counted) + 2 * _FIRST_ACCURACY) / (
                np.bincount(sources, counted) + 2
            )
        return np.asarray(right)

    return np.asarray(np.mean([estimate(rate) for rate in _COPYING_FROM], axis=0))
