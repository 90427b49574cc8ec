"""Rules that compare features with thresholds: the form of proposed and mined feature rules."""

import operator
from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from typing import Literal, NamedTuple, Self

import numpy as np

from lfkit.rules.condition import Condition
from lfkit.rules.items import Items
from lfkit.rules.rule import ColumnRule
from lfkit.rules.votes import Firing

# How many items' results are remembered, over all thresholds, at six bytes each.
_CACHED_ITEMS = 30_000_000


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

    def condition_source(self) -> str:
        checks = [f"item.score({str(feature)!r}) {side} {float(bound)!r}" for feature, side, bound in self.thresholds]
        return checks[0] if len(checks) == 1 else " & ".join(f"({check})" for check in checks)

    @classmethod
    def fire_together(cls, rules: Sequence[Self], items: Items) -> Iterator[Firing]:
        check = lru_cache(_CACHED_ITEMS // max(len(items), 1))(lambda threshold: threshold.check(items))
        for rule in rules:
            conditions = [check(threshold) for threshold in rule.thresholds]
            covered = np.flatnonzero(reduce(operator.and_, (condition.true for condition in conditions)))
            strengths = reduce(operator.add, (condition.strength[covered] for condition in conditions))
            labels = np.broadcast_to(np.int16(rule.label), len(covered))
            yield Firing(covered.astype(np.int32), labels, strengths / len(conditions))
