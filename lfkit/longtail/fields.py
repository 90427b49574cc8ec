"""A property whose cells may hold several values, of which the best pair counts."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from lfkit.arrays import Floats, Ints
from lfkit.learning.odds import ramp
from lfkit.longtail.cells import SEPARATOR, once_each, rejoin, split
from lfkit.longtail.labels import LabelMeasure, begins, spread
from lfkit.matching.profiling.fields import MISSING, Field
from lfkit.parallel import in_chunks
from lfkit.similarity import measures
from lfkit.similarity.hashing import fingerprints
from lfkit.similarity.text import normalise, squash
from lfkit.similarity.tokens import Vocabulary
from lfkit.tables.kinds import Kind
from lfkit.tables.parsing import parse_places

SMALL_COUNT = 1000  # whole numbers that mostly stay below this rank or count things, and are equal or not
_CELLS_AT_ONCE = 20_000
_AGREEMENT = {Kind.NUMBER: (0.4, 1.0), Kind.DATE: (0.3, 1.0), Kind.PLACE: (0.3, 0.7)}


class WebField(Field):
    """A `Field` of cleaned cells. Those of the kind "name" are label keys.

    What is rare is counted among the ``usual`` values, which are by default its own.
    """

    def __init__(self, sides: Sequence[pl.Series], kind: Kind, usual: pl.Series | None = None) -> None:
        self.kind, cells = kind, pl.concat(sides)
        if kind in (Kind.TEXT, Kind.CODE, Kind.LIST):
            cells = once_each(_normalised, cells)
        distinct = cells.drop_nulls().unique().sort()
        self.codes = (cells.rank("dense").cast(pl.Int32) - 1).fill_null(MISSING).to_numpy()
        self.values = distinct.str.replace_all(SEPARATOR, " ", literal=True).to_frame("words")
        self.fingerprints = np.append(fingerprints(self.values["words"]), 0)
        if kind == Kind.PLACE:
            self.values = self.values.hstack(parse_places(distinct))
        lists = distinct.str.split(SEPARATOR)
        self._sizes = lists.list.len().to_numpy().astype(np.int64)
        self._parts = lists.explode().drop_nulls()
        self.usual = self._parts.unique().sort() if usual is None else usual

    def prepare(self) -> None:
        self._surprises, self._words, self._measure  # noqa: B018

    def agreement(self, similarity: Floats) -> Floats:
        return ramp(similarity, *_AGREEMENT.get(self.kind, (0.2, 0.9)))

    def _measured(self, one: Ints, other: Ints) -> dict[str, Floats]:
        return self._measure(one, other)

    @cached_property
    def _measure(self) -> measures.Measure:
        distinct, parts = self._parts.unique().sort(), self._parts.rank("dense").to_numpy().astype(np.int64) - 1
        measure, starts = _MEASURES[self.kind](distinct, self.usual), np.cumsum(self._sizes) - self._sizes

        def best(first: Ints, second: Ints) -> dict[str, Floats]:
            counts = self._sizes[first] * self._sizes[second]
            pair, place = spread(counts)
            one, other = np.divmod(place, self._sizes[second][pair])
            found = measure(parts[starts[first][pair] + one], parts[starts[second][pair] + other])
            if self.kind == Kind.LIST:
                shared = np.bincount(pair, found["similarity"], len(first))
                return {"similarity": shared / np.minimum(self._sizes[first], self._sizes[second])}
            chosen = np.lexsort((-found["similarity"], pair))[np.cumsum(counts) - counts]
            return {name: values[chosen] for name, values in found.items()}

        def in_parts(first: Ints, second: Ints) -> dict[str, Floats]:
            found = in_chunks(lambda chunk: best(first[chunk], second[chunk]), len(first), _CELLS_AT_ONCE)
            return {name: np.concatenate([part[name] for part in found]) for name in found[0]}

        return in_parts


def _normalised(cells: pl.Series) -> pl.Series:
    values = split(cells)
    return rejoin(values.with_columns(normalise(values["value"])), len(cells))


def _texts(values: pl.Series, usual: pl.Series) -> measures.Measure:
    """A value that the other holds, as "Red Sox" is held by "Boston Red Sox", or that abbreviates it, is equal."""
    sets = Vocabulary.of(usual, words=False, triples=True).sets(values)
    words = Vocabulary.of(usual, words=True, triples=False).sets(values)
    initials = values.str.replace_all(r"(\S)\S* ?", "$1")
    is_phrase, is_short = initials.str.len_chars().to_numpy() > 1, values.str.len_chars().to_numpy() <= 4

    def measure(first: Ints, second: Ints) -> dict[str, Floats]:
        letters, held = sets.overlap(first, second), words.overlap(first, second)
        similarity = np.fmax(letters.containment * 0.85, held.containment * 0.9 + held.cosine * 0.1)
        for short, long in [(first, second), (second, first)]:
            stands_for = begins(initials.gather(long), values.gather(short)) & is_phrase[long] & is_short[short]
            similarity = np.fmax(similarity, 0.9 * stands_for)
        return {"similarity": similarity}

    return measure


def _codes(values: pl.Series, _: pl.Series) -> measures.Measure:
    codes = squash(values).rank("dense").to_numpy()
    return lambda first, second: {"similarity": (codes[first] == codes[second]).astype(np.float32)}


def _numbers(values: pl.Series, usual: pl.Series) -> measures.Measure:
    numbers, seen = values.cast(pl.Float64).to_numpy(), usual.cast(pl.Float64).to_numpy()
    counted = len(seen) and (seen % 1 == 0).all() and np.quantile(seen, 0.9) < SMALL_COUNT

    def measure(first: Ints, second: Ints) -> dict[str, Floats]:
        one, other = numbers[first], numbers[second]
        ratio = np.maximum(1 - np.abs(one - other) / np.maximum(np.maximum(np.abs(one), np.abs(other)), 1e-300), 0)
        return {"similarity": np.where(counted and one != other, 0.6 * ratio, ratio)}

    return measure


def _dates(values: pl.Series, _: pl.Series) -> measures.Measure:
    """Dates are equal if they agree as far as both go."""
    parts = values.str.extract_groups(r"^(-?\d+)-?(\d+)?-?(\d+)?").struct.unnest().cast(pl.Float32).to_numpy()

    def measure(first: Ints, second: Ints) -> dict[str, Floats]:
        years, months, days = np.nan_to_num(np.abs(parts[first] - parts[second])).T
        near = np.where(years > 0, 0.65 / (1 + years / 4), measures.IN_DOUBT)
        return {"similarity": np.where(years + months + days == 0, 1, near)}

    return measure


_MEASURES: dict[Kind, Callable[[pl.Series, pl.Series], measures.Measure]] = {
    Kind.NAME: LabelMeasure,
    Kind.TEXT: _texts,
    Kind.LIST: _codes,
    Kind.CODE: _codes,
    Kind.NUMBER: _numbers,
    Kind.DATE: _dates,
    Kind.PLACE: lambda values, _: measures.Distance(parse_places(values)),
}
