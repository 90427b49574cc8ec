"""Time the public functions and the commands on generated data, small and ten times larger.

Usage: python benchmarks/interfaces.py [--only GROUP ...] [--scale N]

A function is timed after a run on a few rows has loaded what it needs. A command is timed as a whole process.
Each figure is one run, and growth is the ratio of the CPU times. Answers are simulated. Left out are the data sets
that need a download, the ways to ask a real person, PostgreSQL and the Dask cluster. The group "pretrained" downloads
two models, and runs only when it is named.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from clock import compare, files, seconds
from harness import measure, print_header, print_row, run_lfkit

import lfkit
from lfkit import datasets, extraction, longtail, repair, schema
from lfkit.engine.combining import Combiner, LabelOracle
from lfkit.interop import recordlinkage, snorkel
from lfkit.learning.aggregators import MLP, MostConfidentRule, WeightedMajority
from lfkit.learning.gan import GAN
from lfkit.rules.votes import Votes
from lfkit.tables.parsing import parse_dates, parse_numbers
from lfkit.tables.reading import read_frame
from lfkit.tables.writing import write_frame

SEED = 7919  # used in no test, tutorial or tuning
BUDGET = 20
ENCODER, TAGGER = "sentence-transformers/all-MiniLM-L6-v2", "dslim/bert-base-NER"
LIGHT_IMPORT = """
import sys, lfkit
heavy = [name for name in ("torch", "gensim") if name in sys.modules]
sys.exit(f"import lfkit loads {heavy}" if heavy else 0)
"""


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


def link(clock, n):
    people = datasets.people(n, random_state=SEED).records
    billing = people[n // 3 :].assign(holder=people["last_name"] + ", " + people["first_name"])
    club = people[::2].rename(columns={"date_of_birth": "born"})
    systems = {
        "crm": people[: 2 * n // 3],
        "billing": billing[["id", "holder", "phone"]],
        "club": club[["id", "first_name", "last_name", "born"]],
    }
    clock(lfkit.link, systems)
    matcher = lfkit.Matcher().fit(clock(lfkit.stack, systems))
    clock(matcher.entities, "source=crm,billing,club", note="by the order of sources")
    clock(matcher.entities, "reliable=source", note="by reliable sources")
    paths = files(**systems)
    clock.command("link", *paths, "--out", "out.csv", "--entities", "golden.csv", "--save", "model")
    clock.command("link", *paths, "--out", "out.csv", "--model", "model", "--sync", note="with `--sync`")


def master_data(clock, n):
    people, truth = datasets.people(n, random_state=SEED)
    people["updated"] = range(n)
    may, june = people[: n - n // 20], people[n // 100 :]
    matcher = clock(lfkit.Matcher(ignore=["updated"], precision=0.95).fit, may, note="with a precision")
    clock(matcher.summary)
    clock(matcher.review)
    clock(matcher.entities, "newest=updated", note="by the newest")
    clock(matcher.entities, {"first_name": lambda rows: rows["first_name"].str.len()}, note="by a function")
    clock(matcher.lineage, "newest=updated")
    clock(matcher.lookup, june[-(n // 10) :].drop(columns="id"), note="of a tenth, in one batch")
    clock(matcher.refine, 100, lfkit.MatchOracle(truth), note="with 100 answers, most of them spot checks")
    clock(matcher.sync, june, note="with a twentieth new")
    clock(matcher.sync, june, refit=True, note="with a refit")
    clock(lfkit.write_report, matcher, "report.html", truth=truth, lists=True, note="with a truth and whole lists")
    clock(lfkit.save, matcher, "saved", note="of one table")
    clock(lfkit.load, "saved", note="of one table")
    first, second = files(may=may, june=june)
    fit = "--ignore updated --precision 0.95 --save model --out out.csv --review review.xlsx"
    clock.command("dedupe", first, *fit.split(), note="with `--precision` and `--review`")
    sync = "--model model --sync --save model --out out.csv --changes changes.csv --entities golden.csv"
    sync += " --lineage lineage.csv --prefer newest=updated"
    clock.command("dedupe", second, *sync.split(), note="with `--sync` and golden records")


@lfkit.rule(lfkit.NON_MATCH)
def one_refurbished(pair):
    left, right = pair.left("title").contains("refurb"), pair.right("title").contains("refurb")
    return (left & ~right) | (right & ~left)


@lfkit.rule(lfkit.NON_MATCH)
def other_variant(pair):
    return ~pair.shares("title", "black white red blue silver") | ~pair.shares("title", "#gb")


@lfkit.rule(lfkit.MATCH)
def same_model(pair):
    left, right = (side("title").extract(r"[a-z]+-?\d+[a-z]*") for side in (pair.left, pair.right))
    brands = [side("brand").map({"hp": "hewlett packard"}).sound() for side in (pair.left, pair.right)]
    return (left == right) & (brands[0] == brands[1])


@lfkit.labeling_function()
def same_code(pair):
    return lfkit.MATCH if pair.left_modelno and pair.left_modelno == pair.right_modelno else lfkit.ABSTAIN


def rules(clock, n):
    left, right, truth = datasets.products(n, random_state=SEED)
    matcher = lfkit.Matcher().fit(left, right)
    clock(matcher.set_rules, [same_code], note="with a rule in plain Python")
    clock(matcher.set_rules, [one_refurbished, other_variant, same_model], note="with three rules of conditions")
    clock(matcher.rule_summary, note="with written rules")
    clock(matcher.rule_summary, truth, note="with a truth")
    clock(matcher.rule_errors, one_refurbished)
    clock(matcher.uncovered_matches)
    clock(matcher.changed_pairs)
    offers, products = clock(datasets.offers, n // 5, random_state=SEED)
    clock(lfkit.Matcher().fit(offers).refine, BUDGET, lfkit.MatchOracle(products), note="with questions about rules")
    report = ["--report", "report.html", "--report-lists", "--truth", *files(truth=truth)]
    tables = files(left=left, right=right)
    clock.command("match", *tables, "--rules", "product", "--out", "out.csv", *report, note="with rules and a report")


class Neighbours:
    """A user's blocker, which pairs each row with the next by its last name."""

    def pairs(self, left, right):
        order = left["last_name"].fillna("").argsort().to_numpy()
        return order[:-1], order[1:]


