"""Clusters that do not chain: average linkage over the candidate pairs."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from lfkit.arrays import Bools, Floats, Ints
from lfkit.compiling import compiled
from lfkit.matching import constants as k
from lfkit.similarity.hashing import distinct


def components(size: int, first: Ints, second: Ints) -> Ints:
    """Return each record's connected component, numbered as they first come."""
    return _united(size, first.astype(np.int32), second.astype(np.int32)).astype(np.int64)


@compiled
def _united(size: int, first: Ints, second: Ints) -> Ints:
    """Union-find in place. SciPy would spend most of its time on building the graph."""
    parent, count = np.arange(size, dtype=np.int32), 0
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
    return linkage(size, first, second, links, threshold, *sources).clusters()


class Merges(NamedTuple):
    """Each record's ``start``, and for each of those the one that it went ``into``, in which turn and at what mean."""

    start: Ints
    into: Ints
    turns: Ints
    means: Floats

    def clusters(self) -> Ints:
        top = self.into
        while ((above := top[top]) != top).any():
            top = above
        return top[self.start].astype(np.int64)

    def heights(self, first: Ints, second: Ints) -> Floats:
        """Return the mean at which each pair's records came together, or 0."""
        return _heights(self.start[first], self.start[second], self.into, self.turns, self.means)


def linkage(size: int, first: Ints, second: Ints, links: Floats, threshold: float, *sources: Ints | None) -> Merges:
    """Merge as `cluster` says. In each turn, all clusters merge that are each other's best."""
    must = links == np.inf
    start = _united(size, first[must].astype(np.int32), second[must].astype(np.int32))
    merges = Merges(start, np.arange(size, dtype=np.int32), np.full(size, size, np.int32), np.zeros(size))
    between = np.flatnonzero(start[first] != start[second])
    one, other, links = start[first[between]], start[second[between]], links[between]
    strong = np.flatnonzero(links > threshold)
    reach = _united(size, one[strong], other[strong])
    sizes, held = np.bincount(start, minlength=size), _source_bits(start, sources)
    # A pair that was never a candidate speaks against a merge only as far as the candidates were not all matches.
    misses = 1 - links.clip(0, 1)
    leaving = (np.bincount(one, misses, size) + np.bincount(other, misses, size)).astype(float)
    inside = np.flatnonzero(reach[one] == reach[other])
    one, other = one[inside], other[inside]
    sums = np.column_stack([links[inside], np.ones(len(inside)), misses[inside]])
    is_open = np.ones(size, bool)
    for turn in count():
        one, other, sums = _borders(one, other, sums, merges.into, is_open, reach, leaving)
        means = _means(one, other, sums, sizes, leaving, k.UNSEEN_PAIR)
        able = np.flatnonzero(means > threshold)
        able = able[held[one[able]] & held[other[able]] == 0]
        if not len(able):
            break
        merging = able[mutual_best(size, one[able], other[able], means[able])]
        keeper, merged = one[merging], other[merging]
        merges.into[merged], merges.turns[merged], merges.means[merged] = keeper, turn, means[merging]
        sizes[keeper] += sizes[merged]
        leaving[keeper] += leaving[merged]
        held[keeper] |= held[merged]
        is_open[:] = False
        is_open[reach[keeper]] = True
    return merges


@compiled
def _borders(
    ones: Ints, others: Ints, sums: Floats, into: Ints, is_open: Bools, reach: Ints, leaving: Floats
) -> tuple[Ints, Ints, Floats]:
    """Add up the links, pairs and misses between each two clusters, in the reaches where more may merge.

    The misses within a cluster no longer count as ``leaving`` it.
    """
    keys = np.zeros(len(ones), np.int64)
    for at in range(len(ones)):
        one, other = into[ones[at]], into[others[at]]
        if one == other:
            leaving[one] -= 2 * sums[at, 2]
        elif is_open[reach[one]]:
            keys[at] = np.int64(min(one, other)) << 32 | max(one, other)
    borders, firsts = distinct(keys)
    lower, higher, totals = np.empty_like(firsts), np.empty_like(firsts), np.zeros((len(firsts), 3))
    for at, border in enumerate(borders):
        if border >= 0:
            lower[border], higher[border] = keys[at] >> 32, keys[at] & 0xFFFFFFFF
            for part in range(3):
                totals[border, part] += sums[at, part]
    return lower, higher, totals


@compiled
def _means(ones: Ints, others: Ints, sums: Floats, sizes: Ints, leaving: Floats, unseen_weight: float) -> Floats:
    means = np.empty(len(ones))
    for at in range(len(ones)):
        one, other = ones[at], others[at]
        unseen = min(sizes[one] * sizes[other] - sums[at, 1], min(leaving[one], leaving[other]) - sums[at, 2])
        means[at] = sums[at, 0] / (sums[at, 1] + unseen_weight * max(unseen, 0))
    return means


@compiled
def _heights(ones: Ints, others: Ints, into: Ints, turns: Ints, means: Floats) -> Floats:
    heights = np.ones(len(ones))
    for at in range(len(ones)):
        one, other = ones[at], others[at]
        while one != other and heights[at]:
            if turns[other] < turns[one]:
                one, other = other, one
            heights[at], one = means[one], into[one]
    return heights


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
