import pandas as pd
import pytest
import rdflib
from click.testing import CliRunner

import lfkit
from lfkit.cli import main
from lfkit.longtail import Discoverer, DiscoveryOracle, map_tables
from lfkit.rules.loading import load_rules

PEAKS = pd.DataFrame(
    {
        "id": ["k1", "k2", "k3", "k4"],
        "label": ["Mont Blanc", "Matterhorn", "Eiger", "Ben Nevis"],
        "elevation": ["4808", "4478", "3967", "1345"],
        "country": ["France|Italy", "Switzerland|Italy", "Switzerland", "Scotland"],
    }
)


def groups(frame):
    rows = frame.fillna({"kb_id": ""})
    return {(frozenset(part["id"]), *set(part["kb_id"])) for _, part in rows.groupby("cluster")}


def similarity(column, one, other, known):
    rows = pd.DataFrame({"label": ["Aa", "Aa"], column: [one, other]})
    kb = pd.DataFrame({"label": [f"Zz{at}" for at in range(len(known))], column: known})
    return Discoverer().fit(rows, kb).explain(0, 1).features[f"similarity_{column}"]


@pytest.fixture(scope="module")
def fitted(songs):
    return Discoverer().fit(*songs[:2])


def test_mined_rules_tell_namesakes_apart(songs, fitted):
    assert groups(fitted.clusters_) == groups(songs[2])
    assert "similarity_artist < 0.3" in [rule.name for rule in fitted.detection_.learner_.rules_]
    assert set(fitted.rule_summary().index.get_level_values("step")) == {"clustering", "detection"}


def test_the_order_of_the_rows_changes_nothing(songs, fitted):
    rows, kb = (frame.iloc[::-1] for frame in songs[:2])
    pd.testing.assert_frame_equal(lfkit.discover(rows, kb).iloc[::-1].reset_index(drop=True), fitted.clusters_)


@pytest.mark.parametrize(
    ("name", "properties"),
    [
        ("song", lambda at, name: {"artist": name(), "album": name(), "releaseDate": f"{1950 + at}-03-14"}),
        (
            "gridiron_player",
            lambda at, name: {"draftYear": 1950 + at, "draftPick": at, "birthDate": f"{1920 + at}-02-03"},
        ),
        ("settlement", lambda at, name: {"country": name(), "isPartOf": name(), "postalCode": 50100 + at}),
    ],
)
def test_the_papers_four_rules_fire_rightly_in_both_steps(corpus, name, properties):
    rows, kb, truth = corpus(properties)
    found = Discoverer(name).fit(rows, kb)
    assert groups(found.clusters_) == groups(truth)
    assert len(load_rules(name)) == 4
    known = truth.set_index("id")
    for step in (found.clustering_, found.detection_):
        pairs = step.pairs_frame()
        left = known.loc[pairs["left_id"]]
        if step is found.clustering_:
            same = left["cluster"].to_numpy() == known.loc[pairs["right_id"], "cluster"].to_numpy()
        else:
            same = left["kb_id"].to_numpy() == pairs["right_id"].to_numpy()
        for rule in load_rules(name):
            assert set(same[rule.fire(step.task_.items).items]) == {rule.label == lfkit.MATCH}


@pytest.mark.parametrize(
    ("name", "column", "values"),
    [
        ("baseball_player", "birthDate", ["1901-02-03", "1950-04-05"]),
        ("city", "country", ["Peru", "Spain"]),
        ("country", "populationTotal", ["5,000", "9,000,000"]),
        ("monarch", "activeYearsStartYear", ["1509", "1760"]),
        ("mountain", "elevation", ["3000", "3400"]),
        ("scientist", "deathDate", ["1901-02-03", "1950-04-05"]),
        ("video_game", "developer", ["Sega", "Konami"]),
    ],
)
def test_a_rule_set_parts_namesakes(name, column, values):
    rows = pd.DataFrame({"label": "Alba", column: [values[0], *values]})
    task = Discoverer().fit(rows, rows.head(0)).clustering_.task_
    against = [rule for rule in load_rules(name) if rule.label == lfkit.NON_MATCH]
    assert {item for rule in against for item in rule.fire(task.items).items} == {
        task.find(("0", "2")),
        task.find(("1", "2")),
    }


@pytest.mark.parametrize(
    ("one", "other", "known", "equal"),
    [
        ("March 4, 1999", "1999-03-04", ["2001-05-06"], True),
        ("1999", "4 Mar 1999", ["2001-05-06"], True),
        ("1999", "2000", ["2001-05-06"], False),
        ("1,200,000[3]", "1.2 million", ["5000"], True),
        ("10,000 ft", "3048 m", ["5000"], True),
        ("2 km²", "200 ha", ["5000"], True),
        ("POINT (7.66 45.98)", "POINT (7.660 45.980)", ["POINT (6.86 45.83)"], True),
        ("25", "26", ["7"], False),
        ("02134", "2134", ["90210"], False),
        ("Chile|Peru", "PERU", ["Spain"], True),
        ("Chile|Peru", "Mali", ["Spain"], False),
    ],
)
def test_values_compare_as_the_web_writes_them(one, other, known, equal):
    found = similarity("value", one, other, known)
    assert found > 0.99 if equal else found < 0.7


