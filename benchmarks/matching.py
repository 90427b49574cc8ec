"""Matching with no labels: F1, time and memory beside Splink, what each stage adds, and the hard cases.

Splink and Faker are installed in .venv-splink on the first run.
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from harness import measure, peer_environment, print_header, print_row, run_lfkit, score, shared

import lfkit

RULE_SETS = {
    "abt-buy": "product",
    "walmart-amazon": "product",
    "dblp-acm": "publication",
    "dblp-scholar": "publication",
    "fodors-zagats": "organization",
    "febrl3": "person",
    "febrl4": "person",
    "cora": "publication",
    "musicbrainz-20k": None,
    "historical-50k": "person",
    "geo-settlements": None,
    "people-100k": "person",
}
NO_SPLINK_MODEL = {"geo-settlements"}


def peer_python():
    return peer_environment("splink", "splink==5.0.0", "faker", "pandas")


def people(folder, rows, seed):
    measure(peer_python(), shared("bench", "make_people.py"), "--rows", rows, "--seed", seed, "--out", folder)
    return folder


def tables(data):
    return [data / "records.csv"] if (data / "records.csv").exists() else [data / "left.csv", data / "right.csv"]


def truth(data):
    return data / ("clusters.csv" if len(tables(data)) == 1 else "matches.csv")


def by_lfkit(data, out):
    cost = run_lfkit("dedupe" if len(tables(data)) == 1 else "match", *tables(data), "--out", out)
    return score(data, out, "score.py")["f1"], cost


def by_splink(data, out):
    cost = measure(peer_python(), shared("bench", "run_splink.py"), data, out)
    return score(data, out, "score.py")["f1"], cost


def beside_splink(sets, out):
    print_header("Set", "F1", "seconds", "MB", "Splink's F1", "seconds", "MB")
    scores, seconds = [], []
    for data in sets:
        runs = [by_lfkit(data, out), *([] if data.name in NO_SPLINK_MODEL else [by_splink(data, out)])]
        cells = [cell for f1, cost in runs for cell in (f1, f"{cost.seconds:.1f}", round(cost.megabytes))]
        print_row(data.name, *cells, *["-"] * (6 - len(cells)))
        scores.append(runs[0][0])
        seconds += [[cost.seconds for _, cost in runs]] * (len(runs) == 2)
    own, peer = np.sum(seconds, axis=0)
    print(f"\nMean F1 {np.mean(scores):.3f}. On Splink's sets: {own:.1f} s against {peer:.1f} s, or {own / peer:.2f}.")


def by_stage(sets):
    stages = ["unsupervised", "label model", "ensemble", "forest"]
    print_header("Set", "blocking recall", *stages, "decided", "with rules", "calibration error")
    errors = []
    for data in sets:
        matcher = lfkit.Matcher().fit(*tables(data))
        task, learner = matcher.task_, matcher.learner_
        pairs = pd.DataFrame({name: task.items[name].data for name in ("left_id", "right_id")})
        beliefs = learner.beliefs_ | {"unsupervised": task.unsupervised()}
        results = [pairs[task.constrain(beliefs[stage])[:, 1] > 0.5] for stage in stages] + [matcher.result()]
        scores = [lfkit.evaluate(result, truth(data))["f1"] for result in results]
        rules = RULE_SETS[data.name]
        ruled = rules and lfkit.evaluate(lfkit.Matcher(rules).fit(*tables(data)).result(), truth(data))["f1"]
        errors.append(calibration_error(pairs, learner.probabilities_[:, 1], truth(data)))
        if len(pairs) < matcher.n_candidates_:  # the stages saw a sample, whose F1 says nothing
            pairs, scores = matcher.pairs_frame()[["left_id", "right_id"]], [*"-" * len(stages), scores[-1]]
        print_row(data.name, lfkit.evaluate(pairs, truth(data))["recall"], *scores, ruled or "-", errors[-1])
    print(f"\nMean calibration error {np.mean(errors):.3f}.")


def calibration_error(pairs, probability, truth):
    """Over the pairs above 0.1, in bands of 0.1: the mean gap between probability and the share that is right."""
    bands = np.minimum(probability // 0.1, 9)
    gaps = [
        probability[inside].sum() - lfkit.evaluate(pairs[inside], truth)["precision"] * inside.sum()
        for inside in (bands == band for band in range(1, 10))
    ]
    return float(np.abs(gaps).sum() / (bands > 0).sum())


def hard_cases(sets):
    def read(path):
        return pd.read_csv(path, dtype=str, keep_default_na=False)

    print_header("Nothing should match", "rows matched")
    left, right = read(tables(sets["abt-buy"])[0]), read(tables(sets["dblp-acm"])[0])
    print_row("abt against dblp", f"{len(lfkit.match(left, right)) / min(len(left), len(right)):.1%}")
    for name in ("people-100k", "historical-50k", "musicbrainz-20k", "abt-buy", "walmart-amazon", "dblp-acm"):
        table = read(tables(sets[name])[0])
        if len(tables(sets[name])) == 1:
            table = table[table.id.isin(read(truth(sets[name])).drop_duplicates("cluster").id)]
        label = "one record of each cluster" if len(tables(sets[name])) == 1 else "left table alone"
        print_row(f"{name}, {label}", f"{lfkit.dedupe(table).cluster.duplicated().mean():.1%}")


def main():
    parts = ["splink", "stages", "hard"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seed", type=int, default=11, help="for the generated people")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", lfkit.LfkitWarning)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        sets = {name: shared("data", "em", name) for name in RULE_SETS if not name.startswith("people")}
        sets["people-100k"] = people(work / "people-100k", 100_000, arguments.seed)
        # The first run on a machine compiles the numba functions, and is not timed.
        by_lfkit(sets["abt-buy"], work / "out.csv")
        if "splink" in arguments.only:
            beside_splink(sets.values(), work / "out.csv")
        if "stages" in arguments.only:
            by_stage(sets.values())
        if "hard" in arguments.only:
            hard_cases(sets)


if __name__ == "__main__":
    main()
