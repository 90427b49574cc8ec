import pandas as pd
import pytest

import lfkit
from lfkit import InputError
from lfkit.repair import (
    DependencyRule,
    EditingRule,
    FixingRule,
    Repairer,
    RepairOracle,
    RewriteRule,
    SimilarityRule,
    repair_table,
)


def changes(repairer):
    return {(row, column): new for row, column, new in repairer.changes_[["row", "column", "new"]].to_numpy()}


def test_mined_dependencies_mend_typos_blanks_and_swaps(clean, spoil):
    repairer = Repairer().fit(spoil({(0, "city"): "Cambrdige", (7, "county"): "", (14, "state"): "TX"}))
    assert repairer.table_.equals(clean)
    assert repairer.changes_["old"].tolist() == ["Cambrdige", "", "TX"]
    assert [rule.split(": ")[1] for rule in repairer.changes_["rule"]] == ["typo", "blank", "overwrite"]
    assert repairer.changes_["confidence"].between(0.5, 1).all()


def test_a_clean_table_is_left_alone(clean):
    assert Repairer().fit(clean).changes_.empty


def test_a_lone_exception_stands_unless_the_dependency_is_given():
    people = pd.DataFrame({"name": ["Andrea"] * 30 + ["John"] * 30, "sex": ["male"] + ["female"] * 29 + ["male"] * 30})
    assert changes(Repairer().fit(people)) == {}
    assert changes(Repairer(fds=[("name", "sex")]).fit(people)) == {(0, "sex"): "female"}


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        ("clear cell carcinoma", "non-clear cell carcinoma"),
        ("tumour stage II", "tumour stage III"),
        ("year 1996", "year 1995"),
    ],
)
def test_a_rare_value_that_means_something_else_is_no_typo(common, rare):
    assert changes(Repairer().fit(pd.DataFrame({"site": ["a", "b"] * 50, "finding": [common] * 99 + [rare]}))) == {}


def test_a_wrong_key_is_mended_and_does_not_drag_its_row_along(clean, spoil):
    fds = pd.DataFrame({"lhs": ["zip"] * 3, "rhs": ["city", "county", "state"]})
    assert repair_table(spoil({(0, "zip"): "60601"}), fds=fds).equals(clean)


def test_a_dependency_may_have_several_columns():
    table = pd.DataFrame({"a": [*"xxxxxx"], "b": [*"pppqqq"], "c": [*"112333"]})
    assert changes(Repairer(fds=pd.DataFrame({"lhs": ["a|b"], "rhs": ["c"]})).fit(table)) == {(2, "c"): "1"}


def test_a_tie_changes_nothing():
    assert changes(Repairer(fds=[("a", "b")]).fit(pd.DataFrame({"a": [*"xxxx"], "b": [*"ppqq"]}))) == {}


def test_similarity_alone_only_suggests_unless_it_is_asked_for():
    table = pd.DataFrame({"owner": ["government", "proprietary"] * 40 + ["proprietry"]})
    repairer = Repairer().fit(table)
    assert repairer.changes_.empty
    assert repairer.suggestions_[["row", "new", "rule"]].to_numpy().tolist() == [
        [80, "proprietary", "owner: similarity"]
    ]
    assert changes(Repairer().fit(table, labels=repairer.suggestions_)) == {(80, "owner"): "proprietary"}
    assert changes(Repairer([SimilarityRule("owner")]).fit(table)) == {(80, "owner"): "proprietary"}


def test_master_data_outweighs_the_majority(clean, towns):
    dirty = clean.replace({"county": {"Cook": "Lake"}})
    repairer = Repairer(master=towns, fds=[("zip", "county")]).fit(dirty.mask(dirty.index.to_series() == 2, clean))
    assert repairer.table_.equals(clean)
    assert set(repairer.changes_["rule"]) == {"county: editing"}


def test_a_row_that_the_master_data_lacks_is_left_alone(towns):
    table = pd.DataFrame([("02138", "Somerville", "Suffolk", "MA")], columns=towns.columns)
    assert changes(Repairer(master=towns).fit(table)) == {}


def test_a_knowledge_base_in_rdf(tmp_path):
    facts = [("China", "Beijing", "Shanghai"), ("Australia", "Canberra", "Sydney"), ("Switzerland", "Bern", "Zurich")]
    lines = [
        f'<urn:x:{name}> <urn:x:capital> <urn:x:{seat}> ; <urn:x:largest> "{city}" .' for name, seat, city in facts
    ]
    (tmp_path / "kb.ttl").write_text("\n".join(lines))
    rows = [("China", "Shanghai"), ("Australia", "Canberra"), ("Switzerland", "Bern"), ("Switzerlnd", "")]
    repairer = Repairer(master=tmp_path / "kb.ttl").fit(pd.DataFrame(rows, columns=["country", "capital"]))
    assert repairer.changes_[["new", "rule"]].to_numpy().tolist() == [
        ["Beijing", "capital: sherlock"],
        ["Switzerland", "country: knowledge base"],
    ]