def test_a_table_in_another_unit_is_rescaled():
    rows = pd.DataFrame(
        {"table": "t", "label": [*PEAKS["label"][:3], "Piz Tuf"], "elevation": ["15,774", "14,692", "13,015", "10,000"]}
    )
    assert Discoverer().fit(rows, PEAKS).entities(new=True)[["label", "elevation"]].values.tolist() == [
        ["Piz Tuf", "3048"]
    ]


@pytest.mark.parametrize(
    ("written", "fused"),
    [("15,531 ft", "4734"), ("6 ft", "1.829"), ("1234.567 ft", "376.296"), ("1.23456 km", "1234.56"), ("0 ft", "0")],
)
def test_another_unit_adds_no_figures(written, fused):
    rows = pd.DataFrame({"label": ["Piz Tuf"], "elevation": [written]})
    assert Discoverer().fit(rows, PEAKS).entities()["elevation"].tolist() == [fused]


def test_feet_stay_whole_where_the_knowledge_base_counts_in_feet():
    feet = ["15774", "14692", "13015", "15531"]
    rows = pd.DataFrame({"label": [*PEAKS["label"][:3], "Piz Tuf"], "elevation": [f"{one} ft" for one in feet]})
    assert Discoverer().fit(rows, PEAKS[:3].assign(elevation=feet[:3])).entities()["elevation"].tolist() == feet


def test_a_table_implies_what_its_known_rows_share():
    kb = pd.DataFrame(
        {
            "label": ["Bern", "Basel", "Zug", "Baden (Aargau)", "Baden (Vienna)"],
            "country": ["Switzerland"] * 4 + ["Austria"],
        }
    )
    found = Discoverer().fit(pd.DataFrame({"table": "t", "label": ["Bern", "Basel", "Zug", "Baden"]}), kb)
    assert found.clusters_["kb_id"].tolist() == [0, 1, 2, 3]
    assert [found.explain_link(3, at).features["implicit_country"] for at in (3, 4)] == [1, 0]


def test_popularity_and_type_choose_among_namesakes():
    kb = pd.DataFrame({"label": ["Paris"] * 3, "popularity": [5, 900, 2000], "type": ["City", "City", "Person"]})
    assert lfkit.discover(pd.DataFrame({"label": ["Paris"], "type": ["City"]}), kb)["kb_id"].tolist() == [1]


def test_a_type_includes_its_ancestors():
    kb = pd.DataFrame(
        [("Paris", "Person", None), ("Paris", "Capital", None), ("Capital", None, "City"), ("City", None, "Place")],
        columns=["label", "type", "subClassOf"],
    )
    assert lfkit.discover(pd.DataFrame({"label": ["Paris"], "type": ["Place"]}), kb)["kb_id"].tolist() == [1]


def test_rdf_goes_in_and_comes_out(tmp_path):
    (tmp_path / "kb.ttl").write_text('<urn:x:Eiger> <urn:x:elevation> 3967 ; <urn:x:climbed> "1858-08-11" .')
    rows = pd.DataFrame(
        {
            "id": [*"abcd"],
            "label": ["Eiger", 'Piz "Tuf"', 'Piz "Tuf"', 'PIZ "TUF"'],
            "elevation": ["3967", "2,834", "2834 m", "2830"],
            "climbed": [None, "May 1901", None, None],
        }
    )
    found = Discoverer().fit(rows, tmp_path / "kb.ttl")
    assert found.clusters_["kb_id"][0] == "urn:x:Eiger"
    assert [1, "elevation", "2834", "b|c"] in found.facts().values.tolist()
    for name in ("new.nt", "new.ttl"):
        found.write_rdf(tmp_path / name)
        values = {(str(one), one.datatype) for one in rdflib.Graph().parse(tmp_path / name).objects()}
        assert {('Piz "Tuf"', None), ("1901-05", rdflib.XSD.gYearMonth)} < values
        assert [float(text) for text, kind in values if kind == rdflib.XSD.decimal] == [2834]


def test_raw_tables_are_mapped(tmp_path):
    (tmp_path / "alps.csv").write_text(
        "Rank,Land,Peak,Elevation (m)\n1,France,Mont Blanc,4808\n2,Switzerland,Eiger,3967\n3,Switzerland,Piz Tuf,2834\n"
    )
    columns = dict(map_tables(tmp_path, PEAKS)[1].select("column", "property").rows())
    assert columns.items() >= {"Peak": "label", "Elevation (m)": "elevation"}.items()
    assert groups(lfkit.discover(tmp_path, PEAKS)) == {
        (frozenset([f"alps:{at}"]), kb) for at, kb in enumerate(["k1", "k3", ""], 1)
    }


