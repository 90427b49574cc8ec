"""How the rows of a table stand to a functional dependency."""

from collections.abc import Mapping
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from lfkit.arrays import Bools, Ints
from lfkit.repair.evidence.cells import BLANK, Cells

_SOUND = 0.8


class Dependency:
    """How each row stands to its group: the rows with the same values on the left-hand side.

    ``leader`` is a row that has the group's commonest value, which ``lead`` rows have; ``own`` rows have this row's.
    ``others`` has the table's dependencies, by their right-hand side and then their left.
    """

    def __init__(
        self, cells: Cells, lhs: tuple[str, ...], rhs: str, others: Mapping[str, Mapping[tuple[str, ...], Self]]
    ) -> None:
        self.cells, self.lhs, self.rhs, self.values = cells, lhs, rhs, cells.codes[rhs]
        self.others = others
        groups = cells.groups(lhs)
        self.size = np.bincount(groups + 1)[groups + 1] * (groups != BLANK)
        _, first, pair, counts = np.unique(
            groups * (len(cells) + 1) + self.values + 1, return_index=True, return_inverse=True, return_counts=True
        )
        self.own = counts[pair]
        votes = counts * ((self.values[first] != BLANK) & (groups[first] != BLANK))
        order = np.lexsort((-votes, groups[first]))
        top = order[np.searchsorted(groups[first][order], groups)]
        self.leader, self.lead = first[top], votes[top]
        n_leaders = np.bincount(groups[first] + 1, votes == self.lead[first])[groups + 1]
        self.voters = np.bincount(groups[first] + 1, votes)[groups + 1]
        self.agrees = (self.lead > 0) & (n_leaders == 1) & (self.values == self.values[self.leader])
        self.breaks = (self.lead > 0) & (n_leaders == 1) & ~self.agrees
        # Each group's first row agrees with itself, which shows nothing.
        shares = (self.values != BLANK) / np.maximum(self.voters, 1)
        self.tested = float(np.maximum(self.voters - 1, 0) @ shares)
        self.purity = float(np.maximum(self.lead - 1, 0) @ shares) / max(self.tested, 1)

    @cached_property
    def rows(self) -> Ints:
        return np.flatnonzero(self.breaks)

    @cached_property
    def old(self) -> pl.Series:
        return self.cells.usual[self.rhs].gather(self.rows)

    @cached_property
    def new(self) -> pl.Series:
        return self.cells.usual[self.rhs].gather(self.leader[self.rows])

    @cached_property
    def defended(self) -> Bools:
        """Where a dependency that holds about as well agrees with the cell."""
        rivals = (one for one in self.others[self.rhs].values() if one.purity > self.purity - 0.02)
        return np.asarray(np.any([one.agrees[self.rows] & (one.lead[self.rows] > 1) for one in rivals], axis=0))

    @cached_property
    def seconded(self) -> Bools:
        """Where another sound dependency wants the same value."""
        wanted = self.values[self.leader[self.rows]]
        sound = (one for one in self.others[self.rhs].values() if one.purity > _SOUND)
        return np.asarray(
            sum((one.values[one.leader[self.rows]] == wanted) & (one.lead[self.rows] > 2) for one in sound) > 1
        )

    @cached_property
    def misplaced(self) -> Bools:
        """Where the row differs from its group in other columns too, so that the left-hand side is the wrong one."""
        return np.asarray(2 * sum(one.breaks[self.rows].astype(int) for one in self.siblings) > len(self.siblings))

    @cached_property
    def placed(self) -> Bools:
        """Where the other columns bear out that the row is in its group. If few rows are, that is by chance."""
        agreed = sum(one.agrees[self.rows] & (one.lead[self.rows] > 1) for one in self.siblings)
        placed = np.broadcast_to(agreed >= max(2, len(self.siblings) // 2 + 1), len(self.rows))
        return np.asarray(placed & (2 * placed.sum() > len(placed)))

    @cached_property
    def contradicted(self) -> Bools:
        """Where the cell names another thing, such as another customer, and most of that thing's cells are not here."""
        own = self.dependents
        against = sum((one.breaks & (one.lead > 2) & (one.lead > 0.7 * one.voters))[self.rows] for one in own)
        return np.broadcast_to(against >= max(2, len(own) // 2 + 1), len(self.rows))

    @cached_property
    def uprooted(self) -> Bools:
        """Where the row fits what its own value names, such as a firm's second site, and not what the group's does."""
        there = self.leader[self.rows]
        differs = [one.values[self.rows] != one.values[one.leader[there]] for one in self.dependents]
        breaks = [one.breaks[self.rows] for one in self.dependents]
        return np.broadcast_to(np.any(differs, axis=0) & (2 * np.sum(breaks, axis=0) < len(breaks)), len(self.rows))

    @cached_property
    def dependents(self) -> list[Self]:
        """The sound dependencies on the right-hand side."""
        return [one for found in self.others.values() if (one := found.get((self.rhs,))) and one.is_telling]

    @cached_property
    def is_telling(self) -> bool:
        return self.purity > _SOUND and self.lift > 0.5

    @cached_property
    def siblings(self) -> list[Self]:
        """The other sound dependencies on the same columns."""
        same = (found[self.lhs] for found in self.others.values() if self.lhs in found)
        return [one for one in same if one is not self and one.is_telling]

    @cached_property
    def lift(self) -> float:
        """How much of the error in guessing the column's commonest value the groups remove."""
        counts = np.bincount(self.values + 1)[1:]
        guess = counts.max(initial=0) / max(counts.sum(), 1)
        return float((self.purity - guess) / (1.02 - guess))
