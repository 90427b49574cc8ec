import pandas as pd
import pytest

from lfkit import InputError, datasets
from lfkit.crowd import Answer
from lfkit.repair import FixingRule, Repairer, RepairOracle, repair_table


def given(column, rows):
    return pd.DataFrame({"row": list(rows), "column": "x", "new": [column[row] for row in rows]})


@pytest.mark.parametrize(
    ("dirty", "right"),
    [
        (["12.0 oz.", "16.0 ounce", "8.4 OZ", "6 x 12 oz"], ["12", "16", "8.4", "6 x 12 oz"]),
        (["0.05%", "0.055999999999999994%", "0.07"], ["0.05", "0.056", "0.07"]),
        (["N/A", "N/A", "60"], ["", "", "60"]),
        (["31/01/2020", "25/12/1999", "2001-02-03"], ["2020-01-31", "1999-12-25", "2001-02-03"]),
        (["Smith, Ann", "Jones, Bo", "Cy Lee"], ["Ann Smith", "Bo Jones", "Cy Lee"]),
        (["BOSTON", "NEW YORK", "McAllen"], ["Boston", "New York", "McAllen"]),
        (["1/2/2020", "25/12/1999", "3/11/2001"], ["2020-02-01", "1999-12-25", "2001-11-03"]),
        (["MÃ¼ller", "JosÃ©", "Zoë"], ["Müller", "José", "Zoë"]),
        (["1.5 kg", "11.0", "2.5 kg"], ["1.5", "11.0", "2.5"]),
        ([" a", "b  ", "c"], ["a", "b", "c"]),
    ],
)
def test_one_correction_of_form_is_generalised(dirty, right):
    assert repair_table(pd.DataFrame({"x": dirty}), labels=given(right, [0]))["x"].fillna("").tolist() == right


@pytest.mark.parametrize(
    ("dirty", "right"),
    [(["Boston"] * 3, ["Chicago", "Boston", "Boston"]), (["Bos ton", "New York"], ["Boston", "New York"])],
)
@pytest.mark.slow
def test_one_correction_of_content_is_not(dirty, right):
    assert repair_table(pd.DataFrame({"x": dirty}), labels=given(right, [0]))["x"].tolist() == right


def test_a_change_that_keeps_the_shape_needs_three_examples_and_no_exception():
    dirty, right = (
        ["9/1/05", "4/12/07", "12/3/25", "7/7/14", "11/2/03"],
        ["1/5/09", "12/7/04", "3/25/12", "7/14/07", "2/3/11"],
    )

    def repaired(values, rows):
        return repair_table(pd.DataFrame({"x": dirty}), labels=given(values, rows))["x"].tolist()

    assert repaired(right, [0]) == [right[0], *dirty[1:]]
    assert repaired(right, [0, 1, 2]) == right
    assert repaired([*right[:3], dirty[3]], range(4)) == [*right[:3], *dirty[3:]]


@pytest.mark.filterwarnings("ignore:.*no such column")
@pytest.mark.parametrize(("name", "weight"), [("Weight", "16"), ("wieght", "16 oz")])
def test_one_answer_may_correct_a_whole_row(name, weight):
    table = pd.DataFrame({"size": ["1 m", "2 m"] * 20, "weight": ["16 oz"] * 40})

    def check(question):
        size = question.card.records[0]["size"][0]
        return Answer(question.key, "no", f'row: {{"size": {size}, "{name}": "16"}}')

    assert repair_table(table, budget=1, ask=check).drop_duplicates().to_numpy().tolist() == [
        ["1", weight],
        ["2", weight],
    ]


def test_a_cell_known_to_be_right_refutes_a_rewrite():
    right = ["12", "16 oz", "8 oz"]
    assert repair_table(pd.DataFrame({"x": ["12 oz", *right[1:]]}), labels=given(right, [0, 1]))["x"].tolist() == right


@pytest.mark.slow
def test_labels_may_be_the_first_rows_cleaned(clean):
    assert repair_table(clean.assign(weight=clean["weight"] + " kg"), labels=clean.head(2)).equals(clean)


def test_labels_must_name_a_row(clean):
    with pytest.raises(InputError, match="from 0 to 119"):
        Repairer().fit(clean, labels=pd.DataFrame({"row": [120], "column": ["city"], "new": ["x"]}))


@pytest.mark.slow
def test_answers_find_a_column_written_the_wrong_way_and_resume(clean, tmp_path):
    dirty = clean.assign(weight=clean["weight"] + " kg")
    repairer = Repairer().fit(dirty).refine(4, RepairOracle(clean), answers=tmp_path / "log.db")
    assert repairer.table_.equals(clean)
    assert len(repairer.learner_.answers_) <= 4
    nobody = RepairOracle(clean.head(0))
    assert repair_table(dirty, ask=nobody, answers=tmp_path / "log.db").equals(clean)


