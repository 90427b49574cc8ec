from collections import UserDict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from snorkel.labeling import LabelingFunction, LFAnalysis

import lfkit
from lfkit.errors import InputError, RuleError
from lfkit.rules.apply import apply_rules
from lfkit.rules.items import Items
from lfkit.rules.summary import rule_summary
from lfkit.rules.votes import Votes

ITEMS = Items({"id": ["a", "b", "c"], "text": ["buy now", " ", None], "price": [1.5, np.nan, 30]}, 3)
cheap = lfkit.rule(1, name="cheap")(lambda item: item["price"] < 10)
matrices = arrays(int, array_shapes(min_dims=2, max_dims=2, max_side=6), elements=st.integers(-1, 2))


class Plain:
    name = "plain"

    def __call__(self, x):
        return 0 if x["price"] == 30 else -7


class Watched(UserDict):
    def __getitem__(self, name):
        self.fetched = [*getattr(self, "fetched", []), name]
        return super().__getitem__(name)


def test_any_mix_of_rules_keeps_its_order_and_may_repeat():
    blank = LabelingFunction("blank", lambda x: 0 if x.text is None else -1)
    votes = apply_rules([blank, cheap, Plain(), blank], ITEMS)
    assert votes.dense().tolist() == [[-1, 1, -1, -1], [0, -1, -1, 0], [0, -1, 0, 0]]


def test_blanks_are_none_but_features_stay_numbers():
    seen = []
    columns = {"number": [np.nan], "date": [pd.NaT], "text": [""], "big": [2**60 + 1], "feature": np.float32([np.nan])}
    apply_rules([lfkit.labeling_function("look")(lambda x: seen.extend(x.tolist()))], Items(columns, 1))
    assert seen[:4] == [None, None, None, 2**60 + 1]
    assert np.isnan(seen[4])


def test_only_the_columns_read_are_fetched_and_once():
    columns = Watched(a=np.arange(5000), b=np.arange(5000))
    votes = apply_rules([LabelingFunction("odd", lambda x: x.a % 2)], Items(columns, 5000))
    assert votes.dense()[:, 0].tolist() == [0, 1] * 2500
    assert columns.fetched == ["a"]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*tasks")
def test_processes_give_the_same_votes_even_when_a_column_is_first_read_late():
    items = Items({"a": np.arange(7000), "b": np.arange(7000) % 3}, 7000)
    rules = [LabelingFunction("late", lambda x: x.b if x.a > 6000 else x.a % 2)]
    expected = np.where(np.arange(7000) > 6000, np.arange(7000) % 3, np.arange(7000) % 2)
    assert apply_rules(rules, items, 3, n_jobs=2).dense()[:, 0].tolist() == expected.tolist()
    with pytest.raises(RuleError, match=r"'bad' failed on item 5000: ZeroDivisionError"):
        apply_rules([LabelingFunction("bad", lambda x: 0 // (x.a - 5000))], items, n_jobs=2)


def test_no_rules_or_no_items():
    assert apply_rules([], ITEMS).dense().shape == (3, 0)
    assert apply_rules([cheap, Plain()], Items({"price": []}, 0)).dense().shape == (0, 2)


@pytest.mark.parametrize("vote", [None, "1", 0.9, 2, pd.NA, [1], np.inf])
def test_a_non_vote_names_the_rule_and_item(vote):
    with pytest.raises(RuleError, match=r"'odd'.* item 2 \(id c\)"):
        apply_rules([LabelingFunction("odd", lambda x: vote if x.id == "c" else 1)], ITEMS)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (LabelingFunction("low", lambda x: len(x.text.lower()) % 2), r"'low' failed on item 1.*arrives as None"),
        (LabelingFunction("typo", lambda x: x.prise), r"'typo' failed on item 0.*prise"),
        (lfkit.rule(1, name="typo")(lambda item: item["prise"] > 1), r"'typo' failed.*nearest are price"),
        (lfkit.rule(1, name="number")(lambda item: 1), r"'number' failed.*must return a condition"),
        (lfkit.rule(2, name="third")(lambda item: item["price"] > 1), r"'third' votes 2"),
    ],
)
def test_a_failing_rule_is_named(rule, message):
    with pytest.raises(RuleError, match=message):
        apply_rules([cheap, rule], ITEMS)


def test_bare_functions_and_shared_names_are_refused():
    with pytest.raises(InputError, match="'len' is not a rule"):
        apply_rules([len], ITEMS)
    with pytest.raises(InputError, match="two different rules are named 'cheap'"):
        apply_rules([cheap, LabelingFunction("cheap", len)], ITEMS)


@given(matrices)
@settings(derandomize=True, max_examples=25, deadline=None)
def test_votes_round_trip_and_select(matrix):
    votes, rows = Votes.of_dense(matrix, 3), np.array([len(matrix) - 1, 0, 0])
    assert np.array_equal(votes.dense(), matrix)
    assert np.array_equal(votes.of_items(rows).dense(), matrix[rows])


def test_a_label_matrix_is_checked():
    assert Votes.of_dense(np.array([[np.nan, -256, 1]]), 2).dense().tolist() == [[-1, -1, 1]]
    for wrong in ([[256]], [[0.5]], [["1"]], [1]):
        with pytest.raises(InputError):
            Votes.of_dense(np.array(wrong), 2)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@given(matrices)
@settings(derandomize=True, max_examples=25, deadline=None)
def test_summary_agrees_with_snorkel(matrix):
    truth, analysis = np.arange(len(matrix)) % 3, LFAnalysis(matrix)
    names = [f"rule {place}" for place in range(matrix.shape[1])]
    summary = rule_summary(names, Votes.of_dense(matrix, 3), np.eye(3)[truth], "abc")
    labels = [", ".join("abc"[one] for one in cast) or "never fires" for cast in analysis.lf_polarities()]
    assert summary["label"].tolist() == labels
    assert np.allclose(summary["coverage"], analysis.lf_coverages())
    assert np.allclose(summary["overlaps"], analysis.lf_overlaps())
    assert np.allclose(summary["conflicts"], analysis.lf_conflicts())
    assert np.allclose(summary["precision"].fillna(0), analysis.lf_empirical_accuracies(truth))
    assert summary["precision"].isna().tolist() == (matrix < 0).all(axis=0).tolist()
