"""Attributes that hold functions, and so are made again on loading."""

from collections.abc import Callable
from typing import Any

from lfkit.rules.items import Items


def _pair_items(task: Any) -> Items:
    from lfkit.matching.pair_columns import PairColumns

    columns = PairColumns(task.records, task.first, task.second, task.by_name)
    columns.read = task.read
    return Items(columns, len(task.first))


DERIVED: dict[str, dict[str, Callable[[Any], Any]]] = {
    "PairTask": {"items": _pair_items},
    "WebTask": {"items": _pair_items},
}
