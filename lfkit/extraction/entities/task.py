"""Entity extraction as the engine sees it."""

import copy
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
import polars as pl
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Floats, Ints
from lfkit.crowd.questions import Answer, Card, ItemQuestion
from lfkit.engine.model import Model
from lfkit.engine.task import Task
from lfkit.errors import InputError
from lfkit.extraction.entities.cues import Cues, packed
from lfkit.extraction.entities.features import CONTEXT, SpanFeatures, SpanMatrix, codes_of
from lfkit.extraction.entities.model import SpanModel
from lfkit.extraction.entities.overlaps import compete
from lfkit.extraction.entities.rules import CueRule, learned_rules, list_rules
from lfkit.extraction.entities.spans import candidate_spans, describe, seed_types, spell_seeds
from lfkit.extraction.entities.tagger import Tags, same_types, types_of
from lfkit.extraction.entities.tokens import Tokens, tokenise
from lfkit.learning.pretrained import Name, encode
from lfkit.learning.stage import UNKNOWN, Stage
from lfkit.rules.items import Items
from lfkit.tables.frames import as_text

Span = tuple[int, int, int]  # a text's position, a start and an end

# The share of a pattern's spans that must be names. It is lower for seeds, which are a few of the names.
_PROPOSED_RATE, _MINED_RATE = 0.4, 0.5
_SEEDS_TO_REFUTE = 5
_END_MODEL = "end model"


