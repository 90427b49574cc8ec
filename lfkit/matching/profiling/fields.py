"""A column of one table, or a pair of columns of two, encoded for comparison."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from lfkit.arrays import Bools, Floats, Ints
from lfkit.learning.odds import ramp
from lfkit.matching.profiling.census import Census
from lfkit.similarity import measures
from lfkit.similarity.hashing import Strings, arrow, fingerprints
from lfkit.similarity.sketches import sketch_values
from lfkit.similarity.text import normalise
from lfkit.tables.kinds import Kind, bare_years
from lfkit.tables.parsing import day_first, decimal_comma, parse_dates, parse_numbers, parse_places

MISSING = -1
FEW_VALUES = 60_000
_CONVENTIONS = {Kind.NUMBER: decimal_comma, Kind.DATE: day_first}


class Field:
    """Each record's value as a position in ``values``, the distinct normalised ones, or ``MISSING``.

    Each of the ``parts`` may spell dates and numbers in its own way. Where one can't tell, its ``usual`` way decides,
    or else the other parts'. ``fingerprints`` has for each code a number that is comparable across columns and
    tables, and last a 0 for ``MISSING``.
    """

    census: Census
    conventions: tuple[bool | None, ...] = ()

    def __init__(self, parts: Sequence[pl.Series], kind: Kind, usual: Sequence[bool | None] = ()) -> None:
        self.kind = kind
        positions, spellings = zip(*map(_spellings, parts), strict=True)
        may_tell = kind in _CONVENTIONS and (not usual or sum(map(len, spellings)) > 1)
        told = [_CONVENTIONS[kind](one) if may_tell else None for one in spellings]
        self.conventions = tuple(
            next((way for way in (own, *usual[at : at + 1], *told) if way is not None), None)
            for at, own in enumerate(told)
        )
        parsed = pl.concat(_parsed(one, kind, way) for one, way in zip(spellings, self.conventions, strict=True))
        value_of, firsts, prints = _distinct(fingerprints(parsed["words"]))
        pieces = np.split(value_of, np.cumsum([len(one) for one in spellings[:-1]], dtype=int))
        self.codes: Ints = np.concatenate(
            [np.append(piece, np.int32(MISSING))[at] for piece, at in zip(pieces, positions, strict=True)]
        )
        self.values = parsed if len(firsts) == len(parsed) else parsed[firsts]
        self.fingerprints = np.append(prints, 0)

    def followed_by(self, other: "Field", records: Ints) -> Self:
        """Return these records, and then some of another field with the same census, without parsing them again."""
        field, codes = object.__new__(type(self)), other.codes[records]
        values = pl.concat([self.values, other.values[codes[codes != MISSING]]])
        places = np.append(self.codes, len(self.values) + np.cumsum(codes != MISSING) - 1)
        field.codes, firsts, prints = _distinct(np.append(self.fingerprints[self.codes], other.fingerprints[codes]))
        field.values, field.fingerprints = values[places[firsts]], np.append(prints, 0)
        field.kind = self.kind
        if hasattr(self, "census"):
            field.census = self.census
        return field

    def count(self, uncounted: Bools) -> None:
        """Take the census of these very records."""
        counts = np.bincount(self.codes[(self.codes != MISSING) & ~uncounted], minlength=len(self.values))
        self.census = Census(self.kind, self.values, counts, self.conventions)

    def prepare(self) -> None:
        """Fill the caches, before several threads ask for them at once."""
        self._surprises, self._words, self.census.agreeing  # noqa: B018

    def sketches(self) -> Ints:
        return sketch_values(self._words)[self.codes]

    def words(self, records: Ints | slice = slice(None)) -> pl.Series:
        """Return the records' normalised values. A place gives the squares of two grids in which it lies."""
        return pl.Series(self.strings(records), dtype=pl.String).replace("", None)

    def strings(self, records: Ints | slice) -> Strings:
        """As `words`, with an empty text for a missing value."""
        codes = self.codes[records]
        return self._words.take(np.where(codes == MISSING, len(self.values), codes))

    def compare(self, first: Ints, second: Ints) -> dict[str, Floats]:
        """Return the features of record ``first[i]`` against ``second[i]``: NaN where a value is missing."""
        one, other = self.codes[first], self.codes[second]
        known = (one != MISSING) & (other != MISSING)
        differ = np.flatnonzero(known & (one != other))
        position, couples = pd.factorize(one[differ].astype(np.int64) * len(self.values) + other[differ])
        features = {}
        for name, values in self._measured(*np.divmod(couples, max(len(self.values), 1))).items():
            features[name] = np.where(known, np.float32(1), np.float32(np.nan))
            features[name][differ] = values[position]
        rarity = np.minimum(np.minimum(self._surprises[one], self._surprises[other]) / self.census.highest_surprise, 1)
        return features | {"rarity": rarity * np.square(np.square(features["similarity"]))}

    def agreement(self, similarity: Floats) -> Floats:
        """Return 0 for a similarity that unrelated values of this kind reach, rising to 1 for the same value."""
        return ramp(similarity, *self.census.agreeing)

    def surprise(self, first: Ints, second: Ints) -> Floats:
        """Return how rare the commoner of the two records' values is, in nats."""
        return np.minimum(self._surprises[self.codes[first]], self._surprises[self.codes[second]])

    @cached_property
    def _words(self) -> Strings:
        words = self.values["words"]
        if self.kind == Kind.PLACE:
            squares = (
                pl.format("{}_{}", *(pl.col(axis).round(digits) for axis in ("latitude", "longitude")))
                for digits in (0, 2)
            )
            words = self.values.select(pl.concat_str(squares, separator=" ")).to_series()
        return pa.concat_arrays([arrow(words), pa.array([""], pa.large_string())])

    @cached_property
    def _surprises(self) -> Floats:
        return np.append(self.census.surprises(self.fingerprints[:-1]), np.float32(1e-6))

    def _measured(self, one: Ints, other: Ints) -> dict[str, Floats]:
        if len(self.values) <= max(2 * len(one), FEW_VALUES):
            return self._measure(one, other)
        # Of very many values, only those compared are prepared, and then forgotten.
        places, own = pd.factorize(np.append(one, other))
        return self.census.measure(self.values[own])(*np.split(places, 2))

    @cached_property
    def _measure(self) -> measures.Measure:
        return self.census.measure(self.values)