class Initials:
    """A user's kind of column, whose values are half alike if they start alike."""

    like = "name"

    def parse(self, cells):
        return cells.str.to_lowercase().to_frame("words")

    def comparer(self, values, counts):
        def prepare(values):
            initials = values["words"].str.head(1).to_numpy()
            return lambda first, second: {"similarity": 0.5 * (initials[first] == initials[second])}

        return prepare


def kinds(clock, n):
    people = datasets.people(n, random_state=SEED).records
    whole = people[["id", "phone"]].assign(
        name=people["first_name"] + " " + people["last_name"], address=people["street"] + ", " + people["city"]
    )
    known = {"name": "person", "address": "address", "phone": "phone"}
    clock(lfkit.dedupe, whole, kinds=known, note="with kinds that know their values")
    clock(lfkit.match, whole[::2], people[1::2], note="of whole names and addresses with their parts")
    clock(lfkit.dedupe, people, kinds={"first_name": Initials()}, note="with a `ColumnKind`")
    clock(lfkit.dedupe, people, blocking=["auto", Neighbours()], note="with a `Blocker`")
    options = [f"--kind={column}={kind}" for column, kind in known.items()]
    clock.command("dedupe", *files(whole=whole), *options, "--out", "out.csv", note="with `--kind`")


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


