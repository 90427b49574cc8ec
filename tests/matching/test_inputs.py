"""Small, odd and mistaken input, and results that must not depend on chance."""

import os
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lfkit

NAMES = pd.DataFrame({"id": [*"abcd"], "name": ["Ada Byron", "Alan Turing", "Grace Hopper", "Edsger Dijkstra"]})
quiet = pytest.mark.filterwarnings("ignore::lfkit.LfkitWarning")


@pytest.mark.parametrize("sizes", [(4, 0), (0, 4), (0, 0)])
def test_nothing_matches_an_empty_table(sizes):
    fitted = lfkit.Matcher().fit(NAMES[: sizes[0]], NAMES[: sizes[1]])
    assert fitted.matches_.columns.tolist() == ["left_id", "right_id", "probability"]
    assert fitted.matches_.empty
    assert len(fitted.entities()) == sum(sizes)


@pytest.mark.parametrize("size", [0, 1, 2, 4])
def test_distinct_records_are_each_a_cluster(size):
    assert lfkit.dedupe(NAMES[:size])["cluster"].tolist() == list(range(size))


@pytest.mark.parametrize("size", [1, 2, 4])
def test_a_table_matches_itself(size):
    matches = lfkit.match(NAMES[:size], NAMES[:size])
    assert matches["left_id"].tolist() == matches["right_id"].tolist() == [*"abcd"][:size]
    assert (matches["probability"] > 0.9).all()


def test_blanks_never_agree():
    blank = pd.DataFrame({"name": ["", " ", None], "city": [None, "", np.nan]})
    with pytest.warns(lfkit.LfkitWarning, match="blank in every record: name, city"):
        assert lfkit.dedupe(blank)["cluster"].tolist() == [0, 1, 2]
    with pytest.warns(lfkit.LfkitWarning, match="note"):
        fitted = lfkit.Matcher().fit(NAMES.assign(note=None), NAMES.assign(note=""))
    assert fitted.pairs_frame()["similarity_note"].isna().all()
    assert len(fitted.matches_) == 4


def test_a_table_of_ids_alone_has_no_duplicates():
    assert lfkit.dedupe(NAMES[["id"]])["cluster"].tolist() == [0, 1, 2, 3]


def test_repeated_strings_are_clustered():
    table = pd.DataFrame({"fruit": ["apple", "banana", "apple", "cherry", "Banana"]})
    assert lfkit.dedupe(table)["cluster"].tolist() == [0, 1, 0, 2, 1]


def test_thousands_of_identical_rows_are_one_cluster(people):
    table = pd.concat([people.records[:300], people.records.iloc[[300] * 3000]]).drop(columns="id")
    clusters = lfkit.dedupe(table)["cluster"]
    assert clusters[300:].nunique() == 1
    assert clusters.nunique() > 200


def test_one_of_two_identical_rivals_wins():
    right = pd.concat([NAMES, NAMES[:1].assign(id="twin")])
    assert lfkit.match(NAMES, right, partners="1:1")["left_id"].tolist() == [*"abcd"]


def test_every_script_matches():
    left = pd.DataFrame({"name": ["Müller", "北京大学", "Иван Петров", "René Café", "Straße", "กรุงเทพมหานคร"]})
    right = pd.DataFrame(
        {"name": ["MULLER", "北京大学", "иван петров", "Rene\u0301 Cafe\u0301", "STRASSE", "กรุงเทพมหานคร"]}
    )
    matches = lfkit.match(left, right)
    assert matches["left_id"].tolist() == matches["right_id"].tolist() == list(range(6))


@pytest.mark.parametrize("name", ["name", "size", "index", "words", "cluster", "score", "left id", "^.*$", "place"])
def test_no_column_name_is_reserved(name):
    table = pd.DataFrame({"key": [7, 8, 9], name: ["Ada Byron", "Alan Turing", "ada byron"], "id": ["p", "q", "p"]})
    fitted = lfkit.Matcher(id="key").fit(table)
    assert fitted.clusters_.to_numpy().tolist() == [[7, 0], [8, 1], [9, 0]]
    assert fitted.result(keep_columns=True).iloc[:, 2].tolist() == table[name].tolist()
    assert fitted.entities().iloc[:, 1].tolist() == ["Ada Byron", "Alan Turing"]


