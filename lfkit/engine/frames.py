"""A user's own frame or label matrix as a task."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Bools, Floats
from lfkit.crowd.questions import Card, ItemQuestion
from lfkit.engine.classes import is_matrix
from lfkit.engine.task import Task
from lfkit.errors import InputError
from lfkit.learning.conjunctions import mine_conjunctions
from lfkit.learning.item_features import ItemFeatures, holds_numbers, text_columns
from lfkit.learning.phrases import keyword_rules
from lfkit.learning.pretrained import Name
from lfkit.learning.self_training import SelfTraining
from lfkit.learning.stage import Stage
from lfkit.rules.items import Items
from lfkit.rules.rule import ColumnRule
from lfkit.rules.votes import Firing, Votes
from lfkit.tables.frames import as_text, from_pandas
from lfkit.tables.reading import read_frame


class FrameTask(Task):
    """Each row is an item, named by its ``id`` column or else its index.

    ``features`` is a matrix with a row for each item, or the names of columns. Numeric columns are used as they are.
    If any named one holds text, features are made of them all, and so they are by default of the columns of running
    text. ``votes`` are cast already, by the ``sources``.
    """

    has_none = False

    def __init__(
        self,
        data: Any,
        classes: Sequence[str],
        features: Any = None,
        *,
        encoder: Name | None = None,
        votes: Votes | None = None,
        sources: Sequence[str] = (),
    ) -> None:
        self.classes, self.sources = classes, sources
        self.items = _items(data, len(classes), votes)
        self.maker = (
            features if isinstance(features, ItemFeatures) else self._maker(features, encoder, votes is not None)
        )
        self.named = list(features) if _are_names(features) and self.maker is None else []
        if self.maker is not None:
            features = self.maker.of(self._table(self.maker.columns))
        elif encoder is not None:
            raise InputError("an encoder reads text; give a frame with running text, or name its column in features")
        elif _are_names(features):
            features = pd.DataFrame({name: self.items[name].data for name in self.named}) if self.named else None
        self.features = _feature_matrix(np.empty((len(self.items), 0)) if features is None else features)
        self.feature_names = self.named or [f"feature {column}" for column in range(self.features.shape[1])]
        if self.features.shape[0] != len(self.items):
            raise InputError(f"give features for each of the {len(self.items)} rows; got {self.features.shape[0]}")

    def for_new(self, data: Any, features: Any, votes: Votes | None = None) -> "FrameTask":
        """Return the task for new rows, which must have what the fitted ones had."""
        usual = self.maker or self.named
        features = usual if features is None or (self.maker and _are_names(features)) else features
        new = FrameTask(data, self.classes, features, votes=votes, sources=self.sources)
        if new.features.shape[1] != self.features.shape[1]:
            raise InputError(f"give the {self.features.shape[1]} features that fit had; got {new.features.shape[1]}")
        if (given := len(new.propose_rules())) != (needed := len(self.propose_rules())):
            raise InputError(f"give data like that in fit, which had {needed} columns of votes; got {given}")
        return new

    def question(self, item: int) -> ItemQuestion:
        record = {str(name): None if pd.isna(value) is True else str(value) for name, value in self._row(item).items()}
        return ItemQuestion("Which class is this?", Card((self._keys[item],), (record,)), tuple(self.classes))

    def find(self, key: tuple[str, ...]) -> int | None:
        return int(self._keys.get_loc(key[0])) if len(key) == 1 and key[0] in self._keys else None  # type: ignore[arg-type]

    def propose_rules(self) -> list[LabelingFunction]:
        n_rules = self.items.votes.n_rules if isinstance(self.items, _VotedItems) else 0
        return [_MatrixColumn(column, self.sources[column] if self.sources else None) for column in range(n_rules)]

    def stages(self, random_state: int) -> dict[str, Stage]:
        return {"end model": SelfTraining(random_state)} if self.maker and self.features.shape[1] else {}

    def mine_rules(self, belief: Floats, random_state: int) -> list[LabelingFunction]:
        if not self.named:
            return self.keyword_rules(belief, np.ones(len(belief), bool))
        return list(mine_conjunctions(self.features, self.named, belief, random_state=random_state))

    def keyword_rules(self, belief: Floats, wanted: Bools) -> list[LabelingFunction]:
        """Return rules for the words that tell a class, chosen to cover the ``wanted`` items."""
        columns = self._table(self.maker.prose if self.maker else [])
        texts = {column.name: as_text(column).fill_null("").to_list() for column in columns}
        return [rule for name in texts for rule in keyword_rules(name, texts[name], belief, wanted)]

    def _maker(self, features: Any, encoder: Name | None, is_always_made: bool) -> ItemFeatures | None:
        if features is None:
            # Never a short column, which could be the true label, or give it away.
            frame = pd.DataFrame(self.items.columns)
            named = (name for name, column in frame.items() if isinstance(name, str) and _holds_strings(column))
            prose, mentions = text_columns(self._table(list(named)))
            return ItemFeatures(self._table(prose + mentions), encoder) if prose else None
        if not _are_names(features) or not features:
            return None
        table = self._table(features)
        has_text = any(column.dtype == pl.String and column.count() and not holds_numbers(column) for column in table)
        return ItemFeatures(table, encoder) if has_text or is_always_made else None

    def _table(self, names: Sequence[str]) -> pl.DataFrame:
        return from_pandas(pd.DataFrame({name: self.items[name].data for name in names}).reset_index(drop=True))

    def _row(self, item: int) -> Any:
        return pd.DataFrame(self.items.columns).iloc[item] if len(self.items.columns) else {"row": item}

    @cached_property
    def _keys(self) -> "pd.Index[str]":
        frame = pd.DataFrame(self.items.columns)
        keys = pd.Index(frame.index if self.sources else frame.get("id", frame.index)).map(str)
        return keys if keys.is_unique and len(keys) else pd.RangeIndex(len(self.items)).map(str)


class _VotedItems(Items):
    def __init__(self, columns: Any, votes: Votes) -> None:
        super().__init__(columns, votes.n_items)
        self.votes = votes


class _MatrixColumn(ColumnRule):
    def __init__(self, column: int, source: str | None = None) -> None:
        super().__init__(self.fire, 0, name=f"rule {column}" if source is None else source)
        self.column, self.source = column, source

    def sentence(self, classes: Sequence[str]) -> str:
        return f"Vote as {self.source or f'column {self.column} of the label matrix'} says."

    def fire(self, items: Items) -> Firing:
        assert isinstance(items, _VotedItems)
        return items.votes.firing(self.column)


def _items(data: Any, n_classes: int, votes: Votes | None) -> Items:
    if not is_matrix(data):
        frame = data if isinstance(data, pd.DataFrame) else read_frame(data).to_pandas()
        return Items(frame, len(frame)) if votes is None else _VotedItems(frame, votes)
    matrix = np.asarray(data)
    if matrix.ndim != 2 or matrix.dtype.kind not in "iuf":
        raise InputError(f"a label matrix is items by rules, of integers; got {matrix.dtype} {matrix.shape}")
    if (highest := np.nanmax(matrix, initial=0)) >= n_classes:
        raise InputError(f"the matrix holds the vote {highest:g}, but the classes are 0 to {n_classes - 1}")
    return _VotedItems({}, Votes.of_dense(matrix, n_classes))


def _are_names(features: Any) -> bool:
    return isinstance(features, list) and all(isinstance(name, str) for name in features)


def _holds_strings(column: "pd.Series[Any]") -> bool:
    return pd.api.types.infer_dtype(column) == "string"


def _feature_matrix(features: Any) -> Floats | sparse.csr_array:
    if sparse.issparse(features):
        return sparse.csr_array(features, dtype=np.float32)
    try:
        return pd.DataFrame(features).to_numpy(np.float32, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"features must be numbers ({error}); name the columns of text in a list") from error
