"""Row clustering and new detection: the matcher, with the pairs and features of web tables."""

import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Floats, Ints
from lfkit.crowd.questions import Card, ItemQuestion
from lfkit.learning.ensemble import Ensemble
from lfkit.learning.forest import BootstrappedForest
from lfkit.learning.stage import Constraint, Evidence, Stage
from lfkit.longtail.comparing.unsupervised import WeightedAverage
from lfkit.longtail.deciding.rules import MinedRules, label_rules
from lfkit.matching.comparing.features import COMPETITION
from lfkit.matching.matcher import Matcher
from lfkit.matching.pairs import Pairs
from lfkit.matching.pipeline import ENSEMBLES
from lfkit.matching.pool import CandidatePool
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.links import Links
from lfkit.matching.resolving.partners import PartnerLimit
from lfkit.matching.scoring.unsupervised import SCORE
from lfkit.matching.task import Featurizer, PairTask
from lfkit.parallel import without_blas_threads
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

    def distrusted(self, evidence: Evidence, told: Ints) -> dict[int, str]:
        """Here the ensemble weighs each rule."""
        return {}

    def _key_end(self) -> tuple[str, ...]:
        return () if self.records.one_table else (INSTANCE,)


@dataclass(frozen=True, eq=False)
class FittedFeaturizer(Featurizer):
    """Gives other rows just the features that the fitted ones had. Those of a property that they lack are unknown."""

    names: list[str]

    def compare(self, records: Records, pairs: Pairs) -> dict[str, Floats]:
        found, unknown = self.matcher.compare(records, *pairs), np.full(len(pairs[0]), np.nan, np.float32)
        features = {name: found.get(name, unknown) for name in self.names}
        return features | {SCORE: self.matcher.score(records, *pairs, features)}


class Step(Matcher):
    """One of the two matching steps."""

    _task_type, _unsupervised_type = WebTask, WeightedAverage

    @without_blas_threads
    def match(self, pool: CandidatePool, mined: MinedRules, labels: Source | None) -> Self:
        self._check_options(one_table=pool.records.one_table)
        self._mined = mined
        return self._fit_pool(pool, load_rules(self.rules), labels)

    @without_blas_threads
    def applied(self, pool: CandidatePool) -> Self:
        """Return a copy whose outcome is about other records, by the fitted rules and models."""
        step, fields = copy.copy(self), pool.records.fields
        average: Any = copy.copy(self.task_.featurizer.matcher)
        average.property_weights_ = {name: w for name, w in average.property_weights_.items() if name in fields}
        featurizer = FittedFeaturizer(
            average, None, [name for name in self.task_.feature_names if name not in COMPETITION]
        )
        step.task_ = copy.copy(self.task_)
        step.task_.featurizer = featurizer
        # The screen reads the fitted records' columns.
        step.decider_ = replace(self.decider_, scorer=replace(self.decider_.scorer, featurizer=featurizer, screen=None))
        step.outcome_ = step.decider_.judge(pool, Links.none())
        return step

    def _with_ruled_pairs(self, task: PairTask, rules: Any) -> PairTask:
        """Rows are candidates by their labels alone."""
        return task

    def _given_limit(self, records: Records) -> PartnerLimit:
        # Instances compete for an entity, but one without a rival gains little: the entity may well be new.
        return PartnerLimit(records.sides, "n:n" if records.one_table else "n:1", most_gain=MOST_SCARCITY).over(records)

    def _stages(self, rules: Any) -> dict[str, Stage]:
        task: Any = self.task_
        bold = [*label_rules(task.items), *self._mined.holding(task.featurizer.matcher.reliability_)]
        task.bold = [rule for rule in bold if len(rule.fire(task.items).items)]
        count = len({rule.name for rule in [*rules, *task.bold]})
        ensemble = Ensemble(most_confident=self.ensemble == ENSEMBLES[1])
        forest = BootstrappedForest(ignore=(SCORE, *COMPETITION), random_state=self.random_state)
        return {"ensemble": WithBoldRules(ensemble, count), "forest": WithBoldRules(forest, count)}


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
