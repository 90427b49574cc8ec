"""The discoverer whose shards stay on a cluster."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from distributed import Client

from lfkit.distributed.blocking import block
from lfkit.distributed.digests import Digest
from lfkit.distributed.exchange import Arrivals, Parcels, exchange, opened
from lfkit.distributed.parts import Parts
from lfkit.distributed.pool import ClusterPool
from lfkit.distributed.sources import pieces_of
from lfkit.distributed.tasks import constant, task
from lfkit.longtail.columns import ID, ROW
from lfkit.longtail.discoverer import Discoverer, load_side
from lfkit.longtail.shards import Address, Shards, Side, as_frame, no_pairs, starts_of
from lfkit.matching.pool import CandidatePool
from lfkit.matching.profiling.ordering import is_large
from lfkit.matching.profiling.profile import Profile
from lfkit.matching.profiling.records import Records
from lfkit.tables.reading import Source
from lfkit.tables.table import Table


class ClusterDiscoverer(Discoverer):
    """A `Discoverer` that gives the same `clusters_` on Dask. Tables that are not large are matched in this process."""

    def __init__(self, client: Client, **options: Any) -> None:
        super().__init__(**options)
        self.client = client

    def _side(self, source: Source, name: str, id: str | None) -> Side:
        pieces = pieces_of(self.client, source, name, id, lambda: load_side(source, name, id))
        tables = ClusterShards(pieces.tasks, self.client)
        return Side(name, pieces.held.ids.name, tables.map(as_frame, tables.of(pieces.starts)))


@dataclass(frozen=True, eq=False)
class ClusterShards(Shards):
    """The pieces are Dask's tasks, whose results the workers keep."""

    client: Client

    def of(self, values: Iterable[Any]) -> Self:
        return replace(self, pieces=list(map(constant, values)))

    def map(self, work: Callable[..., Any], *arguments: Any) -> Self:
        shared = [one if isinstance(one, Shards) else constant(one) for one in arguments]
        return replace(self, pieces=self.client.persist([task(work, *given) for given in self.in_turn(shared)]))

    def fetch(self) -> list[Any]:
        return list(self.client.compute(self.pieces, sync=True))

    def moved(self, address: Address, n_pieces: int) -> Shards:
        if n_pieces == 1:
            return super().moved(address, n_pieces)
        sent = [task(_addressed, piece, address, n_pieces) for piece in self.pieces]
        return replace(self, pieces=exchange(sent, n_pieces)).map(_arrived)

    def near(self, sides: Sequence[Side], profile: Profile) -> Self:
        starts = starts_of(sides)
        if not is_large([range(starts[-1][-1])]):
            return super().near(sides, profile)
        spans = range(starts[0][-1]), range(starts[-1][0], starts[-1][-1])
        pairs = block(self._parts(sides), constant(profile), spans, is_text=profile.tokens.triples)[0]
        return replace(self, pieces=pairs[: len(self)])

    def pool(self, sides: Sequence[Side], profile: Profile) -> CandidatePool:
        if not is_large([range(starts_of(sides)[-1][-1])]):
            return super().pool(sides, profile)
        frames = [side.shards.map(pl.DataFrame.select, ID, ROW).gather() for side in sides]
        ids = [side.table(frame.sort(ROW)) for side, frame in zip(sides, frames, strict=True)]
        records = Records(ids, profile, fields={}, rows=np.concatenate([frame[ROW].to_numpy() for frame in frames]))
        parts = self._parts(sides)
        pairs = [*self.pieces, *[constant(no_pairs())] * (len(parts) - len(self))]
        (shared,) = parts.keep([constant(profile)])
        return ClusterPool(records, no_pairs(), parts, pairs, parts.keep(parts.each(_digest, shared)), shared)

    def _parts(self, sides: Sequence[Side]) -> Parts:
        tables = [side.shards.map(side.having(Shards([])).table).pieces for side in sides]
        starts = np.concatenate([[0], *(own[1:] for own in starts_of(sides))])
        return Parts.of(self.client, tables, starts, [side.table(side.shards.header()) for side in sides])


def _addressed(frame: pl.DataFrame, address: Address, n_pieces: int) -> Parcels:
    return Parcels.addressed(address(frame), n_pieces, frame)


def _arrived(arrivals: Arrivals) -> pl.DataFrame:
    frame: pl.DataFrame = opened(arrivals)[0]
    return frame


def _digest(tables: list[Table], start: int, profile: Profile) -> Digest:
    return Digest.of(Records.in_order(tables, profile))
