"""Read the `Contents` out of a model of format 1, which stored an estimator's objects by class and attribute.

The names here are those of lfkit 0.2.0, and stay so. None of its classes is built, other than those of settings.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from lfkit.crowd.asked import Asked, Key
from lfkit.crowd.log import Entry
from lfkit.crowd.questions import NO, YES, Answer
from lfkit.storage.contents import Contents, answers_frame
from lfkit.storage.graph import Decoder
from lfkit.storage.registry import CLASSES, accepted, class_named
from lfkit.storage.values import table_of
from lfkit.tables.frames import as_text
from lfkit.tables.table import Table

_SHARED = "rules mine n_jobs random_state"


class Nodes(Decoder):
    """Give each instance as an `_Old`, or if it may be a setting, as today's class with the same arguments."""

    def instance(self, number: int, name: str, parts: dict[str, Any]) -> Any:
        if name == "Kind":
            return parts["value"]
        if name not in CLASSES:
            return _Old(self, name, parts)
        kind = class_named(name)
        return kind(**accepted(kind, self.by_name(accepted(kind, parts))))


class _Old:
    """A stored object. Its attributes are read only when they are asked for."""

    def __init__(self, nodes: Nodes, name: str, parts: dict[str, Any]) -> None:
        self.stored_as, self.parts, self.nodes = name, parts, nodes

    def __getattr__(self, name: str) -> Any:
        if name not in self.parts:
            raise AttributeError(f"a stored {self.stored_as} has no {name}")
        return self.nodes.decode(self.parts[name])


def contents_of(nodes: Nodes) -> Contents:
    old = nodes.decode([0])
    if getattr(old, "stored_as", None) not in _READERS:
        raise ValueError("it holds no estimator")
    task, settings, read = _READERS[old.stored_as]
    inputs, answers, results = read(old)
    given = {name: getattr(old, name) for name in settings.split()}
    # The default of 1 set no limit on the cores.
    return Contents(task, given | ({"n_jobs": None} if given.get("n_jobs") == 1 else {}), inputs, answers, results)


_Read = tuple[dict[str, Any], list[pl.DataFrame], dict[str, Any]]


def _matcher(old: Any) -> _Read:
    from lfkit.matching.incremental.restoring import lists_pairs

    outcome, links, records = old.outcome_, old.outcome_.links, old.outcome_.pool.records
    tables, ids, known = [_table(table) for table in records.tables], _ids(records), links.labels >= 0
    inputs: dict[str, Any] = dict(zip(("left", "right"), tables, strict=False))
    inputs["labels"] = _named(ids, links.first[known], links.second[known]).with_columns(label=links.labels[known])
    if lists_pairs(old.blocking, old.features):
        inputs["blocking"] = _named(ids, *outcome.pool.pairs)

    left, right = (records.rows[side[outcome.chosen]] for side in (links.first, links.second))
    if len(tables) == 1:
        left, right = np.minimum(left, right), np.maximum(left, right)
    probability = links.probability[outcome.chosen].astype(float).round(6)
    matches = {"left_id": tables[0].ids.gather(left), "right_id": tables[-1].ids.gather(right)}
    results: dict[str, Any] = {"clusters": None, "next_cluster": None}
    results["matches"] = pl.DataFrame(matches | {"probability": probability})[np.lexsort((right, left))]
    if (clusters := outcome.clusters) is not None:
        results["clusters"] = pl.DataFrame({"id": tables[0].ids, "cluster": clusters[np.argsort(records.rows)]})
        results["next_cluster"] = max(outcome.numbers_used, int(clusters.max(initial=-1)) + 1)
    return inputs, [_pair_answers(old.learner_)], results


def _discoverer(old: Any) -> _Read:
    """Only the cleaned rows and instances were kept."""
    corpus, labels = old._corpus, old._known.rows
    inputs: dict[str, Any] = {"labels": labels if labels.height else None}
    for side, columns in [(corpus.rows, pl.col("table", *corpus.stated)), (corpus.kb, pl.exclude("^lfkit:.*$"))]:
        frame = pl.concat(side.shards.pieces).sort("lfkit:row")
        inputs[side.name] = Table(side.name, frame["lfkit:id"].alias(side.id), frame.select(columns))
    answers = [_pair_answers(old.clustering_.learner_), _pair_answers(old.detection_.learner_, "instance")]
    return inputs, answers, {"clusters": old.clusters_, "columns": old.columns_}


def _entities(old: Any) -> _Read:
    task = old._task
    spans = [(task._ids[row], start, end, task.classes[label]) for (row, start, end), label in old._labelled.items()]
    inputs = {
        "texts": Table("texts", task.texts["id"], task.texts.drop("id")),
        "seeds": task._seeds.select("name", "type"),
        "labels": pl.DataFrame(spans, ["id", "start", "end", "type"], orient="row") if spans else None,
        "types": task.classes[1:],
    }

    def key_of(item: int) -> Key:
        return task._ids[task._row[item]], str(task._start[item]), str(task._end[item])

    return inputs, [_answers(old.learner_, key_of, task.classes)], {"entities": old.entities_}


def _relations(old: Any) -> _Read:
    task, labels = old._task, old.learner_.labels_
    known = pl.DataFrame({"id": task.sentences["id"], "label": np.array(task.classes)[labels]}).filter(labels >= 0)
    inputs = {
        "sentences": Table("sentences", task.sentences["id"], task.sentences.drop("id")),
        "seeds": old._seeds.select(head="head_words", tail="tail_words", label="seed"),
        "labels": known,
        "relations": task.classes[1:],
    }
    answers = _answers(old.learner_, lambda item: (task._ids[item],), task.classes)
    return inputs, [answers], {"relations": old.relations_}


