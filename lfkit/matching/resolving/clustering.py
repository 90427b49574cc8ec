"""Clusters that do not chain: average linkage over the candidate pairs."""

from collections.abc import Sequence

import numpy as np

from lfkit.arrays import Floats, Ints
from lfkit.compiling import compiled
from lfkit.matching import constants as k


def components(size: int, first: Ints, second: Ints) -> Ints:
    """Return each record's connected component, numbered as they first come."""
    return _united(size, first.astype(np.int64), second.astype(np.int64))


@compiled
def _united(size: int, first: Ints, second: Ints) -> Ints:
    """Union-find in place. SciPy first builds the graph twice, which takes ten times as long."""
    parent, count = np.arange(size), 0
    for pair in range(len(first)):
        one, other = first[pair], second[pair]
        while parent[one] != parent[other]:
            if parent[one] < parent[other]:
                one, other = other, one
            above = parent[one]
            parent[one], one = parent[other], above
    for record in range(size):
        # A parent comes before its children, and so has its number already.
        is_root = parent[record] == record
        parent[record], count = count if is_root else parent[parent[record]], count + is_root
    return parent


def cluster(size: int, first: Ints, second: Ints, links: Floats, threshold: float, *sources: Ints | None) -> Ints:
    """Return a cluster number for each record.

    Two clusters merge while the mean probability of the pairs between them is above ``threshold``. A link
    of infinity must hold and one of minus infinity must not. Records with one number in any of the ``sources``
    stay apart, unless it is negative.
    """
    return linkage(size, first, second, links, threshold, *sources)[0]


def linkage(
    size: int, first: Ints, second: Ints, links: Floats, threshold: float, *sources: Ints | None
) -> tuple[Ints, Floats]:
    """Return what `cluster` does, and for each pair the mean at which its records came together, or 0."""
    joined = links > threshold
    reach = components(size, first[joined], second[joined])
    inside = np.flatnonzero(reach[first] == reach[second])
    labels = components(size, first[links == np.inf], second[links == np.inf])
    sizes = np.bincount(labels, minlength=size).astype(float)
    # A pair that was never a candidate speaks against a merge only as far as the candidates were not all matches.
    misses = 1 - links.clip(0, 1)
    leaving = np.bincount(labels[first], misses, size) + np.bincount(labels[second], misses, size)
    held = _source_bits(labels, sources)
    one, other = labels[first[inside]], labels[second[inside]]
    totals: Floats | Ints = links[inside].astype(float)
    counts: Floats | Ints = np.ones(len(inside))
    missed: Floats | Ints = misses[inside]
    heights = (labels[first] == labels[second]).astype(float)
    border = np.arange(len(inside))  # where each pair that is still ``inside`` is counted
    while len(one):
        within = one == other
        np.subtract.at(leaving, one[within], 2 * missed[within])
        keys, pair = np.unique((np.minimum(one, other) * size + np.maximum(one, other))[~within], return_inverse=True)
        totals, counts, missed = (np.bincount(pair, one[~within]) for one in (totals, counts, missed))
        inside, border = inside[~within[border]], pair[(np.cumsum(~within) - 1)[border[~within[border]]]]
        one, other = np.divmod(keys, size)
        unseen = np.minimum(sizes[one] * sizes[other] - counts, np.minimum(leaving[one], leaving[other]) - missed)
        means = totals / (counts + k.UNSEEN_PAIR * unseen.clip(0))
        able = np.flatnonzero((means > threshold) & (held[one] & held[other] == 0))
        if not len(able):
            break
        merging = able[mutual_best(size, one[able], other[able], means[able])]
        is_merged = np.isin(border, merging, kind="table")
        heights[inside[is_merged]] = means[border[is_merged]]
        keeper, merged = one[merging], other[merging]
        sizes[keeper] += sizes[merged]
        leaving[keeper] += leaving[merged]
        held[keeper] |= held[merged]
        renamed = np.arange(size)
        renamed[merged] = keeper
        labels, one, other = renamed[labels], renamed[one], renamed[other]
    return labels, heights


def mutual_best(size: int, first: Ints, second: Ints, scores: Floats) -> Ints:
    """Return the pairs that both their records score highest, with no record twice."""
    # Ties are broken by a scramble, since breaking them in order would settle a run of equal records one by one.
    scramble = (first.astype(np.int64) * size + second) * 0x2545F4914F6CDD1D >> 44 & 0xFFFFF
    ranks = (np.round(scores * 2**10).astype(np.int64) << 20 | scramble) << 32 | np.arange(len(scores))
    best = np.full(size, -1)
    np.maximum.at(best, first, ranks)
    np.maximum.at(best, second, ranks)
    return np.flatnonzero((best[first] == ranks) & (best[second] == ranks))


def _source_bits(labels: Ints, sources: Sequence[Ints | None]) -> Ints:
    """Return each cluster's set of sources, as bits."""
    given = [one for one in sources if one is not None]
    starts = np.cumsum([0, *(one.max(initial=0) + 1 for one in given)]).tolist()
    bits = np.array([*(1 << source for source in range(starts[-1])), 0], object)
    bits = bits.astype(np.min_scalar_type(1 << starts[-1]))
    held = np.zeros(len(labels), bits.dtype)
    for one, start in zip(given, starts, strict=False):
        np.bitwise_or.at(held, labels, bits[np.where(one < 0, -1, one + start)])
    return held
