"""Stand-ins for scikit-learn's fitted trees, whose nodes live in a private class that changes between releases.

They are read from the documented attributes, and give the same probabilities.
"""

from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin

from lfkit.arrays import Bools, Floats, Ints
from lfkit.storage.registry import name_of

_TREES, _FORESTS = ("DecisionTreeClassifier", "ExtraTreeClassifier"), ("RandomForestClassifier", "ExtraTreesClassifier")


@dataclass(eq=False)
class PlainTree:
    """Each array has an entry for each node. A leaf has no ``left`` child, and its classes' ``shares``."""

    left: Ints
    right: Ints
    feature: Ints
    threshold: Floats
    missing_left: Bools
    shares: Floats

    def predict_proba(self, features: Any, **_: Any) -> Floats:
        nodes, rows = np.zeros(features.shape[0], int), np.arange(features.shape[0])
        while len(rows := rows[self.left[nodes[rows]] >= 0]):
            at = nodes[rows]
            values = features[rows, self.feature[at]]
            is_left = np.where(np.isnan(values), self.missing_left[at], values <= self.threshold[at])
            nodes[rows] = np.where(is_left, self.left[at], self.right[at])
        return np.asarray(self.shares[nodes])


class PlainForest(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """One tree or many, as a classifier that can end a pipeline."""

    def __init__(self, model: Any) -> None:
        trees = [one.tree_ for one in getattr(model, "estimators_", [model])]
        self.classes_ = model.classes_
        self.estimators_ = [PlainTree(*map(np.array, _arrays_of(tree))) for tree in trees]

    def fit(self, *_: Any) -> NoReturn:
        raise NotImplementedError("a loaded forest only predicts")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {}

    def predict_proba(self, features: Any) -> Floats:
        features = (sparse.csr_array if sparse.issparse(features) else np.asarray)(features, dtype=np.float32)
        return np.asarray(sum(tree.predict_proba(features) for tree in self.estimators_) / len(self.estimators_))


def plain(value: Any) -> Any:
    """Return the stand-in for a fitted tree or forest, and any other value as it is."""
    return PlainForest(value) if name_of(type(value)) in _TREES + _FORESTS and hasattr(value, "classes_") else value


def _arrays_of(tree: Any) -> list[Any]:
    forks = [tree.children_left, tree.children_right, tree.feature, tree.threshold]
    return [*forks, tree.missing_go_to_left.astype(bool), tree.value[:, 0]]
