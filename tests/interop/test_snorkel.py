import inspect
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from snorkel import labeling
from snorkel.labeling import LabelingFunction
from snorkel.labeling import model as snorkel
from snorkel.preprocess import Preprocessor, preprocessor

import lfkit
from lfkit.errors import InputError
from lfkit.interop.snorkel import LabelModel, PandasLFApplier
from lfkit.rules.apply import apply_rules
from lfkit.rules.items import Items
from lfkit.rules.keywords import KeywordPairRule
from lfkit.rules.threshold import Threshold, ThresholdRule

MIXED = pd.DataFrame(
    {"text": ["a b", None, "", "a b"], "name": list("wxyz"), "n": [1, 2, 3, 1], "f": np.float32([0.7, np.nan, 1, 0.7])},
    index=[3, 2, 1, 1],
)
FRAMES = [
    MIXED,
    MIXED[["n", "f"]],
    MIXED[["f"]],
    MIXED[["text"]],
    MIXED[["n", "f"]].convert_dtypes(),
    MIXED.astype({"name": "category"}).assign(day=pd.to_datetime(["2020-01-01", None] * 2), tags=[[1], [], [2], [3]]),
    pd.DataFrame({"day": pd.to_datetime(["2020-01-01", None])}),
    MIXED.set_index(["name", "n"]),
    pd.DataFrame([[1, "a"], [2, "b"]]),
]
USES = [
    lambda x, key: x[key],
    lambda x, key: getattr(x, str(key), "absent"),
    lambda x, key: (x.get(key), x.get("absent", 5), key in x, "absent" in x, hash(x.name)),
    lambda x, key: (len(x), x.size, list(x), x.dtype, x.index.tolist(), hash(x.name)),
    lambda x, key: (x.to_dict(), x.iloc[0], x[[key]].tolist(), pd.isna(x).tolist(), x.values.tolist()),
    lambda x, key: (dict(x), isinstance(x, pd.Series), repr(x)),
    lambda x, key: (pickle.loads(pickle.dumps(x)).tolist(), x.copy().tolist()),
    lambda x, key: (setattr(x, "extra", 4), x.extra, len(x), x.extra),
]


def both(rules, frame, **options):
    return [kind(rules).apply(frame, False, **options) for kind in (PandasLFApplier, labeling.PandasLFApplier)]


@pytest.mark.parametrize("frame", FRAMES)
def test_rows_behave_as_those_of_pandas(frame):
    for use in USES:
        for key in frame:
            seen = []
            both([LabelingFunction("look", lambda x: seen.append(repr(use(x, key))) or -1)], frame)  # noqa: B023
            assert seen[: len(frame)] == seen[len(frame) :]


class Doubler(Preprocessor):
    def run(self, n):
        return {"twice": 2 * n}


def test_preprocessors_resources_and_memoising():
    calls = []

    @preprocessor(memoize=True)
    def shout(x):
        calls.append(x["name"])
        x.n += 1
        x["loud"] = x["name"].upper()
        return x

    frame = MIXED[["name", "n"]].iloc[[0, 1, 2, 0]]
    rules = [
        LabelingFunction("loud", lambda x, word: int(x.loud == word), {"word": "X"}, [shout]),
        LabelingFunction("more", lambda x: x.twice, pre=[shout, Doubler("doubler")]),
        LabelingFunction("untouched", lambda x: x.n + 10 * ("loud" in x)),
    ]
    ours = PandasLFApplier(rules).apply(frame, False)
    assert calls == ["w", "x", "y"]
    assert apply_rules(rules, Items(frame, 4), 10).dense().tolist() == ours.tolist()
    shout.reset_cache()
    assert ours.tolist() == labeling.PandasLFApplier(rules).apply(frame, False).tolist()


def test_odd_returns_faults_and_empty_frames_follow_snorkel():
    returns = [True, False, np.True_, -5, np.nan, 0.9, 1.9, 7]
    rules = [LabelingFunction(f"r{place}", lambda x, vote: vote, {"vote": vote}) for place, vote in enumerate(returns)]
    rules.append(LabelingFunction("fails", lambda x: len(x.text)))
    rules.append(lfkit.rule(1, name="lost")(lambda item: item["absent"] > 0))
    (ours, our_meta), (theirs, their_meta) = both(rules, MIXED, fault_tolerant=True, return_meta=True)
    assert (ours.tolist(), ours.dtype) == (theirs.tolist(), theirs.dtype)
    assert our_meta.faults == their_meta.faults == {"fails": 1, "lost": 4}
    assert PandasLFApplier(rules[:-1]).apply(MIXED[:0], False).shape == (0, 9)
    with pytest.raises(TypeError, match="'fails', on row 1"):
        PandasLFApplier(rules[:-1]).apply(MIXED, False)
    with pytest.raises(ValueError, match="twice"):
        PandasLFApplier(rules * 2)


