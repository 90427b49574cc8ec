import os
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

import lfkit
from lfkit.cli import main

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow

RULES = """
import os
from pathlib import Path

import lfkit

@lfkit.rule(lfkit.NON_MATCH)
def other_artist(pair):
    Path({folder!r}, str(os.getpid())).touch()
    return pair.unequal("artist")
"""


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "set_as_default": False}
    with distributed.Client(n_workers=2, threads_per_worker=1, processes=True, **options) as client:
        yield client


def songs(n_rows):
    """Return rows, instances and the truth. Most songs have one row or two, so that both steps have large inputs."""
    rng, n_songs = np.random.default_rng(0), n_rows * 3 // 4
    syllables = np.array([one + other for one in "bdfghklmnprstvz" for other in "aeiou"])

    def names():
        return pl.Series(map("".join, rng.choice(syllables, (n_songs, 4))))

    things = pl.DataFrame(
        {"label": names() + " " + names(), "artist": names(), "length": rng.integers(1e3, 9e3, n_songs)}
    )
    things = things.with_row_index("cluster").with_columns(kb_id=pl.when(pl.col("cluster") % 2 == 0).then("cluster"))
    rows, label = things[rng.integers(0, n_songs, n_rows)].with_row_index("id"), pl.col("label")
    written = rows.select(
        "id",
        table=pl.col("id") // 20,
        label=pl.when(pl.col("id") % 19 == 0).then(label.str.head(-1)).otherwise(label),
        artist=pl.when(pl.col("id") % 5 > 0).then("artist"),
        length=pl.when(pl.col("id") % 3 > 0).then("length"),
    )
    kb = things.drop_nulls("kb_id").select("label", "artist", "length", id="kb_id", popularity="cluster")
    return written, kb, rows.select("id", "cluster", "kb_id")


def test_the_command_gives_the_result_of_one_machine_and_runs_rules_on_the_workers(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows, kb, truth = songs(100_000)
    for name, frame in {"rows": rows, "kb": kb, "labels": truth.head(50)}.items():
        frame.write_parquet(f"{name}.parquet")
    Path("seen").mkdir()
    Path("mine.py").write_text(RULES.format(folder=str(tmp_path / "seen")))
    command = "discover rows.parquet --kb kb.parquet --labels labels.parquet --rules mine.py --out"
    for ending in ("alone.parquet", f"spread.parquet --scheduler {client.scheduler.address}"):
        assert CliRunner().invoke(main, f"{command} {ending}".split(), catch_exceptions=False).exit_code == 0

    found = pl.read_parquet("spread.parquet")
    assert found.equals(pl.read_parquet("alone.parquet"))
    assert lfkit.evaluate(found, truth)["f1"] > 0.97
    assert found["kb_id"].eq_missing(truth["kb_id"]).mean() > 0.97
    assert {int(path.name) for path in Path("seen").iterdir()} == {os.getpid(), *client.run(os.getpid).values()}


@pytest.mark.parametrize("size", [0, 200])
def test_small_frames_give_the_result_of_one_machine(client, size):
    rows, kb, _ = lfkit.datasets.mountains(200)
    pd.testing.assert_frame_equal(lfkit.discover(rows[:size], kb, client=client), lfkit.discover(rows[:size], kb))


def test_mistakes_are_named(client):
    rows = pd.DataFrame({"name": ["Eiger"]})
    with pytest.raises(lfkit.InputError, match="no column 'label'"):
        lfkit.discover(rows, rows, client=client)
    with pytest.raises(lfkit.InputError, match="must be a dask"):
        lfkit.discover(rows, rows, client="local")
    refused = CliRunner().invoke(
        main, ["discover", "r.csv", "--kb", "k.csv", "--facts", "f.csv", "--scheduler", "local"]
    )
    assert "--facts needs all records on one machine" in refused.stderr
