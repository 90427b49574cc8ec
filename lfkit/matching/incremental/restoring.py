"""A matcher's inputs and decisions by the user's ids, and the way back from them to a matcher that has them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from lfkit.errors import InputError
from lfkit.learning.stage import UNKNOWN
from lfkit.matching.evaluation import PAIR
from lfkit.matching.incremental.updating import is_read
from lfkit.matching.pairs import Pairs, distinct_pairs, pair_keys, positions
from lfkit.matching.profiling.indexed import IndexedTable, blockers_of
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.links import Links
from lfkit.matching.resolving.numbering import no_changes
from lfkit.matching.resolving.outcome import Outcome
from lfkit.tables.frames import as_text
from lfkit.tables.table import Table


def inputs_of(matcher: Any) -> dict[str, Any]:
    """Return the arguments of a ``fit`` to all that the matcher has been given, and the ``blocking`` for it."""
    outcome: Outcome = matcher.outcome_
    records, known = outcome.records, outcome.links[outcome.links.labels != UNKNOWN]
    inputs: dict[str, Any] = dict(zip(("left", "right"), records.tables, strict=False))
    inputs["labels"] = _named(records, known.pairs).with_columns(label=known.labels)
    if lists_pairs(matcher.blocking, matcher.features):
        inputs["blocking"] = _named(records, outcome.pool.pairs)
    return inputs


@contextmanager
def without_ignored(matcher: Any) -> Iterator[None]:
    """Blank, for the length of the block, the ignored columns that no rule has read."""
    held = {records: records.tables for records in (matcher.outcome_.records, matcher.task_.records)}
    unused = [name for name in matcher._ignored() if name != matcher.source and not is_read(name, matcher.task_.read)]
    try:
        for records, tables in held.items():
            records.tables = [_blanked(table, unused) for table in tables]
        yield
    finally:
        for records, tables in held.items():
            records.tables = tables


def note_unstored(matcher: Any) -> None:
    """Have a matcher that was just loaded remember the columns that `without_ignored` blanked."""
    frames = [table.frame for table in matcher.outcome_.records.tables]
    blank = {column.name for frame in frames for column in frame if len(column) and not column.count()}
    matcher._unstored = [name for name in matcher._ignored() if name in blank or name in matcher._unstored]


def check_stored(matcher: Any, needed: Collection[str] | None = None) -> None:
    """Refuse a ``needed`` column, or any, that only the records added since loading have. They would always win."""
    frames = [table.frame for table in matcher.outcome_.records.tables]
    for name in matcher._unstored:
        if (needed is None or name in needed) and any(name in frame and frame[name].count() for frame in frames):
            raise InputError(
                f"the model was saved without the ignored column {name!r}, which this output needs; "
                "give the whole table with --sync (sync in Python)"
            )


def lists_pairs(blocking: Any, features: Any) -> bool:
    """Say whether the candidates can't be found again: they were listed, maybe in a file, or have listed features."""
    return isinstance(features, pd.DataFrame) or not all(isinstance(one, str | tuple) for one in blockers_of(blocking))


def results_of(outcome: Outcome) -> dict[str, Any]:
    """Return the arguments of `restored`."""
    records, clusters = outcome.records, outcome.clusters
    types = {name: records.table(side).ids.dtype for side, name in enumerate(PAIR)}
    results: dict[str, Any] = {"matches": pl.from_pandas(outcome.matches).cast(pl.Schema(types))}
    if clusters is None:
        return results | {"clusters": None, "next_cluster": None}
    by_row = pl.DataFrame({"id": records.table(0).ids, "cluster": clusters[np.argsort(records.rows)]})
    return results | {"clusters": by_row, "next_cluster": outcome.next_number, "changes": outcome.changes}


def refit(matcher: Any, inputs: Mapping[str, Any], asked: Sequence[tuple[str, ...]]) -> None:
    """Fit with the pairs that people were asked about among the candidates, whether or not blocking finds them."""
    left, right = (set(as_text(inputs.get(side, inputs["left"]).ids)) if asked else () for side in ("left", "right"))
    if asked := [key for key in asked if key[0] in left and key[1] in right]:  # a sync may have removed some
        matcher.blocking = [*blockers_of(matcher.blocking), pl.DataFrame(asked, PAIR, orient="row")]
    matcher.fit(inputs["left"], inputs.get("right"), labels=inputs["labels"])


def restored(
    fresh: Outcome,
    matches: pl.DataFrame,
    clusters: pl.DataFrame | None,
    next_cluster: int | None,
    changes: pl.DataFrame | None = None,
) -> Outcome:
    """Return a refit's outcome with the stored decisions. A link on which the two disagree gives way."""
    records, links = fresh.records, fresh.links
    one, other = (records.require(side, as_text(matches[name])) for side, name in enumerate(PAIR))
    order = np.argsort(pair_keys(one, other))
    pairs, probability = distinct_pairs([(one, other)]), matches["probability"].to_numpy()[order]
    numbers = None if clusters is None else clusters["cluster"].to_numpy()[records.rows]
    was_match = (
        positions(pairs, *links.pairs) >= 0 if numbers is None else numbers[links.first] == numbers[links.second]
    )
    agreed = was_match == np.isin(np.arange(len(was_match)), fresh.chosen)
    unknown = np.full(len(order), UNKNOWN)
    stored = Links.of(pairs, np.column_stack([1 - probability, probability]), unknown, unknown)
    links = stored.overruled(links[agreed | links.is_told])
    chosen, probabilities = positions(links.pairs, *pairs), links.probability.astype(float)
    probabilities[chosen] = probability
    return replace(
        fresh,
        pool=replace(fresh.pool, pairs=distinct_pairs([fresh.pool.pairs, pairs])),
        links=replace(links, probability=probabilities),
        chosen=chosen,
        clusters=numbers,
        numbers_used=next_cluster or 0,
        changes=no_changes() if changes is None else changes,
    )


def _blanked(table: Table, names: Sequence[str]) -> Table:
    if not (blank := [table.frame[name].clear(len(table)) for name in names if name in table.frame.columns]):
        return table
    table = replace(table, frame=table.frame.with_columns(blank))
    return replace(table, given=table.given[[]]) if isinstance(table, IndexedTable) else table


def _named(records: Records, pairs: Pairs) -> pl.DataFrame:
    return pl.DataFrame({name: records.ids.gather(side) for name, side in zip(PAIR, pairs, strict=True)})
