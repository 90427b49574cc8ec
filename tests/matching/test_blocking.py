import pandas as pd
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
