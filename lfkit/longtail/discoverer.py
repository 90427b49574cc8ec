"""The estimator that finds the entities which web tables have and a knowledge base lacks."""

import copy
import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
import polars as pl
from sklearn.exceptions import NotFittedError

from lfkit.crowd.panel import Ask
from lfkit.engine.base import Estimator
from lfkit.errors import InputError
from lfkit.longtail import entities
from lfkit.longtail.comparing.blocking import label_pool
from lfkit.longtail.deciding.known_rows import KnownRows
from lfkit.longtail.deciding.rules import MinedRules
from lfkit.longtail.deciding.steps import Step
from lfkit.longtail.reading.corpus import Corpus
from lfkit.longtail.reading.cuts import Cuts
from lfkit.longtail.reading.raw import holds_raw_tables, map_tables
from lfkit.longtail.shards import Side
from lfkit.matching.pipeline import ENSEMBLES
from lfkit.matching.pool import CandidatePool
from lfkit.matching.results.explanation import PairExplanation
from lfkit.matching.results.fusion import fuse
from lfkit.matching.results.outputs import beside
from lfkit.rules.export import Constructible, Exportable, export_rules
from lfkit.rules.labels import NON_MATCH
from lfkit.rules.loading import load_rules
from lfkit.tables.rdf import read_knowledge
from lfkit.tables.reading import Source, read_frame
from lfkit.tables.table import Table, load_table

CLUSTERING_SHARE = 0.3  # of a budget

log = logging.getLogger(__name__)


def load_side(source: Source | Table, name: str, id: str | None) -> Table:
    if isinstance(source, Table):
        return source
    return load_table(read_knowledge(source) if name == "kb" else source, name=name, id=id)


