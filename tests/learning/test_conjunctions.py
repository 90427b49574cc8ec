import numpy as np
import pandas as pd
import pytest

from lfkit.learning.confidence import select_rules
from lfkit.learning.conjunctions import mine_conjunctions
from lfkit.learning.sampling import balanced_sample
from lfkit.rules.apply import apply_rules
from lfkit.rules.items import Items
from lfkit.rules.threshold import ThresholdRule


def corners(size):
    """Class 1 has a and b high, class 2 has a low and a high year; c is noise with gaps."""
    frame = pd.DataFrame(np.random.default_rng(0).random((size, 4), np.float32), columns=["a", "b", "c", "year"])
    frame["year"] = np.floor(1990 + 30 * frame["year"])
    frame.loc[::3, "c"] = np.nan
    truth = ((frame.a >= 0.8) & (frame.b >= 0.7)) + 2 * ((frame.a < 0.2) & (frame.year >= 2012))
    return frame, truth.to_numpy()


def mine(frame, truth, **options):
    return mine_conjunctions(frame.to_numpy(), list(frame), np.eye(3)[truth], **options)


def test_finds_the_rules_that_made_the_classes():
    frame, truth = corners(20_000)
    rules = mine(frame, truth)
    assert len({rule.name for rule in rules}) == len(rules)
    votes = apply_rules(rules, Items(frame, len(frame)), 3)
    assert votes.precision(np.eye(3)[truth]).min() > 0.6
    kept = votes.of_rules(select_rules(votes, np.eye(3)[truth])).dense()
    for label in range(3):
        covered = (kept == label).any(axis=1)
        assert covered[truth == label].mean() > 0.85
        assert (truth[covered] == label).mean() > 0.95


def test_the_limits_hold_for_each_class():
    frame, truth = corners(2000)
    assert [rule.label for rule in mine(frame, truth, max_rules=1)] == [0, 1, 2]
    votes = apply_rules(mine(frame, truth, max_votes=3000), Items(frame, 2000), 3)
    assert 3000 <= votes.for_class(0).sum() < 3000 + 2000


def test_firing_together_equals_firing_alone():
    frame, truth = corners(500)
    rules, items = mine(frame, truth), Items(frame, 500)
    assert {len(rule.thresholds) for rule in rules} == {1, 2}
    for rule, together in zip(rules, ThresholdRule.fire_together(rules, items), strict=True):
        for part, expected in zip(together, rule.fire(items), strict=True):
            np.testing.assert_allclose(part, expected, atol=1e-6)


@pytest.mark.parametrize("features", [np.empty((0, 1)), np.ones((4, 1)), np.full((4, 1), np.nan)])
def test_nothing_to_split_on(features):
    assert mine_conjunctions(features, ["a"], np.eye(2)[np.arange(len(features)) % 2]) == []


@pytest.mark.filterwarnings("error")
def test_one_class_gets_no_rules_for_another():
    rules = mine_conjunctions(np.arange(4.0)[:, None], ["a"], np.eye(2)[[1] * 4])
    assert {rule.label for rule in rules} == {1}


def test_a_sample_is_unbiased_even_if_its_seed_made_the_data():
    truth = (np.random.default_rng(0).random(100_000) < 0.02).astype(int)
    items, weights = balanced_sample(np.eye(2)[truth], 2000, np.random.default_rng(0))
    assert np.bincount(truth[items]) == pytest.approx([1000, 1000], rel=0.1)
    assert np.bincount(truth[items], weights) == pytest.approx(np.bincount(truth), rel=0.1)


def test_the_first_few_rules_complete_one_another():
    frame = pd.DataFrame(np.random.default_rng(0).random((5000, 22), np.float32)).add_prefix("x")
    frame.iloc[:, :20] = frame[["x0"]].to_numpy() + frame.iloc[:, :20].to_numpy() / 100
    truth = ((frame.x0 > 0.5) | (frame.x20 > 0.9) | (frame.x21 > 0.9)).to_numpy(int)
    rules = mine_conjunctions(frame.to_numpy(), list(frame), np.eye(2)[truth], max_rules=3)
    assert {"x20", "x21"} < {rule.name.split()[0] for rule in rules if rule.label == 1}
