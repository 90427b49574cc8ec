import datetime
import os
import sqlite3
import traceback
import uuid
import zipfile
from contextlib import closing
from pathlib import Path

import polars as pl
import pyarrow as pa
import pytest
from click.testing import CliRunner

import lfkit
from lfkit.cli import main
from lfkit.tables.reading import read_frame

PEOPLE = pl.DataFrame({"id": [1, 2, 3], "name": ["Ann Lee", "Bo Chan", "ANN LEE"]})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def postgres():
    """A new database on the server that .ci/run starts."""
    server = os.environ.get("LFKIT_TEST_POSTGRES") or pytest.skip("LFKIT_TEST_POSTGRES names no server")
    import psycopg

    name = f"lfkit_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield f"{server.rpartition('/')[0]}/{name}"
        connection.execute(f"DROP DATABASE {name}")


@pytest.fixture(params=["sqlite", *(pytest.param(name, marks=pytest.mark.slow) for name in ("duckdb", "postgres"))])
def url(request):
    return request.getfixturevalue("postgres") if request.param == "postgres" else f"{request.param}:///crm.db"


def run(*words):
    return CliRunner().invoke(main, words, catch_exceptions=False)


def test_odd_names_and_values_come_back_as_they_were(url):
    frame = pl.DataFrame({'a "b"; drop': ["it's", None], "100% (x):y": [2**62, None], "Order": [0.1, None]})
    lfkit.write_tables({f'{url}#my "table"; --': frame})
    assert read_frame(f'{url}#my "table"; --').equals(frame)


def test_whole_numbers_of_any_width_keep_their_digits(url):
    small, large = pl.Series([1, None], dtype=pl.UInt32), pl.Series([1, 2**63 + 1], dtype=pl.UInt64)
    frame = pl.DataFrame({"count": small, "byte": small.cast(pl.Int8), "hash": large})
    lfkit.write_tables({f"{url}#numbers": frame})
    assert read_frame(f"{url}#numbers").rows() == [(1, 1, "1"), (None, None, str(2**63 + 1))]


def test_dates_are_written_as_dates(url):
    lfkit.write_tables({f"{url}#days": pl.DataFrame({"day": [datetime.date(2024, 2, 29)]})})
    assert str(read_frame(f"{url}#days").item()) == "2024-02-29"


def test_a_query_is_read_as_typed(url):
    lfkit.write_tables({f"{url}#people": PEOPLE})
    found = read_frame(f"{url}#select id, ':x' as tag from people where name like 'Bo%'")
    assert found.rows() == [(2, ":x")]


def test_a_table_is_replaced_only_when_asked(url):
    lfkit.write_tables({f"{url}#people": PEOPLE})
    with pytest.raises(lfkit.InputError, match="exists"):
        lfkit.write_tables({f"{url}#people": PEOPLE[:1]})
    assert len(read_frame(f"{url}#people")) == 3
    lfkit.write_tables({f"{url}#people": PEOPLE[:1]}, replace=True)
    assert len(read_frame(f"{url}#people")) == 1


def test_a_failure_leaves_every_table_and_file_as_it_was(url):
    lfkit.write_tables({f"{url}#people": PEOPLE})
    with pytest.raises(lfkit.InputError, match="not a int"):
        lfkit.write_tables({f"{url}#people": PEOPLE[:1], "a.csv": PEOPLE, f"{url}#other": 7}, replace=True)
    assert read_frame(f"{url}#people").equals(PEOPLE)
    assert not Path("a.csv").exists()


def test_a_command_reads_and_writes_one_database_but_never_its_input(url):
    lfkit.write_tables({f"{url}#people": PEOPLE})
    line = "dedupe", f"{url}#people", "--out", f"{url}#clusters", "--entities", f"{url}#golden"
    assert run(*line).exit_code == 0
    assert read_frame(f"{url}#clusters").rows() == [(1, 0), (2, 1), (3, 0)]
    assert "--replace" in run(*line).stderr
    assert run(*line, "--replace").exit_code == 0
    assert "also an input" in run("dedupe", f"{url}#people", "--out", f"{url}#people", "--replace").stderr