def test_written_repair_rules_propose():
    table = pd.DataFrame({"country": ["China", "Other"], "capital": ["Shanghai"] * 2, "size": ["9.60 km", "?"]})
    rules = [
        FixingRule("Capital", "Shanghai", "Beijing", where={"COUNTRY": "China"}),
        RewriteRule("size", r" km$", "", style="number"),
    ]
    repairer = Repairer(rules).fit(table)
    assert changes(repairer) == {(0, "capital"): "Beijing", (0, "size"): "9.6"}
    assert repairer.rule_summary()["coverage"].gt(0).tolist() == [True, True]


def test_labeling_functions_veto_and_support(spoil):
    dirty = spoil({(0, "city"): "Cambrdige", (1, "city"): "New Yrok"})
    veto = lfkit.labeling_function("veto")(lambda fix: 0 if fix.row_state == "NY" else -1)
    assert changes(Repairer([veto]).fit(dirty)) == {(0, "city"): "Cambridge"}
    support = lfkit.rule(1, name="support")(lambda fix: fix["column"] == "city")
    dirty = spoil({(0, "city"): "Boston"})[["zip", "city"]]
    assert changes(Repairer().fit(dirty)) == {}
    assert changes(Repairer([support]).fit(dirty)) == {(0, "city"): "Cambridge"}


def test_a_hard_rule_never_blanks_a_cell_that_has_no_fix(clean):
    always = lfkit.labeling_function("always", hard=True)(lambda fix: 1)
    assert repair_table(clean, rules=[always]).equals(clean)


def test_explain_names_the_rules(spoil):
    repairer = Repairer().fit(spoil({(0, "city"): "Cambrdige"}))
    explanation = repairer.explain(0, "city")
    assert explanation.label == "fix"
    assert "zip -> city: typo" in [rule.name for rule in explanation.rules]
    with pytest.raises(InputError, match="no rule proposes"):
        repairer.explain(1000, "city")


def test_the_order_of_rows_changes_nothing(spoil):
    dirty = spoil({(0, "city"): "Cambrdige", (7, "county"): "", (14, "state"): "TX"})
    assert repair_table(dirty.sample(frac=1, random_state=1)).sort_index().equals(repair_table(dirty))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Repairer(fds=[("zip", "town")]), "no column 'town'"),
        (lambda: Repairer(fds=("zip", "city")), "is a pair"),
        (lambda: Repairer(fds=[("zip", "zip")]), "other columns"),
        (lambda: Repairer(master=pd.DataFrame({"colour": ["red"]})), "none of the table's columns"),
        (lambda: Repairer([EditingRule("city")]), "reads master data"),
        (lambda: DependencyRule("zip", "city", "swap"), "kind is one of"),
        (lambda: RewriteRule("city", "(", ""), "not a regular expression"),
    ],
)
def test_mistakes_are_named(clean, make, cause):
    with pytest.raises(InputError, match=cause):
        make().fit(clean)


@pytest.mark.parametrize(
    "given", [{}, {"fds": [("zip", "city")]}, {"master": pd.DataFrame({"zip": ["1"], "city": "Zürich"})}]
)
def test_a_decomposed_accent_is_no_error_and_does_not_spread(given):
    cities = ["Zu\u0308rich", "Zürihc", *["Zürich"] * 18, *["Bern"] * 20]
    table = pd.DataFrame({"zip": ["1"] * 20 + ["2"] * 20, "city": cities})
    assert repair_table(table, **given)["city"].tolist() == [cities[0], "Zürich", *cities[2:]]


def test_another_customers_phone_does_not_bring_their_name_and_town_along():
    master = pd.DataFrame({"name": [f"Ann {at}" for at in range(20)], "phone": [f"555 01{at:02}" for at in range(20)]})
    master = master.assign(town=["Ely", "Bath", "York", "Hull"] * 5, county=["North", "South"] * 10)
    table = pd.concat([master, master[:2]], ignore_index=True)
    table.loc[20, ["name", "town"]] = "Owen Lindez", "Truro"  # unknown, with a known phone and by chance its county
    table.loc[21, "phone"] = "777 4321"
    assert changes(Repairer(master=master).fit(table)) == {(21, "phone"): "555 0101"}


