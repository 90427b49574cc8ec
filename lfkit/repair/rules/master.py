"""Rules that take their values from master data: a reference table or a knowledge base."""

from abc import abstractmethod

import numpy as np
import polars as pl

from lfkit.errors import InputError
from lfkit.learning.odds import ramp
from lfkit.repair.evidence.cells import misspelling
from lfkit.repair.evidence.context import CellsInContext
from lfkit.repair.evidence.master import Master, holds
from lfkit.repair.rules.base import KEEP, NOTHING, SURE, RepairRule, proposals
from lfkit.repair.rules.similarity import nearest
from lfkit.rules.condition import Condition
from lfkit.rules.items import Items
from lfkit.rules.rule import ColumnRule

_LEAST_COVERAGE = 0.5
_MOST_WORDS = 20_000


class _MasterRule(RepairRule):
    reason: str

    def __init__(self, column: str) -> None:
        super().__init__(column, f"{column}: {self.kind}", f"{column} {self.reason}", column)

    def propose(self, cells: CellsInContext) -> pl.DataFrame:
        if cells.master is None:
            raise InputError(f"the rule {self.name!r} reads master data; give some, or remove the rule")
        column = cells.name(self.column)
        return self._propose(cells.master, column) if column in cells.master.columns else NOTHING

    @abstractmethod
    def _propose(self, master: Master, column: str) -> pl.DataFrame: ...


class EditingRule(_MasterRule):
    """Copy the value from the master record that the row's other cells identify (Fan et al.).

    Examples
    --------
    >>> print(EditingRule("city"))
    Fix: city differs from that of its master record.
    """

    kind, reason = "editing", "differs from that of its master record"

    def _propose(self, master: Master, column: str) -> pl.DataFrame:
        return _copies(master, column, 0.25, 0.6).filter(master.differs(column))


class SherlockRule(_MasterRule):
    """Replace a cell that is proved wrong: it holds what its master record has in another column (Interlandi and Tang).

    Examples
    --------
    >>> print(SherlockRule("phone"))
    Fix: phone holds another column's value of its master record.
    """

    kind, reason = "sherlock", "holds another column's value of its master record"

    def _propose(self, master: Master, column: str) -> pl.DataFrame:
        ours = master.ours(column)
        mistaken = np.any([holds(other.gather(master.records), ours).to_numpy() for other in master.text], axis=0)
        # The wrong value is itself a sign that this is the right record.
        return _copies(master, column, 0, 0.5).filter(master.differs(column) & mistaken)


class KnowledgeRule(_MasterRule):
    """Replace a value that the knowledge base lacks by the one that it nearly is, whether or not the row is known.

    Examples
    --------
    >>> print(KnowledgeRule("country"))
    Fix: country is a misspelling of a value in the knowledge base.
    """

    kind, reason = "knowledge base", "is a misspelling of a value in the knowledge base"

    def _propose(self, master: Master, column: str) -> pl.DataFrame:
        text, words = master.table[column], master.vocabulary(master.columns[column])
        known = text.is_in(words.implode())
        rows = (~known & (text != "")).arg_true().to_numpy()
        coverage = 1 - len(rows) / max(int((text != "").sum()), 1)
        if coverage < _LEAST_COVERAGE or len(words) > _MOST_WORDS or not known.any():
            return NOTHING
        new, alike = nearest(old := text.gather(rows), words)
        chance = 0.9 * ramp(misspelling(old, new), 0.7, 0.9) * ramp(np.array(coverage), 0.4, 0.8)
        return proposals(rows, new, chance).filter(alike > 0)


class ContradictsMaster(ColumnRule):
    """Vote against a fix that the row's master record does not bear out."""

    def __init__(self) -> None:
        super().__init__(self._differs, KEEP, name="the master record has another value")

    def _differs(self, fix: Items) -> Condition:
        return fix["new"] != fix["master"]


def _copies(master: Master, column: str, doubtful: float, sure: float) -> pl.DataFrame:
    return proposals(master.rows, master.theirs(column), SURE * ramp(master.sureness, doubtful, sure))
