import itertools
import pickle
from collections import namedtuple
from datetime import date, timedelta
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from snorkel.labeling import LabelingFunction

import lfkit
from lfkit.errors import InputError
from lfkit.rules.items import Items
from lfkit.rules.threshold import Threshold, ThresholdRule


def truth(condition):
    return [True if yes else False if no else None for yes, no in zip(condition.true, condition.false, strict=True)]


def items(**columns):
    return Items(columns, len(next(iter(columns.values()))))


def test_logic_agrees_with_pandas_nullable_booleans():
    left, right = zip(*itertools.product([1, 0, None], repeat=2), strict=True)
    both = items(a=left, b=right)
    a, b = both["a"] > 0, both["b"] > 0
    x, y = pd.array(left, "boolean"), pd.array(right, "boolean")
    for ours, theirs in [(a & b, x & y), (a | b, x | y), (~a, ~x), (~(a & ~b), ~(x & ~y))]:
        assert truth(ours) == theirs.to_numpy(object, na_value=None).tolist()


def test_python_and_is_refused():
    with pytest.raises(TypeError, match="write &"):
        bool(items(a=[1])["a"] > 0)


def test_blanks_are_unknown_and_never_agree():
    pairs = items(left_a=["x", "", " ", None, "x"], right_a=["x", "", " ", None, "y"])
    assert truth(pairs.left("a") == pairs.right("a")) == [True, None, None, None, False]
    assert truth(pairs.left("a") != "x") == [False, None, None, None, False]
    assert truth(pairs.left("a").missing()) == [False, True, True, True, False]


def test_text_conditions():
    text = items(a=["A.B", "axb", None])["a"]
    assert truth(text.contains("a.b")) == [True, False, None]
    assert truth(text.contains("a.b", regex=True)) == [True, True, None]
    assert truth(text.isin(["axb"])) == [False, True, None]


def test_arithmetic():
    pairs = items(left_a=["10", "3", "n/a", "0"], right_a=[8, 9, 1, 0])
    assert truth(abs(pairs.left("a") - pairs.right("a")) <= 2) == [True, False, None, True]
    assert truth(pairs.left("a") / pairs.right("a") > 1) == [True, False, None, None]


def test_strength_is_the_way_past_the_threshold_and_averages_over_terms():
    pairs = items(similarity_a=[0.75, 1, 0.25], similarity_b=[1, 1, 1])
    a, b = pairs.similarity("a") > 0.5, pairs.similarity("b") > 0.5
    assert a.strength.tolist() == [0.5, 1, 0.5]
    assert (a & b & b).strength[0] == pytest.approx(2.5 / 3)


def test_equal_and_unequal_leave_a_gap():
    pairs = items(similarity_a=[1, 0.8, 0.1, np.nan], kind_a=["name"] * 4)
    assert truth(pairs.equal("a")) == [True, None, False, None]
    assert truth(pairs.unequal("a")) == [False, None, True, None]
    assert truth(pairs.equal(None)) == [None] * 4


def test_find_by_name_then_by_kind():
    pairs = items(**{"kind_Home Phone": ["code"], "kind_firstName": ["name"], "kind_born": ["date"]})
    assert pairs.find("phone") == "Home Phone"
    assert pairs.find("first_name") == "firstName"
    assert pairs.find("dob", kind="date") == "born"
    assert pairs.find("price", kind="number") is None


def test_a_missing_column_names_the_nearest():
    with pytest.raises(InputError, match=r"'titel'.*title"):
        items(title=["a"])["titel"]


@lfkit.rule(lfkit.MATCH)
def alike(pair):
    """The titles are alike."""
    return pair.similarity("title") >= 0.7


@lfkit.labeling_function(resources={"bound": 3})
def long(x, bound):
    return 1 if len(x.text) > bound else None


@pytest.mark.parametrize("shape", [dict, pd.Series, SimpleNamespace, namedtuple("Row", "similarity_title")])
def test_a_column_rule_reads_any_kind_of_row(shape):
    rows = [{"similarity_title": value} for value in (0.7, 0.6, None, pd.NA)]
    assert [alike(shape(row) if shape is pd.Series else shape(**row)) for row in rows] == [1, -1, -1, -1]


