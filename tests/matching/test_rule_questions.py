"""Questions about families of words: what they read, what a yes does, and what takes it back."""

import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lfkit
from lfkit.crowd import RuleQuestion
from lfkit.matching.voting.family_mining import mine_family_rules
from lfkit.rules.apply import apply_rules
from lfkit.rules.export import export_rules
from lfkit.rules.families import Family, FamilyRule
from lfkit.rules.items import Items
from lfkit.rules.keywords import KeywordPairRule
from lfkit.rules.loading import load_rules

OFFERS, PRODUCTS = lfkit.datasets.offers(150)
PERSON = lfkit.MatchOracle(PRODUCTS)
CAPACITY, COLOUR = Family("title", "#gb", "8gb 16gb"), Family("title", "blue red")
TITLES = st.none() | st.lists(st.sampled_from(["8GB", "8 gb", "16gb", "Red", "blue,", "x"]), max_size=3).map(" ".join)


def f1(result):
    return lfkit.evaluate(result, PRODUCTS)["f1"]


@pytest.fixture(scope="module")
def asked(tmp_path_factory):
    log = tmp_path_factory.mktemp("questions") / "answers.db"
    return lfkit.Matcher().fit(OFFERS).refine(8, PERSON, answers=log), log


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(TITLES, TITLES), min_size=1, max_size=6))
def test_family_rules_vote_as_sets_of_words_would(titles):
    def vote(one, other):
        sizes = [set(re.findall(r"(\d+) ?gb", (title or "").lower())) for title in (one, other)]
        colours = [set(re.findall("red|blue", (title or "").lower())) for title in (one, other)]
        differ, agree = all(sizes) and not sizes[0] & sizes[1], sizes[0] & sizes[1] and colours[0] & colours[1]
        return [0 if differ else -1, 1 if agree else -1]

    rules = [FamilyRule([CAPACITY], lfkit.NON_MATCH), FamilyRule([CAPACITY, COLOUR], lfkit.MATCH)]
    pairs, expected = pd.DataFrame(titles, columns=["left_title", "right_title"]), [vote(*pair) for pair in titles]
    assert apply_rules(rules, Items(pairs, len(pairs)), 2).dense().tolist() == expected
    assert [[rule(row) for rule in rules] for _, row in pairs.iterrows()] == expected


def test_aligned_words_become_a_family_unless_a_value_holds_both():
    pairs = [("red cup", "blue cup"), ("blue mug", "green mug"), ("red mug", "red cup")] * 10
    items = Items(pd.DataFrame(pairs, columns=["left_name", "right_name"]), len(pairs))
    aligned = [KeywordPairRule(*pair) for pair in [("blue", "red"), ("cup", "red"), ("blue", "green")]]
    rules = mine_family_rules(items, {"name": True}, pd.Series([0.9] * len(pairs)).to_numpy(), aligned)
    vetoes = [str(rule) for rule in rules if rule.label == lfkit.NON_MATCH]
    assert vetoes == ["Non-match: name has a different word among 'blue', 'green' or 'red'."]


def test_a_rule_question_mends_what_as_many_pair_questions_cannot(asked):
    by_pairs = lfkit.Matcher().fit(OFFERS).refine(8, PERSON, strategy="uncertain")
    assert f1(asked[0].result()) > 0.9 > 0.7 > f1(by_pairs.result())
    summary = (
        asked[0]
        .rule_summary()
        .filter(like="title has a different word among 'black', 'red', 'silver' or 'white'", axis=0)
    )
    assert summary[["label", "origin", "voting"]].to_numpy().tolist() == [["non-match", "mined", True]]


def test_an_upheld_rule_is_replayed_saved_and_applied_to_new_records(asked, tmp_path):
    matcher, log = asked
    replayed = lfkit.Matcher().fit(OFFERS).refine(0, PERSON, answers=log)
    pd.testing.assert_frame_equal(replayed.matches_, matcher.matches_, check_exact=True)
    lfkit.save(matcher, tmp_path / "model")
    assert f1(lfkit.load(tmp_path / "model").predict(OFFERS)) > 0.9


def test_family_rules_are_exported_and_saved_with_their_votes(asked, tmp_path):
    rules = [FamilyRule([CAPACITY], lfkit.NON_MATCH), FamilyRule([CAPACITY, Family("brand", "*")], lfkit.MATCH)]
    export_rules(rules, tmp_path / "rules.py")
    lfkit.save(lfkit.Matcher(rules).fit(OFFERS.head(30)), tmp_path / "model")
    votes = apply_rules(rules, items := asked[0].task_.items, 2).dense()
    assert (votes >= 0).any(axis=0).all()
    for again in (load_rules(tmp_path / "rules.py"), lfkit.load(tmp_path / "model").rules):
        assert list(map(str, again)) == list(map(str, rules))
        assert (apply_rules(again, items, 2).dense() == votes).all()


@pytest.mark.slow
def test_pairs_refute_a_rule_that_was_accepted_by_mistake():
    mistaken = []

    def slipping(question):
        is_right = next(PERSON.ask([question])).choice == "yes"
        if isinstance(question, RuleQuestion) and question.claim == "no" and not is_right and not mistaken:
            mistaken.append(question.name)
            return True
        return is_right

    matcher = lfkit.Matcher().fit(OFFERS).refine(30, slipping)
    assert mistaken[0] not in matcher.rule_summary().index
    assert f1(matcher.result()) > 0.95


@pytest.mark.slow
def test_a_yes_to_every_match_rule_does_not_merge_the_catalogue():
    def agreeable(question):
        is_match_rule = isinstance(question, RuleQuestion) and question.claim == "yes"
        return is_match_rule or next(PERSON.ask([question])).choice == "yes"

    matcher = lfkit.Matcher().fit(OFFERS)
    before = f1(matcher.result())
    assert f1(matcher.refine(40, agreeable).result()) > before
