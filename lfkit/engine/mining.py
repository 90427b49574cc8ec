"""Mine candidate rules, rate them with the GAN, and keep a few."""

import copy
import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Floats, Ints
from lfkit.engine.settling import if_mixed
from lfkit.engine.state import State
from lfkit.learning.confidence import GAMMA, pruning_threshold, select_rules, select_sparingly
from lfkit.learning.cut import expected_score
from lfkit.rules.apply import apply_rules
from lfkit.rules.votes import Votes

_TOLERANCE = 0.002

log = logging.getLogger(__name__)


class CandidateRules(NamedTuple):
    """The written and proposed rules, followed by every mined candidate."""

    rules: Sequence[LabelingFunction]
    votes: Votes


# A fit with labels, and each `refine` after it, mine the same first state.
_mined = WeakKeyDictionary[State, CandidateRules]()


def mine_candidates(state: State) -> CandidateRules:
    """Have the task mine rules from the present probabilities, and apply them."""
    if state not in _mined:
        _mined[state] = _mine(state)
    return _mined[state]


def _mine(state: State) -> CandidateRules:
    log.info("Mining rules")
    own, task = state.rules[: state.n_own], state.task
    taken = {rule.name for rule in own}
    mined = task.mine_rules(state.probabilities, state.settings.random_state)
    new = list({rule.name: rule for rule in mined if rule.name not in taken}.values())
    votes = apply_rules(new, task.items, len(task.classes), n_jobs=state.settings.n_jobs)
    firings = [*map(state.evidence.votes.firing, range(len(own))), *map(votes.firing, range(len(new)))]
    return CandidateRules([*own, *new], Votes.of_firings(firings, votes.n_items, votes.n_classes))


def judge(state: State) -> Floats:
    """Return items by classes according to the GAN, which learns from the present probabilities and the labels."""
    features, labels = state.evidence.features, state.labels.copy()
    if not features.shape[1]:
        return state.probabilities
    items, answered = state.heard.labels(state.probabilities)
    labels[items] = answered
    gan = copy.deepcopy(state.settings.gan)
    tokens = state.task.tokens() if gan.scorer == "lstm" else None
    gan.fit(features, state.probabilities, if_mixed(labels), tokens)
    return state.constrain(gan.predict_proba(features, tokens))


def with_rules(state: State, candidates: CandidateRules, kept: Ints, confidence: Floats) -> State:
    """Return the state with its own and its upheld rules, and the ``kept`` candidates, which do not vote yet."""
    kept = np.unique(kept[kept >= state.n_own])
    rated = np.concatenate([confidence[: state.n_own], list(state.heard.upheld.values()), confidence[kept]])
    return replace(with_added(state, candidates, kept), confidence=rated)


def with_added(state: State, candidates: CandidateRules, added: Ints) -> State:
    """Return the state with these candidates after all that it has."""
    if not len(added):
        return state
    rules, votes = [*state.rules, *(candidates.rules[rule] for rule in added)], state.evidence.votes
    firings = [*map(votes.firing, range(votes.n_rules)), *map(candidates.votes.firing, added.tolist())]
    votes, names = Votes.of_firings(firings, votes.n_items, votes.n_classes), [rule.name for rule in rules]
    return replace(state, rules=rules, evidence=replace(state.evidence, votes=votes, rule_names=names))


def learn_rules(state: State, candidates: CandidateRules, taught: tuple[Ints, Ints] | None = None) -> State:
    """Keep the best candidates, and let them vote unless the decisions are then expected to be worse."""
    log.info("Rating %s rules", f"{len(candidates.rules):,}")
    judged = judge(state)
    mined = np.arange(state.n_own, len(candidates.rules))
    confidence = candidates.votes.precision(judged)
    if state.task.decides_alone:
        agreed = (confidence + candidates.votes.precision(state.probabilities)) / 2
        # A rule that only repeats the upheld ones would lengthen the list for nothing.
        ruled = state.evidence.votes.of_rules(np.arange(state.n_own, len(state.rules))).covered()
        is_new = np.array([not ruled[candidates.votes.firing(rule).items].all() for rule in mined.tolist()], bool)
        mined = mined[is_new & (agreed[mined] >= pruning_threshold(GAMMA))]
        kept = mined[select_sparingly(candidates.votes.of_rules(mined), state.probabilities)]
    else:
        kept = mined[select_rules(candidates.votes.of_rules(mined), judged)]
    state = with_rules(state, candidates, kept, confidence)
    if not len(kept) and not hasattr(state.settings.aggregator, "confidences"):
        return state
    trial = state.refitted(np.flatnonzero([rule.name not in state.heard.upheld for rule in state.rules]), taught)
    referee = (judged + state.probabilities) / 2
    before, after = (expected_score(one.decisions, referee, has_none=state.task.has_none) for one in (state, trial))
    return trial if after >= before - _TOLERANCE or not len(kept) else state
