"""Rules about families of words, such as capacities or colours, of which one thing has one member."""

import operator
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from typing import NamedTuple, Self

import numpy as np

from lfkit.arrays import Ints
from lfkit.rules.condition import Condition
from lfkit.rules.items import Items
from lfkit.rules.labels import MATCH
from lfkit.rules.rule import ColumnRule
from lfkit.rules.votes import Firing
from lfkit.rules.words import ANY_WORD, ColumnWords


class Family(NamedTuple):
    """Some words of a column, as `Items.shares` takes them. A shape is shown to people by its ``examples``."""

    column: str
    members: str
    examples: str = ""

    def clause(self, label: int) -> str:
        """Say that two records agree on the family, or for a non-match that they differ."""
        words = list(map(repr, (self.examples or self.members).split()))
        listed = " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
        if self.members == ANY_WORD:
            return f"{self.column} has {'a' if label == MATCH else 'no'} word in common"
        if self.examples:
            kind = f"word {'like' if '#' in self.members else 'shaped like'} {listed}"
        elif len(words) > 1:
            kind = f"word among {listed}"
        else:
            return f"{self.column} has {listed} in both"
        return f"{self.column} has {'the same' if label == MATCH else 'a different'} {kind}"


class FamilyRule(ColumnRule):
    """Vote match where the records agree on all the ``families``, or non-match where they differ in all of them.

    Examples
    --------
    >>> rule = FamilyRule([Family("title", "#gb", "32gb 64gb")], 0)
    >>> print(rule)
    Non-match: title has a different word like '32gb' or '64gb'.
    >>> [rule({"left_title": "Stick, 8 GB", "right_title": other}) for other in ("16GB stick", "8gb", "stick")]
    [0, -1, -1]
    """

    def __init__(self, families: Sequence[Family], label: int) -> None:
        self.families = tuple(families)
        super().__init__(self._holds, label, name=", and ".join(family.clause(label) for family in families))
        self.__doc__ = self.name

    def _holds(self, items: Items) -> Condition:
        shared = (items.shares(family.column, family.members) for family in self.families)
        return reduce(operator.and_, (one if self.label == MATCH else ~one for one in shared))

    def condition_source(self) -> str:
        sign = "" if self.label == MATCH else "~"
        return " & ".join(f"{sign}item.shares({str(one.column)!r}, {str(one.members)!r})" for one in self.families)

    @classmethod
    def fire_together(cls, rules: Sequence[Self], items: Items) -> Iterator[Firing]:
        words = cache(lambda column: ColumnWords(items.left(column).data, items.right(column).data))

        @cache
        def covered(family: Family, label: int) -> Ints:
            shared = words(family.column).share(family.members)
            return np.flatnonzero(shared.true if label == MATCH else shared.false)

        for rule in rules:
            each = (covered(family, rule.label) for family in rule.families)
            fired = reduce(lambda one, other: np.intersect1d(one, other, assume_unique=True), each).astype(np.int32)
            yield Firing.of_label(fired, rule.label)
