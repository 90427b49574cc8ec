"""Print schema matching's F1 and speed, and how well renamed columns of records are paired.

Usage: python benchmarks/schema.py quality | speed PYTHON | growth | pairing

PYTHON is the interpreter of an environment that has valentine and scikit-learn. Times are CPU seconds.
"""

import os
import sys
import tempfile
import time
from itertools import permutations
from pathlib import Path

import numpy as np
import polars as pl
from harness import measure, print_header, print_row, run_lfkit, score, shared
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from lfkit.schema import align, pair_columns
from lfkit.tables.reading import read_frame

COMA = """
import pathlib, sys, time, pandas, valentine, valentine.algorithms
start = time.process_time()
tables = [pandas.read_csv(path) for path in sys.argv[1:3]]
valentine.valentine_match(tables, valentine.algorithms.Coma(use_instances=True))
pathlib.Path(sys.argv[3]).write_text(str(time.process_time() - start))
"""
OTHER_NAMES = """
name=title title=name description=details price=cost authors=creators venue=journal year=published given_name=fname
surname=last_name street_number=house_no address_1=street address_2=line2 suburb=town postcode=zip state=region
date_of_birth=dob soc_sec_id=ssn addr=address city=town phone=tel type=cuisine category=group brand=manufacturer
modelno=mpn
"""


def data_sets(family=""):
    return sorted(shared("data", "schema").glob(f"{family}*"))


def tables(data):
    return data / "source.csv", data / "target.csv"


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def quality(scratch):
    def run(data, *options):
        cost = run_lfkit("align", *tables(data), "--out", scratch / "out.csv", *options)
        return score(data, scratch / "out.csv")["f1"], cost.cpu_seconds

    print_header("Data", "F1", "Seconds", "F1, 20 answers", "Seconds")
    for family in ("gdc", "musicians"):
        rows = []
        for data in data_sets(family):
            asked = [run(data, "--budget", 20, "--oracle", data / "truth.csv", "--seed", seed) for seed in range(3)]
            rows.append([*run(data), *np.mean(asked, axis=0)])
            print_row(data.name, *rows[-1])
        print_row(f"mean of {family}", *np.mean(rows, axis=0))


def speed(scratch, python):
    # With this list in place, COMA does not download NLTK's.
    stop_words = scratch / "corpora" / "stopwords" / "english"
    stop_words.parent.mkdir(parents=True)
    stop_words.write_text("\n".join(sorted(ENGLISH_STOP_WORDS)))
    os.environ["NLTK_DATA"] = str(scratch)
    align(*tables(data_sets()[0]))  # so that loading compiled code counts as start-up
    print_header("Data", "lfkit, call", "COMA, call", "lfkit, process", "COMA, process")
    for data in data_sets():
        ours = run_lfkit("align", *tables(data)).cpu_seconds
        theirs = measure(python, "-c", COMA, *tables(data), scratch / "seconds").cpu_seconds
        print_row(data.name, timed(align, *tables(data))[1], float((scratch / "seconds").read_text()), ours, theirs)


def growth(scratch):
    def longer(table):
        return pl.concat(table.select(pl.all() + str(copy)) for copy in range(10))

    def wider(table):
        return pl.concat([table.select(pl.all().name.suffix(f"_{copy}")) for copy in range(10)], how="horizontal")

    long, wide = (
        [read_frame(path) for path in tables(shared("data", "schema", name))]
        for name in ("musicians_unionable", "gdc_dou")
    )
    align(*long)
    print_header("Growth", "Seconds", "At ten times the size")
    print_row("rows of musicians_unionable", timed(align, *long)[1], timed(align, *map(longer, long))[1])
    print_row("source columns of gdc_dou", timed(align, *wide)[1], timed(align, wider(wide[0]), wide[1])[1])


def pairing(scratch):
    folders = sorted(path.parent for path in shared("data", "em").glob("*/left.csv"))
    sets = [[read_frame(folder / f"{side}.csv").drop("id") for side in ("left", "right")] for folder in folders]
    other = dict(pair.split("=") for pair in OTHER_NAMES.split())
    pair_columns(sets[0][0], sets[0][1].rename(str.upper))
    print_header("Right table's names", "Right pairs", "Wrong pairs", "Orphans paired", "Most seconds")
    for title, rename in {"other words": lambda name, at: other.get(name, name), "col1, col2": "col{1}".format}.items():
        correct, orphans, seconds = [], [], []
        for left, right in sets:
            names = {name: rename(name, at) for at, name in enumerate(right.columns, 1)}
            found, took = timed(pair_columns, left, right.rename(names))
            correct += [names[ours] == theirs for ours, theirs in found.items()]
            seconds.append(took)
            # Each table keeps one column that the other lacks, so there is nothing to pair.
            for ours, theirs in permutations(left.columns, 2):
                orphans.append(len(pair_columns(left.select(ours), right.select(pl.col(theirs).alias(names[theirs])))))
        columns = sum(left.width for left, _ in sets)
        counts = f"{sum(correct)} of {columns}", correct.count(False), f"{sum(orphans)} of {len(orphans)}"
        print_row(title, *counts, max(seconds))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (quality, speed, growth, pairing)}
    name, *arguments = sys.argv[1:] or ["quality"]
    if name not in parts or len(arguments) != (name == "speed"):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        parts[name](Path(folder), *arguments)
