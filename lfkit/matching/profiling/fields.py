"""A column of one table, or a pair of columns of two, encoded for comparison."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
import pyarrow as pa

from lfkit.arrays import Bools, Floats, Ints
from lfkit.errors import InputError
from lfkit.matching.profiling.kinds import BuiltIn, ColumnKind
from lfkit.matching.profiling.stats import ColumnStats
from lfkit.similarity import measures
from lfkit.similarity.hashing import Strings, arrow, distinct, fingerprints, texts_of, utf8
from lfkit.similarity.sketches import sketch_values
from lfkit.tables.kinds import Kind

MISSING = -1
FEW_VALUES = 60_000


class Field:
    """Each record's value as a position in ``values``, the distinct parsed ones, or ``MISSING``.

    Each of the ``parts`` may spell dates and numbers in its own way. Where one can't tell, its ``usual`` way decides,
    or else the other parts'. Values among the ``placeholders`` are missing. ``fingerprints`` has for each code a
    number that is comparable across columns and tables, and last a 0 for ``MISSING``.
    """

    stats: ColumnStats

    def __init__(
        self,
        parts: Sequence[pl.Series],
        reader: ColumnKind,
        placeholders: frozenset[str] = frozenset(),
        usual: Sequence[bool | None] = (),
    ) -> None:
        self.reader, self.kind, self.placeholders = reader, Kind.named(reader.like), placeholders
        positions, spellings = zip(*map(_spellings, parts), strict=True)
        self.conventions = _conventions(reader, spellings, usual)
        parsed = pl.concat(_parsed(reader, *side) for side in zip(spellings, self.conventions, strict=True))
        prints = fingerprints(parsed["words"])
        is_filler = np.isin(prints, fingerprints(pl.Series(list(placeholders))) if placeholders else ())
        self.blanked: list[str] = sorted(pl.concat(spellings).filter(is_filler)) if is_filler.any() else []
        value_of, firsts = distinct(prints * ~is_filler)
        pieces = np.split(value_of, np.cumsum([len(one) for one in spellings[:-1]], dtype=int))
        self.codes: Ints = np.concatenate(
            [np.append(piece, np.int32(MISSING))[at] for piece, at in zip(pieces, positions, strict=True)]
        )
        self.values = parsed if len(firsts) == len(parsed) else parsed[firsts]
        self.fingerprints = np.append(prints[firsts], 0)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_measure"}

    @classmethod
    def by(cls, stats: ColumnStats, parts: Sequence[pl.Series]) -> Self:
        """Encode other records of a column that has been counted."""
        field = cls(parts, stats.reader, stats.placeholders, stats.conventions)
        field.stats = stats
        return field

    def followed_by(self, other: "Field", records: Ints) -> Self:
        """Return these records, and then some of another field with the same statistics, without parsing them again."""
        field, codes = object.__new__(type(self)), other.codes[records]
        prints, n_own = np.append(self.fingerprints[:-1], other.fingerprints[codes]), len(self.values)
        places, firsts = distinct(prints)
        field.codes, field.fingerprints = np.append(self.codes, places[n_own:]), np.append(prints[firsts], 0)
        field.values = self.values.vstack(other.values[codes[firsts[n_own:] - n_own]])
        field.reader, field.kind = self.reader, self.kind
        if hasattr(self, "stats"):
            field.stats = self.stats
        return field

    def count(self, uncounted: Bools) -> None:
        """Count the values of these very records."""
        counts = np.bincount(self.codes[(self.codes != MISSING) & ~uncounted], minlength=len(self.values))
        self.stats = ColumnStats(self.reader, self.values, counts, self.conventions, self.placeholders, self.blanked)
        for cached in ("_surprises", "_measure"):
            vars(self).pop(cached, None)

    def prepare(self) -> None:
        """Fill the caches, before several threads ask for them at once."""
        self._surprises, self._words, self.stats.comparer if isinstance(self.reader, BuiltIn) else self._measure

    def value_sketches(self) -> Ints:
        """Return a sketch for each code, and last an empty one for ``MISSING``."""
        return sketch_values(self._words)

    def words(self, records: Ints | slice = slice(None)) -> pl.Series:
        """Return the records' normalised values. A place gives the squares of two grids in which it lies."""
        return texts_of(*utf8(self.strings(records)))

    def value_words(self) -> pl.Series:
        """As `words`, for the distinct values."""
        return pl.Series(self._words[:-1], dtype=pl.String)

    def strings(self, records: Ints | slice) -> Strings:
        """As `words`, with an empty text for a missing value."""
        codes = self.codes[records]
        return self._words.take(np.where(codes == MISSING, len(self.values), codes))

    def compare(self, first: Ints, second: Ints) -> dict[str, Floats]:
        """Return the features of record ``first[i]`` against ``second[i]``: NaN where a value is missing."""
        one, other = self.codes[first], self.codes[second]
        known = (one != MISSING) & (other != MISSING)
        differ = np.flatnonzero(known & (one != other))
        position, firsts = distinct(one[differ].astype(np.int64) << 32 | other[differ])
        features = {}
        for name, values in self._measured(one[differ[firsts]], other[differ[firsts]]).items():
            features[name] = np.where(known, np.float32(1), np.float32(np.nan))
            features[name][differ] = values[position]
        rarity = np.minimum(np.minimum(self._surprises[one], self._surprises[other]) / self.stats.highest_surprise, 1)
        return features | {"rarity": rarity * np.square(np.square(features["similarity"]))}

    def surprise(self, first: Ints, second: Ints) -> Floats:
        """Return how rare the commoner of the two records' values is, in nats."""
        return np.minimum(self._surprises[self.codes[first]], self._surprises[self.codes[second]])

    @cached_property
    def _words(self) -> Strings:
        words = self.values.get_column("text", default=self.values["words"])
        if self.kind == Kind.PLACE and isinstance(self.reader, BuiltIn):
            squares = (
                pl.format("{}_{}", *(pl.col(axis).round(digits) for axis in ("latitude", "longitude")))
                for digits in (0, 2)
            )
            words = self.values.select(pl.concat_str(squares, separator=" ")).to_series()
        return pa.concat_arrays([arrow(words), pa.array([""], pa.large_string())])

    @cached_property
    def _surprises(self) -> Floats:
        return np.append(self.stats.surprises(self.fingerprints[:-1]), np.float32(1e-6))

    def _measured(self, one: Ints, other: Ints) -> dict[str, Floats]:
        if len(self.values) <= max(2 * len(one), FEW_VALUES) or not isinstance(self.reader, BuiltIn):
            return self._measure(one, other)
        # Of very many values, only those compared are prepared, and then forgotten.
        places, firsts = distinct((both := np.append(one, other)).astype(np.int64) + 1)
        return self.stats.comparer(self.values[both[firsts]])(places[: len(one)], places[len(one) :])

    @cached_property
    def _measure(self) -> measures.Measure:
        return self.stats.comparer(self.values)


