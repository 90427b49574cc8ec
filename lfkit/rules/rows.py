"""Rows for the rules that see one item at a time: pandas series that cost nothing until they are used as such."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, SupportsIndex

import numpy as np
import pandas as pd

_Series: Any = pd.Series  # the stubs forbid what Row does to it


class Block(dict[Hashable, list[Any]]):
    """The values of consecutive items, by column. A column is read when a rule first asks for it."""

    def __init__(self, names: Mapping[Any, None], read: Callable[[Any], list[Any]], labels: list[Any], dtype: Any):
        self.names = names
        self.read = read
        self.labels = labels
        self.dtype = dtype

    def __missing__(self, name: Hashable) -> list[Any]:
        values = self[name] = self.read(name)
        return values

    def rows(self) -> Iterator["Row"]:
        return (Row(self.names, self, place, label, self.dtype) for place, label in enumerate(self.labels))


class Row(_Series):  # type: ignore[misc]
    """One item. Reading and writing fields is quick; any other use first turns the row into an ordinary series.

    Building a series, and looking a field up in one, take far longer than most labeling functions do.
    """

    def __init__(self, names: Mapping[Any, None], columns: Any, place: int, label: Any, dtype: Any) -> None:
        self.__dict__["_row"] = names, columns, place, label, dtype

    def __getattr__(self, name: str) -> Any:
        names, columns, place, _, _ = self._row
        if name in names:
            return columns[name][place]
        # Every method of a series comes here too, in search of the state that `__init__` did not build.
        return getattr(self._become_series(), name)

    def __getitem__(self, key: Any) -> Any:
        names, columns, place, _, _ = self._row
        return columns[key][place] if type(key) is str and key in names else self._become_series()[key]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._row[0]:
            self[name] = value
        elif hasattr(_Series, name):
            setattr(self._become_series(), name, value)
        else:
            self.__dict__[name] = value

    def __setitem__(self, key: Any, value: Any) -> None:
        *_, label, dtype = self._row
        if type(key) is str and dtype == np.dtype(object):
            self.__dict__["_row"] = _own_state({**dict(self.items()), key: value}, label, dtype)
        else:
            self._become_series()[key] = value

    def __contains__(self, key: Any) -> bool:
        return key in self._row[0]

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        # Snorkel's preprocessors copy a row by pickling it.
        return Row, _own_state(dict(self.items()), *self._row[3:])

    @property
    def name(self) -> Any:
        return self._row[3]

    def get(self, key: Any, default: Any = None) -> Any:
        if type(key) is not str:
            return self._become_series().get(key, default)
        return self[key] if key in self._row[0] else default

    def items(self) -> Iterator[tuple[Hashable, Any]]:
        names, columns, place, _, _ = self._row
        return ((name, columns[name][place]) for name in names)

    def _become_series(self) -> Any:
        fields, (*_, label, dtype) = dict(self.items()), self.__dict__.pop("_row")
        object.__setattr__(self, "__class__", pd.Series)
        _Series.__init__(self, list(fields.values()), index=pd.Index(list(fields)), dtype=dtype, name=label)
        return self


def _own_state(fields: dict[Hashable, Any], label: Any, dtype: Any) -> tuple[Any, ...]:
    """Return the state of a row that shares its values with no other."""
    columns = {name: [value] for name, value in fields.items()}
    return columns, columns, 0, label, dtype
