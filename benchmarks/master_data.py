"""Print how well a precision is kept, how true the probabilities are, and how a model fares month after month.

Usage: python benchmarks/master_data.py [PART ...] [--sets NAME ...] [--seeds N] [--rows N]

The parts are calibration, precision, months, updates and time. A set is a folder of ../shared/data/em or exports.
"""

import argparse
import copy
import time

import numpy as np
import pandas as pd
from harness import print_header, print_row, shared

import lfkit
from lfkit.matching.resolving.ranking import ranked

TARGET, BUDGET = 0.95, 200
ADDED, CHANGED, DELETED, MONTHS = 0.05, 0.02, 0.01, 12


def sets(args, groups=("em", "exports")):
    """Yield each set's name, tables and truth."""
    for folder in (folder for group in groups for folder in sorted(shared("data", group).glob("*/"))):
        if not args.sets or folder.name in args.sets:
            names = ["records", "clusters"] if (folder / "records.csv").exists() else ["left", "right", "matches"]
            *tables, truth = (pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False) for name in names)
            yield folder.name, tables, truth


def are_right(outcome, pairs, oracle):
    return np.array([oracle.is_match(*ids) for ids in zip(*map(outcome.records.ids.gather, pairs), strict=True)], bool)


def calibration(args):
    print_header("Set", "Calibration error above .1")
    for name, tables, truth in sets(args):
        outcome = lfkit.Matcher().fit(*tables).outcome_
        links = outcome.links[outcome.links.probability > 0.1]
        errors = links.probability - are_right(outcome, links.pairs, lfkit.MatchOracle(truth))
        tenths = (10 * links.probability).astype(int).clip(0, 9)
        print_row(name, float(np.abs(np.bincount(tenths, errors)).sum() / len(errors)))


def best_recall(outcome, oracle, true_pairs):
    """Return the recall of the best threshold that has the precision."""
    ranking = ranked(outcome.links, outcome.partner_limit)
    steps, pairs = ranking.pairs_at(np.arange(ranking.sizes.sum()))
    right = np.cumsum(np.bincount(steps, are_right(outcome, pairs, oracle)))
    is_cut = np.diff(ranking.probability, append=-1) < 0
    return right[is_cut & (right >= TARGET * np.cumsum(ranking.sizes))].max(initial=0) / true_pairs


def precision(args):
    print_header("Set", "Seed", "Shown", "Lower bound", "Precision", "Recall", "Best cut's recall")
    for name, tables, truth in sets(args, ["em"]):
        oracle = lfkit.MatchOracle(truth)
        for seed in range(args.seeds):
            matcher = lfkit.Matcher(precision=TARGET, random_state=seed).fit(*tables).refine(BUDGET, oracle)
            quality, scores = matcher.quality_, lfkit.evaluate(matcher.result(), truth)
            best, bound = best_recall(matcher.outcome_, oracle, scores["true_pairs"]), (quality.interval or [0.0])[0]
            print_row(name, seed, quality.is_shown, bound, scores["precision"], scores["recall"], float(best))


def with_typos(table, rows, random):
    """Return the table with a letter dropped from one cell of each of these rows."""
    table = table.copy()
    for row in rows:
        column = random.choice(table.columns.drop("id"))
        if isinstance(text := table.at[row, column], str) and text:
            at = random.integers(len(text))
            table.at[row, column] = text[:at] + text[at + 1 :]
    return table


def months(args):
    print_header("Set", "Synced F1", "Fresh F1", "Untouched that keep their number, worst month", "Mean")
    people, clusters = lfkit.datasets.people(5000)
    for name, (whole, *others), truth in [("generated people", [people], clusters), *sets(args)]:
        if others:
            continue
        random = np.random.default_rng(0)
        whole = whole.sample(frac=1, random_state=0)
        used = int(len(whole) / 1.85)
        table, kept = whole[:used], []
        matcher = lfkit.Matcher().fit(table)
        for _ in range(MONTHS):
            before, rows = matcher.clusters_.set_index("id")["cluster"], random.permutation(table.index)
            edited, gone, untouched = np.split(rows, np.cumsum(len(rows) * np.array([CHANGED, DELETED])).astype(int))
            added = whole[used : (used := used + int(ADDED * len(rows)))]
            table = pd.concat([with_typos(table, edited, random).drop(gone), added])
            after = matcher.sync(table).clusters_.set_index("id")["cluster"]
            kept.append((after[ids := table["id"][untouched]] == before[ids]).mean())
        known = truth[truth["id"].isin(table["id"])]
        scores = (lfkit.evaluate(result, known)["f1"] for result in (matcher.clusters_, lfkit.dedupe(table)))
        print_row(name, *scores, float(min(kept)), float(np.mean(kept)))


def updates(args):
    print_header("Seed", "Half and ten updates", "One fit")
    for seed in range(args.seeds):
        people, truth = lfkit.datasets.people(1000, random_state=seed)
        people = people.sample(frac=1, random_state=0)
        matcher = lfkit.Matcher().fit(people[:500])
        for start in range(500, 1000, 50):
            matcher.update(people[start : start + 50])
        print_row(seed, *(lfkit.evaluate(one, truth)["f1"] for one in (matcher.clusters_, lfkit.dedupe(people))))


def timing(args):
    print_header("Rows", "Job", "Seconds", "CPU seconds")
    whole, share = lfkit.datasets.people(args.rows)[0], args.rows // 300
    now = with_typos(whole[share:], whole.index[share : 2 * share], np.random.default_rng(0))
    matcher = lfkit.Matcher().fit(whole[:-share])
    for job, work in [("sync", lambda: copy.copy(matcher).sync(now)), ("fit", lambda: lfkit.Matcher().fit(now))]:
        start, cpu = time.perf_counter(), time.process_time()
        work().result()
        print_row(args.rows, job, time.perf_counter() - start, time.process_time() - cpu)


PARTS = {"calibration": calibration, "precision": precision, "months": months, "updates": updates, "time": timing}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", default=list(PARTS))
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments)
