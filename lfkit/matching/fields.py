"""A column of one table, or a pair of columns of two, encoded for comparison."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Bools, Floats, Ints
from lfkit.learning.odds import ramp
from lfkit.similarity import measures
from lfkit.similarity.text import normalise
from lfkit.tables.kinds import Kind, bare_years, find_kind
from lfkit.tables.parsing import day_first, decimal_comma, parse_dates, parse_numbers, parse_places

MISSING = -1
UNSEEN_RECORDS = 300

# The similarities at which a column starts to agree, and agrees fully.
_AGREEMENT = {
    Kind.TEXT: (0.05, 0.7),
    Kind.LIST: (0.05, 0.6),
    Kind.NAME: (0.35, 0.95),
    Kind.CODE: (0.6, 1.0),
    Kind.NUMBER: (0.3, 1.0),
    Kind.DATE: (0.4, 1.0),
    Kind.PLACE: (0.3, 0.7),
}


class Field:
    """Each record's value as a position in ``words``, the distinct normalised values, or ``MISSING``."""

    def __init__(self, sides: Sequence[pl.Series], kind: Kind | None = None) -> None:
        self.kind = kind or find_kind(pl.concat(sides))
        positions, spellings = zip(*map(_distinct, sides), strict=True)
        parsed = pl.concat(_parsed(one, self.kind, spellings[::-1][side]) for side, one in enumerate(spellings))
        same_value = np.append(_distinct(parsed["words"])[0], np.int32(MISSING))
        offsets = (0, len(spellings[0]))
        shifted = [
            np.where(at == MISSING, MISSING, at + offset) for at, offset in zip(positions, offsets, strict=False)
        ]
        self.codes: Ints = same_value[np.concatenate(shifted)]
        self.values = parsed.filter(pl.col("words").is_first_distinct() & pl.col("words").is_not_null())

    def arrange(self, order: Ints, uncounted: Bools) -> None:
        """Put the records in their final order, and count how many have each value."""
        self.codes = self.codes[order]
        self.counts = np.bincount(self.codes[(self.codes != MISSING) & ~uncounted], minlength=len(self.values))

    def words(self) -> pl.Series:
        """Return each record's normalised value. A place gives the squares of two grids in which it lies."""
        words = self.values["words"]
        if self.kind == Kind.PLACE:
            squares = (
                pl.format("{}_{}", *(pl.col(axis).round(digits) for axis in ("latitude", "longitude")))
                for digits in (0, 2)
            )
            words = self.values.select(pl.concat_str(squares, separator=" ")).to_series()
        return words.extend_constant(None, 1).gather(self.codes)

    @cached_property
    def chance(self) -> float:
        """The chance that two records with a value have the same one."""
        known = float(self.counts.sum())
        return float(((self.counts * (self.counts - 1.0)).sum() + 1) / (known * (known - 1 + self._unseen) + 2))

    def compare(self, first: Ints, second: Ints) -> dict[str, Floats]:
        """Return the features of record ``first[i]`` against ``second[i]``: NaN where a value is missing."""
        one, other = self.codes[first], self.codes[second]
        known = (one != MISSING) & (other != MISSING)
        differ = np.flatnonzero(known & (one != other))
        position, distinct = pd.factorize(one[differ].astype(np.int64) * len(self.values) + other[differ])
        features = {}
        for name, values in self._measure(*np.divmod(distinct, max(len(self.values), 1))).items():
            features[name] = np.where(known, np.float32(1), np.float32(np.nan))
            features[name][differ] = values[position]
        rarity = self.surprise(first, second) / self._surprises.max()
        return features | {"rarity": rarity * np.square(np.square(features["similarity"]))}

    def agreement(self, similarity: Floats) -> Floats:
        """Return 0 for a similarity that unrelated values of this kind reach, rising to 1 for the same value."""
        return ramp(similarity, *self._agreeing)

    @cached_property
    def _agreeing(self) -> tuple[float, float]:
        """Where all values look alike, as addresses of one domain do, it takes more to agree."""
        low, high = _AGREEMENT[self.kind]
        if self.kind not in (Kind.NAME, Kind.CODE) or len(self.values) < 30:
            return low, high
        one, other = np.random.default_rng(0).choice(self.codes[self.codes != MISSING], (2, 300))
        unrelated = self._measure(one[one != other], other[one != other])["similarity"]
        low = max(low, min(float(np.quantile(unrelated, 0.9)), 0.95)) if len(unrelated) >= 30 else low
        return low, max(high, (1 + low) / 2)

    def surprise(self, first: Ints, second: Ints) -> Floats:
        """Return how rare the commoner of the two records' values is, in nats."""
        return np.minimum(self._surprises[self.codes[first]], self._surprises[self.codes[second]])

    @property
    def is_discrete(self) -> bool:
        """Whether these are dates or whole numbers, which are either the same or not."""
        return self.kind == Kind.DATE or (self.kind == Kind.NUMBER and (self.values["number"] % 1 == 0).all())

    @cached_property
    def is_year(self) -> bool:
        if self.kind != Kind.NUMBER:
            return False
        years = bare_years(self.values["words"]).is_not_null().to_numpy()
        return bool(years @ self.counts > 0.8 * self.counts.sum())

    @cached_property
    def _unseen(self) -> float:
        """A few rows can't show how rare a value is. The longer the values, the more are taken to exist unseen."""
        letters = self.values["words"].str.len_chars().to_numpy() @ self.counts / max(self.counts.sum(), 1)
        return float(min((letters * max(len(self.values) - 1, 0) / 2) ** 2, UNSEEN_RECORDS))

    @cached_property
    def _surprises(self) -> Floats:
        # The last entry is read for a missing value.
        surprises = np.log((self.counts.sum() + 1.5 + self._unseen) / np.maximum(self.counts, 1))
        return np.append(surprises, 1e-6).astype(np.float32)

    @cached_property
    def fingerprints(self) -> Ints:
        """A number for each record's value that is comparable across columns, or 0 if it is missing."""
        return np.append(self.values["words"].hash().to_numpy(), np.uint64(0))[self.codes]

    @cached_property
    def _measure(self) -> measures.Measure:
        match self.kind:
            case Kind.NAME:
                return measures.Naming(self.values["words"])
            case Kind.CODE:
                return measures.Spelling(self.values["words"])
            case Kind.TEXT:
                return measures.Wording(self.values["words"], self.counts)
            case Kind.LIST:
                return measures.Wording(self.values["words"].str.split(" ").list.sort().list.join(" "), self.counts)
            case Kind.NUMBER:
                return measures.Magnitude(self.values["number"].to_numpy(), self.counts)
            case Kind.DATE:
                return measures.Calendar(self.values)
            case Kind.PLACE:
                return measures.Distance(self.values)


def _distinct(values: pl.Series) -> tuple[Ints, pl.Series]:
    """Return each value's position among the distinct ones, and those in the order in which they first come."""
    encoded = values.rechunk().to_arrow().dictionary_encode()
    return encoded.indices.fill_null(MISSING).to_numpy(), pl.Series(encoded.dictionary, dtype=pl.String)


def _parsed(spellings: pl.Series, kind: Kind, other_table: pl.Series) -> pl.DataFrame:
    """Return what the kind's measure reads, and ``words``, which is equal for equal values however spelt.

    Each table may spell dates and numbers in its own way. The other table decides only where this one can't tell.
    """
    if kind == Kind.NUMBER:
        parts = parse_numbers(spellings, decimal_comma=_either(decimal_comma, spellings, other_table)).to_frame(
            "number"
        )
    elif kind == Kind.DATE:
        parts = parse_dates(spellings, day_first=_either(day_first, spellings, other_table))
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


def _either(tell: Callable[[pl.Series], bool | None], own: pl.Series, other: pl.Series) -> bool | None:
    if own is other:
        return None  # one table, which the parser judges for itself
    told = tell(own)
    return tell(other) if told is None else told
