"""Functional dependencies: finding them, and the fixes that they suggest."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from lfkit.errors import InputError
from lfkit.repair.evidence.cells import BLANK, Cells
from lfkit.repair.evidence.context import CellsInContext
from lfkit.repair.evidence.exceptions import Exceptions
from lfkit.repair.rules.base import NOTHING, SURE, RepairRule, proposals

KINDS = {"typo": "is a misspelling of", "blank": "is blank, and takes", "overwrite": "gives way to"}
_MOST_PAIRS, _LEAST_PAIRS = 2000, 4
_LEAST_AGREEMENT = 0.5
_MOST_DETERMINANTS = 4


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

    def dependency(self, cells: CellsInContext) -> Exceptions:
        return cells.dependency(tuple(map(cells.name, self.lhs)), cells.name(self.column))

    def propose(self, cells: CellsInContext) -> pl.DataFrame:
        found = self.dependency(cells)
        if not (chosen := found.kinds[self.kind]).any():
            return NOTHING
        chance, if_dirty = found.chances(self.kind, self.given)
        return proposals(found.rows, found.new, SURE * chance, SURE * if_dirty).filter(chosen)
