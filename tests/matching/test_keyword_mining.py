import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors

from lfkit import InputError
from lfkit.matching.voting.keyword_mining import mine_keyword_rules
from lfkit.rules.items import Items


def mine(pairs, **options):
    frame = pd.DataFrame(pairs, columns=["left_words", "right_words"], dtype="category")
    return [rule.name for rule in mine_keyword_rules(Items(frame, len(frame)), **options)]


def at_angles(**degrees):
    vectors, angles = KeyedVectors(2), np.radians(list(degrees.values()))
    vectors.add_vectors(list(degrees), np.column_stack([np.cos(angles), np.sin(angles)]))
    return vectors


def random_pairs():
    return [
        [" ".join(map(str, words)) for words in pair]
        for pair in np.random.default_rng(0).integers(30, size=(200, 2, 4))
    ]


def test_alignment_is_the_cheapest_transport_not_the_nearest_word():
    # Both a and b are nearest to x.
    assert mine([("a b", "x y")], vectors=at_angles(a=0, x=20, b=30, y=90), min_count=1) == ["a vs x", "b vs y"]


def test_shared_unknown_and_seldom_aligned_words_give_no_rule():
    pairs = [("sony tv new", "tv sharp")] * 3 + [("sharp", "sony")] * 2 + [("lg", "sony")] * 4
    assert mine(pairs, vectors=at_angles(sony=0, sharp=50, tv=1, lg=9)) == ["sharp vs sony"]


def test_trained_vectors_align_words_that_keep_the_same_company():
    company = [
        f"{kind}{i} " + " ".join(f"near{kind}{j}" for j in range(i, i + 9)) for kind in "abc" for i in range(300)
    ]
    company = [(f"{text[0]}x {text}", f"{text[0]}y {text}") for text in company]
    pairs = [(left, left) for pair in company for left in pair] + [("ax bx cx", "cy ay by")]
    assert mine(pairs, min_count=1) == ["ax vs ay", "bx vs by", "cx vs cy"]


@pytest.mark.parametrize("name", ["vectors.txt", "vectors.bin", "vectors.bin.gz"])
def test_vectors_from_a_file(tmp_path, name):
    at_angles(a=0, x=90, b=80, y=10).save_word2vec_format(str(tmp_path / name), binary="bin" in name)
    assert mine([("a b", "x y")], vectors=tmp_path / name, min_count=1) == ["a vs y", "b vs x"]


@pytest.mark.parametrize("name", ["absent.txt", "notes.txt"])
def test_a_bad_file_is_named(tmp_path, name):
    (tmp_path / "notes.txt").write_text("no vectors here")
    with pytest.raises(InputError, match=name):
        mine([("a", "b")], vectors=str(tmp_path / name))


@pytest.mark.parametrize("pairs", [[], [("", "")], [(None, "a")], [("a", "a")]])
def test_nothing_to_align(pairs):
    assert mine(pairs, min_count=1) == []


@pytest.mark.slow
def test_the_order_of_items_and_the_hash_seed_change_nothing():
    expected = mine(random_pairs(), min_count=2)
    assert len(expected) > 20
    script = f"exec(open({__file__!r}).read()); print(mine(random_pairs()[::-1], min_count=2))"
    environment = os.environ | {"PYTHONHASHSEED": "123"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip() == str(expected)
