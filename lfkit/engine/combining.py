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
from lfkit.engine.chain import LABEL_MODEL
from lfkit.engine.estimator import TaskEstimator
from lfkit.engine.explanation import Explanation, FiredRule
from lfkit.engine.frames import FrameTask
from lfkit.engine.learner import RuleLearner
from lfkit.engine.vote_tables import LabelOracle as LabelOracle  # this is its public home
from lfkit.engine.vote_tables import places_of, read_labels, read_votes
from lfkit.errors import InputError, LfkitWarning
from lfkit.learning.aggregators import Aggregator, as_aggregator
from lfkit.learning.label_model import LabelModel
from lfkit.learning.pretrained import Name
from lfkit.rules.loading import load_rules
from lfkit.rules.summary import rule_summary
from lfkit.rules.votes import Votes
from lfkit.tables.frames import as_text
from lfkit.tables.reading import Source, read_frame
from lfkit.tables.table import require_column

_MAX_CLASSES = 1000


class Combiner(TaskEstimator):
    """Learn how far to trust each source of votes, and with the items' own text or numbers, a classifier too.

    Parameters
    ----------
    aggregator
        By default, the label model.
    rules
        More labeling functions, which read the items' columns. They vote a label's place among the sorted labels.
    encoder, mine, n_jobs, random_state
        As in `lfkit.RuleLearner`. These, the rules and `refine` all need items.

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

    def __init__(
        self,
        aggregator: Any = None,
        *,
        rules: Any = None,
        encoder: Name | None = None,
        mine: bool = False,
        n_jobs: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.aggregator = aggregator
        self.rules = rules
        self.encoder = encoder
        self.mine = mine
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, votes: Source, *, items: Source | None = None, labels: Source | None = None) -> Self:
        """Learn from a table of ``item``, ``source`` and ``label``.

        ``items`` has ``item``, and the text or numbers that a classifier is to learn from. ``labels`` has ``item`` and
        ``label`` for those whose label is known.
        """
        if items is None and (self.rules or self.encoder or self.mine or labels is not None):
            raise InputError("rules, labels, mining and an encoder need the items; give their text or numbers too")
        votes, items, labels = read_frame(votes), *(None if one is None else read_frame(one) for one in (items, labels))
        self._inputs = {"votes": votes, "items": items, "labels": labels}
        listed, self.votes_ = read_votes(votes)
        if (len(listed) or items is not None) and not self.votes_.height:
            raise InputError("every label is blank; give at least one vote")
        self._classes, self._sources = (self.votes_[name].unique().sort() for name in ("label", "source"))
        if len(self._classes) > _MAX_CLASSES:
            raise InputError(f"there are {len(self._classes):,} labels, and the limit is {_MAX_CLASSES:,}")
        self.__dict__.pop("learner_", None)
        if items is not None:
            return self._fit_items(listed, items, labels)
        self.aggregator_: Aggregator | None = None
        if len(self._classes) > 1:
            model = LabelModel() if self.aggregator is None else copy.deepcopy(as_aggregator(self.aggregator))
            self.aggregator_ = model.fit(self._votes(listed, self.votes_)[0])
        self.labels_ = self._label(listed, self.votes_)
        return self

    def result(self) -> pd.DataFrame:
        """Return `labels_`."""
        self._fitted()
        return self.labels_

    def predict(self, votes: Source | None = None, *, items: Source | None = None) -> pd.DataFrame:
        """Return `labels_` for new votes, trusting each source as far as the fitted votes showed.

        A combiner that was fitted with ``items`` needs the new ones, and can do without votes.
        """
        has_items = hasattr(self._fitted(), "learner_")
        if has_items != (items is not None) or (votes is None and items is None):
            remedy = "with items; give the new ones" if has_items else "to votes alone; give new votes, and no items"
            raise InputError(f"the model was fitted {remedy}")
        listed, cast = read_votes(self.votes_.clear() if votes is None else votes)
        if len(listed) and self._classes.is_empty():
            raise InputError("the fitted table had no votes; fit to one that has")
        for label in cast["label"].filter(places_of(cast["label"], self._classes) < 0).head(1):
            raise InputError(f"the label {label!r} was not among the fitted votes; mend it, or fit again")
        if not (known := places_of(cast["source"], self._sources) >= 0).all():
            names = ", ".join(map(repr, cast["source"].filter(~known).unique().sort().head(5)))
            warnings.warn(f"the votes of new sources are left out, such as {names}", LfkitWarning, stacklevel=2)
        if items is None:
            return self._label(listed, cast.filter(known))
        listed, frame, new_votes, rows = self._joined(listed, cast.filter(known), read_frame(items))
        fitted = self.learner_.task_
        assert isinstance(fitted, FrameTask)
        return self._listed(listed, self.learner_.predict_proba(fitted.for_new(frame, None, new_votes))[rows])

    def suggest_rules(self) -> pd.DataFrame:
        """Return keyword rules that would add to the votes. See `lfkit.RuleLearner.suggest_rules`."""
        return self._learner().suggest_rules()

    def rule_summary(self) -> pd.DataFrame:
        """Return a row for each source: its labels, coverage, conflicts and precision."""
        if hasattr(self, "learner_"):
            return super().rule_summary()
        votes, _ = self._votes(pl.Series(self._fitted().labels_["item"]), self.votes_)
        return rule_summary(self._sources.to_list(), votes, self._probabilities(votes), self._classes.to_list())

    def explain(self, *key: object) -> Explanation:
        """Explain the label of the fitted item with this id."""
        if hasattr(self, "learner_"):
            return super().explain(*key)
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

    def _fit_items(self, listed: pl.Series, items: pl.DataFrame, labels: pl.DataFrame | None) -> Self:
        known = read_labels(labels if labels is not None else self.votes_.clear(), "labels")
        if (new := known["label"].filter(places_of(known["label"], self._classes) < 0)).len():
            self._classes = pl.concat([as_text(self._classes), new]).unique().sort()
        if len(self._classes) < 2:
            raise InputError("a classifier needs two labels, and the votes have one; add votes or labels for another")
        self._items, frame, votes, self._rows = self._joined(listed, self.votes_, items)
        given, places = np.full(len(frame), -1), places_of(known["item"], self._items)
        for item in known["item"].filter(places < 0).head(1):
            raise InputError(f"the labels name the item {item!r}, which is not among the items; check its id")
        given[self._rows[places]] = places_of(known["label"], self._classes)
        classes, sources = (as_text(names).to_list() for names in (self._classes, self._sources))
        rules = load_rules(self.rules)
        for name in {rule.name for rule in rules}.intersection(sources):
            raise InputError(f"a rule and a source of votes are both called {name!r}; rename one")
        task = FrameTask(frame, classes, list(frame.columns), encoder=self.encoder, votes=votes, sources=sources)
        options: dict[str, Any] = {"mine": self.mine, "n_jobs": self.n_jobs, "random_state": self.random_state}
        self.learner_ = RuleLearner(rules, aggregator=self.aggregator, **options).fit(task, given)
        self._decode()
        return self

    def _joined(
        self, listed: pl.Series, cast: pl.DataFrame, items: pl.DataFrame
    ) -> tuple[pl.Series, pd.DataFrame, Votes, Ints]:
        """Return every item's id, their columns and votes in an order of their own, and each id's row there."""
        ids = items[require_column(items, "item", table="items")]
        if items.width < 2:
            raise InputError("the items have only ids; add a column of text or numbers")
        if ids.has_nulls() or ids.is_duplicated().any():
            raise InputError("an item's id is blank or repeated among the items; give each one row")
        for item in listed.filter(places_of(listed, ids) < 0).head(1):
            raise InputError(f"the item {item!r} has votes, but is not among the items; add its row")
        in_order = items[as_text(ids).arg_sort()]
        names = in_order[ids.name]
        frame = in_order.drop(ids.name).to_pandas().set_axis(as_text(names).to_list())
        return ids, frame, self._matrix(places_of(cast["item"], names), cast, len(ids)), places_of(ids, names)

    def _decode(self) -> None:
        self.labels_ = self._listed(self._items, self.learner_.probabilities_[self._rows])

    def _learner(self) -> RuleLearner:
        if not hasattr(self._fitted(), "learner_"):
            raise InputError("questions and learned rules need the items; fit with their text or numbers too")
        return self.learner_

    def _votes(self, items: pl.Series, cast: pl.DataFrame) -> tuple[Votes, Ints]:
        """Return the votes and each item's row. Items go in sorted, so that their order changes nothing."""
        voted = cast["item"].unique().sort()
        # Those with no vote come last, which is where -1 points.
        return self._matrix(places_of(cast["item"], voted), cast, len(items)), places_of(items, voted)

    def _matrix(self, rows: Ints, cast: pl.DataFrame, n_items: int) -> Votes:
        columns, labels = places_of(cast["source"], self._sources), places_of(cast["label"], self._classes)
        matrix = sparse.csc_array((1 + labels.astype(np.int16), (rows, columns)), shape=(n_items, len(self._sources)))
        return Votes(matrix, np.ones(matrix.nnz, np.float32), len(self._classes))

    def _probabilities(self, votes: Votes) -> Floats:
        if self.aggregator_ is None or not votes.n_items:
            return np.ones((votes.n_items, 1))
        return self.aggregator_.predict_proba(votes)

    def _label(self, items: pl.Series, cast: pl.DataFrame) -> pd.DataFrame:
        votes, rows = self._votes(items, cast)
        return self._listed(items, self._probabilities(votes)[rows])

    def _listed(self, items: pl.Series, probabilities: Floats) -> pd.DataFrame:
        labels = self._classes.gather(probabilities.argmax(axis=1))
        return pl.DataFrame({"item": items, "label": labels, "probability": probabilities.max(axis=1)}).to_pandas()

    def _fitted(self) -> Self:
        if not hasattr(self, "labels_"):
            raise NotFittedError("call fit first")
        return self


def combine(
    votes: Source, *, items: Source | None = None, encoder: Name | None = None, aggregator: Any = None
) -> pd.DataFrame:
    """Return each item's likeliest label and its probability, in the order of first appearance.

    Parameters
    ----------
    votes
        A path or frame with the columns ``item``, ``source`` and ``label``. Labels may have any spelling.
        A blank label abstains, so such a row lists an item that has no vote.
    items
        A path or frame with ``item``, and text or numbers. A classifier then learns from those and the votes, and the
        result lists these items, in their order.
    encoder, aggregator
        As for `Combiner`.

    Examples
    --------
    >>> votes = pd.DataFrame({"item": [*"aaabbb"], "source": [*"xyzxyz"], "label": ["cat"] * 3 + ["dog"] * 3})
    >>> combine(votes)["label"].tolist()
    ['cat', 'dog']
    """
    return Combiner(aggregator, encoder=encoder).fit(votes, items=items).labels_
