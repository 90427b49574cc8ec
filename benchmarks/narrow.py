"""Tables of people with only a few columns, in which households and namesakes are easily taken for duplicates."""

import tempfile
import warnings
from pathlib import Path

import pandas as pd
from harness import print_header, print_row, shared
from matching import people

import lfkit

# Each set's columns of names, and the others that are tried beside them.
SETS = {
    "em/febrl3": ("given_name surname", ["date_of_birth", "address_1", "postcode"]),
    "em/historical-50k": ("first_name surname", ["dob", "postcode_fake occupation"]),
    "exports/crm": ("first_name last_name", ["email", "company", "street", "city phone"]),
}
SEED = 4099
GENERATED = "first_name surname", ["date_of_birth", "email", "street_address city postcode", "city phone"]


def measure(folder, names, others):
    records = pd.read_csv(folder / "records.csv", dtype=str, keep_default_na=False)
    for columns in others:
        found = lfkit.dedupe(records[["id", *names.split(), *columns.split()]])
        scores = lfkit.evaluate(found, folder / "clusters.csv")
        print_row(folder.name, ", ".join(columns.split()), scores["precision"], scores["recall"], scores["f1"])


if __name__ == "__main__":
    warnings.simplefilter("ignore", lfkit.LfkitWarning)
    print_header("Set", "Columns beside the names", "precision", "recall", "F1")
    for name, columns in SETS.items():
        measure(shared("data", name), *columns)
    with tempfile.TemporaryDirectory() as work:
        measure(people(Path(work, "people-100k"), 100_000, SEED), *GENERATED)
