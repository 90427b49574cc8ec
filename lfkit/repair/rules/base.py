"""Rules that propose fixes, as well as vote for them."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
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
