"""The names of products and works, in which a size or a number tells one from another."""

import re
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from lfkit.matching import constants as k
from lfkit.matching.knowledge.known import Distinction, Known, Witnesses, respelt, share, spellings_of
from lfkit.matching.knowledge.numerals import NUMERALS, ROMAN
from lfkit.similarity.text import ascii_digits, normalise

_UNITS: dict[str, dict[str, float]] = {
    "g": {"mg": 0.001, "g": 1, "kg": 1000, "oz": 28.3495, "lb": 453.592},
    "ml": {"ml": 1, "cl": 10, "dl": 100, "l": 1000, "floz": 29.5735, "gal": 3785.41},
    "mm": {"mm": 1, "cm": 10, "m": 1000, "inch": 25.4, "ft": 304.8},
    "gb": {"mb": 0.001, "gb": 1, "tb": 1000},
    "pack": {"pack": 1},
}
_SCALES = {unit: (base, factor) for base, units in _UNITS.items() for unit, factor in units.items()}
_UNIT_NAMES = spellings_of(
    "mg milligram milligrams; g gr gm gram grams gramme grammes; kg kgs kilo kilos kilogram kilograms; "
    "oz ounce ounces; lb lbs pound pounds; ml millilitre millilitres milliliter milliliters; "
    "l lt ltr litre litres liter liters; gal gallon gallons; m metre metres meter meters; inch inches; ft feet foot; "
    "pack pk ct count pcs pieces"
)
_FIGURE = r"(?:\d+(?:[.,]\d+)?|\.\d+)"
_QUANTITY = rf"(?i)(^|[^\w.,/-]|\dx)({_FIGURE})[ -]?(fl\.? ?oz|{'|'.join([*_SCALES, *_UNIT_NAMES])})\b"


def _other_size(left: pl.Expr, right: pl.Expr) -> pl.Expr:
    def differ(unit: str) -> pl.Expr:
        ones, others = (side.str.extract_all(rf"\b\d+(?:p\d+)?{unit}\b") for side in (left, right))
        return _has_more(ones, others) & _has_more(others, ones)

    return pl.any_horizontal(map(differ, _UNITS))


def _other_number(left: pl.Expr, right: pl.Expr) -> pl.Expr:
    """One wording has two numbers, or one title is the other with a sequel's number."""
    ones, others = (side.str.extract_all(r"\b\d+\b") for side in (left, right))
    prequels = [side.str.extract(r"^(\D+) (?:[2-9]|1\d)$") for side in (left, right)]
    own, rest = (side.str.extract_all(r"\b\pL+\b") for side in (left, right))
    is_one_wording = ~(_has_more(own, rest) & _has_more(rest, own))
    return (
        (_has_more(ones, others) & _has_more(others, ones) & is_one_wording)
        | (prequels[0] == right)
        | (prequels[1] == left)
    )


def _has_more(ones: pl.Expr, others: pl.Expr) -> pl.Expr:
    return ones.list.set_difference(others).list.len() > 0


@dataclass(frozen=True)
class Quantity(Known):
    """Quantities are read in one unit for each dimension, so that 0.5 l is 500 ml."""

    gap: ClassVar[str] = " "  # between a figure and its unit

    @staticmethod
    def fits(sample: pl.Series) -> bool:
        return share(sample.str.contains(_QUANTITY)) >= k.QUANTITIES

    def read(self, cells: pl.Series) -> pl.DataFrame:
        cells = ascii_digits(cells).str.replace_all(r"(?i)\b(?:pack|box|case) of (\d+)", "$1 pack")
        # Each quantity is marked out, so that only the distinct ones need converting.
        marked = cells.str.replace_all(_QUANTITY, "${1}\x01${2}\x02${3}\x03")
        found = marked.str.extract_all(rf"\x01{_FIGURE}\x02[\w. ]+\x03").explode().drop_nulls().unique()
        plain = [self._in_base_unit(*one[1:-1].split("\x02")) for one in found]
        return super().read(marked.str.replace_many(found.to_list(), plain) if plain else cells)

    def _in_base_unit(self, figure: str, unit: str) -> str:
        unit = re.sub(r"\W", "", unit.casefold())
        base, factor = _SCALES.get(_UNIT_NAMES.get(unit, unit), (unit, 1))
        amount = factor * float(re.sub(r"^([1-9]\d*),(\d{3})$", r"\1\2", figure).replace(",", "."))
        # Labels round what they convert: a pound is 454 g.
        digits = 6 if np.log10(factor) % 1 == 0 else 3
        plain = np.format_float_positional(amount, digits, fractional=False, trim="-")
        return f" {plain.replace('.', 'p')}{self.gap}{base}"


@dataclass(frozen=True)
class Sized(Quantity):
    """Names that have quantities among their words."""

    gap = ""
    overruled_by: ClassVar[Witnesses] = {"same_size": ("key",)}
    details = (Distinction("same_size", "the sizes differ", _other_size),)


@dataclass(frozen=True)
class Numbered(Known):
    """Roman numerals and number words are read as figures."""

    overruled_by: ClassVar[Witnesses] = {"same_number": ("key", "birth", "name")}
    details = (Distinction("same_number", "the numbers differ", _other_number),)

    @staticmethod
    def fits(sample: pl.Series) -> bool:
        words = normalise(sample)
        figured = _figured(words)
        return share(figured != words) >= k.SOME and share(figured.str.contains(r" \d\d?\b")) >= k.NUMERALS

    def read(self, cells: pl.Series) -> pl.DataFrame:
        return _figured(super().read(cells)["words"]).to_frame()


def _figured(words: pl.Series) -> pl.Series:
    words = respelt(words, NUMERALS)
    # A lone letter is a numeral only at the end, or after a word that announces one.
    for letter in "ivx":
        words = words.str.replace(
            rf"( ){letter}$|\b((?:part|vol|volume|book|episode|chapter) ){letter}\b", f"${{1}}${{2}}{ROMAN[letter]}"
        )
    return words
