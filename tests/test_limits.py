"""Commands at their limits: too much input, too little memory, a full disk and Ctrl-C."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner

import lfkit
from lfkit.cli import main
from lfkit.crowd.log import AnswerLog

ROWS = 100_000
MEMORY = 3 * 2**30  # of private address space; every pair of these rows would take 40 GB

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems ignore these limits")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def run_capped(line, limit, size, stdout=subprocess.PIPE):
    script = (
        f"import resource; resource.setrlimit(resource.{limit}, ({size}, {size})); from lfkit.cli import main; main()"
    )
    # Each thread reserves address space, so the cap must not depend on the number of cores.
    threads = dict.fromkeys(["POLARS_MAX_THREADS", "NUMBA_NUM_THREADS", "LOKY_MAX_CPU_COUNT"], "2")
    command = [sys.executable, "-c", script, *line.split()]
    return subprocess.run(command, env=os.environ | threads, stdout=stdout, stderr=subprocess.PIPE, text=True)


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.suffix != ".db"}


@pytest.fixture(scope="module")
def sharing_a_key():
    records, truth = lfkit.datasets.people(ROWS)
    return pl.from_pandas(records.assign(city="Springfield")), truth


@pytest.mark.slow
@on_linux
def test_rows_that_share_a_key_are_deduplicated_in_little_memory(sharing_a_key):
    sharing_a_key[0].write_csv("people.csv")
    done = run_capped("dedupe people.csv --out clusters.csv", "RLIMIT_DATA", MEMORY)
    assert done.returncode == 0, done.stderr
    assert lfkit.evaluate("clusters.csv", sharing_a_key[1])["f1"] > 0.85


@pytest.mark.slow
@on_linux
@pytest.mark.parametrize(
    ("command", "count"), [("dedupe a.csv", "4,999,950,000"), ("match a.csv a.csv", "10,000,000,000")]
)
def test_blocking_on_that_key_is_refused_in_little_memory(sharing_a_key, command, count):
    sharing_a_key[0].write_csv("a.csv")
    done = run_capped(f"{command} --block city", "RLIMIT_DATA", MEMORY)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"city gives {count} pairs" in done.stderr.splitlines()[-1]


@pytest.mark.slow
@on_linux
def test_identical_rows_are_one_cluster_in_little_memory():
    Path("a.csv").write_text("name,city,born\n" + "Ann Lee,Springfield,1990-01-31\n" * ROWS)
    done = run_capped("dedupe a.csv --out clusters.csv --entities entities.csv", "RLIMIT_DATA", MEMORY)
    assert done.returncode == 0, done.stderr
    assert pl.read_csv("clusters.csv")["cluster"].to_list() == [0] * ROWS
    assert pl.read_csv("entities.csv")["name"].to_list() == ["Ann Lee"]


@pytest.mark.slow
@on_linux
def test_identical_rows_all_match_their_master_record_in_little_memory():
    Path("a.csv").write_text("name,city\n" + "Ann Lee,Springfield\n" * ROWS)
    Path("b.csv").write_text("name,city\nBo Chan,Dover\nAnn Lee,Springfield\n")
    done = run_capped("match a.csv b.csv --out matches.csv", "RLIMIT_DATA", MEMORY)
    assert done.returncode == 0, done.stderr
    assert pl.read_csv("matches.csv")["right_id"].to_list() == [1] * ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,text\n1," + "x" * 1_000_001, "1,000,001 characters, and the limit is 1,000,000"),
        (",".join(f"c{at}" for at in range(10_001)), "10,001 columns, and the limit is 10,000"),
    ],
    ids=["a long cell", "many columns"],
)
def test_a_table_past_a_limit_is_refused_in_one_line(text, message):
    Path("a.csv").write_text(text)
    done = run("dedupe a.csv")
    assert (done.exit_code, done.stderr.count("\n")) == (1, 1)
    assert message in done.stderr


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
@pytest.mark.parametrize(
    "command",
    ["dedupe a.csv --entities b.csv", "repair a.csv --changes b.csv", "discover a.csv --kb kb.csv --facts b.csv"],
)
def test_a_failure_at_the_second_output_changes_neither(monkeypatch, command, failure):
    Path("a.csv").write_text("table,label\n1,Mont Blanc\n2,Mont Blanc\n2,Eiger\n")
    Path("kb.csv").write_text("id,label\nQ1,Eiger\n")
    Path("out.csv").write_text("old")
    before, written = files(), []

    def fail_at_the_second(descriptor):
        written.append(descriptor)
        if len(written) == 2:
            raise failure

    monkeypatch.setattr(os, "fsync", fail_at_the_second)
    done = run(f"{command} --out out.csv")
    assert (done.exit_code, len(written), files()) == (1, 2, before)
    assert ("Aborted" if isinstance(failure, KeyboardInterrupt) else "No space left") in done.stderr


@pytest.fixture
def shops():
    for name, frame in lfkit.datasets.products(300)._asdict().items():
        frame.to_csv(f"{name}.csv", index=False)


def answered():
    log = AnswerLog("answers.db", simulated=True)
    count = log.count_answered()
    log.close()
    return count


@pytest.mark.slow
@on_linux
def test_a_full_disk_keeps_the_old_result_and_every_answer():
    # The result must be larger than the log of five answers, which has a journal beside it.
    for name, frame in lfkit.datasets.products(2000)._asdict().items():
        frame.to_csv(f"{name}.csv", index=False)
    Path("out.json").write_text("old")
    before = files()
    line = "match left.csv right.csv --oracle matches.csv --budget 5 --strategy random --answers answers.db"
    done = run_capped(f"{line} --keep-columns --out out.json", "RLIMIT_FSIZE", 250_000)
    assert (done.returncode, files(), answered()) == (1, before, 5)
    assert done.stderr.splitlines()[-1] == "Error: Cannot write 'out.json': File too large."


@pytest.mark.slow
@on_linux
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_full_disk_behind_standard_output_is_named(shops, monkeypatch, unbuffered):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    with Path("out.csv").open("w") as out:
        done = run_capped("match left.csv right.csv --keep-columns", "RLIMIT_FSIZE", 10_000, stdout=out)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, "Error: cannot write the output: File too large")


def test_ctrl_c_between_two_questions_loses_no_answer(shops):
    asked = []

    def person(question):
        if len(asked) == 3:
            raise KeyboardInterrupt
        asked.append(question.card.key)
        return False

    matcher = lfkit.Matcher().fit("left.csv", "right.csv")
    with pytest.raises(KeyboardInterrupt):
        matcher.refine(10, person, answers="answers.db", strategy="random")
    log = AnswerLog("answers.db", simulated=False)
    assert [entry.answer.choice for entry in log.entries()] == ["no"] * 3
    log.close()