def test_a_person_outweighs_the_rules(spoil):
    dirty = spoil({(0, "city"): "Cambrdige"})
    repairer = Repairer().fit(dirty).refine(30, RepairOracle(dirty), strategy="uncertain")
    assert ("item", "0", "city") in [answer.key for answer in repairer.learner_.answers_]
    assert repairer.changes_.empty


def test_no_without_a_value_blanks_nothing(clean):
    assert repair_table(clean, budget=4, ask=lambda question: Answer(question.key, "no")).equals(clean)


@pytest.mark.slow
def test_answers_about_one_column_do_not_spread_to_weak_fixes_elsewhere(clean):
    clean["size"] = ["large" if row % 6 < 3 else "small" for row in clean.index]
    clean.loc[::7, "size"] = "medium"
    table, wrong = clean[["zip", "city", "size"]], clean.loc[::11, ["city"]].assign(city="Paris")
    labels = pd.DataFrame({"row": wrong.index, "column": "city", "new": clean["city"][::11].to_numpy()})
    assert repair_table(table.assign(city=wrong["city"].combine_first(table["city"])), labels=labels).equals(table)


def test_exported_rules_vote_alike_and_repair_another_table(clean, spoil, tmp_path):
    dirty = spoil({(6, "city"): "Cambrdige", (12, "city"): "Cambrdige"}).assign(weight=clean["weight"] + " kg")
    first = Repairer().fit(dirty, labels=clean.head(3))
    first.export_rules(tmp_path / "learned.py")
    second = Repairer(tmp_path / "learned.py").fit(dirty, labels=clean.head(3))
    assert [rule.name for rule in second.learner_.written_] == [rule.name for rule in first.learner_.rules_]
    assert second.rule_summary()["coverage"].tolist() == first.rule_summary()["coverage"].tolist()
    later = clean.head(1).assign(weight="7 kg", city="Cambrdige")
    assert repair_table(later, rules=tmp_path / "learned.py").loc[0, ["city", "weight"]].tolist() == ["Cambridge", "7"]


def test_a_rule_votes_on_a_row_as_on_the_columns(spoil):
    learner = Repairer(mine=True).fit(spoil({(0, "city"): "Cambrdige", (6, "city"): "Cambrdige"})).learner_
    by_row = [[rule(row) for rule in learner.rules_] for _, row in learner.task_.items.frame().iterrows()]
    assert by_row == learner.evidence_.votes.dense().tolist()
    assert "mined" in learner.rule_summary()["origin"].tolist()


def test_the_game_writes_the_value_that_the_person_gave(spoil):
    dirty, truth = spoil({(0, "city"): "Cambrdige"}), spoil({(0, "city"): "Cambria"})
    repairer = Repairer().fit(dirty).refine(60, RepairOracle(truth), strategy="crowdgame")
    assert repairer.table_.equals(truth)


def test_a_doubtful_rule_stays_doubtful_when_exported(tmp_path):
    table = pd.DataFrame({"x": ["Boston"] * 3})
    Repairer().fit(table, labels=given(["Chicago"], [0])).export_rules(tmp_path / "learned.py")
    assert "Chicago" in (tmp_path / "learned.py").read_text()
    assert repair_table(table, rules=tmp_path / "learned.py").equals(table)


@pytest.fixture(scope="module")
def answered_orders():
    dirty, clean, ledger, columns = datasets.orders(1000)
    master = ledger.rename(columns=dict(columns[["target_column", "source_column"]].to_numpy()))
    unsure = FixingRule("ord_no", "51700", "0", chance=0.42)
    repairer = Repairer([unsure], master=master[["cust", "tel", "town", "zip", "col7"]].drop_duplicates()).fit(dirty)
    return dirty, clean, repairer.refine(20, RepairOracle(clean))


def test_right_answers_spoil_no_right_cell(answered_orders):
    dirty, clean, repairer = answered_orders
    assert not (dirty.eq(clean) & repairer.table_.ne(clean)).any(axis=None)


def test_no_rule_is_mined_for_what_a_rewrite_does(answered_orders):
    _, clean, repairer = answered_orders
    assert repairer.table_["wt"].equals(clean["wt"])
    assert not repairer.rule_summary().query("origin == 'mined'").index.str.startswith("wt ").any()


def test_answers_about_other_fixes_do_not_lift_one_just_below_even(answered_orders):
    _, clean, repairer = answered_orders
    assert repairer.table_["ord_no"].equals(clean["ord_no"])
