"""The path of large inputs, on small ones."""

import pandas as pd
import pytest

import lfkit
from lfkit.longtail import Discoverer, DiscoveryOracle

ROWS, KB, TRUTH = lfkit.datasets.mountains(300)


@pytest.fixture(scope="module")
def whole():
    return lfkit.discover(ROWS, KB)


@pytest.fixture(scope="module")
def fitted(whole):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("lfkit.matching.profiling.ordering.LARGE", 100)
        patch.setattr("lfkit.matching.blocking.sample.SAMPLED_PAIRS", 60)
        patch.setattr("lfkit.matching.blocking.sample.FEWEST_SEEDS", 60)
        patch.setattr("lfkit.longtail.reading.corpus.RECORDS_IN_A_PIECE", (len(ROWS) + len(KB)) // 3)
        yield Discoverer().fit(ROWS, KB)


def check(found, whole):
    assert lfkit.evaluate(found, whole)["f1"] > 0.9
    assert (found["kb_id"].fillna("") == whole["kb_id"].fillna("")).mean() > 0.9


def test_a_fit_to_a_sample_finds_what_a_fit_to_all_does(fitted, whole):
    for step in (fitted.clustering_, fitted.detection_):
        assert len(step.task_.items) < step.n_candidates_
    check(fitted.clusters_, whole)
    assert len(fitted.entities()) == fitted.clusters_["cluster"].nunique()


def test_the_order_of_the_rows_changes_nothing(fitted):
    found = lfkit.discover(ROWS.iloc[::-1], KB.iloc[::-1])
    pd.testing.assert_frame_equal(found.iloc[::-1].reset_index(drop=True), fitted.clusters_)


def test_a_pair_has_the_same_features_in_the_sample_as_among_all(fitted):
    for step in (fitted.clustering_, fitted.detection_):
        task, key = step.task_, ["left_id", "right_id"]
        names = [name for name in task.feature_names if not name.startswith(("rank_on", "margin_on"))]
        sample, every = task.items.frame().set_index(key), step.pairs_frame().set_index(key)
        pd.testing.assert_frame_equal(sample[names], every.loc[sample.index, names])
        assert not every.filter(like="lfkit").columns.size


def test_a_saved_fit_explains_and_refines(fitted, whole, tmp_path):
    lfkit.save(fitted, tmp_path / "model")
    loaded = lfkit.load(tmp_path / "model")
    row, _, instance = fitted.clusters_.dropna().iloc[-1]
    assert loaded.explain_link(row, instance).label == "match"
    check(loaded.refine(6, DiscoveryOracle(TRUTH), strategy="uncertain").clusters_, whole)
