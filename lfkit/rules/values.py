"""One column of many items, as a rule sees it."""

import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from lfkit.arrays import Bools, Floats
from lfkit.rules.condition import Condition


class Values:
    """A column whose comparisons give conditions, unknown wherever a value is missing.

    It has ``==``, ``!=``, ``<``, ``<=``, ``>``, ``>=``, ``-``, ``/`` and ``abs``, with constants or other columns.
    """

    def __init__(self, data: Any, *, unit_range: bool = False) -> None:
        self.data = data
        self.unit_range = unit_range

    def missing(self) -> Condition:
        """True where the value is null or blank. Never unknown."""
        return Condition.certain(~self._known())

    def contains(self, text: str, *, regex: bool = False) -> Condition:
        """True where the value holds ``text``, in any letter case."""
        found = pd.Series(self.data, dtype="string").str.contains(text, case=False, regex=regex, na=False)
        return Condition.certain(found.to_numpy(bool), self._known())

    def has_word(self, word: str) -> Condition:
        """True where ``word``, exactly as written, is one of the value's space-separated words."""
        column = pd.Categorical(self.data)
        texts = [*map(str, column.categories.tolist()), ""]  # a missing value has the code -1
        found = np.array([bool(word) and word in text and word in text.split(" ") for text in texts])
        return Condition.certain(found[column.codes], np.array([bool(text.strip()) for text in texts])[column.codes])

    def isin(self, options: Iterable[object]) -> Condition:
        """True where the value is one of ``options``."""
        return Condition.certain(pd.Series(self.data).isin(list(options)).to_numpy(), self._known())

    def __eq__(self, other: object) -> Condition:  # type: ignore[override]
        theirs = other if isinstance(other, Values) else Values(np.full(len(self.data), other, dtype=object))
        known = self._known() & theirs._known()
        same = np.zeros(len(known), bool)
        same[known] = np.asarray(self.data, dtype=object)[known] == np.asarray(theirs.data, dtype=object)[known]
        return Condition.certain(same, known)

    def __ne__(self, other: object) -> Condition:  # type: ignore[override]
        return ~(self == other)

    def __gt__(self, bound: "float | Values") -> Condition:
        return self._compare(operator.gt, bound)

    def __ge__(self, bound: "float | Values") -> Condition:
        return self._compare(operator.ge, bound)

    def __lt__(self, bound: "float | Values") -> Condition:
        return ~(self >= bound)

    def __le__(self, bound: "float | Values") -> Condition:
        return ~(self > bound)

    def __sub__(self, other: "float | Values") -> "Values":
        return Values(self._numbers() - _operand(other))

    def __truediv__(self, other: "float | Values") -> "Values":
        with np.errstate(divide="ignore", invalid="ignore"):
            return Values(self._numbers() / _operand(other))

    def __abs__(self) -> "Values":
        return Values(np.abs(self._numbers()))

    def _compare(self, above: Callable[[Floats, Any], Bools], bound: "float | Values") -> Condition:
        numbers, limit = self._numbers(), _operand(bound)
        holds, excess = above(numbers, limit), numbers - limit
        known = ~np.isnan(excess)
        if not self.unit_range or isinstance(limit, np.ndarray):
            return Condition.certain(holds, known)
        strength = np.fmax(excess / max(1 - limit, 1e-6), excess / -max(limit, 1e-6))
        return Condition(holds, known & ~holds, np.fmin(strength, 1))

    def _numbers(self) -> Floats:
        dtype = getattr(self.data, "dtype", None)
        if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
            # In double precision, as a row of a frame holds them, or the two could fall on either side of a bound.
            return np.asarray(self.data, None if self.unit_range else float)
        known = pd.Series(self.data, dtype=object).where(self._known())
        return pd.to_numeric(known, errors="coerce").to_numpy(float, na_value=np.nan)

    def _known(self) -> Bools:
        column = pd.Series(self.data)
        if pd.api.types.is_numeric_dtype(column):
            return column.notna().to_numpy()
        return (column.astype("string").str.strip() != "").to_numpy(bool, na_value=False)


def _operand(value: float | Values) -> float | Floats:
    return value._numbers() if isinstance(value, Values) else float(value)
