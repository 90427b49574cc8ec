"""Run any task through the stages."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from lfkit.arrays import Floats, Ints
from lfkit.engine.task import Task
from lfkit.learning.label_model import LabelModel
from lfkit.learning.stage import UNKNOWN, Evidence, Stage
from lfkit.rules.apply import apply_rules
from lfkit.rules.loading import load_rules


class RuleLearner:
    def __init__(
        self,
        rules: Any = None,
        *,
        aggregator: Any = None,
        stages: Mapping[str, Stage] | None = None,
        random_state: int = 0,
    ) -> None:
        self.rules = rules
        self.aggregator = aggregator
        self.stages = stages
        self.random_state = random_state

    def fit(self, task: Task, labels: Ints | None = None) -> Self:
        self.task_ = task
        self.written_ = load_rules(self.rules)
        self.rules_ = [*self.written_, *task.propose_rules()]
        self.labels_ = np.full(len(task.items), UNKNOWN) if labels is None else labels
        self.evidence_ = evidence = self.gather(task)
        self.aggregator_ = (self.aggregator or LabelModel()).fit(evidence.votes, self.labels_)
        self.stages_ = dict(self.stages or task.stages(self.random_state))
        belief = self.aggregator_.predict_proba(evidence.votes)
        self.beliefs_ = {"label model": belief}
        for name, stage in self.stages_.items():
            belief = stage.fit(evidence, belief, self.labels_, task.constrain).predict_proba(evidence, belief)
            self.beliefs_[name] = belief
        self.probabilities_ = task.constrain(belief)
        return self

    def gather(self, task: Task) -> Evidence:
        votes = apply_rules(self.rules_, task.items, len(task.classes))
        return Evidence(votes, len(self.written_), task.features, task.feature_names, task.unsupervised())

    def trace(self, evidence: Evidence) -> dict[str, Floats]:
        """Return the belief after each stage, for items that need not be the fitted ones."""
        belief = self.aggregator_.predict_proba(evidence.votes)
        beliefs = {"label model": belief}
        for name, stage in self.stages_.items():
            beliefs[name] = belief = stage.predict_proba(evidence, belief)
        return beliefs
