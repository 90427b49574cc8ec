from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from lfkit.cli import main

SOURCE = "zip,remark\n02134,red\n90210,green\n"


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("source.csv").write_text(SOURCE)
    Path("target.csv").write_text("PostCode,note\n90210,1\n10001,2\n")
    Path("truth.csv").write_text("source_column,target_column\nzip,PostCode\nremark,note\n")


def align(*arguments):
    return CliRunner().invoke(main, ["align", "source.csv", "target.csv", *arguments])


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], [["zip", "PostCode"]]),
        (["--labels", "truth.csv"], [["remark", "note"], ["zip", "PostCode"]]),
        (["--budget", "4", "--oracle", "truth.csv"], [["remark", "note"], ["zip", "PostCode"]]),
    ],
)
def test_the_matches_are_written(arguments, expected):
    assert align("--out", "out.csv", *arguments).exit_code == 0
    result = pd.read_csv("out.csv")
    assert list(result) == ["source_column", "target_column", "score", "match"]
    assert sorted(result[result["match"] == 1].iloc[:, :2].to_numpy().tolist()) == expected


def test_an_input_is_never_overwritten():
    assert align("--out", "source.csv").exit_code == 1
    assert Path("source.csv").read_text() == SOURCE


def test_a_mistake_ends_in_one_line():
    result = align("--labels", "target.csv")
    assert result.exit_code == 1
    assert len(result.stderr.splitlines()) == 1
    assert "source_column" in result.stderr
