"""Features that the user adds."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from lfkit.arrays import Floats, Ints
from lfkit.errors import InputError
from lfkit.matching.records import Records
from lfkit.rules.condition import Condition
from lfkit.rules.items import Items
from lfkit.rules.values import Values

OwnFeatures = Mapping[str, Callable[[Items], Any]] | pd.DataFrame


def own_features(given: OwnFeatures, items: Items, records: Records, first: Ints, second: Ints) -> dict[str, Floats]:
    """Call the user's functions on the pairs, or look the pairs up in a frame indexed by their two ids."""
    for name in map(str, given.keys()):
        if name in items.columns:
            raise InputError(f"there is a feature called {name!r} already; give yours another name")
    if isinstance(given, pd.DataFrame):
        return _looked_up(given, records.ids[first].to_numpy(), records.ids[second].to_numpy(), records.one_table)
    return {name: _computed(name, function, items) for name, function in given.items()}


def _computed(name: str, function: Callable[[Items], Any], items: Items) -> Floats:
    try:
        result = function(items)
        if isinstance(result, Condition):
            result = np.select([result.true, result.false], [1, 0], np.nan)
        values = pd.Series(result.data if isinstance(result, Values) else result).astype("Float32")
    except Exception as error:
        raise InputError(f"feature {name!r} failed: {type(error).__name__}: {error}") from error
    if len(values) != len(items):
        raise InputError(f"feature {name!r} must give one number for each of {len(items)} pairs; got {len(values)}")
    return _finite(values.to_numpy(np.float32, na_value=np.nan))


def _looked_up(frame: pd.DataFrame, left: Any, right: Any, one_table: bool) -> dict[str, Floats]:
    if frame.index.nlevels != 2 or not frame.index.is_unique:
        raise InputError("a frame of features needs an index of left ids and right ids, with each pair once")
    index = pd.MultiIndex.from_frame(frame.index.to_frame(index=False, allow_duplicates=True).astype(str))
    rows: Ints = index.get_indexer(pd.MultiIndex.from_arrays([left, right]))
    if one_table:
        rows = np.maximum(rows, index.get_indexer(pd.MultiIndex.from_arrays([right, left])))
    return {
        str(name): _finite(np.append(column.to_numpy(np.float32, na_value=np.nan), np.float32(np.nan))[rows])
        for name, column in frame.items()
    }


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.float32(np.nan))
