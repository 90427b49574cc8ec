"""Generated tables for repair, each as dirty and clean. All have right values that look like errors."""

import numpy as np
import pandas as pd

from lfkit.datasets import words

LETTERS = [*"abcdefghijklmnopqrstuvwxyz"]
SURNAMES = [start + end for end in words.SURNAME_ENDS[:3] for start in words.SURNAME_STARTS]


def names(rng, size):
    return [f"{rng.choice(words.FIRST_NAMES)} {rng.choice(SURNAMES)}" for _ in range(size)]


def mistyped(table, columns, rng, share=0.02):
    """Return a copy with letters dropped or replaced, blanks and placeholders."""
    dirty = table.copy()
    for column in columns:
        for row in np.flatnonzero(rng.random(len(table)) < share):
            value = table.at[row, column]
            at = rng.integers(max(len(value), 1))
            slips = [value[:at] + value[at + 1 :], value[:at] + rng.choice(LETTERS) + value[at + 1 :], value.lower()]
            dirty.at[row, column] = rng.choice([*slips, "", "N/A"])
    return dirty


def sometimes(rng, usual, rare, share):
    return np.where(rng.random(len(usual)) < share, rare, usual)


def citations(rng, size=1000):
    """Dates with their parts out of order, blanks for a code, garbled accents, and pages taken for dates."""
    topics = ["Cancer", "Cardiac", "Neural", "Renal", "Clinical", "Applied", "Public", "Molecular", "Dental"]
    titles = [
        f"{kind} {one} {other}" for kind in ("Journal of", "Annals of") for one in topics for other in SURNAMES[:20]
    ]
    journal = (rng.zipf(1.3, size) - 1) % len(titles)
    first = rng.integers(1, 60, size) ** rng.integers(1, 3, size)
    day, month, year = rng.integers(1, 29, size), rng.integers(1, 13, size), rng.integers(1, 16, size)
    clean = pd.DataFrame(
        {
            "ref": rng.permutation(size) + 5000,
            "title": [" ".join(rng.choice([*topics, *SURNAMES], 7)).capitalize() for _ in range(size)],
            "lang": rng.choice(["eng", "ger", "fre", "spa", ""], size, p=[0.8, 0.03, 0.03, 0.02, 0.12]),
            "journal": [titles[at] for at in journal],
            "issn": sometimes(rng, [f"{1000 + 17 * at}-{9000 - 13 * at}" for at in journal], "", 0.1),
            "volume": sometimes(rng, rng.integers(1, 120, size).astype(str), "0", 0.04),
            "issue": sometimes(rng, rng.integers(1, 13, size).astype(str), "0", 0.08),
            "added": sometimes(rng, [f"{m}/{d}/{y:02}" for m, d, y in zip(month, day, year, strict=True)], "", 0.25),
            "pages": [f"{page}-{page + rng.integers(1, 15)}" for page in first],
            "authors": [
                ", ".join(names(rng, 2)) + rng.choice(["", ", José Müller"], p=[0.94, 0.06]) for _ in range(size)
            ],
        }
    ).astype(str)
    dirty = clean.replace({"volume": {"0": ""}, "issue": {"0": ""}})
    dirty["added"] = np.where(
        clean["added"] == "", "", [f"{y}/{m}/{d:02}" for m, d, y in zip(month, day, year, strict=True)]
    )
    dirty["authors"] = [value.encode().decode("cp1252", "ignore") for value in clean["authors"]]
    dirty["pages"] = clean["pages"].str.replace(r"^1-", "Jan-", regex=True).str.replace(r"^4-", "Apr-", regex=True)
    return dirty, clean


def shelf_prices(rng):
    """Each shop lists each product, and some rightly charge more or have none."""
    table = pd.MultiIndex.from_product([SURNAMES[:12], range(80)], names=["shop", "product"]).to_frame(index=False)
    price, dear = rng.integers(200, 9000, 80)[table["product"]], table["shop"].isin(SURNAMES[:3])
    table["name"] = np.array(names(rng, 80))[table["product"]]
    table["price"] = sometimes(
        rng, [f"{one / 100:.2f}" for one in price + 50 * dear * (rng.random(960) < 0.7)], "", 0.1 * dear
    )
    table["pack"] = (rng.integers(1, 48, 80)[table["product"]] * (1 + dear * (rng.random(960) < 0.5))).astype(str)
    clean = table.astype(str)
    return mistyped(clean, ["name"], rng), clean


