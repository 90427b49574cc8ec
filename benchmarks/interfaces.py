"""Time the public functions and the commands on generated data, small and ten times larger.

Usage: python benchmarks/interfaces.py [--only GROUP ...]

A function is timed after a run on a few rows has loaded what it needs. A command is timed as a whole process.
Each figure is one run, and growth is the ratio of the wall times. Answers are simulated. Left out are the data sets
that need a download, the ways to ask a real person, and the Dask cluster.
"""

import argparse
import sys
import tempfile
import time
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from harness import Cost, measure, print_header, print_row, run_lfkit

import lfkit
from lfkit import datasets, extraction, longtail, repair, schema
from lfkit.engine.combining import Combiner
from lfkit.interop import recordlinkage, snorkel
from lfkit.learning.aggregators import MLP, MostConfidentRule, WeightedMajority
from lfkit.learning.gan import GAN
from lfkit.rules.votes import Votes
from lfkit.tables.parsing import parse_dates, parse_numbers
from lfkit.tables.reading import read_frame
from lfkit.tables.writing import write_frame

SEED = 7919  # used in no test, tutorial or tuning
BUDGET = 20
LIGHT_IMPORT = """
import sys, lfkit
heavy = [name for name in ("torch", "gensim") if name in sys.modules]
sys.exit(f"import lfkit loads {heavy}" if heavy else 0)
"""


class Clock:
    """Keeps the cost of each call, by its name. While ``warming``, commands are not run."""

    def __init__(self, warming=False):
        self.warming, self.costs = warming, {}

    def __call__(self, function, *arguments, note="", **keywords):
        bound = getattr(function, "__self__", None)
        owner = "" if bound is None else f"{getattr(bound, '__name__', type(bound).__name__)}."
        wall, cpu = time.perf_counter(), time.process_time()
        result = function(*arguments, **keywords)
        cost = Cost(time.perf_counter() - wall, time.process_time() - cpu, np.nan)
        self.costs[f"`{owner}{function.__name__}` {note}".strip()] = cost
        return result

    def command(self, name, *arguments, note=""):
        if not self.warming:
            self.costs[f"`lfkit {name}` {note}".strip()] = run_lfkit(*name.split(), *arguments)


def files(**frames):
    for name, frame in frames.items():
        frame.to_csv(f"{name}.csv", index=False)
    return [f"{name}.csv" for name in frames]


def fitted_model(clock, model, *key, person=None, rules=None):
    """Time what every fitted model can do."""
    note = f"of `{type(model).__name__}`"
    clock(model.explain, *key)
    clock(model.rule_summary)
    clock(lfkit.write_report, model, "report.html", note=note)
    clock(lfkit.save, model, "model", note=note)
    clock(lfkit.load, "model", rules, note=note)
    if person:
        clock(model.refine, BUDGET, person, note=f"with {BUDGET} answers")
        clock(model.export_rules, "learned.py")


def match(clock, n):
    left, right, truth = clock(datasets.products, n, random_state=SEED)
    matcher = clock(lfkit.Matcher().fit, left, right, note="(`match`)")
    clock(lfkit.evaluate, matcher.matches_, truth)
    clock(matcher.predict, left, right)
    clock(matcher.pairs_frame)
    clock(recordlinkage.Blocker().index, left, right)
    clock(recordlinkage.match_index, matcher, left, right)
    fitted_model(clock, matcher, *truth.iloc[0], person=lfkit.MatchOracle(truth))
    tables = files(left=left, right=right)
    clock.command("match", *tables, "--out", "out.csv")
    clock.command("match", *tables, "--out", "out.csv", "--model", "model", note="with `--model`")
    clock.command("evaluate", "out.csv", *files(truth=truth))
    clock.command("explain", "model", *truth.iloc[0])


