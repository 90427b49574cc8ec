"""How many partners a record may have, and how its candidates compete for it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from lfkit.arrays import Bools, Floats, Ints
from lfkit.errors import InputError
from lfkit.learning.odds import CERTAIN, belief_of, log_odds
from lfkit.matching.clustering import cluster
from lfkit.matching.records import Records
from lfkit.similarity.hashing import fingerprints
from lfkit.tables.frames import as_text

PARTNERS = ("1:1", "1:n", "n:1", "n:n")
SECOND_PARTNERS = 0.2  # the share of matched records that need a second sure partner for a side to have many
MOST_SOURCES = 20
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

    @property
    def tables(self) -> tuple[range, ...]:
        return self.sides[: 2 - self.one_table]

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
            return [side for side, limit in [(first, self.partners[-1]), (second, self.partners[0])] if limit == "1"]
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

    def _scarcity(self, places: list[Ints], odds: Floats) -> float:
        """Return the log-odds that a pair gains by having no rival, which is much where few records stay single."""
        if self.sources is None:
            limits = self.partners[::-1][::2]
            sides = [side for side, limit in zip(self.sides, limits, strict=True) if limit == "1"]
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


def best_of(groups: Ints, values: Floats, size: int = 0) -> Floats:
    """Return each group's highest value, or 0."""
    best = np.zeros(max(groups.max(initial=-1) + 1, size), values.dtype)
    np.maximum.at(best, groups, values)
    return best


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


def estimate_rivalry(records: Records, first: Ints, second: Ints, scores: Floats) -> Rivalry:
    """Find from the unsupervised scores how many partners each side has, or which column names a source."""
    if not records.one_table:
        return Rivalry(
            records.sides, _estimate_partners(first, second - records.sides[1].start, scores), estimated=True
        ).over(records)
    source = _find_source(records, first, second, scores)
    return Rivalry(records.sides, source=source, estimated=source is not None).over(records)


def _estimate_partners(first: Ints, second: Ints, scores: Floats) -> str:
    """A side has many partners if its records often have a second likely one, and the other side's seldom do.

    Look-alikes give both sides second candidates, so many to many needs them to be as good as a typical match.
    """
    best = max((top[top > 0.5] for top in (best_of(first, scores), best_of(second, scores))), key=len)

    def with_a_second(side: Ints, least_score: float) -> float:
        counts = np.bincount(side[scores >= least_score])
        # A handful of recurring titles in a large table must not decide.
        return float((counts > 1).sum() / ((counts > 0).sum() + 0.1 * len(counts) + 1e-9))

    typical = float(np.quantile(best, 0.4)) if len(best) else 1
    if min(with_a_second(first, typical), with_a_second(second, typical)) > SECOND_PARTNERS:
        return "n:n"
    left, right = with_a_second(first, 0.5), with_a_second(second, 0.5)
    if max(left, right) < 2 * min(left, right) + SECOND_PARTNERS / 3:
        return "1:1"
    return "1:n" if left > right else "n:1"


def _find_source(records: Records, first: Ints, second: Ints, scores: Floats) -> str | None:
    """Return a column of few values on which likely matches almost never agree, as they wouldn't on their source."""
    first, second = first[scores > 0.6], second[scores > 0.6]
    for name, field in records.fields.items():
        if 2 <= len(field.census.values) <= MOST_SOURCES and (field.codes >= 0).all():
            by_chance = field.census.chance * len(first)
            if by_chance >= 20 and (field.codes[first] == field.codes[second]).sum() < 0.2 * by_chance:
                return name
    return None
