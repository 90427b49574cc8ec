"""The two decorators, and the labeling functions that they make."""

import inspect
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from html import escape
from typing import Any, Self, SupportsIndex

import numpy as np
from snorkel.labeling import LabelingFunction

from lfkit.errors import InputError
from lfkit.rules.condition import Condition
from lfkit.rules.items import Items
from lfkit.rules.labels import ABSTAIN, MATCHING_CLASSES
from lfkit.rules.votes import Firing


class Rule(LabelingFunction):  # type: ignore[misc]
    """A Snorkel labeling function that keeps its docstring and pickles. It sees one item at a time."""

    def __init__(self, function: Callable[..., Any], *, name: str | None = None, hard: bool = False, **options: Any):
        super().__init__(name or function.__name__, function, **options)
        self.function = function
        self.hard = hard
        self.__doc__ = inspect.getdoc(function)

    def __call__(self, row: Any) -> int:
        vote: int | None = super().__call__(row)
        return ABSTAIN if vote is None else vote

    def __str__(self) -> str:
        return self.sentence(MATCHING_CLASSES)

    def _repr_html_(self) -> str:
        return f"<code>{escape(self.name)}</code> {escape(str(self))}" + " <b>Its vote is final.</b>" * self.hard

    def sentence(self, classes: Sequence[str]) -> str:
        """Say what the rule does, calling its labels by the names in ``classes``."""
        return self.__doc__.splitlines()[0] if self.__doc__ else f"Vote as {self.name} says."

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        # The decorator took the function's name, so pickle can't find the function: store the rule by that name.
        module, name = getattr(self.function, "__module__", ""), getattr(self.function, "__qualname__", "")
        if module != "__main__" and getattr(sys.modules.get(module), name, None) is self:
            self.__module__ = module
            return name
        return super().__reduce_ex__(protocol)


class ColumnRule(Rule):
    """A rule that votes ``label`` wherever its condition is true, for all items at once."""

    def __init__(self, function: Callable[[Items], Any], label: int, *, name: str | None = None, hard: bool = False):
        super().__init__(function, name=name, hard=hard)
        self.label = label

    def __call__(self, row: Any) -> int:
        return self.label if len(self.fire(Items.of_row(row)).items) else ABSTAIN

    def sentence(self, classes: Sequence[str]) -> str:
        verdict = classes[self.label] if self.label < len(classes) else f"class {self.label}"
        reason = self.__doc__.splitlines()[0] if self.__doc__ else self.name.replace("_", " ")
        return f"{verdict[:1].upper()}{verdict[1:]}: {reason.rstrip('.')}."

    def fire(self, items: Items) -> Firing:
        condition = self.function(items)
        if not isinstance(condition, Condition):
            holds = np.asarray(condition)
            if holds.dtype != bool or holds.shape != (len(items),):
                raise InputError(f"it must return a condition, not {type(condition).__name__}")
            condition = Condition.certain(holds)
        covered = np.flatnonzero(condition.true)
        return Firing(covered, np.full(len(covered), self.label, np.int16), condition.strength[covered])

    @classmethod
    def fire_together(cls, rules: Sequence[Self], items: Items) -> Iterator[Firing]:
        """Yield each rule's firing in turn. A kind of rule that shares work among many overrides this."""
        return (one.fire(items) for one in rules)


def rule(label: int, *, name: str | None = None, hard: bool = False) -> Callable[[Callable[[Items], Any]], ColumnRule]:
    """Make a column-wise rule from a function that returns a condition.

    Parameters
    ----------
    label
        The vote where the condition is true. Elsewhere the rule abstains.
    name
        By default, the function's name.
    hard
        Whether the vote is final, rather than evidence to be weighed.

    Examples
    --------
    >>> import lfkit
    >>> @lfkit.rule(lfkit.MATCH)
    ... def same_model(pair):
    ...     return pair.equal("modelno") & (pair.similarity("title") > 0.5)
    >>> print(same_model)
    Match: same model.
    """
    if not isinstance(label, int | np.integer) or label < 0:
        raise InputError(f"a rule needs the label that it votes, as in @lfkit.rule(lfkit.MATCH); got {label!r}")
    return lambda function: ColumnRule(function, int(label), name=name, hard=hard)


def labeling_function(
    name: str | None = None,
    resources: Mapping[str, Any] | None = None,
    pre: Sequence[Callable[[Any], Any]] | None = None,
    *,
    hard: bool = False,
) -> Callable[[Callable[..., int | None]], Rule]:
    """Make a rule from any Python function of one item, as Snorkel's decorator does.

    Parameters
    ----------
    name, resources, pre
        As in Snorkel: a name, keyword arguments for the function, and preprocessors for the item.
    hard
        Whether the vote is final, rather than evidence to be weighed.

    Examples
    --------
    >>> import lfkit, pandas
    >>> @lfkit.labeling_function()
    ... def other_year(x):
    ...     return lfkit.NON_MATCH if x.left_year != x.right_year else lfkit.ABSTAIN
    >>> other_year(pandas.Series({"left_year": 1999, "right_year": 2004}))
    0
    """
    if callable(name):
        raise InputError("the decorator needs its parentheses: write @lfkit.labeling_function()")
    return lambda function: Rule(function, name=name, hard=hard, resources=resources, pre=pre)
