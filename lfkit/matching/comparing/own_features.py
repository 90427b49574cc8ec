"""Features that the user adds."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from lfkit.arrays import Floats, Ints
from lfkit.errors import InputError
from lfkit.matching.pairs import pair_keys
from lfkit.matching.profiling.indexed import indexed_pairs
from lfkit.matching.profiling.records import Records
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
        return _looked_up(given, records, first, second)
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


def _looked_up(frame: pd.DataFrame, records: Records, first: Ints, second: Ints) -> dict[str, Floats]:
    """Return the frame's values for these pairs, blank for those that it lacks. In one table, either order serves."""
    names = frame.columns.map(str)
    if not names.is_unique:
        raise InputError(f"two features are called {names[names.duplicated()][0]!r}; give each its own label")
    try:
        values = frame.astype("Float32").to_numpy(np.float32, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"a frame of features holds numbers ({error}); drop the other columns") from error
    one, other = indexed_pairs(records, frame.index)
    if not frame.index.is_unique:
        raise InputError(
            f"the features list the pair {frame.index[frame.index.duplicated()].tolist()[0]} twice; keep one"
        )
    keys, places = np.unique(pair_keys(one, other), return_index=True)
    rows = np.append(places, -1)[pd.Index(keys).get_indexer(pd.Index(pair_keys(first, second)))]
    return {
        name: _finite(np.append(column, np.float32(np.nan))[rows]) for name, column in zip(names, values.T, strict=True)
    }


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.float32(np.nan))
