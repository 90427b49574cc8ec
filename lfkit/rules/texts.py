"""Any column's values as text, each distinct one once."""

from typing import Any

import numpy as np
import pandas as pd

from lfkit.arrays import Ints


def distinct_texts(data: Any) -> tuple[Ints, list[str]]:
    """Return each value's place among the distinct ones, or -1 if it is missing, and those as text.

    Examples
    --------
    >>> places, texts = distinct_texts([7.0, None, ["a", "b"], 7.0])
    >>> places.tolist(), texts
    ([0, -1, 1, 0], ['7', 'a | b'])
    """
    column = pd.Series(data, dtype=None if hasattr(data, "dtype") else object)
    try:
        places, distinct = pd.factorize(column)
    except TypeError:  # lists have no hash
        places, distinct = pd.factorize(column.map(_text, na_action="ignore"))
    return places, list(map(_text, distinct.tolist()))


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple | np.ndarray):
        return " | ".join(_text(one) for one in value if one is not None)
    # Whole numbers become floats beside a blank.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
