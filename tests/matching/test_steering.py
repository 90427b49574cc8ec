"""Written rules decide where they are right, lose their vote where they are not, and can be debugged."""

import zlib
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import lfkit
from lfkit import ABSTAIN, MATCH, NON_MATCH


def f1(matcher, truth):
    return lfkit.evaluate(matcher.result(), truth)["f1"]


def true_rules(clusters):
    cluster = dict(clusters[["id", "cluster"]].to_numpy())

    def same(pair):
        return pair.left("id").map(cluster) == pair.right("id").map(cluster)

    return [lfkit.rule(MATCH, name="same")(same), lfkit.rule(NON_MATCH, name="other")(lambda pair: ~same(pair))]


@lfkit.rule(MATCH)
def one_address(pair):
    return pair.equal("street") & pair.equal("postcode")


@lfkit.rule(MATCH)
def name_and_birth(pair):
    return pair.equal("first_name") & pair.equal("date_of_birth")


def test_rules_that_are_right_decide(people, deduper):
    assert f1(deduper, people.clusters) < 0.95
    assert f1(lfkit.Matcher(true_rules(people.clusters)).fit(people.records), people.clusters) > 0.99


def test_a_random_rule_loses_its_vote_and_changes_nothing(shops, matcher):
    @lfkit.labeling_function()
    def coin(x):
        return (MATCH, NON_MATCH, ABSTAIN)[zlib.crc32(f"{x.left_id} {x.right_id}".encode()) % 3]

    tossed = lfkit.Matcher(coin).fit(shops.left, shops.right)
    assert tossed.matches_[["left_id", "right_id"]].equals(matcher.matches_[["left_id", "right_id"]])
    assert "The rule 'coin' does not vote" in tossed.summary()


def test_a_rule_that_takes_households_for_people_is_rated_last_and_does_no_harm(people, deduper):
    matcher = lfkit.Matcher([name_and_birth, one_address]).fit(people.records)
    summary = matcher.rule_summary(people.clusters)
    assert summary.loc["one_address", "true_precision"] < 0.6 < 0.95 < summary.loc["name_and_birth", "true_precision"]
    assert summary.loc["one_address", "precision"] < 0.6 < 0.9 < summary.loc["name_and_birth", "precision"]
    assert summary["voting"][:2].tolist() == [True, False]
    assert f1(matcher, people.clusters) > f1(deduper, people.clusters) - 0.02


def test_a_hard_rule_is_not_rated_by_its_own_decisions(people):
    hard = lfkit.rule(MATCH, name="hard", hard=True)(one_address.function)
    matcher = lfkit.Matcher(hard).fit(people.records)
    row, errors = matcher.rule_summary(people.clusters).loc["hard"], matcher.rule_errors(hard)
    assert row["precision"] == pytest.approx(row["true_precision"], abs=0.12)
    assert row["changes"] >= len(errors) > 100
    oracle = lfkit.MatchOracle(people.clusters)
    assert not any(map(oracle.is_match, errors["left_id"][:50], errors["right_id"][:50]))
    assert errors["left_postcode"].equals(errors["right_postcode"])


def test_a_rule_on_a_key_brings_pairs_that_look_nothing_alike(people):
    table = people.records.assign(account=[f"A{row}" for row in range(1200)])
    table.loc[[700, 900], "account"] = "A1", "A2"
    by_key = lfkit.rule(MATCH, name="account")(lambda pair: pair.left("account") == pair.right("account"))
    matcher = lfkit.Matcher(by_key, ignore="account").fit(table[:800])
    clusters = matcher.update(table[800:]).clusters_["cluster"]
    assert clusters[[700, 900]].tolist() == clusters[[1, 2]].tolist()
    assert matcher.explain(*table["id"][[1, 700]]).settled_by == "your rules"


def test_a_rule_passes_an_estimated_limit_on_partners(shops):
    left, right = shops.matches.iloc[0]
    extra = shops.right[shops.right["id"] == right].assign(id="again", title="refurbished unit", price=None)
    both = lfkit.rule(MATCH, name="both")(
        lambda pair: (pair.left("id") == left) & pair.right("id").isin([right, "again"])
    )
    matcher = lfkit.Matcher(both, blocking=["auto", pd.DataFrame({"left_id": [left], "right_id": ["again"]})])
    matcher.fit(shops.left, pd.concat([shops.right, extra]))
    assert set(matcher.matches_.query("left_id == @left")["right_id"]) == {right, "again"}


