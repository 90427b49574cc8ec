"""Several tables, each with its own layout, as one table whose duplicates are the links between them."""

import os
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, TypedDict

import pandas as pd
import polars as pl

from lfkit.errors import InputError
from lfkit.matching.incremental.updating import all_gone, check_ids
from lfkit.matching.stacking import ID, SOURCE, Layer, layered, layered_again
from lfkit.tables.addresses import is_address
from lfkit.tables.reading import Source, format_of, read_frame
from lfkit.tables.table import Table, find_column, load_table

Sources = Sequence[Source] | Mapping[str, Source]
_PREFIX = pl.col(SOURCE) + ":"
_TWO_OR_MORE = "give a list or a dict of two or more tables; for one, use dedupe"


class Stacking(TypedDict):
    """How a stack was made, and whether all its ids name their source. A matcher keeps it as ``stacking_``."""

    layers: list[Layer]
    prefixed: bool


@dataclass(frozen=True)
class Several:
    """The arguments of `stack`. A matcher takes these in place of one table, and stacks them itself."""

    tables: Sources
    id: str | Sequence[str] | None


class _Made(NamedTuple):
    """A stack, with the tables as they were read."""

    origin: Several
    frame: pl.DataFrame
    stacking: Stacking


# By the identity of each frame that `stack` has returned, for as long as it lives.
_made: dict[int, _Made] = {}


def stack(tables: Sources, *, id: str | Sequence[str] | None = None) -> pd.DataFrame:
    """Return several tables as one, with ``id``, ``source``, and one column for each thing that any of them records.

    Columns are paired, cut and joined as in `lfkit.match`, and keep the widest table's names. Where two tables use one
    id, every id becomes "source:id". Fit a `lfkit.Matcher` to the result to explain, refine or save a `lfkit.link`.
    Its ``update`` and ``sync`` lay a later stack's tables out as the first were, unless you have edited the stack.

    Parameters
    ----------
    tables
        Frames or paths, in a list or by name. A path is named by its stem, and a frame by its place from 1.
    id
        The column of ids, or one for each table. By default a column called id, or the row number.

    Examples
    --------
    >>> stack({"a": pd.DataFrame({"name": ["Ann"]}), "b": pd.DataFrame({"Name": ["Bo"]})}).values.tolist()
    [['a:0', 'a', 'Ann'], ['b:0', 'b', 'Bo']]
    """
    named = _named(Several(tables, id))
    read = Several({name: read_frame(source) for name, (source, _) in named.items()}, id)
    return _remembered(_Made(read, *_first_stack(read)))


def stacked(source: Source | Several) -> tuple[Source, Stacking | None]:
    """Return the table to fit, and how it was stacked, if it was."""
    if isinstance(source, Several):
        if len(_named(source)) < 2:
            raise InputError(_TWO_OR_MORE)
        frame, stacking = _first_stack(source)
        return frame.to_pandas(), stacking
    made = _origin_of(source)
    return source, made.stacking if made else None


def restacked(
    source: Source | Several, stacking: Stacking | None, held: Table, *, whole: bool
) -> tuple[Source, Stacking | None]:
    """Return later records with the columns and ids of the ``held`` ones, and the stacking from then on.

    They are the ``whole`` of each table, or some new rows.
    """
    if isinstance(source, Several):
        if stacking is None:
            raise InputError("the model was not fitted to several tables; give one that link saved")
        return _later_stack(source, stacking, held, whole=whole), stacking
    if (made := _origin_of(source)) is None:
        return source, stacking
    if stacking is None or len(made.stacking["layers"]) > len(stacking["layers"]):  # it has no layout for some source
        return source, made.stacking if whole else stacking
    return _later_stack(made.origin, stacking, held, whole=whole), stacking


def by_source(result: pd.DataFrame, *, keep_columns: bool = False) -> pd.DataFrame:
    """Rewrite a stack's clusters, given with all columns, to have each record's ``source`` first and its own id."""
    ids, sources = (pl.Series(result[name].tolist(), dtype=pl.String) for name in (ID, SOURCE))
    result[ID] = ids.str.strip_prefix(sources + ":").to_list()
    return result[[SOURCE, *(result.columns.drop(SOURCE) if keep_columns else (ID, "cluster"))]]


def _remembered(made: _Made) -> pd.DataFrame:
    _made[id(frame := made.frame.to_pandas())] = made
    weakref.finalize(frame, _made.pop, id(frame))
    return frame


def _origin_of(source: object) -> _Made | None:
    """An edited stack has none, since stacking its tables again would lose the edits."""
    made = _made.get(id(source))
    return made if made and made.frame.to_pandas().equals(source) else None  # type: ignore[arg-type]


