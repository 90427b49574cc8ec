"""Find which relation holds between two entities in a sentence."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Ints
from lfkit.crowd.oracle import Oracle
from lfkit.crowd.panel import Ask
from lfkit.crowd.questions import ItemQuestion
from lfkit.errors import InputError
from lfkit.extraction.extractor import NONE, Extractor, class_names, read_columns, require_evidence
from lfkit.extraction.relations.sentences import cut_sentences
from lfkit.extraction.relations.task import RelationTask
from lfkit.learning.cut import decide
from lfkit.learning.pretrained import Name
from lfkit.rules.labels import ABSTAIN
from lfkit.similarity.text import normalise
from lfkit.tables.frames import as_text
from lfkit.tables.reading import Source, read_frame
from lfkit.tables.table import find_column, load_table, require_column

_NONE_SPELLINGS = ["0", "false", "no", "no_relation", "other", NONE]
_UNNAMED = "1"
_ENDS = ["head_words", "tail_words"]


class RelationExtractor(Extractor):
    """Label sentences with the relation between their two marked entities.

    Parameters
    ----------
    rules
        Labeling functions. They vote 0 for none, and 1, 2 and so on for the ``relations``.
    relations
        The relations' names. By default those in the seeds and labels, sorted, or else one called "1".
    encoder
        A pretrained model, by its name on the hub or its folder, whose vectors join the features.
    id
        The sentences' column of ids.
    mine, n_jobs, random_state
        As in `lfkit.RuleLearner`.

    Attributes
    ----------
    relations_
        A frame of ``id`` and ``label``, with a row for each relation found.

    Examples
    --------
    >>> spans = {"head_start": 0, "head_end": 3, "tail_start": 8, "tail_end": 11}
    >>> sentences = pd.DataFrame({"text": ["Ann wed Bob", "Eve saw Tom"], **spans})
    >>> seeds = pd.DataFrame({"head": ["Ann", "Eve"], "tail": ["Bob", "Tom"], "label": ["spouse", "none"]})
    >>> RelationExtractor().fit(sentences, seeds=seeds).relations_.to_numpy().tolist()
    [[0, 'spouse']]
    """

    def __init__(
        self,
        rules: Any = None,
        *,
        relations: Sequence[str] | None = None,
        encoder: Name | None = None,
        id: str | None = None,
        mine: bool = False,
        n_jobs: int | None = None,
        random_state: int = 0,
    ) -> None:
        super().__init__(rules, encoder, id, mine, n_jobs, random_state)
        self.relations = relations

    def fit(self, sentences: Source, *, seeds: Source | None = None, labels: Source | None = None) -> Self:
        """Learn from the sentences: ``id``, ``text``, ``head_start``, ``head_end``, ``tail_start`` and ``tail_end``.

        ``seeds`` has ``head``, ``tail`` and perhaps ``label``; ``labels`` has ``id`` and ``label``.
        The labels "none", "Other", "no", "no_relation", false and 0 mean that there is no relation.
        """
        table, seeds, labels = self._keep("sentences", sentences, seeds=seeds, labels=labels)
        cut = cut_sentences(table)
        known = {} if labels is None else _read_labels(labels, "labels")
        pairs = {} if seeds is None else _read_seeds(seeds)
        seen = {label for label in (*known.values(), *pairs.values()) if label and label != NONE}
        classes = [NONE, *(class_names(self.relations, seen, "relation", _NONE_SPELLINGS) or [_UNNAMED])]
        if None in pairs.values() and len(classes) > 2:
            raise InputError(f"a seed has no label, and the relations are {', '.join(classes[1:])}; give each a label")
        # A pair in the order given comes before the same pair reversed.
        pairs = {pair[::-1]: label for pair, label in pairs.items()} | pairs
        schema = dict.fromkeys([*_ENDS, "seed"], pl.String)
        self._seeds = pl.DataFrame([(*pair, pairs[pair] or classes[1]) for pair in pairs], schema, orient="row")
        self._task = task = RelationTask(self._with_seeds(cut), classes, self.encoder)
        given = np.full(cut.height, -1)
        for name, label in known.items():
            if (item := task.find((name,))) is None:
                raise InputError(f"the labels name the id {name!r}, which no sentence has; check the column of ids")
            given[item] = classes.index(label)
        return self._learn(task, self.rules, given)

    def result(self) -> pd.DataFrame:
        """Return `relations_`."""
        self._learner()
        return self.relations_

    def predict(self, sentences: Source) -> pd.DataFrame:
        """Return the relations in new sentences, laid out as `relations_`. Nothing is learned from these sentences."""
        model, cut = self._model(), cut_sentences(load_table(sentences, name="sentences", id=self.id))
        task = RelationTask(self._with_seeds(cut), self._task.classes, self.encoder, self._task)
        return _listed(task, decide(model.judge(task, self.n_jobs), model.threshold))

    def _with_seeds(self, cut: pl.DataFrame) -> pl.DataFrame:
        return cut.with_columns(cut.select(_ENDS).join(self._seeds, _ENDS, "left", maintain_order="left")["seed"])

    def _decode(self) -> None:
        self.relations_ = _listed(self._task, self.learner_.predictions_)


class RelationOracle(Oracle):
    """A simulated person who knows a table of ``id`` and ``label``, and takes any other sentence for none.

    A direction after a label, as in "Cause-Effect(e2,e1)", is dropped.

    Examples
    --------
    >>> RelationOracle(pd.DataFrame({"id": ["s1", "s2"], "label": ["Cause-Effect(e2,e1)", "Other"]})).relations
    ['Cause-Effect']
    """

    def __init__(self, truth: Source, *, error: float = 0.0, random_state: int = 0) -> None:
        super().__init__(self._look_up, error=error, random_state=random_state)
        known = _read_labels(truth, "truth").items()
        self.labels = {name: label.removesuffix("(e1,e2)").removesuffix("(e2,e1)") for name, label in known}
        self.relations = sorted(set(self.labels.values()) - {NONE})

    def _look_up(self, question: ItemQuestion) -> tuple[str, None]:
        return self.labels.get(question.card.key[0], NONE), None


def extract_relations(
    sentences: Source,
    *,
    seeds: Source | None = None,
    rules: Any = None,
    labels: Source | None = None,
    relations: Sequence[str] | None = None,
    encoder: Name | None = None,
    budget: int = 0,
    ask: Ask = "browser",
    answers: str | os.PathLike[str] | None = None,
    id: str | None = None,
    mine: bool = False,
    random_state: int = 0,
) -> pd.DataFrame:
    """Return ``id`` and ``label`` for each relation found. The parameters are those of `RelationExtractor`.

    When ``ask`` is a `RelationOracle`, the relations are by default those that it knows.

    Examples
    --------
    >>> spans = {"head_start": 0, "head_end": 3, "tail_start": 8, "tail_end": 11}
    >>> sentences = pd.DataFrame({"text": ["Ann wed Bob", "Eve saw Tom"], **spans})
    >>> person = RelationOracle(pd.DataFrame({"id": [0], "label": ["spouse"]}))
    >>> extract_relations(sentences, budget=2, ask=person).to_numpy().tolist()
    [[0, 'spouse']]
    """
    require_evidence(budget, seeds, rules, labels, answers)
    relations = relations or (ask.relations if isinstance(ask, RelationOracle) else None)
    extractor = RelationExtractor(
        rules, relations=relations, encoder=encoder, id=id, mine=mine, random_state=random_state
    )
    extractor.fit(sentences, seeds=seeds, labels=labels)
    return (extractor.refine(budget, ask, answers=answers) if budget or answers else extractor).relations_


def _listed(task: RelationTask, decisions: Ints) -> pd.DataFrame:
    found = pd.DataFrame({"id": task.items["id"].data, "label": np.array(task.classes)[decisions]})
    return found[decisions > 0].reset_index(drop=True)


def _read_labels(source: Source, name: str) -> dict[str, str]:
    ids, labels = read_columns(source, name, ["id", "label"])
    known: dict[str, str] = {}
    for key, label in zip(ids, _one_spelling(labels.str.replace(r"^(-?\d+)\.0$", "$1")), strict=True):
        if label not in (None, str(ABSTAIN)) and known.setdefault(key, label) != label:
            raise InputError(f"table {name!r} gives {key!r} the labels {known[key]!r} and {label!r}; keep one")
    return known


def _read_seeds(source: Source) -> dict[tuple[str, ...], str | None]:
    frame = read_frame(source)
    heads, tails = (normalise(as_text(frame[require_column(frame, end, table="seeds")])) for end in ("head", "tail"))
    column = find_column(frame, "label")
    labels = _one_spelling(as_text(frame[column])) if column else [None] * frame.height
    return {(head, tail): label for head, tail, label in zip(heads, tails, labels, strict=True) if head and tail}


def _one_spelling(labels: pl.Series) -> pl.Series:
    return pl.select(
        pl.when(labels.str.to_lowercase().is_in(_NONE_SPELLINGS)).then(pl.lit(NONE)).otherwise(labels)
    ).to_series()
