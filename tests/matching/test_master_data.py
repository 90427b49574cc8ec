"""Precision on demand, review, syncs and golden records."""

import copy
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import lfkit
from lfkit.cli import main
from lfkit.matching.resolving.numbering import inherited
from lfkit.matching.resolving.precision import cut_after

ANNS = pd.DataFrame(
    {
        "id": list("abcd"),
        "name": ["Ann Lee", "Ann Lee", "ANN LEE", "Bo Chan"],
        "phone": ["000-000-0000", "000-000-0000", "555-0177", None],
        "city": ["Leeds", "York", "York", "Hull"],
        "system": ["crm", "web", "shop", "web"],
        "seen": ["02/03/2024 10:00", "02/03/2024 09:00", "30/12/2023", None],
    }
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def master(deduper):
    return copy.copy(deduper)


@pytest.fixture(scope="module")
def anns():
    return lfkit.Matcher(ignore=["phone", "city", "system", "seen"]).fit(ANNS)


def numbers(matcher):
    return matcher.clusters_.set_index("id")["cluster"]


def labels(*rows):
    return pd.DataFrame(rows, columns=["left_id", "right_id", "label"])


def run(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


@pytest.mark.slow
def test_thresholds_give_nested_clusters_of_the_same_probabilities(people):
    loose, strict = (lfkit.Matcher(threshold=cut).fit(people.records[:600]) for cut in (0.3, 0.7))
    assert numbers(loose).nunique() < numbers(strict).nunique()
    assert numbers(loose).groupby(numbers(strict)).nunique().max() == 1
    likely = loose.matches_.query("probability > 0.7").reset_index(drop=True)
    pd.testing.assert_frame_equal(likely, strict.matches_.query("probability > 0.7").reset_index(drop=True))


@pytest.mark.slow
def test_a_precision_is_an_estimate_until_it_is_checked_and_a_rerun_asks_nothing(shops):
    oracle, asked = lfkit.MatchOracle(shops.matches), []

    def ask(question):
        asked.append(question.key)
        return oracle.is_match(*question.card.key)

    matcher = lfkit.Matcher(precision=0.9).fit(shops.left, shops.right)
    assert matcher.quality_.precision >= 0.9
    assert not matcher.quality_.is_shown
    assert "estimate" in matcher.summary()
    quality = matcher.refine(100, ask, answers="log.db", strategy="uncertain").quality_
    assert quality.is_shown
    assert 0.9 <= quality.interval[0] <= lfkit.evaluate(matcher.matches_, shops.matches)["precision"]
    assert len(set(asked)) == len(asked) <= 100
    asked.clear()
    again = lfkit.Matcher(precision=0.9).fit(shops.left, shops.right)
    again.refine(100, ask, answers="log.db", strategy="uncertain")
    assert not asked
    pd.testing.assert_frame_equal(again.matches_, matcher.matches_)


def test_few_answers_say_what_they_can_show_and_each_no_holds(people):
    matcher, oracle = lfkit.Matcher(precision=0.99).fit(people.records[:600]), lfkit.MatchOracle(people.clusters)
    denied = []

    def ask(question):
        if question.prompt.startswith("Spot") and len(denied) < 2:
            denied.append(question.card.key)
            return False
        return oracle.is_match(*question.card.key)

    matcher.refine(40, ask, strategy="uncertain")
    assert not matcher.quality_.is_shown
    assert "not shown, only" in matcher.summary()
    assert [numbers(matcher)[one] != numbers(matcher)[other] for one, other in denied] == [True, True]


def test_a_review_filled_in_corrects_the_clusters(master, people):
    review, oracle = master.review(), lfkit.MatchOracle(people.clusters)
    assert review["label"].isna().all()
    assert review["probability"].between(0.1, 0.9).all()
    assert review["left_city"].equals(people.records.set_index("id")["city"][review["left_id"]].set_axis(review.index))
    before = lfkit.evaluate(master.clusters_, people.clusters)["f1"]
    review.loc[:39, "label"] = [str(int(oracle.is_match(*pair))) for pair in review.iloc[:40, :2].to_numpy()]
    master.sync(people.records, labels=review)
    assert lfkit.evaluate(master.clusters_, people.clusters)["f1"] > before + 0.01
    assert master.review().merge(review[:40], on=["left_id", "right_id"]).empty


def test_a_sync_of_the_same_rows_changes_nothing(master, people):
    before = numbers(master)
    assert numbers(master.sync(people.records[::-1]))[before.index].equals(before)
    assert master.changes_.empty


def test_a_sync_follows_new_changed_and_deleted_rows(master, people):
    before, table = numbers(master), people.records.set_index("id")
    gone, moved, host = before.drop_duplicates(keep=False).index.intersection(table.dropna().index)[:3]
    table.loc[moved], table.loc["new"] = table.loc[host], table.loc[gone].str[::-1]
    after = numbers(master.sync(table.drop(gone).reset_index()))
    low, high = sorted(before[[moved, host]])
    assert after[moved] == after[host] == low
    assert after["new"] == before.max() + 1
    assert after.drop([moved, host, "new"]).equals(before.drop([moved, host, gone]))
    changes = master.changes_.set_index("change")
    assert changes["cluster"].to_dict() == {"merge": high, "retirement": before[gone]}
    assert changes["into"]["merge"] == low
    lfkit.write_report(master, "report.html")
    refined = numbers(master.refine(5, lfkit.MatchOracle(people.clusters), strategy="uncertain"))
    assert (refined == after).mean() > 0.95
    assert before[gone] not in set(refined)


@pytest.mark.parametrize("refit", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_label_splits_a_cluster_and_lasts_through_a_save_and_a_sync(anns, refit):
    matcher = copy.copy(anns).update(labels=labels(("a", "c", 0), ("b", "c", 0)))
    assert numbers(matcher).tolist() == [0, 0, 2, 1]
    assert matcher.changes_.values.tolist() == [["split", 0, 2, 1]]
    lfkit.save(matcher, "model")
    if refit:
        next(Path("model").glob("fitted-*")).unlink()
    with pytest.warns(lfkit.LfkitWarning):
        loaded = lfkit.load("model").sync(ANNS[:3], labels=labels(("a", "d", 1)), refit=refit)
    assert numbers(loaded).tolist() == [0, 0, 2]
    assert numbers(loaded.sync(ANNS)).tolist() == [0, 0, 2, 3]


def test_two_tables_sync_too(matcher, shops):
    gone = matcher.matches_["left_id"][0]
    synced = copy.copy(matcher).sync(shops.left[shops.left["id"] != gone], shops.right).matches_
    assert gone not in set(synced["left_id"])
    assert lfkit.evaluate(synced, matcher.matches_)["f1"] > 0.98


def test_a_sync_needs_ids():
    with pytest.raises(lfkit.InputError, match="by their ids"):
        lfkit.Matcher().fit(ANNS[["name"]]).sync(ANNS[["name"]])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(-1, 5)), max_size=12))
