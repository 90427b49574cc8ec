"""Precision and recall, from a truth or from answers that were drawn at random."""

import math
from collections.abc import Hashable, Iterator, Set
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import betaincinv

from lfkit.engine.learner import RuleLearner
from lfkit.learning.cut import decide
from lfkit.learning.observations import Observations
from lfkit.learning.stage import UNKNOWN

LEAST_SAMPLE = 20
_FOLDS = 4
_LEAST_BATCH = 5  # a shorter run of questions might follow the random order by chance


class Score(NamedTuple):
    """Of the things that ``name`` describes, how many were found, how many are true, and how many are both."""

    name: str
    right: int
    found: int
    true: int

    @classmethod
    def of_sets(cls, name: str, found: Set[Hashable], true: Set[Hashable]) -> Self:
        return cls(name, len(found & true), len(found), len(true))

    @property
    def precision(self) -> float:
        return self.right / self.found if self.found else math.nan

    @property
    def recall(self) -> float:
        return self.right / self.true if self.true else math.nan

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.found + self.true) if self.found + self.true else math.nan


class Estimate(NamedTuple):
    """A share in a random sample, with Clopper and Pearson's 95% interval."""

    name: str
    right: int
    total: int

    @property
    def share(self) -> float:
        return self.right / self.total if self.total else math.nan

    @property
    def interval(self) -> tuple[float, float]:
        right, wrong = self.right, self.total - self.right
        low = betaincinv(right, wrong + 1, 0.025) if right else 0
        return float(low), float(betaincinv(right + 1, wrong, 0.975) if wrong else 1)


class Sample(NamedTuple):
    """How many answers were drawn at random, and what they show if there are enough."""

    size: int
    estimates: list[Estimate]


def random_sample(learner: RuleLearner, cut: float | None) -> Sample:
    """Hold the answers that were drawn at random against decisions made without them, a fold at a time."""
    state = learner.state_
    # The other strategies rate rules, and may refit the stages to the answers, which then no longer test them.
    sample = list(_drawn_at_random(learner)) if state.confidence is None else []
    if len(sample) < LEAST_SAMPLE:
        return Sample(len(sample), [])
    said, decided = np.array([implied[item] for item, implied in sample]), np.empty(len(sample), int)
    for fold in range(_FOLDS):
        unseen = {item for _, implied in sample[fold::_FOLDS] for item in implied}
        others = [answer for answer in state.heard.on_items if answer.item not in unseen]
        blind = replace(state, heard=Observations(others, [], state.heard.n_classes))
        decided[fold::_FOLDS] = decide(blind.probabilities[[item for item, _ in sample[fold::_FOLDS]]], cut)
    if cut is None:
        return Sample(len(sample), [Estimate("Accuracy", int((decided == said).sum()), len(said))])
    right = int(((decided == said) & (said > 0)).sum())
    totals = {"Precision": np.count_nonzero(decided), "Recall": np.count_nonzero(said)}
    return Sample(len(sample), [Estimate(name, right, int(total)) for name, total in totals.items()])


def _drawn_at_random(learner: RuleLearner) -> Iterator[tuple[int, dict[int, int]]]:
    """Yield each item that the strategy "random" would have asked about then, and the labels its answer implies.

    The log does not say why a question was asked, and may mix strategies. So each draw is made again from its seed.
    """
    task, answers = learner.task_, [*{answer.key: answer for answer in learner.answers_}.values()]
    items = [task.find(answer.key[1:]) if answer.key[0] == "item" else None for answer in answers]
    implied = [
        {} if item is None or answer.choice is None else dict(task.interpret(answer))
        for item, answer in zip(items, answers, strict=True)
    ]
    turns = np.full(len(task.items), np.iinfo(np.int32).max)
    for turn, item in enumerate(items):
        if item is not None:
            turns[item] = turn
    unheard, start, size = learner.settled_ == UNKNOWN, 0, 0
    while start < len(answers):
        drawn = turns[np.random.default_rng([learner.random_state, start]).permutation(np.flatnonzero(unheard))]
        drawn = drawn[drawn >= start][: len(answers) - start]
        # Several people may answer a batch out of order.
        whole = np.flatnonzero(np.maximum.accumulate(drawn) == start + np.arange(len(drawn)))
        length = int(whole.max(initial=-1)) + 1
        size = length if size or length >= _LEAST_BATCH else 0
        for turn in range(start, start + max(size, 1)):
            unheard[[*implied[turn]]] = False
            if size and (item := items[turn]) is not None and item in implied[turn]:
                yield item, implied[turn]
        start += max(size, 1)
