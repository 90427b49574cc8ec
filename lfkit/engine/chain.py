"""The label model and the stages after it, fitted in turn."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from lfkit.arrays import Floats, Ints
from lfkit.engine.settling import if_mixed
from lfkit.learning.aggregators import Aggregator
from lfkit.learning.stage import Constraint, Evidence, Stage

LABEL_MODEL = "label model"


@dataclass
class Chain:
    """Models in order. They read the votes of the rules numbered in ``voters``, and no others.

    A stage called "label model" takes the aggregator's place, and starts from the task's unsupervised belief.
    """

    aggregator: Aggregator
    stages: dict[str, Stage]
    voters: Ints

    @classmethod
    def of_copies(cls, aggregator: Aggregator, stages: Mapping[str, Stage], voters: Ints) -> Self:
        """Copy the models, so that fitting leaves the given ones as they were."""
        return cls(copy.deepcopy(aggregator), copy.deepcopy(dict(stages)), voters)

    def fit(self, evidence: Evidence, labels: Ints, constrain: Constraint) -> dict[str, Floats]:
        """Fit each model to the belief left by the one before, and return the belief after each."""
        evidence = evidence.of_rules(self.voters)
        if not len(labels):
            self.stages, self.voters = {}, self.voters[:0]
        elif len(self.voters) and LABEL_MODEL not in self.stages:
            self.aggregator.fit(evidence.votes, if_mixed(labels))
        beliefs = {LABEL_MODEL: (belief := self._aggregate(evidence))}
        for name, stage in self.stages.items():
            beliefs[name] = belief = stage.fit(evidence, belief, labels, constrain).predict_proba(evidence, belief)
        return beliefs

    def trace(self, evidence: Evidence) -> dict[str, Floats]:
        """Return the belief after each model."""
        evidence = evidence.of_rules(self.voters)
        beliefs = {LABEL_MODEL: (belief := self._aggregate(evidence))}
        for name, stage in self.stages.items():
            beliefs[name] = belief = stage.predict_proba(evidence, belief) if len(belief) else belief
        return beliefs

    def _aggregate(self, evidence: Evidence) -> Floats:
        votes = evidence.votes
        if LABEL_MODEL in self.stages and evidence.unsupervised is not None:
            return evidence.unsupervised
        if votes.n_items and len(self.voters):
            return self.aggregator.predict_proba(votes)
        return np.full((votes.n_items, votes.n_classes), 1 / votes.n_classes)


def last(beliefs: dict[str, Floats]) -> Floats:
    """Return the belief after the last model."""
    return next(reversed(beliefs.values()))
