"""Print the F1 and the cost of ``lfkit extract``, with and without simulated answers.

Usage: python benchmarks/extraction.py [entities] [relations] [strategies] [pretrained] [scaling]

Figures with answers are means of three seeds.
"""

import random
import re
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import mean

import pandas as pd
from harness import print_header, print_row, run_lfkit, score, shared

FOLDERS = {"entities": ("extraction", "texts.csv"), "relations": ("relations", "sentences.csv")}
BUDGETS = {
    "entities": {"bc5cdr": 100, "mit_restaurant": 100, "wikigold": 100},
    "relations": {"spouse": 100, "semeval2010": 900},
}
ENCODER = "--encoder", "sentence-transformers/all-MiniLM-L6-v2"
PRETRAINED = [
    ("entities", "wikigold", "--tagger", "dslim/bert-base-NER"),
    ("entities", "wikigold", *ENCODER),
    ("entities", "mit_restaurant", *ENCODER),
]
STRATEGIES = ["uncertain", "random", "crowdgame"]


def run(command, name, out, *options):
    folder, texts = FOLDERS[command]
    data = shared("data", folder, name)
    seeds = ["--seeds", data / "seeds.csv"] if (data / "seeds.csv").exists() else []
    cost = run_lfkit("extract", command, data / texts, *seeds, "--out", out, *options)
    return score(data, out)["f1"], cost.cpu_seconds


def quality(command, out):
    print_header("Data", "F1, no answers", "CPU s", "Answers", "F1 with answers", "Range", "CPU s")
    for name, budget in BUDGETS[command].items():
        data = shared("data", FOLDERS[command][0], name)
        alone = run(command, name, out) if (data / "seeds.csv").exists() else ("", 0)
        asking = ["--budget", budget, "--oracle", data / "truth.csv"]
        scores, seconds = zip(*(run(command, name, out, *asking, "--seed", seed) for seed in range(3)), strict=True)
        spread = f"{min(scores):.3f} to {max(scores):.3f}"
        print_row(name, alone[0], round(alone[1]) or "", budget, mean(scores), spread, round(mean(seconds)))


def strategies(out):
    print_header("Data", *STRATEGIES)
    for name, budget in BUDGETS["relations"].items():
        asking = ["--budget", budget, "--oracle", shared("data", "relations", name, "truth.csv"), "--strategy"]
        runs = ([run("relations", name, out, *asking, way, "--seed", seed) for seed in range(3)] for way in STRATEGIES)
        print_row(name, *(mean(f1 for f1, _ in seeds) for seeds in runs))


def pretrained(out):
    """One seed each, since the models take minutes. They are downloaded."""
    print_header("Data", "Model", "F1, no answers", "F1, 100 answers", "CPU s")
    for command, name, *model in PRETRAINED:
        asking = ["--budget", 100, "--oracle", shared("data", FOLDERS[command][0], name, "truth.csv")]
        answered, seconds = run(command, name, out, *model, *asking)
        print_row(name, " ".join(model), run(command, name, out, *model)[0], answered, round(seconds))


def scaling(out):
    """Time copies of the abstracts. Each respells a third of the long words, so that the vocabulary grows too."""
    data, path = shared("data", "extraction", "bc5cdr"), out.with_name("texts.csv")
    texts = pd.read_csv(data / "texts.csv")["text"]
    print_header("Abstracts", "CPU s", "MB")
    for copies in (1, 10):
        grown = [respell(text, copy) for copy in range(copies) for text in texts]
        pd.DataFrame({"text": grown}).to_csv(path, index=False)
        cost = run_lfkit("extract", "entities", path, "--seeds", data / "seeds.csv", "--out", out)
        print_row(len(grown), round(cost.cpu_seconds), round(cost.megabytes))


def respell(text, copy):
    dice, prefix = random.Random(f"{copy} {text}"), "q" * copy
    return re.sub(r"\b[a-z]{7,}", lambda word: prefix * (dice.random() < 1 / 3) + word[0], text)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "result.csv")
        others = {"strategies": strategies, "pretrained": pretrained, "scaling": scaling}
        for part in sys.argv[1:] or [*BUDGETS, *others]:
            others.get(part, partial(quality, part))(out)
