import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import lfkit
from lfkit.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def tables():
    records, clusters = lfkit.datasets.people(200)
    people = records[~clusters["cluster"].duplicated()].dropna(subset=["first_name", "last_name"])
    days = pd.date_range("2025-01-01", periods=100).strftime("%Y-%m-%d")
    changed, joined = np.random.default_rng(0).choice(days, (2, len(people)))
    club = {
        "id": "M" + people["id"],
        "member": people["last_name"] + ", " + people["first_name"],
        "born": pd.to_datetime(people["date_of_birth"], errors="coerce", format="ISO8601").dt.strftime("%m/%d/%Y"),
        "phone": people["phone"],
        "joined_on": joined,
    }
    crm = people[["id", "first_name", "last_name", "date_of_birth", "phone"]].assign(changed_on=changed)
    return {"crm": crm[:-20], "club": pd.DataFrame(club)[20:]}


@pytest.fixture
def linked(tables):
    lfkit.write_tables({f"{name}.csv": table for name, table in tables.items()})
    run("link crm.csv club.csv --save model --out may.csv")
    return pd.read_csv("may.csv")


def run(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def test_link_names_sources_by_their_files_and_saves():
    pd.DataFrame({"name": ["Ann Lee", "Bo Chan"], "born": ["1990-01-31", "1975-06-02"]}).to_csv("shop.csv", index=False)
    pd.DataFrame({"Name": ["Lee, Ann"], "born": ["31/1/1990"]}).to_csv("club.csv", index=False)
    done = CliRunner().invoke(main, ["link", "shop.csv", "club.csv", "--entities", "all.csv", "--save", "model"])
    assert done.stdout.splitlines() == ["source,id,cluster", "shop,0,0", "shop,1,1", "club,0,0"]
    assert len(pd.read_csv("all.csv")) == 2
    assert lfkit.load("model").explain("shop:0", "club:0").label == "match"
    assert "by their ids" in run("link shop.csv club.csv --model model --sync").stderr
    assert run("link club.csv --model model").stdout.splitlines()[-1] == "club,1,0"


def test_columns_that_only_look_alike_stay_apart(tables):
    stacked = lfkit.stack(tables)
    assert stacked["changed_on"].dropna().tolist() == tables["crm"]["changed_on"].tolist()
    assert stacked["joined_on"].dropna().tolist() == tables["club"]["joined_on"].tolist()


@pytest.mark.parametrize("is_refitted", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.filterwarnings("ignore:the model in")
def test_a_sync_keeps_the_numbers_whatever_next_months_names_columns_and_ids(tables, linked, is_refitted):
    for fitted in Path("model").glob("fitted-*") if is_refitted else ():
        fitted.unlink()
    club = tables["club"].assign(a="w", b="x", c="y", d="z", e="new")
    club.loc[club.index[-1], "id"] = tables["crm"]["id"].iloc[0]
    lfkit.write_tables({"crm-june.csv": tables["crm"], "club-june.csv": club})
    run("link crm-june.csv club-june.csv --model model --sync --out june.csv --keep-columns --changes changes.csv")
    june = pd.read_csv("june.csv")
    kept = (june[linked.columns] == linked).all(axis=1)
    assert kept.mean() > 0.95 if is_refitted else kept[:-1].all()
    assert june.iloc[-1][["source", "id", "e"]].tolist() == ["club", tables["crm"]["id"].iloc[0], "new"]
    assert "'club' is not among them" in run("link crm.csv --model model --sync").stderr
    tables["club"][:0].to_csv("club.csv", index=False)
    assert "club table has none of the model's ids" in run("link crm.csv club.csv --model model --sync").stderr


def test_a_few_new_rows_are_laid_out_and_read_as_their_source_was(tables, linked):
    club = tables["club"].dropna()
    known = club[(club["born"].str[3:5] <= "12") & (club["born"].str[3:5] != club["born"].str[:2])].iloc[:1]
    known.assign(id="new").to_csv("more.csv", index=False)
    run("link more.csv --model model --out all.csv --keep-columns --report report.html")
    result = pd.read_csv("all.csv").set_index("id")
    assert result["cluster"][:-1].tolist() == linked["cluster"].tolist()
    assert result.loc["new"].equals(result.loc[known["id"].item()])
    assert "Links between 2 tables" in Path("report.html").read_text()


def test_python_lays_later_tables_out_as_the_command_does(tables, linked):
    """The club has become the widest table, and shares an id, so a stack alone would have other names and ids."""
    matcher = lfkit.Matcher().fit(lfkit.stack(tables))
    lfkit.save(matcher, "from-python")
    club = tables["club"].assign(a="w", b="x", c="y", d="z")
    club.loc[club.index[-1], "id"] = tables["crm"]["id"].iloc[0]
    club.to_csv("club.csv", index=False)
    by_command = [run(f"link crm.csv club.csv --model {one} --sync").stdout for one in ("model", "from-python")]
    matcher.sync(lfkit.stack(tables | {"club": club}))
    assert by_command[0] == by_command[1]
    assert matcher.clusters_["cluster"].tolist() == pd.read_csv(io.StringIO(by_command[0]))["cluster"].tolist()
    numbers = matcher.update(lfkit.stack({"club": club[:1].assign(id="new")})).clusters_.set_index("id")["cluster"]
    assert numbers["new"] == numbers[club["id"].iloc[0]]


def test_a_stack_that_was_edited_or_has_a_new_source_is_taken_as_it_stands(tables):
    matcher, edited = lfkit.Matcher().fit(lfkit.stack(tables)), lfkit.stack(tables)
    edited.loc[0, "phone"] = "555"
    assert matcher.sync(edited).result(keep_columns=True)["phone"][0] == "555"
    more = tables | {"shop": tables["crm"][:9].assign(id=list("abcdefghi"))}
    assert (matcher.sync(lfkit.stack(more)).result(keep_columns=True)["source"] == "shop").sum() == 9
    with pytest.raises(lfkit.InputError, match="'shop' is not among them"):
        matcher.sync(lfkit.stack(tables))


def test_a_source_is_named_by_its_table_or_its_stem(tables):
    lfkit.write_tables({"sqlite:///crm.db#main.people": tables["crm"][:3], "club.csv.gz": tables["club"][:3]})
    stacked = lfkit.stack(["sqlite:///crm.db#main.people", "club.csv.gz", "sqlite:///crm.db#select * from people"])
    assert stacked["source"].unique().tolist() == ["main.people", "club", "3"]


def test_a_result_whose_tables_share_ids_can_be_scored():
    result = pd.DataFrame({"source": ["a", "a", "b"], "id": [0, 1, 0], "cluster": [0, 1, 1]})
    assert lfkit.evaluate(result, pd.DataFrame({"left_id": ["a:1"], "right_id": ["b:0"]}))["f1"] == 1