def test_other_rules_give_what_a_fresh_fit_would_and_list_what_changed(people, deduper):
    rules = true_rules(people.clusters)[1:]
    matcher = lfkit.Matcher().fit(people.records).set_rules(rules)
    assert f1(matcher, lfkit.dedupe(people.records, rules=rules)) == 1
    before, after = ({*map(tuple, one.matches_.to_numpy()[:, :2])} for one in (deduper, matcher))
    lost = matcher.changed_pairs().query("change == 'lost'")
    assert {frozenset(pair) for pair in lost.to_numpy()[:, :2]} == set(map(frozenset, before - after)) != set()


def test_other_rules_keep_the_answers(shops):
    matcher = (
        lfkit.Matcher().fit(shops.left, shops.right).refine(5, lfkit.MatchOracle(shops.matches), strategy="uncertain")
    )
    answers = matcher.learner_.answers_
    assert matcher.set_rules("product").learner_.answers_ == answers


def test_the_matches_that_no_rule_covers_are_listed(people):
    matcher = lfkit.Matcher(name_and_birth).fit(people.records)
    pairs, missed = matcher.pairs_frame(), matcher.uncovered_matches()
    fired = (pairs["similarity_first_name"] >= 0.95) & (pairs["similarity_date_of_birth"] >= 0.99)
    assert pairs["match"].sum() == len(matcher.matches_)
    assert len(missed) == (pairs["match"] & ~fired).sum() > 0


def test_your_own_feature_gets_rules_of_its_own(shops):
    gap = {"gap": lambda pair: abs(pair.left("price") - pair.right("price"))}
    labels = lfkit.Matcher(features=gap).fit(shops.left, shops.right).rule_summary()["label"].filter(like="gap is")
    assert set(labels.filter(like="under")) == {"match"} and set(labels.filter(like="at least")) == {"non-match"}


@pytest.mark.filterwarnings("error:these rules never fire")
def test_exported_rules_come_back_without_a_warning(people, tmp_path):
    matcher = lfkit.Matcher().fit(people.records[:100])
    matcher.export_rules(tmp_path / "rules.py")
    summary = matcher.set_rules(tmp_path / "rules.py").rule_summary()
    assert "never fires" in set(summary.query("origin == 'written'")["label"])


def test_listed_records_keep_long_numbers_beside_blanks(people):
    table = people.records[:100].assign(account=pd.array([None, *range(2**60, 2**60 + 99)], "Int64"))
    listed = lfkit.Matcher(ignore=["account"]).fit(pd.concat([table, table[:1].assign(id="twin")])).uncovered_matches()
    assert listed["left_account"].isna().any()
    assert listed["left_account"].tolist() == table.set_index("id")["account"].reindex(listed["left_id"]).tolist()


def test_proposed_rules_read_as_sentences(matcher, tmp_path):
    matcher.export_rules(tmp_path / "rules.py")
    docstrings = [line for line in (tmp_path / "rules.py").read_text("utf-8").splitlines() if '"""' in line]
    told = str(matcher.explain(*matcher.matches_.iloc[0, :2]))
    assert not any(
        "similarity_" in text or "_code" in text for text in [*matcher.rule_summary().index, *docstrings, told]
    )


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (lambda x: abs(x["made"] - x["sold"]) > 365, [True, False, False]),
        (lambda x: x["sold"] - x["made"] < timedelta(weeks=1), [False, True, False]),
        (lambda x: x["made"] >= date(2021, 1, 1), [False, True, False]),
        (lambda x: x["made"] < "2021-01-01", [True, False, False]),
        (lambda x: x["compact"].days() - x["made"] > 0.5, [False, True, False]),
        (lambda x: x["zip"].extract(r"(\d{3})$") == "001", [True, False, False]),
        (lambda x: x["zip"] == x["typed"], [True, False, False]),
        (lambda x: x["price"] > 1000, [True, False, False]),
        (lambda x: x["title"].extract(r"(\d+) ?gb") > 20, [True, False, False]),
        (lambda x: x["title"].extract(r"[a-z]+") == "stick", [True, True, False]),
        (lambda x: x["name"].map({"smyth": "Smith"}) == "smith", [True, True, False]),
        (lambda x: x["name"].sound() == x["other"].sound(), [True, False, False]),
    ],
)
def test_values_are_read_as_dates_amounts_patterns_and_sounds(condition, expected):
    columns = {
        "made": ["2020-01-31", "25 March 2021", None],
        "sold": [pd.Timestamp("2022-01-01"), pd.Timestamp("2021-03-27"), pd.NaT],
        "compact": ["20200131", "20210326", ""],
        "zip": np.array([10001, 90210, np.nan]),
        "typed": ["10001", "x1", None],
        "price": ["$1,200.50", "$7", "n/a"],
        "title": ["Stick 32GB", "STICK 16 gb", None],
        "name": ["Smith", "Smyth", None],
        "other": ["Smythe", "Jones", None],
    }
    found = condition(lfkit.Items(columns, 3))
    assert found.true.tolist() == expected
    assert np.logical_or(found.true, found.false).tolist() == [True, True, False]


