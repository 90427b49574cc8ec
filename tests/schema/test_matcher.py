import numpy as np
import pandas as pd
import polars as pl
import pytest

import lfkit
from lfkit.schema import SchemaMatcher, SchemaOracle, WordRule, align

TOWNS = ["Ely", "Bath", "York", "Leeds", "Hull", "Derby", "Wells", "Truro"]
SOURCE = pd.DataFrame(
    {"Town": TOWNS, "Sex": ["F", "M"] * 4, "weight_kg": np.arange(60.0, 100, 5), "remark": list("pqrstuvw")}
)
TARGET = pd.DataFrame(
    {
        "home_city": TOWNS[::-1],
        "work_city": TOWNS[3:] + TOWNS[:3],
        "gender": ["female", "male"] * 4,
        "Weight": np.arange(62, 102, 5),
        "note": [f"see file {number}" for number in range(8)],
    }
)
EXPECTED = {("Town", "home_city"), ("Town", "work_city"), ("Sex", "gender"), ("weight_kg", "Weight")}


def matched(result):
    return set(result.loc[result["match"] == 1, ["source_column", "target_column"]].itertuples(index=False, name=None))


def pairs(rows, *more):
    return pd.DataFrame(sorted(rows), columns=["source_column", "target_column", *more])


def blank(*names):
    return pl.DataFrame(schema=dict.fromkeys(names, pl.String))


def test_a_column_may_have_two_partners_or_none():
    result = align(SOURCE, TARGET)
    assert list(result) == ["source_column", "target_column", "score", "match"]
    assert matched(result) == EXPECTED
    assert len(result) == 20
    assert result["score"].is_monotonic_decreasing


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("OrderDate", "order_date"),
        ("date of order", "ORDER-DATE"),
        ("cust_addr", "CustomerAddress"),
        ("bldg_name", "building name"),
        ("BMI", "body_mass_index"),
        ("followup", "follow_up"),
        ("zip", "postal_code"),
        ("Größe", "grosse"),
        ("城市", "城市"),
    ],
)
def test_names_alone_are_enough(ours, theirs):
    assert matched(align(blank(ours, "colour"), blank("ship_weight", theirs))) == {(ours, theirs)}


def test_placeholders_are_matched_by_values_and_not_by_name():
    source = pd.DataFrame({"col1": TOWNS, "col2": range(8)})
    target = pd.DataFrame({"col1": range(8), "col2": TOWNS})
    assert matched(align(source, target)) == {("col1", "col2"), ("col2", "col1")}


def test_a_blank_placeholder_matches_nothing():
    assert matched(align(blank("col1"), TARGET)) == set()


def test_the_order_of_rows_and_columns_changes_nothing():
    pd.testing.assert_frame_equal(align(SOURCE.iloc[::-1, ::-1], TARGET.iloc[::-1, ::-1]), align(SOURCE, TARGET))


@pytest.mark.parametrize("source", [SOURCE.head(0), SOURCE.head(1), SOURCE.map(lambda _: None)])
def test_empty_one_row_and_blank_tables(source):
    assert ("Sex", "gender") in matched(align(source, TARGET))


def test_one_column_each_with_questions():
    assert matched(align(blank("a"), blank("a"), budget=3, ask=SchemaOracle(pairs([("a", "a")])))) == {("a", "a")}


def test_a_written_rule_reaches_a_pair_beyond_the_shortlist():
    wide = blank("zodiac", *(f"sign {letter}" for letter in "bcdefghijklmnopqrstuvwxyz"))
    rule = lfkit.labeling_function("stars")(lambda pair: lfkit.MATCH if pair.right_name == "zodiac" else lfkit.ABSTAIN)
    assert "zodiac" not in set(align(blank("sign"), wide)["target_column"])
    assert ("sign", "zodiac") in matched(align(blank("sign"), wide, rules=[rule]))


def test_a_written_rule_can_veto():
    rule = lfkit.rule(lfkit.NON_MATCH, name="not work")(lambda pair: pair.right("words").has_word("work"))
    assert matched(align(SOURCE, TARGET, rules=[rule])) == EXPECTED - {("Town", "work_city")}


