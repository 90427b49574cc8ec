"""Tables spread over the workers, in runs of the records' order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from dask.delayed import Delayed
from distributed import Client

from lfkit.arrays import Ints
from lfkit.distributed.exchange import TO, exchange, task
from lfkit.distributed.sources import Pieces
from lfkit.matching.pairs import Pairs
from lfkit.matching.profiling.ordering import row_keys, taken
from lfkit.tables.table import Table


@dataclass(frozen=True)
class Parts:
    """Part ``p`` has the records from ``starts[p]`` up to the next part's, all of the table ``sides[p]``."""

    client: Client
    tables: list[Delayed]
    starts: Ints
    sides: list[int]
    empty: list[Table]

    def __len__(self) -> int:
        return len(self.tables)

    def keep(self, tasks: Sequence[Delayed]) -> list[Delayed]:
        """Have the workers keep the results. Dask computes them again if one is lost."""
        return list(self.client.persist(list(tasks)))

    def fetch(self, tasks: Sequence[Delayed]) -> list[Any]:
        return list(self.client.compute(list(tasks), sync=True))

    def each(self, work: Callable[..., Any], *arguments: Any) -> list[Delayed]:
        """Call ``work`` with each part's tables, of which the other side's is empty, and its first record."""
        return [
            task(work, task(_on_its_side, table, side, self.empty), int(start), *arguments)
            for table, side, start in zip(self.tables, self.sides, self.starts, strict=False)
        ]

    def tables_of(self, records: Ints) -> list[Table]:
        """Bring some records here."""
        wanted = np.split(records, np.searchsorted(records, self.starts[1:-1]))
        rows = map(np.subtract, wanted, self.starts)
        found = self.fetch([task(taken, *one) for one in zip(self.tables, rows, strict=True)])
        return [
            _table(pl.concat(_frame(table) for table, own in zip(found, self.sides, strict=True) if own == side), empty)
            for side, empty in enumerate(self.empty)
        ]

    def with_records(self, pairs: Sequence[Delayed]) -> list[Delayed]:
        """For each part's pairs, return the tables of just their records, in order."""
        asked = [task(_ask, own, part, self.starts) for part, own in enumerate(pairs)]
        orders = exchange(asked, len(self), pl.Schema({TO: pl.Int32, "record": pl.Int32, "asker": pl.Int32}))
        replies = [task(_reply, *one) for one in zip(self.tables, orders, self.starts.tolist(), strict=False)]
        by_side = []
        for side, empty in enumerate(self.empty):
            schema = _schema(empty, place=pl.Int32())
            own = [reply for reply, of in zip(replies, self.sides, strict=True) if of == side]
            by_side.append([task(_in_order, rows, empty) for rows in exchange(own, len(self), schema)])
        return [task(_listed, *tables) for tables in zip(*by_side, strict=True)]


def spread(client: Client, sources: Sequence[Pieces]) -> tuple[Parts, Ints]:
    """Sort the rows into parts. Also return each record's row in its table."""
    tables, sizes, sides, rows = [], [0], [], []
    for side, source in enumerate(sources):
        pieces = list(client.persist(source.tasks))
        keys = np.concatenate(client.compute([task(row_keys, piece) for piece in pieces], sync=True))
        rows.append(order := np.argsort(keys, kind="stable").astype(np.int32))
        bounds = np.arange(1, len(pieces)) * ((2**63 - 1) // len(pieces))
        sizes += np.diff(np.searchsorted(keys[order], bounds), prepend=0, append=len(keys)).tolist()
        addressed = [task(_addressed, piece, start, bounds) for piece, start in zip(pieces, source.starts, strict=True)]
        schema = _schema(source.empty, key=pl.Int64(), row=pl.Int64())
        parts = exchange(addressed, len(pieces), schema)
        tables += client.persist([task(_in_order, part, source.empty, ("key", "row")) for part in parts])
        sides += [side] * len(pieces)
    return Parts(client, tables, np.cumsum(sizes), sides, [source.empty for source in sources]), np.concatenate(rows)


def part_of(records: Ints, starts: Ints) -> Ints:
    return (np.searchsorted(starts, records, "right") - 1).astype(np.int32)


def _frame(table: Table) -> pl.DataFrame:
    """Return the table under numbered columns, which no name of ours can meet."""
    return pl.DataFrame([column.alias(str(at)) for at, column in enumerate([table.ids, *table.frame])])


def _schema(table: Table, **more: pl.DataType) -> pl.Schema:
    """Return the types of a table's rows on their way to another part."""
    return pl.Schema({**_frame(table).schema, **more, TO: pl.Int32()})


def _table(frame: pl.DataFrame, like: Table) -> Table:
    columns = [frame[str(at)].alias(name) for at, name in enumerate(like.frame.columns, 1)]
    return replace(like, ids=frame["0"].alias(like.ids.name), frame=pl.DataFrame(columns))


def _addressed(piece: Table, start: int, bounds: Ints) -> pl.DataFrame:
    keys = row_keys(piece)
    rows, parts = start + np.arange(len(keys)), np.searchsorted(bounds, keys, "right")
    return _frame(piece).with_columns(key=keys, row=rows, to=parts)


def _in_order(rows: pl.DataFrame, like: Table, by: Sequence[str] = ("place",)) -> Table:
    return _table(rows.sort(by), like)


def _on_its_side(table: Table, side: int, empty: Sequence[Table]) -> list[Table]:
    return [table if at == side else other for at, other in enumerate(empty)]


def _listed(*tables: Table) -> list[Table]:
    return list(tables)


def _ask(pairs: Pairs, asker: int, starts: Ints) -> pl.DataFrame:
    records = pl.Series("record", np.concatenate(pairs), pl.Int32).unique()
    return records.to_frame().with_columns(to=part_of(records.to_numpy(), starts), asker=pl.lit(asker, pl.Int32))


def _reply(table: Table, orders: pl.DataFrame, start: int) -> pl.DataFrame:
    return _frame(table)[orders["record"] - start].with_columns(place=orders["record"], to=orders["asker"])
