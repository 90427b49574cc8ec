"""A user's own frame or label matrix as a task."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Floats, Ints
from lfkit.crowd.questions import Card, ItemQuestion
from lfkit.engine.task import Task
from lfkit.errors import InputError
from lfkit.learning.conjunctions import mine_conjunctions
from lfkit.rules.items import Items
from lfkit.rules.rule import ColumnRule
from lfkit.rules.votes import Firing, Votes
from lfkit.tables.reading import read_frame


class FrameTask(Task):
    """Each row is an item, named by its ``id`` column or else its index.

    ``features`` is a matrix with a row for each item, or the names of numeric columns, on which rules can be mined.
    """

    has_none = False

    def __init__(self, data: Any, classes: Sequence[str], features: Any = None) -> None:
        self.classes = classes
        self.items = _MatrixItems(data, len(classes)) if is_matrix(data) else _frame_items(data)
        self.named = list(features) if isinstance(features, list) and all(isinstance(f, str) for f in features) else []
        if self.named:
            features = pd.DataFrame({name: self.items[name].data for name in self.named})
        self.features = _feature_matrix(np.empty((len(self.items), 0)) if features is None else features)
        self.feature_names = self.named or [f"feature {column}" for column in range(self.features.shape[1])]
        if self.features.shape[0] != len(self.items):
            raise InputError(f"give features for each of the {len(self.items)} rows; got {self.features.shape[0]}")

    def for_new(self, data: Any, features: Any) -> "FrameTask":
        """Return the task for new rows, which must have what the fitted ones had."""
        new = FrameTask(data, self.classes, (self.named or None) if features is None else features)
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
        n_rules = self.items.votes.n_rules if isinstance(self.items, _MatrixItems) else 0
        return [_MatrixColumn(column) for column in range(n_rules)]

    def mine_rules(self, belief: Floats, random_state: int) -> list[LabelingFunction]:
        if not self.named:
            return []
        return list(mine_conjunctions(self.features, self.named, belief, random_state=random_state))

    def _row(self, item: int) -> Any:
        if isinstance(self.items, _MatrixItems):
            return {"row": item}
        return pd.DataFrame(self.items.columns).iloc[item]

    @cached_property
    def _keys(self) -> "pd.Index[str]":
        frame = pd.DataFrame(self.items.columns)
        keys = pd.Index(frame.get("id", frame.index)).map(str)
        return keys if keys.is_unique and len(keys) else pd.RangeIndex(len(self.items)).map(str)


def is_matrix(data: object) -> bool:
    """Say whether the data are votes already."""
    return isinstance(data, np.ndarray | list)


def class_names(classes: Sequence[str] | int | None, data: Any, labels: Any) -> list[str]:
    """Return the names given, or else number as many classes as are given or seen."""
    if classes is None:
        seen = [np.asarray(numbers) for numbers in (data if is_matrix(data) else None, labels) if numbers is not None]
        highest = (
            numbers.max(initial=0, where=np.isfinite(numbers)) for numbers in seen if numbers.dtype.kind in "iuf"
        )
        classes = max([2, *(1 + int(number) for number in highest)])
    names = list(map(str, range(classes) if isinstance(classes, int | np.integer) else classes))
    if len(set(names)) < max(2, len(names)):
        raise InputError(f"give two or more different classes; got {classes!r}")
    # A label of 1 would stand both for the second class and for the class called 1.
    if isinstance(classes, Iterable) and any(
        not isinstance(name, str) and name != at for at, name in enumerate(classes)
    ):
        raise InputError(f"name the classes by text, in the order of the votes 0, 1 and so on; got {classes!r}")
    return names


def class_numbers(labels: Any, classes: Sequence[str]) -> Ints:
    """Return each label's number, from numbers or names, with -1 for a blank."""
    if isinstance(labels, np.ndarray) and labels.dtype.kind == "i":
        return labels
    numbers: dict[Any, int] = {number: number for number in range(-1, len(classes))}
    numbers |= {"": -1} | {name: number for number, name in enumerate(classes)}
    given = [-1 if pd.isna(label) else label for label in labels]
    if unknown := [label for label in given if label not in numbers]:
        raise InputError(
            f"the label {unknown[0]!r} is not one of the classes {', '.join(classes)}; name it in classes="
        )
    return np.array([numbers[label] for label in given], int)


class _MatrixItems(Items):
    def __init__(self, matrix: Any, n_classes: int) -> None:
        matrix = np.asarray(matrix)
        if matrix.ndim != 2 or matrix.dtype.kind not in "iuf":
            raise InputError(f"a label matrix is items by rules, of integers; got {matrix.dtype} {matrix.shape}")
        if (highest := np.nanmax(matrix, initial=0)) >= n_classes:
            raise InputError(f"the matrix holds the vote {highest:g}, but the classes are 0 to {n_classes - 1}")
        super().__init__({}, len(matrix))
        self.votes = Votes.of_dense(matrix, n_classes)


class _MatrixColumn(ColumnRule):
    def __init__(self, column: int) -> None:
        super().__init__(self.fire, 0, name=f"rule {column}")
        self.column = column

    def sentence(self, classes: Sequence[str]) -> str:
        return f"Vote as column {self.column} of the label matrix says."

    def fire(self, items: Items) -> Firing:
        assert isinstance(items, _MatrixItems)
        return items.votes.firing(self.column)


def _frame_items(data: Any) -> Items:
    frame = data if isinstance(data, pd.DataFrame) else read_frame(data).to_pandas()
    return Items(frame, len(frame))


def _feature_matrix(features: Any) -> Floats | sparse.csr_array:
    if sparse.issparse(features):
        return sparse.csr_array(features, dtype=np.float32)
    try:
        return pd.DataFrame(features).to_numpy(np.float32, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"features must be numbers ({error}); turn text into a matrix with a vectorizer") from error
