"""What a user prefers when a cluster's records disagree."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import ArrayLike

from lfkit.errors import InputError
from lfkit.tables.frames import as_text
from lfkit.tables.parsing import parse_dates
from lfkit.tables.table import find_column, require_column

Choice: TypeAlias = str | Callable[[pd.DataFrame], ArrayLike]
Prefer: TypeAlias = Choice | Mapping[str, Choice] | Sequence[Choice | Mapping[str, Choice]] | None
NEWEST, RELIABLE = "newest", "reliable"


@dataclass(frozen=True, eq=False)
class Preference:
    """For one ``column`` or for all: each row's ``merit``, or else its source, whose reliability is to be learned.

    ``basis`` is the column that says so, unless a function does.
    """

    column: str | None
    merit: pl.Series | None = None
    sources: pl.Series | None = None
    basis: str | None = None


def preferences(prefer: Prefer, frame: pl.DataFrame) -> list[Preference]:
    """Return the choices for single columns and then those for all, each in the order given."""
    found = [_read(column, choice, frame) for column, choice in _choices(prefer, frame)]
    return sorted(found, key=lambda one: one.column is None)


def _choices(prefer: Prefer, frame: pl.DataFrame) -> Iterator[tuple[str | None, Choice]]:
    listed: Sequence[Any] = prefer if isinstance(prefer, list | tuple) else [] if prefer is None else [prefer]
    for one in listed:
        if isinstance(one, Mapping):
            yield from ((require_column(frame, name, table="input"), choice) for name, choice in one.items())
        elif isinstance(one, str) and ":" in (head := one.partition("=")[0]) and find_column(frame, head) is None:
            name = head.rpartition(":")[0]
            yield require_column(frame, name, table="input"), one[len(name) + 1 :]
        else:
            yield None, one


def _read(column: str | None, choice: Choice, frame: pl.DataFrame) -> Preference:
    if callable(choice):
        scores = np.asarray(choice(frame.to_pandas()))
        if scores.shape != (frame.height,) or scores.dtype.kind not in "biufM":
            raise InputError("a function in prefer takes the records, and must return a number for each of them")
        return Preference(column, pl.Series(scores).fill_nan(None) if scores.dtype.kind == "f" else pl.Series(scores))
    name, _, value = str(choice).partition("=")
    if not value:
        raise InputError(f"prefer takes newest=COLUMN, reliable=COLUMN or COLUMN=BEST,NEXT; got {choice!r}")
    given = frame[require_column(frame, value if name in (NEWEST, RELIABLE) else name, table="input")]
    if name == RELIABLE:
        return Preference(column, sources=as_text(given), basis=given.name)
    merit = _recency(given) if name == NEWEST else _standing(given, value.split(","))
    return Preference(column, merit, basis=given.name)


def _recency(column: pl.Series) -> pl.Series:
    if column.count() and (column.dtype.is_temporal() or column.dtype.is_numeric()):
        return column
    year, month, day, second = map(pl.col, ("year", "month", "day", "second"))
    days = (year.cast(pl.Int64) * 12 + month.fill_null(1)) * 31 + day.fill_null(1)
    times = parse_dates(column, with_time=True, serials=False).select(days * 86_400 + second.fill_null(0)).to_series()
    text = as_text(column)
    # Stamps in ISO 8601 come first, since they may have offsets and parts of a second. Numbers are years or versions.
    stamps = text.str.replace(r"^(\S+) (\d\d:\S+)$", "${1}T${2}").str.replace(r"(T[\d:.]+)Z?$", "${1}+00:00")
    exact = stamps.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", strict=False)
    times = max(exact, text.cast(pl.Float64, strict=False), times, key=pl.Series.count)
    if len(column) and not times.count():
        raise InputError(f"the column {column.name!r} has no dates or numbers to say which record is newest")
    return times


def _standing(column: pl.Series, ranking: Sequence[str]) -> pl.Series:
    text, places = as_text(column).str.to_lowercase(), {one.strip().lower(): -at for at, one in enumerate(ranking)}
    merit = text.str.strip_chars().replace_strict(places, default=None, return_dtype=pl.Int64)
    if len(column) and not merit.count():
        raise InputError(f"the column {column.name!r} has none of the values {', '.join(map(repr, ranking))}")
    return merit
