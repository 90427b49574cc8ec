"""scikit-learn's decision trees, whose nodes live in compiled code."""

import pkgutil
from typing import Any

import numpy as np

TREE = "sklearn.tree._tree:Tree"


def tree_state(tree: Any) -> dict[str, Any]:
    sizes = {name: getattr(tree, name) for name in ("n_features", "n_classes", "n_outputs")}
    return sizes | dict(tree.__getstate__())


def build_tree(state: dict[str, Any]) -> Any:
    """Return the tree, unless a node points outside it, which the compiled code would not notice."""
    kind = pkgutil.resolve_name(TREE)
    tree, stored = kind(state["n_features"], state["n_classes"], state["n_outputs"]), state["nodes"]
    # By name, so that a release of scikit-learn may add a field.
    nodes = np.zeros(len(stored), tree.__getstate__()["nodes"].dtype)
    for field in {*nodes.dtype.names} & {*stored.dtype.names}:
        nodes[field] = stored[field]
    forks = np.flatnonzero(nodes["left_child"] != -1)
    children, features = np.array([nodes["left_child"][forks], nodes["right_child"][forks]]), nodes["feature"][forks]
    inside = (forks < children) & (children < len(nodes)) & (features >= 0) & (features < tree.n_features)
    if not inside.all() or not 0 < state["node_count"] == len(nodes):
        raise ValueError("a decision tree is broken")
    tree.__setstate__(state | {"nodes": nodes})
    return tree
