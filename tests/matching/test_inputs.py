"""Small, odd and mistaken input, and results that must not depend on chance."""

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lfkit

NAMES = pd.DataFrame({"id": [*"abcd"], "name": ["Ada Byron", "Alan Turing", "Grace Hopper", "Edsger Dijkstra"]})
quiet = pytest.mark.filterwarnings("ignore::lfkit.LfkitWarning")


def test_a_table_of_ids_alone_has_no_duplicates():
    assert lfkit.dedupe(NAMES[["id"]])["cluster"].tolist() == [0, 1, 2, 3]


def test_thousands_of_identical_rows_are_one_cluster(people):
    table = pd.concat([people.records[:300], people.records.iloc[[300] * 3000]]).drop(columns="id")
    clusters = lfkit.dedupe(table)["cluster"]
    assert clusters[300:].nunique() == 1
    assert clusters.nunique() > 200


def test_one_of_two_identical_rivals_wins():
    right = pd.concat([NAMES, NAMES[:1].assign(id="twin")])
    assert lfkit.match(NAMES, right, partners="1:1")["left_id"].tolist() == [*"abcd"]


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


def test_the_order_of_rows_and_columns_changes_nothing(matcher, deduper, shops, people):
    def shuffled(frame):
        return frame.sample(frac=1, random_state=1).iloc[:, ::-1]

    def ordered(frame):
        return frame.sort_values(frame.columns[0], ignore_index=True)

    matches = lfkit.match(shuffled(shops.left), pl.from_pandas(shuffled(shops.right)))
    pd.testing.assert_frame_equal(ordered(matches), ordered(matcher.matches_))
    pd.testing.assert_frame_equal(ordered(lfkit.dedupe(shuffled(people.records))), ordered(deduper.clusters_))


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
