"""From the pairs' probabilities to matches or clusters."""

from collections.abc import Callable

import numpy as np
import polars as pl

from lfkit.arrays import Bools, Floats, Ints
from lfkit.errors import InputError
from lfkit.learning.odds import belief_of
from lfkit.learning.stage import UNKNOWN
from lfkit.matching import constants as k
from lfkit.matching.blocking.automatic import MAX_PAIRS, Blocks
from lfkit.matching.pairs import Pairs, distinct_pairs, positions, subset
from lfkit.matching.resolving.clustering import cluster, components, mutual_best
from lfkit.matching.resolving.links import Links
from lfkit.matching.resolving.partners import PartnerLimit
from lfkit.rules.labels import MATCH, NON_MATCH

SURE = 0.9

Namer = Callable[[Ints], pl.Series]  # gives records' ids


def decide_matches(links: Links, partner_limit: PartnerLimit, threshold: float, break_ties: bool) -> Ints:
    """Return the links that match. A link goes as its likeliest copy does, unless evidence speaks against it."""
    leading, leader = partner_limit.leaders(*links.pairs, links.odds)
    accepted = _assigned(links[leading] if len(leading) < len(leader) else links, partner_limit, threshold, break_ties)
    is_alike = (links.odds > links.odds[leading][leader] - 1) | (links.probability > threshold)
    return np.flatnonzero(np.where(links.settled == UNKNOWN, accepted[leader] & is_alike, links.settled == MATCH))


def _assigned(links: Links, partner_limit: PartnerLimit, threshold: float, break_ties: bool) -> Bools:
    """Accept the settled and the confirmed links, and then the likeliest while both records have room."""
    probability, accepted, unsettled = links.probability, links.settled == MATCH, links.settled == UNKNOWN
    eligible = probability > threshold
    places = partner_limit.limited(*links.pairs)
    if not places:
        return np.asarray(accepted | (eligible & unsettled))
    if partner_limit.estimated:
        # The probabilities allow for an estimated limit already, and it has exceptions.
        accepted |= unsettled & (probability > max(threshold, 0.5))
        accepted[_upheld(links, threshold)[0]] = True
    if break_ties:
        # Equally sure rivals split their record's probability, and one of them must still win.
        shared = np.max([np.bincount(place, probability)[place] for place in places], axis=0)
        eligible |= (belief_of(links.odds)[:, MATCH] > threshold) & (shared > SURE) & (probability > k.TIE)
    one, other = places[0], places[-1]
    open_pairs, taken = np.flatnonzero(eligible & unsettled), np.zeros(partner_limit.size, bool)
    while True:
        taken[one[accepted]] = taken[other[accepted]] = True
        open_pairs = open_pairs[~taken[one[open_pairs]] & ~taken[other[open_pairs]]]
        if not len(open_pairs):
            return np.asarray(accepted)
        best = mutual_best(len(taken), one[open_pairs], other[open_pairs], probability[open_pairs])
        accepted[open_pairs[best]] = True


def decide_clusters(
    links: Links,
    partner_limit: PartnerLimit,
    threshold: float,
    name: Namer,
    vetoes: Callable[[Pairs], Bools] | None,
    earlier: Ints | None = None,
) -> Ints:
    """Return each record's cluster, which holds every settled match and no settled non-match.

    Answers come next: a "no" parts its two records, and a "yes" joins their clusters if nothing keeps them apart.
    ``vetoes`` is asked about the pairs in one cluster that were never candidates. ``earlier`` clusters stay whole,
    and only settled matches join two of them.
    """
    (first, second), settled, size = links.pairs, links.settled, partner_limit.size
    weights = np.select([settled == MATCH, settled == NON_MATCH], [np.inf, -np.inf], links.probability)
    confirmed, denied = _upheld(links, threshold)
    if len(denied):
        linked = components(size, *subset(links.pairs, settled == MATCH))
        weights[denied[linked[first[denied]] != linked[second[denied]]]] = -np.inf

    def add(pairs: Pairs, weight: float) -> None:
        nonlocal first, second, weights
        first, second = np.append(first, pairs[0]), np.append(second, pairs[1])
        weights = np.append(weights, np.full(len(pairs[0]), weight))

    if earlier is not None:
        add(_chains(earlier), np.inf)
        confirmed = confirmed[np.minimum(earlier[first[confirmed]], earlier[second[confirmed]]) < 0]
    while True:
        _check_consistent(size, (first, second), weights, name)
        is_old = None if earlier is None else np.minimum(earlier, 0)
        copies = _copies(partner_limit.original, (first, second), weights, earlier)
        tied = np.append(weights, np.full(len(copies[0]), np.inf))
        ends = np.append(first, copies[0]), np.append(second, copies[1])
        labels = cluster(size, *ends, tied, threshold, partner_limit.sources, is_old)
        apart = np.stack(subset((first, second), weights == -np.inf))
        labels = _joined(labels, subset(links.pairs, confirmed), apart, partner_limit.sources)
        if vetoes is None:
            return labels
        implied = _implied(labels, links, partner_limit, earlier)
        if not len(implied[0]) or not (vetoed := vetoes(implied)).any():
            return labels
        add(subset(implied, vetoed), -np.inf)


