import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lfkit.schema import pair_columns


def people(seed, size=300):
    """Different people from the same population, for each seed."""
    rng = np.random.default_rng(seed)
    words = ["".join(letters) for letters in np.random.default_rng(0).choice(list("abdeiklmnorstu"), (150, 6))]
    return pl.DataFrame(
        {
            "given_name": rng.choice(words[:50], size),
            "surname": rng.choice(words[50:100], size),
            "brand": rng.choice(words[100:], size),
            "date_of_birth": (np.datetime64("1950-01-01") + rng.integers(0, 15_000, size)).astype(str),
        }
    )


@pytest.mark.parametrize(
    "names",
    [["fname", "LastName", "manufacturer", "dob"], ["col1", "col2", "col3", "col4"], ["ex", "why", "zed", "oh"]],
)
def test_renamed_columns_are_paired_in_any_order(names):
    left = people(1)
    renamed = dict(zip(left.columns, names, strict=True))
    assert pair_columns(left, people(2).rename(renamed).select(names[::-1])) == renamed


def test_dates_are_compared_across_formats():
    left = people(1).select(col1="date_of_birth")
    right = left.select(col2=pl.col("col1").str.to_date().dt.strftime("%d %b %Y"))
    assert pair_columns(left, right) == {"col1": "col2"}


def test_columns_without_a_partner_stay_apart():
    assert pair_columns(people(1).select(col1="surname"), people(2).select(col2="given_name", col3="brand")) == {}


def test_two_equally_good_partners_give_no_pair():
    assert pair_columns(people(1).select(col1="surname"), people(2).select(col2="surname", col3="surname")) == {}


def test_a_shared_name_is_neither_returned_nor_taken():
    left = people(1).with_columns(maiden="surname")
    assert pair_columns(left, people(2).rename({"brand": "maker"})) == {"brand": "maker"}


def test_long_tables_are_sampled_from_end_to_end():
    left = people(1, 12_000).with_columns(pl.when(pl.int_range(pl.len()) > 9000).then("brand")).select(col1="brand")
    assert pair_columns(left, people(2)) == pair_columns(left.reverse(), people(2)) == {"col1": "brand"}


tables = st.dictionaries(
    st.text("ab_1é %", min_size=1, max_size=4),
    st.lists(st.none() | st.text(max_size=6) | st.sampled_from(["1e999", "0", "2020-01-01"]), min_size=3, max_size=3),
    max_size=3,
).map(lambda columns: pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String)))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(tables, tables, st.integers(0, 3))
def test_any_tables_give_one_to_one_pairs_of_unshared_names(left, right, rows):
    pairs = pair_columns(left.head(rows), right.head(rows))
    assert len(set(pairs.values())) == len(pairs)
    assert set(pairs) <= set(left.columns) - set(right.columns)
    assert set(pairs.values()) <= set(right.columns) - set(left.columns)


@pytest.mark.slow
def test_torch_is_not_loaded():
    code = "import sys; from lfkit.schema import pair_columns; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
