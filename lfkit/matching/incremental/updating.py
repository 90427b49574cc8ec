"""Add records to an outcome."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lfkit.matching.blocking.candidates import labelled_pairs, new_pairs
from lfkit.matching.incremental.new_records import appended
from lfkit.matching.pairs import distinct_pairs, touching
from lfkit.matching.pool import Pool
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.outcome import Decider, Outcome
from lfkit.tables.reading import Source
from lfkit.tables.table import Table


def updated(
    before: Outcome, added: Sequence[Table | None], labels: Source | None, blocking: Any, decider: Decider
) -> Outcome:
    """Judge the pairs that the added rows of each table bring, and decide about those and the earlier ones."""
    old = before.records
    tables = [old.table(side) if new is None else appended(old, side, new) for side, new in enumerate(added)]
    records = Records(tables, old.profile)
    numbers = records.numbers_of(old)
    known, values = labelled_pairs(records, labels)
    found = new_pairs(records, blocking)
    pairs = distinct_pairs([touching(found, np.delete(np.arange(records.size), numbers)), known])
    links = before.links.renumbered(numbers).overruled(decider.scorer(records, pairs).labelled(known, values))
    earlier = None
    if before.clusters is not None:
        earlier = np.full(records.size, -1)
        earlier[numbers] = before.clusters
    first, second = before.pool.pairs
    after = decider.weigh(Pool(records, distinct_pairs([pairs, (numbers[first], numbers[second])])), links, earlier)
    if before.clusters is None or after.clusters is None:
        return after
    # The number of a cluster that was joined to another is never given again.
    highest = int(before.clusters.max(initial=-1))
    used = max(before.numbers_used, highest + 1)
    clusters = np.where(after.clusters > highest, after.clusters + used - highest - 1, after.clusters)
    return replace(after, clusters=clusters, numbers_used=used)
