"""Two updates of one model, and a save that is killed."""

import contextlib
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import lfkit
from lfkit.cli import main

PEOPLE, _ = lfkit.datasets.people(60)
KILLED_AT = """
import os, pathlib, sys, lfkit.cli
calls = iter(range(int(sys.argv[1])))
replace = pathlib.Path.replace
pathlib.Path.replace = lambda *paths: os._exit(9) if next(calls, None) is None else replace(*paths)
lfkit.cli.main(sys.argv[2:])
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_model_is_not_saved_over_an_update_that_came_after_it_was_loaded():
    lfkit.save(lfkit.Matcher().fit(PEOPLE[:40]), "model")
    first, second = lfkit.load("model"), lfkit.load("model")
    for added in (PEOPLE[40:45], PEOPLE[45:50]):
        lfkit.save(first.update(added), "model")
    with pytest.raises(lfkit.InputError, match="was changed after this one was loaded"):
        lfkit.save(second.update(PEOPLE[50:]), "model")
    lfkit.save(second, "other")
    assert lfkit.load("model").clusters_["id"].tolist() == PEOPLE["id"][:50].tolist()


@pytest.mark.skipif(os.name == "nt", reason="a folder can't be locked")
def test_a_second_update_waits_for_the_first(monkeypatch):
    def update(name):
        main(f"dedupe {name}.csv --model model --save model --out {name}.out.csv".split(), standalone_mode=False)

    def dawdle(*arguments, update=lfkit.Matcher.update, **options):
        """Give the other command the time to load the same model, if nothing stops it."""
        with contextlib.suppress(threading.BrokenBarrierError):
            both.wait(0.5)
        return update(*arguments, **options)

    lfkit.save(lfkit.Matcher().fit(PEOPLE[:40]), "model")
    PEOPLE[40:50].to_csv("a.csv", index=False)
    PEOPLE[50:].to_csv("b.csv", index=False)
    both = threading.Barrier(2)
    monkeypatch.setattr(lfkit.Matcher, "update", dawdle)
    with ThreadPoolExecutor(2) as commands:
        list(commands.map(update, "ab"))
    assert sorted(lfkit.load("model").clusters_["id"]) == sorted(PEOPLE["id"])


def test_a_model_that_is_replaced_while_it_is_loaded_is_read_again(learner):
    def rules():
        lfkit.save(lfkit.RuleLearner().fit([[1, 1], [0, 0]]), "model")
        yield from learner.written_

    lfkit.save(learner, "model")
    assert lfkit.load("model", rules()).predictions_.tolist() == [1, 0]


@pytest.mark.slow
@pytest.mark.parametrize("files_in_place", [0, 2])
def test_a_killed_first_save_can_be_run_again_and_leaves_no_draft(files_in_place):
    pd.DataFrame({"item": [*"aabb"], "source": [*"xyxy"], "label": [*"ccdd"]}).to_csv("votes.csv", index=False)
    command = ["combine", "votes.csv", "--save", "model"]
    assert subprocess.run([sys.executable, "-c", KILLED_AT, str(files_in_place), *command]).returncode == 9
    assert len([*Path("model").iterdir()]) == files_in_place + 1
    main(command, standalone_mode=False)
    assert sorted(file.name[:4] for file in Path("model").iterdir()) == ["data", "fitt", "mode"]
    assert lfkit.load("model").labels_["label"].tolist() == ["c", "d"]


@pytest.mark.skipif(os.name == "nt", reason="there are no such permissions")
def test_a_private_model_stays_private(learner):
    lfkit.save(learner, "model")
    Path("model/model.json").chmod(0o600)
    lfkit.save(learner, "model")
    assert {file.stat().st_mode & 0o777 for file in Path("model").iterdir()} == {0o600}
