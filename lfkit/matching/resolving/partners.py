"""How many partners a record may have, and how its candidates compete for it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from lfkit.arrays import Bools, Floats, Ints
from lfkit.errors import InputError
from lfkit.learning.odds import CERTAIN, belief_of, log_odds
from lfkit.matching.pairs import best_of
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.clustering import cluster
from lfkit.similarity.hashing import fingerprints
from lfkit.tables.frames import as_text

PARTNERS = ("1:1", "1:n", "n:1", "n:n")
HOPELESS = -12.0
TOGETHER, APART = 3.0, -1.0  # the log-odds that a pair gains inside a cluster, and between two


@dataclass(frozen=True)
class Rivalry:
    """The limit on partners. "1:n" lets a left record have many partners, and a right record one.

    In one table, ``sources`` gives each record's duplicate-free source from the column ``source``, or -1.
    """

    sides: tuple[range, range]
    partners: str = "n:n"
    source: str | None = None
    sources: Ints | None = None
    estimated: bool = False
    complete: Bools | None = None  # as in `Records`, for a sample

    def __post_init__(self) -> None:
        if self.partners not in PARTNERS:
            raise InputError(f"partners must be one of {', '.join(PARTNERS)}; got {self.partners!r}")

    @property
    def size(self) -> int:
        return self.sides[1].stop

    @property
    def one_table(self) -> bool:
        return self.sides[0] == self.sides[1]

    def over(self, records: Records) -> Self:
        """Return the same limit for other records."""
        limit = self.among(records.sides, *([] if self.source is None else source_prints(records, self.source)))
        return limit if records.complete.all() else replace(limit, complete=records.complete)

    def among(self, sides: tuple[range, range], sources: Ints | None = None, texts: Ints | None = None) -> Self:
        """As `over`, from the records' `source_prints` if there is a source."""
        if sources is None or texts is None:
            return replace(self, sides=sides, complete=None)
        # A guess must not part two rows that are the same in every column.
        free = (sources == 0) | (self.estimated & pd.Index(texts).duplicated())
        return replace(self, sides=sides, complete=None, sources=np.where(free, -1, pd.factorize(sources)[0]))

    def limited(self, first: Ints, second: Ints) -> list[Ints]:
        """Return, for each side that allows one partner only, the place for which each pair competes."""
        if self.sources is None:
            return [(first, second)[side] for side in self._single_sides]
        n_sources = self.sources.max(initial=0) + 1
        ends, others = np.concatenate([first, second]), self.sources[np.concatenate([second, first])]
        places = np.where(others < 0, -1 - np.arange(len(ends)), ends.astype(np.int64) * n_sources + others)
        return np.split(np.unique(places, return_inverse=True)[1], 2)

    def forbidden(self, first: Ints, second: Ints) -> Bools:
        if self.sources is None:
            return np.zeros(len(first), bool)
        return np.asarray((self.sources[first] == self.sources[second]) & (self.sources[first] >= 0))

    def constrain(self, first: Ints, second: Ints, belief: Floats) -> Floats:
        """Return each pair's belief given all the others."""
        odds = log_odds(belief)
        odds[self.forbidden(first, second)] = -CERTAIN
        if self.one_table and self.sources is None:
            # Nothing competes, but records that are alike to the same others are alike to each other.
            labels = cluster(self.size, first, second, belief[:, 1], 0.5)
            return belief_of(odds + np.where(labels[first] == labels[second], TOGETHER, APART).astype(odds.dtype))
        live = np.flatnonzero(odds > HOPELESS)
        if places := self.limited(first[live], second[live]):
            odds[live] = _compete(odds[live] + self._scarcity(places, odds[live]), places)
        return belief_of(odds)

    @property
    def _single_sides(self) -> list[int]:
        """The sides, left (0) or right (1), whose records may have one partner only."""
        return [side for side, limit in enumerate(reversed(self.partners.split(":"))) if limit == "1"]

    def _scarcity(self, places: list[Ints], odds: Floats) -> float:
        """Return the log-odds that a pair gains by having no rival, which is much where few records stay single."""
        if self.sources is None:
            sides = [self.sides[side] for side in self._single_sides]
            totals = list(map(len, sides))
            if self.complete is not None:
                seen = (
                    best_of(place, expit(odds), self.size)[side][self.complete[side]]
                    for place, side in zip(places, sides, strict=True)
                )
                return -sum(np.log1p(-min(taken.sum() / (len(taken) + 5), 0.98)) for taken in seen)
        else:
            totals = [self.size * max(int(self.sources.max(initial=0)), 1) // 2] * 2
        # Without a ceiling, the few records left over would be paired off with each other.
        fullest = 0.98 if self.sources is None else 0.8
        taken = [best_of(place, expit(odds)).sum() for place in places]
        return -sum(np.log1p(-min(min(taken) / (total + 5), fullest)) for total in totals)


def _compete(odds: Floats, places: list[Ints]) -> Floats:
    """Belief propagation for a matching: a pair's odds shrink by the odds of its rivals for each place."""
    weights = np.exp(odds, dtype=float)
    freedom = np.ones((2, len(odds)))
    for _ in range(10 if len(places) > 1 else 1):
        for side, place in enumerate(places):
            claims = weights * freedom[1 - side]
            freedom[side] = 1 / (1 + np.maximum(np.bincount(place, claims)[place] - claims, 0))
    return np.asarray(odds + np.log(freedom).sum(axis=0))


def source_prints(records: Records, column: str) -> tuple[Ints, Ints]:
    """Return the fingerprints of each record's value in the column, and of its whole text."""
    return fingerprints(as_text(records.table(0).frame[column]))[records.rows], fingerprints(records.whole_texts())
