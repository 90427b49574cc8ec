"""Find which columns of two tables mean the same."""

import os
from typing import Any, Self

import numpy as np
import pandas as pd
import polars as pl
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Bools, Floats, Ints
from lfkit.crowd.oracle import Oracle
from lfkit.crowd.panel import Ask
from lfkit.crowd.questions import NO, YES, ItemQuestion
from lfkit.engine.estimator import TaskEstimator
from lfkit.engine.learner import RuleLearner
from lfkit.errors import InputError
from lfkit.learning.cut import decide
from lfkit.learning.label_model import LabelModel
from lfkit.rules.apply import apply_rules
from lfkit.rules.items import Items
from lfkit.rules.labels import MATCH
from lfkit.rules.loading import load_rules
from lfkit.schema.rules import is_bold
from lfkit.schema.scoring import ColumnPairs
from lfkit.schema.task import SchemaTask
from lfkit.tables.frames import as_text
from lfkit.tables.reading import Source, read_frame
from lfkit.tables.table import find_column, require_column

_SHORTLIST = 20
_VERDICTS = {"1": True, "true": True, YES: True, "0": False, "false": False, NO: False}


class SchemaMatcher(TaskEstimator):
    """Match columns by their names and values. A column may get several partners, or none.

    Parameters
    ----------
    rules
        Labeling functions over pairs of columns, with the source on the left.
    mine, n_jobs, random_state
        As in `lfkit.RuleLearner`.

    Attributes
    ----------
    matches_
        A frame of ``source_column``, ``target_column``, ``score`` and ``match`` (1 or 0), best first. It has each
        source column's 20 likeliest partners, and any other pair that a rule of yours votes for or a label names.

    Examples
    --------
    >>> source = pd.DataFrame({"Street": ["High St", "Elm Rd"], "Sex": ["F", "M"]})
    >>> target = pd.DataFrame({"gender": ["m", "f"], "st": ["Elm Rd", "Mill Ln"], "age": [31, 45]})
    >>> matcher = SchemaMatcher().fit(source, target)
    >>> matcher.explain("Street", "st").label, matcher.explain("Street", "age").label
    ('match', 'non-match')
    """

    def __init__(
        self, rules: Any = None, *, mine: bool = False, n_jobs: int | None = None, random_state: int = 0
    ) -> None:
        self.rules = rules
        self.mine = mine
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, source: Source, target: Source, *, labels: Source | None = None) -> Self:
        """Compare two tables, each a path or a frame.

        ``labels`` has ``source_column``, ``target_column`` and perhaps ``match``; without that, each row is a match.
        """
        tables, rules = (_read_table(source, "source"), _read_table(target, "target")), load_rules(self.rules)
        pairs = ColumnPairs(*tables)
        known = np.full(pairs.odds.shape, -1)
        for key, label in ({} if labels is None else _read_labels(labels, "labels")).items():
            known[tuple(map(_position, tables, key, ("source", "target")))] = label
        return self._learn(*self._task(pairs, known, rules), rules)

    def _learn(self, task: SchemaTask, labels: Ints, rules: list[LabelingFunction]) -> Self:
        options: dict[str, Any] = {"mine": self.mine, "n_jobs": self.n_jobs, "random_state": self.random_state}
        # A vote would not learn how rare matches are, nor how much each measure says.
        learner = RuleLearner(rules, aggregator=LabelModel(independent=True), **options)
        self.learner_ = learner.fit(task, labels)
        self._decode()
        return self

    def result(self) -> pd.DataFrame:
        """Return `matches_`."""
        self._learner()
        return self.matches_

    def predict(self, source: Source, target: Source) -> pd.DataFrame:
        """Return `matches_` for two new tables, by the fitted rules and models.

        Two names that were labelled or asked about keep the decision that they had.
        """
        learner, pairs = self._learner(), ColumnPairs(_read_table(source, "source"), _read_table(target, "target"))
        known, (sources, targets) = np.full(pairs.odds.shape, -1), pairs.names
        told = [answer.item for answer in learner.state_.heard.on_items]
        for item in [*np.flatnonzero(learner.labels_ >= 0).tolist(), *told]:
            left, right = learner.task_.question(item).card.key
            if left in sources and right in targets:
                known[sources.index(left), targets.index(right)] = learner.predictions_[item]
        task, labels = self._task(pairs, known, learner.written_)
        probabilities = learner.model_.judge(task, self.n_jobs, labels)
        return _listed(task.items, probabilities, decide(probabilities, learner.threshold_))

    def _task(self, pairs: ColumnPairs, known: Ints, rules: list[LabelingFunction]) -> tuple[SchemaTask, Ints]:
        """Return the pairs worth judging, and their labels."""
        chosen = _shortlist(pairs) | (known >= 0)
        if (bold := [*filter(is_bold, rules)]) and not chosen.all():
            everything = SchemaTask.of(pairs, np.ones_like(chosen)).items
            votes = apply_rules(bold, everything, 2, n_jobs=self.n_jobs)
            chosen |= votes.for_class(MATCH).sum(axis=1).reshape(chosen.shape) > 0
        return SchemaTask.of(pairs, chosen, rules), known[chosen]

    def _decode(self) -> None:
        self.matches_ = _listed(self.learner_.task_.items, self.learner_.probabilities_, self.learner_.predictions_)


