"""F1 on DeepMatcher's test splits, which is not comparable with F1 on the full tables.

lfkit matches the two whole tables with its defaults, and is scored on the test split's pairs alone. A test pair that
it does not return counts as a predicted non-match, whether or not it was a candidate. Published methods classify each
listed pair alone, whereas lfkit also sees its rivals. The validation split is not used.
"""

import pandas as pd
from harness import print_header, print_row, shared
from sklearn.metrics import precision_recall_fscore_support

import lfkit

SETS = ["abt-buy", "walmart-amazon", "dblp-acm", "dblp-scholar", "fodors-zagats"]
PAIR = ["left_id", "right_id"]


def among(pairs, others):
    return pd.MultiIndex.from_frame(pairs[PAIR]).isin(pd.MultiIndex.from_frame(others[PAIR]))


def scores(matches, test):
    return precision_recall_fscore_support(test["label"], among(test, matches), average="binary")[:3]


def main():
    print_header(
        "Set", "test pairs", "matches", "precision", "recall", "F1", "training labels", "precision", "recall", "F1"
    )
    for name in SETS:
        data = shared("data", "em", name)
        tables = data / "left.csv", data / "right.csv"
        train, test = (pd.read_csv(data / f"pairs_{split}.csv") for split in ("train", "test"))
        unlabelled, labelled = (scores(lfkit.match(*tables, labels=labels), test) for labels in (None, train))
        print_row(name, len(test), test["label"].sum(), *unlabelled, len(train), *labelled)


if __name__ == "__main__":
    main()