def row_prints(fields: Iterable[Field], size: int) -> Ints:
    """Return a number for each record that is equal where all these fields are, and 0 where all are blank."""
    prints = np.zeros(size, np.int64)
    for field in fields:
        prints = prints * 0x2545F4914F6CDD1D + field.fingerprints[field.codes]
    return prints


def _spellings(values: pl.Series) -> tuple[Ints, pl.Series]:
    """Return each cell's place among the distinct spellings, and those."""
    if len(values) < 2:
        return np.arange(len(values)) - values.null_count(), values.drop_nulls()
    # These hashes are quicker than fingerprints, and need not last.
    is_filled = (values.str.len_bytes().fill_null(0) > 0).to_numpy()
    positions, firsts = distinct(values.hash().to_numpy().view(np.int64) * is_filled)
    return positions, values.gather(firsts)


def _conventions(
    reader: ColumnKind, spellings: Sequence[pl.Series], usual: Sequence[bool | None]
) -> tuple[bool | None, ...]:
    may_tell = not usual or sum(map(len, spellings)) > 1
    told = [reader.convention_of(one) if may_tell and isinstance(reader, BuiltIn) else None for one in spellings]
    return tuple(
        next((way for way in (own, *usual[at : at + 1], *told) if way is not None), None) for at, own in enumerate(told)
    )


def _parsed(reader: ColumnKind, spellings: pl.Series, convention: bool | None) -> pl.DataFrame:
    parsed = (replace(reader, convention=convention) if isinstance(reader, BuiltIn) else reader).parse(spellings)
    if not isinstance(parsed, pl.DataFrame) or "words" not in parsed.columns or len(parsed) != len(spellings):
        raise InputError(f"{type(reader).__name__}.parse must give a polars frame of words, with a row for each cell")
    return parsed
