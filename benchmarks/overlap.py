"""Two tables of which few records have a partner, or none: rows are removed from the sets whose overlap is large."""

import warnings

import pandas as pd
from harness import print_header, print_row, shared

import lfkit

SETS = {
    "em": "abt-buy dblp-acm dblp-scholar febrl4 fodors-zagats japanese-firms places-edinburgh walmart-amazon",
    "exports": "billing-loyalty crm-billing crm-support vendors",
}


def keeping(left, right, matches, share):
    """Keep this share of the true pairs, and remove one record of each of the others."""
    matches = matches.sample(frac=1, random_state=0)
    kept = round(share * len(matches))
    half = (len(matches) + kept) // 2
    return left[~left.id.isin(matches.left_id[kept:half])], right[~right.id.isin(matches.right_id[half:])]


def f1(left, right, matches):
    truth = matches[matches.left_id.isin(left.id) & matches.right_id.isin(right.id)]
    return lfkit.evaluate(lfkit.match(left, right), truth)["f1"]


def matched(left, right):
    """Return the share of rows that are matched, in the table where it is higher."""
    found = lfkit.match(left, right)
    return max(found["left_id"].nunique() / len(left), found["right_id"].nunique() / len(right))


if __name__ == "__main__":
    warnings.simplefilter("ignore", lfkit.LfkitWarning)
    print_header("Set", "F1, a third of each table", "F1, a tenth of the matches", "Rows matched, no match left")
    for folder in (shared("data", group, name) for group, names in SETS.items() for name in names.split()):
        left, right, matches = (
            pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False)
            for name in ("left", "right", "matches")
        )
        thirds = left.sample(frac=1 / 3, random_state=3), right.sample(frac=1 / 3, random_state=4)
        few, none = (keeping(left, right, matches, share) for share in (0.1, 0))
        print_row(folder.name, f1(*thirds, matches), f1(*few, matches), f"{matched(*none):.1%}")
