"""The items that a result was decided from, in one form for every task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from lfkit.arrays import Bools, Floats, Ints
from lfkit.crowd.questions import ItemQuestion
from lfkit.engine.chain import last
from lfkit.engine.explanation import Explanation
from lfkit.engine.interview import sentence
from lfkit.engine.learner import RuleLearner
from lfkit.engine.settling import is_hard
from lfkit.learning.stage import UNKNOWN
from lfkit.report.contents import Case
from lfkit.rules.votes import Votes


class Voter(NamedTuple):
    name: str
    sentence: str
    origin: str
    hard: bool = False


@dataclass
class DecidedItems:
    """Items, which ``noun`` names, with a row of ``keys`` each. One whose score is NaN is left out of the page.

    With a ``cut``, class 0 means none. ``unforced`` is each item's class by evidence that no hard rule has swayed, and
    ``truth`` its true class, or -1 if the truth does not say.
    """

    noun: str
    keys: pl.DataFrame
    classes: Sequence[str]
    scores: Floats
    decided: Ints
    cut: float | None
    voters: Sequence[Voter]
    votes: Votes
    unforced: Ints
    question: Callable[[int], ItemQuestion]
    explain: Callable[[int], Explanation]
    truth: Ints | None = None

    @classmethod
    def of(cls, learner: RuleLearner, noun: str, keys: pl.DataFrame) -> Self:
        """Describe a learner whose own decisions are the result."""
        cut, summary, task = learner.threshold_, learner.rule_summary(), learner.task_
        voters = [
            Voter(rule.name, sentence(rule, learner.classes_), origin + ", unused" * (not voting), is_hard(rule))
            for rule, origin, voting in zip(learner.rules_, summary["origin"], summary["voting"], strict=True)
        ]
        unforced = learner.predictions_
        if len(unforced) and any(one.hard for one in voters):
            # The models learn from hard votes, so a judge that reads no rule is the better witness.
            unruled = task.unsupervised()
            unforced = task.constrain(last(learner.beliefs_) if unruled is None else unruled).argmax(axis=1)
        return cls(
            noun=noun,
            keys=keys,
            classes=learner.classes_,
            scores=learner.probabilities_[:, int(cut is not None) :].max(axis=1),
            decided=learner.predictions_,
            cut=cut,
            voters=voters,
            votes=learner.evidence_.votes,
            unforced=unforced,
            question=task.question,
            explain=learner.explain,
        )

    @cached_property
    def shown(self) -> Bools:
        return ~np.isnan(self.scores)

    @property
    def accepted(self) -> Bools:
        return self.decided >= int(self.cut is not None)

    def case(self, item: int) -> Case:
        asked, true = self.question(item), UNKNOWN if self.truth is None else self.truth[item]
        if true in (UNKNOWN, self.decided[item]):
            return Case(self.explain(item), asked.card, new=asked.suggestion)
        mark = "wrong" if self.accepted[item] else "missed"
        return Case(self.explain(item), asked.card, mark, f"The truth says “{self.classes[true]}”.", asked.suggestion)

    def named(self, labels: Ints) -> pl.Series:
        return pl.Series(self.classes, dtype=pl.String).gather(labels)
