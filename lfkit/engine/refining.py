"""Ways to spend a budget of questions."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from lfkit.arrays import Ints
from lfkit.crowd.questions import YES, Question
from lfkit.engine.chain import last
from lfkit.engine.choosing import doubts, next_questions
from lfkit.engine.interview import Interview
from lfkit.engine.mining import judge, learn_rules, mine_candidates, with_rules
from lfkit.engine.settling import is_hard
from lfkit.engine.state import State
from lfkit.learning.confidence import pruning_threshold
from lfkit.learning.crowdgame import CrowdGame
from lfkit.learning.observations import N_EXAMPLES, Observations

STRATEGIES = ("default", "crowdgame", "uncertain", "random")
_BATCH = 10
_LEAST_DOUBT = 0.05  # an item less doubtful than a person is fallible would not be flipped by an answer
_LEAST_ANSWERS = 30  # before the probabilities are trusted to say that nothing is in doubt
_LEAST_TAUGHT = 10


def ask_in_rounds(state: State, interview: Interview, budget: int, strategy: str, start: Callable[[], State]) -> State:
    """Ask in batches, refitting only the correction between them. ``start`` fits anew a task that has changed."""
    early = strategy == "default" and state.task.decides_alone
    pool = mine_candidates(state) if early else None
    while True:
        if interview.share(interview.entries()):
            state, pool = start(), None
        state, spent = replace(state, heard=interview.observations()), len(interview.asked())
        if spent >= budget or interview.stopped:
            break
        if pool is None and strategy == "default" and 2 * spent >= budget:
            pool = mine_candidates(state)
        size = min(budget - spent, budget if interview.in_one_batch else max(1, min(_BATCH, budget // 5), spent // 10))
        if strategy == "default" and spent >= _LEAST_ANSWERS and doubts(state).max() < _LEAST_DOUBT:
            break
        if not (questions := next_questions(state, interview, pool, strategy, min(2 * size, budget - spent))):
            break
        interview.ask(questions[:size], meanwhile=questions[size:])
    interview.dismiss()
    if strategy != "default":
        return state
    state, taught = _teach(state)
    # Rules mined midway would depend on where the run was resumed.
    return learn_rules(state, pool if early and pool else mine_candidates(state), taught)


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


def play_crowdgame(state: State, interview: Interview, budget: int) -> State:
    """Play the paper's game, and refit with the rules that it keeps and the items that it checked."""
    task, pool, game = state.task, mine_candidates(state), CrowdGame()
    prior = pool.votes.precision(judge(state))

    def validate(rules: list[int]) -> list[bool | None]:
        questions = []
        for rule in rules:
            items, labels, _ = pool.votes.firing(rule)
            label = int(np.bincount(labels).argmax())
            examples = np.random.default_rng([state.recipe.random_state, rule]).permutation(items[labels == label])
            questions.append(interview.rule_question(pool.rules[rule], label, examples[:N_EXAMPLES].tolist()))
        return [None if choice is None else choice == YES for choice in _majorities(interview, questions)]

    def check(items: list[int]) -> list[int | None]:
        questions = [task.question(item) for item in items]
        chosen = zip(questions, _majorities(interview, questions), strict=False)
        return [None if choice is None else question.choices.index(choice) for question, choice in chosen]

    game.play(pool.votes, prior, budget, validate, check)
    interview.dismiss()
    state = with_rules(state, pool, game.kept_, game.confidence_)
    refuted = (game.confidence_ < np.minimum(prior - 1e-6, pruning_threshold(game.gamma)))[: state.n_own]
    voters = [at for at, rule in enumerate(state.rules) if at >= state.n_own or is_hard(rule) or not refuted[at]]
    checked = np.flatnonzero((game.labels_ >= 0) & (state.settled < 0))
    settled = state.settled.copy()
    settled[checked] = game.labels_[checked]
    return replace(state, settled=settled).refitted(np.array(voters, int))


def _majorities(interview: Interview, questions: Sequence[Question]) -> list[str | None]:
    """Return the commonest choice for each question, up to the first that has no answer."""
    answers = interview.ask(questions)
    majorities: list[str | None] = []
    for question in questions:
        if not (choices := [answer.choice for answer in answers if answer.key == question.key]):
            break
        majorities.append(next((choice for choice, _ in Counter(choices).most_common() if choice is not None), None))
    return majorities
