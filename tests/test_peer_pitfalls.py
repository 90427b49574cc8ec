"""Small inputs on which other tools for matching and weak supervision have crashed or given a wrong answer.

The 25 cases are numbered. Case 18, a model loaded in a fresh interpreter, is in tests/storage.
"""

import os
import pickle
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score
from snorkel.labeling import LabelingFunction

import lfkit
from lfkit import InputError, LfkitWarning
from lfkit.interop.snorkel import LabelModel, PandasLFApplier

NAMES = pd.DataFrame({"id": [*"abcd"], "name": ["Ada Byron", "Alan Turing", "Grace Hopper", "Edsger Dijkstra"]})

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")  # a logarithm of 0, or a division by it


def pairs(frame):
    return frame[["left_id", "right_id"]].to_numpy().tolist()


def clusters(table, **options):
    return lfkit.dedupe(table, **options)["cluster"].tolist()


def fitted(matrix, **options):
    model = LabelModel()
    model.fit(matrix, **options)
    return model


@lfkit.rule(lfkit.MATCH)
def same_note(pair):
    return pair.equal("note")


@lfkit.labeling_function()
def short_note(x):
    return lfkit.NON_MATCH if len(x.left_note) < 3 else lfkit.ABSTAIN


# Empty tables and missing values


@pytest.mark.parametrize("sizes", [(4, 0), (0, 4), (0, 0)])
def test_01_nothing_matches_an_empty_table(sizes):
    matcher = lfkit.Matcher().fit(NAMES[: sizes[0]], NAMES[: sizes[1]])
    assert matcher.matches_.columns.tolist() == ["left_id", "right_id", "probability"]
    assert matcher.matches_.empty
    assert len(matcher.entities()) == sum(sizes)


@pytest.mark.parametrize("size", [0, 2, 4])
def test_02_without_matches_each_record_is_a_cluster(size):
    assert clusters(NAMES[:size]) == list(range(size))


def test_03_a_key_that_nobody_shares_is_named():
    with pytest.raises(InputError, match="blocking by 'name' gives no pairs"):
        lfkit.dedupe(NAMES, blocking="name")


def test_04_rules_abstain_on_a_column_without_values():
    with pytest.warns(LfkitWarning) as caught:
        matcher = lfkit.Matcher(same_note).fit(NAMES.assign(note=None), NAMES.assign(note=None))
    assert sum(str(warning.message).endswith("blank in every record: note") for warning in caught) == 1
    assert matcher.pairs_frame()["similarity_note"].isna().all()
    assert matcher.rule_summary()["coverage"].iloc[0] == 0
    assert pairs(matcher.matches_) == [[id, id] for id in "abcd"]


def test_05_columns_without_values_are_reported():
    blank = pd.DataFrame({"name": ["", " ", None], "city": [None, "", np.nan]})
    with pytest.warns(LfkitWarning, match="blank in every record: name, city"):
        assert clusters(blank) == [0, 1, 2]


def test_06_two_empty_strings_have_no_similarity():
    table = NAMES.assign(note=["", "", "tea", "tea"])
    frame = lfkit.Matcher(blocking="name").fit(table, table).pairs_frame().sort_values("left_id")
    np.testing.assert_allclose(frame["similarity_note"], [np.nan, np.nan, 1, 1], atol=1e-3)


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        *[("text", "green tea"), ("name", "Ann"), ("code", "A7"), ("number", "7")],
        *[("date", "1999-10-30"), ("list", "a; b"), ("place", "48.86, 2.35")],
    ],
)
def test_07_a_blank_neither_agrees_nor_differs_in_any_kind(kind, value):
    left, right = NAMES.assign(note=["", None, value, value]), NAMES.assign(note=["", value, " ", value])
    frame = lfkit.Matcher(blocking="name", kinds={"note": kind}).fit(left, right).pairs_frame().sort_values("left_id")
    np.testing.assert_allclose(frame["similarity_note"], [np.nan, np.nan, np.nan, 1], atol=1e-3)


def test_07_blank_keys_form_no_block():
    frame = lfkit.Matcher(blocking="key").fit(pd.DataFrame({"key": [""] * 7 + ["x", "x"]})).pairs_frame()
    assert [sorted(pair) for pair in pairs(frame)] == [[7, 8]]


# Tiny and odd tables


def test_08_a_repeated_id_is_named_and_a_repeated_index_is_harmless():
    twice = pd.concat([NAMES, NAMES[:1]])
    with pytest.raises(InputError, match="'right' repeats the ids 'a'"):
        lfkit.match(NAMES, twice)
    assert clusters(twice.drop(columns="id")) == [0, 1, 2, 3, 0]


