"""Rules for relations: known pairs of entities, and words and phrases around them."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from lfkit.arrays import Floats
from lfkit.extraction.relations.sentences import CONTEXTS
from lfkit.learning.phrases import evidence_for, phrases
from lfkit.rules.condition import Condition
from lfkit.rules.items import Items
from lfkit.rules.rule import ColumnRule
from lfkit.rules.votes import Firing

_RULES_PER_CLASS = 300


class SeedRule(ColumnRule):
    """Vote ``label`` where the seeds give it to the two entities."""

    def __init__(self, label: int, relation: str) -> None:
        super().__init__(self._seeded, label, name=f"seed pair: {relation}")
        self.relation = relation
        self.__doc__ = "the seeds say so"

    def _seeded(self, items: Items) -> Condition:
        return items["seed"] == self.relation

    def condition_source(self) -> str:
        return f"item['seed'] == {self.relation!r}"


class PhraseRule(ColumnRule):
    """Vote ``label`` where a word, or two in a row, stands before, between or after the entities."""

    def __init__(self, context: str, phrase: str, label: int) -> None:
        super().__init__(self._found, label, name=f"{phrase} ({CONTEXTS[context]})")
        self.context, self.phrase = context, phrase
        self.__doc__ = f"{phrase!r} stands {CONTEXTS[context]} the two"

    def _found(self, items: Items) -> Condition:
        return items[self.context].contains(f" {self.phrase} ")

    def condition_source(self) -> str:
        return f"item[{self.context!r}].contains({f' {self.phrase} '!r})"

    @classmethod
    def fire_together(cls, rules: Sequence[Self], items: Items) -> Iterator[Firing]:
        vocabulary = {phrase: at for at, phrase in enumerate(dict.fromkeys(rule.phrase for rule in rules))}
        counter = CountVectorizer(analyzer=_phrases, vocabulary=vocabulary)
        found = {name: counter.transform(items[name].data).tocsc() for name in {rule.context for rule in rules}}
        for rule in rules:
            matrix, column = found[rule.context], vocabulary[rule.phrase]
            covered = matrix.indices[matrix.indptr[column] : matrix.indptr[column + 1]]
            yield Firing.of_label(covered, rule.label)


def telling_phrases(items: Items, belief: Floats, least_evidence: float) -> list[PhraseRule]:
    """Return rules for the phrases around which a class is commoner than elsewhere.

    ``belief`` is items by classes. ``least_evidence`` is a log-likelihood ratio against the class's usual rate.
    """
    rules = []
    for context in CONTEXTS:
        if not any(map(str.strip, items[context].data)):
            continue
        counter = CountVectorizer(analyzer=_phrases, binary=True)
        evidence = evidence_for(counter.fit_transform(items[context].data), belief)
        for label in range(belief.shape[1]):
            telling = np.flatnonzero(evidence[:, label] > least_evidence)
            best = telling[np.argsort(-evidence[telling, label], kind="stable")[:_RULES_PER_CLASS]]
            rules += [PhraseRule(context, str(phrase), label) for phrase in counter.get_feature_names_out()[best]]
    return rules


def _phrases(context: str) -> list[str]:
    return phrases(context.split())
