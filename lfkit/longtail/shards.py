"""Records in pieces that are worked on one by one. Which piece has a record depends on the data alone."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, Self

import numpy as np
import polars as pl

from lfkit.arrays import Ints
from lfkit.longtail.columns import ID, ROW
from lfkit.matching.blocking.automatic import propose_pairs
from lfkit.matching.pairs import Pairs, subset
from lfkit.matching.pool import CandidatePool
from lfkit.matching.profiling.ordering import SURVEYED, is_large
from lfkit.matching.profiling.profile import Profile
from lfkit.matching.profiling.records import Records
from lfkit.parallel import each
from lfkit.similarity.hashing import fingerprints
from lfkit.tables.table import Table

Address = Callable[[pl.DataFrame], Ints]  # gives the piece that each row goes to


@dataclass(frozen=True, eq=False)
class Shards:
    """Frames, or what was made of them, in this process. `lfkit.distributed` keeps the same pieces on a cluster."""

    pieces: list[Any]

    def __len__(self) -> int:
        return len(self.pieces)

    def of(self, values: Iterable[Any]) -> Self:
        """Return other pieces, which are kept where these are."""
        return replace(self, pieces=list(values))

    def map(self, work: Callable[..., Any], *arguments: Any) -> Self:
        """Call ``work`` with each piece and the arguments. One that is in shards gives its piece of the same number."""
        return replace(self, pieces=each(lambda given: work(*given), self.in_turn(arguments)))

    def in_turn(self, arguments: Sequence[Any]) -> list[list[Any]]:
        every = (self, *arguments)
        return [[one.pieces[at] if isinstance(one, Shards) else one for one in every] for at in range(len(self))]

    def fetch(self) -> list[Any]:
        return self.pieces

    def gather(self) -> pl.DataFrame:
        frames: list[pl.DataFrame] = self.fetch()
        return pl.concat(frames)

    def moved(self, address: Address, n_pieces: int) -> "Shards":
        """Send each row to its piece. Those that meet there keep their order."""
        if n_pieces == 1:
            return Shards([self.gather()])
        whole, to = self.gather(), np.concatenate(self.map(address).fetch())
        order = np.argsort(to, kind="stable")
        return Shards(each(whole.__getitem__, np.split(order, np.searchsorted(to[order], np.arange(1, n_pieces)))))

    def by(self, column: str, n_pieces: int | None = None) -> "Shards":
        """Bring the rows together that have the same text in a column."""
        n_pieces = n_pieces or len(self)
        return self.moved(partial(_by_hash, column, n_pieces), n_pieces)

    def to(self, column: str, starts: Ints) -> "Shards":
        """Send each row to the piece of the record whose number it has in a column. See `starts_of`."""
        return self.moved(partial(_by_number, column, starts), len(starts) - 1)

    @cached_property
    def sizes(self) -> list[int]:
        return self.map(len).fetch()

    def header(self) -> pl.DataFrame:
        return replace(self, pieces=self.pieces[:1]).map(pl.DataFrame.clear).gather()

    def near(self, sides: Sequence["Side"], profile: Profile) -> Self:
        """Return the pairs that the matcher's blocking proposes, in the pieces of their first records."""
        pairs = propose_pairs(Records.in_order([side.table(side.shards.gather()) for side in sides], profile))
        cuts = np.searchsorted(pairs[0], starts_of(sides)[0])
        return self.of(subset(pairs, slice(*span)) for span in pairwise(cuts))

    def pool(self, sides: Sequence["Side"], profile: Profile) -> CandidatePool:
        """Return the records with these pairs, which are in order and in the pieces of their first records."""
        frames = [side.shards.gather() for side in sides]
        tables = [side.table(frame.sort(ROW)) for side, frame in zip(sides, frames, strict=True)]
        rows = np.concatenate([frame[ROW].to_numpy() for frame in frames])
        first, second = map(np.concatenate, zip(*self.fetch(), strict=True))
        return CandidatePool((profile.records_type or Records)(tables, profile, rows=rows), (first, second))


@dataclass(frozen=True, eq=False)
class Side:
    """A table in shards, whose frames have each record's `ID`, and its `ROW` in the input. ``id`` names the ids."""

    name: str
    id: str
    shards: Shards

    @classmethod
    def of(cls, table: Table) -> Self:
        return cls(table.name, table.ids.name, Shards([as_frame(table)]))

    def having(self, shards: Shards) -> Self:
        return replace(self, shards=shards)

    def table(self, frame: pl.DataFrame) -> Table:
        return Table(self.name, frame[ID].alias(self.id), frame.drop(ID, ROW, strict=False))


def no_pairs() -> Pairs:
    return np.empty(0, np.int32), np.empty(0, np.int32)


def as_frame(table: Table, start: int = 0) -> pl.DataFrame:
    return pl.DataFrame([*table.frame, table.ids.alias(ID), pl.Series(ROW, np.arange(start, start + len(table)))])


def starts_of(sides: Sequence[Side]) -> list[Ints]:
    """Number the records through all pieces and sides. Return each side's pieces' first numbers, and then its end."""
    starts: list[Ints] = [np.zeros(1, np.int64)]
    for side in sides:
        starts.append(np.cumsum([starts[-1][-1], *side.shards.sizes]))
    return starts[1:]


def sampled(sides: Sequence[Side]) -> tuple[list[Table], int]:
    """Return the tables, or evenly spread records of large ones, and how many records there are."""
    sizes = [sum(side.shards.sizes) for side in sides]
    steps = [size * len(sides) // SURVEYED + 1 if is_large([range(sum(sizes))]) else 1 for size in sizes]
    samples = (side.shards.map(pl.DataFrame.gather_every, step) for side, step in zip(sides, steps, strict=True))
    return [side.table(sample.gather()) for side, sample in zip(sides, samples, strict=True)], sum(sizes)


def _by_hash(column: str, n_pieces: int, frame: pl.DataFrame) -> Ints:
    return fingerprints(frame[column]) % n_pieces


def _by_number(column: str, starts: Ints, frame: pl.DataFrame) -> Ints:
    return np.searchsorted(starts, frame[column].to_numpy(), "right") - 1