def test_09_one_row_is_one_cluster():
    matcher = lfkit.Matcher().fit(NAMES[:1])
    assert (pairs(matcher.matches_), matcher.clusters_.to_numpy().tolist()) == ([], [["a", 0]])


def test_10_five_strings_with_three_values_are_three_clusters():
    assert clusters(pd.DataFrame({"fruit": ["apple", "banana", "apple", "cherry", "Banana"]})) == [0, 1, 0, 2, 1]


def test_10_asking_ends_when_no_question_is_left(tmp_path):
    asked = []

    def say_no(question):
        asked.append(question)
        return False

    matcher = lfkit.Matcher().fit(pd.DataFrame({"name": ["Ann Lee", "Anne Lee", "Ann Leigh"]}))
    matcher.refine(100, say_no, answers=tmp_path / "answers.db", strategy="random")
    assert (len(asked), sorted(matcher.clusters_["cluster"])) == (3, [0, 1, 2])


@pytest.mark.parametrize("size", [1, 2, 4])
def test_11_a_table_matches_itself(size):
    matcher = lfkit.Matcher().fit(NAMES[:size], NAMES[:size])
    assert pairs(matcher.matches_) == [[id, id] for id in "abcd"[:size]]
    assert (matcher.matches_["probability"] > 0.9).all()
    assert matcher.pairs_frame().query("left_id == right_id")["similarity_name"].tolist() == pytest.approx([1] * size)


def test_12_every_script_matches():
    left = ["Müller", "北京大学", "Иван Петров", "René Café", "Straße", "กรุงเทพมหานคร"]
    right = ["MULLER", "北京大学", "иван петров", "Rene\u0301 Cafe\u0301", "STRASSE", "กรุงเทพมหานคร"]
    assert pairs(lfkit.match(pd.DataFrame({"name": left}), pd.DataFrame({"name": right}))) == [[n, n] for n in range(6)]


# Rules and the label model


@pytest.mark.parametrize("rules", [1, 2])
def test_13_one_or_two_rules_are_followed_with_a_warning(rules):
    matrix = np.array([[1, 1], [1, -1], [0, 0], [0, -1]] * 5)[:, :rules]
    with pytest.warns(LfkitWarning, match="accuracies cannot be learned"):
        assert fitted(matrix).predict(matrix).tolist() == [1, 1, 0, 0] * 5


def test_14_a_rule_that_never_fires_has_no_say():
    matrix = np.array([[1, 1, -1], [1, -1, 1], [0, 0, 0], [-1, 0, 1]])
    with_silent = np.column_stack([matrix, [-1] * 4])
    with pytest.warns(LfkitWarning, match=r"\[3\] never vote"):
        model = fitted(with_silent)
    assert np.isnan(model.get_weights()).tolist() == [False, False, False, True]
    np.testing.assert_allclose(model.predict_proba(with_silent), fitted(matrix).predict_proba(matrix), atol=1e-6)


def test_14_rows_without_votes_get_no_label():
    matrix = np.full((5, 3), -1)
    with pytest.warns(LfkitWarning, match=r"\[0, 1, 2\] never vote"):
        assert fitted(matrix).predict(matrix).tolist() == [-1] * 5


@pytest.mark.parametrize("epochs", [100, 500])
def test_15_a_rare_class_needs_no_prior_however_long_the_training(epochs):
    rng = np.random.default_rng(0)
    truth, sides = (rng.random(20_000) < 0.01).astype(int), np.arange(6) % 2
    matrix = np.where(rng.random((20_000, 6)) < np.where(truth[:, None] == sides, 0.8, 0.02), sides, -1)
    model = fitted(matrix, n_epochs=epochs)
    assert model.p[1] == pytest.approx(0.01, rel=0.2)
    assert f1_score(truth, model.predict(matrix) == 1) > 0.9


def test_16_hundreds_of_rules_on_the_same_rows_stay_finite():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=500)
    matrix = truth[:, None] ^ (rng.random((500, 600)) > 0.7)
    np.testing.assert_allclose(fitted(matrix).predict_proba(matrix), np.eye(2)[truth], atol=1e-6)