class EntityTask(Task):
    """Each candidate span is an item. ``texts`` has ``id`` and ``text``, and ``seeds`` has ``name`` and ``type``."""

    def __init__(
        self,
        texts: pl.DataFrame,
        seeds: pl.DataFrame,
        classes: Sequence[str],
        written: Sequence[LabelingFunction],
        encoder: Name | None = None,
        tagger: Name | None = None,
    ) -> None:
        self.classes = classes
        self._encoder, self._tagger = (None if name is None else str(name) for name in (encoder, tagger))
        self._class_of_tag = {} if tagger is None else same_types(types_of(tagger), classes)
        self._bold = [at for at, rule in enumerate(written) if not isinstance(rule, CueRule)]
        # The seeds are read as further texts, so that those which nobody mentions still have features.
        read = pl.concat([texts["text"], seeds["name"]])
        tokens = tokenise(read)
        n_read = int((tokens.places["text"] < texts.height).sum())
        self._lower_words = tokens.forms.filter("lower")["word"].unique().sort()
        spelled = spell_seeds(tokens[n_read:].frame().with_columns(place=pl.int_range(n_read, len(tokens))))
        seeds = spelled.hstack(seeds[spelled["text"] - texts.height])
        self._seeds = seeds = seeds.with_columns(capitalised=pl.col("name").str.contains(r"\p{Lu}"))
        found = self._with_tags(texts["text"], tokens[:n_read], candidate_spans(tokens[:n_read], seeds))
        cues, self._proper = seed_types(describe(tokens, found), seeds)
        mentions = cues.filter(cues.spans["seed"].is_not_null()).select("seed", "stem", "in_tag", *CONTEXT)
        self._drop_refuted_tags(mentions)
        logging.getLogger(__name__).info(f"Describing {cues.spans.height:,} candidate names")
        absent = seeds.filter(~pl.col("stem").is_in(mentions["stem"].implode()))
        alone = describe(tokens, absent.select("first", "last")).having(*_lent_contexts(mentions, absent))
        encoded = self._encoded(read, tokens)
        self._encoding = SpanFeatures(tokens, n_read, [cues, alone], encoded)
        self.feature_names = self._encoding.names()
        self._absent = self._encoding.of(alone, encoded)[:], self._numbers(absent["type"])
        self._hold(texts, cues, self._encoding.of(cues, encoded))

    def for_new(self, texts: pl.DataFrame) -> Self:
        """Return the task for other texts, each read by what these ones showed, and so whatever the others say."""
        tokens, new = tokenise(texts["text"], self._lower_words), copy.copy(self)
        found = new._with_tags(texts["text"], tokens, candidate_spans(tokens, self._seeds, self._cues["stem"].unique()))
        cues, _ = seed_types(describe(tokens, found), self._seeds, self._proper)
        new._hold(texts, cues, self._encoding.of(cues, self._encoded(texts["text"], tokens)))
        return new

    def adapt(self, model: Model) -> Model:
        """Return the fitted model, with what its end model must know about these spans."""
        end = copy.copy(model.chain.stages[_END_MODEL])
        assert isinstance(end, SpanModel)
        end.seeded, end.extra, end.tagged = self._seeded(), self._extra(), self._tagged
        return replace(model, chain=replace(model.chain, stages={_END_MODEL: end}))

    def _with_tags(self, texts: pl.Series, tokens: Tokens, found: pl.DataFrame) -> pl.DataFrame:
        """Add the tagger's spans and columns, and keep its probability for each class that it knows."""
        self._tagged: dict[int, Floats] = {}
        if self._tagger is None or not len(tokens):
            return found.with_columns(tagged=pl.lit(None, pl.Enum([])), in_tag=False)
        tags = Tags(self._tagger, texts, tokens.places)
        found = pl.concat([found, tags.candidates().cast(pl.Int32)]).unique().sort("last", "first")
        chances = tags.chances(found)
        for name, label in self._class_of_tag.items():
            self._tagged[label] = self._tagged.get(label, 0) + chances[:, tags.types.index(name)]
        in_tag = pl.Series(tags.inside[found["last"].to_numpy()] > 0.5)
        return found.with_columns(packed(tags.named(chances)), in_tag=in_tag)

    def _drop_refuted_tags(self, mentions: pl.DataFrame) -> None:
        """A tagger that sees no name in most of a type's seeds means something else by it, and only gives features."""
        for label in list(self._tagged):
            found = mentions.filter(seed=self.classes[label]).group_by("stem").agg(pl.col("in_tag").mean())["in_tag"]
            if len(found) >= _SEEDS_TO_REFUTE and found.sum() < len(found) / 2:
                del self._tagged[label]
        self._class_of_tag = {name: label for name, label in self._class_of_tag.items() if label in self._tagged}

    def _encoded(self, texts: pl.Series, tokens: Tokens) -> Floats:
        if self._encoder is None:
            return np.zeros((len(tokens), 0), np.float32)
        return encode(self._encoder, texts, tokens.places.select("start", "end", row="text"))

    def _hold(self, texts: pl.DataFrame, cues: Cues, features: SpanMatrix) -> None:
        # The spans have their own places by now.
        cues = replace(cues, tokens=replace(cues.tokens, places=pl.DataFrame()))
        self.texts, self.spans, self._cues, self.features = texts, cues.spans, cues, features
        self._ids = as_text(texts["id"]).to_list()
        self.rows = {name: row for row, name in enumerate(self._ids)}
        self.items = Items(_SpanColumns(cues, texts), self.spans.height)
        self._first, self._last, self._row, self._start, self._end = (
            self.spans[name].to_numpy() for name in ("first", "last", "row", "start", "end")
        )

    def question(self, item: int) -> ItemQuestion:
        row, start, end = int(self._row[item]), int(self._start[item]), int(self._end[item])
        record = {"text": self.texts["text"][row]}
        card = Card((self._ids[row], str(start), str(end)), (record,), (("text", start, end),))
        return ItemQuestion(
            "What is the highlighted text? If it is part of a name, correct the span.",
            card,
            tuple(self.classes),
            "span",
        )

    def find(self, key: tuple[str, ...]) -> int | None:
        if len(key) != 3 or key[0] not in self.rows or not (key[1].isdecimal() and key[2].isdecimal()):
            return None
        span = self.rows[key[0]], int(key[1]), int(key[2])
        return next((item for item, exact in self.overlapping(span) if exact), None)

    def overlapping(self, span: Span) -> list[tuple[int, bool]]:
        """Return the items that overlap the span, and for each whether it is that very span."""
        row, start, end = span
        low, high = np.searchsorted(self._row, [row, row + 1])
        items = low + np.flatnonzero((self._start[low:high] < end) & (self._end[low:high] > start))
        return [(item, (self._start[item], self._end[item]) == (start, end)) for item in items.tolist()]

    def answered_span(self, answer: Answer) -> Span:
        """Return the span that an item answer speaks of: its correction, or else the one highlighted."""
        name, *shown = answer.key[1:]
        start, _, end = (answer.correction or ":".join(shown)).partition(":")
        size = len(self.texts["text"][self.rows[name]])
        if not (start.isdecimal() and end.isdecimal() and int(start) < int(end) <= size):
            raise InputError(f"the correction {answer.correction!r} is no span of text {name!r}; write START:END")
        return self.rows[name], int(start), int(end)

    def interpret(self, answer: Answer) -> list[tuple[int, int]]:
        """A name rules out the spans that overlap it, and so does "none", which means no part of a name."""
        if (asked := self.find(answer.key[1:])) is None:
            return []
        label, overlapping = self.classes.index(answer.choice), self.overlapping(self.answered_span(answer))
        return list(({asked: 0} | {item: label * exact for item, exact in overlapping}).items())

    def stages(self, random_state: int) -> dict[str, Stage]:
        names, extra = codes_of(self._cues.apply(pl.Series.hash, "stem")), self._extra()
        return {
            _END_MODEL: SpanModel(self._seeded(), names, extra, self._tagged, self._absent, self._bold, random_state)
        }

    def propose_rules(self) -> list[LabelingFunction]:
        """Supervise distantly: the seeds vote, and so do the patterns in which several of them stand."""
        seeded = self._numbers(self.spans["seed"]).clip(0)
        rules = [CueRule({"seed": self.classes[label]}, label) for label in np.unique(seeded[seeded > 0]).tolist()]
        rules += [CueRule({"in_seed": True}, 0)] * self.spans["in_seed"].any()
        rules += list_rules(self.spans, self.classes)
        tagged = (name for name in self._class_of_tag if name in self.spans["tagged"].unique().to_list())
        rules += [CueRule({"tagged": name}, self._class_of_tag[name]) for name in tagged]
        rules += learned_rules(self._cues, np.eye(len(self.classes), dtype=np.float32)[seeded], _PROPOSED_RATE)
        return [rule for at, rule in enumerate(rules) if all(rule.name != other.name for other in rules[:at])]

    def mine_rules(self, belief: Floats, random_state: int) -> list[LabelingFunction]:
        return list(learned_rules(self._cues, belief, _MINED_RATE))

    def constrain(self, belief: Floats) -> Floats:
        return compete(belief, self._first, self._last)

    def _extra(self) -> Ints:
        return np.asarray(self._last - self._first, np.int16)

    def _seeded(self) -> Ints:
        seeded = np.where(self.spans["in_seed"], 0, self._numbers(self.spans["seed"]))
        rules = list_rules(self.spans, self.classes)
        for rule, (listed, *_) in zip(rules, CueRule.fire_together(rules, self.items), strict=True):
            seeded[listed[seeded[listed] == UNKNOWN]] = rule.label
        return seeded

    def _numbers(self, types: pl.Series) -> Ints:
        return types.cast(pl.Enum(self.classes)).to_physical().cast(pl.Int16).fill_null(UNKNOWN).to_numpy()


