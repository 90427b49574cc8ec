"""The kinds of a knowledge base's properties. A cell may hold several values, of which the best pair counts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from lfkit.arrays import Floats, Ints
from lfkit.learning.odds import ramp
from lfkit.longtail.comparing.labels import LabelMeasure, begins, spread
from lfkit.longtail.reading.cells import SEPARATOR, rejoin, split
from lfkit.matching.profiling.kinds import Comparer
from lfkit.parallel import in_chunks
from lfkit.similarity import measures
from lfkit.similarity.text import normalise, squash
from lfkit.similarity.tokens import Vocabulary
from lfkit.tables.kinds import Kind
from lfkit.tables.parsing import parse_places

SMALL_COUNT = 1000  # whole numbers that mostly stay below this rank or count things, and are equal or not
_CELLS_AT_ONCE = 20_000
_AGREEMENT = {Kind.NUMBER: (0.4, 1.0), Kind.DATE: (0.3, 1.0), Kind.PLACE: (0.3, 0.7)}


@dataclass(frozen=True)
class WebKind:
    """A `lfkit.ColumnKind` for cleaned cells. Those of the kind "name" are label keys."""

    like: Kind

    def parse(self, cells: pl.Series) -> pl.DataFrame:
        if self.like in (Kind.TEXT, Kind.CODE, Kind.LIST):
            cells = _normalised(cells)
        # A double space keeps "a|b" apart from "a b".
        parsed = pl.DataFrame({"cell": cells, "words": cells.str.replace_all(SEPARATOR, "  ", literal=True)})
        return parsed.hstack(parse_places(cells)) if self.like == Kind.PLACE else parsed

    def comparer(self, values: pl.DataFrame, counts: Ints) -> Comparer:
        return partial(self._measure, usual=values["cell"].str.split(SEPARATOR).explode().drop_nulls().unique().sort())

    def _measure(self, values: pl.DataFrame, usual: pl.Series) -> measures.Measure:
        lists = values["cell"].str.split(SEPARATOR)
        sizes, each = lists.list.len().to_numpy().astype(np.int64), lists.explode().drop_nulls()
        distinct, parts = each.unique().sort(), each.rank("dense").to_numpy().astype(np.int64) - 1
        measure, starts = _MEASURES[self.like](distinct, usual), np.cumsum(sizes) - sizes

        def best(first: Ints, second: Ints) -> dict[str, Floats]:
            counts = sizes[first] * sizes[second]
            pair, place = spread(counts)
            one, other = np.divmod(place, sizes[second][pair])
            found = measure(parts[starts[first][pair] + one], parts[starts[second][pair] + other])
            if self.like == Kind.LIST:
                shared = np.bincount(pair, found["similarity"], len(first))
                return {"similarity": shared / np.minimum(sizes[first], sizes[second])}
            chosen = np.lexsort((-found["similarity"], pair))[np.cumsum(counts) - counts]
            return {name: values[chosen] for name, values in found.items()}

        def in_parts(first: Ints, second: Ints) -> dict[str, Floats]:
            found = in_chunks(lambda chunk: best(first[chunk], second[chunk]), len(first), _CELLS_AT_ONCE)
            return {name: np.concatenate([part[name] for part in found]) for name in found[0]}

        return in_parts


def agreement(kind: Kind, similarity: Floats) -> Floats:
    """Return 0 for a similarity that unrelated values of this kind reach, rising to 1 for the same value."""
    return ramp(similarity, *_AGREEMENT.get(kind, (0.2, 0.9)))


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
