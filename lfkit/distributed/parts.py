"""Tables spread over the workers, in runs of the records' order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from operator import getitem
from typing import Any

import numpy as np
import polars as pl
from dask.delayed import Delayed
from distributed import Client

from lfkit.arrays import Ints
from lfkit.distributed.exchange import Arrivals, Column, Parcels, exchange, opened
from lfkit.distributed.sources import Pieces
from lfkit.distributed.tasks import task
from lfkit.matching.profiling.ordering import row_keys
from lfkit.tables.table import Table

Take = Callable[[Any, Ints], Sequence[Column]]  # gives some rows of what is held for a part


@dataclass(frozen=True)
class Parts:
    """Part ``p`` has the records from ``starts[p]`` up to the next part's, all of one table.

    ``tables`` gives for each part a list of all the tables, the other one being as in ``empty``.
    """

    client: Client
    tables: list[Delayed]
    starts: Ints
    empty: list[Table]

    @classmethod
    def of(cls, client: Client, by_side: Sequence[Sequence[Delayed]], starts: Ints, empty: list[Table]) -> "Parts":
        """Have the workers keep each table's parts."""
        tables = [task(_on_its_side, table, side, empty) for side, own in enumerate(by_side) for table in own]
        return cls(client, list(client.persist(tables)), starts, empty)

    def __len__(self) -> int:
        return len(self.tables)

    def keep(self, tasks: Sequence[Delayed]) -> list[Delayed]:
        """Have the workers keep the results. Dask computes them again if one is lost."""
        return list(self.client.persist(list(tasks)))

    def fetch(self, tasks: Sequence[Delayed]) -> list[Any]:
        return list(self.client.compute(list(tasks), sync=True))

    def each(self, work: Callable[..., Any], *arguments: Any) -> list[Delayed]:
        """Call ``work`` with each part's tables and its first record."""
        return [task(work, *own, *arguments) for own in zip(self.tables, self.starts.tolist(), strict=False)]

    def tables_of(self, records: Ints) -> list[Table]:
        """Bring some records here."""
        wanted = np.split(records, np.searchsorted(records, self.starts[1:-1]))
        rows = map(np.subtract, wanted, self.starts)
        found = self.fetch([task(_frames_at, *one) for one in zip(self.tables, rows, strict=True)])
        return list(map(_table, map(pl.concat, zip(*found, strict=True)), self.empty))

    def tables_for(self, wanted: Sequence[Delayed]) -> list[Delayed]:
        """Return for each part the tables of just the records that it wants."""
        return [task(_tables, own, self.empty) for own in self.brought(wanted, self.tables, _frames_at)]

    def brought(self, wanted: Sequence[Delayed], held: Sequence[Delayed], take: Take) -> list[Delayed]:
        """Return for each part `Arrivals` with a row for each of the records that it wants, which rise."""
        orders = exchange([task(_order, own, self.starts) for own in wanted], len(self))
        replies = [task(_reply, take, *own) for own in zip(held, orders, self.starts.tolist(), strict=False)]
        return exchange(replies, len(self))


def spread(client: Client, sources: Sequence[Pieces]) -> tuple[Parts, Ints]:
    """Sort the rows into parts. Also return each record's row in its table."""
    by_side = []
    for source in sources:
        n = len(source.tasks)
        sent = [task(_by_row_key, *own, n) for own in zip(source.tasks, source.starts, strict=True)]
        by_side.append(client.persist([task(_sorted, own, source.empty) for own in exchange(sent, n)]))
    rows = client.compute([task(getitem, part, 1) for own in by_side for part in own], sync=True)
    tables = [[task(getitem, part, 0) for part in own] for own in by_side]
    parts = Parts.of(client, tables, np.cumsum([0, *map(len, rows)]), [source.empty for source in sources])
    return parts, np.concatenate(rows)


def part_of(records: Ints, starts: Ints) -> Ints:
    return (np.searchsorted(starts, records, "right") - 1).astype(np.int32)


def to_owners(records: Ints, starts: Ints, *columns: Column) -> Parcels:
    """Address each row of the columns to the part that has its record."""
    return Parcels.addressed(part_of(records, starts), len(starts) - 1, *columns)


def _by_row_key(piece: Table, start: int, n_parts: int) -> Parcels:
    keys, bounds = row_keys(piece), np.arange(n_parts) * ((2**63 - 1) // n_parts)
    rows = np.arange(start, start + len(piece), dtype=np.int32)
    return Parcels.addressed(part_of(keys, bounds), n_parts, _frame(piece), keys, rows)


def _sorted(arrivals: Arrivals, like: Table) -> tuple[Table, Ints]:
    frame, keys, rows = opened(arrivals)
    order = np.argsort(keys, kind="stable")
    return _table(frame[order], like), rows[order]


def _on_its_side(table: Table, side: int, empty: Sequence[Table]) -> list[Table]:
    return [table if at == side else other for at, other in enumerate(empty)]


def _order(records: Ints, starts: Ints) -> Parcels:
    return to_owners(records, starts, records)


def _reply(take: Take, held: Any, orders: Arrivals, start: int) -> Parcels:
    return Parcels.of(take(held, records - start) for (records,) in orders.flat)


def _frames_at(tables: Sequence[Table], rows: Ints) -> list[pl.DataFrame]:
    return [_frame(table)[rows if len(table) else slice(0)] for table in tables]


def _tables(arrivals: Arrivals, empty: Sequence[Table]) -> list[Table]:
    return list(map(_table, opened(arrivals), empty))


def _frame(table: Table) -> pl.DataFrame:
    """Return the ids and then the other columns, under numbers, since they might share a name."""
    return pl.DataFrame([column.alias(str(at)) for at, column in enumerate([table.ids, *table.frame])])


def _table(frame: pl.DataFrame, like: Table) -> Table:
    columns = [frame[str(at)].alias(name) for at, name in enumerate(like.frame.columns, 1)]
    return replace(like, ids=frame["0"].alias(like.ids.name), frame=pl.DataFrame(columns))
