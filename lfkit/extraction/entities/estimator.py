"""Find the names of given types in texts."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Ints
from lfkit.crowd.oracle import Oracle
from lfkit.crowd.panel import Ask
from lfkit.crowd.questions import Answer, ItemQuestion, Question, RuleQuestion
from lfkit.errors import InputError
from lfkit.extraction.entities.tagger import types_of
from lfkit.extraction.entities.task import EntityTask, Span
from lfkit.extraction.extractor import (
    NONE,
    Extractor,
    class_names,
    read_columns,
    read_spans,
    read_texts,
    require_evidence,
)
from lfkit.learning.cut import decide
from lfkit.learning.pretrained import Name
from lfkit.learning.stage import UNKNOWN
from lfkit.rules.loading import load_rules
from lfkit.tables.reading import Source

_MAX_TYPES, _MAX_SEED_LENGTH = 100, 200


class EntityExtractor(Extractor):
    """Find names in texts, from a few examples of each type, rules and answers.

    Parameters
    ----------
    rules
        Labeling functions over candidate spans. They vote 0 for none, and 1, 2 and so on for the ``types``.
    types
        The types' names. By default those in the seeds and labels, sorted, or else the tagger's.
    tagger
        A pretrained token classifier, by its name on the hub or its folder, which votes as a rule does.
    encoder
        A pretrained model, named likewise, whose vectors join the features.
    id
        The texts' column of ids.
    mine, n_jobs, random_state
        As in `lfkit.RuleLearner`.

    Attributes
    ----------
    entities_
        A frame of ``id``, ``start``, ``end`` and ``type``. Offsets count characters, and the end is excluded.

    Examples
    --------
    >>> texts = pd.DataFrame({"id": ["t1"], "text": ["She was in Oslo."]})
    >>> seeds = pd.DataFrame({"name": ["Oslo"], "type": ["city"]})
    >>> EntityExtractor().fit(texts, seeds=seeds).entities_.to_numpy().tolist()
    [['t1', 11, 15, 'city']]
    """

    def __init__(
        self,
        rules: Any = None,
        *,
        types: Sequence[str] | None = None,
        tagger: Name | None = None,
        encoder: Name | None = None,
        id: str | None = None,
        mine: bool = False,
        n_jobs: int | None = None,
        random_state: int = 0,
    ) -> None:
        super().__init__(rules, encoder, id, mine, n_jobs, random_state)
        self.types = types
        self.tagger = tagger

    def fit(self, texts: Source, *, seeds: Source | None = None, labels: Source | None = None) -> Self:
        """Learn from the texts, which have ``id`` and ``text``.

        ``seeds`` has ``name`` and ``type``. ``labels`` is laid out as the result, and lists every name in the texts
        that it mentions.
        """
        texts, seeds, labels = self._keep("texts", texts, seeds=seeds, labels=labels)
        frame = read_texts(texts, self.id)
        names, known = _read_seeds(seeds), [] if labels is None else read_spans(labels, "labels")
        types = class_names(self.types, {*names["type"], *(kind for *_, kind in known)}, "type")
        types = types or ([] if self.tagger is None else types_of(self.tagger))
        if not 0 < len(types) <= _MAX_TYPES:
            raise InputError(f"there are {len(types)} types; give from 1 to {_MAX_TYPES}, in the seeds or by name")
        classes, rules = [NONE, *types], load_rules(self.rules)
        self._task = task = EntityTask(frame, names, classes, rules, self.encoder, self.tagger)
        for one, other in pairwise(sorted(set(known))):
            if one[0] == other[0] and other[1] < one[2]:
                raise InputError(f"the labels {one} and {other} overlap; keep one")
        self._labelled: dict[Span, int] = {}
        for name, start, end, kind in known:
            if name not in task.rows or end > len(frame["text"][task.rows[name]] or ""):
                raise InputError(f"the label {start}:{end} is not inside a text with the id {name!r}; check both")
            self._labelled[task.rows[name], start, end] = classes.index(kind)
        given = np.where(np.isin(task.spans["row"], [row for row, _, _ in self._labelled]), np.int16(0), UNKNOWN)
        for span, label in self._labelled.items():
            given[[item for item, exact in task.overlapping(span) if exact]] = label
        return self._learn(task, rules, given)

    def result(self) -> pd.DataFrame:
        """Return `entities_`."""
        self._learner()
        return self.entities_

    def predict(self, texts: Source) -> pd.DataFrame:
        """Return the names in new texts, laid out as `entities_`. Nothing is learned from these texts."""
        model, task = self._model(), self._task.for_new(read_texts(texts, self.id))
        return _listed(task, _found(task, decide(task.adapt(model).judge(task, self.n_jobs), model.threshold)))

    def _decode(self) -> None:
        task, decisions = self._task, self.learner_.predictions_
        found = _found(task, decisions) | self._labelled
        # A person may mark a span that is no candidate. It stands, unless a label or a likelier name overlaps it.
        labelled, marked = {row for row, _, _ in self._labelled}, list[Span]()
        for answer in reversed(self.learner_.answers_):
            if answer.correction and answer.choice in task.classes[1:]:
                row, start, end = span = task.answered_span(answer)
                free = not any(exact or decisions[item] for item, exact in task.overlapping(span))
                if free and row not in labelled and not any(r == row and s < end and start < e for r, s, e in marked):
                    found[span] = task.classes.index(answer.choice)
                    marked.append(span)
        self.entities_ = _listed(task, found)


class EntityOracle(Oracle):
    """A simulated person who knows a table of ``id``, ``start``, ``end`` and ``type``.

    It corrects a highlight to the true span that it overlaps most. A rule's example is right only with exact offsets.

    Examples
    --------
    >>> EntityOracle(pd.DataFrame({"id": ["t1"], "start": [11], "end": [15], "type": ["city"]})).types
    ['city']
    """

    def __init__(self, truth: Source, *, error: float = 0.0, random_state: int = 0) -> None:
        super().__init__(self._look_up, error=error, random_state=random_state)
        self.spans: dict[str, list[tuple[int, int, str]]] = {}
        for name, start, end, kind in read_spans(truth, "truth"):
            self.spans.setdefault(name, []).append((start, end, kind))
        self.types = sorted({kind for spans in self.spans.values() for *_, kind in spans})

    def ask(self, questions: Sequence[Question]) -> Iterator[Answer]:
        exacting = Oracle(self._look_up_exactly, error=self.error, random_state=self.random_state)
        for question in questions:
            yield from (exacting.ask if isinstance(question, RuleQuestion) else super().ask)([question])

    def _look_up_exactly(self, question: ItemQuestion) -> tuple[str, None]:
        kind, correction = self._look_up(question)
        return NONE if correction else kind, None

    def _look_up(self, question: ItemQuestion) -> tuple[str, str | None]:
        ((_, start, end),) = question.card.highlights
        spans = self.spans.get(question.card.key[0], [])
        overlaps = [
            (min(end, b) - max(start, a), a - b, a, b, kind) for a, b, kind in spans if kind in question.choices
        ]
        shared, _, a, b, kind = max(overlaps, default=(0, 0, 0, 0, NONE))
        return (kind, None if (a, b) == (start, end) else f"{a}:{b}") if shared > 0 else (NONE, None)


def extract_entities(
    texts: Source,
    *,
    seeds: Source | None = None,
    rules: Any = None,
    labels: Source | None = None,
    types: Sequence[str] | None = None,
    tagger: Name | None = None,
    encoder: Name | None = None,
    budget: int = 0,
    ask: Ask = "browser",
    answers: str | os.PathLike[str] | None = None,
    id: str | None = None,
    mine: bool = False,
    random_state: int = 0,
) -> pd.DataFrame:
    """Return ``id``, ``start``, ``end`` and ``type`` for each name found. See `EntityExtractor` for the parameters.

    Examples
    --------
    >>> texts = pd.DataFrame({"text": ["We saw cities such as Lima.", "She was in Oslo."]})
    >>> extract_entities(texts, seeds=pd.DataFrame({"name": ["Oslo"], "type": ["city"]})).to_numpy().tolist()
    [[0, 22, 26, 'city'], [1, 11, 15, 'city']]
    """
    require_evidence(budget, seeds, rules, labels, answers, tagger)
    if seeds is None and isinstance(ask, EntityOracle):
        types = types or ask.types
    extractor = EntityExtractor(
        rules, types=types, tagger=tagger, encoder=encoder, id=id, mine=mine, random_state=random_state
    )
    extractor.fit(texts, seeds=seeds, labels=labels)
    return (extractor.refine(budget, ask, answers=answers) if budget or answers else extractor).entities_


def _found(task: EntityTask, decisions: Ints) -> dict[Span, int]:
    places = task.spans.filter(decisions > 0).select("row", "start", "end").rows()
    return dict(zip(places, decisions[decisions > 0].tolist(), strict=True))


def _listed(task: EntityTask, found: dict[Span, int]) -> pd.DataFrame:
    spans = sorted(found)
    (rows, starts, ends), labels = np.array(spans, int).reshape(-1, 3).T, np.array([found[one] for one in spans], int)
    ids, types = task.texts["id"][rows], pl.Series(task.classes)[labels]
    return pl.DataFrame({"id": ids, "start": starts, "end": ends, "type": types}).to_pandas()


def _read_seeds(source: Source | None) -> pl.DataFrame:
    if source is None:
        return pl.DataFrame(schema={"name": pl.String, "type": pl.String})
    seeds = read_columns(source, "seeds", ["name", "type"]).drop_nulls("name")
    for name in seeds.filter(pl.col("type").is_null())["name"]:
        raise InputError(f"the seed {name!r} has no type; give it one")
    for name in seeds.filter(pl.col("name").str.len_chars() > _MAX_SEED_LENGTH)["name"]:
        raise InputError(f"the seed {name[:40]!r}... is over {_MAX_SEED_LENGTH} characters long; give names only")
    kind = pl.col("type").str.strip_chars().str.normalize("NFC")
    commonest = kind.mode().min().over(kind.str.to_lowercase())  # " City" and "city" are one type
    return seeds.with_columns(commonest).sort("type", "name")
