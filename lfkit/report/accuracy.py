"""Precision and recall, from a truth or from answers that were drawn at random."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from lfkit.engine.choosing import random_order
from lfkit.engine.learner import RuleLearner
from lfkit.learning.cut import decide
from lfkit.learning.observations import Observations

LEAST_SAMPLE = 20
_FOLDS = 4


class Score(NamedTuple):
    """Of the things that ``name`` describes, how many were found, how many are true, and how many are both."""

    name: str
    right: int
    found: int
    true: int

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
    """Yield the answered items of the random order, up to the first that has no answer, with the labels implied.

    Such a run is a random sample, whichever strategy asked about its items.
    """
    task, implied = learner.task_, dict[int, dict[int, int]]()
    for answer in learner.answers_:
        if answer.key[0] == "item" and (item := task.find(answer.key[1:])) is not None:
            labels = {} if answer.choice is None else dict(task.interpret(answer))
            implied |= dict.fromkeys([item, *labels], labels)
    for item in takewhile(implied.__contains__, random_order(learner.state_).tolist() if implied else ()):
        if item in implied[item]:
            yield item, implied[item]
