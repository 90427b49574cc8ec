"""Any graph of allowed objects as JSON and plain arrays.

The graph is a list of nodes, each ``[type, parts]``, with the root first. A part is a JSON scalar, or ``[n]`` for
node n, so what was shared stays shared. An instance of a class in `lfkit.storage.registry` has its parts by name.
"""

import inspect
import math
from collections.abc import Callable, Mapping
from enum import Enum
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from lfkit.engine.state import State
from lfkit.errors import InputError
from lfkit.rules.rule import Rule
from lfkit.storage.registry import class_named, name_of
from lfkit.storage.shapes import SHAPES, shape_of
from lfkit.storage.trees import build_tree, tree_state
from lfkit.tables.reading import cause

_PLAIN = {type(None), bool, int, str}


class Encoder:
    """Fill ``nodes`` and ``arrays``. ``refer`` gives the node for code that the user passes back, or else ``None``."""

    def __init__(self, root: object, refer: Callable[[Any], list[Any] | None]) -> None:
        self.nodes: list[Any] = []
        self.arrays: dict[str, NDArray[Any]] = {}
        self._refer = refer
        # The values are kept too, or a temporary one's id could be used again.
        self._seen: dict[int, tuple[int, object]] = {}
        self._encode(root, type(root).__name__)
        self._find_views()

    def _encode(self, value: Any, place: str) -> Any:
        if type(value) in _PLAIN or (type(value) is float and math.isfinite(value)):
            return value
        if id(value) not in self._seen:
            self._seen[id(value)] = (number := len(self.nodes)), value
            self.nodes.append(None)
            self.nodes[number] = self._node(value, number, place)
        return [self._seen[id(value)][0]]

    def _node(self, value: Any, number: int, place: str) -> list[Any]:
        if type(value) is np.ndarray and not value.dtype.hasobject:
            self.arrays[str(number)] = value
            return ["array", []]
        if name := name_of(type(value)):
            return [name, {key: self._encode(part, f"{place}.{key}") for key, part in _state(value).items()}]
        if reference := self._refer(value):
            return reference
        if not (name := shape_of(value)):
            what = getattr(value, "__qualname__", f"{type(value).__module__}.{type(value).__qualname__}")
            raise InputError(f"cannot save {what}, found in {place}, without storing code; fit without it")
        try:
            parts = list(SHAPES[name].parts(value))
        except (pl.exceptions.PolarsError, pa.ArrowException, UnicodeError) as error:
            raise InputError(f"cannot save {place}, for Parquet can't hold a column ({cause(error)})") from error
        return [name, parts if {*map(type, parts)} <= _PLAIN else [self._encode(part, place) for part in parts]]

    def _find_views(self) -> None:
        """Store a part of a stored array as its place there. A matcher's features would take twice the room."""
        plain = {key: array for key, array in self.arrays.items() if array.size and array.dtype.names is None}
        wholes = {id(_owner(one)): one for one in plain.values() if one.flags.forc and one.nbytes == _owner(one).nbytes}
        for key, array in plain.items():
            if (whole := wholes.get(id(_owner(array)), array)) is not array:
                parts = [whole, array.dtype, array.shape, array.ctypes.data - whole.ctypes.data, array.strides]
                self.nodes[int(key)] = ["view", [self._encode(part, "") for part in parts]]
                del self.arrays[key]


def _owner(array: NDArray[Any]) -> NDArray[Any]:
    return array.base if isinstance(array.base, np.ndarray) else array


def _state(value: Any) -> dict[str, Any]:
    """Return what makes an instance again: a rule's or an enum's arguments, or else the attributes."""
    kind = type(value)
    if isinstance(value, Enum):
        return {"value": value.value}
    if isinstance(value, Rule | tuple):
        return {name: getattr(value, name) for name in inspect.signature(kind).parameters}
    if name_of(kind) == "Tree":
        return tree_state(value)
    # A fit's conclusions are kept as they were reached. Other caches fill again.
    cached = () if kind is State else [key for key in vars(value) if type(getattr(kind, key, 0)) is cached_property]
    state = {key: part for key, part in value.__getstate__().items() if key not in cached} if vars(value) else {}
    # An estimator's ``rules`` may name a file, which a loaded estimator must never run.
    if (written := written_rules(value)) is not None:
        state["rules"] = written or None
    return state


def written_rules(estimator: Any) -> list[Any] | None:
    """Return the user's rules in a fitted estimator, or ``None`` for any other object."""
    learner = getattr(getattr(estimator, "clustering_", estimator), "learner_", estimator)
    return getattr(learner, "written_", None)


class Decoder:
    """Build what `Encoder` stored. ``given`` finds the code that each type of reference stands for."""

    def __init__(self, nodes: list[Any], arrays: Mapping[str, Any], given: Mapping[str, Mapping[str, Any]]) -> None:
        self._nodes, self._arrays, self._given = nodes, arrays, given
        self._built: dict[int, Any] = {}

    def decode(self, part: Any) -> Any:
        if type(part) is not list:
            return part
        if (number := part[0]) not in self._built:
            self._built.setdefault(number, self._build(number, *self._nodes[number]))
        return self._built[number]

    def _build(self, number: int, name: str, parts: Any) -> Any:
        if name == "array":
            return self._arrays[str(number)]
        if name in self._given:
            return self._given[name][parts["name"]]
        if name == "view":
            base, dtype, shape, offset, strides = map(self.decode, parts)
            if base.dtype.hasobject or dtype.hasobject:
                raise ValueError("a view of objects")
            return np.ndarray(shape, dtype, base.ravel("K").view(np.uint8), offset, strides)
        if name in SHAPES:
            return SHAPES[name].build([self.decode(part) if type(part) is list else part for part in parts])
        kind = class_named(name)
        if name == "Tree":
            return build_tree(kind, self._by_name(parts))
        if issubclass(kind, Enum | Rule | tuple):
            return kind(**self._by_name(parts))
        # It exists before its parts do, since they may refer to it.
        self._built[number] = instance = object.__new__(kind)
        getattr(instance, "__setstate__", vars(instance).update)(self._by_name(parts))
        return instance

    def _by_name(self, parts: dict[str, Any]) -> dict[str, Any]:
        return {key: self.decode(part) for key, part in parts.items()}
