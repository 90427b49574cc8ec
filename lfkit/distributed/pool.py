"""Records with their candidate pairs, on a cluster's workers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from dask.delayed import Delayed

from lfkit.arrays import Ints
from lfkit.distributed.digests import Digest
from lfkit.distributed.parts import Parts, part_of
from lfkit.distributed.scoring import score
from lfkit.distributed.tasks import constant, task
from lfkit.matching.pairs import Pairs, distinct_pairs, subset, touching
from lfkit.matching.pool import CandidatePool
from lfkit.matching.profiling.profile import Profile
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.links import Links, reach_of
from lfkit.matching.resolving.partners import PartnerLimit, marks_of
from lfkit.matching.scoring.scorer import Scorer
from lfkit.tables.table import Table


@dataclass(frozen=True, eq=False)
class ClusterPool(CandidatePool):
    """``records`` may have only their ids, and ``pairs`` is empty: the workers have the rest.

    They hold for each part the ``candidates`` whose first record is there, and a `Digest` of its records.
    """

    parts: Parts
    candidates: Sequence[Delayed]
    digests: Sequence[Delayed]
    profile: Delayed

    def __len__(self) -> int:
        return self._count

    def prepare(self) -> None:
        """The workers have done it."""

    def touching(self, records: Ints) -> Pairs:
        wanted = constant(records)
        return distinct_pairs(self.parts.fetch([task(touching, own, wanted) for own in self.candidates]))

    def tables_of(self, records: Ints) -> list[Table]:
        return self.parts.tables_of(records)

    def partner_limit(self, limit: PartnerLimit) -> PartnerLimit:
        parts = self.parts
        prints = np.concatenate(parts.fetch([task(_prints, own) for own in self.digests]))
        if limit.source is None:
            return limit.among(self.records.sides, prints, prints[:0])
        sources = np.concatenate(parts.fetch(parts.each(_sources, self.profile, limit.source)))
        return limit.among(self.records.sides, prints, sources)

    def score(self, scorer: Scorer, pairs: Pairs) -> Links:
        owners = part_of(pairs[0], self.parts.starts)
        by_part = [constant(subset(pairs, owners == part)) for part in range(len(self.parts))]
        return Links.joined(self.parts.fetch(score(self.parts, by_part, scorer, self.profile, self.digests)))

    def links(self, scorer: Scorer, told: Links, threshold: float) -> Links:
        parts, owners = self.parts, part_of(told.first, self.parts.starts)
        judged = score(parts, self.candidates, scorer, self.profile, self.digests)
        links = parts.keep([task(Links.overruled, own, told[owners == part]) for part, own in enumerate(judged)])
        plausible = [task(Links.likely_pairs, own, threshold, self.records.one_table) for own in links]
        reach = task(_reach, self.records.sides, *plausible)
        return Links.joined(parts.fetch([task(Links.relevant, own, reach, threshold) for own in links]))

    @cached_property
    def _count(self) -> int:
        return sum(self.parts.fetch([task(_size, own) for own in self.candidates]))


def _size(pairs: Pairs) -> int:
    return len(pairs[0])


def _prints(digest: Digest) -> Ints:
    return digest.prints


def _sources(tables: list[Table], start: int, profile: Profile, source: str) -> Ints:
    unencoded = Records(tables, profile, fields={}, rows=np.arange(len(tables[0])))
    return marks_of(unencoded, source)[1]


def _reach(sides: tuple[range, range], *plausible: Pairs) -> Ints | None:
    return reach_of(distinct_pairs(plausible), sides)
