import random

import numpy as np
import pytest
import torch
from snorkel.labeling import model as snorkel

from lfkit.errors import InputError
from lfkit.learning.aggregators import MLP, MostConfidentRule, SnorkelAggregator, WeightedMajority, as_aggregator
from lfkit.rules.votes import Votes

MATRIX = np.random.default_rng(0).integers(-1, 3, (200, 4))
VOTES = Votes.of_dense(MATRIX, 3)


def global_state():
    _, keys, position, *_ = np.random.get_state()  # noqa: NPY002
    return random.getstate(), keys.tolist(), position, torch.get_rng_state().tolist()


def test_the_most_confident_rule_decides():
    votes = Votes.of_dense(np.array([[1, 0, 0, -1], [-1, 1, 0, -1], [-1, -1, -1, -1], [-1, -1, -1, 1]]), 2)
    probabilities = MostConfidentRule([0.9, 0.8, 0.8, 0.2]).fit(votes).predict_proba(votes)
    assert probabilities[:, 1] == pytest.approx([0.9, 0.5, 0.5, 0.5])


def test_weighted_majority_is_bayes_rule_for_independent_voters():
    confidences = np.array([0.9, 0.7, 0.6, 0.5])
    chances = [
        np.where(label == MATRIX, confidences, (1 - confidences) / 2).prod(1, where=MATRIX >= 0) for label in range(3)
    ]
    expected = np.transpose(chances / np.sum(chances, axis=0))
    assert np.allclose(WeightedMajority(confidences).fit(VOTES).predict_proba(VOTES), expected)
    assert np.allclose(MLP(confidences).fit(VOTES).predict_proba(VOTES), expected)


def test_confidences_are_counted_on_known_labels():
    votes = Votes.of_dense(np.array([[1, 0, -1]] * 9), 2)
    assert WeightedMajority().fit(votes, np.array([1] * 8 + [-1])).confidences_ == pytest.approx([0.96, 0.16, 0.8])


def test_the_network_learns_what_votes_mean_together_and_repeats_itself():
    labels, before = np.where(MATRIX[:, 0] == MATRIX[:, 1], 2, 0), global_state()
    first, second = (MLP().fit(VOTES, np.where(np.arange(200) < 150, labels, -1)).predict_proba(VOTES) for _ in "12")
    assert np.mean(first.argmax(axis=1)[150:] == labels[150:]) > 0.9
    assert np.array_equal(first, second)
    assert global_state() == before


@pytest.mark.parametrize("kind", [MostConfidentRule, WeightedMajority, MLP])
def test_no_rules_and_wrong_confidences(kind):
    votes = Votes.of_dense(np.empty((2, 0), int), 2)
    assert np.allclose(kind().fit(votes).predict_proba(votes), 0.5)
    with pytest.raises(InputError, match="each of 4 rules"):
        kind([0.5]).fit(VOTES)


def test_snorkels_models_aggregate_and_leave_random_state_alone():
    theirs = snorkel.LabelModel(3, verbose=False)
    theirs.fit(MATRIX, seed=3, n_epochs=10, progress_bar=False)
    random.random(), torch.rand(1)
    before = global_state()
    ours = SnorkelAggregator(snorkel.LabelModel(3, verbose=False), {"seed": 3, "n_epochs": 10}).fit(VOTES)
    assert np.allclose(ours.predict_proba(VOTES), theirs.predict_proba(MATRIX))
    assert global_state() == before
    voter = snorkel.MajorityLabelVoter(3)
    assert np.array_equal(as_aggregator(voter).fit(VOTES).predict_proba(VOTES), voter.predict_proba(MATRIX))
    with pytest.raises(InputError, match="cardinality=2"):
        as_aggregator(snorkel.MajorityLabelVoter()).fit(VOTES)
