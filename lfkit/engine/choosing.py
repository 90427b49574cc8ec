"""Which questions to ask next."""

import heapq
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from itertools import islice

import numpy as np
from scipy import sparse

from lfkit.arrays import Bools, Floats, Ints
from lfkit.crowd.questions import ItemQuestion, Question
from lfkit.engine.chain import last
from lfkit.engine.interview import Interview
from lfkit.engine.mining import CandidateRules
from lfkit.engine.state import State
from lfkit.engine.validating import Offer, Validation
from lfkit.learning.gain import Gains, doubt, rule_shifts
from lfkit.learning.observations import N_EXAMPLES
from lfkit.learning.stage import UNKNOWN

_SHORTLIST = 800
_RULES_WEIGHED = 100
_STAKES_WEIGHED = 50
_RULE_COST = 1.5  # in item questions, as its examples lie further from the cut and teach less than the gains suppose
_DOUBTFUL_CLUSTER = 0.2  # the mean doubt of its links; asking surer ones whole wastes the budget
_EVEN_CHANCE = 0.84  # ten examples, each this likely to be right, pass half of the time


def next_questions(
    state: State,
    interview: Interview,
    candidates: CandidateRules | None,
    validation: Validation | None,
    strategy: str,
    size: int,
) -> list[Question]:
    """Return up to ``size`` new questions, best first. Rules come from ``candidates`` and ``validation``."""
    asked = interview.asked()
    rng = np.random.default_rng([state.settings.random_state, len(asked)])
    items = rng.permutation(np.flatnonzero(_open(state)))

    def ranked() -> Iterator[Question]:
        if strategy == "default" and len(items):
            yield from map(state.task.question, state.task.leads(state.probabilities))
            offered = () if validation is None else validation.offers(state, interview, _open(state), rng)
            offers = heapq.merge(
                offered, _by_gain(state, interview, candidates, items, rng), key=lambda offer: -offer.gain
            )
            yield from (offer.question for offer in offers)
        if strategy == "random":
            order = random_order(state)
            order = order[_open(state)[order]]
        else:
            order = items[np.argsort(-doubt(state.probabilities[items]), kind="stable")]
        yield from (state.task.question(int(item)) for item in order)

    def new() -> Iterator[Question]:
        for question in ranked():
            if question.key not in asked:
                asked.add(question.key)
                yield question

    return list(islice(new(), size))


def random_order(state: State) -> Ints:
    """Return the items that nothing settles, in the one order in which the strategy "random" asks about them."""
    return np.random.default_rng(state.settings.random_state).permutation(np.flatnonzero(state.settled == UNKNOWN))


def whole_clusters(state: State, batch: Sequence[Question], asked: Set[tuple[str, ...]], room: int) -> list[Question]:
    """Add the other pairs of each doubtful cluster that the batch asks about, while there is ``room`` for them."""
    questions = {question.key: question for question in batch}
    for question in batch:
        items = _cluster(state, question)
        items = items[_open(state)[items]]
        if len(items) > 1 and doubt(state.probabilities[items]).mean() >= _DOUBTFUL_CLUSTER:
            others = {one.key: one for one in map(state.task.question, items.tolist()) if one.key not in asked}
            questions = more if len(more := questions | others) <= room else questions
    return list(questions.values())


def with_cluster(state: State, question: Question) -> Question:
    """Return the question with the pairs that would show its cluster whole."""
    if not isinstance(question, ItemQuestion) or len(items := _cluster(state, question)) < 2:
        return question
    return replace(question, cluster=tuple(map(state.task.question, items.tolist())))


def _cluster(state: State, question: Question) -> Ints:
    if not isinstance(question, ItemQuestion) or (item := state.task.find(question.card.key)) is None:
        return np.empty(0, int)
    items = state.task.cluster(item, state.probabilities)
    return np.asarray(items[state.settled[items] == UNKNOWN])


def doubts(state: State) -> Floats:
    """Return the doubt that an answer would settle, in each item that can still be asked and those tied to it."""
    return (doubt(state.probabilities) + state.propagated.stakes) * _open(state)


