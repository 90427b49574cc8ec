"""Relation extraction as the engine sees it."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import sparse
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Floats
from lfkit.crowd.questions import Card, ItemQuestion
from lfkit.engine.task import Task
from lfkit.extraction.relations.model import SentenceModel
from lfkit.extraction.relations.rules import SeedRule, telling_phrases
from lfkit.extraction.relations.sentences import SPANS, encoded_parts, sentence_features
from lfkit.learning.cut import best_cut
from lfkit.learning.pretrained import Name, Reduction
from lfkit.learning.stage import Stage
from lfkit.rules.items import Items
from lfkit.tables.frames import as_text

# Log-likelihood ratios. A proposed rule votes at once, whereas a mined one has yet to be judged.
_PROPOSED, _MINED = 10.0, 0.5
_MISTRUST = 0.5
_DIMENSIONS, _ENCODED_WEIGHT = 96, 2.5


class RelationTask(Task):
    """Each sentence is an item. ``sentences`` are cut at their entities, and have the column ``seed``.

    New sentences get the features of the ``fitted`` task.
    """

    def __init__(
        self,
        sentences: pl.DataFrame,
        classes: Sequence[str],
        encoder: Name | None = None,
        fitted: "RelationTask | None" = None,
    ) -> None:
        self.sentences, self.classes = sentences, classes
        self.items = Items(sentences.to_pandas(), sentences.height)
        self.features, weights = sentence_features(sentences, None if fitted is None else fitted.weights)
        self.weights: pl.DataFrame = weights
        self.feature_names = self.weights["name"].to_list()
        if encoder is not None:
            encoded = encoded_parts(sentences, encoder)
            self.reduction: Reduction = Reduction(encoded, _DIMENSIONS) if fitted is None else fitted.reduction
            encoded = _ENCODED_WEIGHT * self.reduction.of(encoded)
            self.features = sparse.hstack([self.features, sparse.csr_array(encoded)], "csr")
            self.feature_names = [*self.feature_names, *(f"encoded {at}" for at in range(encoded.shape[1]))]
        self._ids = as_text(sentences["id"]).to_list()
        self._places = {name: place for place, name in enumerate(self._ids)}

    def question(self, item: int) -> ItemQuestion:
        row = self.sentences.row(item, named=True)
        head_start, head_end, tail_start, tail_end = (row[name] for name in SPANS)
        marks = (("text", head_start, head_end), ("text", tail_start, tail_end))
        record = {"text": row["text"], "head": row["head_text"], "tail": row["tail_text"]}
        card = Card((self._ids[item],), (record,), marks)
        return ItemQuestion("Which relation holds here?", card, tuple(self.classes), labels=self._labels())

    def _labels(self) -> tuple[str, ...]:
        """A sole relation that has only a number for a name is told by an example."""
        names = list(self.classes[1:])
        if len(names) == 1 and names[0].isdecimal():
            seeded = self.sentences.filter(seed=names[0]).head(1).select("head_text", "tail_text").rows()
            names = ["Related" + "".join(f", like “{head}” and “{tail}”" for head, tail in seeded)]
        return ("No relation", *names)

    def find(self, key: tuple[str, ...]) -> int | None:
        return self._places.get(key[0]) if len(key) == 1 else None

    def stages(self, random_state: int) -> dict[str, Stage]:
        return {"end model": SentenceModel()}

    def cut(self, probabilities: Floats) -> float:
        """The wording may say far less of a relation than a few answers suggest, so allow for that."""
        return best_cut(probabilities, _MISTRUST)

    def propose_rules(self) -> list[LabelingFunction]:
        """Supervise distantly: the seeds vote, and so do the phrases common in their sentences."""
        seeds = self.sentences["seed"]
        rules = [SeedRule(label, name) for label, name in enumerate(self.classes) if name in seeds]
        if not rules:
            return []
        labels = seeds.fill_null(self.classes[0]).replace_strict(self.classes, range(len(self.classes))).to_numpy()
        return [*rules, *telling_phrases(self.items, np.eye(len(self.classes))[labels], _PROPOSED)]

    def mine_rules(self, belief: Floats, random_state: int) -> list[LabelingFunction]:
        return list(telling_phrases(self.items, belief, _MINED))
