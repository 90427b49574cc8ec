"""One table's records in batches that no link joins, so that clustering takes little memory at any size."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lfkit.arrays import Ints
from lfkit.matching.resolving.clustering import components
from lfkit.matching.resolving.links import Links
from lfkit.matching.resolving.partners import PartnerLimit
from lfkit.parallel import each

RECORDS_IN_A_BATCH, MOST_BATCHES = 50_000, 64  # each batch costs a pass over all the links


class Batch(NamedTuple):
    """Some ``records`` and the ``rows`` of their links. The ``links`` and the ``partner_limit`` number them from 0."""

    records: Ints
    rows: Ints
    links: Links
    partner_limit: PartnerLimit


def in_batches(work: Callable[[Batch], None], links: Links, partner_limit: PartnerLimit) -> None:
    """Work on whole groups of linked records and copies. There must be no sources, which compete everywhere."""
    size, original = partner_limit.size, partner_limit.original
    copies = np.empty(0, np.int32) if original is None else np.flatnonzero(original != np.arange(size)).astype(np.int32)
    ends = np.append(links.first, copies), np.append(links.second, copies if original is None else original[copies])
    count = min(size // RECORDS_IN_A_BATCH + 1, MOST_BATCHES)
    of_record, places = (components(size, *ends) % count).astype(np.uint8), np.empty(size, np.int32)
    of_link = of_record[links.first]
    del ends

    def work_on(batch: int) -> None:
        records, rows = np.flatnonzero(of_record == batch), np.flatnonzero(of_link == batch)
        places[records], own = np.arange(len(records)), links[rows]
        own_original = None if original is None else places[original[records]]
        limit = replace(partner_limit, sides=(range(len(records)),) * 2, original=own_original)
        work(Batch(records, rows, replace(own, first=places[own.first], second=places[own.second]), limit))

    each(work_on, range(count))
