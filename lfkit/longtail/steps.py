"""Row clustering and new detection: the matcher, with the pairs and features of web tables."""

from dataclasses import replace
from typing import Any, Self

from snorkel.labeling import LabelingFunction

from lfkit.arrays import Floats, Ints
from lfkit.crowd.questions import Card, ItemQuestion
from lfkit.learning.stage import Constraint, Evidence, Stage
from lfkit.longtail.blocking import label_pairs
from lfkit.longtail.records import WebRecords
from lfkit.longtail.rules import MinedRules, label_rules
from lfkit.longtail.unsupervised import WeightedAverage
from lfkit.matching.matcher import Matcher
from lfkit.matching.pairs import Pairs
from lfkit.matching.partners import Rivalry
from lfkit.matching.records import Records
from lfkit.matching.task import PairTask
from lfkit.rules.loading import load_rules
from lfkit.tables.reading import Source

MOST_SCARCITY = 0.5  # in log-odds; unbounded, it feeds on itself over the rounds of bootstrapping
INSTANCE = "instance"  # ends the key of a question about an instance, whose id may also be a row's


class WebTask(PairTask):
    """Pairs of rows, or of an entity and an instance. An entity goes by the id of one of its rows."""

    bold: list[LabelingFunction]

    def question(self, item: int) -> ItemQuestion:
        asked = super().question(item)
        one, other = asked.card.records
        filled = [name for name in one if one[name] or other[name]]
        shown = tuple({name: record[name] for name in filled} for record in (one, other))
        return replace(asked, card=Card(asked.card.key + self._key_end(), shown))

    def find(self, key: tuple[str, ...]) -> int | None:
        return super().find(key[:2]) if key[2:] == self._key_end() else None

    def propose_rules(self) -> list[LabelingFunction]:
        return self.bold

    def _key_end(self) -> tuple[str, ...]:
        return () if self.records.one_table else (INSTANCE,)


class OneInstance(Rivalry):
    """Instances compete for an entity, but one without a rival gains little: the entity may well be new."""

    def _scarcity(self, places: list[Ints], odds: Floats) -> float:
        return min(super()._scarcity(places, odds), MOST_SCARCITY)


class Step(Matcher):
    """One of the two matching steps."""

    _task_type, _unsupervised_type = WebTask, WeightedAverage

    def match(self, records: WebRecords, mined: MinedRules, labels: Source | None) -> Self:
        self._web, self._mined = records, mined
        return self.fit(*(table.frame for table in records.tables), labels=labels)

    def _records(self, left: Source, right: Source | None) -> Records:
        return self._web

    def _given_rivalry(self, records: Records) -> Rivalry:
        return Rivalry(records.sides) if records.one_table else OneInstance(records.sides, "n:1")

    def _may_sample(self) -> bool:
        return False

    def _candidates(self, records: Records) -> Pairs:
        return label_pairs(self._web)

    def _stages(self) -> dict[str, Stage]:
        task: Any = self.task_
        bold = [*label_rules(task.items), *self._mined.holding(task.setting.matcher.reliability_)]
        task.bold = [rule for rule in bold if len(rule.fire(task.items).items)]
        count = len({rule.name for rule in [*load_rules(self.rules), *task.bold]})
        stages = super()._stages()
        return {name: WithBoldRules(stages[name], count) for name in ("ensemble", "forest")}


class WithBoldRules:
    """A stage that heeds the first ``count`` rules as it does written ones."""

    def __init__(self, stage: Stage, count: int) -> None:
        self.stage = stage
        self.count = count

    def fit(self, evidence: Evidence, belief: Floats, labels: Ints, constrain: Constraint) -> Self:
        self.stage.fit(self._heeded(evidence), belief, labels, constrain)
        return self

    def predict_proba(self, evidence: Evidence, belief: Floats) -> Floats:
        return self.stage.predict_proba(self._heeded(evidence), belief)

    def _heeded(self, evidence: Evidence) -> Evidence:
        return replace(evidence, n_written=min(self.count, evidence.votes.n_rules))
