from itertools import combinations

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lfkit import InputError
from lfkit.matching.evaluation import evaluate


def pairs(rows, *more):
    return pd.DataFrame(rows, columns=["left_id", "right_id", *more])


def clusters(labels):
    return pl.DataFrame({"id": range(len(labels)), "cluster": labels})


def listed(labels):
    return [(a, b) for a, b in combinations(range(len(labels)), 2) if labels[a] == labels[b] is not None]


labelings = st.lists(st.none() | st.integers(0, 2), max_size=8)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(labelings, labelings)
def test_every_layout_agrees_with_counting_pairs(found, true):
    correct, predicted, wanted = len(set(listed(found)) & set(listed(true))), len(listed(found)), len(listed(true))
    expected = {
        "precision": correct / max(predicted, 1),
        "recall": correct / max(wanted, 1),
        "f1": 2 * correct / max(predicted + wanted, 1),
        "predicted_pairs": predicted,
        "true_pairs": wanted,
    }
    for result in clusters(found), pairs(listed(found)):
        for truth in clusters(true), pairs(listed(true)):
            assert evaluate(result, truth) == expected


def test_ids_are_text_and_labels_select(tmp_path):
    (tmp_path / "truth.csv").write_text("Left_ID,Right_ID,Label\n1,2,1\n01,3,yes\n4,5,0\n")
    scores = evaluate(pairs([(1, 2.0), (1, 2.0), (1, 3.0), (4, 5.0)]), tmp_path / "truth.csv")
    assert (scores["precision"], scores["recall"]) == (1 / 3, 1 / 2)


def test_a_huge_cluster_is_counted_not_listed():
    everyone = clusters([0] * 100_000)
    assert evaluate(everyone, everyone)["true_pairs"] == 4_999_950_000


def test_an_empty_json_lines_file_holds_no_pairs(tmp_path):
    (tmp_path / "result.jsonl").touch()
    assert evaluate(tmp_path / "result.jsonl", pairs([(0, 1)]))["predicted_pairs"] == 0


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        (pd.DataFrame({"a": [1]}), "truth needs the columns"),
        (pairs([(1, None)]), "blank id"),
        (pairs([(1, 2, "perhaps")], "label"), "'perhaps'"),
        (pd.DataFrame({"id": [1, 1], "cluster": [1, 2]}), "'truth' repeats the ids '1'"),
    ],
)
def test_a_bad_truth(truth, message):
    with pytest.raises(InputError, match=message):
        evaluate(pairs([(1, 2)]), truth)
