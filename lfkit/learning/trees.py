"""A fitted forest as plain arrays, which are quick on a few items and depend on no release of scikit-learn."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from lfkit.arrays import Floats, Ints
from lfkit.compiling import compiled


@dataclass(frozen=True, eq=False)
class Trees:
    """The nodes of all trees in one run. A leaf has a negative feature, and ``positive`` is class 1's share there."""

    roots: Ints
    children: Ints
    features: Ints
    thresholds: Floats
    positive: Floats

    @classmethod
    def of(cls, forest: RandomForestClassifier) -> Self:
        trees = [one.tree_ for one in forest.estimators_]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        children = [
            np.column_stack([tree.children_left, tree.children_right]) + roots[at] for at, tree in enumerate(trees)
        ]
        features, thresholds, values = (
            np.concatenate([getattr(tree, part) for tree in trees]) for part in ("feature", "threshold", "value")
        )
        return cls(roots, np.vstack(children), features, thresholds, values[:, 0, -1] / values[:, 0].sum(axis=1))

    def shares(self, items: Floats) -> Floats:
        """Return each item's mean share of class 1, as the forest's ``predict_proba`` does."""
        leaves = _leaves(np.ascontiguousarray(items), self.roots, self.children, self.features, self.thresholds)
        return np.asarray(self.positive[leaves].mean(axis=0))


@compiled
def _leaves(items: Floats, roots: Ints, children: Ints, features: Ints, thresholds: Floats) -> Ints:
    """All items take a step in turn, so that the processor need not wait for one before it starts on the next."""
    leaves = np.empty((len(roots), len(items)), np.int32)
    for tree, root in enumerate(roots):
        leaves[tree], moving = root, np.arange(len(items) if features[root] >= 0 else 0)
        while len(moving):
            size = 0
            for item in moving:
                node = leaves[tree, item]
                node = children[node, int(items[item, features[node]] > thresholds[node])]
                leaves[tree, item], moving[size] = node, item
                size += features[node] >= 0
            moving = moving[:size]
    return leaves
