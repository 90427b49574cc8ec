"""What a column holds, found from its values."""

from enum import StrEnum

import numpy as np
import polars as pl

from lfkit.errors import InputError
from lfkit.similarity.hashing import fingerprints
from lfkit.similarity.text import UNSPACED, ascii_digits
from lfkit.tables.dates import SERIAL
from lfkit.tables.parsing import parse_dates, parse_numbers, parse_places

_SAMPLE = 1_000
_NEARLY_ALL = 0.8
_YEAR = "(?:1[5-9]|20)[0-9]{2}"


class Kind(StrEnum):
    TEXT = "text"
    NAME = "name"
    CODE = "code"
    NUMBER = "number"
    DATE = "date"
    LIST = "list"
    PLACE = "place"

    @classmethod
    def named(cls, name: str) -> "Kind":
        if name not in list(cls):
            raise InputError(f"there is no column kind {name!r}; the kinds are {', '.join(cls)}")
        return cls(name)

    @property
    def equal_from(self) -> float:
        """The similarity from which two values count as the same."""
        return _GAPS[self][1]

    @property
    def unequal_below(self) -> float:
        """The similarity below which two values clearly differ."""
        return _GAPS[self][0]


_GAPS = {
    Kind.TEXT: (0.3, 0.9),
    Kind.NAME: (0.6, 0.95),
    Kind.CODE: (0.7, 0.99),
    Kind.NUMBER: (0.7, 0.99),
    Kind.DATE: (0.7, 0.99),
    Kind.LIST: (0.2, 0.8),
    Kind.PLACE: (0.4, 0.76),
}


def find_kind(values: pl.Series) -> Kind:
    """Return the kind that most of the distinct values have.

    Examples
    --------
    >>> str(find_kind(pl.Series(["$12.50", "1,200", None]))), str(find_kind(pl.Series(["02134", "90210"])))
    ('number', 'code')
    """
    sample = sample_of(values)
    if sample.is_empty():
        return Kind.TEXT
    if _share(sample.str.contains(r"\d")) >= _NEARLY_ALL and (kind := _kind_of_figures(sample)):
        return kind
    # Where a script has no spaces, a few letters make a word.
    words = sample.str.count_matches(r"[^\s*|;]+") + sample.str.count_matches(f"[{UNSPACED}]") // 4
    is_code = sample.str.contains(r"\d|@") & ((words == 1) | ~sample.str.contains(r"\p{L}{4}"))
    if _share(is_code & (words <= 4)) >= 0.6:
        return Kind.CODE
    parts = sample.str.count_matches(r"[,;|]") + 1
    if _share((parts > 1) & (words <= 4 * parts)) >= 0.5:
        return Kind.LIST
    return Kind.NAME if _share((words <= 2) & ~sample.str.contains(r"\d")) >= 0.7 else Kind.TEXT


def bare_years(values: pl.Series) -> pl.Series:
    """Return the year where a value is nothing else, and null elsewhere."""
    return values.str.extract(rf"^\s*({_YEAR})\s*$").cast(pl.Int16)


def sample_of(values: pl.Series) -> pl.Series:
    """Return at most `_SAMPLE` values, the same whatever their order."""
    values = values.drop_nulls()
    if len(values) > _SAMPLE:
        bound = (2**63 - 1) // len(values) * min(4 * _SAMPLE, len(values) - 1)
        distinct = values.filter(fingerprints(values) < bound).unique()
        if len(distinct) <= _SAMPLE:
            distinct = values.unique()
        if len(distinct) > _SAMPLE:
            values = distinct.gather(np.argsort(fingerprints(distinct))[:_SAMPLE])
        else:  # Weighted by use, or a few hundred misspellings would outvote the twenty values that fill the column.
            values = values.sort().gather_every(len(values) // _SAMPLE + 1)
    return ascii_digits(values.str.strip_chars())


def _kind_of_figures(sample: pl.Series) -> Kind | None:
    dates = _share(parse_dates(sample, serials=False)["month"].is_between(1, 12))
    # Years and Excel's serial dates are numbers, unless they stand among dates.
    if dates >= 0.3 and dates + _share(sample.str.contains(f"^(?:{_YEAR}|{SERIAL})$")) >= _NEARLY_ALL:
        return Kind.DATE
    if _share(parse_numbers(sample).is_not_null()) >= _NEARLY_ALL:
        return Kind.CODE if _are_serial_numbers(sample) else Kind.NUMBER
    return Kind.PLACE if _share(parse_places(sample)["latitude"].is_not_null()) >= _NEARLY_ALL else None


def _are_serial_numbers(sample: pl.Series) -> bool:
    """Whether these are postcodes, phone numbers or the like: many digits of one width, but not years."""
    if sample.str.ends_with(".0").all():  # as pandas saves whole numbers beside a blank
        sample = sample.str.strip_suffix(".0")
    digits = sample.filter(sample.str.contains(r"^\+?\d{4,}$") & bare_years(sample).is_null())
    widths = digits.str.len_bytes().unique_counts()
    return len(digits) > 0 and max(widths) >= 0.6 * len(sample)


def _share(holds: pl.Series) -> float:
    return float(holds.sum()) / len(holds)
