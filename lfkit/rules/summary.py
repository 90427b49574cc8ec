"""A table of what each rule does."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lfkit.arrays import Floats
from lfkit.rules.votes import Votes


def rule_summary(names: Sequence[str], votes: Votes, probabilities: Floats, classes: Sequence[object]) -> pd.DataFrame:
    """Describe each rule's votes.

    Parameters
    ----------
    names, votes
        The rules' names and their votes.
    probabilities
        Items by classes, from any model.
    classes
        What to call each class.

    Returns
    -------
    DataFrame
        Indexed by rule. ``label`` names the classes voted. ``coverage``, ``overlaps`` and ``conflicts`` are shares
        of all items, as in Snorkel's ``LFAnalysis``: those with the rule's vote, with another's too, and with one
        that differs. ``precision`` is the mean probability of its votes, and NaN if it never fires.

    Examples
    --------
    >>> votes = Votes.of_dense(np.array([[1, 0], [1, -1]]), 2)
    >>> rule_summary(["a", "b"], votes, np.array([[0.4, 0.6], [0.0, 1.0]]), ["ham", "spam"])  # doctest: +ELLIPSIS
         label  coverage  overlaps  conflicts  precision
    rule...
    a     spam       1.0       0.5        0.5        0.8
    b      ham       0.5       0.5        0.5        0.4
    """
    by_class = [votes.for_class(label) for label in range(votes.n_classes)]
    tallies = np.array([voted.sum(axis=1) for voted in by_class])
    cast = np.array([voted.sum(axis=0) for voted in by_class]).T
    fired, size = votes.matrix.astype(bool).T, max(votes.n_items, 1)
    columns = {
        "label": [", ".join(str(classes[label]) for label in np.flatnonzero(counts).tolist()) for counts in cast],
        "coverage": cast.sum(axis=1) / size,
        "overlaps": fired @ (tallies.sum(axis=0) > 1).astype(float) / size,
        "conflicts": fired @ ((tallies > 0).sum(axis=0) > 1).astype(float) / size,
        "precision": votes.precision(probabilities),
    }
    return pd.DataFrame(columns, index=pd.Index(names, name="rule"))
