"""How each estimator gives up its `Contents`, and is made again from them."""

import pkgutil
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from lfkit.crowd.log import Entry
from lfkit.engine.frames import FrameTask
from lfkit.errors import InputError
from lfkit.storage.contents import Contents, answers_frame, entries_of
from lfkit.storage.references import written_rules
from lfkit.storage.registry import accepted, arguments_of
from lfkit.tables.reading import is_file


@dataclass(frozen=True)
class Stored:
    """An estimator that keeps what ``fit`` read in ``_inputs``, and has the results ``shown``, with a final "_"."""

    path: str
    shown: tuple[str, ...]

    @property
    def kind(self) -> type:
        kind: type = pkgutil.resolve_name(self.path)
        return kind

    def inputs(self, fitted: Any) -> dict[str, Any]:
        return dict(fitted._inputs)

    def results(self, fitted: Any) -> dict[str, Any]:
        return {name: getattr(fitted, f"{name}_") for name in self.shown}

    def attributes(self, results: dict[str, Any]) -> dict[str, Any]:
        return {f"{name}_": results[name] for name in self.shown}

    def without_ignored(self, fitted: Any) -> AbstractContextManager[None]:
        """Hide, while the estimator is stored, the columns that it was told to ignore and has no use for."""
        return nullcontext()

    def learners(self, fitted: Any) -> list[Any]:
        return [fitted.learner_] if hasattr(fitted, "learner_") else []

    def fit(self, estimator: Any, inputs: dict[str, Any], entries: Sequence[Entry]) -> None:
        estimator.fit(**inputs)

    def restore(self, fitted: Any, results: dict[str, Any]) -> None:
        """Put the stored results in the place of the refit's."""
        vars(fitted).update(self.attributes(results))

    def loaded(self, fitted: Any) -> Any:
        """Return an estimator that has come from a folder, with or without a refit."""
        return fitted


class _Learner(Stored):
    def inputs(self, fitted: Any) -> dict[str, Any]:
        if type(task := fitted.task_) is not FrameTask:
            raise InputError(f"cannot save a learner of a {type(task).__name__}; fit it to a frame or a label matrix")
        data = task.items.votes.dense() if hasattr(task.items, "votes") else task.items.columns
        features = task.maker.columns if task.maker else task.named or (task.features if task.features.shape[1] else [])
        return {"data": data, "labels": fitted.labels_, "features": features, "classes": fitted.classes_}

    def learners(self, fitted: Any) -> list[Any]:
        return [fitted]


class _Schema(Stored):
    """The tables may be huge, and only their columns' measures are needed."""

    def inputs(self, fitted: Any) -> dict[str, Any]:
        task = fitted.learner_.task_
        return {"pairs": task.frame, "odds": task.odds, "labels": fitted.learner_.labels_}

    def fit(self, estimator: Any, inputs: dict[str, Any], entries: Sequence[Entry]) -> None:
        from lfkit.schema.task import SchemaTask

        rules = estimator.rules or []
        estimator._learn(SchemaTask(inputs["pairs"], inputs["odds"], rules), inputs["labels"], rules)


class _Repair(Stored):
    """A table that came from a file is written back as that file had it."""

    def results(self, fitted: Any) -> dict[str, Any]:
        source, header = fitted.repaired_.source, fitted.repaired_.header
        file = Path(source) if is_file(source) else None
        more = {"suggestions": fitted.suggestions_, "types": fitted.repaired_.types}
        return super().results(fitted) | {"header": header, "file": file, **more}

    def restore(self, fitted: Any, results: dict[str, Any]) -> None:
        super().restore(fitted, results)
        fitted._source, fitted._header = results["file"] or fitted._source, results["header"]
        edits = pl.from_pandas(results["changes"]).cast(fitted.repaired_.edits.schema)
        read = {"source": fitted._source, "header": fitted._header, "inputs": [fitted.fds, fitted.master]}
        fitted._types, fitted.suggestions_ = results.get("types"), results.get("suggestions", fitted.suggestions_)
        doubts = pl.from_pandas(fitted.suggestions_).cast(edits.schema)
        fitted.repaired_ = replace(fitted.repaired_, edits=edits, doubts=doubts, types=fitted._types, **read)