def subscriptions(rng):
    """A row for each customer and month. Some move or change their plan, and some for one month only."""
    table = pd.MultiIndex.from_product([range(120), range(1, 13)], names=["account", "month"]).to_frame(index=False)
    who, towns = table["account"], np.array([name + "ville" for name in SURNAMES[:30]])
    has_moved = table["month"] > rng.integers(6, 50, 120)[who]
    town = np.where(has_moved, rng.integers(30, size=120)[who], rng.integers(30, size=120)[who])
    plan = sometimes(rng, rng.integers(3, size=120)[who], rng.integers(3, size=len(table)), 0.02)
    table = table.assign(
        holder=np.array(names(rng, 120))[who],
        town=towns[town],
        postcode=20000 + 7 * town,
        plan=np.array(["Plan A", "Plan B", "Plan B+"])[plan],
        fee=sometimes(rng, np.array(["19.99", "29.99", "39.99"])[plan], "9.99", 0.01),
        state=rng.choice(["active", "inactive", "reactivated", "paused"], len(table), p=[0.95, 0.003, 0.002, 0.045]),
    )
    clean = table.astype(str)
    return mistyped(clean, ["holder", "town", "plan", "state"], rng), clean


def quotes(rng):
    """Sites report each share's figures. Some copy a poor one, leave figures out, or write them in their own way."""
    truth = rng.integers(1000, 99999, (150, 3))
    reports = [
        np.where(rng.random(truth.shape) < good, truth, truth + rng.integers(1, 6, truth.shape))
        for good in (0.97, 0.95, 0.9, 0.9, 0.8, 0.8, 0.7, 0.5)
    ]
    reports += [reports[-1]] * 3
    rows = [(f"site {site}", f"S{share:03}", site, share) for site in range(len(reports)) for share in range(150)]
    rows = [row for row in rows if rng.random() < 0.85]
    header = ["site", "share", "open", "high", "close"]
    clean = pd.DataFrame([[*row[:2], *(f"{one / 100:.2f}" for one in truth[row[3]])] for row in rows], columns=header)
    forms = {2: "${:.2f}", 5: "{:.2f} USD"}
    dirty = [
        [
            *row[:2],
            *(
                "" if rng.random() < 0.3 * (row[2] % 3 == 0) else forms.get(row[2], "{:.2f}").format(one / 100)
                for one in reports[row[2]][row[3]]
            ),
        ]
        for row in rows
    ]
    return pd.DataFrame(dirty, columns=header), clean


def staff(rng, size=1500):
    """Some are paid above their grade, work away from their team's office, or have a rare title near a common one."""
    team, grade = rng.integers(40, size=size), rng.integers(8, size=size)
    jobs = np.array(["Analyst", "Engineer", "Engineer I", "Engineer II", "Manager", "Nurse", "Driver", "Porter"])
    offices = np.array(["Hamburg", "Lyon", "Porto", "Gdansk", "Leeds"])
    clean = pd.DataFrame(
        {
            "person": names(rng, size),
            "team": [f"T-{one:03}" for one in team],
            "lead": np.array(names(rng, 40))[team],
            "office": sometimes(rng, offices[team % 5], rng.choice(["Homburg", "Lyon", "Remote"], size), 0.01),
            "grade": grade + 1,
            "job": sometimes(rng, jobs[grade], rng.choice(["Diver", "Reporter", "Sr Analyst"], size), 0.004),
            "pay": sometimes(rng, 30000 + 4000 * grade, 30500 + 4000 * grade, 0.02),
        }
    ).astype(str)
    return mistyped(clean, ["team", "lead", "office", "job"], rng), clean


def visits(rng, size=2000):
    """A fifth of the dates have day and month swapped, weights have a unit, and some patients have a second phone."""
    who, day, month = rng.integers(250, size=size), rng.integers(1, 29, size), rng.integers(1, 13, size)
    phones = np.array([f"555-{one // 10**4:03}-{one % 10**4:04}" for one in rng.integers(10**7, size=500)])
    clean = pd.DataFrame(
        {
            "patient": 70000 + who,
            "name": np.array(names(rng, 250))[who],
            "phone": sometimes(rng, phones[who], phones[who + 250], 0.01),
            "seen": [f"{one:02}.{other:02}.2024" for one, other in zip(day, month, strict=True)],
            "weight": (rng.integers(450, 1100, size) / 10).astype(str),
            "finding": rng.choice(["hypertension", "asthma", "none", "hypotension"], size, p=[0.4, 0.3, 0.298, 0.002]),
        }
    ).astype(str)
    dirty = mistyped(clean, ["name", "phone", "finding"], rng)
    dirty["seen"] = sometimes(rng, clean["seen"], clean["seen"].str.replace(r"(..)\.(..)", r"\2.\1", regex=True), 0.2)
    dirty["weight"] = sometimes(rng, clean["weight"], clean["weight"] + "kg", 0.3)
    return dirty, clean


SEEN = (citations, shelf_prices, subscriptions, quotes)
LATER = (staff, visits)  # written after the design was done
