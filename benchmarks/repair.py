"""Print repair's F1, its changes to tables that need none, and its time at ten times the size.

Usage: python benchmarks/repair.py [accuracy] [clean] [noise] [scale]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import print_header, print_row, run_lfkit, shared
from repair_tables import LATER, SEEN

from lfkit.repair import Repairer, RepairOracle

NAMES, BUDGET, SEEDS = ("hospital", "beers"), 20, range(3)
SHARED, FILES = (*NAMES, "flights", "orders"), ("dirty.csv", "clean.csv")
HOSPITAL_LEVEL = slice("ProviderNumber", "EmergencyService")


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def precision_and_f1(dirty, repaired, clean):
    changed = (repaired != dirty).to_numpy()
    right = (changed & (repaired == clean).to_numpy()).sum()
    return right / max(changed.sum(), 1), 2 * right / (changed.sum() + (dirty != clean).to_numpy().sum())


def outcome(dirty, clean, budget=0, seed=0, fds=None, **person):
    """Return F1, the number of changes, and how many of them spoil a right cell."""
    repairer = Repairer(fds=fds, random_state=seed).fit(dirty)
    if budget:
        repairer.refine(budget, RepairOracle(clean, random_state=seed, **person))
    repaired = repairer.table_.fillna("")
    changed = (repaired != dirty).to_numpy()
    return precision_and_f1(dirty, repaired, clean)[1], changed.sum(), (changed & (dirty == clean).to_numpy()).sum()


def accuracy(scratch):
    people = {"rows": {}, "cells": {"whole_rows": False}, "rows, a tenth wrong": {"error": 0.1}}
    print_header("Table", "No answers", *(f"{BUDGET} {name}" for name in people), "Changes to the clean table")
    tables = {name: [[read(shared("data", "repair", name, file)) for file in FILES]] * len(SEEDS) for name in SHARED}
    tables |= {make.__name__: [make(np.random.default_rng(seed)) for seed in SEEDS] for make in (*SEEN, *LATER)}
    for name, pairs in tables.items():
        figures = []
        for options in [{}, *({"budget": BUDGET, **person} for person in people.values())]:
            f1, changes, spoilt = np.mean([outcome(*pairs[seed], seed=seed, **options) for seed in SEEDS], axis=0)
            figures.append(f"{f1:.3f} ({spoilt / max(changes, 1):.1%})")
        print_row(name, *figures, sum(len(Repairer().fit(clean).changes_) for _, clean in pairs))
    print_header("Table", "F1 with its dependencies", "Changes", "Spoilt")
    for name in (*NAMES, "flights"):
        print_row(name, *outcome(*tables[name][0], fds=shared("data", "repair", name, "fds.csv")))
    data, out = shared("data", "repair", "hospital"), scratch / "out.csv"
    read(data / "clean.csv").loc[:, HOSPITAL_LEVEL].drop_duplicates().to_csv(scratch / "master.csv", index=False)
    run_lfkit("repair", data / "dirty.csv", "--master", scratch / "master.csv", "--out", out)
    tables = (read(path).loc[:, HOSPITAL_LEVEL] for path in (data / "dirty.csv", out, data / "clean.csv"))
    print(f"\nWith master data, F1 on the hospital-level columns is {precision_and_f1(*tables)[1]:.3f}.")


def clean(scratch):
    inputs = ("clean", "left", "right", "records", "source", "target")
    paths = [path for task in ("repair", "em", "schema") for path in sorted(shared("data", task).glob("*/*.csv"))]
    repairers = {path: Repairer().fit(path) for path in paths if path.stem in inputs}
    print_header("Table", "Cells changed", "Percent")
    for path, repairer in repairers.items():
        if count := len(repairer.changes_):
            print_row(f"{path.parent.name}/{path.name}", count, 100 * count / repairer.table_.size)
    print(f"\n{sum(one.changes_.empty for one in repairers.values())} of {len(repairers)} tables are unchanged.")


def spoiled(table, kind, rng):
    """Return the table with 3% of its cells mistyped, swapped for another row's, or blanked."""
    cells = table.to_numpy(object, copy=True)
    for row, column in np.argwhere(rng.random(cells.shape) < 0.03):
        value = cells[row, column]
        at = rng.integers(len(value) + 1)
        typo = value[:at] + rng.choice([*"abcdefghijklmnopqrstuvwxyz0123456789"]) + value[at + 1 :]
        cells[row, column] = {"typos": typo, "swaps": table.iloc[rng.integers(len(table)), column], "blanks": ""}[kind]
    return pd.DataFrame(cells, columns=table.columns)


def noise(scratch):
    print_header("Table", "Errors", "Precision", "F1", "Precision with dependencies", "F1 with dependencies")
    for name in NAMES:
        data = shared("data", "repair", name)
        truth = read(data / "clean.csv")
        for kind in ("typos", "swaps", "blanks"):
            dirty = spoiled(truth, kind, np.random.default_rng(1))
            repaired = (Repairer(fds=fds).fit(dirty).table_.fillna("") for fds in (None, data / "fds.csv"))
            print_row(name, kind, *(figure for one in repaired for figure in precision_and_f1(dirty, one, truth)))


def scale(scratch):
    print_header("Table", "Rows", f"CPU seconds with {BUDGET} answers", "Megabytes")
    dirty, truth = scratch / "dirty.csv", scratch / "clean.csv"
    for name, copies in ((name, copies) for name in NAMES for copies in (1, 10)):
        for path in (dirty, truth):
            table = pd.concat([read(shared("data", "repair", name, path.name))] * copies)
            table.to_csv(path, index=False)
        cost = run_lfkit("repair", dirty, "--oracle", truth, "--budget", BUDGET, "--out", scratch / "out.csv")
        print_row(name, len(table), round(cost.cpu_seconds), round(cost.megabytes))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, clean, noise, scale)}
    with tempfile.TemporaryDirectory() as folder:
        for part in sys.argv[1:] or parts:
            parts[part](Path(folder))
