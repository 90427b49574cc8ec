"""Combine a table of votes, from rules or from people."""

import copy
import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from sklearn.exceptions import NotFittedError

from lfkit.arrays import Floats, Ints
from lfkit.engine.base import Estimator
from lfkit.engine.chain import LABEL_MODEL
from lfkit.engine.explanation import Explanation, FiredRule
from lfkit.errors import InputError, LfkitWarning
from lfkit.learning.aggregators import Aggregator, as_aggregator
from lfkit.learning.label_model import LabelModel
from lfkit.rules.summary import rule_summary
from lfkit.rules.votes import Votes
from lfkit.tables.frames import as_text
from lfkit.tables.reading import Source, read_frame
from lfkit.tables.table import require_column

_MAX_CLASSES = 1000


class Combiner(Estimator):
    """Learn how far to trust each source of votes. The parameter is that of `combine`.

    Attributes
    ----------
    labels_
        What `combine` returns.
    votes_
        The votes that are not blank, as a polars frame.

    Examples
    --------
    >>> votes = pd.DataFrame({"item": [*"aaabbb"], "source": [*"xyzxyz"], "label": ["cat"] * 3 + ["dog"] * 3})
    >>> Combiner().fit(votes).predict(pd.DataFrame({"item": "c", "source": [*"xy"], "label": "dog"}))["label"].tolist()
    ['dog']
    """

    def __init__(self, aggregator: Any = None) -> None:
        self.aggregator = aggregator

    def fit(self, votes: Source) -> Self:
        """Learn from a table of ``item``, ``source`` and ``label``."""
        self._inputs = {"votes": read_frame(votes)}
        items, self.votes_ = _read(self._inputs["votes"])
        if len(items) and not self.votes_.height:
            raise InputError("every label is blank; give at least one vote")
        self._classes, self._sources = (self.votes_[name].unique().sort() for name in ("label", "source"))
        if len(self._classes) > _MAX_CLASSES:
            raise InputError(f"there are {len(self._classes):,} labels, and the limit is {_MAX_CLASSES:,}")
        self.aggregator_: Aggregator | None = None
        if len(self._classes) > 1:
            model = LabelModel() if self.aggregator is None else copy.deepcopy(as_aggregator(self.aggregator))
            self.aggregator_ = model.fit(self._votes(items, self.votes_)[0])
        self.labels_ = self._label(items, self.votes_)
        return self

    def result(self) -> pd.DataFrame:
        """Return `labels_`."""
        self._fitted()
        return self.labels_

    def predict(self, votes: Source) -> pd.DataFrame:
        """Return `labels_` for new votes, trusting each source as far as the fitted votes showed."""
        self._fitted()
        items, cast = _read(votes)
        if len(items) and self._classes.is_empty():
            raise InputError("the fitted table had no votes; fit to one that has")
        for label in cast["label"].filter(_places(cast["label"], self._classes) < 0).head(1):
            raise InputError(f"the label {label!r} was not among the fitted votes; mend it, or fit again")
        if not (known := _places(cast["source"], self._sources) >= 0).all():
            names = ", ".join(map(repr, cast["source"].filter(~known).unique().sort().head(5)))
            warnings.warn(f"the votes of new sources are left out, such as {names}", LfkitWarning, stacklevel=2)
        return self._label(items, cast.filter(known))

    def rule_summary(self) -> pd.DataFrame:
        """Return a row for each source: its labels, coverage, conflicts and precision."""
        votes, _ = self._votes(pl.Series(self._fitted().labels_["item"]), self.votes_)
        return rule_summary(self._sources.to_list(), votes, self._probabilities(votes), self._classes.to_list())

    def explain(self, *key: object) -> Explanation:
        """Explain the label of the fitted item with this id."""
        labels = self._fitted().labels_
        found = labels[as_text(pl.Series(labels["item"])).is_in(list(map(str, key))).to_numpy()]
        if len(key) != 1 or found.empty:
            raise InputError(f"there is no item {', '.join(map(repr, key))}; give its id as it stands in the input")
        precision, (item, label, probability) = self.rule_summary()["precision"], next(found.itertuples(index=False))
        said = self.votes_.filter(item=item).select("source", "label").rows()
        fired = (FiredRule(str(who), str(vote), precision[who], f"Vote as {who} says.") for who, vote in said)
        ranked = tuple(sorted(fired, key=lambda rule: -rule.precision))
        beliefs = {LABEL_MODEL: probability}
        return Explanation((str(item),), str(label), str(label), probability, beliefs, ranked, "the models")

    def _votes(self, items: pl.Series, cast: pl.DataFrame) -> tuple[Votes, Ints]:
        """Return the votes and each item's row. Items go in sorted, so that their order changes nothing."""
        voted = cast["item"].unique().sort()
        row, column = _places(cast["item"], voted), _places(cast["source"], self._sources)
        label = 1 + _places(cast["label"], self._classes).astype(np.int16)
        matrix = sparse.csc_array((label, (row, column)), shape=(len(items), len(self._sources)))
        # Those with no vote come last, which is where -1 points.
        return Votes(matrix, np.ones(matrix.nnz, np.float32), len(self._classes)), _places(items, voted)

    def _probabilities(self, votes: Votes) -> Floats:
        if self.aggregator_ is None or not votes.n_items:
            return np.ones((votes.n_items, 1))
        return self.aggregator_.predict_proba(votes)

    def _label(self, items: pl.Series, cast: pl.DataFrame) -> pd.DataFrame:
        votes, rows = self._votes(items, cast)
        probabilities = self._probabilities(votes)[rows]
        labels = self._classes.gather(probabilities.argmax(axis=1))
        return pl.DataFrame({"item": items, "label": labels, "probability": probabilities.max(axis=1)}).to_pandas()

    def _fitted(self) -> Self:
        if not hasattr(self, "labels_"):
            raise NotFittedError("call fit first")
        return self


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
    return Combiner(aggregator).fit(votes).labels_


def _read(votes: Source) -> tuple[pl.Series, pl.DataFrame]:
    """Return the items, and the votes that are not blank."""
    frame = read_frame(votes)
    columns = {name: pl.col(require_column(frame, name, table="votes")) for name in ("item", "source", "label")}
    frame = frame.select(**columns).unique(maintain_order=True)
    cast = frame.drop_nulls("label")
    if frame["item"].has_nulls() or cast["source"].has_nulls():
        raise InputError("a vote has a blank item or source; fill it in, or drop the row")
    for item, source, _ in cast.filter(cast.select("item", "source").is_duplicated()).head(1).rows():
        raise InputError(f"source {source!r} gives item {item!r} two different labels; keep one")
    return frame["item"].unique(maintain_order=True), cast


def _places(values: pl.Series, distinct: pl.Series) -> Ints:
    """Return where each value is among the distinct ones, or -1. A file's "1" is a frame's 1."""
    if values.dtype != distinct.dtype:
        values, distinct = as_text(values), as_text(distinct)
    found = values.to_frame("value").join(
        distinct.to_frame("value").with_row_index(), "value", "left", maintain_order="left"
    )
    return found["index"].cast(pl.Int32).fill_null(-1).to_numpy()
