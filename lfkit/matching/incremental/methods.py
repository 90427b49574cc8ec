"""A matcher's methods for the records that come after its fit."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Self, TypeAlias

import pandas as pd

from lfkit.errors import InputError
from lfkit.matching import constants as k
from lfkit.matching.incremental.lookup import look_up
from lfkit.matching.incremental.new_records import appended, conformed
from lfkit.matching.incremental.restoring import lists_pairs
from lfkit.matching.incremental.updating import changed, check_ids, relinked, still_here, synced, unbroken
from lfkit.matching.linking import Several, restacked
from lfkit.matching.pairs import distinct_pairs
from lfkit.matching.pipeline import Pipeline
from lfkit.matching.pool import CandidatePool
from lfkit.matching.profiling.ordering import is_large
from lfkit.matching.profiling.records import Records
from lfkit.matching.questions import question_about
from lfkit.matching.resolving.links import Links
from lfkit.matching.resolving.outcome import Outcome
from lfkit.parallel import without_blas_threads
from lfkit.tables.reading import Source
from lfkit.tables.table import Table

Record: TypeAlias = "Mapping[str, Any] | pd.Series[Any]"


class Incremental(Pipeline):
    """Predict, update, sync and look up. See `lfkit.Matcher`."""

    @without_blas_threads
    def predict(self, left: Source, right: Source | None = None, *, keep_columns: bool = False) -> pd.DataFrame:
        """Return the `result` for other tables with the same columns, without fitting or changing anything."""
        records = Records(self._new_tables(left, right), self.outcome_.records.profile)
        decider = self.decider_.for_new_records()
        outcome = decider.judge(CandidatePool(records, decider.scorer.new_pairs(records, self.blocking)), Links.none())
        return outcome.result(keep_columns=keep_columns)

    @without_blas_threads
    def update(
        self, left: Source | Several | None = None, right: Source | None = None, *, labels: Source | None = None
    ) -> Self:
        """Add records to the only table, or to either of two.

        A new record joins a cluster or starts one. The clusters that there are keep their records and their numbers,
        unless ``labels`` join or split them. Those may name old records as well as new ones.
        """
        old = self._extensible().records
        if right is not None and old.one_table:
            raise InputError("the matcher was fitted to one table; give one table of new records")
        if left is not None:
            left = restacked(left, self.stacking_, old.table(0), whole=False)[0]
        tables = [
            old.table(side) if source is None else appended(old, side, self._new_table(side, source))
            for side, source in enumerate((left, right)[: len(old.tables)])
        ]
        return self._revise(tables, labels, only_added=True, refit=False)

    @without_blas_threads
    def sync(
        self, left: Source | Several, right: Source | None = None, *, labels: Source | None = None, refit: bool = False
    ) -> Self:
        """Follow the whole table, or both, as they are now: rows may have been added, changed and deleted.

        Clusters may merge and split, and keep their numbers as far as they can. Labels stay while their records do,
        and answers while the columns that matter are the same. With ``refit``, the models are fitted again too.
        """
        old = self._extensible().records
        left, stacking = restacked(left, self.stacking_, old.table(0), whole=True)
        check_ids([*old.tables, *(tables := self._new_tables(left, right))])
        self._revise(tables, labels, only_added=False, refit=refit)
        self.stacking_, self._unstored = stacking if old.one_table else None, ()
        return self

    def _revise(self, tables: Sequence[Table], labels: Source | None, *, only_added: bool, refit: bool) -> Self:
        before, decider = self.outcome_, self.decider_.for_new_records()
        records = Records(tables, before.records.profile)
        places = records.numbers_of(before.records)
        stale = places < 0 if only_added else changed(before.records, records, places, self.task_.read)
        labels = labels if only_added else still_here(labels, records)
        pool, links = relinked(before, records, places, stale, labels, self.blocking, decider)
        if only_added:
            after = decider.weigh(pool, links, unbroken(before, records, links))
        else:
            after = synced(before, pool, links, places, stale, decider)
        if refit or (not is_large(tables) and records.size >= k.OUTGROWN * records.profile.population):
            self._refit(after)
            after, places = self.outcome_, self.outcome_.records.numbers_of(before.records)
            if only_added:
                after = self.decider_.weigh(after.pool, after.links, unbroken(before, after.records, after.links))
        else:
            self._is_outdated |= bool(stale.any())
        self.outcome_ = after.following(before, places, lowest=only_added)
        return self

    def _refit(self, now: Outcome) -> None:
        """Fit to an outcome's tables, with its labels and the answers that still hold."""
        records = Records.of(now.records.tables, self.columns or {}, self.kinds or {}, self._ignored())
        numbers, entries = records.numbers_of(now.records), self.learner_.standing_answers()
        entries = [one for one in entries if one.asked.shows_the_same(partial(question_about, records, self.source))]
        listed = [(numbers[now.pool.pairs[0]], numbers[now.pool.pairs[1]])] * lists_pairs(self.blocking, self.features)
        pool = CandidatePool(records, distinct_pairs([self.decider_.scorer.new_pairs(records, self.blocking), *listed]))
        self._learn_again(pool, now.links.renumbered(numbers), [key for one in entries for key, _ in one.asked.cards])
        if entries:
            self.learner_.recall_answers(entries)
            super().refine(0, lambda question: None)

    def lookup(self, record: "Record | Sequence[Record] | pd.DataFrame") -> pd.DataFrame:
        """Return the ``id`` and ``probability`` of each match of a record, the likeliest first, and its ``cluster``.

        The record has some or all of the columns of the only table, or of the left one to be sought in the right one.
        For a list or a frame of records, ``query`` gives each one's position there. The first call builds an index.
        """
        return look_up(record, self._extensible(), self.decider_.for_new_records())

    def _extensible(self) -> Outcome:
        if isinstance(self.features, pd.DataFrame):
            raise InputError("a frame of features has none for new records; fit with features that are functions")
        return self._outcome()

    def _new_tables(self, left: Source, right: Source | None) -> list[Table]:
        if (right is None) != (one_table := self._extensible().records.one_table):
            raise InputError(f"the matcher was fitted to {'one table' if one_table else 'two tables'}; give as many")
        return [self._new_table(side, source) for side, source in enumerate((left, right)) if source is not None]

    def _new_table(self, side: int, source: Source) -> Table:
        fitted = self.outcome_.records
        needed = [*fitted.profile.columns[side], *([self.source] if self.source else [])]
        return conformed(self._table(side, source, len(fitted.tables)), fitted.table(side), needed)
