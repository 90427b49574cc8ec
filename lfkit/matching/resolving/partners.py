"""How many partners a record may have, and how its candidates compete for it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from lfkit.arrays import Bools, Floats, Ints
from lfkit.errors import InputError
from lfkit.learning.odds import CERTAIN, belief_of, log_odds
from lfkit.matching import constants as k
from lfkit.matching.copies import originals
from lfkit.matching.pairs import best_of, pair_keys
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.clustering import cluster
from lfkit.similarity.hashing import fingerprints
from lfkit.tables.frames import as_text

PARTNERS = ("1:1", "1:n", "n:1", "n:n")
HOPELESS = -12.0  # log-odds that no lack of rivals could make up for


@dataclass(frozen=True)
class PartnerLimit:
    """The limit on partners. "1:n" lets a left record have many partners, and a right record one.

    Attributes
    ----------
    leniency
        For an estimated limit, the factor on the odds of a further partner for a left record and for a right one.
    source, sources
        In one table, the column that names each record's duplicate-free source, and each record's number there or -1.
    most_gain
        The most log-odds that a pair may gain by having no rival.
    original
        For each record, the first of its copies. They count as one record, except against a limit that the user set.
    complete
        As in `Records`, for a sample.
    """

    sides: tuple[range, range]
    partners: str = "n:n"
    source: str | None = None
    sources: Ints | None = None
    estimated: bool = False
    leniency: tuple[float, float] = (0.0, 0.0)
    most_gain: float = CERTAIN
    original: Ints | None = None
    complete: Bools | None = None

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
        limit = self.among(records.sides, *marks_of(records, self.source))
        return limit if records.complete.all() else replace(limit, complete=records.complete)

    def among(self, sides: tuple[range, range], prints: Ints, sources: Ints) -> Self:
        """As `over`, from the records' `marks_of`."""
        original, own = originals(prints, sides), np.arange(len(prints), dtype=np.int32)
        numbers = None
        if self.source is not None:
            repeated = pd.Index(original.astype(np.int64) * (len(own) + 1) + pd.factorize(sources)[0]).duplicated()
            # A guess must not part two copies.
            numbers = np.where((sources == 0) | (repeated & self.estimated), -1, pd.factorize(sources)[0])
            original = original if self.estimated else np.where(repeated & (sources != 0), own, original)
        for side in () if self.estimated else self._single_sides:
            original[sides[side]] = own[sides[side]]
        found = original if (original != own).any() else None
        return replace(self, sides=sides, complete=None, sources=numbers, original=found)

    def limited(self, first: Ints, second: Ints) -> list[Ints]:
        """Return, for each side that allows one partner only, the place for which each pair competes."""
        if self.sources is None:
            return [self._as_one((first, second)[side]) for side in self._single_sides]
        n_sources = self.sources.max(initial=0) + 1
        ends, others = np.concatenate([first, second]), self.sources[np.concatenate([second, first])]
        places = np.where(others < 0, -1 - np.arange(len(ends)), ends.astype(np.int64) * n_sources + others)
        return np.split(np.unique(places, return_inverse=True)[1], 2)

    def forbidden(self, first: Ints, second: Ints) -> Bools:
        if self.sources is None:
            return np.zeros(len(first), bool)
        return np.asarray((self.sources[first] == self.sources[second]) & (self.sources[first] >= 0))

    def yielding(self, first: Ints, second: Ints, odds: Floats) -> Self:
        """Return the limit without the records that a rule matches within their source, if that was only a guess."""
        if self.sources is None or not self.estimated:
            return self
        freed = second[self.forbidden(first, second) & (odds > k.RULED - CERTAIN / 10)]
        return (
            replace(self, sources=np.where(np.isin(np.arange(self.size), freed), -1, self.sources))
            if len(freed)
            else self
        )

    def leaders(self, first: Ints, second: Ints, odds: Floats) -> tuple[Ints, Ints]:
        """Return the likeliest of the pairs that differ only by copies of records, and each pair's among those."""
        leader = np.arange(len(first))
        if self.original is not None and not self.one_table:
            is_copied = np.bincount(self.original)[self.original] > 1
            some = np.flatnonzero(is_copied[first] | is_copied[second])
            some = some[np.argsort(-odds[some], kind="stable")]
            keys = pair_keys(self.original[first[some]], self.original[second[some]])
            _, firsts, group = np.unique(keys, return_index=True, return_inverse=True)
            leader[some] = some[firsts][group]
        leads = leader == np.arange(len(first))
        return np.flatnonzero(leads), (np.cumsum(leads) - 1)[leader]

    def constrain(self, first: Ints, second: Ints, belief: Floats) -> Floats:
        """Return each pair's belief given all the others."""
        odds = log_odds(belief)
        if (lenient := self.yielding(first, second, odds)) is not self:
            return lenient.constrain(first, second, belief)
        odds[self.forbidden(first, second)] = -CERTAIN
        if self.one_table and self.sources is None:
            # Nothing competes, but records that are alike to the same others are alike to each other.
            labels = cluster(self.size, first, second, belief[:, 1], 0.5)
            pull = np.where(labels[first] == labels[second], k.TOGETHER, -k.APART)
            return belief_of(odds + pull.astype(odds.dtype))
        live = np.flatnonzero(odds > HOPELESS)
        leading, leader = self.leaders(first[live], second[live], odds[live])
        leading = live[leading]
        if places := self.limited(first[leading], second[leading]):
            gain = min(self._scarcity(places, odds[leading]), self.most_gain)
            sides = self._single_sides if self.sources is None else (0, 1)
            leniency = [self.leniency[side] * np.exp(-gain) for side in sides]
            odds[live] += (gain + _rivalled(odds[leading] + gain, places, leniency))[leader]
        return belief_of(odds)

    @property
    def _single_sides(self) -> list[int]:
        """The sides, left (0) or right (1), whose records may have one partner only."""
        return [side for side, limit in enumerate(reversed(self.partners.split(":"))) if limit == "1"]

    def _as_one(self, records: Ints) -> Ints:
        return records if self.original is None else self.original[records]

    def _scarcity(self, places: list[Ints], odds: Floats) -> float:
        """Return the log-odds that a pair gains by having no rival, which is much where few records stay single."""
        if self.sources is not None:
            total = self.size * max(int(self.sources.max(initial=0)), 1) // 2
            taken = min(best_of(place, expit(odds)).sum() for place in places)
            return float(-2 * np.log1p(-min(taken / (total + 5), k.FULLEST_SOURCE)))
        counted = self._as_one(own := np.arange(self.size)) == own
        if self.complete is not None:
            counted &= self.complete
        sides = [self.sides[side] for side in self._single_sides]
        seen = (best_of(one, expit(odds), self.size)[own][counted[own]] for one, own in zip(places, sides, strict=True))
        # Without a ceiling, the few records left over would be paired off with each other.
        return -float(sum(np.log1p(-min(taken.sum() / (len(taken) + 5), k.FULLEST)) for taken in seen))


def _rivalled(odds: Floats, places: list[Ints], leniency: list[float]) -> Floats:
    """Belief propagation for a matching: return what each pair's log-odds lose to its rivals for each place."""
    weights = np.exp(odds, dtype=float)
    freedom = np.ones((2, len(odds)))
    for _ in range(10 if len(places) > 1 else 1):
        for side, (place, lenient) in enumerate(zip(places, leniency, strict=True)):
            claims = weights * freedom[1 - side]
            freedom[side] = lenient + (1 - lenient) / (1 + np.maximum(np.bincount(place, claims)[place] - claims, 0))
    return np.asarray(np.log(freedom).sum(axis=0))


def marks_of(records: Records, source: str | None) -> tuple[Ints, Ints]:
    """Return each record's print, and the fingerprint of its value in the source column, if there is one."""
    if source is None:
        return records.prints, records.prints[:0]
    return records.prints, fingerprints(as_text(records.table(0).frame[source]))[records.rows]
