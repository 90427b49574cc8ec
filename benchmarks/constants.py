"""How much the mean F1 loses when one of the matcher's constants moves by a quarter, or a stage is taken away.

Sets are cut to about 3,000 rows, by whole clusters, so that this takes some ten minutes.
"""

import argparse
import warnings
from unittest import mock

import numpy as np
import pandas as pd
from harness import print_header, print_row, shared

import lfkit
from lfkit.matching import constants
from lfkit.matching.voting.label_model import PairLabelModel

SETS = {
    "em": "abt-buy fodors-zagats cora census altosight affiliations japanese-firms patstat-companies historical-50k",
    "exports": "crm vendors",
    "joins": "Museum",
}
MOST_ROWS = 3_000


def job(folder):
    def read(name):
        return pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False)

    if (folder / "left.csv").exists():
        return [read("left"), read("right")], read("matches")
    records, truth = read("records"), read("clusters")
    truth = truth[pd.factorize(truth["cluster"])[0] % -(-len(truth) // MOST_ROWS) == 0]
    return [records[records["id"].isin(truth["id"])]], truth


def mean_f1(jobs):
    return np.mean([lfkit.evaluate(lfkit.Matcher().fit(*tables).result(), truth)["f1"] for tables, truth in jobs])


def moved(value, factor):
    """Scale a number, a tuple or a dict of them. A share stays under 1, and a count stays whole."""
    if isinstance(value, dict):
        return {key: moved(one, factor) for key, one in value.items()}
    if isinstance(value, tuple):
        return tuple(moved(one, factor) for one in value)
    if isinstance(value, int):
        return round(value * factor)
    return min(value * factor, (1 + value) / 2) if value <= 1 else value * factor


def main():
    names = [name for name in vars(constants) if name.isupper()]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=names, default=names)
    warnings.simplefilter("ignore")
    jobs = [job(shared("data", group, name)) for group, some in SETS.items() for name in some.split()]
    usual = mean_f1(jobs)
    print(f"The mean F1 of {len(jobs)} sets is {usual:.3f}.")
    with mock.patch.object(PairLabelModel, "predict_proba", lambda self, evidence, belief: np.full_like(belief, 0.5)):
        print(f"With a constant for the label model it is {mean_f1(jobs):.3f}.")
    print_header("Constant", "a quarter less", "a quarter more")
    for name in parser.parse_args().only:
        changes = []
        for factor in (0.75, 1.25):
            with mock.patch.object(constants, name, moved(getattr(constants, name), factor)):
                changes.append(float(mean_f1(jobs) - usual))
        print_row(name, *changes)


if __name__ == "__main__":
    main()
