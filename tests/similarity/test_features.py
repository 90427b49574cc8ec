import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lfkit
from lfkit.similarity.neighbours import nearest
from lfkit.similarity.text import normalise
from lfkit.similarity.tokens import TokenSets
from lfkit.tables.kinds import find_kind

same = lfkit.rule(1, name="same")(lambda pair: pair.equal("value"))
different = lfkit.rule(0, name="different")(lambda pair: pair.unequal("value"))


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("name", ["Ann", "Mary Jane", "Bob"]),
        ("text", ["A history of the modern world", "Cooking for one or two"]),
        ("code", ["KX-200", "AB12C", "010-00715-30"]),
        ("code", ["02134", "90210", "10001"]),
        ("code", ["ann@example.org", "bob@example.org"]),
        ("number", ["$12.50", "1,200", "7"]),
        ("number", ["1999", "2004"]),
        ("date", ["1990-01-31", "5 May 1975"]),
        ("date", ["19991030", "19510323"]),
        ("list", ["A Lee, B Chan", "C Wu; D Roy; E Fox"]),
        ("place", ["48.85, 2.35", "51.5, -0.12"]),
    ],
)
def test_kinds_are_found_from_the_values(kind, values):
    assert find_kind(pl.Series(values)) == kind


@pytest.mark.parametrize(
    ("kind", "left", "right", "verdict"),
    [
        ("name", "O'Neil", "ONEIL", "same"),
        ("name", "Jon", "John", None),
        ("name", "J", "Jennifer", None),
        ("name", "Ann", "Robert", "different"),
        ("name", "", "", None),
        ("code", "KX-200", "kx200", "same"),
        ("code", "KX-200", "PQ-977", "different"),
        ("number", "$1,200.00", "1200", "same"),
        ("number", "1995", "1996", "different"),
        ("date", "1990-01-31", "Jan 31, 1990", "same"),
        ("date", "1990-01-02", "1990-02-01", None),
        ("date", "1990-01", "1990-01-15", None),
        ("date", "1990-01-31", "1961-07-04", "different"),
        ("list", "A Lee, B Chan", "B Chan; A Lee", "same"),
        ("place", "48.8566, 2.3522", "48.8570, 2.3530", "same"),
        ("place", "48.8566, 2.3522", "33.6609, -95.5555", "different"),
    ],
)
@pytest.mark.filterwarnings("ignore::lfkit.LfkitWarning")
def test_equal_and_unequal_know_the_kind(kind, left, right, verdict):
    tables = (pd.DataFrame({"value": [value]}) for value in (left, right))
    fitted = lfkit.Matcher([same, different], kinds={"value": kind}, blocking=pd.MultiIndex.from_tuples([(0, 0)]))
    row = fitted.fit(*tables).pairs_frame().iloc[0]
    assert [rule.name for rule in (same, different) if rule(row) >= 0] == ([verdict] if verdict else [])


def test_a_table_that_cannot_tell_day_from_month_follows_the_other():
    left, right = pd.DataFrame({"day": ["01/02/2024"]}), pd.DataFrame({"day": ["01/02/2024", "12/30/2024"]})
    assert lfkit.Matcher().fit(left, right).explain(0, 0).features["similarity_day"] == 1


def test_latitude_and_longitude_are_compared_as_one_place():
    table = pd.DataFrame({"name": ["Pole", "Pole"], "Lat": [10.0, 10.09], "Lon": [20.0, 20.0]})
    fitted = lfkit.Matcher().fit(table)
    assert fitted.kinds_ == {"name": "name", "place": "place"}
    assert fitted.explain(0, 1).features["similarity_place"] == pytest.approx(0.5, abs=0.01)  # 10 km


def test_rank_and_margin_follow_the_scores():
    frame = lfkit.Matcher().fit(*lfkit.datasets.products(60)[:2]).pairs_frame()
    for side in ("left", "right"):
        scores = frame.groupby(f"{side}_id")["score"]
        np.testing.assert_allclose(frame[f"rank_on_{side}"], 1 / scores.rank(method="min", ascending=False), rtol=1e-6)
        lead = scores.transform(lambda own: [value - max(own.drop(at), default=0) for at, value in own.items()])
        np.testing.assert_allclose(frame[f"margin_on_{side}"], (lead + 1) / 2, atol=1e-6)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.sets(st.sampled_from(["red", "fox", "7up", "東", "straße", "x"]), min_size=1), min_size=2, max_size=8)
)
def test_cosine_and_neighbours_agree_with_a_plain_computation(texts):
    def weight(words):
        return sum(math.log((len(texts) + 2) / sum(word in text for text in texts)) ** 2 for word in words)

    expected = [weight(texts[0] & text) / math.sqrt(weight(texts[0]) * weight(text)) for text in texts]
    sets = TokenSets.of(pl.Series([" ".join(sorted(text)) for text in texts]), words=True, triples=False)
    np.testing.assert_allclose(
        sets.overlap(np.zeros(len(texts), int), np.arange(len(texts))).cosine, expected, atol=1e-5
    )
    _, found = nearest(sets, range(1), range(1, len(texts)), 1, 1000)
    assert max((expected[at] for at in found), default=0) == pytest.approx(max(expected[1:]), abs=1e-5)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(st.characters(max_codepoint=0x24F, exclude_characters="&")))
def test_normalising_ignores_case_and_outer_space(text):
    plain, loud = normalise(pl.Series([text.lower(), f" {text.upper()}\n"]))
    assert plain == loud
