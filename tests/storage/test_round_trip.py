import datetime
import decimal
import json
import pkgutil
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import lfkit
from lfkit.engine.interview import simulated_person
from lfkit.repair import Repairer
from lfkit.storage.registry import CLASSES

# A refit here means that the fitted part could not be stored. Run with --log-level=INFO to see why.
pytestmark = pytest.mark.filterwarnings("error:the model in .* is fitted again")


def assert_same(one, other):
    pd.testing.assert_frame_equal(pd.DataFrame(one), pd.DataFrame(other), check_exact=True)


def again(fitted, folder, rules=None):
    lfkit.save(fitted, folder)
    return lfkit.load(folder, rules)


def test_a_loaded_estimator_is_as_the_saved_one_even_when_saved_again(case, tmp_path):
    loaded = again(again(case.fitted, tmp_path / "first", case.rules), tmp_path / "second", case.rules)
    assert type(loaded) is type(case.fitted)
    expected = case.fitted.predict(*case.new)
    assert len(expected)
    assert_same(loaded.predict(*case.new), expected)
    assert_same(getattr(loaded, case.result), getattr(case.fitted, case.result))
    assert_same(loaded.rule_summary(), case.fitted.rule_summary())
    assert str(loaded.explain(*case.key)) == str(case.fitted.explain(*case.key))


def test_refining_goes_on_from_the_saved_answers(learner, tmp_path):
    person = simulated_person({(str(row),): "1" for row in range(100)}, default="0")
    loaded = again(learner.refine(4, person, strategy="uncertain"), tmp_path, learner.written_)
    for one in (learner, loaded):
        one.refine(8, person, strategy="uncertain")
    assert len(loaded.answers_) == 8
    assert [answer.key for answer in loaded.answers_] == [answer.key for answer in learner.answers_]
    assert_same(loaded.probabilities_, learner.probabilities_)


def test_a_loaded_matcher_takes_records_and_finds_them_as_the_saved_one(tmp_path):
    people, _ = lfkit.datasets.people(150)
    matcher = lfkit.Matcher().fit(people[:120])
    loaded, record = again(matcher, tmp_path), people.iloc[130].to_dict()
    assert_same(loaded.pairs_frame(), matcher.pairs_frame())
    assert_same(loaded.update(people[120:]).clusters_, matcher.update(people[120:]).clusters_)
    assert record["id"] in set(loaded.lookup(record)["id"])
    assert_same(loaded.lookup(record), matcher.lookup(record))


def test_a_matcher_holds_its_features_once_however_often_it_is_saved(tmp_path):
    matcher = lfkit.Matcher().fit(lfkit.datasets.people(60)[0])
    column = matcher.task_.features[:, 0].tobytes()
    for _ in range(2):
        matcher = again(matcher, tmp_path)
        assert next(tmp_path.glob("fitted-*")).read_bytes().count(matcher.task_.features.tobytes("F")) == 1
        first = next(iter(matcher.task_.by_name.values()))
        assert np.shares_memory(matcher.task_.features, first) and first.tobytes() == column


@pytest.mark.slow
def test_a_matcher_that_learned_from_a_sample_is_stored_without_a_node_for_each_record(tmp_path):
    people, _ = lfkit.datasets.people(90_000)
    matcher = lfkit.Matcher().fit(people[200:])
    loaded = again(matcher, tmp_path)
    with zipfile.ZipFile(next(tmp_path.glob("fitted-*"))) as fitted:
        assert fitted.getinfo("nodes.json").file_size < 200_000
    assert_same(loaded.update(people[:200]).clusters_, matcher.update(people[:200]).clusters_)


def test_feature_functions_are_passed_back_by_name(tmp_path):
    left, right, _ = lfkit.datasets.products(60)
    features = {"price gap": lambda pair: abs(pair.left("price") - pair.right("price"))}
    matcher = lfkit.Matcher(features=features).fit(left, right)
    with pytest.raises(lfkit.InputError, match="feature functions 'price gap'"):
        again(matcher, tmp_path)
    assert_same(lfkit.load(tmp_path, features=features).predict(left, right), matcher.predict(left, right))


