"""All that a repair rule may read."""

from collections.abc import Mapping

import polars as pl

from lfkit.repair.evidence.cells import Cell, Cells
from lfkit.repair.evidence.exceptions import Exceptions
from lfkit.repair.evidence.master import Master


class CellsInContext(Cells):
    """A table's cells, with its ``master`` data, its ``dependencies`` and the right values that are ``known``."""

    def __init__(self, frame: pl.DataFrame, master: pl.DataFrame | None, known: Mapping[Cell, str] | None = None):
        super().__init__(frame)
        self.master = None if master is None else Master(master, self)
        self.dependencies: dict[str, dict[tuple[str, ...], Exceptions]] = {name: {} for name in frame.columns}
        self.known = dict(known or {})

    def dependency(self, lhs: tuple[str, ...], rhs: str) -> Exceptions:
        """Return a dependency, and keep it so that it can defend cells against the others."""
        if lhs not in self.dependencies[rhs]:
            self.dependencies[rhs][lhs] = Exceptions(self, lhs, rhs, self.dependencies)
        return self.dependencies[rhs][lhs]

    def known_in(self, column: str) -> dict[int, str]:
        """Return the known values of a column, by row and in order."""
        return dict(sorted((row, value) for (row, name), value in self.known.items() if name == column))
