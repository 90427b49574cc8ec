"""Rules, labels and explanations in matching."""

import numpy as np
import pandas as pd
import pytest
from snorkel.labeling import LFAnalysis, PandasLFApplier
from snorkel.labeling.model import LabelModel

import lfkit
from lfkit import ABSTAIN, MATCH, NON_MATCH
from lfkit.rules.loading import load_rules

TRIO = pd.DataFrame({"id": [*"abc"], "name": ["Ann Marie Lee"] * 3, "badge": ["x1", None, "y2"]})


@lfkit.rule(MATCH)
def same_model(pair):
    return pair.equal("modelno") & (pair.similarity("title") > 0.5)


@lfkit.labeling_function()
def refurbished(x):
    if x.left_title is None or x.right_title is None:
        return ABSTAIN
    return NON_MATCH if ("refurb" in x.left_title.lower()) != ("refurb" in x.right_title.lower()) else ABSTAIN


def labelled(*rows):
    return pd.DataFrame(rows, columns=["left_id", "right_id", "label"])


def pairs_of(frame):
    return set(zip(frame["left_id"], frame["right_id"], strict=True))


def test_snorkel_gets_the_same_votes_from_the_pairs_frame(shops):
    fitted = lfkit.Matcher([refurbished, "product"], mine=True).fit(shops.left, shops.right)
    rules, own = fitted.learner_.rules_, fitted.learner_.evidence_.votes.dense()
    assert set(fitted.rule_summary()["origin"]) == {"written", "proposed", "mined"}
    votes = PandasLFApplier(rules).apply(fitted.pairs_frame()[::40], progress_bar=False)
    np.testing.assert_array_equal(votes, own[::40])
    np.testing.assert_allclose(fitted.rule_summary()["conflicts"], LFAnalysis(own).lf_conflicts())


def test_exported_rules_give_the_same_votes(shops, tmp_path):
    mined = lfkit.Matcher(mine=True).fit(shops.left, shops.right)
    mined.export_rules(tmp_path / "rules.py")
    again = lfkit.Matcher(tmp_path / "rules.py").fit(shops.left, shops.right)
    votes = mined.learner_.evidence_.votes.dense()
    np.testing.assert_array_equal(again.learner_.evidence_.votes.dense()[:, : votes.shape[1]], votes)
    assert lfkit.evaluate(again.matches_, mined.matches_)["f1"] > 0.95


def test_snorkels_label_model_can_be_the_aggregator(shops):
    result = lfkit.match(shops.left, shops.right, aggregator=LabelModel(verbose=False))
    assert lfkit.evaluate(result, shops.matches)["f1"] > 0.8


def test_copying_a_rule_changes_nothing(shops):
    copies = [lfkit.rule(MATCH, name=f"copy {number}")(same_model.function) for number in range(3)]
    once, often = (lfkit.match(shops.left, shops.right, rules=rules) for rules in (copies[:1], copies))
    pd.testing.assert_frame_equal(once, often)


def test_labels_are_never_contradicted(matcher, shops):
    best = matcher.matches_.nlargest(2, "probability").to_numpy()
    labels = labelled((*best[0, :2], 0), (best[1, 0], shops.right["id"][0], 1), (best[1, 0], shops.right["id"][1], 1))
    found = pairs_of(lfkit.match(shops.left, shops.right, labels=labels))
    assert found & pairs_of(labels) == pairs_of(labels[1:])
    with pytest.raises(lfkit.InputError, match=f"{best[1, 0]}.*partners 1:1 forbids"):
        lfkit.match(shops.left, shops.right, labels=labels, partners="1:1")


def test_clusters_respect_must_link_and_cannot_link():
    people = pd.concat([TRIO, pd.DataFrame({"id": ["d"], "name": ["Zed Quux"]})])
    clusters = lfkit.dedupe(people, labels=labelled(("c", "a", 0), ("d", "a", 1))).set_index("id")["cluster"]
    assert clusters["a"] == clusters["d"] != clusters["c"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("a", "b", 1), ("b", "c", 1), ("a", "c", 0)], r"keep \(a, c\) apart.*through"),
        ([("a", "b", 1), ("b", "a", 0)], "b and a do not match"),
        ([("a", "zz", 1)], "no id 'zz'"),
        ([("a", "b", "perhaps")], "'perhaps'"),
    ],
)
def test_impossible_labels_are_named(rows, message):
    with pytest.raises(lfkit.InputError, match=message):
        lfkit.dedupe(TRIO, labels=labelled(*rows))


def test_a_hard_rule_holds_between_records_that_were_never_compared():
    other_badge = lfkit.rule(NON_MATCH, name="other", hard=True)(lambda pair: pair.left("badge") != pair.right("badge"))
    chain = pd.DataFrame({"left_id": ["a", "b"], "right_id": ["b", "c"]})
    assert lfkit.dedupe(TRIO, blocking=chain, ignore=["badge"])["cluster"].tolist() == [0, 0, 0]
    clusters = lfkit.dedupe(TRIO, rules=[other_badge], blocking=chain, ignore=["badge"])["cluster"]
    assert clusters[0] != clusters[2]
    assert clusters.nunique() == 2