def repair_evidence(clock, n):
    dirty, clean, *_ = datasets.orders(n, random_state=SEED)
    clock(repair.repair_table, dirty, protect=["cust"], note="with a protected column")
    clock(repair.repair_table, dirty, labels=clean[:20], note="with 20 whole rows corrected")
    # Three systems describe each order, and the last has mistakes.
    systems = pd.concat({"a": clean, "b": clean, "c": dirty}, names=["system", "order"]).reset_index()
    clock(repair.repair_table, systems, rules=[repair.SourcesRule("tel", "order", "system")], note="with three sources")
    options = ["--protect", "cust", "--suggestions", "suggestions.csv", "--out", "out.csv"]
    clock.command("repair", *files(dirty=dirty), *options, note="with `--suggestions`")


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


def votes_on_sentences(n):
    """Return generated sentences, their true labels, and the votes of three noisy sources that each see a fifth."""
    *_, sentences, truth = datasets.news(n, random_state=SEED)
    items = sentences[["id", "text"]].rename(columns={"id": "item"})
    truth = truth[["id", "label"]].rename(columns={"id": "item"})
    rng = np.random.default_rng(SEED)
    cast = pd.concat(truth.sample(frac=0.2, random_state=rng).assign(source=source) for source in "abc")
    cast["label"] = np.where(rng.random(len(cast)) < 0.2, rng.permutation(cast["label"]), cast["label"])
    return items, truth, cast


def end_model(clock, n):
    items, truth, cast = votes_on_sentences(n)
    combiner = clock(Combiner().fit, cast, items=items, note="with items")
    clock(combiner.predict, items=items, note="of items without votes")
    clock(combiner.suggest_rules)
    fitted_model(clock, combiner, items["item"][0], person=LabelOracle(truth))
    votes_file, items_file = files(votes=cast, items=items)
    clock.command("combine", votes_file, "--items", items_file, "--out", "out.csv", note="with `--items`")


def pretrained(clock, n):
    items, _, cast = votes_on_sentences(n)
    news = datasets.news(n, random_state=SEED)
    clock(Combiner(encoder=ENCODER).fit, cast, items=items, note="with an encoder")
    clock(extraction.extract_entities, news.texts, seeds=news.seeds, encoder=ENCODER, note="with an encoder")
    clock(extraction.extract_entities, news.texts, tagger=TAGGER, note="with a tagger")
    texts = files(texts=news.texts)
    clock.command("extract entities", *texts, "--tagger", TAGGER, "--out", "out.csv", note="with `--tagger`")


def databases(clock, n):
    people = datasets.people(n, random_state=SEED).records
    for system in ("sqlite", "duckdb"):
        address = f"{system}:///crm.{system}"
        clock(lfkit.write_tables, {f"{address}#people": people}, note=f"to {system}")
        clock(read_frame, f"{address}#people", note=f"of {system}")
        clock.command("dedupe", f"{address}#people", "--out", f"{address}#clusters", note=f"in {system}")
    people.assign(part=np.arange(n) % 20).to_parquet("folder", partition_cols=["part"])
    clock(read_frame, "folder", note="of a Parquet folder")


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


if __name__ == "__main__":
    sizes = dict.fromkeys([match, dedupe, link, master_data, rules, kinds, discover, align], 1000)
    sizes |= dict.fromkeys([repairs, repair_evidence, entities, relations, end_model], 1000)
    sizes |= {votes: 5000, tables: 5000, databases: 5000, pretrained: 50}
    groups = {group.__name__: group for group in [start, *sizes]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=groups, default=[name for name in groups if name != "pretrained"])
    parser.add_argument("--scale", type=int, default=1, help="multiply both sizes, to see past the fixed costs")
    options = parser.parse_args()
    print_header("Call or command", "Rows", "Wall s", "CPU s", "Wall s, ten times", "CPU s, ten times", "Growth")
    for group in map(groups.get, options.only):
        if group is start:
            start()
        else:
            compare(group, options.scale * sizes[group])
