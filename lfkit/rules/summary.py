"""A table of what each rule does."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lfkit.arrays import Floats, Ints
from lfkit.rules.votes import Votes

_SILENT = "never fires"


def rule_summary(
    names: Sequence[str], votes: Votes, probabilities: Floats, classes: Sequence[object], found: Ints | None = None
) -> pd.DataFrame:
    """Describe each rule's votes.

    Parameters
    ----------
    names, votes
        The rules' names and their votes.
    probabilities
        Items by classes, from any model.
    classes
        What to call each class.
    found
        Each item's decided class, or -1 where that is "none". By default, the likeliest class.

    Returns
    -------
    DataFrame
        Indexed by rule. ``label`` names the classes voted. ``coverage``, ``overlaps`` and ``conflicts`` are shares
        of all items, as in Snorkel's ``LFAnalysis``: those with the rule's vote, with another's too, and with one
        that differs. ``precision`` is the mean probability of its votes, and NaN if it never fires. ``opposes`` counts
        the items found that it votes against.

    Examples
    --------
    >>> votes = Votes.of_dense(np.array([[1, 0], [1, -1]]), 2)
    >>> rule_summary(["a", "b"], votes, np.array([[0.4, 0.6], [0.0, 1.0]]), ["ham", "spam"])  # doctest: +ELLIPSIS
         label  coverage  overlaps  conflicts  precision  opposes
    rule...
    a     spam       1.0       0.5        0.5        0.8        0
    b      ham       0.5       0.5        0.5        0.4        1
    """
    by_class = [votes.for_class(label) for label in range(max(votes.n_classes, 1))]
    tallies = np.array([voted.sum(axis=1) for voted in by_class])
    cast = np.array([voted.sum(axis=0) for voted in by_class]).T
    fired, size = votes.matrix.astype(bool).T, max(votes.n_items, 1)
    found = probabilities.argmax(axis=1) if found is None else found
    labels = (", ".join(str(classes[label]) for label in np.flatnonzero(counts).tolist()) for counts in cast)
    columns = {
        "label": [label or _SILENT for label in labels],
        "coverage": cast.sum(axis=1) / size,
        "overlaps": fired @ (tallies.sum(axis=0) > 1).astype(float) / size,
        "conflicts": fired @ ((tallies > 0).sum(axis=0) > 1).astype(float) / size,
        "precision": votes.precision(probabilities),
        "opposes": sum(voted.T @ ((found >= 0) & (found != at)).astype(int) for at, voted in enumerate(by_class)),
    }
    return pd.DataFrame(columns, index=pd.Index(names, name="rule"))