def check_room(links: Links, partner_limit: PartnerLimit, name: Namer) -> None:
    """Refuse settled matches that break a limit which the user set."""
    must = subset(links.pairs, (links.settled == MATCH) & (not partner_limit.estimated))
    crowded = partner_limit.forbidden(*must)
    for place in partner_limit.limited(*must):
        crowded |= np.bincount(place)[place] > 1
    if crowded.any():
        limit = (
            f"partners {partner_limit.partners}"
            if partner_limit.source is None
            else f"the source {partner_limit.source!r}"
        )
        shown = _named(subset(must, crowded), name)
        raise InputError(f"labels or hard rules match {shown}, which {limit} forbids; change one or the other")


def _upheld(links: Links, threshold: float) -> tuple[Ints, Ints]:
    """Return the pairs whose "yes", surest first, and those whose "no" the rest of the evidence has not overturned."""
    likely = links.probability > threshold
    confirmed = np.flatnonzero((links.support > 0) & likely)
    surest_first = np.argsort(-links.probability[confirmed], kind="stable")
    return confirmed[surest_first], np.flatnonzero((links.support < 0) & ~likely)


def _copies(original: Ints | None, pairs: Pairs, weights: Floats, earlier: Ints | None) -> Pairs:
    """Return pairs that tie copies together, unless that would join two earlier clusters or go against evidence."""
    if original is None:
        return subset(pairs, slice(0))
    own, anchor = np.arange(len(original)), original
    if earlier is not None:
        old, stand_in = np.flatnonzero(earlier >= 0), own.copy()
        stand_in[original[old]] = old
        anchor = np.where(earlier >= 0, own, stand_in[original])
    ties = subset((anchor, own), anchor != own)
    linked = components(len(own), *map(np.append, ties, subset(pairs, weights == np.inf)))
    # The models never doubt two copies, so a low probability comes from a rule or an answer.
    against = (weights == -np.inf) | ((weights < 0.5) & (original[pairs[0]] == original[pairs[1]]))
    one, other = (linked[side] for side in subset(pairs, against))
    return subset(ties, ~np.isin(linked[ties[0]], one[one == other]))


def _chains(clusters: Ints) -> Pairs:
    """Return pairs that link each cluster's records. A negative cluster is none."""
    order = np.argsort(clusters, kind="stable")
    linked = np.flatnonzero((np.diff(clusters[order]) == 0) & (clusters[order[1:]] >= 0))
    return order[linked], order[linked + 1]


def _joined(labels: Ints, pairs: Pairs, apart: Ints, sources: Ints | None) -> Ints:
    """Join each pair's clusters, unless they share a source or hold both ends of a column of ``apart``."""
    for pair in zip(*pairs, strict=True):
        one, other = labels[list(pair)]
        if one == other or np.isin(labels[apart], [one, other]).all(axis=0).any():
            continue
        if sources is None or not (np.intersect1d(sources[labels == one], sources[labels == other]) >= 0).any():
            labels = np.where(labels == other, one, labels)
    return labels


def _implied(labels: Ints, links: Links, partner_limit: PartnerLimit, earlier: Ints | None) -> Pairs:
    """Return the pairs that were never candidates, and now share a cluster for the first time."""
    blocks = Blocks(partner_limit.sides, [labels])
    if blocks.partners.sum() > MAX_PAIRS:
        raise InputError(f"a cluster of {blocks.sizes.max():,} records is too large to check against hard rules")
    first, second = distinct_pairs([blocks.pairs(partner_limit.size)])
    unseen = positions(links.pairs, first, second) < 0
    if earlier is not None:
        unseen &= (earlier[first] < 0) | (earlier[first] != earlier[second])
    return first[unseen], second[unseen]


def _check_consistent(size: int, pairs: Pairs, weights: Floats, name: Namer) -> None:
    must, apart = weights == np.inf, np.flatnonzero(weights == -np.inf)
    if not must.any() or not len(apart):
        return
    (first, second), linked = pairs, components(size, *subset(pairs, must))
    if len(broken := apart[linked[first[apart]] == linked[second[apart]]][:1]):
        chain = must & (linked[first] == linked[first[broken[0]]])
        raise InputError(
            f"labels or hard rules keep {_named(subset(pairs, broken), name)} apart, "
            f"but join them through {_named(subset(pairs, chain), name)}; change one of these"
        )


def _named(pairs: Pairs, name: Namer) -> str:
    return ", ".join(f"({one}, {other})" for one, other in zip(*(name(side[:5]) for side in pairs), strict=True))
