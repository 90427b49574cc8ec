"""Large tables: a million rows beside Splink, growth at ten times the size, lookups, and a Dask cluster."""

import argparse
import os
import resource
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import polars as pl
from harness import measure, peer_environment, print_header, print_row, run_lfkit, score, shared
from matching import by_lfkit, by_splink, people, tables, truth

import lfkit
from lfkit.interop.recordlinkage import Blocker

SMALL, LARGE = 100_000, 1_000_000
WORKER_MEMORY = "3GB"


def row(name, rows, f1, cost):
    print_row(name, f"{rows:,}", f1, f"{cost.seconds:.1f}", round(cost.megabytes))
    return cost


def growth(name, small, large):
    seconds, _, memory = np.divide(large, small)
    print(f"\n{name} grow {seconds:.1f}-fold in time and {memory:.1f}-fold in memory.")


def beside_splink(work, seed, runs):
    """Take turns, so that a slow spell of the machine falls on both. Each figure is the median of the runs."""
    out, plain = work / "out.csv", {}

    def from_python(data, out):
        script = "import sys, lfkit; lfkit.dedupe(sys.argv[1]).to_csv(sys.argv[2], index=False)"
        cost = measure(sys.executable, "-c", script, *tables(data), out)
        return score(data, out, "score.py")["f1"], cost

    def cluttered(data, out):
        cost = run_lfkit("dedupe", data / "export.csv", "--out", out)
        return score(data, out, "score.py")["f1"], cost

    print_header("People", "rows", "F1", "seconds", "MB")
    for rows in (SMALL, LARGE):
        data = people(work / f"people-{rows}", rows, seed)
        with_bookkeeping(pl.read_csv(*tables(data), infer_schema=False), seed).write_csv(data / "export.csv")
        tools = {"lfkit": by_lfkit, "from Python": from_python, "with bookkeeping": cluttered, "Splink": by_splink}
        results = [[tool(data, out) for tool in tools.values()] for _ in range(runs)]
        costs = [
            row(name, rows, *sorted(own, key=lambda run: run[1].seconds)[runs // 2])
            for name, own in zip(tools, zip(*results, strict=True), strict=True)
        ]
        plain[rows] = costs[0]
    ratios = (f"{costs[-1].seconds / cost.seconds:.1f}" for cost in costs[:2])
    print("\nAt a million rows, lfkit is {} times as fast as Splink, and from Python {}.".format(*ratios))
    growth("People", *plain.values())


def with_bookkeeping(table, seed):
    """Add what a CRM keeps about each row, which says nothing about the person."""
    rng, size = np.random.default_rng(seed), len(table)
    return table.with_columns(
        guid=pl.Series([rng.bytes(16).hex() for _ in range(size)]),
        account=rng.permutation(size),
        created=pl.from_epoch(pl.Series(rng.integers(1.6e9, 1.7e9, size))),
        owner=rng.choice([f"team {letter}" for letter in "ABCDEFGHIJKL"], size),
        tier=rng.choice(["gold", "silver", "bronze", "trial", "lapsed"], size),
    )


def names(work):
    """Stack all the fuzzy joins into one."""
    (data := work / "names").mkdir()
    joins = sorted(folder for folder in shared("data", "joins").iterdir() if folder.is_dir())
    for name in ("left.csv", "right.csv", "matches.csv"):
        parts = (pl.scan_csv(one / name, infer_schema=False).with_columns(pl.col("^.*id$") + one.name) for one in joins)
        pl.concat(parts).sink_csv(data / name)
    rows, out = sum(len(pl.read_csv(path, infer_schema=False)) for path in tables(data)), work / "out.csv"
    peer = peer_environment("tfidf", "pandas", "scikit-learn", "sparse-dot-topn")
    print_header("Names", "rows in all", "F1", "seconds", "MB")
    by_lfkit(data, out)  # compiles the functions for running text
    row("lfkit", rows, *by_lfkit(data, out))
    cost = measure(peer, shared("bench", "run_tfidf.py"), data, out)
    row("TF-IDF", rows, score(data, out, "score.py")["f1"], cost)


def products(work, seed):
    print_header("Products", "rows in all", "F1", "seconds", "MB")
    costs = []
    for rows in (SMALL, LARGE):
        (data := work / f"products-{rows}").mkdir()
        for name, frame in lfkit.datasets.products(rows // 2, random_state=seed)._asdict().items():
            frame.to_csv(data / f"{name}.csv", index=False)
        costs.append(row("no rules", rows, *by_lfkit(data, work / "out.csv")))
    growth("Products", *costs)
    left, right = (pd.read_csv(path, dtype=str, index_col="id") for path in tables(data))
    found = Blocker().index(left, right)
    recall = pd.MultiIndex.from_frame(pd.read_csv(truth(data))).isin(found).mean()
    print(f"Blocking finds {recall:.2%} of the larger tables' matches, in {len(found):,} pairs.")


def lookups(work, seed):
    table = pd.read_csv(people(work / "looked-up", LARGE + 500, seed) / "records.csv", dtype=str)
    matcher, seconds = lfkit.Matcher().fit(table[:LARGE]), []
    for record in table[LARGE:].to_dict("records"):
        start = time.perf_counter()
        matcher.lookup(record)
        seconds.append(time.perf_counter() - start)
    median, slow = 1000 * np.quantile(seconds[1:], [0.5, 0.99])
    print(f"\nA lookup among a million takes {median:.1f} ms, or {slow:.1f} at the 99th percentile.")
    print(f"The first takes {seconds[0]:.1f} s.")
    start = time.perf_counter()
    matcher.lookup(table[LARGE:])
    print(f"In one batch of 500, each takes {(time.perf_counter() - start) / 500 * 1000:.2f} ms.")
    start = time.perf_counter()
    matcher.update(table[LARGE:])
    print(f"Adding those 500 records takes {time.perf_counter() - start:.1f} s.")


def usage():
    own = resource.getrusage(resource.RUSAGE_SELF)
    return own.ru_maxrss // 1024, own.ru_utime + own.ru_stime


def on_dask(data, out):
    """Return the client's cost, the CPU time of all processes, and what became of the workers."""
    from lfkit.distributed.connecting import local_cluster

    with patch.dict(os.environ):  # Dask leaves its workers' settings there, and the timed commands would inherit them
        client = local_cluster(memory_limit=WORKER_MEMORY, local_directory=out.parent)
    with client:
        workers, before = client.run(os.getpid), usage()[1]
        cost = from_parquet(data, out, "--scheduler", client.scheduler.address)
        scheduling = usage()[1] - before
        (peaks, busy), restarted = zip(*client.run(usage).values(), strict=True), client.run(os.getpid) != workers
    fate = (
        f"The largest of {len(workers)} workers of {WORKER_MEMORY} took {max(peaks):,} MB, "
        f"and {'one' if restarted else 'none'} was restarted."
    )
    return cost, cost.cpu_seconds + scheduling + sum(busy), fate


def from_parquet(data, out, *options):
    return run_lfkit("dedupe", data / "records.parquet", "--rules", "person", "--out", out, *options)


def cluster(work, seed, rows):
    """Compare two sizes, since starting the processes and fitting the models cost the same at any size."""
    sizes, out, alone, costs = (max(rows // 4, SMALL), rows), work / "out.csv", work / "alone.csv", []
    print_header("People", "rows", "F1", "seconds", "CPU seconds", "the client's MB")
    for size in sizes:
        data = people(work / f"spread-{size}", size, seed)
        pl.scan_csv(data / "records.csv", infer_schema=False).sink_parquet(data / "records.parquet")
        if not costs:
            on_dask(data, out)  # compiles what only this path needs
        one, (client, cpu, fate) = from_parquet(data, alone), on_dask(data, out)
        for name, result, cost, busy in (("one process", alone, one, one.cpu_seconds), ("Dask", out, client, cpu)):
            f1 = score(data, result, "score.py")["f1"]
            print_row(name, f"{size:,}", f1, f"{cost.seconds:.1f}", f"{busy:.1f}", round(cost.megabytes))
        costs.append((one.cpu_seconds * 1e6, cpu * 1e6, client.megabytes * 2**20))
    own, spread, memory = np.subtract(*costs[::-1]) / (sizes[1] - sizes[0])
    print(f"\n{fate} The results are {'the same' if out.read_bytes() == alone.read_bytes() else 'NOT the same'}.")
    print(f"Each further row takes {spread:.1f} µs of CPU, which is {spread / own:.1f} times one process's {own:.1f}.")
    print(f"The client grows by {memory:.0f} bytes for each.")


def main():
    parts = ["people", "names", "products", "lookups", "cluster"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seed", type=int, default=83, help="for the generated tables")
    parser.add_argument("--runs", type=int, default=3, help="of each tool on the people")
    parser.add_argument("--cluster-rows", type=int, default=10 * LARGE)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work, seed = Path(folder), arguments.seed
        # The first run on a machine compiles the numba functions, and is not timed.
        by_lfkit(people(work / "first", SMALL, seed + 1), work / "out.csv")
        if "names" in arguments.only:  # first, since a command's peak memory is at least this process's
            names(work)
        if "people" in arguments.only:
            beside_splink(work, seed, arguments.runs)
        if "products" in arguments.only:
            products(work, seed)
        if "lookups" in arguments.only:
            lookups(work, seed)
        if "cluster" in arguments.only:
            cluster(work, seed, arguments.cluster_rows)


if __name__ == "__main__":
    main()