@pytest.fixture(scope="module")
def pairs():
    """A flat frame of pairs, every kind of rule, and lfkit's own votes."""
    rng = np.random.default_rng(0)
    similarity = rng.choice(np.float32([0.1, 0.3, 0.7, 0.9, 1, np.nan]), (2, 60))
    columns = {"left_name": rng.choice(["ann", "bob", None], 60), "right_name": rng.choice(["ann", "bob"], 60)}
    columns |= {"similarity_name": similarity[0], "kind_name": ["name"] * 60, "margin": similarity[1]}
    columns |= {f"{side}_words": rng.choice(["red hat", "blue hat", None], 60) for side in ("left", "right")}
    rules = [
        lfkit.rule(1, name="same")(lambda pair: pair.equal(pair.find("name")) | (pair["margin"] >= 0.7)),
        lfkit.rule(0, name="other")(lambda pair: pair.left("name") != pair.right("name")),
        ThresholdRule([Threshold("similarity_name", ">=", 0.7), Threshold("margin", "<", 0.9)], 1),
        lfkit.labeling_function("ann")(lambda x: 1 if str(x.right_name) == "ann" and x.margin > 0.5 else None),
        KeywordPairRule("red", "blue"),
    ]
    items = Items(columns, 60)
    expected = apply_rules(rules, items).dense()
    assert all(len(set(column)) == 2 for column in expected.T)
    return items.frame(), rules, expected


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_rules_run_in_snorkels_appliers_analysis_and_model(pairs):
    frame, rules, expected = pairs
    for matrix in (*both(rules, frame), labeling.LFApplier(rules).apply(list(frame.itertuples()), False)):
        assert np.array_equal(matrix, expected)
    assert labeling.LFAnalysis(expected, rules).lf_summary().index.tolist() == [rule.name for rule in rules]
    model = snorkel.LabelModel(verbose=False)
    model.fit(expected, seed=0, progress_bar=False)
    voted_for, voted_against = model.predict_proba(np.array([[1, -1, 1, 1, -1], [-1, 0, -1, -1, 0]]))[:, 1]
    assert voted_for > voted_against


@pytest.mark.slow
def test_rules_run_in_dask(pairs):
    import dask.dataframe
    from snorkel.labeling.apply.dask import DaskLFApplier, PandasParallelLFApplier

    frame, rules, expected = pairs
    # Dask first tries the rules on rows that it makes up, with "a" for every text.
    assert np.array_equal(DaskLFApplier(rules).apply(dask.dataframe.from_pandas(frame, npartitions=2)), expected)
    assert np.array_equal(PandasParallelLFApplier(rules).apply(frame, n_parallel=2), expected)


@pytest.mark.slow
def test_rules_run_in_spark(pairs, monkeypatch):
    from pyspark.sql import Row, SparkSession
    from snorkel.labeling.apply.spark import SparkLFApplier

    frame, rules, expected = pairs
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    with SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate() as spark:
        records = (
            frame.astype(object).where(frame.notna() | (frame.dtypes == np.float32).to_numpy(), None).to_dict("records")
        )
        rows = spark.createDataFrame([Row(**record) for record in records]).rdd
        assert np.array_equal(SparkLFApplier(rules).apply(rows), expected)


@pytest.fixture(scope="module")
def labelled():
    rng = np.random.default_rng(0)
    truth = (rng.random(4000) < 0.3).astype(int)
    votes = truth[:, None] ^ (rng.random((4000, 4)) > [0.9, 0.8, 0.8, 0.7])
    return np.where(rng.random(votes.shape) < 0.8, votes, -1), truth


def test_signatures_are_snorkels():
    methods = ["fit", "predict", "predict_proba", "score", "get_weights", "get_conditional_probs", "save", "load"]
    for name in methods:
        ours, theirs = (inspect.signature(getattr(kind, name)) for kind in (LabelModel, snorkel.LabelModel))
        assert list(ours.parameters) == list(theirs.parameters)


