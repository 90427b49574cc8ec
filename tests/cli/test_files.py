from pathlib import Path

import pytest
from click.testing import CliRunner

import lfkit
from lfkit.cli import main


@pytest.fixture(autouse=True)
def orders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    lfkit.datasets.orders(30).dirty.to_csv("orders.csv", index=False)


def run(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def test_a_report_names_the_file_of_suggestions():
    run("repair orders.csv --suggestions doubts.csv --report report.html")
    assert "doubts.csv" in Path("report.html").read_text("utf-8")


def test_an_output_is_not_the_models_folder_under_another_name():
    assert "both the model's folder and an output" in run("repair orders.csv --save ~/kept --out kept").stderr
