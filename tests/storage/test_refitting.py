"""A model whose fitted part does not fit the running code is made again from the permanent part."""

import copy
import inspect
import json
import warnings
from pathlib import Path

import pandas as pd
import pytest
from sklearn.base import clone

import lfkit
from lfkit.report import Report
from lfkit.storage.tasks import contents_of

pytestmark = pytest.mark.filterwarnings("ignore:the model in .* is fitted again")


def assert_same(one, other):
    pd.testing.assert_frame_equal(pd.DataFrame(one), pd.DataFrame(other), check_exact=True)


@pytest.fixture
def upgraded(tmp_path, monkeypatch):
    def upgraded(fitted, rules=None):
        with monkeypatch.context() as earlier:
            earlier.setattr("lfkit.storage.models.stamp", lambda: {"lfkit": "an earlier one"})
            lfkit.save(fitted, tmp_path / "model")
        return lfkit.load(tmp_path / "model", rules)

    return upgraded


@pytest.mark.slow
def test_results_come_at_once_and_a_model_when_it_is_needed(case, upgraded):
    with warnings.catch_warnings(action="error"):
        loaded = upgraded(case.fitted, case.rules)
        assert_same(getattr(loaded, case.result), getattr(case.fitted, case.result))
        assert isinstance(loaded, type(case.fitted)) and repr(loaded).startswith(type(case.fitted).__name__)
    with pytest.warns(lfkit.LfkitWarning, match="fitted again from its records, since it was saved by another version"):
        assert len(loaded.predict(*case.new))
    assert type(loaded) is type(case.fitted) and str(loaded.explain(*case.key))
    assert_same(loaded.result(), case.fitted.result())
    for stored, original in zip(contents_of(loaded).answers, contents_of(case.fitted).answers, strict=True):
        assert stored.equals(original)
    was_updated = isinstance(loaded, lfkit.Matcher) and case.result == "clusters_"  # its refit learns from more records
    if not was_updated and not any(map(len, contents_of(loaded).answers)):
        assert_same(loaded.predict(*case.new), case.fitted.predict(*case.new))


def test_a_report_is_written_after_an_upgrade(learner, upgraded):
    assert "Items labelled by rules" in Report(upgraded(learner, learner.rules)).html


def test_all_that_fit_takes_is_stored(case):
    stored = contents_of(case.fitted).inputs.keys()
    # A schema matcher keeps its tables' measures, and one table is no right one.
    assert inspect.signature(case.fitted.fit).parameters.keys() - {"source", "target", "right"} <= stored


def test_the_manifest_names_no_class_and_no_private_attribute(case, tmp_path):
    lfkit.save(case.fitted, tmp_path)
    text = (tmp_path / "model.json").read_text()
    assert "lfkit." not in text and '"_' not in text and '_":' not in text
    assert json.loads(text)["settings"].keys() == case.fitted.get_params(deep=False).keys()


def test_the_fitted_part_may_be_deleted(learner, tmp_path):
    lfkit.save(learner, tmp_path)
    next(tmp_path.glob("fitted-*")).unlink()
    with pytest.warns(lfkit.LfkitWarning, match="its fitted part is not stored"):
        assert_same(lfkit.load(tmp_path, learner.written_).rule_summary(), learner.rule_summary())


def test_a_new_fit_or_a_clone_forgets_the_stored_results_and_a_copy_keeps_them(learner, upgraded):
    loaded, few = upgraded(learner, learner.written_), learner.task_.items.frame()[:50]
    with warnings.catch_warnings(action="error"):
        assert not hasattr(clone(loaded), "predictions_")
        assert len(loaded.fit(few).predictions_) == 50
    assert_same(copy.deepcopy(upgraded(learner, learner.written_)).predictions_, learner.predictions_)


def test_pairs_listed_in_a_file_that_is_gone_are_still_the_candidates(upgraded, tmp_path):
    left, right, truth = lfkit.datasets.products(30)
    truth.to_csv(pairs := tmp_path / "pairs.csv", index=False)
    matcher = lfkit.Matcher(blocking=pairs).fit(left, right)
    pairs.unlink()
    loaded = upgraded(matcher)
    assert (loaded.n_candidates_, loaded.blocking) == (len(truth), Path(pairs))
