"""Which questions are worth most.

A question's gain is the expected square of the change that its answer makes: to the belief about the items shown,
and along their features, which is how it teaches the correction about other items.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import normalize

from lfkit.arrays import Bools, Floats
from lfkit.crowd.questions import Question
from lfkit.engine.interview import Interview
from lfkit.engine.mining import Pool
from lfkit.engine.state import State
from lfkit.learning.observations import N_EXAMPLES, chance_of_passing
from lfkit.learning.stage import UNKNOWN

_EVEN_CHANCE = 0.84  # ten examples, each this likely to be right, pass half of the time
_SHORTLIST = 500
_RULES_WEIGHED = 100
_MOST_RULES = 0.2  # of a batch: rules overlap, so their gains don't add up


class Offer(NamedTuple):
    gain: float
    question: Question


def best_questions(state: State, interview: Interview, pool: Pool | None, strategy: str, size: int) -> list[Offer]:
    """Return up to ``size`` new questions, best first. Rules are drawn from the ``pool``, if there is one."""
    open_items = state.settled == UNKNOWN
    open_items[[answer.item for answer in state.heard.on_items]] = False
    offers = list(islice(_item_offers(state, interview, open_items, strategy), size))
    if pool is not None:
        open_items[state.heard.items] = False
        offers += islice(_rule_offers(state, interview, pool, open_items), int(_MOST_RULES * size))
    return offers if strategy == "random" else sorted(offers, key=lambda offer: -offer.gain)[:size]


def _item_offers(state: State, interview: Interview, open_items: Bools, strategy: str) -> Iterator[Offer]:
    items = np.random.default_rng(state.recipe.random_state).permutation(len(open_items))
    items = items[open_items[items]]
    lead = np.diff(np.partition(state.probabilities[items], -2, axis=1)[:, -2:], axis=1)[:, 0]
    gains = (1 - lead**2) / 2  # for two classes, twice the variance: once for the item and once along its features
    asked = interview.asked()
    for place in range(len(items)) if strategy == "random" else np.argsort(-gains, kind="stable"):
        question = state.task.question(int(items[place]))
        if question.key not in asked:
            asked.add(question.key)
            yield Offer(float(gains[place]), question)


def _rule_offers(state: State, interview: Interview, pool: Pool, unseen: Bools) -> Iterator[Offer]:
    """Offer rules with the examples that make the answer least predictable, and no example twice."""
    distance = np.where(unseen, np.abs(state.probabilities.max(axis=1) - _EVEN_CHANCE), np.inf)
    shortlist = np.argsort(distance, kind="stable")[: min(_SHORTLIST, unseen.sum())]
    votes, likeliest = pool.votes.of_items(shortlist), state.probabilities[shortlist].argmax(axis=1)
    coverage, asked, found = np.diff(votes.matrix.indptr), interview.asked(), []
    # The narrowest rules have the examples that are most alike.
    for rule in [rule for rule in np.argsort(coverage, kind="stable") if coverage[rule] >= N_EXAMPLES][:_RULES_WEIGHED]:
        places, labels, _ = votes.firing(rule)
        examples = shortlist[places[(labels == labels[0]) & (likeliest[places] == labels[0])][:N_EXAMPLES]]
        if len(examples) == N_EXAMPLES and ("rule", pool.rules[rule].name) not in asked:
            gain = _rule_gain(state.probabilities[examples, labels[0]], _directions(state, examples.tolist()))
            found.append((gain, pool.rules[rule], int(labels[0]), examples.tolist()))
    shown: set[int] = set()
    for gain, chosen, label, items in sorted(found, key=lambda one: -one[0]):
        if shown.isdisjoint(items):
            shown.update(items)
            question = interview.rule_question(chosen, label, items)
            # The log names an example by its card, which must lead back to this item alone.
            if [state.task.find(example.card.key) for example in question.examples] == items:
                yield Offer(gain, question)


def _directions(state: State, items: list[int]) -> Floats:
    features = state.evidence.features[items]
    if state.correction is None or not features.shape[1]:
        return np.zeros((len(items), 1))
    directions: Floats = normalize(state.correction.inputs(features))
    return directions


def _rule_gain(right: Floats, directions: Floats) -> float:
    if_right, if_wrong = chance_of_passing(right)
    passes = right[0] * if_right[0] + (1 - right[0]) * if_wrong[0]
    shifts = right * (1 - right) * (if_right - if_wrong) / np.sqrt(max(passes * (1 - passes), 0.05))
    return float(shifts @ shifts + np.square(directions.T @ shifts).sum())
