"""Rules that replace values which are known to be wrong."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Self

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Bools
from lfkit.repair.evidence.context import CellsInContext
from lfkit.repair.rules.base import SURE, StatedRule, proposals
from lfkit.rules.items import Items
from lfkit.rules.votes import Firing


class FixingRule(StatedRule):
    """Replace values that are known to be wrong, in the rows that show some evidence (Wang and Tang).

    Parameters
    ----------
    column, wrong, right
        The column, its wrong value or values, and what takes their place. A blank is "".
    where
        The values that other columns must have.
    chance
        How likely each fix is to be right.

    Examples
    --------
    >>> print(FixingRule("capital", ["Shanghai", "Hongkong"], "Beijing", where={"country": "China"}))
    Fix: capital 'Shanghai' or 'Hongkong' should be 'Beijing' where country is 'China'.
    """

    kind = "fixing"

    def __init__(
        self,
        column: str,
        wrong: str | Sequence[str],
        right: str,
        *,
        where: Mapping[str, str] | None = None,
        chance: float = SURE,
    ):
        self.wrong = [str(value) for value in (wrong if isinstance(wrong, list | tuple) else [wrong])]
        self.right, self.where = str(right), {name: str(value) for name, value in (where or {}).items()}
        evidence = " and ".join(f"{name} is {value!r}" for name, value in self.where.items())
        reason = f"{column} {' or '.join(map(repr, self.wrong))} should be {self.right!r}"
        reason += f" where {evidence}" if evidence else ""
        super().__init__(column, reason, reason, column, self.wrong, self.right, where=self.where)
        self.set_chance(chance)

    def rewrite(self, text: pl.Series) -> pl.Series:
        return text.replace(self.wrong, self.right)

    def covers(self, fixes: Items) -> Bools:
        """Read the fix itself, since a mined rule also votes for what others proposed."""
        wanted = {"column": [self.column], "old": self.wrong, "new": [self.right]}
        same = np.all([pd.Series(fixes[name].data).isin(values) for name, values in wanted.items()], axis=0)
        return np.asarray(same) if same.any() and not self.where else super().covers(fixes)

    @classmethod
    def fire_together(cls, rules: Sequence[Self], items: Items) -> Iterator[Firing]:
        return (rule.fire(items) for rule in rules)

    def propose(self, cells: CellsInContext) -> pl.DataFrame:
        rows = cells.text[cells.name(self.column)].is_in(self.wrong)
        for name, value in self.where.items():
            rows &= cells.text[cells.name(name)] == value
        return proposals(rows.arg_true().to_numpy(), pl.repeat(self.right, int(rows.sum()), eager=True), self.chance)
