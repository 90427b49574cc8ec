"""Run any task through the stages."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError

from lfkit.arrays import Floats, Ints
from lfkit.crowd.log import Entry
from lfkit.crowd.panel import Ask
from lfkit.crowd.questions import Answer
from lfkit.engine import explaining, suggesting
from lfkit.engine.base import Estimator
from lfkit.engine.classes import class_names, class_numbers, is_matrix
from lfkit.engine.explanation import Explanation
from lfkit.engine.interview import Interview
from lfkit.engine.mining import learn_rules, mine_candidates
from lfkit.engine.starting import initial_state, warn_of_silent_rules
from lfkit.engine.state import FitSettings, State
from lfkit.engine.task import Task, is_frame_task, is_task
from lfkit.errors import InputError
from lfkit.learning.aggregators import as_aggregator
from lfkit.learning.cut import decide
from lfkit.learning.gan import GAN
from lfkit.learning.label_model import LabelModel
from lfkit.learning.stage import UNKNOWN, Stage
from lfkit.parallel import without_blas_threads
from lfkit.rules.loading import load_rules


class RuleLearner(Estimator):
    """Label items by rules, known labels and people's answers.

    Parameters
    ----------
    rules
        Labeling functions, a rule set's module or name, a Python file's path, or a list of these.
    classes
        The classes' names in the order of their votes, or their number. By default two, or as many as a label
        matrix or the labels show. A task has its own.
    aggregator
        What combines the votes: lfkit's label model by default, another aggregator, or one of Snorkel's models.
    stages
        The models after the aggregator, by name and in order. By default the task's.
    end_model
        A scikit-learn classifier to train on the features, last. By default logistic regression, if there are
        features, which on text also learns from its own results.
    encoder
        A pretrained model's name on the hub, or its folder, whose vectors join the features made from text.
    mine
        Whether to mine and rate rules when there are no labels.
    gan
        A configured `lfkit.learning.gan.GAN`.
    n_jobs
        The most cores to use, or -1 for all. That many processes also call the rules that are not column-wise.
        By default array code uses every core, and such rules are called in this process.
    random_state
        The seed.

    Attributes
    ----------
    probabilities_, predictions_
        Items by classes, and each item's class number.
    threshold_
        The probability past which an item is given a class other than "none", or ``None`` if no class means that.
    rules_, written_
        Every rule, and the user's own, which come first.
    beliefs_, belief_
        The belief after each stage, and the last one with each item's own answers and labels, before rivals compete.
    labels_, settled_
        The known labels, alone and with the hard votes, and -1 elsewhere.
    model_
        The fitted rules and stages, which judge new items.
    answers_
        The answers that `refine` used.
    stopped_
        Whether the person quit during `refine`, or a CSV batch is waiting.

    Examples
    --------
    >>> votes = np.array([[1, 1, -1], [1, -1, 1], [0, 0, 0], [-1, 0, 0]])
    >>> RuleLearner().fit(votes).predictions_.tolist()
    [1, 1, 0, 0]
    """

    def __init__(
        self,
        rules: Any = None,
        *,
        classes: Sequence[str] | int | None = None,
        aggregator: Any = None,
        stages: Mapping[str, Stage] | None = None,
        end_model: Any = None,
        encoder: str | os.PathLike[str] | None = None,
        mine: bool = False,
        gan: GAN | None = None,
        n_jobs: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.rules = rules
        self.classes = classes
        self.aggregator = aggregator
        self.stages = stages
        self.end_model = end_model
        self.encoder = encoder
        self.mine = mine
        self.gan = gan
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, data: Any, labels: Any = None, *, features: Any = None) -> Self:
        """Learn from a `Task`, a frame, a table's path or a label matrix.

        ``labels`` has a class number or name for each item, and -1 or a blank where it is unknown. ``features``
        is a dense or sparse matrix with a row for each item, or a list of the frame's columns. By default, features
        are made from its running text; give an empty list to use the votes alone.
        """
        if self.rules is not None and is_matrix(data):
            raise InputError("a label matrix holds the votes already; give no rules, or give the frame that they read")
        if self.rules is None and features is None and isinstance(data, pd.DataFrame) and data.eq(-1).any(axis=None):
            raise InputError("a frame needs rules or features to learn from; if it holds votes, give frame.to_numpy()")
        task = data
        if not is_task(data):
            from lfkit.engine.frames import FrameTask

            task = FrameTask(data, class_names(self.classes, data, labels), features, encoder=self.encoder)
        self.written_ = load_rules(self.rules)
        self.answers_, self._used, self._unsaved = list[Answer](), list[Entry](), list[Entry]()
        self.stopped_ = False
        known, proposed = None if labels is None else class_numbers(labels, task.classes), task.propose_rules()
        self._initial = state = initial_state(task, self.written_, proposed, known, self._settings(task))
        warn_of_silent_rules(state, proposed)
        if len(task.items) and (self.mine or (state.labels != UNKNOWN).any()):
            state = learn_rules(state, mine_candidates(state))
        return self._publish(state)

    @without_blas_threads
    def refine(
        self, budget: int, ask: Ask, *, answers: str | os.PathLike[str] | None = None, strategy: str = "default"
    ) -> Self:
        """Ask people, and refit from every answer so far.

        Parameters
        ----------
        budget
            The most questions in all, counting those in the log and those of earlier calls.
        ask, answers
            Who answers, and the log to resume, as in `lfkit.crowd.Panel`.
        strategy
            "default" mixes rules and items by expected gain, and stops when little is in doubt. "crowdgame" is
            Fan and Li's game. "uncertain" and "random" ask about items only, and mine no rules.
        """
        from lfkit.engine.refining import STRATEGIES, refined  # most runs ask nothing

        if strategy not in STRATEGIES:
            raise InputError(f"the strategy must be one of {', '.join(STRATEGIES)}; got {strategy!r}")
        if not isinstance(budget, int | np.integer) or budget < 0:
            raise InputError(f"the budget is a number of questions, such as 100; got {budget!r}")
        task = self._fitted().task
        if not len(task.items):
            return self

        def start() -> State:
            labels, given = np.full(len(task.items), UNKNOWN), np.flatnonzero(self._initial.labels != UNKNOWN)
            labels[given] = self._initial.labels[given]
            self._initial = initial_state(task, self.written_, task.propose_rules(), labels, self._settings(task))
            return self._initial

        with Interview(task, ask, answers, self._unsaved) as interview:
            try:
                state = refined(self._initial, interview, budget, strategy, start)
            finally:
                self._unsaved, self.stopped_ = interview.unsaved(), interview.stopped
            self._used = interview.entries()
            self.answers_ = [entry.answer for entry in self._used]
        return self._publish(state)

    def inherit_answers(self, earlier: "RuleLearner") -> None:
        """Let the next `refine` use the answers that another learner was given, and that no file holds."""
        self._unsaved = earlier._unsaved

    def standing_answers(self) -> list[Entry]:
        """Return each answer with its question, whether or not a file holds it."""
        return list(dict.fromkeys([*self._used, *self._unsaved]))

    def recall_answers(self, entries: list[Entry]) -> None:
        """Let the next `refine` use these `standing_answers`, as if they had been given to this learner."""
        self._used, self._unsaved, self.answers_ = entries, entries, [entry.answer for entry in entries]

    def predict_proba(self, data: Any, *, features: Any = None) -> Floats:
        """Return items by classes, for new data of the kind given to `fit`."""
        task = self._like_fitted(data, features)
        return self.model_.judge(task, self.n_jobs)

    def predict(self, data: Any, *, features: Any = None) -> Ints:
        """Return each new item's class number."""
        return decide(self.predict_proba(data, features=features), self.threshold_)

    def result(self) -> pd.DataFrame:
        """Return each fitted item's ``label``, which is its class's name, and the ``probability`` of that class."""
        self._fitted()
        chance = self.probabilities_[np.arange(len(self.predictions_)), self.predictions_]
        return pd.DataFrame({"label": np.array(self.classes_)[self.predictions_], "probability": chance})

    def rule_summary(self) -> pd.DataFrame:
        """Return a row for each rule: its label, coverage, conflicts, precision, confidence and origin."""
        return explaining.summarise(self._fitted())

    def suggest_rules(self) -> pd.DataFrame:
        """Return keyword rules for the items that no vote labels as they ended up. They do not vote.

        Each row has a rule's label, its coverage, and its precision according to the final probabilities.
        """
        return suggesting.suggestions(self._fitted())

    def export_rules(self, path: str | os.PathLike[str]) -> None:
        """Write the rules that lfkit proposed, mined or suggests as a Python file, which ``rules=`` takes back."""
        suggesting.export(self._fitted(), path)

    def explain(self, item: int = 0, task: Task | None = None) -> Explanation:
        """Explain the item at this position, among those fitted or those of another ``task``."""
        state = self._fitted()
        if not 0 <= item < (size := len((state.task if task is None else task).items)):
            raise InputError(f"there is no item {item!r}; give a position from 0 to {size - 1}")
        if task is None:
            return explaining.explain_fitted(state, item)
        return explaining.explain_new(state.model, task, item)

    def _settings(self, task: Task) -> FitSettings:
        stages = dict(task.stages(self.random_state) if self.stages is None else self.stages)
        if self.end_model is not None or (is_frame_task(task) and task.features.shape[1] and not stages):
            from lfkit.learning.end_model import EndModel

            stages["end model"] = EndModel(self.end_model, random_state=self.random_state)
        aggregator = LabelModel() if self.aggregator is None else as_aggregator(self.aggregator)
        gan = self.gan or GAN(random_state=self.random_state)
        return FitSettings(aggregator, stages, gan, self.n_jobs, self.random_state)

    def _like_fitted(self, data: Any, features: Any) -> Task:
        fitted = self._fitted().task
        if is_task(data):
            return data
        if not is_frame_task(fitted):
            raise InputError(f"the learner was fitted to a task, so give it one; got a {type(data).__name__}")
        return fitted.for_new(data, features)

    def _fitted(self) -> State:
        if not hasattr(self, "state_"):
            raise NotFittedError("call fit first")
        return self.state_

    def _publish(self, state: State) -> Self:
        self.state_: State = state
        self.model_ = state.model
        self.task_, self.rules_, self.evidence_ = state.task, list(state.rules), state.evidence
        self.labels_, self.settled_, self.classes_ = state.labels, state.settled, list(state.task.classes)
        self.beliefs_, self.belief_, self.probabilities_ = state.beliefs, state.belief, state.probabilities
        self.threshold_, self.predictions_ = state.threshold, state.decisions
        return self