def _spellings(values: pl.Series) -> tuple[Ints, pl.Series]:
    """Return each cell's place among the distinct spellings, and those."""
    if len(values) < 2:
        return np.arange(len(values)), values
    positions, firsts, _ = _distinct(fingerprints(values))
    return positions, values.gather(firsts)


def _distinct(prints: Ints) -> tuple[Ints, Ints, Ints]:
    """Return each fingerprint's place among the distinct ones or ``MISSING``, where each first comes, and those."""
    positions, known = np.full(len(prints), MISSING, np.int32), np.flatnonzero(prints)
    positions[known], found = pd.factorize(prints[known])
    # They are numbered as they first come, so a new one is where the highest number so far rises.
    highest = np.maximum.accumulate(np.append(MISSING, positions))
    return positions, np.flatnonzero(highest[1:] > highest[:-1]), found


def _parsed(spellings: pl.Series, kind: Kind, convention: bool | None) -> pl.DataFrame:
    """Return what the kind's measure reads, and ``words``, which is equal for equal values however spelt."""
    if kind == Kind.NUMBER:
        parts = parse_numbers(spellings, decimal_comma=convention).to_frame("number")
    elif kind == Kind.DATE:
        parts = parse_dates(spellings, day_first=convention, with_time=True)
        parts = parts.with_columns(pl.col("year").fill_null(bare_years(spellings)))
    elif kind == Kind.PLACE:
        parts = parse_places(spellings)
    elif kind == Kind.TEXT:
        # A decimal point is spelt out, or 1.5 mg would be 15 mg.
        spelt_out = spellings.str.replace_all(r"(^|\s)(\d+)\.(\d\d?)([\s\p{L}]|$)", "${1}${2}p${3}${4}")
        return normalise(spelt_out).to_frame("words")
    elif kind == Kind.CODE and spellings.str.ends_with(".0").any():
        # A column of whole numbers that has a blank is often saved as decimals.
        return normalise(spellings.str.replace(r"^(\d{3,})\.0$", "$1")).to_frame("words")
    else:
        return normalise(spellings).to_frame("words")
    plain = pl.concat_str(pl.exclude("second").cast(pl.String).str.strip_suffix(".0"), separator="_", ignore_nulls=True)
    if "second" in parts.columns and parts["second"].count():
        plain = pl.concat_str(plain, pl.col("second") // 60, separator=" at", ignore_nulls=True)
    if parts.to_series().has_nulls():
        plain = pl.when(pl.first().is_not_null()).then(plain).otherwise(normalise(spellings))
    return parts.with_columns(words=plain)
