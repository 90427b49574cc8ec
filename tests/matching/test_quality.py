"""The default configuration on generated tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest

import lfkit


def f1(result, truth):
    return lfkit.evaluate(result, truth)["f1"]


def test_products_match_with_no_setup(matcher, shops):
    assert f1(matcher.matches_, shops.matches) > 0.85
    assert matcher.partners_ == "1:1"
    assert matcher.matches_["left_id"].is_unique
    assert matcher.matches_["right_id"].is_unique


def test_people_are_deduplicated_with_no_setup(deduper, people):
    assert f1(deduper.clusters_, people.clusters) > 0.8
    assert deduper.clusters_["id"].tolist() == people.records["id"].tolist()


def test_blocking_keeps_the_matches(matcher, shops):
    assert lfkit.evaluate(matcher.pairs_frame()[["left_id", "right_id"]], shops.matches)["recall"] >= 0.99


def test_the_product_rules_do_no_harm(matcher, shops):
    with_rules = lfkit.Matcher("product").fit(shops.left, shops.right)
    assert f1(with_rules.matches_, shops.matches) > f1(matcher.matches_, shops.matches) - 0.01
    assert not with_rules.matches_.equals(matcher.matches_)


@pytest.mark.slow
def test_the_person_rules_pay_on_average():
    # On one table of this size, the change is within 0.02 either way by chance alone.
    tables = [lfkit.datasets.people(1200, random_state=seed) for seed in range(8)]
    ruled, plain = (
        np.mean([f1(lfkit.dedupe(records, rules=rules), truth) for records, truth in tables])
        for rules in ("person", None)
    )
    assert ruled > plain


def test_a_senseless_rule_is_not_trusted(matcher, shops):
    backwards = lfkit.rule(lfkit.NON_MATCH, name="backwards")(lambda pair: pair.equal("brand"))
    result = lfkit.match(shops.left, shops.right, rules=[backwards])
    assert f1(result, shops.matches) > f1(matcher.matches_, shops.matches) - 0.02


def test_unrelated_tables_do_not_match(shops, people):
    assert lfkit.match(shops.left, people.records).empty


def test_households_are_not_duplicates(people):
    distinct = people.records[~people.clusters["cluster"].duplicated()]
    # Twins and namesakes whose telling values are blank can't be told from duplicates.
    assert lfkit.dedupe(distinct)["cluster"].duplicated().mean() < 0.02


def test_tables_that_share_no_column_match_on_their_whole_text(shops):
    left = shops.left[["id"]].assign(x=shops.left["title"] + " " + shops.left["modelno"].fillna(""))
    right = shops.right[["id"]].assign(y=shops.right["modelno"].fillna("") + " " + shops.right["title"])
    assert f1(lfkit.match(left, right), shops.matches) > 0.75


def test_columns_with_other_names_are_paired(matcher, shops):
    renamed = shops.right.rename(columns={"title": "product_title", "brand": "manufacturer", "price": "PRICE"})
    fitted = lfkit.Matcher().fit(shops.left, renamed)
    assert fitted.columns_ == {
        "title": "product_title",
        "brand": "manufacturer",
        "modelno": "modelno",
        "price": "PRICE",
    }
    pd.testing.assert_frame_equal(fitted.matches_, matcher.matches_)


def test_many_partners_are_found_on_the_side_that_has_them(people):
    first = ~people.clusters["cluster"].duplicated()
    master, copies = people.records[first], people.records[~first]
    assert lfkit.Matcher().fit(master, copies).partners_ == "1:n"
    assert lfkit.Matcher().fit(copies, master).partners_ == "n:1"
    assert lfkit.match(master, copies, partners="1:1")["left_id"].is_unique


@pytest.mark.parametrize("given", ["system", None])
def test_a_cluster_has_one_record_from_each_source(people, given):
    number = people.clusters.groupby("cluster").cumcount()
    records = people.records.assign(system=(number + pd.factorize(people.clusters["cluster"])[0]) % 5)[number < 5]
    fitted = lfkit.Matcher(source=given).fit(records)
    assert fitted.source_ == "system"
    assert not fitted.clusters_.assign(system=records["system"].to_numpy()).duplicated(["cluster", "system"]).any()
    assert f1(fitted.clusters_, people.clusters[number < 5]) > 0.85


def test_columns_that_never_agree_are_no_evidence(deduper, people):
    rng = np.random.default_rng(0)
    size = len(people.records)
    noisy = people.records.assign(ticket=rng.permutation(size) + 100_000, balance=rng.random(size).round(4))
    assert f1(lfkit.dedupe(noisy), people.clusters) > f1(deduper.clusters_, people.clusters) - 0.02


def test_probabilities_are_near_the_share_that_is_right(matcher, shops):
    pairs = matcher.pairs_frame()[["left_id", "right_id"]].assign(p=matcher.learner_.probabilities_[:, 1])
    pairs = pairs.merge(shops.matches.assign(right=1), how="left").fillna({"right": 0}).query("p > 0.1")
    gaps = (pairs["p"] - pairs["right"]).groupby(pairs["p"] // 0.1).sum()
    assert gaps.abs().sum() / len(pairs) < 0.1


@pytest.mark.parametrize("error", [0.0, 0.1])
def test_answers_do_not_make_matches_worse(matcher, shops, error):
    asked = lfkit.Matcher().fit(shops.left, shops.right).refine(60, lfkit.MatchOracle(shops.matches, error=error))
    assert f1(asked.matches_, shops.matches) > f1(matcher.matches_, shops.matches) - (0.02 if error else 0)


def test_answers_improve_clusters(deduper, people):
    asked = lfkit.Matcher().fit(people.records).refine(60, lfkit.MatchOracle(people.clusters))
    assert f1(asked.clusters_, people.clusters) > f1(deduper.clusters_, people.clusters)


def test_the_papers_forms_run(shops):
    paper = lfkit.Matcher("product", ensemble="most confident").fit(shops.left, shops.right)
    assert f1(paper.matches_, shops.matches) > 0.8
    paper.refine(40, lfkit.MatchOracle(shops.matches), strategy="crowdgame")
    assert f1(paper.matches_, shops.matches) > 0.8
    assert {answer.key[0] for answer in paper.learner_.answers_} == {"item", "rule"}


def test_two_tables_of_people_may_each_have_duplicates(people):
    left, right = people.records[::2], people.records[1::2]
    ids = people.clusters[::2].merge(people.clusters[1::2], on="cluster")
    truth = pd.DataFrame({"left_id": ids["id_x"], "right_id": ids["id_y"]})
    assert f1(lfkit.match(left, right), truth) > f1(lfkit.match(left, right, partners="n:n"), truth) - 0.02
