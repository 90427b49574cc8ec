"""CrowdGame inside the default strategy: have dissenting rules validated, and check the pairs that could refute them.

A dissenting rule goes against the models. Its examples are drawn from the decisions that it would change, so a yes
speaks for all of those, and the rule then overrules the models until answers about items refute it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from lfkit.arrays import Bools, Floats, Ints
from lfkit.crowd.questions import Question
from lfkit.engine.interview import Interview
from lfkit.engine.mining import CandidateRules, judge, with_added
from lfkit.engine.state import State
from lfkit.learning.observations import N_EXAMPLES, Observations
from lfkit.rules.apply import apply_rules

_RIGHT_IF_VALID, _RIGHT_IF_NOT = 0.88, 0.45  # of the answers about doubtful items that a rule covers
_USUALLY_VALID, _PRIOR_QUESTIONS = 0.25, 4  # the share of rules that pass, and how many answers that guess is worth
_SELDOM_VALID = 0.11  # once fewer of a label's rules pass, its others are not asked
_REFUTED, _TRUSTED = 0.15, 0.92  # between these chances, a rule that got a yes is checked on items
_LEAST_TELLING = 0.1  # the weight of an answer about an item on which the models agree with the rule
_PASSING_ODDS = -1.0  # that a rule passes, if the GAN and the models give it an even chance
_USUAL_SIZE, _PER_SIZE = 100, 0.4  # the more decisions a rule would change, the less likely it is to pass
_FEWEST_MENDED = 0.5  # decisions, on average, for a rule to be worth reading
_WORTH = 0.1  # of a mended decision, beside the squared error that answers about items are expected to save


class Offer(NamedTuple):
    gain: float
    question: Question


@dataclass(frozen=True, eq=False)
class Validation:
    """The dissenting rules of a fit to no answers. They are the same in every run, so a log means the same too."""

    initial: State
    dissenting: CandidateRules

    @classmethod
    def of(cls, initial: State, mined: CandidateRules) -> Self:
        task, taken = initial.task, {rule.name for rule in mined.rules}
        offered = {
            rule.name: rule
            for rule in task.dissenting_rules(initial.probabilities, mined.rules)
            if rule.name not in taken
        }
        rules = list(offered.values())
        return cls(
            initial,
            CandidateRules(rules, apply_rules(rules, task.items, len(task.classes), n_jobs=initial.settings.n_jobs)),
        )

    def state(self, heard: Observations) -> State:
        """Return the fit with these answers, and with the rules that they uphold."""
        trusts = {rule: trust for rule, trust in self._trusts(heard).items() if trust > 0.5}
        # A dissenting rule's examples were all drawn against the models, so the models learn nothing from them.
        others = [answer for answer in heard.on_rules if answer.rule not in self._numbers]
        names = {self.dissenting.rules[rule].name: trust for rule, trust in trusts.items()}
        heard = Observations(heard.on_items, others, heard.n_classes, names)
        return replace(with_added(self.initial, self.dissenting, np.array(list(trusts), int)), heard=heard)

    def offers(self, state: State, interview: Interview, is_open: Bools, rng: np.random.Generator) -> Iterator[Offer]:
        """Yield items that could refute the rules that got a yes, and then the rules that are expected to mend most."""
        if not self.dissenting.rules:
            return
        heard, asked = interview.observations(), interview.asked()
        free = self._free(state) & is_open[:, None]
        yield from self._refuting(state, self._trusts(heard), free, rng)
        disputed = free & (state.decisions[:, None] != np.arange(heard.n_classes))
        chances, sizes = self._chances(state, heard, disputed), self._over(disputed)
        chances[[("rule", rule.name) in asked for rule in self.dissenting.rules]] = 0
        while (gains := _WORTH * chances * sizes * (sizes >= N_EXAMPLES)).max() >= _WORTH * _FEWEST_MENDED:
            rule = int(gains.argmax())
            items, label = self.dissenting.votes.firing(rule).items, int(self._labels[rule])
            items = items[disputed[items, label]]
            examples = rng.choice(items, N_EXAMPLES, replace=False).tolist()
            yield Offer(gains[rule], interview.rule_question(self.dissenting.rules[rule], label, examples))
            # What it would change must wait for its answer.
            disputed[items, label] = False
            sizes = self._over(disputed)

    def _chances(self, state: State, heard: Observations, disputed: Bools) -> Floats:
        """Return each rule's chance of a yes: by the GAN over all its votes, by the models over those in dispute."""
        sizes, passing = np.maximum(self._over(disputed), 1), self._passing(heard)
        right = self._over(disputed * state.probabilities) / sizes
        odds = (
            _PASSING_ODDS + (_hedged(self._confidence) + _hedged(right)) / 2 - _PER_SIZE * np.log(sizes / _USUAL_SIZE)
        )
        odds += logit(passing) - logit(_USUALLY_VALID) + self._over(self._said(heard)) + self._refusals(heard)
        return np.asarray(expit(odds) * (passing >= _SELDOM_VALID))

    def _refuting(
        self, state: State, trusts: Mapping[int, float], free: Bools, rng: np.random.Generator
    ) -> Iterator[Offer]:
        for rule in (rule for rule, trust in trusts.items() if _REFUTED < trust < _TRUSTED):
            items, label = self.dissenting.votes.firing(rule).items, self._labels[rule]
            # An item that another rule would change as well says little about this one.
            others = [one for one in trusts if one != rule and trusts[one] > 0.5 and self._labels[one] == label]
            alone = self._covers[others].sum(axis=0)[items] == 0
            changed = items[alone & free[items, label] & (state.unruled[items].argmax(axis=1) != label)]
            if len(changed):
                yield Offer(np.inf, state.task.question(int(rng.choice(changed))))

    def _trusts(self, heard: Observations) -> dict[int, float]:
        """Return, for each rule that got a yes, the chance that it deserves it."""
        verdicts, said = self._verdicts(heard), self._said(heard)
        passed = np.flatnonzero(verdicts > 0).tolist()
        return {rule: float(expit(verdicts[rule] + self._borne_out(rule, said))) for rule in passed}

    def _free(self, state: State) -> Bools:
        """Return items by classes, false where an upheld rule for class 0 would overrule a vote for that class."""
        free = np.ones(state.probabilities.shape, bool)
        for rule in map(self._numbers.__getitem__, state.heard.upheld):
            free[self.dissenting.votes.firing(rule).items, 1:] &= self._labels[rule] != 0
        return free

    def _over(self, values: Floats | Bools) -> Floats:
        """Sum, for each rule, the ``values`` of the items that it covers, in the column of its label."""
        return np.asarray((self._covers @ values.astype(np.float32))[np.arange(len(self._labels)), self._labels])

    def _verdicts(self, heard: Observations) -> Floats:
        """Return the log odds that answers about the rules themselves give each."""
        odds = np.zeros(len(self._labels))
        for answer in heard.on_rules:
            if answer.rule in self._numbers:
                odds[self._numbers[answer.rule]] += logit(np.clip(answer.error, 0.005, 0.5)) * (-1 if answer.yes else 1)
        return odds

    def _borne_out(self, rule: int, said: Floats) -> float:
        """Return the log odds of a rule, apart from the answers about it. The more it would change, the less likely.

        Most questions are about doubtful items, where even a bad rule is often right. So an answer counts only as far
        as the models were set against the rule there, beside the other items that it would change.
        """
        items, label = self.dissenting.votes.firing(rule).items, self._labels[rule]
        chances, said = self.initial.probabilities[items, label], said[items, label]
        disputed, answered = np.sort(chances[self.initial.decisions[items] != label]), np.flatnonzero(said)
        rank = np.add(*(np.searchsorted(disputed, chances[answered], side) for side in ("left", "right")))
        weights = np.clip(2 - rank / max(len(disputed), 1), _LEAST_TELLING, 1)
        prior = logit(_USUALLY_VALID) - _PER_SIZE * np.log(max(len(disputed) / _USUAL_SIZE, 1))
        return float(prior + said[answered] @ weights)

    def _said(self, heard: Observations) -> Floats:
        """Return items by classes: the log odds that its answer gives a rule for that class, unless one vetoes it."""
        said = np.zeros((self.dissenting.votes.n_items, heard.n_classes), np.float32)
        for answer in heard.on_items:
            said[answer.item] = np.log((1 - _RIGHT_IF_VALID) / (1 - _RIGHT_IF_NOT))
            said[answer.item, answer.label] = np.log(_RIGHT_IF_VALID / _RIGHT_IF_NOT)
        for veto in np.flatnonzero((self._verdicts(heard) > 0) & (self._labels == 0)).tolist():
            said[self.dissenting.votes.firing(veto).items, 1:] = 0
        return said

    def _refusals(self, heard: Observations) -> Floats:
        """Return the log odds against the rules that cover most of the examples of one that was turned down."""
        odds = np.zeros(len(self._labels))
        for answer in heard.on_rules:
            if answer.rule in self._numbers and not answer.yes:
                share = self._covers[:, list(answer.examples)].sum(axis=1) / len(answer.examples)
                odds += (self._labels == answer.label) * np.log1p(-0.95 * share**2)
        return odds

    def _passing(self, heard: Observations) -> Floats:
        """Return, for each rule, the share of those with its label that pass in this table."""
        said = np.zeros((heard.n_classes, 2)) + _PRIOR_QUESTIONS * np.array([1 - _USUALLY_VALID, _USUALLY_VALID])
        for answer in heard.on_rules:
            said[answer.label, int(answer.yes)] += answer.rule in self._numbers
        return np.asarray(said[:, 1] / said.sum(axis=1))[self._labels]

    @cached_property
    def _confidence(self) -> Floats:
        return np.nan_to_num(self.dissenting.votes.precision(judge(self.initial)))

    @cached_property
    def _covers(self) -> sparse.csr_array:
        return sparse.csr_array(self.dissenting.votes.matrix.T > 0, dtype=np.float32)

    @cached_property
    def _labels(self) -> Ints:
        return np.array([rule.label for rule in self.dissenting.rules], int)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {rule.name: at for at, rule in enumerate(self.dissenting.rules)}


def _hedged(chances: Floats) -> Floats:
    return np.asarray(logit(chances.clip(0.003, 0.997)))
