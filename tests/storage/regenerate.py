"""Store a small model of each task in today's format, with new input and the result that it gives.

Usage: python tests/storage/regenerate.py

Once a format is released its files must stay as they are, since they stand for the models that users have.
"""

import contextlib
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import lfkit
from lfkit import datasets
from lfkit.cli import main
from lfkit.storage.folder import FORMAT

RULES = """import lfkit

same_model = lfkit.rule(lfkit.MATCH, name="same model")(lambda pair: pair.equal("modelno"))
"""
ASKED = "--oracle truth.csv --budget 4"

shops, people, peaks = datasets.products(40), datasets.people(50), datasets.mountains(50)
news, orders = datasets.news(40), datasets.orders(60)
labels = np.where(np.arange(90)[:, None] % [3, 7, 11] == 0, "cat", np.array(["cat", "dog"] * 45)[:, None])
votes = pd.DataFrame({"item": np.arange(270) // 3, "source": [*"xyz"] * 90, "label": labels.ravel()})
# The command, the options that only its fit takes, the tables to fit (a, b and the truth), and the new tables.
TASKS = {
    "match": ("match a.csv b.csv --rules rules.py", ASKED, shops, datasets.products(10, random_state=1)[:2]),
    "dedupe": ("dedupe a.csv", "--rules person", [people[0][:42]], [people[0][42:]]),
    "discover": ("discover a.csv --kb b.csv", "", [peaks.rows[:35], peaks.kb], [peaks.rows[35:], peaks.kb]),
    "entities": ("extract entities a.csv", "--seeds b.csv", [news.texts[:20], news.seeds], [news.texts[30:]]),
    "relations": (
        "extract relations a.csv",
        "--labels b.csv",
        [news.sentences[:30], news.relations[:25]],
        [news.sentences[20:]],
    ),
    "align": ("align a.csv b.csv", ASKED, [orders.dirty, orders.ledger, orders.columns], [orders.clean, orders.ledger]),
    "repair": (
        "repair a.csv",
        f"--master b.csv {ASKED}",
        [orders.dirty[:50], orders.clean[:9], orders.clean],
        [orders.dirty[50:]],
    ),
    "combine": ("combine a.csv", "", [votes[:240]], [votes[240:]]),
}


def write(tables):
    for table, name in zip(tables, ["a", "b", "truth"], strict=False):
        table.to_csv(f"{name}.csv", index=False)


def run(command):
    main(command.split(), standalone_mode=False)


def command_fixture(command, fitting, fitted, new):
    Path("rules.py").write_text(RULES)
    write(fitted)
    run(f"{command} {fitting} --save model --out fitted.csv")
    for path in [*Path().glob("*.csv")]:
        path.unlink()
    write(new)
    Path("command.txt").write_text(f"{command} --model model")
    run(f"{command} --model model --out expected.csv")


def learner_fixture():
    fruit = pd.DataFrame(np.random.default_rng(0).normal(size=(70, 2)).round(2), columns=["weight", "colour"])
    known = np.where(np.arange(60) < 30, fruit.sum(axis=1)[:60] > 0, -1)
    learner = lfkit.RuleLearner().fit(fruit[:60], known, features=list(fruit))
    lfkit.save(learner, "model")
    fruit[60:].assign(expected=learner.predict_proba(fruit[60:])[:, 1]).to_csv("a.csv", index=False)


if __name__ == "__main__":
    target = Path(__file__).resolve().with_name(f"format_{FORMAT}")
    for name in [*TASKS, "learner"]:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            command_fixture(*TASKS[name]) if name in TASKS else learner_fixture()
            shutil.make_archive(target / name, "zip", folder)