def test_a_float32_column_and_its_rows_fall_on_the_same_side():
    values = np.array([0.7, 0.1], np.float32)
    for rule in (alike, lfkit.rule(1, name="raw")(lambda pair: pair["similarity_title"] >= 0.7)):
        by_row = [place for place, value in enumerate(values.tolist()) if rule({"similarity_title": value}) == 1]
        assert rule.fire(items(similarity_title=values)).items.tolist() == by_row


def test_decorated_rules_are_labeling_functions_that_pickle():
    threshold = ThresholdRule([Threshold("a", "<", 0.5)], 0)
    assert all(isinstance(rule, LabelingFunction) for rule in (alike, long, threshold))
    assert pickle.loads(pickle.dumps(threshold))({"a": 0.2}) == 0
    assert [str(alike), str(threshold)] == ["Match: The titles are alike.", "Non-match: a < 0.5."]
    assert [long(SimpleNamespace(text=text)) for text in ("abcd", "a")] == [1, -1]


@pytest.mark.parametrize("decorator", [lfkit.rule, lfkit.labeling_function])
def test_a_decorator_without_parentheses_is_refused(decorator):
    with pytest.raises(InputError, match="@lfkit"):
        decorator(len)


@pytest.mark.parametrize(
    ("values", "wanted", "expected"),
    [
        (["1999", "2000", None], 1999, [True, False, None]),
        ([1999.0, 2000.0, np.nan], "1999", [True, False, None]),
        (["5.50", "$5.5", "6", "soon"], 5.5, [True, True, False, False]),
        (["31/01/2024", "2024-01-31", "2024-02-01"], date(2024, 1, 31), [True, True, False]),
        (pd.to_datetime(["2024-01-31", "2024-02-01", None]), "2024-01-31", [True, False, None]),
        (pd.to_datetime(["2024-01-31", "2024-02-01"]), date(2024, 1, 31), [True, False]),
        (["true", "FALSE", "1"], True, [True, False, True]),
        (["007", "7"], "7", [False, True]),
        (["9007199254740993", "9007199254740992"], 9007199254740992, [False, True]),
    ],
)
def test_a_value_is_equal_whether_it_is_held_as_text_or_in_its_type(values, wanted, expected):
    both = Items(pd.DataFrame({"a": values, "b": wanted}), len(values))
    assert truth(both["a"] == wanted) == truth(both["a"] == both["b"]) == truth(both["b"] == both["a"]) == expected
    assert truth(both["a"].isin([wanted])) == expected


def test_one_option_is_not_taken_for_its_letters():
    assert truth(items(a=["NY", "N"])["a"].isin("NY")) == [True, False]
    assert truth(items(a=["NY", None])["a"].isin([])) == [False, None]


def test_whole_numbers_beside_a_blank_are_read_without_a_point():
    pairs = items(left_a=np.array([15, 20, np.nan]), right_a=["15", "21", "7"])
    assert truth(pairs.left("a").contains("0")) == [False, True, None]
    assert truth(pairs.left("a").has_word("15")) == [True, False, None]
    assert truth(pairs.shares("a")) == [True, False, None]


def test_a_family_may_be_written_with_capitals():
    assert truth(items(left_a=["Red 8GB"], right_a=["blue 8 gb"]).shares("a", "Red Blue")) == [False]
    assert truth(items(left_a=["Red 8GB"], right_a=["blue 8 gb"]).shares("a", "#GB")) == [True]


def test_durations_count_in_days():
    waits = items(a=pd.Series(pd.to_timedelta([3, 1, None], unit="D")))["a"]
    assert truth(waits > timedelta(days=2)) == truth(waits > 2) == [True, False, None]


def test_lists_are_read_as_their_items():
    pairs = items(left_a=[["Ann Lee", "Bo"], ["Cy"], None], right_a=[["Bo"], ["Di"], ["Ed"]])
    assert truth(pairs.left("a").contains("ann l")) == truth(pairs.left("a").has_word("Bo")) == [True, False, None]
    assert truth(pairs.shares("a")) == [True, False, None]


def test_a_number_and_its_short_unit_are_one_word():
    pairs = items(left_a=["flat, 50 m² 3 rooms", "8 gb 16 gb", "v1.8 gb"], right_a=["50m² 3rooms", "16GB", "8gb"])
    assert truth(pairs.shares("a", "#m² #gb")) == [True, True, None]
    assert truth(pairs.shares("a", "#rooms")) == [None] * 3
