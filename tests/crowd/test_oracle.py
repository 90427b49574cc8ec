import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lfkit
from lfkit.crowd import Card, ItemQuestion, Oracle, RuleQuestion

ITEMS = [ItemQuestion("Which?", Card((str(n),), ({},)), ("a", "b", "c")) for n in range(2000)]


def always_a(question):
    return "a", "0:3"


def test_gives_the_truth_marked_as_simulated():
    (answer,) = Oracle(always_a).ask(ITEMS[:1])
    assert (answer.key, answer.choice, answer.correction, answer.simulated) == (("item", "0"), "a", "0:3", True)


@pytest.mark.parametrize(
    ("right", "shown", "expected"), [(10, 10, "yes"), (9, 10, "yes"), (8, 10, "no"), (8, 9, "no"), (0, 0, "no")]
)
def test_a_rule_needs_nine_tenths(right, shown, expected):
    oracle = Oracle(lambda item: ("a" if int(item.card.key[0]) < right else "b", None))
    (answer,) = oracle.ask([RuleQuestion("r", "All are a.", "a", tuple(ITEMS[:shown]))])
    assert answer.choice == expected


def test_errs_at_the_given_rate_and_differently_for_each_seed():
    first, second = (list(Oracle(always_a, error=0.2, random_state=seed).ask(ITEMS)) for seed in (0, 1))
    wrong = [answer for answer in first if answer.choice != "a"]
    assert len(wrong) / len(ITEMS) == pytest.approx(0.2, abs=0.03)
    assert {(answer.choice, answer.correction) for answer in wrong} == {("b", None), ("c", None)}
    assert first != second


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.permutations(ITEMS[:20]), st.integers(0, 20))
def test_order_and_resuming_change_nothing(order, cut):
    resumed = [answer for part in (order[:cut], order[cut:]) for answer in Oracle(always_a, error=0.5).ask(part)]
    assert set(resumed) == set(Oracle(always_a, error=0.5).ask(ITEMS[:20]))


def test_refuses_an_error_given_in_percent():
    with pytest.raises(lfkit.InputError, match="got 10"):
        Oracle(always_a, error=10)