def _first_stack(several: Several) -> tuple[pl.DataFrame, Stacking]:
    named = _named(several)
    frame, layers = layered([load_table(source, name=name, id=own) for name, (source, own) in named.items()])
    prefixed = frame.select((pl.col(ID).is_duplicated() | pl.col(ID).str.starts_with(_PREFIX)).any()).item()
    frame = frame.with_columns((_PREFIX + pl.col(ID)).alias(ID)) if prefixed else frame
    return _in_order(frame, list(named)), Stacking(layers=layers, prefixed=prefixed)


def _later_stack(several: Several, stacking: Stacking, stored: Table, *, whole: bool) -> pl.DataFrame:
    layers = stacking["layers"]
    held = pl.DataFrame({ID: stored.ids, SOURCE: stored.frame[SOURCE]})
    named, found = _named(several), dict[str, Table]()
    for name, (source, own) in named.items():
        frame = read_frame(source)
        free = [one for one in layers if one["name"] not in (*found, *named.keys() - {name})]
        layer = _layer_of(name, frame, free)
        table = load_table(frame, name=layer["name"], id=own or layer["id"])
        if whole:
            check_ids([replace(table, numbered=table.numbered or layer["id"] is None)])
        elif table.numbered:
            table = replace(table, ids=table.ids + (held[SOURCE] == table.name).sum())
        found[table.name] = table
    if whole and (absent := [one["name"] for one in layers if one["name"] not in found]):
        raise InputError(f"a sync takes all the tables, and {absent[0]!r} is not among them; add it")
    frame = _in_order(layered_again(found, layers), list(found))
    is_bare = False if stacking["prefixed"] else _keeps_its_id(held)
    frame = frame.with_columns(pl.when(is_bare).then(ID).otherwise(_PREFIX + pl.col(ID)).alias(ID))
    if whole and (gone := {*held[SOURCE]} - {*held.join(frame, ID, "semi")[SOURCE]}):
        raise all_gone(min(gone))
    return frame


def _keeps_its_id(held: pl.DataFrame) -> pl.Expr:
    """Say which records go by their bare id. A held record keeps its name, and a new one gives way if they clash."""
    ids, full = (pl.lit(held.select(one).to_series()).implode() for one in (pl.col(ID), _PREFIX + pl.col(ID)))
    name = _PREFIX + pl.col(ID)
    clashes = pl.col(ID).is_duplicated() | pl.col(ID).is_in(ids) | name.is_in(ids)
    return (name.is_in(full) | ~clashes) & ~pl.col(ID).str.starts_with(_PREFIX)


def _layer_of(name: str, frame: pl.DataFrame, layers: Sequence[Layer]) -> Layer:
    """Return the source that a later table comes from: the one of its name, or else the one with its columns."""
    fitting = [one for one in layers if one["name"] == name] or [
        one for one in layers if all(find_column(frame, column) for column in one["columns"])
    ]
    if len(fitting) != 1:
        names = " or ".join(repr(one["name"]) for one in fitting or layers) or "one of the fitted tables"
        raise InputError(f"can't tell which source the table {name!r} comes from; give it the name {names}")
    return fitting[0]


def _in_order(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    return pl.concat(frame.filter(pl.col(SOURCE) == name) for name in names)


def _named(several: Several) -> dict[str, tuple[Source, str | None]]:
    """Return each table and its column of ids, by its name."""
    tables, id = several.tables, several.id
    if isinstance(tables, str) or not isinstance(tables, Sequence | Mapping) or not tables:
        raise InputError(_TWO_OR_MORE)
    sources = list(tables.values() if isinstance(tables, Mapping) else tables)
    names = (
        list(map(str, tables)) if isinstance(tables, Mapping) else [_name(one, at) for at, one in enumerate(tables, 1)]
    )
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two tables are called {repeated[0]!r}; rename one, since the name tells their records apart")
    ids = [id] * len(names) if id is None or isinstance(id, str) else list(id)
    if len(ids) != len(names):
        raise InputError(f"give one id column, or one for each table; got {id!r}")
    return dict(zip(names, zip(sources, ids, strict=True), strict=True))


def _name(source: Source, place: int) -> str:
    if is_address(source):
        from lfkit.tables.databases import Place

        return str(place) if (address := Place.of(source)).is_query else address.target
    if not isinstance(source, str | os.PathLike):
        return str(place)
    path = Path(source)
    return path.stem if path.suffix.lower() == format_of(path) else Path(path.stem).stem
