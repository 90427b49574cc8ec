"""Apply any mix of labeling functions to items."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from snorkel.labeling import LabelingFunction

from lfkit.errors import InputError, RuleError
from lfkit.rules.items import Items
from lfkit.rules.row_wise import RowSource, call_rules
from lfkit.rules.rule import ColumnRule
from lfkit.rules.values import Values
from lfkit.rules.votes import Firing, Votes


def apply_rules(
    rules: Sequence[LabelingFunction], items: Items, n_classes: int = 2, *, n_jobs: int | None = None
) -> Votes:
    """Return the votes, with row i for item i and column j for rule j.

    Parameters
    ----------
    rules
        Column-wise rules run on whole columns. Any other object with a ``name`` is called on each item, as a
        pandas series in which a blank is ``None``. A feature (a float32 column) keeps NaN where it is unknown.
    items
        Only the columns that the rules read are fetched.
    n_classes
        A vote is a number below this one. Any negative number abstains.
    n_jobs
        How many processes call the rules that are not column-wise; -1 for one per core.

    Examples
    --------
    >>> import lfkit
    >>> cheap = lfkit.rule(1, name="cheap")(lambda item: item["price"] < 10)
    >>> unpriced = lfkit.labeling_function("unpriced")(lambda x: 0 if x.price is None else -1)
    >>> apply_rules([cheap, unpriced], Items({"price": [5, 50, None]}, 3)).dense().tolist()
    [[1, -1], [-1, -1], [-1, 0]]
    """
    distinct = distinct_rules(rules)
    column_wise = [rule for rule in distinct if isinstance(rule, ColumnRule)]
    row_wise = [rule for rule in distinct if not isinstance(rule, ColumnRule)]
    for rule in column_wise:
        if rule.label >= n_classes:
            raise RuleError(f"rule {rule.name!r} votes {rule.label}, but the classes are 0 to {n_classes - 1}")
    firings = fire_columns(column_wise, items) | _fire_rows(row_wise, items, n_classes, n_jobs)
    return Votes.of_firings([firings[rule.name] for rule in rules], len(items), n_classes)


def is_rule(candidate: object) -> bool:
    """Say whether an object follows Snorkel's protocol for labeling functions."""
    return callable(candidate) and not isinstance(candidate, type) and isinstance(getattr(candidate, "name", 0), str)


def distinct_rules(rules: Iterable[LabelingFunction]) -> list[LabelingFunction]:
    """Return each rule once, in order, and refuse what is not a rule or has another rule's name."""
    by_name: dict[str, LabelingFunction] = {}
    for rule in rules:
        if not is_rule(rule):
            raise InputError(
                f"{getattr(rule, '__name__', rule)!r} is not a rule; "
                "decorate a function with @lfkit.labeling_function() or @lfkit.rule(label)"
            )
        first = by_name.setdefault(rule.name, rule)
        if first is not rule and first != rule:
            raise InputError(f"two different rules are named {rule.name!r}; rename one, or give it name=...")
    return list(by_name.values())


def fire_columns(rules: Sequence[ColumnRule], items: Items) -> dict[str, Firing]:
    """Return each column-wise rule's firing by its name."""
    by_type: dict[type[ColumnRule], list[ColumnRule]] = defaultdict(list)
    for rule in rules:
        by_type[type(rule)].append(rule)
    firings = {}
    for kind, alike in by_type.items():
        rule = alike[0]
        try:
            fired = iter(kind.fire_together(alike, items))
            for rule in alike:
                firings[rule.name] = next(fired)
        except Exception as error:
            raise RuleError(f"rule {rule.name!r} failed: {_describe(error)}") from error
    return firings


def _fire_rows(
    rules: Sequence[LabelingFunction], items: Items, n_classes: int, n_jobs: int | None
) -> dict[str, Firing]:
    if not rules:
        return {}
    index = items.columns.index if isinstance(items.columns, pd.DataFrame) else pd.RangeIndex(len(items))
    source = RowSource(dict.fromkeys(items.columns), items.columns.__getitem__, index, _blanks_as_none)
    votes = np.empty((len(rules), len(items)), np.int16)
    for start, returned, faults in call_rules(rules, source, n_jobs=n_jobs):
        for rule, item, error in faults:
            hint = " (a blank arrives as None)" if "NoneType" in str(error) else ""
            where = _name_item(items, item)
            raise RuleError(f"rule {rules[rule].name!r} failed on {where}: {_describe(error)}{hint}") from error
        wrong = (returned >= n_classes) | ((returned >= 0) & (returned != np.floor(returned)))
        for item, rule in np.argwhere(wrong):
            raise RuleError(
                f"rule {rules[rule].name!r} returned {returned[item, rule]:g} on {_name_item(items, start + item)}; "
                f"a vote is a whole number from 0 to {n_classes - 1}, or -1 to abstain, "
                "and RuleLearner takes more classes by classes="
            )
        votes[:, start : start + len(returned)] = np.where(returned >= 0, returned, -1).T
    return {rule.name: Firing.of_column(column) for rule, column in zip(rules, votes, strict=True)}


def _blanks_as_none(column: pd.Series) -> list[Any]:
    values = column.to_numpy(object, copy=True)
    # Features stay numbers, so that comparing one with a threshold works here as it does in Snorkel's appliers.
    if column.dtype != np.float32:
        values[Values(column).missing().true] = None
    return list(values)


def _name_item(items: Items, item: int) -> str:
    names = [name for name in ("id", "left_id", "right_id") if name in items.columns]
    ids = ", ".join(f"{name} {pd.Series(items.columns[name]).iloc[item]}" for name in names)
    return f"item {item} ({ids})" if ids else f"item {item}"


def _describe(error: Exception) -> str:
    message = " ".join(str(error).split())
    return message if isinstance(error, InputError) else f"{type(error).__name__}: {message}"