class Discoverer(Estimator):
    """Cluster the rows of web tables into entities, and find those that a knowledge base lacks.

    Parameters
    ----------
    rules
        As in `lfkit.Matcher`. They serve both steps, beside the rules mined from the knowledge base.
    id
        The column of ids, or one for the rows and one for the knowledge base.
    ensemble, mine, n_jobs, random_state
        As in `lfkit.Matcher`.

    Attributes
    ----------
    clusters_
        ``id``, ``cluster`` and ``kb_id`` for each row. ``kb_id`` is missing for a new entity.
    columns_
        For a folder of tables, each ``table``'s ``column`` and the ``property`` that it was mapped to.
    clustering_, detection_
        The two steps, each a fitted `lfkit.Matcher`.

    Examples
    --------
    >>> rows = pd.DataFrame({"table": [1, 1, 2], "label": ["Mont Blanc", "Piz Tuf", "PIZ TUF[2]"]})
    >>> kb = pd.DataFrame({"id": ["Q583"], "label": ["Mont Blanc (Alps)"]})
    >>> Discoverer().fit(rows, kb).entities(new=True)["label"].tolist()
    ['Piz Tuf']
    """

    _step_type = Step

    def __init__(
        self,
        rules: Any = None,
        *,
        id: str | Sequence[str] | None = None,
        ensemble: str = ENSEMBLES[0],
        mine: bool = False,
        n_jobs: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.rules = rules
        self.id = id
        self.ensemble = ensemble
        self.mine = mine
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, rows: Source, kb: Source, *, labels: Source | None = None) -> Self:
        """Read mapped rows or a folder of raw tables, and a table or RDF file of instances.

        ``labels`` has ``id``, ``cluster`` and ``kb_id`` for any rows whose entity is known.
        """
        self._inputs: dict[str, Any] = {"labels": None if labels is None else read_frame(labels)}
        self._rules, corpus = load_rules(self.rules), self._read(rows, kb, Cuts())
        self._known, self._mined = KnownRows(self._inputs["labels"]), MinedRules(corpus)
        log.info("Clustering the rows")
        pool = self._pool(corpus.rows)
        self.clustering_ = self._step().match(pool, self._mined, self._known.row_pairs(pool))
        self._detect()
        return self._decode()

    def result(self) -> pd.DataFrame:
        """Return `clusters_`."""
        return self._fitted().clusters_

    def predict(self, rows: Source, kb: Source) -> pd.DataFrame:
        """Return `clusters_` for other rows, by the two fitted steps. They are not clustered with the fitted rows."""
        return self.applied(rows, kb).clusters_

    def applied(self, rows: Source, kb: Source) -> Self:
        """As `predict`, but return a copy whose `entities`, `facts` and explanations are about the other rows too."""
        new = copy.copy(self._fitted())
        corpus = new._read(rows, kb, self._corpus.cuts)
        new.clustering_ = self.clustering_.applied(new._pool(corpus.rows))
        new.detection_ = self.detection_.applied(new._fuse())
        return new._decode()

    def refine(
        self, budget: int, ask: Ask, *, answers: str | os.PathLike[str] | None = None, strategy: str = "default"
    ) -> Self:
        """Ask up to ``budget`` questions in all, first about rows and then about instances. See `lfkit.Matcher`."""
        before, earlier = self._fitted().clustering_.clusters_, self.detection_.learner_
        if self.detection_.task_ is not earlier.task_:
            raise InputError("this is a copy that was applied to other rows; refine the fitted discoverer instead")
        share = int(budget * CLUSTERING_SHARE) if isinstance(budget, int | np.integer) and budget > 0 else budget
        asked = self.clustering_.refine(share, ask, answers=answers, strategy=strategy).learner_
        if not before.equals(self.clustering_.clusters_):
            self._detect()
            self.detection_.learner_.inherit_answers(earlier)
        left = 0 if asked.stopped_ else max(budget - len({answer.key for answer in asked.answers_}), 0)
        self.detection_.refine(left, ask, answers=answers, strategy=strategy)
        return self._decode()

    def entities(self, *, new: bool = False) -> pd.DataFrame:
        """Return ``cluster``, ``kb_id`` and the fused values of each entity, or of the new ones alone."""
        own = self._fitted()._result.select("cluster", "kb_id").unique().sort("cluster")
        fused = beside(own, fuse(self._stated().frame.select(self._corpus.stated), self._result["cluster"]))
        return (fused.filter(pl.col("kb_id").is_null()) if new else fused).to_pandas()

    def facts(self) -> pd.DataFrame:
        """Return ``cluster``, ``property``, ``value`` and the ids of the ``rows`` that support each fused value."""
        return entities.facts(self._fitted()._corpus, self._stated(), self._result["cluster"]).to_pandas()

    def write_rdf(self, path: str | os.PathLike[str]) -> None:
        """Write the new entities as N-Triples (.nt) or Turtle (.ttl)."""
        new = self._fitted()._result.filter(pl.col("kb_id").is_null())
        stated = entities.facts(self._corpus, self._stated(), self._result["cluster"])
        entities.write_rdf(stated.join(new, "cluster", how="semi"), self._corpus.kinds, path)

    def explain(self, row: object, other: object) -> PairExplanation:
        """Explain why two rows are, or are not, one entity."""
        told = self._fitted().clustering_.explain(row, other)
        together = self._result["cluster"].gather([self._row(row), self._row(other)]).n_unique() == 1
        label = self.clustering_.task_.classes[together]
        return told if told.label == label else replace(told, label=label, settled_by="their instance")

    def explain_link(self, row: object, kb_id: object) -> PairExplanation:
        """Explain why a row's entity is, or is not, this instance."""
        return self._fitted().detection_.explain(self._entity_ids[self._row(row)], kb_id)

    def rule_summary(self) -> pd.DataFrame:
        """Return `lfkit.Matcher.rule_summary` for each ``step``."""
        steps = {"clustering": self._fitted().clustering_, "detection": self.detection_}
        return pd.concat({name: step.rule_summary() for name, step in steps.items()}, names=["step"])

    def export_rules(self, path: str | os.PathLike[str]) -> None:
        """Write the proposed and mined rules that hold in both steps as a Python file, which ``rules=`` takes back."""
        first, second = self._fitted().clustering_.learner_, self.detection_.learner_
        shared = {rule.name for rule in first.rules_} - {rule.name for rule in self._rules}
        kinds = Exportable, Constructible
        export_rules([rule for rule in second.rules_ if rule.name in shared and isinstance(rule, kinds)], path)

    def _step(self) -> Step:
        options = {name: getattr(self, name) for name in ("ensemble", "mine", "n_jobs", "random_state")}
        return self._step_type(self._rules, **options)

    def _read(self, rows: Source, kb: Source, cuts: Cuts) -> Corpus:
        ids: list[str | None] = [self.id] * 2 if self.id is None or isinstance(self.id, str) else [*self.id]
        if len(ids) != 2:
            raise InputError(f"give one id column, or one for the rows and one for the knowledge base; got {self.id!r}")
        self.columns_ = None
        if holds_raw_tables(rows):
            kb = read_knowledge(kb)
            rows, columns = map_tables(rows, load_table(kb, name="kb", id=ids[1]).frame)
            self.columns_, ids[0] = columns.to_pandas(), None
        self._corpus = Corpus(self._side(rows, "rows", ids[0]), self._side(kb, "kb", ids[1]), cuts)
        return self._corpus

    def _side(self, source: Source, name: str, id: str | None) -> Side:
        # A saved model is fitted again from these.
        self._inputs = self._inputs | {name: load_side(source, name, id)}
        return Side.of(self._inputs[name])

    def _pool(self, *sides: Side) -> CandidatePool:
        return label_pool(sides, self._corpus.kinds, self._corpus.namesake_share)

    @property
    def _rows(self) -> Table:
        return self.clustering_.outcome_.records.table(0)

    def _stated(self) -> Table:
        records: Any = self.clustering_.outcome_.records
        return entities.with_unreadable(self._rows, records.facts[0].frame, self._result["cluster"])

    def _detect(self) -> None:
        log.info("Comparing the entities with the knowledge base")
        pool = self._fuse()
        self.detection_ = self._step().match(
            pool, self._mined, self._known.links(pool, self._rows.ids, self._entity_ids)
        )

    def _fuse(self) -> CandidatePool:
        """Return the clusters as entities, beside the instances."""
        clusters = self.clustering_.outcome_.clusters
        assert clusters is not None, "the rows are one table"
        pool = self._pool(entities.as_side(self._corpus.rows, clusters), self._corpus.kb)
        self._entity_ids = pool.records.table(0).ids.gather(self.clustering_.clusters_["cluster"].to_numpy())
        return pool

    def _decode(self) -> Self:
        """Give each row its entity's instance. Entities of one instance become one, unless rows must stay apart."""
        links, outcome = self.detection_.matches_, self.clustering_.outcome_
        instances = self.detection_.outcome_.records.table(1).ids
        linked = pl.DataFrame([pl.Series("entity", links["left_id"].tolist(), pl.String)])
        linked = linked.with_columns(pl.Series("kb_id", links["right_id"].tolist(), instances.dtype))
        rows = self._entity_ids.to_frame("entity").join(linked, "entity", how="left", maintain_order="left")
        rows = rows.with_columns(cluster=self.clustering_.clusters_["cluster"].to_numpy())
        apart = outcome.links[outcome.links.settled == NON_MATCH]
        one, other = (rows["kb_id"].gather(outcome.records.rows[side]) for side in apart.pairs)
        merging = pl.col("kb_id").is_not_null() & ~pl.col("kb_id").is_in(one.filter(one == other).implode())
        cluster = pl.when(merging).then(pl.col("cluster").min().over("kb_id")).otherwise("cluster")
        numbered = (cluster.rank("dense").cast(pl.Int64) - 1).alias("cluster")
        self._result = rows.select(self._rows.ids.alias("id"), numbered, "kb_id")
        self.clusters_ = self._result.to_pandas()
        if instances.dtype.is_integer():
            self.clusters_["kb_id"] = pd.array(self._result["kb_id"].to_list(), "Int64")
        return self

    def _row(self, id: object) -> int:
        records = self.clustering_.outcome_.records
        return int(records.rows[records.require(0, [str(id)])[0]])

    def _fitted(self) -> Self:
        if not hasattr(self, "clusters_"):
            raise NotFittedError("call fit first")
        return self
