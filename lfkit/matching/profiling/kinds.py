"""How a column's cells are read and compared."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import polars as pl

from lfkit.arrays import Ints
from lfkit.similarity import measures
from lfkit.similarity.hashing import arrow
from lfkit.similarity.text import ascii_digits, mean_words, normalise
from lfkit.similarity.tokens import Vocabulary
from lfkit.tables.kinds import Kind, bare_years
from lfkit.tables.parsing import day_first, decimal_comma, parse_dates, parse_numbers, parse_places

CONVENTIONS = {Kind.NUMBER: decimal_comma, Kind.DATE: day_first}
TEXTS = Kind.TEXT, Kind.LIST
WORDY = (*TEXTS, Kind.NAME)


class Comparer(Protocol):
    def __call__(self, values: pl.DataFrame) -> measures.Measure:
        """Return a function that takes two arrays of positions in ``values``, and gives a ``similarity`` for each."""
        ...


@runtime_checkable
class ColumnKind(Protocol):
    """A way to read and compare a column. Give one in a matcher's ``kinds``.

    ``like`` names the built-in kind whose bounds for `equal` and `unequal` apply, such as "code". A kind may also
    have ``distinctions``, which maps features that are 0 where a telling detail differs to phrases such as "the flats
    differ". Each of those keeps records apart, and votes as a rule.
    """

    @property
    def like(self) -> str: ...

    def parse(self, cells: pl.Series) -> pl.DataFrame:
        """Return a row for each distinct cell. Its text column ``words`` is equal for equal values, or null."""
        ...

    def comparer(self, values: pl.DataFrame, counts: Ints) -> Comparer:
        """Learn from the fitted values, and from how many records have each, how to compare any parsed values."""
        ...


@dataclass(frozen=True)
class BuiltIn:
    """One of lfkit's kinds. ``convention`` says whether the day comes first, or the decimal mark is a comma."""

    like: Kind
    convention: bool | None = None

    def convention_of(self, cells: pl.Series) -> bool | None:
        return CONVENTIONS[self.like](ascii_digits(cells)) if self.like in CONVENTIONS else None

    def parse(self, cells: pl.Series) -> pl.DataFrame:
        cells = ascii_digits(cells) if self.like in CONVENTIONS else cells
        match self.like:
            case Kind.NUMBER:
                return _with_words(parse_numbers(cells, decimal_comma=self.convention).to_frame("number"), cells)
            case Kind.DATE:
                parts = parse_dates(cells, day_first=self.convention, with_time=True)
                return _with_words(parts.with_columns(pl.col("year").fill_null(bare_years(cells))), cells)
            case Kind.PLACE:
                return _with_words(parse_places(cells), cells)
            case Kind.TEXT:
                # A decimal point is spelt out, or 1.5 mg would be 15 mg.
                cells = cells.str.replace_all(r"(^|\s)(\d+)\.(\d\d?)([\s\p{L}]|$)", "${1}${2}p${3}${4}")
            case Kind.CODE if cells.str.ends_with(".0").any():
                # A column of whole numbers that has a blank is often saved as decimals.
                cells = cells.str.replace(r"^(\d{3,})\.0$", "$1")
        return normalise(cells).to_frame("words")

    def comparer(self, values: pl.DataFrame, counts: Ints) -> Comparer:
        match self.like:
            case Kind.NAME:
                return lambda values: measures.Naming(arrow(values["words"]))
            case Kind.CODE:
                return lambda values: measures.Spelling(arrow(values["words"]))
            case Kind.TEXT | Kind.LIST:
                vocabulary = Vocabulary.of(self._wording(values), words=True, triples=True, counts=counts)
                short = mean_words(values["words"]) < 5
                return lambda values: measures.Wording(arrow(self._wording(values)), vocabulary, short=short)
            case Kind.NUMBER:
                scale = measures.Scale(values["number"].to_numpy(), counts)
                return lambda values: measures.Magnitude(values["number"].to_numpy(), scale)
            case Kind.DATE:
                return lambda values: measures.Calendar(values)
            case Kind.PLACE:
                return lambda values: measures.Distance(values)

    def _wording(self, values: pl.DataFrame) -> pl.Series:
        words = values["words"]
        if self.like != Kind.LIST:
            return words
        return pl.Series([one and " ".join(sorted(one.split(" "))) for one in words], dtype=pl.String)


def _with_words(parts: pl.DataFrame, cells: pl.Series) -> pl.DataFrame:
    """Add one spelling for each parsed value. A cell that could not be parsed keeps its own words."""
    plain = pl.concat_str(pl.exclude("second").cast(pl.String).str.strip_suffix(".0"), separator="_", ignore_nulls=True)
    if "second" in parts.columns and parts["second"].count():
        plain = pl.concat_str(plain, pl.col("second") // 60, separator=" at", ignore_nulls=True)
    if parts.to_series().has_nulls():
        plain = pl.when(pl.first().is_not_null()).then(plain).otherwise(normalise(cells))
    return parts.with_columns(words=plain)
