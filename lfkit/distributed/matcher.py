"""The matcher whose records and pairs stay on a cluster."""

import logging
from typing import Any

import numpy as np
import pandas as pd
from distributed import Client

from lfkit.distributed.blocking import block
from lfkit.distributed.parts import spread
from lfkit.distributed.pool import ClusterPool
from lfkit.distributed.sources import Pieces, pieces_of
from lfkit.distributed.tasks import constant
from lfkit.errors import InputError
from lfkit.matching.blocking.candidates import is_automatic
from lfkit.matching.matcher import Matcher
from lfkit.matching.pool import CandidatePool
from lfkit.matching.profiling.ordering import is_large, surveyed
from lfkit.matching.profiling.profile import spans_of
from lfkit.matching.profiling.records import Records
from lfkit.matching.profiling.survey import survey
from lfkit.tables.reading import Source

log = logging.getLogger(__name__)


class ClusterMatcher(Matcher):
    """A `lfkit.Matcher` that gives the same result on Dask. Tables that are not large are matched in this process."""

    def __init__(self, client: Client, **options: Any) -> None:
        super().__init__(**options)
        self.client = client

    def _pool(self, left: Source, right: Source | None) -> CandidatePool:
        if not is_automatic([self.blocking]) or isinstance(self.features, pd.DataFrame):
            raise InputError(
                "on a cluster, blocking is automatic and features are functions; drop yours, or the cluster"
            )
        given = [left] if right is None else [left, right]
        sources = [self._pieces(side, source, len(given)) for side, source in enumerate(given)]
        held = [source.held for source in sources]
        if not is_large(held):
            return super()._pool(left, right)
        log.info("Spreading %s records over the workers", f"{sum(map(len, held)):,}")
        parts, rows = spread(self.client, sources)
        sides = spans_of(held)
        sample = parts.tables_of(surveyed(sides[: len(held)]))
        profile = survey(sample, self.columns or {}, self.kinds or {}, self._ignored(), population=len(rows))[0]
        (shared,) = parts.keep([constant(profile)])
        candidates, digests = block(parts, shared, sides, is_text=profile.tokens.triples)
        no_pairs = np.empty(0, np.int32), np.empty(0, np.int32)
        records = Records(held, profile, fields={}, rows=rows)
        return ClusterPool(records, no_pairs, parts, candidates, parts.keep(digests), shared)

    def _pieces(self, side: int, source: Source, n_tables: int) -> Pieces:
        name, id = self._naming(side, n_tables)
        return pieces_of(self.client, source, name, id, lambda: self._table(side, source, n_tables))