def dedupe(clock, n):
    records = clock(datasets.people, n, random_state=SEED).records
    old, new = records[n // 10 :], records[: n // 10]
    matcher = clock(lfkit.Matcher("person").fit, old, note="(`dedupe`)")
    clock(matcher.result, keep_columns=True)
    clock(matcher.entities)
    first, second = new.drop(columns="id").head(2).to_dict("records")
    clock(matcher.lookup, first, note="the first time")
    clock(matcher.lookup, second)
    clock(matcher.update, new, note="with a tenth more")
    clock.command("dedupe", *files(people=records), "--rules", "person", "--out", "out.csv")


def discover(clock, n):
    rows, kb, truth = clock(datasets.mountains, n, random_state=SEED)
    found = clock(longtail.Discoverer("mountain").fit, rows, kb, note="(`discover`)")
    clock(found.predict, rows, kb)
    clock(found.entities)
    clock(found.facts)
    clock(found.write_rdf, "new.nt")
    clock(found.explain_link, rows["id"][0], kb["id"][0])
    fitted_model(clock, found, *rows["id"][:2], person=longtail.DiscoveryOracle(truth), rules="mountain")
    Path("raw").mkdir()
    for at, (_, table) in enumerate(rows.groupby("table")):
        table.drop(columns=["id", "table"]).dropna(axis=1, how="all").to_csv(f"raw/{at}.csv", index=False)
    clock(longtail.map_tables, "raw", kb)
    clock.command("discover", *files(rows=rows), "--kb", *files(kb=kb), "--rules", "mountain", "--out", "out.csv")


def align(clock, n):
    export, _, ledger, truth = datasets.orders(n, random_state=SEED)
    clock(schema.pair_columns, pl.from_pandas(export), pl.from_pandas(ledger))
    matcher = clock(schema.SchemaMatcher().fit, export, ledger, note="(`align`)")
    clock(matcher.predict, export, ledger)
    fitted_model(clock, matcher, *truth.iloc[0], person=schema.SchemaOracle(truth))
    clock.command("align", *files(export=export, ledger=ledger), "--out", "out.csv")


def repairs(clock, n):
    dirty, clean, *_ = clock(datasets.orders, n, random_state=SEED)
    master = clean[["cust", "tel", "town", "zip"]].drop_duplicates()
    clock(repair.repair_table, dirty, master=master, note="with master data")
    repairer = clock(repair.Repairer(fds=[("cust", "tel")]).fit, dirty)
    clock(repairer.predict, dirty)
    clock(repairer.write, "repaired.csv")
    fitted_model(clock, repairer, *repairer.changes_.loc[0, ["row", "column"]], person=repair.RepairOracle(clean))
    clock.command("repair", *files(dirty=dirty), "--out", "out.csv")


def entities(clock, n):
    news = clock(datasets.news, n, random_state=SEED)
    names = clock(extraction.EntityExtractor().fit, news.texts, seeds=news.seeds, note="(`extract_entities`)")
    clock(names.predict, news.texts)
    clock(extraction.pair_entities, news.texts, names.entities_)
    fitted_model(clock, names, *names.entities_.iloc[0, :3], person=extraction.EntityOracle(news.entities))
    clock.command("extract entities", *files(texts=news.texts), "--seeds", *files(seeds=news.seeds), "--out", "out.csv")


def relations(clock, n):
    *_, sentences, truth = datasets.news(n, random_state=SEED)
    labels = truth[: n // 10]
    extractor = extraction.RelationExtractor(relations=sorted(set(truth["label"]) - {"none"}))
    clock(extractor.fit, sentences, labels=labels, note="(`extract_relations`) with a tenth labelled")
    clock(extractor.predict, sentences)
    fitted_model(clock, extractor, sentences["id"][0], person=extraction.RelationOracle(truth))
    inputs = files(sentences=sentences, labels=labels)
    clock.command("extract relations", inputs[0], "--labels", inputs[1], "--out", "out.csv")


@lfkit.labeling_function()
def heavy(order):
    return 1 if float(order.wt) > 5 else lfkit.ABSTAIN


@lfkit.rule(0)
def single(order):
    return order["qty"] == "1"


def votes(clock, n):
    orders, rng = datasets.orders(n, random_state=SEED).clean, np.random.default_rng(SEED)
    clock(snorkel.PandasLFApplier([heavy, single]).apply, orders, progress_bar=False)
    learner = clock(lfkit.RuleLearner([heavy, single]).fit, orders)
    clock(learner.predict, orders)
    # Ten sources, each voting on half of the orders and wrong on a fifth of those.
    truth = (orders["qty"] != "1").to_numpy()
    matrix = np.where(rng.random((n, 10)) < 0.5, truth[:, None] ^ (rng.random((n, 10)) < 0.2), -1)
    model = snorkel.LabelModel(verbose=False)
    clock(model.fit, matrix, progress_bar=False)
    belief = clock(model.predict_proba, matrix)
    cast = clock(Votes.of_dense, matrix, 2)
    for aggregator in (MostConfidentRule(), WeightedMajority(), MLP()):
        clock(aggregator.fit, cast, np.where(np.arange(n) < n // 10, truth, -1))
        clock(aggregator.predict_proba, cast)
    clock(GAN().fit, orders[["wt", "amt"]].to_numpy(np.float32), belief)
    items, sources = np.nonzero(matrix >= 0)
    table = pd.DataFrame({"item": items, "source": sources, "label": matrix[items, sources]})
    combiner = clock(Combiner().fit, table, note="(`combine`)")
    clock(combiner.predict, table)
    fitted_model(clock, combiner, items[0])
    clock.command("combine", *files(votes=table), "--out", "out.csv")


def tables(clock, n):
    orders = pl.from_pandas(datasets.orders(n, random_state=SEED).dirty)
    for suffix in ("csv", "csv.gz", "parquet", "jsonl", "xlsx"):
        clock(write_frame, orders, f"orders.{suffix}", note=f"as .{suffix}")
        clock(read_frame, f"orders.{suffix}", note=f"of .{suffix}")
    clock(parse_dates, orders["ord_dt"])
    clock(parse_numbers, orders["wt"])


def start():
    """Time what has no input, and stop if the import is not light."""
    print_row("`import lfkit`", "", *seconds(measure(sys.executable, "-c", LIGHT_IMPORT)), "", "", "")
    for command in ("--help", "demo"):
        print_row(f"`lfkit {command}`", "", *seconds(run_lfkit(command)), "", "", "")


def seconds(cost):
    return cost.seconds, cost.cpu_seconds


def costs(group, n, warming=False):
    clock = Clock(warming)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        group(clock, n)
    return clock.costs


def compare(group, n):
    costs(group, 200, warming=True)
    small, large = costs(group, n), costs(group, 10 * n)
    for name, cost in small.items():
        print_row(name, f"{n:,}", *seconds(cost), *seconds(large[name]), f"{large[name].seconds / cost.seconds:.1f}")


if __name__ == "__main__":
    sizes = dict.fromkeys([match, dedupe, discover, align, repairs, entities, relations], 1000)
    sizes |= {votes: 5000, tables: 5000}
    groups = {"start": start} | {group.__name__: partial(compare, group, n) for group, n in sizes.items()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=groups, default=groups)
    chosen = parser.parse_args().only
    print_header("Call or command", "Rows", "Wall s", "CPU s", "Wall s, ten times", "CPU s, ten times", "Growth")
    for name in chosen:
        groups[name]()
