"""Find the rules that repeat one another, and measure the dependence that the classes leave unexplained."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import kl_div

from lfkit.arrays import Bools, Floats, Ints
from lfkit.learning.label_model.sample import Sample

BEYOND_CHANCE = 15  # nats
NOISE = 5  # nats
RULES_AT_ONCE = 500
NEAR_COPY = 0.7  # correlation
ALWAYS = 3  # above any correlation


class Relations(NamedTuple):
    """Pairs of rules, the closest first. A pair is related under any definition of a near copy below its ``limit``."""

    pairs: Ints
    limits: Floats


def relate_rules(sample: Sample, n_classes: int, loosest: float) -> Relations:
    """Return the pairs that are related when a near copy is one with a correlation above ``loosest``.

    So are nested rules, and those that never fire together and vote differently, as the thresholds on one feature do.
    """
    nothing = np.empty(0, int), np.empty(0, int), np.empty(0), np.empty(0)
    found = zip(nothing, *_related_pairs(sample, n_classes, loosest), strict=True)
    one, other, closeness, limits = map(np.concatenate, found)
    order = np.argsort(-closeness, kind="stable")
    return Relations(np.column_stack([one, other])[order], limits[order])


def group_rules(relations: Relations, n_rules: int, near_copy: float) -> Ints:
    """Return a group number for each rule, such that any two rules of a group are related."""
    pairs = relations.pairs[relations.limits > near_copy].tolist()
    group = list(range(n_rules))
    members = [{rule} for rule in group]
    related_to_all: list[set[int]] = [set() for _ in group]
    for one, other in pairs:
        related_to_all[one].add(other)
        related_to_all[other].add(one)
    for one, other in pairs:
        kept, merged = group[one], group[other]
        if kept != merged and members[merged] <= related_to_all[kept]:
            members[kept] |= members[merged]
            related_to_all[kept] &= related_to_all[merged]
            for rule in members[merged]:
                group[rule] = kept
    return np.unique(np.array(group, int), return_inverse=True)[1]


def unexplained_share(cast: Floats, eligible: Floats, weights: Floats, posterior: Floats, source: Ints) -> float:
    """Return the share of the dependence between sources that remains once the class is known.

    ``cast`` is items by votes, each vote being a label from a ``source``. ``eligible`` has the same shape,
    and marks the items on which the absence of that vote means something.
    """
    mass = posterior * weights[:, None]
    shares = mass.sum(axis=0) / mass.sum()
    rates = (cast.T @ mass) / (eligible.T @ mass + 1e-9)
    rates -= (rates @ shares)[:, None]
    weighted = cast.T * weights
    together, first, total = weighted @ cast, weighted @ eligible, (eligible.T * weights) @ eligible
    pairs = (source[:, None] != source) & (total > 1)
    together, first, second, total = together[pairs], first[pairs], first.T[pairs], total[pairs]
    by_chance = first * second / total
    by_class = np.minimum(by_chance + total * ((rates * shares) @ rates.T)[pairs], np.minimum(first, second))
    left, whole = (surprise(together, expected, first, second, total) for expected in (by_class, by_chance))
    return float(np.maximum(left - NOISE, 0).sum() / (whole.sum() + BEYOND_CHANCE))


def _related_pairs(sample: Sample, n_classes: int, loosest: float) -> Iterator[tuple[Ints, Ints, Floats, Floats]]:
    """Yield pairs of related rules, with their closeness and limit, a block of rules at a time."""
    weights = sample.weights / sample.noise
    total = weights.sum()
    by_class = [sample.matrix == label + 1 for label in range(n_classes)]
    counts = np.column_stack([voted.T @ weights for voted in by_class])
    coverage, one_sided = counts.sum(axis=1), np.count_nonzero(counts, axis=1) == 1
    spread = np.sqrt(np.maximum(coverage - (counts**2).sum(axis=1) / max(total, 1e-9), 1e-9))
    agreements = _overlaps(sparse.vstack(by_class), np.tile(weights, n_classes))
    overlaps = _overlaps(sample.matrix > 0, weights)
    for start, agreed, both in zip(range(0, len(counts), RULES_AT_ONCE), agreements, overlaps, strict=True):
        of_block = coverage[start : start + RULES_AT_ONCE, None]
        worth_testing = np.where(both > 0, 2 * agreed > np.minimum(of_block, coverage), of_block * coverage > total)
        row, other = np.nonzero(np.triu(worth_testing, start + 1))
        one, agreed, both = row + start, agreed[row, other], both[row, other]
        first, second = coverage[one], coverage[other]
        agreed_by_chance = (counts[one] * counts[other]).sum(axis=1) / total
        correlation = (agreed - agreed_by_chance) / (spread[one] * spread[other])
        nested: Bools = agreed >= np.minimum(first, second) * (1 - 1e-5)
        opposed = (both == 0) & (agreed_by_chance == 0)
        significant = surprise(both, first * second / total, first, second, total) > BEYOND_CHANCE
        # Rules that vote several labels, like people, may fire together only because they were shown the same items.
        agreed_anyway = both * agreed_by_chance * total / (first * second)
        excess = agreed - agreed_anyway
        alike = excess / np.maximum(both - agreed_anyway, 1e-9)
        limit = np.where(
            one_sided[one] & one_sided[other],
            significant * np.where(nested | opposed, ALWAYS, correlation),
            (excess > 2 * BEYOND_CHANCE)
            * np.minimum(np.where(alike > NEAR_COPY, ALWAYS, alike), np.where(nested, ALWAYS, correlation)),
        )
        related = limit > loosest
        closeness = np.where(opposed, first * second / total**2 - 1, correlation)
        yield one[related], other[related], closeness[related], limit[related]


def _overlaps(marks: sparse.sparray, weights: Floats) -> Iterator[Floats]:
    """Yield the weight of the rows that each two columns share, for a block of columns at a time."""
    scaled = sparse.csc_array(marks * np.sqrt(weights, dtype=np.float32)[:, None])
    is_dense = scaled.nnz > 0.03 * scaled.shape[0] * scaled.shape[1]
    columns, rows = (scaled.toarray(),) * 2 if is_dense else (scaled, scaled.tocsr())
    for start in range(0, scaled.shape[1], RULES_AT_ONCE):
        shared = columns[:, start : start + RULES_AT_ONCE].T @ rows
        yield shared if is_dense else shared.toarray()


def surprise(together: Floats, expected: Floats, first: Floats, second: Floats, total: Any) -> Floats:
    """Return, in nats, how far two events' joint count is from the expected one: half of the G statistic."""
    observed, modelled = (
        np.array([joint, first - joint, second - joint, total - first - second + joint], float)
        for joint in (together, expected)
    )
    return np.asarray(kl_div(np.maximum(observed, 0), np.maximum(modelled, 0.1)).sum(axis=0))
