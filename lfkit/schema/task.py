"""Schema matching as the engine sees it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import polars as pl
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Bools, Floats
from lfkit.crowd.questions import Card, ItemQuestion
from lfkit.engine.task import Task
from lfkit.learning.odds import belief_of, log_odds
from lfkit.learning.stage import Stage
from lfkit.rules.items import Items
from lfkit.rules.labels import MATCHING_CLASSES
from lfkit.schema.names import split_names
from lfkit.schema.rules import WeighedVotes, is_bold, proposed_rules, word_rules
from lfkit.schema.scoring import ColumnPairs

_VALUES_SHOWN, _LETTERS_SHOWN = 8, 60
_RIVALRY, _STRONGEST_RIVAL = 0.3, 1.0  # log odds


class SchemaTask(Task):
    """Each row of ``frame``, a pair of columns with its measures, is an item. ``odds`` are those before any rule."""

    least_doubt = 0.2  # a person may know what no name or value shows

    def __init__(self, frame: pd.DataFrame, odds: Floats, written: Sequence[LabelingFunction] = ()) -> None:
        self.classes: Sequence[str] = MATCHING_CLASSES
        self.frame, self.odds, self.items = frame, odds, Items(frame, len(frame))
        self.sources, self.targets = (pd.factorize(frame[name])[0] for name in ("left_name", "right_name"))
        measures = frame.select_dtypes("number")
        self.features, self.feature_names = measures.to_numpy(), list(measures.columns)
        self._bold = [at for at, rule in enumerate(written) if is_bold(rule)]

    @classmethod
    def of(cls, pairs: ColumnPairs, chosen: Bools, written: Sequence[LabelingFunction] = ()) -> Self:
        """Return the pairs that are ``chosen``, in a matrix of source by target columns."""
        sources, targets = np.nonzero(chosen)
        left, right = map(_describe, pairs.names, pairs.values)
        sides = [left.iloc[sources].add_prefix("left_"), right.iloc[targets].add_prefix("right_")]
        measures = pd.DataFrame({name: measure[chosen] for name, measure in pairs.measures.items()})
        frame = pd.concat([*(side.reset_index(drop=True) for side in sides), measures], axis=1)
        return cls(frame, pairs.odds[chosen].astype(float), written)

    def question(self, item: int) -> ItemQuestion:
        row = self.frame.iloc[item]
        records = tuple({"column": row[f"{side}_name"], "values": row[f"{side}_values"]} for side in ("left", "right"))
        return ItemQuestion("Do these two columns mean the same?", Card((row["left_name"], row["right_name"]), records))

    def find(self, key: tuple[str, ...]) -> int | None:
        return self._places.get(key)

    def stages(self, random_state: int) -> dict[str, Stage]:
        return {"names and values": WeighedVotes(self.sources, self.targets, self._bold)}

    def propose_rules(self) -> list[LabelingFunction]:
        return list(proposed_rules())

    def mine_rules(self, belief: Floats, random_state: int) -> list[LabelingFunction]:
        """Mine words only. More thresholds would count the measures again, and make the label model too sure."""
        return list(word_rules(self.items, belief))

    def unsupervised(self) -> Floats:
        return belief_of(self.odds)

    def constrain(self, belief: Floats) -> Floats:
        """Let labels and answers weigh on rivals, but mildly: a yes to one partner does not rule out another."""
        odds, behind = log_odds(belief), np.zeros(len(belief))
        for columns in (self.sources, self.targets):
            best = np.full(columns.max() + 1, -np.inf)
            np.maximum.at(best, columns, np.minimum(odds, _STRONGEST_RIVAL))
            behind += np.maximum(best[columns] - odds, 0)
        return belief_of(odds - _RIVALRY * behind)

    @cached_property
    def _places(self) -> dict[tuple[str, ...], int]:
        keys = zip(self.frame["left_name"], self.frame["right_name"], strict=True)
        return {key: item for item, key in enumerate(keys)}


def _describe(names: list[str], values: pl.DataFrame) -> pd.DataFrame:
    """Return a row for each column: its name, the words in that, and its commonest values."""
    shown = pl.col("value").head(_VALUES_SHOWN).str.head(_LETTERS_SHOWN).str.join(" | ")
    texts = dict(values.group_by("column").agg(shown).rows())
    words = [" ".join(words) for words in split_names(names)]
    return pd.DataFrame({"name": names, "words": words, "values": [texts.get(at, "") for at in range(len(names))]})
