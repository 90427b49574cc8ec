"""Rules that propose fixes, as well as vote for them."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Bools, Floats, Ints
from lfkit.errors import InputError
from lfkit.repair.evidence.context import CellsInContext
from lfkit.rules.items import Items
from lfkit.rules.rule import ColumnRule
from lfkit.rules.votes import Firing

KEEP, FIX = 0, 1
CLASSES = ("keep", "fix")
SURE = 0.98
SUGGESTED = 0.4  # the most chance of a fix that is only listed
CORRECTION = "correction"


def proposals(rows: Ints, new: pl.Series, chance: Floats | float, if_dirty: Floats | float = 0.0) -> pl.DataFrame:
    """Return new values for these rows, each with its chance of being right, and that in a table full of typos."""
    chances = {"chance": chance, "if_dirty": if_dirty}
    numbers = {name: np.broadcast_to(value, len(rows)).astype(float) for name, value in chances.items()}
    return pl.DataFrame({"row": rows.astype(np.int64), "new": new.cast(pl.String), **numbers})


NOTHING = proposals(np.empty(0, int), pl.Series([], dtype=pl.String), 0)


class RepairRule(ColumnRule, ABC):
    """A rule that proposes new values for one column, and votes for them. ``arguments`` make it again."""

    kind: str

    def __init__(self, column: str, name: str, reason: str, *arguments: Any, **keywords: Any) -> None:
        super().__init__(self.covers, FIX, name=name)
        self.column, self.__doc__ = column, reason
        self._arguments, self._keywords = arguments, keywords

    def __str__(self) -> str:
        return self.sentence(CLASSES)

    def __repr__(self) -> str:
        keywords = [f"{key}={value!r}" for key, value in self._keywords.items() if value]
        return f"lfkit.repair.{type(self).__name__}({', '.join([*map(repr, self._arguments), *keywords])})"

    def rule_source(self) -> str:
        """Return Python that makes the rule."""
        return repr(self)

    @abstractmethod
    def propose(self, cells: CellsInContext) -> pl.DataFrame:
        """Return `proposals`."""

    def covers(self, fixes: Items) -> Bools:
        return np.array([self.name in names for names in fixes["proposers"].data], bool)

    @classmethod
    def fire_together(cls, rules: Sequence[Self], items: Items) -> Iterator[Firing]:
        covered = defaultdict(list)
        for item, names in enumerate(items["proposers"].data):
            for name in names:
                covered[name].append(item)
        return (Firing.of_label(np.array(covered[rule.name], int), FIX) for rule in rules)


class StatedRule(RepairRule):
    """A rule that the table can't bear out, so that its fixes have the chance that it was given."""

    @abstractmethod
    def rewrite(self, text: pl.Series) -> pl.Series:
        """Return the values as the rule would leave them, whatever the rest of their rows."""

    def set_chance(self, chance: float) -> None:
        if not 0 < chance <= 1:
            raise InputError(f"a rule's chance is above 0 and at most 1, such as 0.9; got {chance!r}")
        self.chance = self._keywords["chance"] = chance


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