def test_labels_are_never_contradicted():
    rows = pd.DataFrame({"id": [*"abcd"], "label": ["Eiger", "Eiger", "Ogre", "Matterhorn"]})
    labels = pd.DataFrame({"id": [*"abcd"], "cluster": [1, 2, 1, 3], "kb_id": ["k3", None, "k3", "k4"]})
    assert groups(lfkit.discover(rows, PEAKS, labels=labels)) == groups(labels)


def test_one_budget_and_one_log_serve_both_steps(songs, tmp_path):
    rows, kb, truth = songs
    asked, person = [], DiscoveryOracle(truth)

    def ask(question):
        asked.append(question.key)
        return next(person.ask([question])).choice

    for _ in range(2):
        found = Discoverer().fit(rows, kb).refine(10, ask, answers=tmp_path / "log.db", strategy="uncertain")
        assert len(asked) == 10
    assert sum(key[-1] == "instance" for key in asked) == 7
    assert groups(found.clusters_) == groups(truth)


def test_exported_rules_load_back(songs, fitted, tmp_path):
    fitted.export_rules(tmp_path / "rules.py")
    assert "similarity_artist < 0.3" in [rule.name for rule in load_rules(tmp_path / "rules.py")]
    assert groups(lfkit.discover(*songs[:2], rules=tmp_path / "rules.py")) == groups(songs[2])


@pytest.mark.parametrize("labels", [[], ["Alone"], [None, None], ["Eiger", None]])
@pytest.mark.parametrize("instances", [0, 4])
def test_tiny_and_blank_inputs(labels, instances):
    rows = pd.DataFrame({"id": range(len(labels)), "label": pd.Series(labels, dtype=object)})
    found = Discoverer().fit(rows, PEAKS.head(instances))
    assert found.clusters_["cluster"].tolist() == list(range(len(labels)))
    assert len(found.entities(new=True)) == len(labels) - (instances > 0 and "Eiger" in labels)
    assert len(found.facts()) == sum(map(bool, labels))


def test_mistakes_are_named(tmp_path):
    with pytest.raises(lfkit.InputError, match="no column 'label'"):
        lfkit.discover(pd.DataFrame({"name": ["Eiger"]}), PEAKS)
    with pytest.raises(lfkit.InputError, match="has no files"):
        lfkit.discover(tmp_path, PEAKS)


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PEAKS.to_csv("kb.csv", index=False)
    (tmp_path / "rows.csv").write_text("id,table,label\na,1,Eiger\nb,1,Piz Tuf\nc,2,PIZ TUF\n")
    command = "discover rows.csv --kb kb.csv --entities e.csv --facts f.csv --explain b c --explain-link a k3 --rdf"
    result = CliRunner().invoke(main, [*command.split(), "new.nt"])
    assert result.stdout == "id,cluster,kb_id\na,0,k3\nb,1,\nc,1,\n"
    assert (tmp_path / "e.csv").read_text() == "cluster,kb_id,label\n0,k3,Eiger\n1,,Piz Tuf\n"
    assert (tmp_path / "new.nt").read_text().count("\n") == 1
    assert "Name the file .nt or .ttl" in CliRunner().invoke(main, [*command.split(), "new.xml"]).stderr


def test_an_unreadable_date_or_amount_is_kept_as_written(tmp_path, caplog):
    kb = pd.DataFrame({"id": [*"abc"], "label": ["Eiger", "Denali", "Fuji"], "height": ["3967", "6190", "3776"]})
    kb["climbed"] = ["1858-08-11", "1913-06-07", "1860-09-11"]
    written = [("Piz Tuf", "very high", "Easter, long ago"), ("Zorn", "tall", "1848-03-70"), ("Zorn", "2,100 m", None)]
    rows = pd.DataFrame(written, columns=["label", "height", "climbed"]).assign(table=[1, 1, 2])
    found = Discoverer().fit(rows, kb)
    expected = [["very high", "Easter, long ago"], ["2100", "1848-03-70"]]
    assert found.entities()[["height", "climbed"]].to_numpy().tolist() == expected
    found.write_rdf(tmp_path / "new.nt")
    assert all(f'"{value}" .' in (tmp_path / "new.nt").read_text() for value in [*expected[0], "1848-03-70"])
    assert "Traceback" not in caplog.text


@pytest.mark.parametrize("partitions", [None, ["table"]])
def test_a_parquet_folder_of_rows_is_one_table(tmp_path, partitions):
    rows, kb, _ = lfkit.datasets.mountains(60)
    rows.to_parquet(tmp_path if partitions else tmp_path / "part-0.parquet", partition_cols=partitions)
    found, expected = (lfkit.discover(source, kb).set_index("id")["kb_id"].sort_index() for source in (tmp_path, rows))
    assert found.equals(expected)


def test_parquet_files_without_a_column_of_tables_are_raw_tables(tmp_path):
    pd.DataFrame({"label": ["Eiger", "Piz Tuf"]}).to_parquet(tmp_path / "peaks.parquet")
    assert lfkit.discover(tmp_path, pd.DataFrame({"label": ["Eiger"]}))["id"].tolist() == ["peaks:1", "peaks:2"]
