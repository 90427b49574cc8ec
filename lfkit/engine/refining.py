"""Ways to spend a budget of questions.

Whichever asks, the result is worked out from the log as it finally stands, so a replay of the log gives the same.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lfkit.arrays import Ints
from lfkit.engine.chain import last
from lfkit.engine.choosing import doubts, next_questions, whole_clusters, with_cluster
from lfkit.engine.game import Game
from lfkit.engine.interview import Interview
from lfkit.engine.mining import CandidateRules, learn_rules, mine_candidates
from lfkit.engine.state import State
from lfkit.engine.validating import Validation
from lfkit.learning.observations import Observations

STRATEGIES = ("default", "crowdgame", "uncertain", "random")
_BATCH = 10
_LEAST_DOUBT = 0.05  # an item less doubtful than a person is fallible would not be flipped by an answer
_LEAST_ANSWERS = 30  # before the probabilities are trusted to say that nothing is in doubt
_LEAST_TAUGHT = 10


def refined(initial: State, interview: Interview, budget: int, strategy: str, start: Callable[[], State]) -> State:
    """Ask until the budget is spent and no answer is being changed. ``start`` fits anew a task that has changed."""
    before, asker = initial.decisions, None
    is_stale = interview.resume()
    interview.expect(budget)
    while True:
        if interview.listen() or is_stale:
            initial, asker, is_stale = start(), None, False
        asker = asker or (Game(initial, interview) if strategy == "crowdgame" else Rounds(initial, interview, strategy))
        spent, reason = len(interview.asked()), ""
        if spent < budget and not interview.stopped:
            if not (obstacle := asker.ask(budget)):
                continue
            reason = f"The asking ended after {spent} of {budget} questions, because {obstacle}."
        if interview.end(reason):
            break
    state = asker.conclude()
    interview.tell(_effect(before, state))
    return state


def _effect(before: Ints, state: State) -> str:
    """Say which decisions changed. An item that an answer brought into being had none before."""
    after = state.decisions
    moved = Counter(after[after != np.pad(before, (0, len(after)))[: len(after)]].tolist())
    counts = ", ".join(f"{count:,} to {state.task.classes[label]}" for label, count in moved.most_common())
    return f"The answers changed these decisions: {counts}." if moved else "The answers changed no decision."


@dataclass
class Rounds:
    """Ask in batches, refitting only the correction between them."""

    initial: State
    interview: Interview
    strategy: str
    _midway: CandidateRules | None = None

    def ask(self, budget: int) -> str:
        """Ask the next batch, or say why there is none."""
        interview, state, is_default = self.interview, self._state(), self.strategy == "default"
        spent = len(interview.asked())
        if is_default and spent >= _LEAST_ANSWERS and doubts(state).max() < _LEAST_DOUBT:
            return "nothing is in enough doubt for an answer to change it"
        if is_default and not self._early and self._midway is None and 2 * spent >= budget:
            self._midway = mine_candidates(state)
        size = min(budget - spent, budget if interview.in_one_batch else max(1, min(_BATCH, budget // 5), spent // 10))
        most = min(2 * size, budget - spent)
        if not (questions := next_questions(state, interview, self._midway, self._validation, self.strategy, most)):
            return "everything that can be asked has an answer"
        batch, spare = questions[:size], questions[size:]
        if is_default:
            batch = whole_clusters(state, batch, interview.asked(), budget - spent)
        if interview.shows_clusters:
            batch, spare = ([with_cluster(state, one) for one in some] for some in (batch, spare))
        interview.ask(batch, meanwhile=spare)
        return ""

    def conclude(self) -> State:
        if self.strategy != "default":
            return self._state()
        state, taught = _teach(self._state())
        # Rules mined midway would depend on where the run was resumed.
        return learn_rules(state, self._early or mine_candidates(state), taught)

    @cached_property
    def _early(self) -> CandidateRules | None:
        return mine_candidates(self.initial) if self.strategy == "default" and self.initial.task.decides_alone else None

    @cached_property
    def _validation(self) -> Validation | None:
        return None if self._early is None else Validation.of(self.initial, self._early)

    def _state(self) -> State:
        heard = self.interview.observations()
        return replace(self.initial, heard=heard) if self._validation is None else self._validation.state(heard)


def _teach(state: State) -> tuple[State, tuple[Ints, Ints] | None]:
    """Refit the label model and the stages with half of the answers, if that explains the other half better.

    The other half also keeps the correction honest: a stage may know its own examples by heart.
    """
    heard = state.heard
    first = Observations(heard.on_items[::2], [], heard.n_classes)
    others = [answer for answer in heard.on_items[1::2] if answer.item not in first.items]
    second = Observations(others, [], heard.n_classes)
    if len(second.items) < _LEAST_TAUGHT:
        return state, None

    def fit(one: State) -> float:
        return second.weigh(one.constrain(last(replace(one, heard=first).beliefs))[second.items].clip(1e-4))[1]

    taught = first.labels(state.probabilities)
    trial = state.refitted(state.chain.voters, taught)
    return (trial, taught) if fit(trial) > fit(state) else (state, None)
