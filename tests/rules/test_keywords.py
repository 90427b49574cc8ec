import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from snorkel.labeling import PandasLFApplier

from lfkit import ABSTAIN, MATCH, NON_MATCH
from lfkit.rules.apply import apply_rules
from lfkit.rules.items import Items
from lfkit.rules.keywords import KeywordPairRule, KeywordRule

WORDS = ["a", "ab", "é", ".*"]
TEXTS = st.none() | st.lists(st.sampled_from(WORDS), max_size=4).map(" ".join)


def by_definition(rule, left, right):
    left, right = (set((text or "").split()) for text in (left, right))
    fires = any(a in left - right and b in right - left for a, b in itertools.permutations([rule.first, rule.second]))
    return rule.label if fires else ABSTAIN


@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=6), st.sampled_from(["category", object]))
@settings(derandomize=True, max_examples=30, deadline=None)
def test_every_way_of_applying_follows_the_definition(pairs, dtype):
    rules = [KeywordPairRule(*words) for words in itertools.combinations(WORDS, 2)] + [
        KeywordPairRule("ab", "a", MATCH)
    ]
    frame = pd.DataFrame(pairs, columns=["left_words", "right_words"], dtype=dtype)
    expected = np.array([[by_definition(rule, *pair) for rule in rules] for pair in pairs])
    items = Items(frame, len(frame))
    assert (apply_rules(rules, items).dense() == expected).all()
    assert (PandasLFApplier(rules).apply(frame, progress_bar=False) == expected).all()
    assert [rule.fire(items).items.tolist() for rule in rules] == [np.flatnonzero(v >= 0).tolist() for v in expected.T]


def test_many_rules_keep_their_order():
    pairs = list(itertools.combinations(map(str, range(40)), 2))
    frame = pd.DataFrame(pairs, columns=["left_words", "right_words"], dtype="category")
    votes = apply_rules([KeywordPairRule(*pair) for pair in pairs], Items(frame, len(frame)))
    assert (votes.dense() == np.where(np.eye(len(pairs)), NON_MATCH, ABSTAIN)).all()


def test_no_items():
    assert apply_rules([KeywordPairRule("a", "b")], Items({"left_words": [], "right_words": []}, 0)).matrix.nnz == 0


@pytest.mark.parametrize(("right", "vote"), [("apple pc", NON_MATCH), ("apple sony", ABSTAIN), ("pineapple", ABSTAIN)])
def test_a_pickled_rule_votes(right, vote):
    rule = pickle.loads(pickle.dumps(KeywordPairRule("sony", "apple")))
    assert rule({"left_words": "sony pc", "right_words": right}) == vote


def test_keyword_rules_vote_together_as_each_does_alone():
    texts = ["Check-out now", "checkout", None, "İSTANBUL'da", "ıstanbul", "STRAẞE 1", "ΟΔΟΣ", "check  out", "checkout"]
    rules = [KeywordRule("text", phrase, 1) for phrase in ("check out", "istanbul", "straße", "οδος", "absent")]
    votes = apply_rules(rules, Items({"text": texts}, len(texts))).dense()
    assert votes.tolist() == [[rule({"text": text}) for rule in rules] for text in texts]
    assert (votes == 1).sum(axis=0).tolist() == [2, 2, 1, 1, 0]
