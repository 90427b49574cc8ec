from pathlib import Path

import pytest
from click.testing import CliRunner

from lfkit.cli import main

CLEAN = "zip,city,note\n" + "02139,Cambridge, \n" * 3 + ",,\n"
DIRTY = CLEAN.replace("Cambridge", "Boston", 1)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("dirty.csv").write_text(DIRTY)
    Path("clean.csv").write_text(CLEAN)
    Path("fds.csv").write_text("lhs,rhs\nzip,city\n")
    Path("kb.ttl").write_text('<urn:x:a> <urn:x:zip> "02139" ; <urn:x:city> "Cambridge" .')


def repair(options):
    return CliRunner().invoke(main, ["repair", "dirty.csv", *options.split()])


def test_the_table_and_its_changes_are_written():
    assert repair("--fds fds.csv --out out.csv --changes changes.csv").exit_code == 0
    assert Path("out.csv").read_text() == CLEAN
    header, change = Path("changes.csv").read_text().splitlines()
    assert header == "row,column,old,new,rule,confidence"
    assert change.startswith("0,city,Boston,Cambridge,zip -> city: overwrite,0.")


@pytest.mark.parametrize("options", ["--master kb.ttl", "--oracle clean.csv --budget 10", "--labels clean.csv"])
def test_each_source_of_truth_mends_the_cell(options):
    assert repair(options).stdout == CLEAN


@pytest.mark.parametrize("options", ["--out dirty.csv", "--changes dirty.csv", "--fds fds.csv --out fds.csv"])
def test_no_input_is_overwritten(options):
    result = repair(options)
    assert result.exit_code == 1
    assert "is also an input" in result.stderr
    assert Path("dirty.csv").read_text() == DIRTY


def test_a_protected_column_stays_and_weak_fixes_are_listed():
    assert repair("--fds fds.csv --protect city").stdout == DIRTY
    Path("dirty.csv").write_text("state\n" + "shipped\nordered\n" * 30 + "shippped\n")
    assert repair("--suggestions maybe.csv").stdout == Path("dirty.csv").read_text()
    assert Path("maybe.csv").read_text().splitlines()[1].startswith("60,state,shippped,shipped,state: similarity,0.")
