"""Functional dependencies: finding them, and the fixes that they suggest."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from lfkit.arrays import Bools, Floats, Ints
from lfkit.errors import InputError
from lfkit.learning.odds import ramp
from lfkit.repair.cells import BLANK, Cells, likeness, misspelling
from lfkit.repair.rules import SURE, RepairRule, proposals

KINDS = {"typo": "is a misspelling of", "blank": "is blank, and takes", "overwrite": "gives way to"}
_MOST_PAIRS, _LEAST_PAIRS = 2000, 4
_LEAST_AGREEMENT = 0.5
_MOST_DETERMINANTS = 4
_SOUND = 0.8
_TYPO_LIKENESS = 0.39
_DOUBTFUL = 0.25  # too little to change a cell, and enough to be asked about


def mine_dependencies(cells: Cells) -> Iterator[tuple[str, str]]:
    """Yield, for each column, the few columns whose repeated values best predict it."""
    names = list(cells.codes)
    if len(names) < 2:
        return
    codes = cells.grid
    # A shuffle of the sorted rows depends on neither the file's order nor a seed.
    order = np.random.default_rng(0).permutation(np.lexsort(codes))
    scores = np.zeros((len(names), len(names)), np.float32)
    for at, groups in enumerate(codes):
        rows = order[np.argsort(groups[order], kind="stable")]
        pairs = np.flatnonzero((groups[rows[:-1]] == groups[rows[1:]]) & (groups[rows[1:]] != BLANK))
        pairs = pairs[:: 1 + len(pairs) // _MOST_PAIRS]
        first, second = codes[:, rows[pairs]], codes[:, rows[pairs + 1]]
        known = (first != BLANK) & (second != BLANK)
        agreed = (known & (first == second)).sum(axis=1)
        scores[at] = (agreed >= _LEAST_PAIRS - 1) * (agreed + 1) / (known.sum(axis=1) + 2)
        scores[at, at] = 0
    for name, column in zip(names, scores.T, strict=True):
        best = np.argsort(-column, kind="stable")[:_MOST_DETERMINANTS]
        yield from ((names[at], name) for at in best if column[at] >= _LEAST_AGREEMENT)


class Dependency:
    """How each row stands to its group: the rows with the same values on the left-hand side.

    ``leader`` is a row that has the group's commonest value, which ``lead`` rows have; ``own`` rows have this row's.
    """

    def __init__(self, cells: Cells, lhs: tuple[str, ...], rhs: str) -> None:
        self.cells, self.lhs, self.rhs, self.values = cells, lhs, rhs, cells.codes[rhs]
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
    def likeness(self) -> Floats:
        return likeness(self.old, self.new)

    @cached_property
    def kinds(self) -> dict[str, Bools]:
        """A typo is like the group's value, and is mostly found where it breaks the dependency."""
        values = self.values[self.rows] + 1
        stray = 2 * np.bincount(values)[values] > np.bincount(self.values + 1)[values]
        blank = values == BLANK + 1
        typo = ~blank & stray & (self.likeness >= _TYPO_LIKENESS)
        return {"typo": typo, "blank": blank, "overwrite": ~blank & ~typo}

    @cached_property
    def defended(self) -> Bools:
        """Where a dependency that holds about as well agrees with the cell."""
        rivals = (one for one in self.cells.dependencies[self.rhs].values() if one.purity > self.purity - 0.02)
        return np.asarray(np.any([one.agrees[self.rows] & (one.lead[self.rows] > 1) for one in rivals], axis=0))

    @cached_property
    def seconded(self) -> Bools:
        """Where another sound dependency wants the same value."""
        wanted = self.values[self.leader[self.rows]]
        sound = (one for one in self.cells.dependencies[self.rhs].values() if one.purity > _SOUND)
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
    def siblings(self) -> list["Dependency"]:
        """The other sound dependencies on the same columns."""
        same = (found[self.lhs] for found in self.cells.dependencies.values() if self.lhs in found)
        return [one for one in same if one is not self and one.purity > _SOUND and one.lift > 0.5]

    @cached_property
    def lift(self) -> float:
        """How much of the error in guessing the column's commonest value the groups remove."""
        counts = np.bincount(self.values + 1)[1:]
        guess = counts.max(initial=0) / max(counts.sum(), 1)
        return float((self.purity - guess) / (1.02 - guess))

    def chances(self, kind: str, given: bool) -> tuple[Floats, Floats]:
        """Return the chance of each fix in `rows`, and what it would be in a table full of typos."""
        lead, own, size = self.lead[self.rows], self.own[self.rows], self.size[self.rows]
        share = lead / self.voters[self.rows]
        majority = ramp(share, 0.3, 0.75) * (1 - 0.4**lead)
        holds = float(ramp(np.array(self.purity + 1 / max(self.tested, 1)), 0.78, 0.9))
        telling = holds * ramp(np.array(self.lift), 0.6, 0.9)
        if given:
            chance = 0.5 + 0.5 * majority * (lead / size if kind == "blank" else 1 - own / np.maximum(lead, own))
            if_dirty = chance
        elif kind == "typo":
            if_dirty = majority * holds
            chance = if_dirty * ramp(misspelling(self.old, self.new), 0.6, 0.85)
        elif kind == "blank":
            # Blanks that are common, or fill their groups, more likely mean that there is no value.
            exact = ramp(np.array(self.lift), 0.92, 0.98) * ramp(np.array(self.tested), 10, 50)
            rare = 1 - ramp(np.mean(self.values == BLANK), 0.05, 0.15)
            supported = rare * (1 - 0.4**lead) * ramp(lead / size, 0.2, 0.6)
            # Errors make a dependency look less exact than it is.
            chance, if_dirty = exact * supported, np.maximum(exact, telling * self.placed) * supported
        else:
            # A lone exception to one dependency is often right: most people called Andrea are women, but not all.
            lone = ramp(lead / (lead + own), 0.7, 0.95)
            if_dirty = telling * majority * lone * (self.seconded | self.placed)
            chance = if_dirty * ramp(lead, 4, 12) * (own == 1) * self.seconded
        floor = _DOUBTFUL * majority * self.purity**2 * max(self.lift, 0.1)
        doubted = self.defended if given else self.defended | self.cells.systematic(self.rhs, self.rows)
        weight = SURE * np.where(doubted | (kind == "overwrite" and self.misplaced), 0.1, 1)
        return weight * np.maximum(chance, floor), weight * if_dirty


