import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import lfkit
from lfkit.cli import main


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, frame in lfkit.datasets.products(150)._asdict().items():
        frame.to_csv(f"{name}.csv", index=False)
    Path("names.csv").write_text("No;Name\n007;Ada Byron\n008;=Alan Turing\n009;ADA BYRON\n")


def run(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def test_match_writes_what_python_returns_and_evaluate_scores_it():
    assert run("match left.csv right.csv --rules product --out found.csv").exit_code == 0
    expected = lfkit.match("left.csv", "right.csv", rules="product")
    pd.testing.assert_frame_equal(pd.read_csv("found.csv"), expected, check_dtype=False)
    scores = json.loads(run("evaluate found.csv matches.csv").stdout)
    assert scores["f1"] == pytest.approx(lfkit.evaluate(expected, "matches.csv")["f1"], abs=1e-4)


def test_dedupe_keeps_ids_and_text_as_they_were():
    result = run("dedupe names.csv --id No --keep-columns --entities fused.csv --explain 007 009")
    assert result.stdout == "id,cluster,Name\n007,0,Ada Byron\n008,1,'=Alan Turing\n009,0,ADA BYRON\n"
    assert Path("fused.csv").read_text() == "cluster,Name\n0,Ada Byron\n1,'=Alan Turing\n"
    assert result.stderr.startswith("007, 009: match")


def test_a_simulated_run_resumes_from_its_log_and_exports_rules():
    asking = "match left.csv right.csv --budget 20 --answers log.db --oracle"
    first = run(f"{asking} matches.csv --export-rules mined.py")
    Path("none.csv").write_text("left_id,right_id\n")
    assert run(f"{asking} none.csv").stdout == first.stdout != run("match left.csv right.csv").stdout
    assert run("match left.csv right.csv --rules mined.py").exit_code == 0


def test_combine_labels_each_item():
    Path("votes.csv").write_text("item,source,label\n" + "".join(f"a,{who},cat\nb,{who},dog\n" for who in "xyz"))
    assert [line.split(",")[:2] for line in run("combine votes.csv").stdout.split()[1:]] == [["a", "cat"], ["b", "dog"]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("match left.csv absent.csv", "absent.csv"),
        ("match left.csv right.csv --id sku", "no column 'sku'"),
        ("match left.csv right.csv --rules animal", "person"),
        ("match left.csv right.csv --out left.csv", "is also an input"),
        ("dedupe names.csv --source system", "no column 'system'"),
        ("dedupe names.csv --kind Name", "COLUMN=KIND"),
        ("dedupe names.csv --oracle matches.csv", "need a --budget"),
        ("evaluate names.csv matches.csv", "left_id and right_id"),
    ],
)
def test_a_mistake_ends_in_one_clear_line(line, message):
    result = run(line)
    assert result.exit_code != 0
    assert message in result.stderr.splitlines()[-1]
    assert not result.stdout


def test_the_demo_shows_the_full_chain():
    lines = run("demo").stdout.splitlines()
    assert any(" mined " in line for line in lines)
    alone, helped, *offers, by_rules = (float(line.split("F1 ")[1].split()[0]) for line in lines if " F1 " in line)
    assert 0.8 < alone < helped
    assert by_rules > max(offers) + 0.2


def test_help_loads_no_heavy_library():
    script = "import sys, lfkit.cli; print({'numpy', 'pandas', 'polars', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_an_explanation_survives_a_console_without_its_letters(tmp_path):
    (tmp_path / "a.csv").write_text("id,name\na,Łucja Lee\nb,Bo Chan\nc,ŁUCJA LEE\n", encoding="utf-8")
    arguments = ["dedupe", f"{tmp_path}/a.csv", "--out", f"{tmp_path}/out.csv", "--explain", "a", "c"]
    assert "\\u0141ucja" in CliRunner(charset="cp1252").invoke(main, arguments, catch_exceptions=False).stdout


@pytest.mark.slow
def test_only_the_first_run_says_that_it_compiles(tmp_path):
    lfkit.datasets.people(40).records.to_csv(tmp_path / "few.csv", index=False)
    script = "from lfkit.cli import console, main; console.QUIET_SECONDS = 0; main()"
    command, cache = [sys.executable, "-c", script, "dedupe", tmp_path / "few.csv"], {"NUMBA_CACHE_DIR": str(tmp_path)}
    said = [subprocess.run(command, env=os.environ | cache, capture_output=True, text=True).stderr for _ in range(2)]
    assert ["Compiling code for this machine" in one for one in said] == [True, False]


@pytest.mark.slow
def test_a_plain_run_loads_neither_storage_nor_questions_nor_text_models():
    script = "import sys, lfkit.cli as c; c.main(['dedupe', 'left.csv'], standalone_mode=False); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    unused = {"lfkit.storage", "lfkit.report", "lfkit.engine.refining", "lfkit.engine.frames", "lfkit.crowd.batches"}
    assert loaded & {"lfkit.matching.matcher", *unused} == {"lfkit.matching.matcher"}
