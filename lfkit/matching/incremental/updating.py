"""Bring an outcome up to date with records that were added, changed or removed."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lfkit.arrays import Bools, Ints
from lfkit.errors import InputError, LfkitWarning
from lfkit.learning.stage import UNKNOWN
from lfkit.matching.blocking.candidates import labelled_pairs
from lfkit.matching.pairs import distinct_pairs, subset, touching
from lfkit.matching.pool import CandidatePool
from lfkit.matching.profiling.ordering import is_large
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.clustering import components
from lfkit.matching.resolving.links import Links
from lfkit.matching.resolving.outcome import Decider, Outcome
from lfkit.rules.labels import NON_MATCH
from lfkit.tables.frames import as_text
from lfkit.tables.reading import Source, read_frame
from lfkit.tables.table import Table, require_column


def check_ids(tables: Sequence[Table]) -> None:
    """Refuse to follow records by their row numbers, which a deleted row would shift."""
    for table in tables:
        if table.numbered:
            raise InputError(f"a sync follows records by their ids, and the {table.name} table has none; add a column")


def all_gone(table: str) -> InputError:
    """A failed export, or ids in a new form, would retire the clusters' numbers for good."""
    return InputError(f"the {table} table has none of the model's ids; check the export and its ids, or fit again")


def still_here(labels: Source | None, records: Records) -> Source | None:
    """Leave out the labels of records that are gone, which last month's review may well hold."""
    if labels is None:
        return None
    frame = read_frame(labels)
    frame = frame.filter(frame[require_column(frame, "label", table="labels")].is_not_null())
    ids = [as_text(frame[require_column(frame, name, table="labels")]) for name in ("left_id", "right_id")]
    found = list(map(records.find, (0, 1), ids))
    if not (is_here := np.minimum(*found) >= 0).all():
        for side, (own, places) in enumerate(zip(ids, found, strict=True)):
            unpadded = as_text(records.table(side).ids).str.strip_chars_start("0").implode()
            for lost in own.filter((places < 0) & own.is_in(unpadded).fill_null(False).to_numpy()).head(1):
                raise InputError(f"the id {lost!r} in the labels has lost its leading zeros; use .xlsx for a review")
        message = f"{(~is_here).sum():,} rows of the labels name a record that is not in the input, and are skipped"
        warnings.warn(message, LfkitWarning, stacklevel=2)
    return frame.filter(is_here)


def is_read(column: str, read: Collection[str]) -> bool:
    """Say whether a column is behind any of the names that rules have ``read``, such as left_city."""
    return any(name.endswith(f"_{column}") for name in read)


def changed(old: Records, new: Records, places: Ints, read: Collection[str]) -> Bools:
    """Say which old records are gone, or differ in a column that is compared, or that rules have ``read``."""
    differs = places < 0
    for side, (table, now) in enumerate(zip(old.tables, new.tables, strict=True)):
        own = np.flatnonzero((places >= 0) & ((np.arange(old.size) >= len(old.tables[0])) == side))
        if len(table) and not len(own):
            raise all_gone(table.name)
        own = own[np.argsort(old.rows[own])]
        rows, new_rows = pl.Series(old.rows[own]), pl.Series(new.rows[places[own]])
        compared = {*old.profile.columns[side]} - {old.paired[name] if side else name for name in old.profile.aside}
        for name in table.frame.columns:
            if name not in now.frame.columns or not (name in compared or is_read(name, read)):
                continue
            then, today = table.frame[name].gather(rows), now.frame[name].gather(new_rows)
            if then.dtype != today.dtype:
                then, today = as_text(then), as_text(today)
            differs[own] |= then.ne_missing(today).to_numpy()
    return np.asarray(differs)


def relinked(
    before: Outcome, records: Records, places: Ints, stale: Bools, labels: Source | None, blocking: Any, judge: Decider
) -> tuple[CandidatePool, Links]:
    """Return the earlier pairs that still hold, with those of the records that are new or ``stale``.

    ``places`` has each earlier record's number in ``records``, or -1. A label outlives a change to its records.
    """
    old, intact = before.links, np.where(stale, -1, places)
    is_fresh = np.ones(records.size, bool)
    is_fresh[intact[~stale]] = False
    known, values = labelled_pairs(records, labels)
    fresh = np.flatnonzero(is_fresh)
    found = distinct_pairs([touching(judge.scorer.new_pairs(records, blocking), fresh), known])
    judged = judge.scorer(records, found).overruled(old[old.labels != UNKNOWN].renumbered(places))
    links = old.renumbered(intact).overruled(judged.labelled(known, values))
    kept = intact[before.pool.pairs[0]], intact[before.pool.pairs[1]]
    return CandidatePool(records, distinct_pairs([judged.pairs, subset(kept, np.minimum(*kept) >= 0)])), links


def synced(before: Outcome, pool: CandidatePool, links: Links, places: Ints, stale: Bools, decider: Decider) -> Outcome:
    """Decide about `relinked` links. In one large table, the clusters that no change can reach are left as they are."""
    records = pool.records
    if before.clusters is None or before.partner_limit.source is not None or not is_large(records.tables):
        return decider.weigh(pool, links)
    earlier, old = np.full(records.size, -1), before.links
    earlier[places[~stale]] = before.clusters[~stale]
    kept = np.flatnonzero(earlier >= 0)
    # Each earlier cluster is a node after the records, which holds its own together.
    ends = map(np.append, links.likely_pairs(decider.threshold, one_table=True), (kept, records.size + earlier[kept]))
    reach = components(records.size + before.next_number, *ends)
    bereft = places[np.concatenate(subset(old.pairs, stale[old.first] | stale[old.second]))]
    starts = [np.flatnonzero(earlier < 0), bereft[bereft >= 0], *subset(links.pairs, links.is_told)]
    is_open = np.isin(reach, reach[np.concatenate(starts)], kind="table")[: records.size]
    near = decider.weigh(pool, links[is_open[links.first] & is_open[links.second]])
    clusters = np.where(is_open, before.next_number + np.asarray(near.clusters), earlier)
    links = links[~is_open[links.first] & ~is_open[links.second]].overruled(near.links)
    chosen = np.flatnonzero(clusters[links.first] == clusters[links.second])
    return replace(near, links=links, chosen=chosen, clusters=clusters)


def unbroken(before: Outcome, records: Records, links: Links) -> Ints | None:
    """Return the cluster that each record must stay in, or -1 if it is new or a label splits its cluster."""
    if before.clusters is None:
        return None
    earlier = np.full(records.size, -1)
    earlier[records.numbers_of(before.records)] = before.clusters
    one, other = (earlier[side] for side in subset(links.pairs, links.labels == NON_MATCH))
    return np.where(np.isin(earlier, one[one == other]), -1, earlier)
