import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lfkit import InputError
from lfkit.learning.crowdgame import CrowdGame
from lfkit.rules.votes import Votes


class Person:
    """Accepts every rule but those in ``bad``, knows every item, and leaves after ``patience`` answers."""

    def __init__(self, truth, bad=(), patience=1000):
        self.truth, self.bad, self.patience, self.asked = truth, bad, patience, []

    def validate(self, rules):
        return self.answer("rule", rules, [rule not in self.bad for rule in rules])

    def check(self, items):
        return self.answer("item", items, [self.truth[item] for item in items])

    def answer(self, kind, questions, answers):
        assert len(self.asked) <= self.patience, "asked again after stopping"
        answers = answers[: self.patience - len(self.asked)]
        self.asked += [(kind, question) for question in questions]
        return answers


def play(dense, confidence, budget, person, **options):
    return CrowdGame(**options).play(Votes.of_dense(dense, 2), confidence, budget, person.validate, person.check)


def blocks(labels):
    """One rule for each label, each with ten items of its own."""
    return np.where(np.repeat(np.eye(len(labels)), 10, axis=0), labels, -1), np.repeat(labels, 10)


def test_the_papers_worked_example():
    # Figures 2 and 4 of Fan and Li, which count from 1. Weak priors let one counter-example refute a rule.
    dense = np.full((10, 4), -1)
    for rule, items in enumerate([(1, 2, 3), (2, 4), (1, 5, 6, 7), (1, 4, 5, 9)]):
        dense[np.array(items) - 1, rule] = 0
    person = Person([int(item in (5, 7, 9)) for item in range(1, 11)])
    game = play(dense, [0.95] * 4, 4, person, batch=1, prior_strength=2, validation_strength=2)
    assert [(kind, index + 1) for kind, index in person.asked] == [("rule", 3), ("item", 5), ("rule", 1), ("item", 1)]
    assert game.kept_.tolist() == [0]
    assert game.confidence_ == pytest.approx([4.9 / 5, 0.95, 4.9 / 6, 2.9 / 4])
    assert game.labels_.tolist() == [0, -1, -1, -1, 1, -1, -1, -1, -1, -1]


def test_each_label_has_half_of_the_budget():
    dense, truth = blocks([0] * 20 + [1] * 20)
    person = Person(truth)
    play(dense, [0.99] * 20 + [0.9] * 20, 32, person)
    labels = [index >= 20 if kind == "rule" else truth[index] for kind, index in person.asked]
    assert np.bincount(labels).tolist() == [16, 16]


def test_a_label_with_nothing_to_ask_passes_on_its_budget():
    dense, truth = blocks([0] * 20 + [1])
    person = Person(truth)
    play(dense, [0.99] * 20 + [0.5], 30, person)
    assert len(person.asked) == 30
    assert ("rule", 20) not in person.asked


def test_a_batch_avoids_repeated_rules_and_spreads_its_checks():
    dense, truth = blocks([0, 0])
    person = Person(truth)
    play(dense[:, [0, 0, 1]], [0.95] * 3, 4, person, batch=2)
    assert person.asked == [("rule", 0), ("rule", 2), ("item", 0), ("item", 10)]


def test_a_rejected_rule_is_not_kept():
    dense, truth = blocks([0, 0])
    assert play(dense, [0.99, 0.99], 10, Person(truth, bad=[0]), prior_strength=1000).kept_.tolist() == [1]


def test_unsure_answers_change_nothing():
    def unsure(questions):
        return [None] * len(questions)

    votes = Votes.of_dense(blocks([0, 0])[0], 2)
    assert CrowdGame().play(votes, [0.95, 0.9], 10, unsure, unsure).confidence_ == pytest.approx([0.95, 0.9])


def test_answers_given_before_the_person_stops_count():
    dense, truth = blocks([0] * 6 + [1])
    assert play(dense, [0.95] * 7, 50, Person(truth, patience=2)).kept_.tolist() == [0, 1]


def test_one_confidence_for_each_rule():
    with pytest.raises(InputError, match="2 rules; got 1"):
        play(blocks([0, 1])[0], [0.9], 5, Person([]))


@given(st.integers(0, 1000), st.integers(0, 60), st.integers(0, 8), st.integers(1, 6))
@settings(derandomize=True, max_examples=40, deadline=None)
def test_stays_in_budget_and_asks_nothing_twice(seed, budget, n_rules, batch):
    rng = np.random.default_rng(seed)
    dense = np.where(rng.random((12, n_rules)) < 0.3, rng.integers(2, size=n_rules), -1)
    person = Person(rng.integers(2, size=12), bad=[0])
    game = play(dense, rng.uniform(0.85, 1, n_rules), budget, person, batch=batch)
    assert len(set(person.asked)) == len(person.asked) <= budget
    assert all(("rule", rule) in person.asked and game.confidence_[rule] >= 0.8 / 0.9 for rule in game.kept_)