def test_a_rule_reads_the_parts_of_a_value():
    table = pd.DataFrame({"name": ["Ann Lee"] * 3, "born": ["31 January 1990", "1990-07-04", "4/7/1991"]})
    same_year = lfkit.rule(MATCH, hard=True)(lambda pair: pair.left("born", "year") == pair.right("born", "year"))
    other = lfkit.rule(NON_MATCH, name="other", hard=True)(lambda pair: ~same_year.function(pair))
    assert lfkit.dedupe(table, rules=[same_year, other])["cluster"].tolist() == [0, 0, 1]


@pytest.fixture(scope="module")
def firms():
    rng = np.random.default_rng(0)
    names = ["".join(rng.choice(list("bcdfglmnprstaeiou"), 9)) + " Trading" for _ in range(40)]
    codes = rng.integers(10**8, 10**9, (2, 40)).astype(str)
    return pd.DataFrame({"name": names, "phone": codes[0], "vat": [f"DE{code}" for code in codes[1]]})


same_vat = lfkit.rule(MATCH, name="same vat")(lambda pair: pair.left("vat") == pair.right("vat"))


def test_a_rule_does_not_match_two_placeholders(firms):
    table = firms.assign(vat=firms["vat"].mask(firms.index < 5, "N/A"))
    assert lfkit.dedupe(table, rules=same_vat)["cluster"].is_unique


def test_a_rule_passes_a_guessed_source(firms):
    again = firms[:3].assign(name=firms["name"] + " Ltd", system="crm")
    table = pd.concat([firms.assign(system="crm"), firms.assign(system="erp"), again], ignore_index=True)
    matcher = lfkit.Matcher(same_vat).fit(table)
    assert (matcher.source_, matcher.clusters_["cluster"].nunique()) == ("system", 40)


def test_a_key_rule_is_trusted_in_a_small_table_that_the_models_cannot_match(firms):
    left, right = firms[["name", "vat"]][:20], firms[["name"]][20:].assign(vat=firms["vat"][:20].to_numpy())
    assert len(lfkit.match(left, right, rules=same_vat, ignore="vat")) == 20


def test_rules_that_are_refused_change_nothing(firms):
    matcher = lfkit.Matcher(same_vat).fit(firms, labels=pd.DataFrame({"left_id": [0], "right_id": [1], "label": [0]}))
    with pytest.raises(lfkit.InputError):
        matcher.set_rules(lfkit.rule(MATCH, name="all", hard=True)(lambda pair: ~pair.left("name").missing()))
    assert matcher.rules is same_vat and matcher.rule_summary().index[0] == "same vat"


def test_recurring_events_are_kept_apart_by_a_rule_on_their_date(firms):
    events = firms[:30].merge(pd.DataFrame({"date": ["2024-03-01", "2024-04-12", "2024-05-24", "2024-07-05"]}), "cross")
    events = pd.concat([events, events[:20]], ignore_index=True)
    assert "different dates in 'date'" in lfkit.Matcher().fit(events).summary()
    other_day = lfkit.rule(NON_MATCH, name="other day")(lambda pair: pair.left("date") != pair.right("date"))
    assert lfkit.dedupe(events, rules=other_day)["cluster"].nunique() == 120
