"""Put tables of different layouts one above another, and later tables in the same way."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, TypedDict

import polars as pl

from lfkit.matching.profiling.aligning import Alignment, align
from lfkit.matching.profiling.kinds import CONVENTIONS
from lfkit.matching.profiling.layouts import Derived, rearranged
from lfkit.matching.profiling.records import Records
from lfkit.tables.frames import as_text
from lfkit.tables.kinds import Kind, find_kind
from lfkit.tables.parsing import parse_dates, parse_numbers
from lfkit.tables.table import Table, require_column

SOURCE, ID = "source", "id"
_OPEN_DATE = r"^\s*\d\d?[-/.] ?\d\d?[-/.] ?\d{2,4}"  # in which the day or the month may come first

Columns = dict[str, pl.Series]


class Layer(TypedDict):
    """How a table went under those before it. It is plain data, since a saved model holds it.

    ``id`` is ``None`` if the rows were numbered. ``columns`` has each one's kind, and whether the day comes first or
    the decimal mark is a comma. The rest is as in an `Alignment` of the tables above with this one.
    """

    name: str
    id: str | None
    columns: dict[str, list[Any]]
    paired: dict[str, str]
    layouts: list[list[list[Any]]]
    replaced: list[list[str]]


def layered(tables: Sequence[Table]) -> tuple[pl.DataFrame, list[Layer]]:
    """Return the tables as one, and how that was done. The widest comes first, as it shares most with the others."""
    columns, layers, done = Columns(), list[Layer](), list[Table]()
    for table in sorted(tables, key=lambda table: (-table.frame.width, table.name)):
        ways = {column.name: _way_of(as_text(column)) for column in table.frame}
        own, size = _spelt_alike(table, ways), sum(map(len, done))
        found = align(columns, own, {})
        refuted = _refuted(found, columns, own)
        layer = Layer(
            name=table.name,
            id=None if table.numbered else table.ids.name,
            columns=ways,
            paired={upper: lower for upper, lower in found.paired.items() if upper not in refuted},
            layouts=[[[one.name, list(one.sources), one.how] for one in side] for side in found.layouts],
            replaced=[sorted(side) for side in found.replaced],
        )
        columns, layers, done = _above(columns, size, own, len(table), layer), [*layers, layer], [*done, table]
    return _with_ids(done, columns), layers


def layered_again(tables: Mapping[str, Table], layers: Sequence[Layer]) -> pl.DataFrame:
    """Return later tables, by their layers' names, as one with the same columns. Any new columns come last."""
    columns, done, extras = Columns(), list[Table](), list[Columns]()
    for layer in layers:
        nothing = pl.DataFrame(schema=dict.fromkeys(layer["columns"], pl.String))
        table = tables.get(layer["name"], Table(layer["name"], _blanks(0), nothing))
        own = _spelt_alike(table, layer["columns"])
        columns, done = _above(columns, sum(map(len, done)), own, len(table), layer), [*done, table]
        new = table.frame.drop(require_column(table.frame, name, table=table.name) for name in own)
        extras.append({column.name: as_text(column) for column in new})
    for name in dict.fromkeys(chain(*extras)):
        parts = (own.get(name, _blanks(len(table))) for own, table in zip(extras, done, strict=True))
        columns[_unused(name, columns)] = pl.concat(parts)
    return _with_ids(done, columns)


def _with_ids(tables: Sequence[Table], columns: Columns) -> pl.DataFrame:
    ids = pl.concat(as_text(table.ids) for table in tables)
    sources = pl.concat(pl.repeat(table.name, len(table), dtype=pl.String, eager=True) for table in tables)
    return pl.DataFrame({ID: ids, SOURCE: sources} | columns)


def _refuted(found: Alignment, upper: Columns, lower: Columns) -> set[str]:
    """Return the columns that were paired by their looks, and then agree no more than by chance, as two stamps do."""
    if not found.guessed:
        return set()
    upper, lower = map(rearranged, (upper, lower), found.layouts)
    filled = {name: own for name, own in found.paired.items() if upper[name].count() or lower[own].count()}
    frames = (
        pl.DataFrame({name: upper[name] for name in filled}),
        pl.DataFrame({name: lower[own] for name, own in filled.items()}),
    )
    tables = [Table("", pl.int_range(frame.height, eager=True), frame) for frame in frames]
    return found.guessed & Records.of(tables, {}, {}, ()).profile.aside.keys()


def _above(upper: Columns, n_upper: int, lower: Columns, n_lower: int, layer: Layer) -> Columns:
    """Return the columns of two tables, one above the other, with blanks where a table lacks one."""
    paired, replaced = layer["paired"], layer["replaced"]
    layouts = [[Derived(name, tuple(sources), how) for name, sources, how in side] for side in layer["layouts"]]
    upper, lower = map(rearranged, (upper, lower), layouts)
    parts, stacked = {one.name for one in layouts[0]}, Columns()

    def add(name: str, top: pl.Series | None, bottom: pl.Series | None) -> None:
        stacked[_unused(name, stacked)] = pl.concat(
            [_blanks(n_upper) if top is None else top, _blanks(n_lower) if bottom is None else bottom]
        )

    for name, column in upper.items():
        if name in paired:
            add(paired[name] if name in parts else name, column, lower[paired[name]])
        elif name not in replaced[0]:
            add(name, column, None)
    for name, column in lower.items():
        if name not in (*paired.values(), *replaced[1]):
            add(name, None, column)
    return stacked


def _blanks(size: int) -> pl.Series:
    return pl.Series(dtype=pl.String).clear(size)


def _unused(name: str, columns: Columns) -> str:
    while name in (*columns, ID, SOURCE):
        name += "_"
    return name


def _way_of(cells: pl.Series) -> list[Any]:
    kind = find_kind(cells)
    return [kind.value, CONVENTIONS[kind](cells) if kind in CONVENTIONS else None]


def _spelt_alike(table: Table, ways: Mapping[str, list[Any]]) -> Columns:
    cells = {name: as_text(table.frame[require_column(table.frame, name, table=table.name)]) for name in ways}
    return {name: _unambiguous(column, *ways[name]).alias(name) for name, column in cells.items()}


def _unambiguous(cells: pl.Series, kind: str, usual: bool | None) -> pl.Series:
    """Write dates and decimals in one way, since each table may have its own and a column is read in one only."""
    if kind not in CONVENTIONS:
        return cells
    convention = usual if (own := CONVENTIONS[Kind(kind)](cells)) is None else own
    if kind == Kind.NUMBER:
        return as_text(parse_numbers(cells, decimal_comma=True)).fill_null(cells) if convention else cells
    if not (is_open := cells.str.contains(_OPEN_DATE).fill_null(False)).any():
        return cells
    parts = (pl.col(part).cast(pl.String).str.zfill(2) for part in ("year", "month", "day"))
    days = parse_dates(cells, day_first=convention).select(pl.concat_str(parts, separator="-")).to_series()
    iso = days + cells.str.replace(_OPEN_DATE, "")
    return iso.zip_with(is_open & iso.is_not_null(), cells)