def _open(state: State) -> Bools:
    unasked: Bools = state.settled == UNKNOWN
    unasked[[answer.item for answer in state.heard.on_items]] = False
    return unasked


def _by_gain(
    state: State, interview: Interview, candidates: CandidateRules | None, items: Ints, rng: np.random.Generator
) -> Iterator[Offer]:
    """Yield questions about a sample of the doubtful items, each the best given those before it."""
    variances, stakes = doubt(state.probabilities[items]), state.propagated.stakes[items]
    # Priority sampling: an item with a stake below the bar stands for as many as would reach it.
    priorities = variances**2 / (1 - rng.random(len(items)))
    staked = np.flatnonzero(stakes)
    staked = staked[np.argsort(-stakes[staked], kind="stable")[:_STAKES_WEIGHED]]
    bar = np.partition(priorities, -_SHORTLIST)[-_SHORTLIST] if len(items) > _SHORTLIST else 0
    sampled = np.union1d(np.flatnonzero(priorities >= bar)[:_SHORTLIST], staked)
    shortlist, variances = items[sampled], variances[sampled]

    rules = [] if candidates is None else list(islice(_rules_to_show(state, candidates, shortlist), _RULES_WEIGHED))
    shifts = np.vstack([np.diag(np.sqrt(variances)), np.zeros((len(rules), len(shortlist)))])
    for row, (_, label, places) in enumerate(rules, len(shortlist)):
        shifts[row, places] = rule_shifts(state.probabilities[shortlist[places], label])
    answered = np.array([answer.item for answer in state.heard.on_items[-_SHORTLIST:]], int)
    covariance = state.task.correction().prior_covariance(state.evidence.features, np.append(shortlist, answered))
    resolved = doubt(last(state.beliefs)[answered])
    gains = Gains(sparse.csr_array(shifts), covariance, np.maximum(variances**2, bar), resolved)

    available, stakes = np.ones(len(shifts), bool), np.pad(stakes[sampled], (0, len(rules)))
    costs = np.repeat([1, _RULE_COST], [len(shortlist), len(rules)])
    while available.any():
        values = np.where(available, gains.values() / costs + stakes, -1)
        best = int(values.argmax())
        gains.take(best)
        # No item is shown twice, so that the answers stay independent.
        available &= ~shifts[:, shifts[best] > 0].any(axis=1)
        available[best] = False
        if candidates is None or best < len(shortlist):
            yield Offer(values[best], state.task.question(int(shortlist[best])))
            continue
        rule, label, places = rules[best - len(shortlist)]
        question = interview.rule_question(candidates.rules[rule], label, shortlist[places].tolist())
        # The log names an example by its card, which must lead back to this item alone.
        if [state.task.find(example.card.key) for example in question.examples] == shortlist[places].tolist():
            yield Offer(values[best], question)


def _rules_to_show(state: State, candidates: CandidateRules, shortlist: Ints) -> Iterator[tuple[int, int, Ints]]:
    """Yield rules, each with a label and the places in the shortlist that make its answer least predictable."""
    beliefs, votes = state.probabilities[shortlist], candidates.votes.of_items(shortlist)
    expected = np.where(np.isin(shortlist, state.heard.items), UNKNOWN, beliefs.argmax(axis=1))
    coverage = np.diff(votes.matrix.indptr)
    broad = np.flatnonzero(coverage >= N_EXAMPLES)
    # The narrowest rules have the examples that are most alike.
    for rule in broad[np.argsort(coverage[broad], kind="stable")].tolist():
        places, labels, _ = votes.firing(rule)
        places = places[(labels == labels[0]) & (expected[places] == labels[0])]
        if len(places) >= N_EXAMPLES:
            nearest = np.argsort(np.abs(beliefs[places, labels[0]] - _EVEN_CHANCE), kind="stable")
            yield rule, int(labels[0]), places[nearest[:N_EXAMPLES]]
