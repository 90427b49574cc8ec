"""The fitted part of a saved model: the estimator's objects as they are, which only the very same code can use.

It only saves the time of a refit. Its `stamp` changes by itself with any change to lfkit or to the libraries, so
classes and attributes may change freely, and nothing here lists them. See `lfkit.storage.graph` for the layout.
"""

import hashlib
import importlib.metadata
import json
import math
import pkgutil
import re
from collections.abc import Mapping
from enum import Enum
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lfkit.engine.state import State
from lfkit.rules.rule import Rule
from lfkit.storage.graph import Decoder
from lfkit.storage.references import FEATURE, RULE, Given, feature_functions, written_rules
from lfkit.storage.registry import arguments_of, class_named, name_of
from lfkit.storage.shapes import PLAIN, take_apart
from lfkit.storage.trees import plain
from lfkit.tables.addresses import is_address, shown

_LIBRARIES = ("numpy", "pandas", "polars", "rapidfuzz", "scikit-learn", "scipy")
# Only lfkit's own classes are built, and none of those that reach outside the process.
_OWN_CLASS = re.compile(r"lfkit(?!\.(cli|datasets|distributed|report)\b)(\.[a-z]\w*)+:\w+")
_NODES, _SHARED, _SETTING = "nodes.json", "permanent file", "setting"


@cache
def stamp() -> dict[str, str]:
    """Return what must be the same for a fitted part to be used."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    code = hashlib.sha256("".join(path.read_text("utf-8") for path in sources).encode()).hexdigest()
    return {"lfkit": code[:16]} | {name: importlib.metadata.version(name) for name in _LIBRARIES}


def pack(fitted: object, settings: Mapping[str, Any], permanent: Mapping[str, Any]) -> dict[str, Any]:
    """Return the files of the fitted part. Tables that are among the ``permanent`` files are not stored again."""
    encoder = _Encoder(fitted, _given_in(settings), permanent)
    arrays = {f"{number}.npy": array for number, array in encoder.arrays.items()}
    return {_NODES: json.dumps(encoder.nodes, separators=(",", ":")).encode(), **arrays}


def unpack(files: Mapping[str, Any], settings: Mapping[str, Any], permanent: Mapping[str, Any]) -> Any:
    return _Decoder(json.loads(files[_NODES]), files, {**_given_in(settings), _SHARED: permanent}).decode([0])


def _given_in(settings: Mapping[str, Any]) -> Given:
    """Return the user's own objects, which come back from the permanent part."""
    rules = {rule.name: rule for rule in settings.get("rules") or ()}
    models = {name: value for name, value in settings.items() if name_of(type(value))}
    return {RULE: rules, FEATURE: feature_functions(settings), _SETTING: models}


class _Encoder:
    def __init__(self, root: object, given: Given, permanent: Mapping[str, Any]) -> None:
        self.nodes: list[Any] = []
        self.arrays: dict[int, NDArray[Any]] = {}
        self._references = {id(one): [kind, {"name": name}] for kind in given for name, one in given[kind].items()}
        self._shared = {data: name for name, data in permanent.items() if type(data) is bytes}
        # The values are kept too, or a temporary one's id could be used again.
        self._seen: dict[int, tuple[int, object]] = {}
        self._encode(root, type(root).__name__)
        self._find_views()

    def _encode(self, value: Any, place: str) -> Any:
        if is_address(value):
            return shown(value)
        if type(value) in PLAIN or (type(value) is float and math.isfinite(value)):
            return value
        if id(value) not in self._seen:
            self._seen[id(value)] = (number := len(self.nodes)), value
            self.nodes.append(None)
            self.nodes[number] = self._node(value, number, place)
        return [self._seen[id(value)][0]]

    def _node(self, value: Any, number: int, place: str) -> list[Any]:
        if type(value) is np.ndarray and not value.dtype.hasobject:
            self.arrays[number] = value
            return ["array", []]
        if id(value) in self._references:
            return self._references[id(value)]
        if type(value) is bytes and value in self._shared:
            return [_SHARED, {"name": self._shared[value]}]
        if name := _name_of(type(value := plain(value))):
            return [name, {key: self._encode(part, f"{place}.{key}") for key, part in _state(value).items()}]
        name, parts = take_apart(value, place)
        return [
            name,
            parts
            if {*map(type, parts)} <= PLAIN and not any(map(is_address, parts))
            else [self._encode(part, place) for part in parts],
        ]

    def _find_views(self) -> None:
        """Store a part of a stored array as its place there. A matcher's features would take twice the room."""
        plain = {key: array for key, array in self.arrays.items() if array.size and array.dtype.names is None}
        wholes = {id(_owner(one)): one for one in plain.values() if one.flags.forc and one.nbytes == _owner(one).nbytes}
        for key, array in plain.items():
            if (whole := wholes.get(id(_owner(array)), array)) is not array:
                parts = [whole, array.dtype, array.shape, array.ctypes.data - whole.ctypes.data, array.strides]
                self.nodes[key] = ["view", [self._encode(part, "") for part in parts]]
                del self.arrays[key]


class _Decoder(Decoder):
    def instance(self, number: int, name: str, parts: dict[str, Any]) -> Any:
        kind = pkgutil.resolve_name(name) if _OWN_CLASS.fullmatch(name) else class_named(name)
        if _name_of(kind) != name:
            raise ValueError(f"it holds the unknown type {name!r}")
        if issubclass(kind, Enum | Rule | tuple):
            return kind(**self.by_name(parts))
        # It exists before its parts do, since they may refer to it.
        self.built[number] = instance = object.__new__(kind)
        getattr(instance, "__setstate__", vars(instance).update)(self.by_name(parts))
        return instance


def _name_of(kind: type) -> str:
    path = f"{kind.__module__}:{kind.__qualname__}"
    return path if _OWN_CLASS.fullmatch(path) else name_of(kind)


def _owner(array: NDArray[Any]) -> NDArray[Any]:
    return array.base if isinstance(array.base, np.ndarray) else array


def _state(value: Any) -> dict[str, Any]:
    """Return what makes an instance again: a rule's or an enum's arguments, or else the attributes."""
    kind = type(value)
    if isinstance(value, Enum):
        return {"value": value.value}
    if isinstance(value, Rule | tuple):
        return arguments_of(value)
    # A fit's conclusions are kept as they were reached. Other caches fill again.
    cached = () if kind is State else [key for key in vars(value) if type(getattr(kind, key, 0)) is cached_property]
    state = {key: part for key, part in value.__getstate__().items() if key not in cached} if vars(value) else {}
    # An estimator's ``rules`` may name a file, which a loaded estimator must never run.
    if (written := written_rules(value)) is not None:
        state["rules"] = written or None
    return state