def test_a_label_beats_a_hard_rule_and_conflicting_hard_rules_are_named():
    never = lfkit.rule(NON_MATCH, name="never", hard=True)(lambda pair: pair.equal("name"))
    always = lfkit.rule(MATCH, name="always", hard=True)(lambda pair: pair.equal("name"))
    assert lfkit.dedupe(TRIO, rules=[never], labels=labelled(("a", "b", 1)))["cluster"].tolist() == [0, 0, 1]
    with pytest.raises(lfkit.InputError, match="'never' says non-match, 'always' says match"):
        lfkit.dedupe(TRIO, rules=[never, always])


def test_a_rule_that_fails_is_named(shops):
    broken = lfkit.rule(MATCH, name="broken")(lambda pair: pair.equal("colour"))
    with pytest.raises(lfkit.InputError, match=r"'broken'.*colour"):
        lfkit.match(shops.left, shops.right, rules=[broken])


@pytest.mark.parametrize("name", ["person", "product", "publication", "organization"])
def test_a_rule_set_abstains_where_its_columns_are_missing(name):
    with pytest.warns(lfkit.LfkitWarning, match="never"):
        fitted = lfkit.Matcher(name).fit(pd.DataFrame({"u": [1.5, 1.5, 3.5], "v": [2, 2, 7]}))
    assert (fitted.rule_summary().loc[[rule.name for rule in load_rules(name)], "coverage"] == 0).all()
    assert fitted.clusters_["cluster"].tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("name", "columns", "rows", "fired"),
    [
        ("person", "GivenName LastName DOB", ["Ann Lee 1990-01-31", "Anne Lee 1990-01-31"], "same_name_and_birth_date"),
        ("person", "first_name surname born", ["Ann Lee 1990-01-31", "Bob Lee 1988-05-02"], "relatives"),
        ("publication", "Title Year", ["Mining 1999", "Minting 2001"], "other_year"),
        ("organization", "Company Tel", ["Acme 555-0101", "ACME 5550101"], "same_name_and_contact"),
        ("product", "Name MPN", ["Kettle KX-200", "Toaster PQ-977"], "other_model"),
    ],
)
@pytest.mark.filterwarnings("ignore::lfkit.LfkitWarning")
def test_rule_sets_find_their_columns_by_common_names(name, columns, rows, fired):
    table = pd.DataFrame([row.split() for row in rows], columns=columns.split())
    assert fired in [rule.name for rule in lfkit.Matcher(name).fit(table).explain(0, 1).rules]


def test_a_match_is_explained(matcher, shops):
    left, right, probability = matcher.matches_.iloc[0]
    why = matcher.explain(left, right)
    assert (why.label, why.candidate, why.key) == ("match", True, (left, right))
    assert why.probability == pytest.approx(probability, abs=1e-6)
    assert why.columns[0].left == shops.left.set_index("id")["title"][left]
    assert why.rules[0].sentence.partition(": ")[2].rstrip(".") in str(why)


def test_a_pair_that_was_never_a_candidate_is_explained(matcher, shops):
    left, right = shops.left["id"][0], matcher.pairs_frame().query("left_id == @shops.left.id[0]")["right_id"]
    why = matcher.explain(left, next(id for id in shops.right["id"] if id not in set(right)))
    assert (why.label, why.candidate) == ("non-match", False)
    assert "never a candidate" in str(why)
    with pytest.raises(lfkit.InputError, match="right table has no id 'nobody'"):
        matcher.explain(left, "nobody")


def test_a_match_lost_in_blocking_is_blamed_on_blocking(matcher, shops):
    best = matcher.matches_.nlargest(1, "probability")
    others = matcher.pairs_frame()[["left_id", "right_id"]].merge(best, how="left").query("probability.isna()")
    why = lfkit.Matcher(blocking=others).fit(shops.left, shops.right).explain(*best.iloc[0, :2])
    assert (why.label, why.settled_by) == ("non-match", "blocking")
    assert why.probability > 0.9


def test_an_added_feature_reaches_the_rules(shops):
    features = {"price_gap": lambda pair: abs(pair.left("price") - pair.right("price"))}
    far = lfkit.rule(NON_MATCH, name="far")(lambda pair: pair["price_gap"] > 100)
    fitted = lfkit.Matcher([far], features=features).fit(shops.left, shops.right)
    frame = fitted.pairs_frame()
    gap = (pd.to_numeric(frame["left_price"]) - pd.to_numeric(frame["right_price"])).abs()
    np.testing.assert_allclose(frame["price_gap"], gap, rtol=1e-5)
    assert fitted.rule_summary().loc["far", "coverage"] == pytest.approx((gap > 100).mean())
