"""A column of one table, or a pair of columns of two, encoded for comparison."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Bools, Floats, Ints
from lfkit.learning.odds import ramp
from lfkit.matching.census import Census
from lfkit.similarity import measures
from lfkit.similarity.hashing import fingerprints
from lfkit.similarity.sketches import sketch_values
from lfkit.similarity.text import normalise
from lfkit.tables.kinds import Kind, bare_years
from lfkit.tables.parsing import day_first, decimal_comma, parse_dates, parse_numbers, parse_places

MISSING = -1
FEW_VALUES = 80_000
_CONVENTIONS = {Kind.NUMBER: decimal_comma, Kind.DATE: day_first}


class Field:
    """Each record's value as a position in ``values``, the distinct normalised ones, or ``MISSING``.

    Each of the ``parts`` may spell dates and numbers in its own way. Where one can't tell, its ``usual`` way decides,
    or else the other parts'.
    """

    census: Census
    conventions: tuple[bool | None, ...] = ()

    def __init__(self, parts: Sequence[pl.Series], kind: Kind, usual: Sequence[bool | None] = ()) -> None:
        self.kind = kind
        positions, spellings = zip(*map(_distinct, parts), strict=True)
        told = [_CONVENTIONS[kind](one) if kind in _CONVENTIONS else None for one in spellings]
        self.conventions = tuple(
            next((way for way in (own, *usual[at : at + 1], *told) if way is not None), None)
            for at, own in enumerate(told)
        )
        parsed = pl.concat(_parsed(one, kind, way) for one, way in zip(spellings, self.conventions, strict=True))
        value_of = _distinct(parsed["words"])[0]
        pieces = np.split(value_of, np.cumsum([len(one) for one in spellings[:-1]], dtype=int))
        self.codes: Ints = np.concatenate(
            [np.append(piece, np.int32(MISSING))[at] for piece, at in zip(pieces, positions, strict=True)]
        )
        # Values are numbered as they first come, so a new one is where the highest number so far rises.
        self.values = parsed.filter(np.diff(np.maximum.accumulate(value_of), prepend=MISSING) > 0)

    def count(self, uncounted: Bools) -> None:
        """Take the census of these very records."""
        counts = np.bincount(self.codes[(self.codes != MISSING) & ~uncounted], minlength=len(self.values))
        self.census = Census(self.kind, self.values, counts, self.conventions)

    def prepare(self) -> None:
        self._surprises, self._words, self.census.agreeing  # noqa: B018

    def sketches(self) -> Ints:
        return np.append(sketch_values(self.values["words"]), np.uint64(0))[self.codes]

    def words(self, records: Ints | slice = slice(None)) -> pl.Series:
        """Return the records' normalised values. A place gives the squares of two grids in which it lies."""
        return self._words.gather(self.codes[records])

    def compare(self, first: Ints, second: Ints) -> dict[str, Floats]:
        """Return the features of record ``first[i]`` against ``second[i]``: NaN where a value is missing."""
        one, other = self.codes[first], self.codes[second]
        known = (one != MISSING) & (other != MISSING)
        differ = np.flatnonzero(known & (one != other))
        position, distinct = pd.factorize(one[differ].astype(np.int64) * len(self.values) + other[differ])
        features = {}
        for name, values in self._measured(*np.divmod(distinct, max(len(self.values), 1))).items():
            features[name] = np.where(known, np.float32(1), np.float32(np.nan))
            features[name][differ] = values[position]
        rarity = np.minimum(self.surprise(first, second) / self.census.highest_surprise, 1)
        return features | {"rarity": rarity * np.square(np.square(features["similarity"]))}

    def agreement(self, similarity: Floats) -> Floats:
        """Return 0 for a similarity that unrelated values of this kind reach, rising to 1 for the same value."""
        return ramp(similarity, *self.census.agreeing)

    def surprise(self, first: Ints, second: Ints) -> Floats:
        """Return how rare the commoner of the two records' values is, in nats."""
        return np.minimum(self._surprises[first], self._surprises[second])

    @cached_property
    def fingerprints(self) -> Ints:
        """For each code, a number that is comparable across columns and tables, or 0 for a missing value."""
        return np.append(fingerprints(self.values["words"]), 0)

    @cached_property
    def _words(self) -> pl.Series:
        words = self.values["words"]
        if self.kind == Kind.PLACE:
            squares = (
                pl.format("{}_{}", *(pl.col(axis).round(digits) for axis in ("latitude", "longitude")))
                for digits in (0, 2)
            )
            words = self.values.select(pl.concat_str(squares, separator=" ")).to_series()
        return words.extend_constant(None, 1).rechunk()  # the last entry is read for a missing value

    @cached_property
    def _surprises(self) -> Floats:
        return np.append(self.census.surprises(self.fingerprints[:-1]), np.float32(1e-6))[self.codes]

    def _measured(self, one: Ints, other: Ints) -> dict[str, Floats]:
        if len(self.values) <= max(2 * len(one), FEW_VALUES):
            return self._measure(one, other)
        # Of very many values, only those compared are prepared, and then forgotten.
        places, own = pd.factorize(np.append(one, other))
        return self.census.measure(self.values[own])(*np.split(places, 2))

    @cached_property
    def _measure(self) -> measures.Measure:
        return self.census.measure(self.values)


def _distinct(values: pl.Series) -> tuple[Ints, pl.Series]:
    """Return each value's position among the distinct ones, and those in the order in which they first come."""
    encoded = values.rechunk().to_arrow().dictionary_encode()
    return encoded.indices.fill_null(MISSING).to_numpy(), pl.Series(encoded.dictionary, dtype=pl.String)


def _parsed(spellings: pl.Series, kind: Kind, convention: bool | None) -> pl.DataFrame:
    """Return what the kind's measure reads, and ``words``, which is equal for equal values however spelt."""
    if kind == Kind.NUMBER:
        parts = parse_numbers(spellings, decimal_comma=convention).to_frame("number")
    elif kind == Kind.DATE:
        parts = parse_dates(spellings, day_first=convention)
        parts = parts.with_columns(pl.col("year").fill_null(bare_years(spellings)))
    elif kind == Kind.PLACE:
        parts = parse_places(spellings)
    elif kind == Kind.TEXT:
        # A decimal point is spelt out, or 1.5 mg would be 15 mg.
        return normalise(spellings.str.replace_all(r"(^|\s)(\d+)\.(\d\d?)([\s\p{L}]|$)", "${1}${2}p${3}${4}")).to_frame(
            "words"
        )
    else:
        return normalise(spellings).to_frame("words")
    plain = pl.concat_str(pl.all().cast(pl.String).str.strip_suffix(".0"), separator="_", ignore_nulls=True)
    return parts.with_columns(words=pl.when(pl.first().is_not_null()).then(plain).otherwise(normalise(spellings)))
