"""From the pairs' probabilities to matches or clusters."""

import numpy as np

from lfkit.arrays import Bools, Floats, Ints
from lfkit.engine.learner import RuleLearner
from lfkit.engine.settling import is_hard
from lfkit.errors import InputError
from lfkit.learning.stage import UNKNOWN
from lfkit.matching.blocking import MAX_PAIRS, Blocks, distinct_pairs
from lfkit.matching.clustering import cluster, components, mutual_best
from lfkit.matching.task import PairTask
from lfkit.rules.labels import MATCH, NON_MATCH

SURE = 0.9


def decide_matches(task: PairTask, learner: RuleLearner, threshold: float, *, break_ties: bool) -> Ints:
    """Return the pairs that match: those settled or confirmed, and then the likeliest while both records have room."""
    probability, accepted = learner.probabilities_[:, MATCH], learner.settled_ == MATCH
    eligible = probability > threshold
    places = task.rivalry.limited(task.first, task.second)
    if not places:
        return np.flatnonzero(accepted | (eligible & (learner.settled_ == UNKNOWN)))
    if task.rivalry.estimated:
        accepted[_upheld(learner, threshold)[0]] = True
    if break_ties:
        # Equally sure rivals split their record's probability, and one of them must still win.
        shared = np.max([np.bincount(place, probability)[place] for place in places], axis=0)
        eligible |= (learner.belief_[:, MATCH] > threshold) & (shared > SURE) & (probability > 1 - SURE)
    one, other = places[0], places[-1]
    open_pairs, taken = np.flatnonzero(eligible & (learner.settled_ == UNKNOWN)), np.zeros(task.records.size, bool)
    while True:
        taken[one[accepted]] = taken[other[accepted]] = True
        open_pairs = open_pairs[~taken[one[open_pairs]] & ~taken[other[open_pairs]]]
        if not len(open_pairs):
            return np.flatnonzero(accepted)
        best = mutual_best(len(taken), one[open_pairs], other[open_pairs], probability[open_pairs])
        accepted[open_pairs[best]] = True


def decide_clusters(task: PairTask, learner: RuleLearner, threshold: float) -> Ints:
    """Return each record's cluster, which holds every settled match and no settled non-match.

    Answers come next: a "no" parts its two records, and a "yes" joins their clusters if nothing keeps them apart.
    """
    first, second, settled = task.first, task.second, learner.settled_
    links = np.select([settled == MATCH, settled == NON_MATCH], [np.inf, -np.inf], learner.probabilities_[:, MATCH])
    confirmed, denied = _upheld(learner, threshold)
    if len(denied):
        linked = components(task.records.size, first[settled == MATCH], second[settled == MATCH])
        links[denied[linked[first[denied]] != linked[second[denied]]]] = -np.inf
    while True:
        _check_consistent(task, first, second, links)
        labels = cluster(task.records.size, first, second, links, threshold, task.rivalry.sources)
        labels = _joined(task, labels, confirmed, np.stack([first[links == -np.inf], second[links == -np.inf]]))
        one, other = _vetoed(task, learner, labels)
        if not len(one):
            return labels
        first, second = np.append(first, one), np.append(second, other)
        links = np.append(links, np.full(len(one), -np.inf))


def check_room(task: PairTask, must_match: Bools) -> None:
    """Refuse settled matches that break a limit which the user set."""
    rivalry, first, second = task.rivalry, task.first[must_match], task.second[must_match]
    crowded = rivalry.forbidden(first, second)
    for place in rivalry.limited(first, second):
        crowded |= np.bincount(place)[place] > 1
    if crowded.any():
        limit = f"partners {rivalry.partners}" if rivalry.source is None else f"the source {rivalry.source!r}"
        shown = _named(task, first[crowded], second[crowded])
        raise InputError(f"labels or hard rules match {shown}, which {limit} forbids; change one or the other")


def _upheld(learner: RuleLearner, threshold: float) -> tuple[Ints, Ints]:
    """Return the pairs whose "yes", surest first, and those whose "no" the rest of the evidence has not overturned."""
    heard, probability = learner.state_.heard, learner.probabilities_[:, MATCH]
    support, likely = heard.support(), probability[heard.items] > threshold
    confirmed = heard.items[(support > 0) & likely]
    return confirmed[np.argsort(-probability[confirmed], kind="stable")], heard.items[(support < 0) & ~likely]


def _joined(task: PairTask, labels: Ints, pairs: Ints, apart: Ints) -> Ints:
    """Join each pair's clusters, unless they share a source or hold both ends of a column of ``apart``."""
    sources = task.rivalry.sources
    for pair in pairs:
        one, other = labels[task.first[pair]], labels[task.second[pair]]
        if one == other or np.isin(labels[apart], [one, other]).all(axis=0).any():
            continue
        if sources is None or not (np.intersect1d(sources[labels == one], sources[labels == other]) >= 0).any():
            labels = np.where(labels == other, one, labels)
    return labels


def _vetoed(task: PairTask, learner: RuleLearner, labels: Ints) -> tuple[Ints, Ints]:
    """Return the pairs that were never candidates, now share a cluster, and are kept apart by a hard rule."""
    nothing = np.empty(0, np.int32)
    if not any(map(is_hard, learner.written_)):
        return nothing, nothing
    blocks = Blocks(task.records, [labels])
    if blocks.partners.sum() > MAX_PAIRS:
        raise InputError(f"a cluster of {blocks.sizes.max():,} records is too large to check against hard rules")
    first, second = distinct_pairs(task.records, [blocks.pairs(task.records.size)])
    unseen = task.positions(first, second) < 0
    implied = task.of_pairs(first[unseen], second[unseen])
    vetoed = learner.model_.settle(implied, learner.model_.gather(implied)) == NON_MATCH
    return implied.first[vetoed], implied.second[vetoed]


def _check_consistent(task: PairTask, first: Ints, second: Ints, links: Floats) -> None:
    must = links == np.inf
    linked = components(task.records.size, first[must], second[must])
    broken = np.flatnonzero((links == -np.inf) & (linked[first] == linked[second]))[:1]
    if len(broken):
        chain = must & (linked[first] == linked[first[broken[0]]])
        raise InputError(
            f"labels or hard rules keep {_named(task, first[broken], second[broken])} apart, "
            f"but join them through {_named(task, first[chain], second[chain])}; change one of these"
        )


def _named(task: PairTask, first: Ints, second: Ints) -> str:
    ids = task.records.ids
    return ", ".join(f"({one}, {other})" for one, other in zip(ids[first[:5]], ids[second[:5]], strict=True))