class SchemaOracle(Oracle):
    """A simulated person who knows a table of ``source_column`` and ``target_column``, and denies other pairs.

    Examples
    --------
    >>> person = SchemaOracle(pd.DataFrame({"source_column": ["a"], "target_column": ["y"]}))
    >>> source, target = pd.DataFrame({"a": [1, 2]}), pd.DataFrame({"x": [1, 2], "y": [1, 2]})
    >>> align(source, target, budget=2, ask=person)[["target_column", "match"]].to_numpy().tolist()
    [['y', 1], ['x', 0]]
    """

    def __init__(self, truth: Source, *, error: float = 0.0, random_state: int = 0) -> None:
        super().__init__(self._look_up, error=error, random_state=random_state)
        self.matches = {key for key, label in _read_labels(truth, "truth").items() if label}

    def _look_up(self, question: ItemQuestion) -> tuple[str, None]:
        return YES if question.card.key in self.matches else NO, None


def align(
    source: Source,
    target: Source,
    *,
    rules: Any = None,
    labels: Source | None = None,
    budget: int = 0,
    ask: Ask = "browser",
    answers: str | os.PathLike[str] | None = None,
    mine: bool = False,
    random_state: int = 0,
) -> pd.DataFrame:
    """Return ``source_column``, ``target_column``, ``score`` and ``match``. See `SchemaMatcher` for the parameters.

    Examples
    --------
    >>> source, target = pd.DataFrame({"zip": ["02134"]}), pd.DataFrame({"PostCode": ["90210"], "town": ["Ely"]})
    >>> align(source, target)[["target_column", "match"]].to_numpy().tolist()
    [['PostCode', 1], ['town', 0]]
    """
    matcher = SchemaMatcher(rules, mine=mine, random_state=random_state).fit(source, target, labels=labels)
    return (matcher.refine(budget, ask, answers=answers) if budget or answers else matcher).matches_


def _listed(items: Items, probabilities: Floats, decisions: Ints) -> pd.DataFrame:
    names = {"source_column": items.left("name").data, "target_column": items.right("name").data}
    found = pd.DataFrame({**names, "score": probabilities[:, MATCH].round(6), "match": decisions})
    return found.sort_values(["score", *names], ascending=[False, True, True], ignore_index=True)


def _read_table(source: Source, name: str) -> pl.DataFrame:
    table = read_frame(source)
    if not table.width:
        raise InputError(f"table {name!r} has no columns; give it at least a header")
    return table


def _position(table: pl.DataFrame, column: str, name: str) -> int:
    return table.get_column_index(require_column(table, column, table=name))


def _shortlist(pairs: ColumnPairs) -> Bools:
    """Choose each source column's best targets, with ties in order of name so that the columns' order is no matter."""
    by_name = np.argsort(pairs.names[1])
    best = by_name[np.argsort(-pairs.odds[:, by_name], axis=1, kind="stable")[:, :_SHORTLIST]]
    chosen = np.zeros(pairs.odds.shape, bool)
    np.put_along_axis(chosen, best, True, axis=1)
    return chosen


def _read_labels(source: Source, name: str) -> dict[tuple[str, ...], bool]:
    frame = read_frame(source)
    ends = [as_text(frame[require_column(frame, f"{end}_column", table=name)]) for end in ("source", "target")]
    column = find_column(frame, "match")
    verdicts = (
        as_text(frame[column]).str.strip_chars().str.strip_suffix(".0").str.to_lowercase()
        if column
        else [YES] * frame.height
    )
    known: dict[tuple[str, ...], bool] = {}
    for left, right, verdict in zip(*ends, verdicts, strict=True):
        if None in (left, right, verdict):
            continue
        if verdict not in _VERDICTS:
            raise InputError(f"table {name!r} has {verdict!r} in column {column!r}; write 1 for a match, or else 0")
        if known.setdefault((left, right), _VERDICTS[verdict]) != _VERDICTS[verdict]:
            raise InputError(f"table {name!r} says both that {left!r} matches {right!r} and that it does not; keep one")
    return known
