"""One column of many items, as a rule sees it."""

import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from lfkit.arrays import Bools, Floats, Ints
from lfkit.errors import InputError
from lfkit.rules.condition import Condition
from lfkit.rules.texts import distinct_texts
from lfkit.tables.parsing import parse_dates, parse_numbers

_EXACT_BELOW = 2**53  # from here on, two whole numbers may be the same float
_NUMERIC = {"boolean", "integer", "floating", "mixed-integer-float"}
_TRUTHS = {"true": "1", "false": "0"}


class Values:
    """A column whose comparisons give conditions, unknown wherever a value is missing.

    It has ``==``, ``!=``, ``<``, ``<=``, ``>``, ``>=``, ``-``, ``/`` and ``abs``, with constants or other columns.
    Text is read as amounts or dates for these, and dates count in days.
    """

    def __init__(self, data: Any, *, unit_range: bool = False) -> None:
        self.data = data
        self.unit_range = unit_range

    def missing(self) -> Condition:
        """True where the value is null or blank. Never unknown."""
        return Condition.certain(~self._known())

    def contains(self, text: str, *, regex: bool = False) -> Condition:
        """True where the value holds ``text``, in any letter case."""
        places, texts = distinct_texts(self.data)
        found = pd.Series([*texts, None], dtype="string").str.contains(text, case=False, regex=regex, na=False)
        return Condition.certain(found.to_numpy(bool)[places], _are_filled(texts)[places])

    def has_word(self, word: str) -> Condition:
        """True where ``word``, exactly as written, is one of the value's space-separated words."""
        places, texts = distinct_texts(self.data)
        found = np.array([bool(word) and word in text and word in text.split(" ") for text in [*texts, ""]])
        return Condition.certain(found[places], _are_filled(texts)[places])

    def isin(self, options: Iterable[object]) -> Condition:
        """True where the value is one of ``options``."""
        wanted = Values(pd.Series([options] if isinstance(options, str) else list(options), dtype=object))
        readings = self._readings_beside(wanted)
        found = [pd.Series(ours, dtype=ours.dtype).isin(theirs[pd.notna(theirs)]) for ours, theirs in readings]
        return Condition.certain(np.logical_or.reduce(found), self._known())

    def extract(self, pattern: str) -> "Values":
        """Return the first match of a regular expression in any letter case, or of its first group if it has one."""
        search = re.compile(pattern, re.IGNORECASE).search

        def first(text: str) -> str | None:
            found = search(text)
            return ((found[min(found.re.groups, 1)] or "").lower() or None) if found else None

        return self._each(first)

    def map(self, table: Mapping[str, object]) -> "Values":
        """Replace the values that a lookup table has, in any letter case. The others stay, in lower case."""
        folded = {str(key).casefold(): one.casefold() if isinstance(one, str) else one for key, one in table.items()}
        return self._each(lambda text: folded.get(text.casefold(), text.casefold()))

    def sound(self) -> "Values":
        """Return how each value sounds in English, by Metaphone, so that Smith equals Smyth."""
        from jellyfish import metaphone

        return self._each(metaphone)

    def days(self) -> "Values":
        """Return dates as days since 1970. Arithmetic does this itself, but for dates that look like numbers."""
        places, texts = _stripped_texts(self.data)
        return Values(np.append(_days(texts), np.nan)[places])

    def _readings_beside(self, other: "Values") -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
        """Yield both columns in each form in which their values may be equal.

        A file holds as text the codes, amounts and dates that a frame or a rule holds as numbers and dates.
        """
        ours, theirs = (np.asarray(side.data, dtype=object) for side in (self, other))
        yield ours, theirs
        types = {pd.api.types.infer_dtype(side, skipna=True) for side in (ours, theirs)} - {"empty"}
        if len(types) > 1 and not types <= _NUMERIC:
            yield self._each(str).data, other._each(str).data
            numbers = self._numbers()
            yield np.where(np.abs(numbers) < _EXACT_BELOW, numbers, np.nan), other._numbers()

    def _each(self, convert: Callable[[str], object]) -> "Values":
        places, texts = _stripped_texts(self.data)
        return Values(np.array([*map(convert, texts), None], object)[places])

    def __eq__(self, other: object) -> Condition:  # type: ignore[override]
        other = other if isinstance(other, Values) else Values(np.full(1, other, dtype=object))
        known = self._known() & other._known()
        same = np.zeros(len(known), bool)
        for ours, theirs in self._readings_beside(other):
            same[known] |= ours[known] == np.broadcast_to(theirs, len(known))[known]
        return Condition.certain(same, known)

    def __ne__(self, other: object) -> Condition:  # type: ignore[override]
        return ~(self == other)

    def __gt__(self, bound: "Operand") -> Condition:
        return self._compare(operator.gt, bound)

    def __ge__(self, bound: "Operand") -> Condition:
        return self._compare(operator.ge, bound)

    def __lt__(self, bound: "Operand") -> Condition:
        return ~(self >= bound)

    def __le__(self, bound: "Operand") -> Condition:
        return ~(self > bound)

    def __sub__(self, other: "Operand") -> "Values":
        return Values(self._numbers() - _operand(other))

    def __truediv__(self, other: "Operand") -> "Values":
        with np.errstate(divide="ignore", invalid="ignore"):
            return Values(self._numbers() / _operand(other))

    def __abs__(self) -> "Values":
        return Values(np.abs(self._numbers()))

    def _compare(self, above: Callable[[Floats, Any], Bools], bound: "Operand") -> Condition:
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
        if isinstance(dtype, np.dtype) and dtype.kind == "m":
            return np.asarray(self.data / np.timedelta64(1, "D"))
        places, texts = _stripped_texts(self.data)
        texts = [_TRUTHS.get(text.lower(), text) for text in texts]
        plain = pd.to_numeric(pd.Series(texts, dtype=object), errors="coerce").to_numpy(float, na_value=np.nan)
        if np.isnan(plain).any():
            cells = pl.Series(texts, dtype=pl.String)
            days = _days(texts)
            are_dates = (~np.isnan(days)).sum() > (~np.isnan(plain)).sum()
            plain = days if are_dates else parse_numbers(cells).to_numpy()
        return np.append(plain, np.nan)[places]

    def _known(self) -> Bools:
        column = pd.Series(self.data)
        if pd.api.types.is_numeric_dtype(column):
            return column.notna().to_numpy()
        return (column.astype("string").str.strip() != "").to_numpy(bool, na_value=False)


Operand = float | str | date | timedelta | Values


def _operand(value: Operand) -> float | Floats:
    if isinstance(value, Values):
        return value._numbers()
    if isinstance(value, timedelta):
        return value / timedelta(days=1)
    if not isinstance(value, str | date):
        return float(value)
    if np.isnan(number := float(Values([value])._numbers()[0])):
        raise InputError(f"{value!r} is neither a number nor a date")
    return number


def _stripped_texts(data: Any) -> tuple[Ints, list[str]]:
    places, texts = distinct_texts(data)
    return places, list(map(str.strip, texts))


def _are_filled(texts: list[str]) -> Bools:
    """Say which texts are not blank, and lastly that a missing one is."""
    return np.array([*map(bool, map(str.strip, texts)), False])


def _days(texts: list[str]) -> Floats:
    parts = parse_dates(pl.Series(texts, dtype=pl.String), with_time=True, serials=False)
    days = pd.to_datetime(parts.select("year", "month", "day").to_pandas(), errors="coerce") - pd.Timestamp(0)
    return np.asarray((days / pd.Timedelta(days=1)).to_numpy(float) + parts["second"].fill_null(0).to_numpy() / 86_400)