def _schema(old: Any) -> _Read:
    task = old.learner_.task_
    names = list(zip(task.frame["left_name"], task.frame["right_name"], strict=True))
    inputs = {"pairs": task.frame, "odds": task._odds, "labels": old.learner_.labels_}
    return inputs, [_answers(old.learner_, names.__getitem__, (NO, YES))], {"matches": old.matches_}


def _repairer(old: Any) -> _Read:
    task, source, master = old._task, old._source, old._task.cells.master
    labels = [(str(row), column, new) for (row, column), new in task.labels.items()]
    given = [rule for rule in task.rules if getattr(rule, "given", False) and rule not in task.written]
    inputs = {
        "table": source if isinstance(source, pd.DataFrame) else old._frame,
        "labels": pl.DataFrame(labels, ["row", "column", "new"], orient="row") if labels else None,
        "master": None if master is None else master.text,
        "fds": [(lhs, [rhs]) for *lhs, rhs in dict.fromkeys((*rule.lhs, rule.rhs) for rule in given)],
    }
    answers = _answers(old.learner_, lambda at: (str(task.fixes["row"][at]), task.fixes["column"][at]), (YES, NO))
    file = Path(source) if isinstance(source, str | Path) else None
    return inputs, [answers], {"table": old.table_, "changes": old.changes_, "header": old._header, "file": file}


def _combiner(old: Any) -> _Read:
    """A row with a blank label lists each item, so that those without votes stay, and all keep their order."""
    items = pl.from_pandas(old.labels_[["item"]]).cast(old.votes_["item"].dtype)
    votes = pl.concat([items, old.votes_], how="diagonal")
    return {"votes": votes}, [], {"labels": old.labels_}


def _learner(old: Any) -> _Read:
    task, results = old.task_, {"predictions": old.predictions_, "probabilities": old.probabilities_}
    if task.stored_as != "FrameTask":
        return {}, [], results
    items = task.items
    data = items.votes.matrix.toarray() - 1 if items.stored_as == "MatrixItems" else items.columns
    features = task.named or (task.features if task.features.shape[1] else None)
    frame = pd.DataFrame(items.columns)
    keys = pd.Index(frame.get("id", frame.index)).map(str)
    keys = keys if keys.is_unique and len(keys) else pd.RangeIndex(items.size).map(str)
    inputs = {"data": data, "labels": old.labels_, "features": features, "classes": old.classes_}
    return inputs, [_answers(old, lambda item: (keys[item],), old.classes_)], results


def _table(old: Any) -> Table:
    return table_of(old.name, old.ids, old.frame, old.numbered, old.respelt, getattr(old, "given", None))


def _ids(records: Any) -> pl.Series:
    """Return each record's id as text."""
    spans = zip(records.tables, records.sides, strict=False)
    return pl.concat(as_text(table.ids).gather(records.rows[span.start : span.stop]) for table, span in spans)


def _named(ids: pl.Series, first: Any, second: Any) -> pl.DataFrame:
    return pl.DataFrame({"left_id": ids.gather(first), "right_id": ids.gather(second)})


def _pair_answers(learner: Any, *key_end: str) -> pl.DataFrame:
    task, ids = learner.task_, _ids(learner.task_.records)
    return _answers(learner, lambda at: (ids[int(task.first[at])], ids[int(task.second[at])], *key_end), (NO, YES))


def _answers(learner: Any, key_of: Callable[[int], Key], choices: Sequence[str]) -> pl.DataFrame:
    """Return the answers with their questions. One that went to a log kept only the items that were shown."""
    unsaved = {_answer(entry.answer): entry.asked for entry in learner._unsaved}
    on_rules, entries = list(learner.state_.heard.on_rules), []
    for answer in dict.fromkeys([*map(_answer, learner.answers_), *unsaved]):
        asked = partial(Asked, answer.key)
        is_heard = answer.key[0] == "rule" and answer.choice is not None and on_rules
        heard = on_rules.pop(0) if is_heard else None
        if kept := unsaved.get(answer):
            question = asked(kept.claim, kept.choices, kept.cards)
        elif answer.key[0] == "item":
            question = asked(None, tuple(choices), ((answer.key[1:], ""),))
        elif heard is None:
            question = asked("", (NO, YES), ())
        else:
            cards = tuple((key_of(item), "") for item in heard.examples)
            question = asked(f"{choices[heard.label]}: {answer.key[1]}", (NO, YES), cards)
        entries.append(Entry(question, answer))
    return answers_frame(entries)


def _answer(old: Any) -> Answer:
    return Answer(old.key, old.choice, old.correction, old.person, old.simulated)


_MATCHING = "id columns kinds ignore features blocking partners source threshold ensemble aggregator gan vectors"
_READERS: dict[str, tuple[str, str, Callable[[Any], _Read]]] = {
    "Matcher": ("match", f"{_SHARED} {_MATCHING}", _matcher),
    "Discoverer": ("discover", f"{_SHARED} id ensemble", _discoverer),
    "EntityExtractor": ("entities", f"{_SHARED} id types", _entities),
    "RelationExtractor": ("relations", f"{_SHARED} id relations", _relations),
    "SchemaMatcher": ("align", _SHARED, _schema),
    "Repairer": ("repair", f"{_SHARED} fds master", _repairer),
    "Combiner": ("combine", "aggregator", _combiner),
    "RuleLearner": ("learn", f"{_SHARED} classes aggregator stages end_model gan", _learner),
}
