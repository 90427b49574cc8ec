"""The path of large tables, taken here by small ones."""

import copy

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lfkit
from lfkit.matching.blocking import keyed, sample
from lfkit.matching.profiling import ordering
from lfkit.matching.scoring import scorer as scoring


@pytest.fixture(scope="module", autouse=True)
def everything_is_large():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ordering, "LARGE", 10)
        patch.setattr(ordering, "SURVEYED", 4000)
        patch.setattr(sample, "SAMPLED_PAIRS", 12_000)
        yield


@pytest.fixture(scope="module")
def register():
    table, truth = lfkit.datasets.people(12_000, random_state=2)
    return table, truth, lfkit.Matcher("person").fit(table)


def test_a_sample_and_a_screen_suffice_for_people(register):
    _, truth, matcher = register
    assert len(matcher.task_.items) < matcher.n_candidates_ == len(matcher.pairs_frame())
    assert matcher.decider_.scorer.screen is not None
    assert lfkit.evaluate(matcher.clusters_, truth)["f1"] > 0.9


def test_a_sync_decides_the_clusters_near_a_change_as_a_whole_pass_would(register):
    table, _, matcher = register
    now = table[100:].assign(city=table["city"].mask(table.index % 100 == 0, "Springfield"))
    synced = copy.copy(matcher).sync(now)
    assert set(synced.changes_["change"]) >= {"retirement"}
    assert lfkit.evaluate(synced.clusters_, matcher.predict(now))["f1"] > 0.999


def test_products_are_found_by_their_words():
    left, right, truth = lfkit.datasets.products(3000, random_state=2)
    matcher = lfkit.Matcher().fit(left, right)
    assert lfkit.evaluate(matcher.pairs_frame()[["left_id", "right_id"]], truth)["recall"] > 0.98
    assert lfkit.evaluate(matcher.matches_, truth)["f1"] > 0.88


def test_neither_order_nor_spelling_nor_chunks_count(register, monkeypatch):
    table, _, matcher = register
    monkeypatch.setattr(scoring, "PAIRS_AT_ONCE", 1234)
    monkeypatch.setattr(keyed, "_ENTRIES_AT_ONCE", 777)
    other = table.sample(frac=1, random_state=0)[table.columns[::-1]].assign(city=lambda one: one["city"].str.upper())
    again = lfkit.dedupe(other, rules="person").set_index("id")["cluster"]
    pd.testing.assert_series_equal(again[table["id"]], matcher.clusters_.set_index("id")["cluster"], check_index=False)


def test_any_pair_is_explained_with_its_own_probability(register):
    _, _, matcher = register
    for one, other, probability in matcher.matches_[::500].itertuples(index=False):
        told = matcher.explain(one, other)
        assert (told.label, told.probability) == ("match", pytest.approx(probability, abs=1e-6))


def test_labels_and_hard_rules_hold_outside_the_sample(register):
    table, _, matcher = register
    pairs = matcher.clusters_.groupby("cluster")["id"].agg(list)
    apart, alone = pairs[pairs.str.len() == 2][:5], pairs[pairs.str.len() == 1].str[0].tolist()
    labels = pd.DataFrame([*([*pair, 0] for pair in apart), [*alone[:2], 1]], columns=["left_id", "right_id", "label"])
    moved = lfkit.rule(lfkit.NON_MATCH, name="moved", hard=True)(lambda pair: pair.left("city") != pair.right("city"))
    result = lfkit.dedupe(table, rules=moved, labels=labels).set_index("id")["cluster"]
    together = result[labels["left_id"]].to_numpy() == result[labels["right_id"]].to_numpy()
    assert together.tolist() == labels["label"].astype(bool).tolist()
    assert table.set_index("id").drop(alone[:2]).groupby(result)["city"].nunique().max() == 1


def test_a_rule_that_reads_ranks_sees_all_rivals():
    left, right, _ = lfkit.datasets.products(1500, random_state=2)
    not_best = lfkit.rule(lfkit.NON_MATCH, name="not best", hard=True)(lambda pair: pair.score("rank_on_left") < 1)
    matcher = lfkit.Matcher(not_best, partners="n:n").fit(left, right)
    assert set(matcher.matches_.merge(matcher.pairs_frame())["rank_on_left"]) == {1}


def test_every_record_reaches_its_master_however_many_share_it():
    masters = lfkit.datasets.people(400, random_state=1)[0].dropna().drop_duplicates("last_name")[:20]
    orders = masters.sample(3000, replace=True, random_state=0).rename(columns={"id": "master"}).reset_index(drop=True)
    matches = lfkit.match(orders.drop(columns="master"), masters)
    assert matches.set_index("left_id")["right_id"].to_dict() == orders["master"].to_dict()


def test_new_records_and_reports_cover_all_the_records(register, tmp_path):
    table, truth, _ = register
    matcher = lfkit.Matcher().fit(table[:11_000])
    before = matcher.clusters_.copy()
    pd.testing.assert_frame_equal(matcher.update(table[11_000:]).clusters_[:11_000], before)
    assert lfkit.evaluate(matcher.clusters_, truth)["f1"] > 0.9
    assert table["id"].iloc[-1] in matcher.lookup(table.iloc[-1])["id"].tolist()
    lfkit.write_report(matcher, tmp_path / "report.html", truth=truth)
    assert f"{matcher.n_candidates_:,} of the {12_000 * 11_999 // 2:,} possible" in (
        tmp_path / "report.html"
    ).read_text("utf-8")


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 60), min_size=4, max_size=8), st.integers(1, 3))
def test_copies_of_a_row_are_one_cluster(copies, n_columns):
    names = ["Ann Lee", "Bo Chan", "Cy Young", "Di Prince", "Ed Wood", "Flo Rida", "Gus Grim", "Hal Nine"]
    rows = np.repeat(np.arange(len(copies)), copies)
    table = pd.DataFrame(
        {"name": np.take(names, rows), "code": [f"K{row}X{row * 7919}" for row in rows], "n": rows * 37}
    )
    assert lfkit.dedupe(table.iloc[:, :n_columns])["cluster"].tolist() == rows.tolist()


def test_logged_answers_count_when_the_sample_has_changed(register, tmp_path):
    table, truth, _ = register
    log, person = tmp_path / "answers.db", lfkit.MatchOracle(truth)
    earlier = lfkit.Matcher().fit(table[:9000]).refine(12, person, answers=log, strategy="uncertain")
    later = lfkit.Matcher().fit(table).refine(12, person, answers=log, strategy="uncertain")
    assert {answer.key for answer in later.learner_.answers_} == {answer.key for answer in earlier.learner_.answers_}


def test_a_table_of_few_columns_keeps_its_matches():
    table, truth = lfkit.datasets.people(8000, random_state=2)
    assert lfkit.evaluate(lfkit.dedupe(table[["id", "first_name", "last_name", "date_of_birth"]]), truth)["f1"] > 0.8


def test_a_place_has_its_row_in_the_report(tmp_path):
    table = pd.DataFrame({"name": ["Pole", "Pole"], "lat": [10.0, 10.09], "lon": [20.0, 20.0]})
    lfkit.write_report(lfkit.Matcher().fit(table), tmp_path / "report.html")
    assert ">place<" in (tmp_path / "report.html").read_text("utf-8")