@pytest.mark.parametrize(("size", "n_jobs"), [(4, 1), pytest.param(5000, 2, marks=pytest.mark.slow)])
def test_17_votes_keep_the_order_of_the_rows(size, n_jobs):
    frame = pd.DataFrame({"n": np.arange(size)}, index=np.arange(size)[::-1])
    matrix = PandasLFApplier([LabelingFunction("n", lambda x: x.n)], n_jobs=n_jobs).apply(frame, False)
    assert matrix[:, 0].tolist() == list(range(size))


def test_19_decorated_rules_pickle_by_name():
    assert pickle.loads(pickle.dumps([same_note, short_note])) == [same_note, short_note]


# Size, chance and degenerate fits


def test_20_a_coarse_key_is_refused_before_pairs_are_built():
    table = pd.DataFrame({"state": "Ohio", "number": np.arange(100_000)})
    with pytest.raises(InputError, match=r"state gives 4,999,950,000 pairs.*100,000 records share 'ohio'"):
        lfkit.dedupe(table, blocking="state")


def test_21_inputs_and_global_random_state_are_untouched():
    left, right, _ = lfkit.datasets.products(200)
    before, state, legacy = left.copy(), random.getstate(), np.random.get_state()[1].copy()  # noqa: NPY002
    lfkit.match(left, right)
    fitted(np.array([[1, 1, 0], [0, 0, 0]]), seed=7)
    pd.testing.assert_frame_equal(left, before)
    assert random.getstate() == state
    np.testing.assert_array_equal(np.random.get_state()[1], legacy)  # noqa: NPY002


def test_21_another_hash_seed_and_one_core_give_the_same_result_and_nothing_heavy_is_loaded():
    script = (
        "import sys, lfkit; print(lfkit.match(*lfkit.datasets.products(400)[:2]).to_csv(), end='');"
        "assert not {'torch', 'gensim', 'ot', 'flask'} & set(sys.modules)"
    )
    limits = {"PYTHONHASHSEED": "7", "LOKY_MAX_CPU_COUNT": "1", "POLARS_MAX_THREADS": "1"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | limits, text=True)
    assert printed == lfkit.match(*lfkit.datasets.products(400)[:2]).to_csv()


def test_22_labels_of_one_class_train_no_forest():
    table = lfkit.datasets.products(150).left
    labels = pd.DataFrame({"left_id": table["id"], "right_id": table["id"], "label": 1})
    with pytest.warns(LfkitWarning, match="no forest was trained"):
        matches = lfkit.match(table, table, labels=labels[:100], blocking=labels)
    assert sorted(pairs(matches)) == sorted(pairs(labels))


@pytest.mark.parametrize("name", ["name", "size", "index", "words", "cluster", "score", "left id", "^.*$", "place"])
def test_23_no_column_name_is_reserved(name):
    table = pd.DataFrame({"key": [7, 8, 9], name: ["Ada Byron", "Alan Turing", "ada byron"], "id": ["p", "q", "p"]})
    matcher = lfkit.Matcher(id="key").fit(table)
    assert matcher.clusters_.to_numpy().tolist() == [[7, 0], [8, 1], [9, 0]]
    assert matcher.result(keep_columns=True).iloc[:, 2].tolist() == table[name].tolist()
    assert matcher.entities().iloc[:, 1].tolist() == ["Ada Byron", "Alan Turing"]


def test_24_left_stays_left_when_the_right_table_is_smaller(tmp_path):
    matcher, asked = lfkit.Matcher().fit(NAMES, pd.DataFrame({"id": [5], "name": ["grace hopper"]})), []
    assert pairs(matcher.matches_) == [["c", 5]]
    matcher.refine(1, asked.append, answers=tmp_path / "answers.db", strategy="random")
    assert [question.card.key for question in asked] == [("c", "5")]


def test_24_sides_count_only_between_two_tables():
    found, truth = pd.DataFrame({"left_id": [1], "right_id": [0]}), pd.DataFrame({"left_id": [0], "right_id": [1]})
    assert lfkit.evaluate(found, truth)["f1"] == 0
    assert lfkit.evaluate(pd.concat([found, truth]), pd.DataFrame({"id": [0, 1], "cluster": 7}))["f1"] == 1


def test_25_a_fit_without_labels_takes_continuous_features():
    records, truth = lfkit.datasets.people(500)
    features = {"both_names": lambda pair: pair.similarity("first_name").data * pair.similarity("last_name").data}
    matcher = lfkit.Matcher(features=features).fit(records)
    assert matcher.pairs_frame()["both_names"].nunique() > 10
    assert lfkit.evaluate(matcher.clusters_, truth)["f1"] > 0.85