def _lent_contexts(mentions: pl.DataFrame, absent: pl.DataFrame) -> pl.DataFrame:
    """Give each absent seed the context of a mention of its type, or having any context would count against a span."""
    mentions = mentions.sort(pl.int_range(pl.len()).over("stem"), maintain_order=True)
    turn = pl.int_range(pl.len()).over("type")
    mentions = mentions.select(*CONTEXT, type="seed").with_columns(turn=turn)
    borrowers = absent.join(mentions.group_by("type").len(), on="type", how="left", maintain_order="left")
    borrowers = borrowers.select("type", turn=turn % pl.col("len"))
    return borrowers.join(mentions, on=["type", "turn"], how="left", maintain_order="left").select(*CONTEXT)


class _SpanColumns(Mapping[str, Any]):
    """What rules read. A column is built when asked for, as each span would otherwise hold a copy of its text."""

    def __init__(self, cues: Cues, texts: pl.DataFrame) -> None:
        self.cues, self.spans, self.texts = cues, cues.spans, texts
        self.names = dict.fromkeys(["id", "mention", *cues.names(), *texts.columns])

    def __getitem__(self, name: str) -> Any:
        if name in self.cues.names():
            parts = (cue.cast(pl.Int64) if cue.dtype.is_integer() else cue for cue in self.cues.in_parts(name))
            return pd.concat([part.to_pandas() for part in parts], ignore_index=True)
        if name == "mention":
            texts = self.texts["text"].to_list()
            return pd.Series([texts[row][start:end] for row, start, end in self.spans["row", "start", "end"].rows()])
        return pd.Series(np.fromiter(self.texts[name].to_list(), object)[self.spans["row"].to_numpy()], dtype=object)

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)
