"""Rules for entities: the seeds, lists such as "C including e", and learned contexts and shapes."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from operator import and_
from typing import Any, Self

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Floats
from lfkit.errors import InputError
from lfkit.extraction.entities.cues import Cues
from lfkit.rules.condition import Condition
from lfkit.rules.items import Items
from lfkit.rules.rule import ColumnRule
from lfkit.rules.votes import Firing

_PHRASES = {
    "seed": "the seeds call it {!r}",
    "tagged": "the tagger calls it {!r}",
    "in_seed": "it is part of a longer seed",
    "kind": "it is given as an example of {!r}",
    "whole": "marks or stop words surround it",
    "previous": "it follows {!r}",
    "previous2": "it follows the words {!r}",
    "next": "it precedes {!r}",
    "next2": "it precedes the words {!r}",
    "word_shape": "its shape is {!r}",
    "closing": "its last word is {!r}",
    "ending4": "it ends in {!r}",
}
_PATTERNS = [
    ("tagged",),
    ("kind", "whole"),
    ("previous2", "whole"),
    ("previous", "next"),
    ("previous", "word_shape"),
    ("next2", "word_shape"),
    ("word_shape", "whole"),
    ("closing", "whole"),
    ("ending4", "word_shape"),
]
_LEAST_NAMES = 3
_RULES_PER_PATTERN = 40


class CueRule(ColumnRule):
    """Vote ``label`` where each of the columns in ``cues`` has the value given.

    Examples
    --------
    >>> print(CueRule({"previous": "in", "word_shape": "Xx"}, 1).sentence(["none", "city"]))
    City: it follows 'in' and its shape is 'Xx'.
    """

    def __init__(self, cues: Mapping[str, str | bool], label: int) -> None:
        if not cues or not set(cues) <= set(_PHRASES):
            raise InputError(f"a cue rule reads one or more of {', '.join(_PHRASES)}; got {list(cues)}")
        name = ", ".join(cue if value is True else f"{cue} {value!r}" for cue, value in cues.items())
        super().__init__(self._holds, label, name=name)
        self.cues = dict(cues)
        self.__doc__ = " and ".join(_PHRASES[cue].format(value) for cue, value in cues.items())

    def _holds(self, items: Items) -> Condition:
        return reduce(and_, (items[cue].isin([value]) for cue, value in self.cues.items()))

    def rule_source(self) -> str:
        return f"lfkit.extraction.CueRule({self.cues!r}, {self.label})"

    @classmethod
    def fire_together(cls, rules: Sequence[Self], items: Items) -> Iterator[Firing]:
        columns = {}
        for cue in {cue for rule in rules for cue in rule.cues}:
            values = list({rule.cues[cue] for rule in rules if cue in rule.cues})
            columns[cue] = _among(pd.Series(items[cue].data), values)
        for rule in rules:
            holds = reduce(and_, (columns[cue] == value for cue, value in rule.cues.items()))
            yield Firing.of_column(np.where(holds, np.int16(rule.label), np.int16(-1)))


def _among(column: "pd.Series[Any]", values: list[str | bool]) -> "pd.Categorical[Any]":
    """Blank all other values first, since there may be millions."""
    places, kept = np.full(len(column), -1, np.int16), column.isin(values).to_numpy()
    places[kept] = pd.Index(values).get_indexer(pd.Index(column[kept]))
    return pd.Categorical.from_codes(places, pd.Index(values))


def list_rules(spans: pl.DataFrame, classes: Sequence[str]) -> list[CueRule]:
    """Return "C including e", "e and other C" and their kin, wherever the texts use a type's name as C."""
    used = set(spans["kind"].drop_nulls().unique())
    return [
        CueRule({"kind": kind, "whole": True}, label)
        for label, name in enumerate(map(str.lower, classes))
        for kind in (name, f"{name}s", f"{name}es", f"{name[:-1]}ies")
        if label and kind in used
    ]


def learned_rules(cues: Cues, belief: Floats, least_rate: float) -> list[CueRule]:
    """Return the patterns that cover several names of one type, with a mean ``belief`` of at least ``least_rate``."""
    rules, likely = [], belief[:, 1:].max(axis=1) > 0.5
    chances = belief[likely, 1:]
    names = cues.filter(likely).having(
        pl.Series("label", 1 + chances.argmax(axis=1)), pl.Series("chance", chances.max(axis=1))
    )
    for pattern in _PATTERNS:
        named = names.select(*pattern, "label", "chance", "stem")
        named = (named.filter("whole") if "whole" in pattern else named).drop_nulls(pattern)
        found = named.group_by(*pattern, "label").agg(pl.col("chance").sum().round(3), names=pl.col("stem").n_unique())
        found, covered = found.filter(pl.col("names") >= _LEAST_NAMES), cues
        for cue in pattern:
            covered = covered.filter(covered.among(cue, found[cue].unique()))
        found = found.join(covered.select(*pattern).group_by(pattern).len(), on=pattern)
        found = found.filter(pl.col("chance") >= least_rate * pl.col("len"))
        best = found.sort("names", "chance", *pattern, "label", descending=True).head(_RULES_PER_PATTERN)
        for *values, label in best.select(*pattern, "label").rows():
            rules.append(CueRule(dict(zip(pattern, values, strict=True)), label))
    return rules