def test_left_stays_left_when_the_right_table_is_smaller():
    matches = lfkit.match(NAMES, pd.DataFrame({"id": [5], "name": ["grace hopper"]}))
    assert matches[["left_id", "right_id"]].to_numpy().tolist() == [["c", 5]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"id": "key"}, "'left' has no column 'key'"),
        ({"id": ["id"] * 3}, "one for each table"),
        ({"kinds": {"nom": "text"}}, "no column 'nom'"),
        ({"kinds": {"name": "prose"}}, "no column kind 'prose'"),
        ({"columns": {"name": "nom"}}, "right table has no column 'nom'"),
        ({"ignore": ["nom"]}, "no column 'nom'"),
        ({"blocking": "zip"}, "no column 'zip'"),
        ({"partners": "2:2"}, "'2:2'"),
        ({"threshold": 50}, "from 0 to 1; got 50"),
        ({"source": "name"}, "for one table"),
        ({"features": {"bad": lambda pair: 1 / 0}}, "'bad' failed"),
    ],
)
def test_a_mistaken_option_is_named(options, message):
    with pytest.raises(lfkit.InputError, match=message):
        lfkit.match(NAMES, NAMES, **options)


def test_a_repeated_id_is_named_and_a_repeated_index_is_harmless():
    twice = pd.concat([NAMES, NAMES[:1]])
    with pytest.raises(lfkit.InputError, match="'right' repeats the ids 'a'"):
        lfkit.match(NAMES, twice)
    assert lfkit.dedupe(twice.drop(columns="id"))["cluster"].tolist() == [0, 1, 2, 3, 0]


def test_the_order_of_rows_and_columns_changes_nothing(matcher, deduper, shops, people):
    def shuffled(frame):
        return frame.sample(frac=1, random_state=1).iloc[:, ::-1]

    def ordered(frame):
        return frame.sort_values(frame.columns[0], ignore_index=True)

    matches = lfkit.match(shuffled(shops.left), pl.from_pandas(shuffled(shops.right)))
    pd.testing.assert_frame_equal(ordered(matches), ordered(matcher.matches_))
    pd.testing.assert_frame_equal(ordered(lfkit.dedupe(shuffled(people.records))), ordered(deduper.clusters_))


def test_inputs_and_global_random_state_are_untouched(shops):
    left, state, legacy = shops.left.copy(), random.getstate(), np.random.get_state()[1].copy()  # noqa: NPY002
    lfkit.match(left, shops.right)
    pd.testing.assert_frame_equal(left, shops.left)
    assert random.getstate() == state
    np.testing.assert_array_equal(np.random.get_state()[1], legacy)  # noqa: NPY002


def test_another_process_with_one_core_gives_the_same_result_and_loads_nothing_heavy(matcher):
    script = (
        "import sys, lfkit; print(lfkit.match(*lfkit.datasets.products(400)[:2]).to_csv(), end='');"
        "assert not {'torch', 'gensim', 'ot', 'flask'} & set(sys.modules)"
    )
    limits = {"PYTHONHASHSEED": "7", "LOKY_MAX_CPU_COUNT": "1", "POLARS_MAX_THREADS": "1"}
    assert (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | limits, text=True)
        == matcher.matches_.to_csv()
    )


cells = st.sampled_from(
    [None, "", "-", "Ann", "ann lee", "0", "1e400", "12.5", "1990-01-31", "1.5, 2.5", "a; b", "東京"]
)


@quiet
@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(cells, cells), max_size=8), st.integers(0, 8))
def test_any_small_table_gives_a_valid_result(rows, cut):
    table = pd.DataFrame(rows, columns=["a", "b"], dtype=object)
    assert lfkit.dedupe(table)["id"].tolist() == list(range(len(rows)))
    matches = lfkit.match(table[:cut], table[cut:], partners="1:1")
    assert matches["probability"].between(0, 1).all()
    assert matches["left_id"].is_unique
    assert matches["right_id"].is_unique
