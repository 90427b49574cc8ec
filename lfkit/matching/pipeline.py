"""A matcher's settings, and the steps that take tables to an outcome."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from lfkit.arrays import Ints
from lfkit.engine.estimator import TaskEstimator
from lfkit.engine.learner import RuleLearner
from lfkit.errors import InputError
from lfkit.learning.gan import GAN
from lfkit.learning.stage import UNKNOWN, Stage
from lfkit.matching.blocking.candidates import (
    AUTOMATIC,
    answered_pairs,
    candidate_pairs,
    has_automatic,
    labelled_pairs,
)
from lfkit.matching.blocking.ruled import widened
from lfkit.matching.blocking.sample import among, draw_sample
from lfkit.matching.comparing.own_features import OwnFeatures
from lfkit.matching.pairs import Pairs, distinct_pairs, positions
from lfkit.matching.pool import CandidatePool
from lfkit.matching.profiling.indexed import load_indexed, speaks_of_index
from lfkit.matching.profiling.ordering import is_large
from lfkit.matching.profiling.records import Records
from lfkit.matching.profiling.survey import Kinds
from lfkit.matching.resolving.links import Links
from lfkit.matching.resolving.outcome import Decider, Outcome
from lfkit.matching.resolving.partners import PartnerLimit
from lfkit.matching.scoring.scorer import Scorer
from lfkit.matching.scoring.stages import pair_stages
from lfkit.matching.scoring.unsupervised import UnsupervisedMatcher
from lfkit.matching.spot_checks import by_estimate
from lfkit.matching.task import Featurizer, PairTask
from lfkit.parallel import meanwhile
from lfkit.tables.reading import Source
from lfkit.tables.table import Table

ENSEMBLES = ("label model", "most confident")

log = logging.getLogger(__name__)


class Pipeline(TaskEstimator):
    """Profile, block, compare, vote, label model, ensemble, forest and resolve. See `lfkit.Matcher`."""

    outcome_: Outcome
    stacking_: Any = None  # how several tables were put together, if they were
    _unstored: Sequence[str] = ()  # the ignored columns that a loaded model came without
    _spot_checks = 0  # the questions that they have cost
    _is_outdated = False  # whether records that the learner knows have changed or gone
    _task_type, _unsupervised_type = PairTask, UnsupervisedMatcher

    def __init__(
        self,
        rules: Any = None,
        *,
        id: str | Sequence[str] | None = None,
        columns: Mapping[str, str] | None = None,
        kinds: Kinds | None = None,
        ignore: Sequence[str] = (),
        features: OwnFeatures | None = None,
        blocking: Any = AUTOMATIC,
        partners: str | None = None,
        source: str | None = None,
        threshold: float | None = None,
        precision: float | None = None,
        ensemble: str = ENSEMBLES[0],
        aggregator: Any = None,
        mine: bool = False,
        gan: GAN | None = None,
        vectors: Any = None,
        n_jobs: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.rules = rules
        self.id = id
        self.columns = columns
        self.kinds = kinds
        self.ignore = ignore
        self.features = features
        self.blocking = blocking
        self.partners = partners
        self.source = source
        self.threshold = threshold
        self.precision = precision
        self.ensemble = ensemble
        self.aggregator = aggregator
        self.mine = mine
        self.gan = gan
        self.vectors = vectors
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _fit_pool(self, pool: CandidatePool, rules: Any, labels: Source | None) -> Self:
        known, values = labelled_pairs(pool.records, labels)
        log.info("Found %s candidate pairs among %s records", f"{len(pool):,}", f"{pool.records.size:,}")
        self._spot_checks = 0
        self._before: Outcome | None = None
        pool = self._learn_from(pool, rules, known, values, known)  # compare, vote, label model, ensemble and forest
        self._decide(pool, Links.none())  # resolve
        return self

    def _pool(self, left: Source, right: Source | None) -> CandidatePool:
        sources = [left] if right is None else [left, right]
        tables = [self._table(side, source, len(sources)) for side, source in enumerate(sources)]
        records = Records.of(tables, self.columns or {}, self.kinds or {}, self._ignored())
        return CandidatePool(records, candidate_pairs(records, self.blocking))

    def _learn_from(self, pool: CandidatePool, rules: Any, known: Pairs, values: Ints, wanted: Pairs) -> CandidatePool:
        """Learn from the pool, or a sample of it, and the ``wanted`` pairs. Return the pool to decide about."""
        if is_large(pool.records.tables) and self._may_sample():
            sample, numbers = draw_sample(pool, wanted)
            with meanwhile(pool.prepare):
                self._learn(rules, self._compare(sample), among(numbers, known), values)
            return pool
        task = self._compare(CandidatePool(pool.records, distinct_pairs([pool.pairs, wanted])))
        self._learn(rules, self._with_ruled_pairs(task, rules), known, values)
        return CandidatePool(pool.records, self.task_.pairs)

    def _learn_again(self, pool: CandidatePool, links: Links, asked: Sequence[tuple[str, ...]]) -> None:
        """Learn from a pool, the labels among its links, and the pairs that people were ``asked`` about."""
        before, known = self.learner_, links[links.labels != UNKNOWN]
        wanted = distinct_pairs([known.pairs, answered_pairs(pool.records, asked)])
        pool = self._learn_from(pool, before.written_, known.pairs, known.labels, wanted)
        self.learner_.inherit_answers(before)
        self._decide(pool, known)

    def _compare(self, pool: CandidatePool) -> PairTask:
        featurizer = Featurizer(self._unsupervised_type(), self.features)
        return self._task_type.of_candidates(pool.records, pool.pairs, featurizer, self._given_limit(pool.records))

    def _with_ruled_pairs(self, task: PairTask, rules: Any) -> PairTask:
        """Add the candidates that the rules bring, unless the user chose the candidates."""
        return widened(task, rules) if has_automatic(self.blocking) and self._may_sample() else task

    def _learn(self, rules: Any, task: PairTask, known: Pairs, values: Ints) -> None:
        self.task_, records = task, task.records
        task.vectors = self.vectors
        log.info("Learning from the rules")
        labels = np.full(len(task.items), UNKNOWN, np.int8)
        labels[positions(task.pairs, *known)] = values
        self.learner_ = RuleLearner(
            rules,
            aggregator=self.aggregator,
            stages=self._stages(rules),
            mine=self.mine,
            gan=self.gan,
            n_jobs=self.n_jobs,
            random_state=self.random_state,
        ).fit(task, labels)
        self._is_outdated = False
        self.kinds_ = {name: str(records.profile.stats(name).kind) for name in records.paired}
        self.columns_, self.partners_, self.source_ = (
            records.paired,
            task.partner_limit.partners,
            task.partner_limit.source,
        )

    def _stages(self, rules: Any) -> dict[str, Stage]:
        return pair_stages(
            self.task_.records,
            self.task_.ladders,
            rules,
            own_label_model=self.aggregator is None,
            most_confident=self.ensemble == ENSEMBLES[1],
            random_state=self.random_state,
        )

    def _decode(self) -> None:
        links = self.outcome_.links
        self._decide(self.outcome_.pool, links[links.labels != UNKNOWN])

    def _decide(self, pool: CandidatePool, labelled: Links) -> None:
        """Decide about the pool, of which the learner may have seen only a part, and maybe not the ``labelled``."""
        task, learner = self.task_, self.learner_
        threshold = float((learner.threshold_ or 0) if self.threshold is None else self.threshold)
        decider = Decider(Scorer.of(task, learner), task.partner_limit, threshold, is_strict=self.threshold is not None)
        learned = Links.learned(task.pairs, learner)
        if task.records is pool.records:
            outcome = decider.decide(pool, task.partner_limit, learned.overruled(labelled))
        else:
            log.info("Scoring all the pairs")
            if len((told := learned[learned.is_told]).first):
                labelled = told.renumbered(pool.records.numbers_of(task.records)).overruled(labelled)
            outcome = decider.judge(pool, labelled)
        if self.precision is not None:
            decider = by_estimate(decider, outcome, self.precision)
            outcome = decider.cut(outcome)
        self._adopt(decider, outcome)

    def _adopt(self, decider: Decider, outcome: Outcome) -> None:
        self.decider_, self.threshold_, self.outcome_ = decider, decider.threshold, outcome

    def _outcome(self) -> Outcome:
        self._learner()
        return self.outcome_

    def _may_sample(self) -> bool:
        # A frame of features is in memory already, and names records that a sample lacks.
        return not isinstance(self.features, pd.DataFrame)

    def _given_limit(self, records: Records) -> PartnerLimit | None:
        if self.source is not None:
            return PartnerLimit(records.sides, source=self.source).over(records)
        return None if self.partners is None else PartnerLimit(records.sides, self.partners).over(records)

    def _check_options(self, *, one_table: bool) -> None:
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise InputError(f"the threshold is a probability from 0 to 1; got {self.threshold!r}")
        if self.precision is not None and not 0 < self.precision < 1:
            raise InputError(f"the precision is a share between 0 and 1, such as 0.99; got {self.precision!r}")
        if self.precision is not None and self.threshold is not None:
            raise InputError("a precision chooses the threshold; give one or the other")
        if self.ensemble not in ENSEMBLES:
            raise InputError(f"the ensemble must be {' or '.join(map(repr, ENSEMBLES))}; got {self.ensemble!r}")
        if one_table and (self.columns or self.partners not in (None, "n:n")):
            raise InputError("columns and partners are for two tables; in one, name a source column instead")
        if not one_table and self.source is not None:
            raise InputError("a source column is for one table; for two, set partners instead")

    def _ignored(self) -> list[str]:
        """Return the columns that the settings keep out of the comparison."""
        ignore = [self.ignore] if isinstance(self.ignore, str) else list(self.ignore)
        return ignore + ([self.source] if self.source else [])

    def _naming(self, side: int, n_tables: int) -> tuple[str, str | None]:
        """Return what messages call a table, and its column of ids."""
        ids = [self.id] * n_tables if self.id is None or isinstance(self.id, str) else list(self.id)
        if len(ids) != n_tables:
            raise InputError(f"give one id column, or one for each table; got {self.id!r}")
        return "input" if n_tables == 1 else ("left", "right")[side], ids[side]

    def _table(self, side: int, source: Source, n_tables: int) -> Table:
        name, id = self._naming(side, n_tables)
        return load_indexed(source, name=name, id=id, by_index=speaks_of_index(self.blocking, self.features))