def test_a_rule_that_votes_for_everything_is_not_believed():
    rule = lfkit.rule(lfkit.MATCH, name="all")(lambda pair: ~pair.left("name").missing())
    assert matched(align(SOURCE, TARGET, rules=[rule])) == EXPECTED


def test_labels_stand():
    labels = pairs([("remark", "note", 1), ("Sex", "gender", 0)], "match")
    found = matched(align(SOURCE, TARGET, labels=labels))
    assert ("remark", "note") in found
    assert ("Sex", "gender") not in found


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (pairs([("Town", "nowhere")]), "'target' has no column 'nowhere'"),
        (pairs([("Town", "note", "maybe")], "match"), "'maybe'"),
        (pairs([("Town", "note", 1), ("Town", "note", 0)], "match"), "keep one"),
        (pd.DataFrame({"a": [1]}), "no column 'source_column'"),
    ],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(lfkit.InputError, match=message):
        align(SOURCE, TARGET, labels=labels)


def test_tables_with_too_many_columns_or_none_are_refused():
    wide = blank(*map(str, range(2001)))
    with pytest.raises(lfkit.InputError, match="limit of 4,000,000"):
        align(wide, wide)
    with pytest.raises(lfkit.InputError, match="no columns"):
        align(pd.DataFrame(), TARGET)


@pytest.fixture(scope="module")
def refined(tmp_path_factory):
    truth, log = EXPECTED - {("Town", "work_city")} | {("remark", "note")}, tmp_path_factory.mktemp("log") / "a.db"
    return SchemaMatcher().fit(SOURCE, TARGET).refine(10, SchemaOracle(pairs(truth)), answers=log), truth, log


def test_answers_add_and_remove_matches_and_resume_from_their_log(refined):
    matcher, truth, log = refined
    assert matched(matcher.matches_) == truth
    assert len(matcher.learner_.answers_) <= 10
    assert matched(align(SOURCE, TARGET, answers=log, ask=SchemaOracle(pairs([])))) == truth


def test_a_question_shows_both_columns_with_their_values(refined):
    task = refined[0].learner_.task_
    assert task.question(task.find(("Sex", "gender"))).card.records[0] in (
        {"column": "Sex", "values": values} for values in ("F | M", "M | F")
    )


def test_explanations_name_the_rules(refined):
    assert "similarity_name >= 0.8" in [rule.name for rule in refined[0].explain("Sex", "gender").rules]


@pytest.mark.filterwarnings("error:these rules never fire")
def test_exported_rules_load_back_with_equal_votes_and_matches(tmp_path):
    matcher = SchemaMatcher(mine=True).fit(SOURCE, TARGET)
    matcher.export_rules(tmp_path / "rules.py")
    again = SchemaMatcher(tmp_path / "rules.py").fit(SOURCE, TARGET)
    assert "mined" in set(matcher.rule_summary()["origin"])
    assert np.array_equal(again.learner_.evidence_.votes.dense(), matcher.learner_.evidence_.votes.dense())
    assert matched(again.matches_) == matched(matcher.matches_)


def test_a_mined_word_has_less_say_than_a_rule_of_ones_own():
    own = lfkit.rule(lfkit.MATCH, name="numeric")(WordRule("remark", "note").function)
    assert matched(align(SOURCE, TARGET, rules=[own])) == EXPECTED | {("remark", "note")}
    assert matched(align(SOURCE, TARGET, rules=[WordRule("remark", "note")])) == EXPECTED


@pytest.mark.parametrize("size", [1000, 5000])
def test_columns_with_the_same_values_match_despite_typos_and_unlike_names(size):
    export, _, ledger, _ = lfkit.datasets.orders(size)
    assert align(export, ledger).query("source_column == 'item' and match == 1")["target_column"].tolist() == [
        "Product"
    ]


def test_a_rare_word_counts_for_little_among_the_words_found():
    @lfkit.rule(lfkit.MATCH)
    def nearly_all_found(pair):
        return pair["source_words_found"] > 0.9

    for stray in ("aardvark", "moose", "zebra"):
        source = pd.DataFrame({"a": TOWNS * 10_000 + [stray]})
        matcher = SchemaMatcher(nearly_all_found).fit(source, pd.DataFrame({"b": TOWNS}))
        assert matcher.rule_summary().loc["nearly_all_found", "coverage"] == 1