@pytest.mark.slow
def test_a_password_is_never_printed_reported_or_saved(postgres):
    password = postgres.partition("@")[0].rpartition(":")[2]
    lfkit.write_tables({f"{postgres}#people": PEOPLE})
    said = ""
    for command in (["dedupe"], ["repair", "--master", f"{postgres}#people"]):
        outputs = "--out", f"{postgres}#{command[0]}", "--save", command[0], "--report", f"{command[0]}.html"
        done = run(*command, f"{postgres}#people", *outputs)
        assert done.exit_code == 0, done.output
        said += done.output
    for wrong in (f"{postgres}#absent", postgres, f"{postgres.replace(password, password + 'x')}#people"):
        with pytest.raises(lfkit.InputError) as raised:
            read_frame(wrong)
        said += "".join(traceback.format_exception(raised.value))
    stored = [path.read_bytes() for path in Path().rglob("*.*")]
    for path in Path().rglob("*.zip"):
        with zipfile.ZipFile(path) as archive:
            stored += map(archive.read, archive.namelist())
    assert not any(password.encode() in data for data in (said.encode(), *stored))


def test_sqlite_may_mix_types_in_a_column():
    with closing(sqlite3.connect("crm.db")) as connection:
        connection.executescript("create table t (zip); insert into t values (1234), ('0123A'), (null)")
    assert read_frame("sqlite:///crm.db#t")["zip"].to_list() == ["1234", "0123A", None]


def test_a_missing_file_is_not_made_by_reading_it():
    with pytest.raises(lfkit.InputError, match="no such file"):
        read_frame("sqlite:///typo.db#people")
    assert not Path("typo.db").exists()


@pytest.mark.parametrize("name", ["res.sqlite", "res.duckdb", "res.feather", "res.xml.gz"])
def test_a_suffix_of_another_format_is_refused(name):
    with pytest.raises(lfkit.InputError, match="Cannot write"):
        lfkit.write_tables({name: PEOPLE})


def test_an_arrow_table_is_a_frame():
    assert read_frame(pa.table({"name": ["Ann", " "]})).rows() == [("Ann",), (None,)]


@pytest.mark.slow
def test_a_duckdb_relation_is_a_frame():
    import duckdb

    relation = duckdb.sql("select * from (values (1, 'Ann Lee'), (2, 'Bo Chan'), (3, 'ANN LEE')) t(id, name)")
    assert lfkit.dedupe(relation)["cluster"].tolist() == [0, 1, 0]


def test_intervals_and_huge_whole_numbers_become_text():
    months = pa.array([(1, 2, 0)], pa.month_day_nano_interval())
    assert read_frame(pa.table({"term": months})).item() == "P1M2DT0S"
    serials = pl.DataFrame({"name": ["Ann"], "serial": pl.Series([10**30], dtype=pl.Int128)})
    assert lfkit.Matcher().fit(serials).entities()["serial"].tolist() == [str(10**30)]


@pytest.mark.parametrize("query", ["select * from people", 'select p.* from (select 1) x join "people" p'])
def test_a_table_that_a_query_reads_is_not_replaced(query):
    lfkit.write_tables({"sqlite:///crm.db#people": pl.DataFrame({"name": ["Ann", "Bo"]})})
    line = ["dedupe", f"sqlite:///crm.db#{query}", "--out", "sqlite:///crm.db#people", "--replace"]
    assert "is also an input" in CliRunner().invoke(main, line).stderr
    assert read_frame("sqlite:///crm.db#people").columns == ["name"]


def test_a_model_is_not_saved_in_a_folder_named_after_a_url():
    with pytest.raises(lfkit.InputError, match="is a database"):
        lfkit.save(lfkit.Matcher().fit(pl.DataFrame({"name": ["Ann", "Bo"]})), "sqlite:///crm.db#model")
