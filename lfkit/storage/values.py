"""The permanent part's values as JSON, with tables and arrays in files beside it.

Scalars, lists and dicts with text keys are themselves. Anything else is ``{"$": type, ...}``.
"""

import math
from collections.abc import Mapping
from enum import StrEnum
from typing import Any

import numpy as np

from lfkit.rules.apply import is_rule
from lfkit.storage.references import FEATURE, RULE, Given, rule_reference
from lfkit.storage.registry import accepted, chosen_arguments, class_named, name_of
from lfkit.storage.shapes import PLAIN, SHAPES, take_apart
from lfkit.tables.addresses import is_address, shown
from lfkit.tables.table import Table

_TYPE, _FILE, _TABLE = "$", "file", "table"


class Writer:
    """Fill ``files`` with what JSON can't hold. ``features`` are the user's functions, which go by name."""

    def __init__(self, features: Mapping[str, Any]) -> None:
        self.files: dict[str, Any] = {}
        self._features = {id(function): name for name, function in features.items()}

    def write(self, value: Any, place: str) -> Any:
        if is_address(value):
            return shown(value)
        if type(value) in PLAIN or (type(value) is float and math.isfinite(value)):
            return value
        if isinstance(value, StrEnum):
            return value.value
        if type(value) is list:
            return [self.write(part, place) for part in value]
        if type(value) is dict and _TYPE not in value and all(type(key) is str for key in value):
            return {key: self.write(part, f"{place}.{key}") for key, part in value.items()}
        if type(value) is bytes or (type(value) is np.ndarray and not value.dtype.hasobject):
            return {_TYPE: _FILE, "name": self._keep(value)}
        if isinstance(value, Table):
            return {_TYPE: _TABLE, **self.write(_table_parts(value), place)}
        if name := name_of(type(value)):
            return {_TYPE: name, "arguments": self.write(chosen_arguments(value), place)}
        if id(value) in self._features:
            return {_TYPE: FEATURE, "name": self._features[id(value)]}
        if is_rule(value):
            return {_TYPE: RULE, **rule_reference(value)}
        name, parts = take_apart(value, place)
        return {_TYPE: name, "parts": self.write(parts, place)}

    def _keep(self, data: Any) -> str:
        suffix = ".npy" if type(data) is not bytes else ".parquet" if data.startswith(b"PAR1") else ".bin"
        self.files[name := f"{len(self.files)}{suffix}"] = data
        return name


def read_value(stored: Any, files: Mapping[str, Any], given: Given) -> Any:
    """Build what `Writer` stored."""
    if type(stored) is list:
        return [read_value(part, files, given) for part in stored]
    if type(stored) is not dict:
        return stored
    parts = {key: read_value(part, files, given) for key, part in stored.items()}
    if (name := parts.pop(_TYPE, None)) is None:
        return parts
    if name == _FILE:
        return files[parts["name"]]
    if name == _TABLE:
        return table_of(**parts)
    if name in given:
        return given[name][parts["name"]]
    if name in SHAPES:
        return SHAPES[name].build(parts["parts"])
    kind = class_named(name)
    return kind(**accepted(kind, parts["arguments"]))


def references_in(stored: Any) -> list[tuple[str, dict[str, Any]]]:
    """Return the type and the parts of each reference to the user's code."""
    if type(stored) is dict and stored.get(_TYPE) in (RULE, FEATURE):
        return [(stored[_TYPE], stored)]
    parts = stored.values() if type(stored) is dict else stored if type(stored) is list else ()
    return [reference for part in parts for reference in references_in(part)]


def table_of(name: str, ids: Any, records: Any, numbered: bool, respelt: Any = None, indexed: Any = None) -> Table:
    if indexed is None:
        return Table(name, ids, records, numbered=numbered, respelt=respelt)
    from lfkit.matching.profiling.indexed import IndexedTable

    return IndexedTable(name, ids, records, indexed, numbered=numbered, respelt=respelt)


def _table_parts(table: Table) -> dict[str, Any]:
    # Of the pandas frame that the table came as, only the index says anything more.
    indexed = table.given[[]] if hasattr(table, "given") else None
    parts = {"name": table.name, "ids": table.ids, "records": table.frame, "numbered": table.numbered}
    return parts | {"respelt": table.respelt, "indexed": indexed}