@pytest.mark.parametrize(
    "model", [RandomForestClassifier(3), GaussianNB(), LinearSVC(), make_pipeline(StandardScaler(), GaussianNB())]
)
def test_common_end_models_are_stored(learner, model, tmp_path):
    fruit, features = learner.task_.items.frame(), ["weight", "colour"]
    fitted = lfkit.RuleLearner(learner.written_, end_model=model).fit(fruit, features=features)
    assert_same(again(fitted, tmp_path, learner.written_).predict_proba(-fruit), fitted.predict_proba(-fruit))


@pytest.mark.parametrize("layout", [lambda cells: np.where(cells > 1, np.nan, cells), sparse.csr_array])
@pytest.mark.parametrize(
    "model",
    [
        ExtraTreesClassifier(3),
        DecisionTreeClassifier().fit([[0], [1]], [0, 1]),
        make_pipeline(MaxAbsScaler(), RandomForestClassifier(3)),
    ],
)
def test_stored_trees_predict_as_scikit_learn_does_and_can_be_refined(model, layout, tmp_path):
    dice = np.random.default_rng(0)
    votes, features = dice.integers(-1, 3, (120, 1)), layout(dice.normal(size=(120, 4)).round(1))
    fitted = lfkit.RuleLearner(end_model=model).fit(votes[:60], features=features[:60])
    loaded, new = again(fitted, tmp_path), {"data": votes[60:], "features": features[60:]}
    assert_same(loaded.predict_proba(**new), fitted.predict_proba(**new))
    assert len(loaded.refine(1, lambda question: "1").answers_) == 1


def test_a_frame_keeps_its_types_names_and_index(tmp_path):
    days = pd.date_range("2024-03-30", periods=2, tz="Europe/Paris")
    table = pd.DataFrame(
        {
            "text": ["NA", None],
            "mixed": pd.array([decimal.Decimal("1.10"), datetime.date(2020, 2, 29)], object),
            "counts": pd.array([2**60 + 1, None], "Int64"),
            "size": pd.Categorical(["b", "a"], ["b", "a", "c"], ordered=True),
            "zoned": days,
            "naive": days.tz_localize(None),
            7: np.array([np.inf, np.nan], np.float32),
        }
    ).set_axis(pd.MultiIndex.from_tuples([("x", 1), ("x", 1)], names=["a", None]))
    assert_same(again(Repairer().fit(table), tmp_path).table_, table)


def test_a_polars_frame_stays_one(tmp_path):
    table = pl.DataFrame({"tags": [["a"], None], "size": pl.Series(["s", "l"], dtype=pl.Enum(["s", "l"]))})
    loaded = again(Repairer().fit(table), tmp_path).table_
    assert loaded.equals(table) and loaded.schema == table.schema


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary() | st.dates()
NESTED = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(SCALARS, inner) | st.sets(st.text()),
    max_leaves=10,
)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(NESTED)
def test_any_plain_value_in_a_cell_comes_back(tmp_path_factory, value):
    never = lfkit.rule(1, name="any")(lambda item: item["n"] > 0)
    learner = lfkit.RuleLearner([never]).fit(pd.DataFrame({"n": [1], "cell": np.fromiter([value], object)}))
    back = again(learner, tmp_path_factory.mktemp("model"), [never]).task_.items["cell"].data[0]
    assert back == value and type(back) is type(value)


def test_the_folder_is_strict_json_and_plain_arrays_and_the_same_every_time(case, tmp_path):
    for name in "ab":
        lfkit.save(case.fitted, tmp_path / name)
    *archives, manifest = sorted((tmp_path / "a").iterdir())
    assert manifest.read_bytes() == (tmp_path / "b" / "model.json").read_bytes()
    json.loads(manifest.read_text(), parse_constant=pytest.fail)
    for archive in archives:
        with np.load(archive, allow_pickle=False) as stored:
            assert all(type(file) is bytes or not file.dtype.hasobject for file in stored.values())


@pytest.mark.parametrize("name", CLASSES)
def test_each_stored_name_leads_to_a_class(name):
    assert isinstance(pkgutil.resolve_name(CLASSES[name]), type)
