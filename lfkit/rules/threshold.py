"""Rules that compare features with thresholds: the form of proposed and mined feature rules."""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import Literal, NamedTuple

from lfkit.rules.condition import Condition
from lfkit.rules.items import Items
from lfkit.rules.rule import ColumnRule


class Threshold(NamedTuple):
    feature: str
    side: Literal[">=", "<"]
    bound: float

    def __str__(self) -> str:
        return f"{self.feature} {self.side} {self.bound:g}"

    def check(self, items: Items) -> Condition:
        reached = items.score(self.feature) >= self.bound
        return reached if self.side == ">=" else ~reached


class ThresholdRule(ColumnRule):
    """Vote ``label`` where every threshold is passed."""

    def __init__(self, thresholds: Sequence[Threshold], label: int) -> None:
        self.thresholds = tuple(thresholds)
        super().__init__(self._all_passed, label, name=" and ".join(map(str, thresholds)))
        self.__doc__ = self.name

    def _all_passed(self, items: Items) -> Condition:
        return reduce(operator.and_, (threshold.check(items) for threshold in self.thresholds))
