"""The paper's game, played through an interview."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from lfkit.crowd.questions import YES, Answer, Question
from lfkit.engine.interview import Interview
from lfkit.engine.mining import judge, mine_candidates, with_rules
from lfkit.engine.settling import is_hard
from lfkit.engine.state import State
from lfkit.learning.confidence import pruning_threshold
from lfkit.learning.crowdgame import CrowdGame
from lfkit.learning.observations import N_EXAMPLES


class Game:
    """Every play starts from the answers that stand in the log, so one that was undone leaves no trace."""

    def __init__(self, initial: State, interview: Interview) -> None:
        self.initial, self.interview, self.candidates = initial, interview, mine_candidates(initial)
        self.prior = self.candidates.votes.precision(judge(initial))
        self._numbers = {("rule", rule.name): at for at, rule in enumerate(self.candidates.rules)}
        self._has_asked = False

    def ask(self, budget: int) -> str:
        """Play on, or say why there is no move."""
        self._has_asked = False
        self._play(budget - len(self.interview.asked()))
        return (
            "" if self._has_asked else "the game has no rule left that is worth testing; another strategy may ask more"
        )

    def conclude(self) -> State:
        """Refit with the rules that the game keeps and the items that it checked."""
        game = self._play(0)
        state = with_rules(self.initial, self.candidates, game.kept_, game.confidence_)
        refuted = (game.confidence_ < np.minimum(self.prior - 1e-6, pruning_threshold(game.gamma)))[: state.n_own]
        voters = [at for at, rule in enumerate(state.rules) if at >= state.n_own or is_hard(rule) or not refuted[at]]
        settled = np.where(state.settled < 0, game.labels_, state.settled)
        return replace(state, settled=settled).refitted(np.array(voters, int))

    def _play(self, budget: int) -> CrowdGame:
        answers = [entry.answer for entry in self.interview.heard]
        validated, checked = self._validated(answers), self._checked(answers)
        return CrowdGame().play(
            self.candidates.votes, self.prior, budget, self._validate, self._check, validated=validated, checked=checked
        )

    def _validate(self, rules: list[int]) -> list[bool | None]:
        questions = []
        for rule in rules:
            items, labels, _ = self.candidates.votes.firing(rule)
            label = int(np.bincount(labels).argmax())
            examples = np.random.default_rng([self.initial.settings.random_state, rule]).permutation(
                items[labels == label]
            )
            questions.append(
                self.interview.rule_question(self.candidates.rules[rule], label, examples[:N_EXAMPLES].tolist())
            )
        answers, count = self._put(questions)
        return list(map(self._validated(answers).get, rules[:count]))

    def _check(self, items: list[int]) -> list[int | None]:
        answers, count = self._put([self.initial.task.question(item) for item in items])
        return list(map(self._checked(answers).get, items[:count]))

    def _put(self, questions: Sequence[Question]) -> tuple[list[Answer], int]:
        """Return the answers, and how many questions come before the first that has none."""
        self._has_asked |= any(question.key not in self.interview.log for question in questions)
        answers = self.interview.ask(questions)
        keys = {answer.key for answer in answers}
        return answers, next((at for at, one in enumerate(questions) if one.key not in keys), len(questions))

    def _validated(self, answers: Sequence[Answer]) -> dict[int, bool | None]:
        on_rules = ((self._numbers[one.key], one.choice) for one in answers if one.key in self._numbers)
        verdicts = _majorities((rule, None if choice is None else int(choice == YES)) for rule, choice in on_rules)
        return {rule: None if verdict is None else bool(verdict) for rule, verdict in verdicts.items()}

    def _checked(self, answers: Sequence[Answer]) -> dict[int, int | None]:
        task, labels = self.initial.task, list[tuple[int, int | None]]()
        for answer in answers:
            if answer.key[0] == "item" and (asked := task.find(answer.key[1:])) is not None:
                labels += [(asked, None), *([] if answer.choice is None else task.interpret(answer))]
        return _majorities(labels)


def _majorities(votes: Iterable[tuple[int, int | None]]) -> dict[int, int | None]:
    """Return the commonest label of each thing, or ``None`` if nobody was sure."""
    counts: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for thing, label in votes:
        counts[thing].update([] if label is None else [label])
    return {thing: max(labels, key=labels.__getitem__, default=None) for thing, labels in counts.items()}