def test_a_dirty_table_mends_a_column_that_only_one_other_determines():
    dirty, clean, *_ = lfkit.datasets.orders(1000, random_state=4)
    repaired = repair_table(dirty)
    assert repaired.ne(clean)["tel"].sum() < 0.4 * dirty.ne(clean)["tel"].sum()
    assert (dirty.eq(clean) & repaired.ne(clean)).to_numpy().sum() <= 1


def test_rare_values_are_typos_if_nearly_all_are_near_a_common_one():
    common = ["Coffee Maker", "Tablet", "Smart Television"] * 40
    typos = ["Coffee aker", "Cofefe Maker", "Tableet", "Smart  Television", "Smar tTelevision", "Smart Tulevision"]
    right = [common[at] for at in (0, 0, 1, 2, 2, 2)]
    assert (
        repair_table(pd.DataFrame({"item": common + typos}), rules=[SimilarityRule("item")])["item"].tolist()
        == common + right
    )
    long_tail = ["Coffee Baker", "Kettle", "Router", "Desk Lamp", "Printer", "Webcam"]
    assert Repairer([SimilarityRule("item")]).fit(pd.DataFrame({"item": common + long_tail})).changes_.empty


@pytest.mark.parametrize(
    ("usual", "rare"),
    [
        (["45.99", "176.00", "12.50"], "41.39"),
        (["45.99", "176.00", "12.50"], "176.00"),
        (["Net 30", "Net 45", "Prepaid"], "Net 60"),
        (["Net 30", "Net 45", "Prepaid"], "Prepaid"),
        (["shipped", "paid", "open"], "reshipped"),
        (["Plan A", "Plan B", "Plan C"], "Plan D"),
        (["Australia"] * 3, "Austria"),
        (["2020-01-05", "2021-03-04", "2022-07-08"], "2020-01-06"),
    ],
)
def test_a_plausible_exception_stands_even_in_a_table_full_of_typos(clean, spoil, usual, rare):
    column = [rare, *(usual * 40)[1:]]
    dirty = spoil({(row, name): clean.at[row, name] + "x" for row in (7, 20, 33) for name in ("city", "county")})
    assert repair_table(dirty.assign(extra=column)).equals(clean.assign(extra=column))


def test_a_value_that_also_stands_in_unlike_groups_is_no_typo(spoil):
    assert Repairer().fit(spoil({(row, "city"): "Austen" for row in (0, 1, 3)})).changes_.empty


def test_a_namesake_is_no_typo():
    firms = [(f"Firm {name}", str(at), f"{name}ville") for at, name in enumerate(["Ash", "Elm", "Oak", "Yew"])]
    table = pd.DataFrame([*firms * 12, ("Firm Ash", "77", "Ashvilla")], columns=["firm", "number", "town"])
    assert Repairer().fit(table).changes_.empty


def test_a_protected_column_is_evidence_but_never_changes(spoil):
    dirty = spoil({(0, "city"): "Cambrdige", (7, "county"): "Manhatan"})
    repairer = Repairer([FixingRule("city", "Austin", "Waco")], protect=["City", "zip"]).fit(dirty)
    assert changes(repairer) == changes(repairer.refine(3, RepairOracle(spoil({})))) == {(7, "county"): "Manhattan"}
    assert repairer.predict(dirty.head(4)).equals(dirty.head(4))
    with pytest.raises(InputError, match="no column 'town'"):
        Repairer(protect="town").fit(dirty)


def test_a_given_dependency_spares_exceptions_that_come_in_a_block():
    states = [state for state in ("al",) * 9 + ("ak",) for _ in range(12)]
    tests = [f"test-{at}" for at in range(12)] * 10
    table = pd.DataFrame({"state": states, "test": tests, "key": map("{}_{}".format, states, tests)})
    table.loc[0, "key"] = "al_tezt-0"
    assert changes(Repairer(fds=[("test", "key")]).fit(table)) == {(0, "key"): "al_test-0"}


def test_a_given_dependency_does_not_move_a_firms_second_site():
    sites = [(f"Firm {name}", str(100 + 7 * at), f"{name}ton") for at, name in enumerate("ABCDEFGH") for _ in range(6)]
    table = pd.DataFrame(
        [*sites, ("Firm A", "950", "Ely"), ("Firm B", "100", "Bton")], columns=["firm", "site", "town"]
    )
    table["county"] = table["firm"].str[-1] + "shire"
    assert changes(Repairer(fds=[("firm", "site"), ("site", "town")]).fit(table)) == {(49, "site"): "107"}
