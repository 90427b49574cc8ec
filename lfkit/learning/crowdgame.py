"""Fan and Li's CrowdGame: one player puts rules forward, and the other looks for items that refute them."""

import heapq
from collections.abc import Callable, Mapping, Sequence
from typing import Self

import numpy as np

from lfkit.arrays import Bools, Floats, Ints
from lfkit.errors import InputError
from lfkit.learning.confidence import GAMMA, pruning_threshold
from lfkit.rules.labels import ABSTAIN
from lfkit.rules.votes import Votes

Validate = Callable[[list[int]], Sequence[bool | None]]
Check = Callable[[list[int]], Sequence[int | None]]


class CrowdGame:
    """Refine rules by asking people to validate rules and to check items.

    The loss charges ``gamma`` for an uncovered item and ``1 - gamma`` for a wrong label. RuleGen asks about
    the rules that would lower it most; RuleRef asks about the items that could raise it most. Each label
    has its own equal share of the budget, and passes on what it can't use.

    Parameters
    ----------
    gamma
        The weight of coverage against quality. Rules end up pruned below ``(1 - 2 * gamma) / (1 - gamma)``.
    batch
        The most questions that a player asks in one turn.
    prior_strength, validation_strength
        How many checked items the given confidence is worth, and how many an answer about the rule is worth.

    Attributes
    ----------
    kept_
        The indices of the rules that were validated and not refuted.
    confidence_
        Each rule's posterior mean. RuleRef picks suspicious items, so this errs low for the rules it attacked.
    labels_
        Each item's answered class, or -1.

    Examples
    --------
    >>> votes = Votes.of_dense(np.array([[0, 0], [0, -1], [-1, 0], [-1, 0]]), 2)
    >>> truth = [0, 0, 1, 1]
    >>> game = CrowdGame().play(
    ...     votes, [0.95, 0.95], 6, lambda rules: [True] * len(rules), lambda items: [truth[i] for i in items]
    ... )
    >>> game.kept_.tolist()
    [0]
    """

    def __init__(
        self, *, gamma: float = GAMMA, batch: int = 5, prior_strength: float = 10.0, validation_strength: float = 5.0
    ) -> None:
        self.gamma = gamma
        self.batch = batch
        self.prior_strength = prior_strength
        self.validation_strength = validation_strength

    def play(
        self,
        votes: Votes,
        confidence: Floats | Sequence[float],
        budget: int,
        validate: Validate,
        check: Check,
        *,
        validated: Mapping[int, bool | None] | None = None,
        checked: Mapping[int, int | None] | None = None,
    ) -> Self:
        """Ask at most ``budget`` questions, starting from each rule's ``confidence``.

        ``validate`` gets rule indices and says whether each is right; ``check`` gets item indices and gives
        each one's class. ``None`` is "unsure", and fewer answers than questions end the game.
        ``validated`` and ``checked`` are the answers given before this game, which cost nothing.
        """
        if self.batch < 1 or not self.prior_strength > 0:
            raise InputError(f"batch and prior_strength must be positive; got {self.batch} and {self.prior_strength}")
        if len(confidence) != votes.n_rules:
            raise InputError(f"give one confidence for each of the {votes.n_rules} rules; got {len(confidence)}")
        board = _Board(votes, np.nan_to_num(confidence), self.prior_strength, pruning_threshold(self.gamma), budget)
        validated, checked = validated or {}, checked or {}
        board.budget += len(validated) + len(checked)
        board.validate([*validated], lambda _: [*validated.values()], self.validation_strength)
        board.check([*checked], lambda _: [*checked.values()])
        playing = np.unique(board.polarity[board.coverage > 0]).tolist()
        while playing and board.budget > 0:
            shares = np.array_split(np.arange(min(board.budget, 2 * self.batch * len(playing))), len(playing))
            for label, share in zip(playing.copy(), map(len, shares), strict=True):
                rules = board.rule_gen(label, (share + 1) // 2)
                board.validate(rules, validate, self.validation_strength)
                items = board.rule_ref(label, min(share - len(rules), self.batch))
                board.check(items, check)
                if share and not rules and not items:
                    playing.remove(label)
        self.kept_ = np.flatnonzero(board.standing())
        self.confidence_ = np.where(board.coverage > 0, board.confidence(), np.nan)
        self.labels_ = board.labels
        return self


class _Board:
    """The state of a game: a Beta belief about each rule, and what has been asked."""

    def __init__(self, votes: Votes, prior: Floats, strength: float, threshold: float, budget: int) -> None:
        self.votes, self.threshold, self.budget = votes, threshold, budget
        self.right, self.seen = strength * prior, np.full(votes.n_rules, float(strength))
        self.coverage = np.diff(votes.matrix.indptr)
        self.polarity = np.zeros(votes.n_rules, int)
        self.accepted, self.rules_asked = np.zeros((2, votes.n_rules), bool)
        self.labels, self.items_asked = np.full(votes.n_items, ABSTAIN), np.zeros(votes.n_items, bool)
        errors, n_covering = np.zeros((2, votes.n_items))
        for rule in range(votes.n_rules):
            items, labels, _ = votes.firing(rule)
            self.polarity[rule] = np.bincount(labels, minlength=1).argmax()
            errors[items] += len(items) * (1 - prior[rule])
            n_covering[items] += 1
        # The loss ties over whole groups of items. First comes the one whose rules, on average, expect most errors.
        self.suspicion = errors / np.maximum(n_covering, 1)

    def confidence(self) -> Floats:
        return np.asarray(self.right / self.seen)

    def standing(self) -> Bools:
        return self.accepted & (self.confidence() >= self.threshold)

    def rule_gen(self, label: int, size: int) -> list[int]:
        """Choose the rules expected to lower the loss most. Gains only shrink, so few need working out again."""
        confidence, (level, _) = self.confidence(), self._best_rules(label)
        bounds = confidence * self.coverage * (confidence - self.threshold)
        unasked = np.flatnonzero((self.polarity == label) & ~self.rules_asked & (bounds > 0))
        heap = list(zip((-bounds[unasked]).tolist(), unasked.tolist(), strict=True))
        heapq.heapify(heap)
        chosen: list[int] = []
        while heap and len(chosen) < min(size, self.budget):
            _, rule = heapq.heappop(heap)
            items = self._covered(rule)
            rise = np.maximum(confidence[rule] - level[items], 0)
            # A rule passes validation about as often as it is right.
            gain = confidence[rule] * rise.sum()
            if gain > 0 and heap and gain < -heap[0][0] * (1 - 1e-9):
                heapq.heappush(heap, (-gain, rule))
            elif gain > 0:
                chosen.append(rule)
                level[items] += rise
        return chosen

    def rule_ref(self, label: int, size: int) -> list[int]:
        """Choose the items whose refutation would raise the loss most, times the chance of it."""
        level, best = self._best_rules(label)
        rules = np.flatnonzero(self.standing() & (self.polarity == label)).tolist()
        stakes = np.bincount(best[best >= 0], minlength=len(self.seen)) * self.confidence()
        seen, unasked = self.seen.copy(), (best >= 0) & ~self.items_asked
        chosen: list[int] = []
        while unasked.any() and len(chosen) < min(size, self.budget):
            impact = np.zeros(len(level))
            for rule in rules:
                impact[self._covered(rule)] += stakes[rule] / (seen[rule] + 1)
            scores = np.where(unasked, (1 - level) * impact, -1)
            item = int(np.argmax(np.where(scores == scores.max(), self.suspicion, -1)))
            chosen.append(item)
            unasked[item] = False
            seen[rules] += [item in self._covered(rule) for rule in rules]
        return chosen

    def validate(self, rules: list[int], ask: Validate, strength: float) -> None:
        self.rules_asked[rules] = True
        for rule, valid in self._answers(rules, ask):
            self.accepted[rule] = valid
            self.right[rule] += strength * valid
            self.seen[rule] += strength

    def check(self, items: list[int], ask: Check) -> None:
        self.items_asked[items] = True
        if answers := dict(self._answers(items, ask)):
            self.labels[list(answers)] = list(answers.values())
            cast = self.votes.matrix[list(answers)].toarray() + ABSTAIN
            self.right += (cast == self.labels[list(answers), None]).sum(axis=0)
            self.seen += (cast != ABSTAIN).sum(axis=0)

    def _answers(self, questions: list[int], ask: Check) -> list[tuple[int, int]]:
        answers = ask(questions) if questions else []
        self.budget = self.budget - len(questions) if len(answers) >= len(questions) else 0
        return [(asked, answer) for asked, answer in zip(questions, answers, strict=False) if answer is not None]

    def _best_rules(self, label: int) -> tuple[Floats, Ints]:
        """Return each item's best confidence among the standing rules, at least the threshold, and that rule or -1."""
        confidence, rules = self.confidence(), np.flatnonzero(self.standing() & (self.polarity == label))
        level, best = np.full(len(self.labels), self.threshold), np.full(len(self.labels), -1)
        for rule in rules[np.argsort(confidence[rules], kind="stable")]:
            level[self._covered(rule)], best[self._covered(rule)] = confidence[rule], rule
        return level, best

    def _covered(self, rule: int) -> Ints:
        return self.votes.firing(rule).items
