"""Print the label model's and the applier's quality, speed and memory beside Snorkel's.

Usage: python benchmarks/label_model.py [real] [subsets] [items] [encoder] [grid] [speed] [memory] [apply]

With no argument, every part runs. The part encoder downloads a model. Times are CPU seconds, the best of three.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from simulated_votes import grid, many_sided, one_sided, simulate
from snorkel import labeling
from snorkel.preprocess import preprocessor

from lfkit.engine.combining import Combiner
from lfkit.interop.snorkel import LabelModel, PandasLFApplier
from lfkit.learning import label_model
from lfkit.rules.threshold import Threshold, ThresholdRule
from lfkit.rules.votes import Firing, Votes

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "votes"
WITH_TEXT = ["youtube", "sms", "semeval", "spouse"]
# WRENCH's best on its test splits, for a label model, a light end model and a fine-tuned one.
PUBLISHED = {"youtube": ".840 .934 .980", "sms": "- .919 .980", "semeval": ".773 .857 .888", "spouse": ".466 .317 .565"}
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def snorkel_model(n_classes):
    from snorkel.labeling.model import LabelModel  # loads torch, which the memory test must not count

    return LabelModel(n_classes, verbose=False)


def score(predicted, truth, metric):
    if metric == "accuracy":
        return np.mean(predicted == truth)
    return 2 * np.sum((predicted == 1) & (truth == 1)) / (np.sum(predicted == 1) + np.sum(truth == 1))


def metric_of(truth):
    return "F1" if truth.max() == 1 and truth.mean() < 0.25 else "accuracy"


def majority(matrix, n_classes):
    """A tie goes to the class with most votes overall."""
    counts = np.column_stack([(matrix == label).sum(axis=1) for label in range(n_classes)])
    return counts + 1e-3 * counts.sum(axis=0) / counts.sum()


def compare(matrix, truth, prior, metric, *, with_snorkel=True):
    """Score each method on the items that have a vote."""
    n_classes, voted = len(prior), (matrix >= 0).any(axis=1)
    fitted = {"Snorkel": None, "Snorkel, true prior": prior} if with_snorkel else {}
    for name, balance in fitted.items():
        fitted[name] = snorkel_model(n_classes)
        fitted[name].fit(matrix, class_balance=balance, n_epochs=500, seed=0, progress_bar=False)
    fitted["lfkit"] = LabelModel(n_classes)
    fitted["lfkit"].fit(matrix)
    odds = {"majority": majority(matrix, n_classes)} | {name: one.predict_proba(matrix) for name, one in fitted.items()}
    return {name: score(values.argmax(axis=1)[voted], truth[voted], metric) for name, values in odds.items()}


def read(name, part):
    if not DATA.is_dir():
        sys.exit(f"the vote sets are not in {DATA}")
    return pd.read_csv(DATA / name / f"{part}.csv", keep_default_na=False)


def matrices():
    for name in ["crowd_product", "crowd_dog", *WITH_TEXT]:
        votes, truth = read(name, "votes"), read(name, "truth")
        matrix = votes.pivot(index="item", columns="source", values="label").reindex(truth["item"]).fillna(-1)
        labels = truth["label"].to_numpy()
        yield name, matrix.to_numpy(int), labels, np.bincount(labels) / len(labels), metric_of(labels)


def real():
    for name, matrix, truth, prior, metric in matrices():
        yield {"set": f"{name}, {metric}", **compare(matrix, truth, prior, metric)}


def subsets():
    """lfkit's lead over the majority, on 30 random subsets of three or more of each set's sources."""
    for name, matrix, *known in matrices():
        rng, width = np.random.default_rng(1), matrix.shape[1]
        chosen = (rng.choice(width, rng.integers(3, width), replace=False) for _ in range(30))
        scores = pd.DataFrame(compare(matrix[:, columns], *known, with_snorkel=False) for columns in chosen)
        lead = scores["lfkit"] - scores["majority"]
        yield {"set": name, "mean lead": lead.mean(), "least": lead.min()}


def with_items(encoder=None):
    """Score all the items, and then the test split from its text alone, after a fit to the training split."""
    for name in WITH_TEXT:
        votes, items, truth = read(name, "votes"), read(name, "items"), read(name, "truth").set_index("item")["label"]
        split, metric = items["item"].map(read(name, "splits").set_index("item")["split"]), metric_of(truth)
        train, test = items[split == "train"], items[split == "test"]
        results = {
            "votes alone": Combiner()
            .fit(pl.concat(map(pl.from_pandas, (votes, items[["item"]])), how="diagonal"))
            .labels_,
            "with items": Combiner(encoder=encoder).fit(votes, items=items).labels_,
        }
        if len(train):
            fitted = Combiner(encoder=encoder).fit(votes[votes["item"].isin(train["item"])], items=train)
            results["test split"] = fitted.predict(items=test)
        scores = {
            way: score(one["label"].to_numpy(), truth[one["item"]].to_numpy(), metric) for way, one in results.items()
        }
        yield {"set": f"{name}, {metric}", **scores, "published": PUBLISHED[name]}


def simulated():
    for name, prior, matrix, truth in grid(seed=2):
        scores = compare(matrix, truth, prior, "F1" if len(prior) == 2 else "accuracy")
        lead = scores["lfkit"] - max(scores["majority"], scores["Snorkel, true prior"])
        yield {"rules": name, **scores, "lead": lead, "met": lead >= -0.01}


def seconds(work, *arguments):
    times = []
    for _ in range(3):
        start = time.process_time()
        work(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def race(task, theirs, ours, target):
    ratio = theirs / ours
    return {"task": task, "Snorkel": theirs, "lfkit": ours, "ratio": ratio, "target": target, "met": ratio >= target}


def speed():
    def fit_and(method, model, matrix):
        model.fit(matrix, progress_bar=False, lr=0.001)  # at its default rate, Snorkel aborts on 300 rules
        getattr(model, method)(matrix)

    for n_items, n_rules in ((1_000_000, 20), (100_000, 300)):
        for style in (one_sided, many_sided):
            matrix, _ = simulate(style, [0.9, 0.1], n_items, n_rules, seed=0)
            for method in ("predict", "predict_proba"):
                times = (seconds(fit_and, method, model, matrix) for model in (snorkel_model(2), LabelModel()))
                yield race(f"{n_items:,} x {n_rules} {style.__name__}, fit + {method}", *times, 5)


def fit_sparse_rules(n_items=1_000_000, n_rules=10_000, coverage=1000):
    rng = np.random.default_rng(0)
    truth = (rng.random(n_items) < 0.1).astype(int)
    members = [np.flatnonzero(truth == label) for label in (0, 1)]
    firings = []
    for rule in range(n_rules):
        right = rng.choice(members[rule % 2], int(coverage * rng.uniform(0.6, 1)))
        items = np.union1d(right, rng.integers(n_items, size=coverage - len(right)))
        firings.append(Firing(items, np.full(len(items), rule % 2), np.ones(len(items), np.float32)))
    votes, start = Votes.of_firings(firings, n_items, 2), time.process_time()
    del firings
    predicted = label_model.LabelModel().fit(votes).predict_proba(votes).argmax(axis=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    figures = {"seconds": time.process_time() - start, "F1": score(predicted, truth, "F1"), "peak GB": peak}
    return {"task": f"{n_items:,} x {n_rules:,} sparse rules", **figures, "target": 2, "met": peak <= 2}


def memory():
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        yield pool.submit(fit_sparse_rules).result()


@preprocessor(memoize=True)
def split_words(x):
    x.words = x.text.split()
    return x


def apply():
    def at_least(x, feature):
        return 1 if x[feature] >= 0.75 else -1

    def in_text(x, word):
        return 1 if word in x.text.lower() else -1

    def in_words(x, word):
        return 1 if word in x.words else -1

    def run(applier, rules, rows):
        split_words.reset_cache()
        return applier(rules).apply(rows, progress_bar=False)

    rng, words = np.random.default_rng(0), [f"word{number}" for number in range(100)]
    features = [f"similarity_{number}" for number in range(10)]
    frame = pd.DataFrame(rng.random((100_000, 10), np.float32), columns=features)
    frame["text"] = [" ".join(row) for row in rng.choice(words, (len(frame), 8))]
    thresholds = [labeling.LabelingFunction(name, at_least, {"feature": name}) for name in features]
    keywords = [labeling.LabelingFunction(word, in_text, {"word": word}) for word in words[:10]]
    prepared = [labeling.LabelingFunction(word, in_words, {"word": word}, [split_words]) for word in words[:10]]
    column_wise = [ThresholdRule([Threshold(name, ">=", 0.75)], 1) for name in features]
    for task, theirs, ours, rows, target in (
        ("10 Snorkel threshold functions", thresholds, thresholds, frame, 2),
        ("10 Snorkel keyword functions", keywords, keywords, frame, 2),
        ("10 Snorkel functions, memoised preprocessor", prepared, prepared, frame[["text"]][:10_000], 2),
        ("the 10 thresholds as column-wise rules", thresholds, column_wise, frame, 100),
    ):
        both = ((labeling.PandasLFApplier, theirs, rows), (PandasLFApplier, ours, rows))
        result = race(f"{task}, {len(rows):,} rows", *(seconds(run, *side) for side in both), target)
        yield result | {"identical": np.array_equal(*(run(*side) for side in both))}


PARTS = {
    "real": real,
    "subsets": subsets,
    "items": with_items,
    "encoder": lambda: with_items(ENCODER),
    "grid": simulated,
    "speed": speed,
    "memory": memory,
    "apply": apply,
}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(__doc__)
    for part in sys.argv[1:] or PARTS:
        print(pd.DataFrame(PARTS[part]()).round(3).to_string(index=False), end="\n\n", flush=True)
