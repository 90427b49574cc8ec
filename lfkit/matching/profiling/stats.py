"""What is counted once about a column, and then holds for any records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from lfkit.arrays import Floats, Ints
from lfkit.matching import constants as k
from lfkit.matching.profiling.kinds import WORDY, BuiltIn, ColumnKind, Comparer
from lfkit.similarity.hashing import Tally, fingerprints
from lfkit.similarity.sketches import SHARES, shared_bits, sketch_values
from lfkit.similarity.text import mean_words
from lfkit.tables.kinds import Kind, bare_years

RANDOM_PAIRS = 20_000


@dataclass(frozen=True, eq=False)
class ColumnStats:
    """A column's distinct values, as in `Field`, and how many records have each.

    ``conventions`` says for each table whether the day comes first or the decimal mark is a comma, if that is known.
    ``placeholders`` are the normalised values that stand for a blank, and ``blanked`` their spellings in this column.
    """

    reader: ColumnKind
    values: pl.DataFrame
    counts: Ints
    conventions: tuple[bool | None, ...]
    placeholders: frozenset[str]
    blanked: Sequence[str]

    def __getstate__(self) -> dict[str, Any]:
        # A kind may give any function, which pickle might not find again.
        return {name: value for name, value in vars(self).items() if name != "comparer"}

    @property
    def kind(self) -> Kind:
        return Kind(self.reader.like)

    @property
    def distinctions(self) -> Mapping[str, str]:
        """The features that are 0 where a telling detail differs, each with the phrase that says so."""
        return getattr(self.reader, "distinctions", {})

    @cached_property
    def subject(self) -> str | None:
        """What the values are, as far as that is known: a "name", "contact", "address", "birth" or "key"."""
        if known := getattr(self.reader, "subject", None):
            return str(known)
        if self.is_lifelong:
            return "birth"
        if self.chance * self.counts.sum() > k.FEWEST_ANCHORS:
            return None
        return "key" if self.kind == Kind.CODE else "name" if self.naming else None

    @cached_property
    def comparer(self) -> Comparer:
        return self.reader.comparer(self.values, self.counts)

    @cached_property
    def chance(self) -> float:
        """The chance that two records with a value have the same one."""
        known = float(self.counts.sum())
        return float(((self.counts * (self.counts - 1.0)).sum() + 1) / (known * (known - 1 + self._unseen) + 2))

    @cached_property
    def is_discrete(self) -> bool:
        """Whether these are dates or whole numbers, which are either the same or not."""
        return self.kind == Kind.DATE or (
            self.reader == BuiltIn(Kind.NUMBER) and (self.values["number"] % 1 == 0).all()
        )

    @property
    def is_person(self) -> bool:
        return getattr(self.reader, "holds", None) == "person"

    @cached_property
    def is_open_name(self) -> bool:
        """Whether these are names of which new ones keep turning up, unlike those of a firm's staff or of its tiers."""
        if self.kind != Kind.NAME:
            return False
        words = self.values["words"]
        # Given names are a nearly closed class, and yet far more varied than those of a firm's staff.
        if self.is_person and mean_words(words) < 1.5 and self.chance < k.VARIED_NAMES:
            return True
        single = words.filter(self.counts == 1).sort()
        common = pl.DataFrame({"words": words, "count": self.counts}).filter(pl.col("count") > k.COUNTED_COPIES)
        # A misspelling of a common value is no new name.
        some, usual = single.gather_every(len(single) // 200 + 1), common.top_k(200, by=["count", "words"])["words"]
        likeness = cdist(some.to_list(), usual.to_list(), scorer=OSA.normalized_similarity).max(axis=1, initial=0)
        new = len(single) * (likeness < k.MISSPELT).sum() / max(len(some), 1)
        return bool(new > k.OPEN_CLASS * len(self.counts))

    @cached_property
    def information(self) -> float:
        """How surprising it would be, in nats, for another record to have all the words of a typical value."""
        return float(
            -np.log(self.chance) + np.log(len(self.values) + 1) * min(mean_words(self.values["words"]) - 1, 1.5)
        )

    @cached_property
    def naming(self) -> float:
        """How much the values look like what a thing is called: they are words, varied, and not long."""
        is_wordy = self.kind in WORDY
        length = mean_words(self.values["words"])
        return float(is_wordy * np.log(len(self.values) + 1) / max(length / 12, 1))

    @cached_property
    def is_year(self) -> bool:
        if self.kind != Kind.NUMBER:
            return False
        years = bare_years(self.values["words"]).is_not_null().to_numpy()
        return bool(years @ self.counts > 0.8 * self.counts.sum())

    @property
    def is_personal(self) -> bool:
        """Whether the column tells a household's members apart, and so counts even if it never agrees."""
        return self.is_open_name or self.is_lifelong

    @cached_property
    def is_stamp(self) -> bool:
        """Whether these look made by a machine for each row: times of day, keys or counters, hardly ever repeated."""
        words = self.values["words"]
        if len(words) < k.UNREPEATED * self.counts.sum() or words.is_empty():
            return False
        if self.reader == BuiltIn(Kind.NUMBER):
            return self.is_discrete and not self.is_year
        is_keyed = words.str.contains(r"\d").all() and words.str.contains("[a-z]").sum() > len(words) / 2
        return (self.kind == Kind.DATE and words.str.contains(" at").any()) or (self.kind == Kind.CODE and is_keyed)

    @cached_property
    def is_lifelong(self) -> bool:
        """Whether these are dates over more years than a system keeps records for, and so are about the things."""
        if not isinstance(self.reader, BuiltIn):
            return False  # its parts may have any names
        years = self.values.get_column("year", default=pl.Series(dtype=pl.Int16)).drop_nulls().to_numpy()
        return bool(len(years) and np.ptp(np.quantile(years, [0.05, 0.95])) > k.LIFETIME)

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

    def _draw(self, size: int) -> Ints:
        """Return the values of random records, whatever their order."""
        order = np.argsort(fingerprints(self.values["words"]))
        return np.random.default_rng(0).choice(np.repeat(order, self.counts[order]), size)

    def _surprise(self, counts: Ints) -> Floats:
        return np.log(self.possible / np.maximum(counts, 1)).astype(np.float32)

    @cached_property
    def possible(self) -> float:
        """The number of records among which a value's rarity is judged."""
        return float(self.counts.sum() + 1.5 + self._unseen)

    @cached_property
    def _unseen(self) -> float:
        """A few rows can't show how rare a value is. The longer the values, the more are taken to exist unseen."""
        letters = self.values["words"].str.len_chars().to_numpy() @ self.counts / max(self.counts.sum(), 1)
        return float(min((letters * max(len(self.values) - 1, 0) / 2) ** 2, k.UNSEEN_RECORDS))

    @cached_property
    def _tally(self) -> Tally:
        return Tally.of(fingerprints(self.values["words"]), self.counts)
