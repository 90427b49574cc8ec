"""What is counted once about a column, and then holds for any records."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from lfkit.arrays import Floats, Ints
from lfkit.similarity import measures
from lfkit.similarity.hashing import Tally, arrow, fingerprints
from lfkit.similarity.sketches import SHARES, shared_bits, sketch_values
from lfkit.similarity.text import mean_words
from lfkit.similarity.tokens import Vocabulary
from lfkit.tables.kinds import Kind, bare_years

UNSEEN_RECORDS = 300
RANDOM_PAIRS = 20_000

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


@dataclass(frozen=True, eq=False)
class Census:
    """A column's distinct values, as in `Field`, and how many records have each.

    ``conventions`` says for each table whether the day comes first or the decimal mark is a comma, if that is known.
    """

    kind: Kind
    values: pl.DataFrame
    counts: Ints
    conventions: tuple[bool | None, ...] = ()

    @cached_property
    def chance(self) -> float:
        """The chance that two records with a value have the same one."""
        known = float(self.counts.sum())
        return float(((self.counts * (self.counts - 1.0)).sum() + 1) / (known * (known - 1 + self._unseen) + 2))

    @cached_property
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
    def agreeing(self) -> tuple[float, float]:
        """Where agreement starts and is full. If all values look alike, as one domain's addresses do, it takes more."""
        low, high = _AGREEMENT[self.kind]
        if self.kind not in (Kind.NAME, Kind.CODE) or len(self.values) < 30:
            return low, high
        drawn = self._draw(600)
        one = np.flatnonzero(drawn[:300] != drawn[300:])
        unrelated = self.measure(self.values[drawn])(one, one + 300)["similarity"]
        low = max(low, min(float(np.quantile(unrelated, 0.9)), 0.95)) if len(unrelated) >= 30 else low
        return low, max(high, (1 + low) / 2)

    @cached_property
    def sketch_weights(self) -> Floats:
        """How surprising each likeness of two sketches is, in nats, or 0 if unrelated values often reach it."""
        if not self.counts.any():
            return np.zeros(SHARES.shape, np.float32)
        one, other = np.split(sketch_values(self.values["words"])[self._draw(2 * RANDOM_PAIRS)], 2)
        unrelated = np.sort(SHARES[shared_bits(one, other)])
        chance = (RANDOM_PAIRS + 1 - np.searchsorted(unrelated, SHARES)) / RANDOM_PAIRS
        chance = np.where(SHARES < 1, np.maximum(chance, self.chance), self.chance)
        return np.where((chance < 0.03) | (SHARES == 1), -np.log(chance), 0).astype(np.float32)

    @cached_property
    def highest_surprise(self) -> float:
        return float(self._surprise(self.counts).max(initial=1e-6))

    def surprises(self, prints: Ints) -> Floats:
        """Return how rare the values with these fingerprints are, in nats."""
        return self._surprise(self._tally(prints))

    def measure(self, values: pl.DataFrame) -> measures.Measure:
        """Return what compares these values, by their positions."""
        match self.kind:
            case Kind.NAME:
                return measures.Naming(arrow(values["words"]))
            case Kind.CODE:
                return measures.Spelling(arrow(values["words"]))
            case Kind.TEXT | Kind.LIST:
                return measures.Wording(arrow(self._wording(values)), self._vocabulary, short=self._is_short)
            case Kind.NUMBER:
                return measures.Magnitude(values["number"].to_numpy(), self._scale)
            case Kind.DATE:
                return measures.Calendar(values)
            case Kind.PLACE:
                return measures.Distance(values)

    def _draw(self, size: int) -> Ints:
        """Return the values of random records, whatever their order."""
        order = np.argsort(fingerprints(self.values["words"]))
        return np.random.default_rng(0).choice(np.repeat(order, self.counts[order]), size)

    def _surprise(self, counts: Ints) -> Floats:
        return np.log(self._possible / np.maximum(counts, 1)).astype(np.float32)

    def _wording(self, values: pl.DataFrame) -> pl.Series:
        words = values["words"]
        return words.str.split(" ").list.sort().list.join(" ") if self.kind == Kind.LIST else words

    @cached_property
    def _possible(self) -> float:
        return float(self.counts.sum() + 1.5 + self._unseen)

    @cached_property
    def _unseen(self) -> float:
        """A few rows can't show how rare a value is. The longer the values, the more are taken to exist unseen."""
        letters = self.values["words"].str.len_chars().to_numpy() @ self.counts / max(self.counts.sum(), 1)
        return float(min((letters * max(len(self.values) - 1, 0) / 2) ** 2, UNSEEN_RECORDS))

    @cached_property
    def _tally(self) -> Tally:
        return Tally.of(fingerprints(self.values["words"]), self.counts)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary.of(self._wording(self.values), words=True, triples=True, counts=self.counts)

    @cached_property
    def _is_short(self) -> bool:
        return mean_words(self.values["words"]) < 5

    @cached_property
    def _scale(self) -> measures.Scale:
        return measures.Scale(self.values["number"].to_numpy(), self.counts)