class DependencyRule(RepairRule):
    """Give a cell the commonest value among the rows that agree with its row on ``lhs``.

    Parameters
    ----------
    lhs, rhs
        The column or columns that determine the column ``rhs``.
    kind
        Which cells: "typo" for a stray value like the common one, "blank", or "overwrite" for any other.
    given
        Whether the dependency is known to hold. Otherwise the table must bear it out.

    Examples
    --------
    >>> print(DependencyRule("zip", "city", "typo"))
    Fix: city is a misspelling of the usual value for its zip.
    """

    def __init__(self, lhs: str | Sequence[str], rhs: str, kind: str, *, given: bool = False) -> None:
        self.lhs, self.rhs = [lhs] if isinstance(lhs, str) else list(lhs), rhs
        self.kind, self.given = kind, given
        if kind not in KINDS:
            raise InputError(f"a dependency rule's kind is one of {', '.join(KINDS)}; got {kind!r}")
        if not self.lhs or rhs in self.lhs:
            raise InputError(f"{rhs!r} must depend on one or more other columns; got {self.lhs!r}")
        reason = f"{rhs} {KINDS[kind]} the usual value for its {' and '.join(self.lhs)}"
        super().__init__(rhs, f"{'|'.join(self.lhs)} -> {rhs}: {kind}", reason, self.lhs, rhs, kind, given=given)

    def dependency(self, cells: Cells) -> Dependency:
        """Return the dependency, which `cells` keeps so that it can defend cells against the others."""
        lhs, rhs = tuple(map(cells.name, self.lhs)), cells.name(self.column)
        if lhs not in cells.dependencies[rhs]:
            cells.dependencies[rhs][lhs] = Dependency(cells, lhs, rhs)
        return cells.dependencies[rhs][lhs]

    def propose(self, cells: Cells) -> pl.DataFrame:
        found = self.dependency(cells)
        return proposals(found.rows, found.new, *found.chances(self.kind, self.given)).filter(found.kinds[self.kind])
