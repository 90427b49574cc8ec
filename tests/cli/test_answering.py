"""People answering through the command."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import lfkit
from lfkit.cli import main
from lfkit.crowd.log import AnswerLog

MATCH = "match left.csv right.csv --answers log.db --out found.csv --budget"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, frame in lfkit.datasets.products(150)._asdict().items():
        frame.to_csv(f"{name}.csv", index=False)


def run(line, keys=None):
    result = CliRunner().invoke(main, line.split(), input=keys, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr


def logged():
    """Return the pairs that were asked about, with their answers."""
    log = AnswerLog("log.db", simulated=False)
    entries = log.entries()
    log.close()
    return {entry.answer.key[1:]: entry.answer.choice for entry in entries}


def outcome():
    found = set(pd.read_csv("found.csv")[["left_id", "right_id"]].itertuples(index=False, name=None))
    return {pair: "yes" if pair in found else "no" for pair in logged()}


def test_the_terminal_can_quit_and_resume():
    run(f"{MATCH} 4 --ask terminal --strategy uncertain", "y\nn\nq\n")
    assert list(logged().values()) == ["yes", "no"]
    run(f"{MATCH} 4 --ask terminal --strategy uncertain", "n\ny\n")
    assert list(logged().values()) == ["yes", "no", "no", "yes"]
    assert outcome() == logged()


def test_a_csv_batch_is_written_and_read_back():
    run(f"{MATCH} 6 --ask csv")
    pd.read_csv("log-batch-1.csv").assign(answer="no").to_csv("log-batch-1.csv", index=False)
    run(f"{MATCH} 6 --ask csv")
    assert list(logged().values()) == ["no"] * 6
    assert outcome() == logged()
    assert not Path("log-batch-2.csv").exists()


def test_an_ignored_column_is_sent_to_nobody():
    run(f"{MATCH} 3 --ask csv --strategy uncertain --ignore price")
    sent = pd.read_csv("log-batch-1.csv").columns
    assert "left_title" in sent and "left_price" not in sent


@pytest.mark.slow
def test_a_person_answers_in_chromium():
    from playwright.sync_api import sync_playwright

    command = [sys.executable, "-m", "lfkit", *f"{MATCH} 12 --ask browser".split()]
    no_other_browser = os.environ | {"BROWSER": "true"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=no_other_browser) as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"http://127\.0\.0\.1\S+", line)))
            with sync_playwright() as playwright:
                executable = shutil.which("chromium") or shutil.which("chromium-browser")
                page = playwright.chromium.launch(executable_path=executable).new_page()
                page.goto(url)
                page.get_by_label("Your name").fill("a")
                page.keyboard.press("Enter")
                for answered in range(12):
                    page.get_by_text(f"{answered} of 12").wait_for()
                    page.locator("#card table").first.wait_for()
                    page.keyboard.press("n")
                page.get_by_text("All done").wait_for(timeout=120_000)
                assert f"The result has {len(pd.read_csv('found.csv'))} matches" in page.inner_text("main")
                assert f"Written to {Path('found.csv').absolute()}." in page.inner_text("main")
            assert process.wait(120) == 0
        finally:
            process.kill()
    assert len(logged()) == 12
    assert set(outcome().values()) == {"no"}
    live = Path("found.csv").read_bytes()
    run(f"{MATCH} 12")
    assert Path("found.csv").read_bytes() == live
