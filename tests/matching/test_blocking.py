import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lfkit

keys = st.lists(st.tuples(st.sampled_from(["a", "b", None]), st.sampled_from(["x", "y", ""])), max_size=8)


def candidates(*tables, blocking):
    frame = lfkit.Matcher(blocking=blocking).fit(*tables).pairs_frame()
    return sorted(zip(frame["left_id"], frame["right_id"], strict=True))


@settings(max_examples=15, derandomize=True, deadline=None)
@given(keys, keys)
def test_a_key_gives_the_pairs_of_a_join_and_blanks_form_no_block(left, right):
    tables = [pd.DataFrame([("a", "x"), *rows], columns=["k", "m"]) for rows in (left, right)]
    joined = pd.merge(*(table.replace("", None).dropna().reset_index() for table in tables), on=["k", "m"])
    assert candidates(*tables, blocking=("k", "m")) == sorted(zip(joined["index_x"], joined["index_y"], strict=True))


def test_several_keys_give_each_pair_once():
    table = pd.DataFrame({"k": [*"aabc"], "m": [*"xxxy"]})
    assert [tuple(sorted(pair)) for pair in candidates(table, blocking=["k", "m"])] == [(0, 1), (0, 2), (1, 2)]


def test_a_key_that_nobody_shares_is_named():
    with pytest.raises(lfkit.InputError, match="blocking by 'k' gives no pairs"):
        lfkit.dedupe(pd.DataFrame({"k": [*"abc"]}), blocking="k")


def test_a_coarse_key_is_refused_before_pairs_are_built():
    table = pd.DataFrame({"state": "Ohio", "number": np.arange(100_000)})
    with pytest.raises(lfkit.InputError, match=r"state gives 4,999,950,000 pairs.*100,000 records share 'ohio'"):
        lfkit.dedupe(table, blocking="state")