class _Matching(Stored):
    """The matcher is imported only when it is needed, since that takes a while."""

    def inputs(self, fitted: Any) -> dict[str, Any]:
        from lfkit.matching.incremental.restoring import inputs_of

        return inputs_of(fitted)

    def results(self, fitted: Any) -> dict[str, Any]:
        from lfkit.matching.incremental.restoring import results_of

        return results_of(fitted.outcome_) | ({"stacking": fitted.stacking_} if fitted.stacking_ else {})

    def without_ignored(self, fitted: Any) -> AbstractContextManager[None]:
        from lfkit.matching.incremental.restoring import without_ignored

        return without_ignored(fitted)

    def attributes(self, results: dict[str, Any]) -> dict[str, Any]:
        from lfkit.matching.results.outputs import to_pandas

        return {f"{name}_": to_pandas(results[name]) for name in self.shown if results.get(name) is not None}

    def fit(self, estimator: Any, inputs: dict[str, Any], entries: Sequence[Entry]) -> None:
        from lfkit.matching.incremental.restoring import refit

        refit(estimator, inputs, [key for entry in entries for key, _ in entry.asked.cards])

    def restore(self, fitted: Any, results: dict[str, Any]) -> None:
        from lfkit.matching.incremental.restoring import restored

        decisions = dict(results)
        fitted.stacking_ = decisions.pop("stacking", None)
        fitted.outcome_ = restored(fitted.outcome_, **decisions)

    def loaded(self, fitted: Any) -> Any:
        from lfkit.matching.incremental.restoring import note_unstored

        note_unstored(fitted)
        return fitted


class _Discovery(Stored):
    def learners(self, fitted: Any) -> list[Any]:
        return [fitted.clustering_.learner_, fitted.detection_.learner_]

    def restore(self, fitted: Any, results: dict[str, Any]) -> None:
        super().restore(fitted, results)
        fitted._result = pl.from_pandas(results["clusters"]).cast(fitted._result.schema)


TASKS = {
    "match": _Matching("lfkit.matching.matcher:Matcher", ("clusters", "matches", "changes")),
    "discover": _Discovery("lfkit.longtail.discoverer:Discoverer", ("clusters", "columns")),
    "entities": Stored("lfkit.extraction.entities.estimator:EntityExtractor", ("entities",)),
    "relations": Stored("lfkit.extraction.relations.estimator:RelationExtractor", ("relations",)),
    "align": _Schema("lfkit.schema.matcher:SchemaMatcher", ("matches",)),
    "repair": _Repair("lfkit.repair.repairer:Repairer", ("table", "changes")),
    "combine": Stored("lfkit.engine.combining:Combiner", ("labels",)),
    "learn": _Learner("lfkit.engine.learner:RuleLearner", ("predictions", "probabilities")),
}


def task_of(fitted: object) -> str:
    """Return an estimator's task. A subclass has none, for it would come back as another."""
    kind = type(fitted)
    for name, task in TASKS.items():
        if task.path == f"{kind.__module__}:{kind.__qualname__}":
            return name
    names = ", ".join(task.path.partition(":")[2] for task in TASKS.values())
    raise InputError(f"cannot save a {kind.__name__}; give a fitted {names}")


def contents_of(fitted: Any) -> Contents:
    task, settings = TASKS[name := task_of(fitted)], arguments_of(fitted)
    if "rules" in settings:
        settings["rules"] = written_rules(fitted) or None
    answers = [answers_frame(learner.standing_answers()) for learner in task.learners(fitted)]
    return Contents(name, settings, task.inputs(fitted), answers, task.results(fitted))


def refitted(contents: Contents) -> Any:
    """Fit an estimator to the stored inputs and answers, and give it the stored results."""
    task, answers = TASKS[contents.task], [entries_of(frame) for frame in contents.answers]
    if not contents.inputs:
        raise InputError("the model holds its results, but not the data that it was fitted to; fit it again")
    settings, stand_ins = accepted(task.kind, contents.settings), accepted(task.kind, contents.inputs)
    fitted = task.kind(**settings | stand_ins)
    own = {name: getattr(task.kind(**settings), name) for name in stand_ins}
    inputs = {name: value for name, value in contents.inputs.items() if name not in stand_ins}
    task.fit(fitted, inputs, [entry for entries in answers for entry in entries])
    if any(answers):
        for learner, entries in zip(task.learners(fitted), answers, strict=True):
            learner.recall_answers(entries)
        fitted.refine(0, lambda question: None)
    vars(fitted).update(own | settings)
    task.restore(fitted, contents.results)
    return task.loaded(fitted)
