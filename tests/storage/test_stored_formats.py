"""Models stored by another process, in each released format, still open and give their results."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import lfkit
from lfkit.cli import main

COMMANDS = ["match", "dedupe", "discover", "entities", "relations", "align", "repair", "combine"]

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.fixture(params=["format_1"])
def unpack(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name: shutil.unpack_archive(Path(__file__).with_name(request.param) / f"{name}.zip")


@pytest.mark.parametrize("name", COMMANDS)
def test_a_stored_model_gives_its_result(unpack, name):
    unpack(name)
    done = CliRunner().invoke(main, Path("command.txt").read_text().split(), catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    expected = pd.read_csv("expected.csv")
    assert len(expected)
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(done.stdout)), expected, atol=1e-4)


def test_a_stored_learner_gives_its_probabilities(unpack):
    unpack("learner")
    fruit = pd.read_csv("a.csv")
    assert lfkit.load("model").predict_proba(fruit)[:, 1] == pytest.approx(fruit["expected"].to_numpy(), abs=1e-6)
