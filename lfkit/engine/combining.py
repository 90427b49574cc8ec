"""Combine a table of votes, from rules or from people."""

import copy
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

from lfkit.errors import InputError
from lfkit.learning.aggregators import as_aggregator
from lfkit.learning.label_model import LabelModel
from lfkit.rules.votes import Votes
from lfkit.tables.reading import Source, read_frame
from lfkit.tables.table import require_column

_MAX_CLASSES = 1000


def combine(votes: Source, *, aggregator: Any = None) -> pd.DataFrame:
    """Return each item's likeliest label and its probability, in the order of first appearance.

    Parameters
    ----------
    votes
        A path or frame with the columns ``item``, ``source`` and ``label``. Labels may have any spelling.
        A blank label abstains, so such a row lists an item that has no vote.
    aggregator
        By default, the label model.

    Examples
    --------
    >>> votes = pd.DataFrame({"item": [*"aaabbb"], "source": [*"xyzxyz"], "label": ["cat"] * 3 + ["dog"] * 3})
    >>> combine(votes)["label"].tolist()
    ['cat', 'dog']
    """
    frame = read_frame(votes)
    columns = {name: pl.col(require_column(frame, name, table="votes")) for name in ("item", "source", "label")}
    frame = frame.select(**columns).unique(maintain_order=True)
    items, cast = frame["item"].unique(maintain_order=True), frame.drop_nulls("label")
    _check(frame, cast)
    classes = cast["label"].unique().sort()
    probabilities = np.ones((len(items), 1))
    if len(classes) > 1:
        row, column, label = (cast[name].rank("dense").to_numpy().astype(np.int32) for name in columns)
        # Items go in sorted, so that the order of the rows changes nothing. Those with no vote come last.
        matrix = sparse.csc_array((label.astype(np.int16), (row - 1, column - 1)), shape=(len(items), column.max()))
        given = Votes(matrix, np.ones(matrix.nnz, np.float32), len(classes))
        model = LabelModel() if aggregator is None else copy.deepcopy(as_aggregator(aggregator))
        voted = cast["item"].unique().sort()
        places = items.replace_strict(voted, np.arange(len(voted)), default=len(voted), return_dtype=pl.Int64)
        probabilities = model.fit(given).predict_proba(given)[places.to_numpy()]
    labels = classes.gather(probabilities.argmax(axis=1))
    return pl.DataFrame({"item": items, "label": labels, "probability": probabilities.max(axis=1)}).to_pandas()


def _check(frame: pl.DataFrame, cast: pl.DataFrame) -> None:
    if frame["item"].has_nulls() or cast["source"].has_nulls():
        raise InputError("a vote has a blank item or source; fill it in, or drop the row")
    if frame.height and not cast.height:
        raise InputError("every label is blank; give at least one vote")
    if cast["label"].n_unique() > _MAX_CLASSES:
        raise InputError(f"there are {cast['label'].n_unique():,} labels, and the limit is {_MAX_CLASSES:,}")
    for item, source, _ in cast.filter(cast.select("item", "source").is_duplicated()).head(1).rows():
        raise InputError(f"source {source!r} gives item {item!r} two different labels; keep one")
