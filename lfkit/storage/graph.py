"""Read a graph of objects from JSON and plain arrays, as the fitted part and all of format 1 are stored.

The graph is a list of nodes, each ``[type, parts]``, with the root first. A part is a JSON scalar, or ``[n]`` for
node n, so what was shared stays shared. An instance of a class has its parts by name.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from lfkit.storage.references import Given
from lfkit.storage.shapes import SHAPES


class Decoder(ABC):
    """Build values and arrays. A subclass says what becomes of an instance. ``given`` has what nodes refer to."""

    def __init__(self, nodes: list[Any], arrays: Mapping[str, Any], given: Given) -> None:
        self.nodes, self._arrays, self._given = nodes, arrays, given
        self.built: dict[int, Any] = {}

    def decode(self, part: Any) -> Any:
        if type(part) is not list:
            return part
        if (number := part[0]) not in self.built:
            self.built.setdefault(number, self._build(number, *self.nodes[number]))
        return self.built[number]

    def by_name(self, parts: dict[str, Any]) -> dict[str, Any]:
        return {key: self.decode(part) for key, part in parts.items()}

    @abstractmethod
    def instance(self, number: int, name: str, parts: dict[str, Any]) -> Any: ...

    def _build(self, number: int, name: str, parts: Any) -> Any:
        if name == "array":
            return self._arrays[f"{number}.npy"]
        if name in self._given:
            return self._given[name][parts["name"]]
        if name == "view":
            base, dtype, shape, offset, strides = map(self.decode, parts)
            if base.dtype.hasobject or dtype.hasobject:
                raise ValueError("a view of objects")
            return np.ndarray(shape, dtype, base.ravel("K").view(np.uint8), offset, strides)
        if name in SHAPES:
            return SHAPES[name].build([self.decode(part) if type(part) is list else part for part in parts])
        return self.instance(number, name, parts)
