"""One call for each main job."""

from typing import Any

import pandas as pd

from lfkit.matching.matcher import Matcher
from lfkit.tables.reading import Source


def match(left: Source, right: Source, *, labels: Source | None = None, **options: Any) -> pd.DataFrame:
    """Return the matching records of two tables, as ``left_id``, ``right_id`` and ``probability``.

    Parameters
    ----------
    left, right
        pandas or polars frames, or paths.
    labels
        Known pairs: ``left_id``, ``right_id`` and a ``label`` of 1 or 0.
    **options
        As in `lfkit.Matcher`, such as ``rules``.

    Examples
    --------
    >>> left = pd.DataFrame({"id": ["a", "b"], "title": ["Canon EOS 40D body", "Nikon D80 kit"]})
    >>> right = pd.DataFrame({"id": ["x", "y"], "title": ["Sony Walkman", "canon eos-40d (body)"]})
    >>> match(left, right)[["left_id", "right_id"]].values.tolist()
    [['a', 'y']]
    """
    return Matcher(**options).fit(left, right, labels=labels).matches_


def dedupe(table: Source, *, labels: Source | None = None, **options: Any) -> pd.DataFrame:
    """Return ``id`` and ``cluster`` for each row of a table. The parameters are as in `match`.

    Examples
    --------
    >>> people = pd.DataFrame({"name": ["Ann Lee", "Bo Chan", "ANN LEE"], "born": ["1990-01-31", "1975", "31/1/1990"]})
    >>> dedupe(people)["cluster"].tolist()
    [0, 1, 0]
    """
    return Matcher(**options).fit(table, labels=labels).clusters_