def test_numbers_keep_the_clusters_apart_and_are_never_used_again(moves):
    earlier, now = np.array(moves, int).reshape(-1, 2).T
    here = now >= 0
    found, changes = inherited(now[here], earlier, np.where(here, np.cumsum(here) - 1, -1), 10)
    assert len(set(found)) == len(set(now[here])) == len(set(zip(found, now[here], strict=True)))
    assert all(number >= 10 or number in earlier[here][found == number] for number in found)
    assert changes.filter(changes["change"] != "retirement")["records"].sum() == (found != earlier[here]).sum()


@pytest.mark.slow
def test_a_grown_table_is_learned_again_with_its_clusters_and_answers(people):
    matcher = lfkit.Matcher().fit(people.records[:300])
    matcher.refine(5, lfkit.MatchOracle(people.clusters), strategy="uncertain")
    before, answers, learned = numbers(matcher), matcher.learner_.answers_, len(matcher.learner_.predictions_)
    assert len(matcher.update(people.records[300:320]).learner_.predictions_) == learned
    assert len(matcher.update(people.records[320:500]).learner_.predictions_) > learned
    assert numbers(matcher)[:300].equals(before)
    assert matcher.learner_.answers_ == answers


@pytest.mark.parametrize(
    ("prefer", "city"),
    [
        (None, "York"),
        ("newest=seen", "Leeds"),
        ("system=CRM,web", "Leeds"),
        (["newest=seen", "city:system=shop"], "York"),
        ({"name": "newest=seen"}, "York"),
        (lambda rows: rows["city"].str.len(), "Leeds"),
    ],
)
def test_a_preference_picks_the_value_but_never_a_placeholder(anns, prefer, city):
    assert anns.entities(prefer).loc[0, ["city", "phone"]].tolist() == [city, "555-0177"]
    cells = ANNS.set_index("id")
    assert all(cells.loc[one.id, one.column] == one.value for one in anns.lineage(prefer).itertuples())


