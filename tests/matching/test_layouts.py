"""Tables of the same people in different layouts, under headers that say nothing."""

import pandas as pd
import pytest

import lfkit


@pytest.fixture(scope="module")
def everyone():
    records, clusters = lfkit.datasets.people(400)
    return records[~clusters["cluster"].duplicated()].dropna(subset=["first_name", "last_name"]).reset_index(drop=True)


def in_parts(people):
    return people.drop(columns="email")


def in_lines(people, comma=","):
    place = people["street"] + f"{comma} " + people["city"] + " " + people["postcode"]
    return pd.DataFrame(
        {"id": people["id"], "a": (people["last_name"] + ", " + people["first_name"]).str.upper(), "b": place}
    )


def in_brief(people):
    name = people["first_name"] + " " + people["last_name"]
    born = pd.to_datetime(people["date_of_birth"], errors="coerce", format="ISO8601").dt.strftime("%d/%m/%Y")
    return pd.DataFrame({"id": people["id"], "c": name, "d": born, "e": people["phone"], "f": people["postcode"]})


def f1(found, left, right):
    both = sorted(set(left["id"]) & set(right["id"]))
    return lfkit.evaluate(found, pd.DataFrame({"left_id": both, "right_id": both}))["f1"]


@pytest.mark.parametrize("comma", [",", ""])
def test_whole_names_and_addresses_meet_their_parts(everyone, comma):
    left, right = in_parts(everyone[:140]), in_lines(everyone[60:], comma)
    matcher = lfkit.Matcher().fit(left, right)
    assert matcher.columns_["first_name"] == "a (first_name)"
    assert f1(matcher.matches_, left, right) > 0.93
    assert f1(matcher.predict(left[70:], right[:50]), left[70:], right[:50]) > 0.93
    assert matcher.lookup(left.iloc[100])["id"].tolist() == [left["id"][100]]


def test_columns_are_paired_by_the_values_of_likely_matches(everyone):
    left, right = in_lines(everyone[:140]), in_brief(everyone[60:])
    matcher = lfkit.Matcher().fit(left, right)
    assert matcher.columns_ == {"a": "c", "b (f)": "f"}
    assert f1(matcher.matches_, left, right) > 0.9
    shuffled = lfkit.match(left.sample(frac=1, random_state=0), right[right.columns[::-1]])
    assert set(shuffled["left_id"]) == set(matcher.matches_["left_id"])


def test_link_joins_three_layouts_and_a_tables_own_duplicates(everyone):
    twice = pd.concat([everyone[:140], everyone[70:80].assign(phone=None)])
    tables = {"x": in_lines(everyone[60:]), "y": in_parts(twice), "z": in_brief(everyone[30:170])}
    found = lfkit.link({name: table.drop(columns="id") for name, table in tables.items()})
    assert found.columns.tolist() == ["source", "id", "cluster"]
    assert found[["source", "id"]].values.tolist() == [
        [name, str(at)] for name in tables for at in range(len(tables[name]))
    ]
    truth = pd.DataFrame({"id": found.index, "cluster": pd.concat(tables.values())["id"].to_numpy()})
    assert lfkit.evaluate(found.assign(id=found.index), truth)["f1"] > 0.93
    own = found.query("source == 'y'")["cluster"].tolist()
    assert own[140:] == own[70:80]


def test_stack_reads_each_tables_dates_and_decimals_in_its_own_way():
    one = pd.DataFrame({"day": ["13/02/2020", "03/04/2020"], "sum": ["1.234,50", "7,25"]})
    other = pd.DataFrame({"day": ["02/13/2020", "03/04/2020"], "sum": ["1234.5", "7.25"]})
    stacked = lfkit.stack([one, other])
    assert stacked["day"].tolist() == ["2020-02-13", "2020-04-03", "2020-02-13", "2020-03-04"]
    assert stacked["sum"].tolist() == ["1234.5", "7.25"] * 2


@pytest.mark.parametrize(("tables", "message"), [("a.csv", "two or more"), (["a/x.csv", "b/x.csv"], "called 'x'")])
def test_link_refuses_one_table_and_two_of_one_name(tables, message):
    with pytest.raises(lfkit.InputError, match=message):
        lfkit.link(tables)


@pytest.mark.parametrize("home", ["07{}00 900{}", "07{}00900{}"])
def test_a_phone_at_home_is_paired_with_one_from_abroad(everyone, home):
    left, right = (
        everyone[["first_name", "last_name"]].assign(**{name: [form.format(at % 7, 100 + at) for at in everyone.index]})
        for name, form in (("p", home), ("q", "+44 7{}00 900{}"))
    )
    assert lfkit.Matcher().fit(left[:140], right[60:]).columns_["p"] == "q"


def test_tables_that_share_few_people_are_still_laid_out_and_matched():
    records, clusters = lfkit.datasets.people(1500)
    people = records[~clusters["cluster"].duplicated()].dropna().sample(frac=1, random_state=0)
    half = len(people) // 2
    left, right = in_parts(people[: half + 12]), in_lines(people[half - 12 :])
    matcher = lfkit.Matcher().fit(left, right)
    assert {"first_name", "last_name"} <= set(matcher.columns_)
    assert f1(matcher.matches_, left, right) > 0.85
