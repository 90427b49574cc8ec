"""What every task's estimator gets from the engine."""

import os
from abc import abstractmethod
from typing import Self

import pandas as pd
from sklearn.exceptions import NotFittedError

from lfkit.crowd.panel import Ask
from lfkit.engine.base import Estimator
from lfkit.engine.explanation import Explanation
from lfkit.engine.learner import RuleLearner
from lfkit.engine.model import Model
from lfkit.errors import InputError


class TaskEstimator(Estimator):
    """The base of the tasks' estimators.

    A subclass's ``fit`` sets ``learner_`` to a fitted `RuleLearner`, and then calls `_decode`.
    """

    learner_: RuleLearner

    @abstractmethod
    def _decode(self) -> None:
        """Turn the learner's decisions into the task's output."""

    def refine(
        self, budget: int, ask: Ask, *, answers: str | os.PathLike[str] | None = None, strategy: str = "default"
    ) -> Self:
        """Ask up to ``budget`` questions in all, and update the result. See `lfkit.RuleLearner.refine`."""
        self._learner().refine(budget, ask, answers=answers, strategy=strategy)
        self._decode()
        return self

    def rule_summary(self) -> pd.DataFrame:
        """Return a row for each rule: its label, coverage, conflicts, precision, confidence and origin."""
        return self._learner().rule_summary()

    def export_rules(self, path: str | os.PathLike[str]) -> None:
        """Write the rules that lfkit proposed or mined as a Python file, which ``rules=`` takes back."""
        self._learner().export_rules(path)

    def explain(self, *key: object) -> Explanation:
        """Explain the decision about the item with these ids."""
        learner = self._learner()
        item = learner.task_.find(tuple(map(str, key)))
        if item is None:
            raise InputError(f"there is no item {', '.join(map(repr, key))}; give ids as they stand in the input")
        return learner.explain(item)

    def _repr_html_(self) -> str | None:
        if not hasattr(self, "learner_"):
            return None
        return (
            f"<p>A fitted <b>{type(self).__name__}</b>, with these rules:</p>{self.rule_summary().to_html(max_rows=30)}"
        )

    def _model(self) -> Model:
        """Return what judges new items."""
        if not len(self._learner().task_.items):
            raise InputError("the fitted input held nothing to learn from; fit to more of it")
        return self.learner_.model_

    def _learner(self) -> RuleLearner:
        if not hasattr(self, "learner_"):
            raise NotFittedError("call fit first")
        return self.learner_