@pytest.mark.parametrize("prefer", ["newest", "newest=city", "system=fax", "shoe:newest=seen", lambda rows: 1])
def test_a_preference_that_cannot_work_is_refused(anns, prefer):
    with pytest.raises(lfkit.InputError):
        anns.entities(prefer)


@pytest.mark.filterwarnings("ignore:nearly every candidate")
def test_reliable_sources_outvote_careless_ones():
    random, rates = np.random.default_rng(0), {"a": 0.03, "b": 0.1, "c": 0.6, "d": 0.6, "e": 0.6}
    rows = [
        (f"K{thing * 7919:07}", source, (thing + random.integers(1, 6) * (random.random() < rate)) % 6)
        for thing in range(150)
        for source, rate in rates.items()
        if random.random() < 0.7
    ]
    table = pd.DataFrame(rows, columns=["key", "system", "value"])
    matcher = lfkit.Matcher(ignore=["system", "value"], blocking="key").fit(table)
    results = (matcher.entities(prefer) for prefer in (None, "reliable=system"))
    voted, weighed = ((one["value"] == one["key"].str[1:].astype(int) // 7919 % 6).mean() for one in results)
    assert weighed > voted + 0.03


def test_answers_outlive_an_ignored_stamp_but_not_a_new_name(people):
    table, asked = people.records[:150].assign(stamp="May"), []

    def answer(table):
        asked.clear()
        matcher = lfkit.Matcher(ignore=["stamp"]).fit(table)
        matcher.refine(5, lambda question: asked.append(question) or False, answers="log.db", strategy="uncertain")
        return len(asked)

    assert answer(table) == 5
    assert answer(table.assign(stamp="June")) == 0
    assert answer(table.assign(city=table["city"] + "x", last_name=table["last_name"] + "x")) == 5


def test_a_reader_of_the_log_does_not_stop_the_answers(people):
    matcher = lfkit.Matcher().fit(people.records[:150])
    matcher.refine(1, lambda question: False, answers="log.db", strategy="random")
    with closing(sqlite3.connect("log.db")) as reader:
        reader.execute("BEGIN")
        assert reader.execute("SELECT count(*) FROM answers").fetchone() == (1,)
        matcher.refine(3, lambda question: False, answers="log.db", strategy="random")
    assert len(matcher.learner_.answers_) == 3


def test_an_ignored_column_is_stored_only_for_a_rule_or_an_output():
    same_city = lfkit.rule(lfkit.MATCH, name="same city")(lambda pair: pair.left("city") == pair.right("city"))
    matcher = lfkit.Matcher([same_city], ignore=["phone", "city"]).fit(ANNS)
    for keep, phones in ((False, 0), (True, 3)):
        lfkit.save(matcher, "model", keep_ignored=keep)
        stored = lfkit.load("model", rules=[same_city]).result(keep_columns=True)
        assert (stored["phone"].count(), stored["city"].count()) == (phones, 4)
    assert matcher.result(keep_columns=True)["phone"].count() == 3


def test_the_monthly_commands():
    ANNS.to_csv("may.csv", index=False)
    ANNS[:3].to_csv("june.csv", index=False)
    assert run("dedupe may.csv --ignore phone --ignore city --ignore system --ignore seen --save m").exit_code == 0
    done = run("dedupe june.csv --model m --sync --changes c.csv --entities e.csv --prefer newest=seen --review r.xlsx")
    assert done.stdout.split() == ["id,cluster", "a,0", "b,0", "c,0"]
    assert Path("c.csv").read_text().split() == ["change,cluster,into,records", "retirement,1,,1"]
    assert pd.read_csv("e.csv")["city"].tolist() == ["Leeds"]


@pytest.mark.slow
def test_a_sync_asks_about_the_new_rows_too_and_lists_all_its_changes(people):
    table = people.records[:330]
    lfkit.write_tables({"may.csv": table[:300], "june.csv": table[10:], "truth.csv": people.clusters})
    run("dedupe may.csv --save model --out may-clusters.csv")
    asking = "--oracle truth.csv --budget 30 --strategy random"
    run(f"dedupe june.csv --model model --sync --save model --changes c.csv {asking}")
    asked = {one for answer in lfkit.load("model").learner_.answers_ for one in answer.key[1:]}
    assert asked & set(table["id"][300:])
    may = pd.read_csv("may-clusters.csv")["cluster"]
    assert (
        set(pd.read_csv("c.csv").query("change == 'retirement'")["cluster"]) == set(may[:10]) - set(may[10:]) != set()
    )


@pytest.mark.filterwarnings("ignore:nearly every candidate")
def test_golden_records_do_without_reliability_when_the_sources_are_too_many():
    table = pd.DataFrame({"key": [f"K{at // 2 * 7919:07}" for at in range(300)], "site": range(300)})
    assert len(lfkit.Matcher(source="site", blocking="key").fit(table).entities()) == 150


def test_a_batch_has_the_ids_and_no_output_may_replace_it_or_the_log(people):
    people.records[:150].to_csv("people.csv", index=False)
    asking = "dedupe people.csv --budget 3 --ask csv --strategy random"
    assert run(asking).exit_code == 0
    assert set(pd.read_csv("lfkit-answers-batch-1.csv")["left_id"]) <= set(people.records["id"])
    assert "batch of questions" in run(f"{asking} --out lfkit-answers-batch-1.csv").stderr
    assert "log of answers" in run(f"{asking} --answers log --out log").stderr


@pytest.mark.slow
@pytest.mark.parametrize(("patience", "is_noted"), [(60, True), (60, False), (30, True), (30, False), (16, True)])
def test_the_log_alone_gives_the_spot_checked_result_again(people, patience, is_noted):
    """A log of 0.3.0 has no note of the sample."""
    oracle, asked = lfkit.MatchOracle(people.clusters), []

    class Tiring:
        def ask(self, questions):
            for question in questions[: patience - len(asked)]:
                asked.append(question)
                yield lfkit.crowd.Answer(question.key, "yes" if oracle.is_match(*question.card.key) else "no")

    live, replayed = (lfkit.Matcher(precision=0.8).fit(people.records[:400]) for _ in range(2))
    live.refine(60, Tiring(), answers="log.db", strategy="uncertain")
    if not is_noted:
        with closing(sqlite3.connect("log.db")) as log:
            log.execute("DROP TABLE samples")
    replayed.refine(0, lambda question: pytest.fail("asked"), answers="log.db", strategy="uncertain")
    assert live.quality_.checked
    assert replayed.quality_ == live.quality_
    pd.testing.assert_frame_equal(replayed.clusters_, live.clusters_)


def test_neither_an_explanation_nor_a_review_shows_an_ignored_column(anns):
    why = anns.explain("a", "b")
    assert "Ann Lee" in str(why)
    assert "Leeds" not in str(why) + why._repr_html_()
    assert anns.review().columns.tolist()[4:] == ["left_name", "right_name"]


def test_an_update_refuses_an_output_that_needs_a_column_which_was_not_stored():
    lfkit.write_tables({"may.csv": ANNS[:3], "june.csv": ANNS[:1].assign(id="e", city="Ely", seen="01/01/2020")})
    run("dedupe may.csv --ignore seen --save model")
    done = run("dedupe june.csv --model model --entities golden.csv --prefer newest=seen")
    assert "without the ignored column 'seen'" in done.stderr
    assert run("dedupe june.csv --model model").exit_code == 0
    with pytest.raises(lfkit.InputError, match="no dates or numbers"):
        lfkit.load("model").entities("newest=seen")
    matcher = lfkit.load("model").update("june.csv")
    with pytest.raises(lfkit.InputError, match="without the ignored column 'seen'"):
        matcher.entities("newest=seen")
    assert len(matcher.entities("system=crm")) == matcher.clusters_["cluster"].nunique()
    assert matcher.sync("may.csv").entities("newest=seen")["seen"][0] == "02/03/2024 10:00"


def test_a_sync_refuses_labels_whose_ids_lost_their_zeros():
    table = ANNS.assign(id=["008", "009", "010", "100"])
    with pytest.raises(lfkit.InputError, match="'8' in the labels has lost its leading zeros"):
        lfkit.Matcher().fit(table).sync(table, labels=labels((8, 100, 1)))


@pytest.mark.parametrize(
    "stamps",
    [
        ["2024-01-01T10:00:00+09:00", "2023-12-31T23:00:00-05:00", "2024-01-01T02:00:00Z"],
        ["2024-01-01 10:00:00+09", "2024-01-01 03:00:00+01", "2024-01-01 01:30:00+00"],
        ["2024-01-01 10:00:00.1", "2024-01-01 10:00:00.9", "2024-01-01 10:00:00"],
    ],
)
def test_the_newest_allows_for_offsets_and_parts_of_a_second(stamps):
    table = pd.DataFrame({"name": "Ann Lee", "city": ["Bath", "York", "Hull"], "seen": stamps})
    assert lfkit.Matcher(ignore=["city", "seen"]).fit(table).entities("newest=seen")["city"].tolist() == ["York"]


@pytest.mark.parametrize("table", [ANNS[:0], ANNS.assign(id=list("ABCD"))])
def test_a_sync_that_would_retire_everything_is_refused(anns, table):
    with pytest.raises(lfkit.InputError, match="none of the model's ids"):
        copy.copy(anns).sync(table)


@pytest.mark.parametrize("probabilities", [[0.9, 0.4], [0.9, 0.4, 0.05], [0.9, 0.8, 0.05]])
def test_the_threshold_for_a_precision_lets_no_unlikely_later_pair_in(probabilities):
    ranking = SimpleNamespace(probability=np.array(probabilities), sizes=np.ones(len(probabilities)))
    assert 0.39 < cut_after(ranking, 2) < probabilities[1]


@pytest.mark.parametrize("name", ["review.csv", "review.xlsx"])
def test_a_review_is_written_over_only_while_it_is_blank(name):
    lfkit.write_tables({"anns.csv": ANNS, name: labels(("a", "b", None))})
    assert run(f"dedupe anns.csv --review {name}").exit_code == 0
    lfkit.write_tables({name: labels(("a", "b", 0))})
    filled = Path(name).read_bytes()
    assert "has labels filled in" in run(f"dedupe anns.csv --review {name}").stderr
    assert Path(name).read_bytes() == filled