def test_the_model_follows_snorkels_conventions(labelled):
    matrix, truth = labelled
    model, silent = LabelModel(cardinality=2, verbose=False), np.full((40, 4), -1)
    assert model.fit(matrix, n_epochs=500, log_freq=100, seed=123) is None
    assert model.p == pytest.approx([0.7, 0.3], abs=0.03)
    assert model.get_weights() == pytest.approx([0.9, 0.8, 0.8, 0.7], abs=0.03)
    assert np.allclose(model.get_conditional_probs()[0], [[0.2, 0.2], [0.72, 0.08], [0.08, 0.72]], atol=0.04)
    assert model.score(matrix, truth) == {"accuracy": np.mean((model.predict(matrix) == truth)[(matrix >= 0).any(1)])}
    model.fit(matrix, Y_dev=np.array([0, 0, 0, 1]))
    assert np.allclose(model.predict_proba(silent), [0.75, 0.25])
    model.fit(matrix, class_balance=[0.5, 0.5])
    assert set(model.predict(silent)) == {-1}
    picks = [model.predict(silent, tie_break_policy="random").tolist() for _ in "12"]
    assert picks[0] == picks[1]
    assert set(picks[0]) == {0, 1}


@pytest.mark.parametrize("options", [{}, {"class_balance": [0.7, 0.3]}, {"Y_dev": np.array([0, 1, 1])}])
def test_a_row_with_no_vote_is_predicted_as_in_snorkel(labelled, options, tmp_path):
    ours, theirs, loaded, silent = LabelModel(), snorkel.LabelModel(verbose=False), LabelModel(), np.full((1, 4), -1)
    for model in (ours, theirs):
        model.fit(labelled[0][:300], n_epochs=1, progress_bar=False, **options)
    ours.save(tmp_path / "model")
    loaded.load(tmp_path / "model")
    assert ours.predict(silent).tolist() == loaded.predict(silent).tolist() == theirs.predict(silent).tolist()


@pytest.mark.parametrize("wrap", [np.array, torch.tensor, lambda vote: np.array([vote])])
@pytest.mark.parametrize("tolerant", [False, True])
def test_a_vote_may_be_an_array_or_a_tensor(wrap, tolerant):
    rule, frame = labeling.LabelingFunction("wrapped", lambda x: wrap(int(x.a))), pd.DataFrame({"a": [1, -1, 0]})
    assert PandasLFApplier([rule]).apply(frame, False, tolerant).tolist() == [[1], [-1], [0]]
    assert lfkit.RuleLearner([rule]).fit(frame).evidence_.votes.dense().tolist() == [[1], [-1], [0]]


def test_a_model_saved_by_version_0_2_predicts_as_it_did():
    model, folder = LabelModel(), Path(__file__).parent
    model.load(folder / "label_model_0_2.npz")
    rows = np.array([[1, 1, 0, -1, -1], [0, -1, 1, 1, 1], [-1, 0, -1, 1, -1]])
    assert model.predict_proba(rows)[:, 1] == pytest.approx([0.777592, 0.255231, 0.088891], abs=1e-6)


def test_a_matrix_changed_after_fitting_is_read_again():
    matrix, model = np.array([[1, 1, -1], [1, -1, 1], [0, 0, 0], [-1, 0, 0]]), LabelModel()
    model.fit(matrix)
    matrix[0] = 0
    assert model.predict(matrix).tolist() == [0, 1, 0, 0]


def test_the_learner_takes_a_matrix_of_floats_as_snorkel_does():
    matrix = np.array([[2, 2, np.nan], [1, -1, 1], [0, 0, 0], [np.nan, 0, 0]])
    assert lfkit.RuleLearner().fit(matrix).predictions_.tolist() == [2, 1, 0, 0]


def test_save_and_load(labelled, tmp_path):
    matrix, _ = labelled
    model, loaded = LabelModel(), LabelModel(5)
    model.fit(matrix)
    model.save(tmp_path / "model.pkl")
    loaded.load(tmp_path / "model.pkl")
    assert np.array_equal(loaded.predict_proba(matrix), model.predict_proba(matrix))
    assert np.array_equal(loaded.get_conditional_probs(), model.get_conditional_probs())
    (tmp_path / "other.pkl").write_bytes(pickle.dumps({}))
    with pytest.raises(InputError, match="not saved by lfkit"):
        loaded.load(tmp_path / "other.pkl")


def test_mistakes_are_refused():
    model = LabelModel()
    with pytest.raises(AttributeError, match="not fitted"):
        model.predict(np.array([[1]]))
    for mistake in ({"epochs": 3}, {"Y_dev": [1, 1]}):
        with pytest.raises(InputError):
            model.fit(np.array([[1, 0, 1]]), **mistake)
