import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lfkit import InputError
from lfkit.learning.confidence import MAX_SHARE_LOST, select_rules, select_sparingly
from lfkit.rules.votes import Votes


def votes_of(size, *rules):
    dense = np.full((size, len(rules)), -1)
    for column, (label, items) in enumerate(rules):
        dense[list(items), column] = label
    return Votes.of_dense(dense, 2)


def test_with_certain_classes_confidence_is_a_plain_count():
    votes = Votes.of_dense(np.array([[0, 1, -1], [0, 2, -1], [0, 2, -1], [-1, 0, -1]]), 3)
    truth = np.eye(3)[[0, 1, 2, 1]]
    assert votes.precision(truth) == pytest.approx([1 / 3, 1 / 4, np.nan], nan_ok=True)


def test_a_precise_rule_that_loses_the_rare_class_is_dropped():
    truth = np.eye(2)[[1] * 10 + [0] * 1990]
    votes = votes_of(2000, (0, range(5, 2000)), (0, range(10, 1500)))
    assert votes.precision(truth)[0] > 0.99
    assert select_rules(votes, truth).tolist() == [1]


def test_small_losses_count_together():
    truth = np.eye(2)[[1] * 120 + [0] * 1000]
    votes = votes_of(1120, *((0, [rule, *range(120 + 200 * rule, 320 + 200 * rule)]) for rule in range(5)))
    assert len(select_rules(votes, truth)) == 2


def test_repeated_and_imprecise_rules_are_dropped():
    truth = np.eye(2)[[1] * 20 + [0] * 80]
    votes = votes_of(100, (1, range(10)), (1, range(15)), (1, range(15)), (1, range(12, 20)), (1, range(30)), (0, []))
    assert select_rules(votes, truth).tolist() == [1, 3]
    assert select_rules(votes, truth, gamma=0.45).tolist() == [4]


def test_no_rules_and_no_rare_items():
    assert select_rules(votes_of(3), np.eye(2)[[0, 0, 1]]).tolist() == []
    assert select_rules(votes_of(3, (0, [0, 1]), (1, [2])), np.eye(2)[[0, 0, 0]]).tolist() == [0]


def test_gamma_is_checked():
    with pytest.raises(InputError, match="got 1"):
        select_rules(votes_of(1), np.eye(2)[[0]], gamma=1)


@given(st.integers(0, 10**6))
@settings(derandomize=True, max_examples=20, deadline=None)
def test_kept_rules_stay_within_the_allowed_loss(seed):
    rng = np.random.default_rng(seed)
    truth = rng.choice(3, 2000, p=[0.8, 0.1, 0.1])
    said = np.where(rng.random((2000, 40)) < 0.97, truth[:, None], rng.integers(3, size=(2000, 40)))
    dense = np.where(rng.random((2000, 40)) < 0.1, said, -1)
    kept = select_rules(Votes.of_dense(dense, 3), np.eye(3)[truth])
    covered = (dense[:, kept] == 0).any(axis=1)
    assert covered[truth == 0].mean() > 0.5
    assert max(covered[truth == 1].mean(), covered[truth == 2].mean()) <= MAX_SHARE_LOST


def test_sparing_rules_for_class_1_need_only_add_more_right_votes_than_wrong():
    truth = np.eye(2)[[1] * 100 + [0] * 100]
    votes = votes_of(200, (1, range(90)), (1, range(20, 105)), (1, range(95, 120)))
    assert select_sparingly(votes, truth).tolist() == [0, 1]


def test_sparing_limits_the_losses_of_class_1_even_where_it_is_the_commoner():
    truth = np.eye(2)[[1] * 1000 + [0] * 500]
    votes = votes_of(1500, (0, range(960, 1500)), (0, range(990, 1400)))
    assert select_sparingly(votes, truth).tolist() == [1]
