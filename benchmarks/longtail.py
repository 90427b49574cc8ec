"""Long-tail discovery on seven classes of web tables, and on a generated corpus.

Usage: longtail.py [targets] [labels] [others] [answers] [paper] [scale] [cluster]
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from harness import print_header, print_row, run_lfkit, score, shared
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GroupKFold, cross_val_predict

from lfkit.longtail import Discoverer
from lfkit.longtail.deciding.steps import Step
from lfkit.matching.scoring.written import WrittenRules
from lfkit.tables.reading import read_verbatim

RULE_SETS = {"baseballplayer": "baseball_player", "videogame": "video_game"}
PARTS = ("clustering", "new_detection", "end_to_end")
HEADINGS = ("Row clustering", "New detection", "End to end")
ENDINGS = ["Group", "Corp", "Holdings", "Inc", "International", "Company", "Limited", "Systems"]


def classes():
    for data in sorted(shared("data", "webtables").iterdir()):
        name = data.name.removeprefix("t2d_")
        yield data, name, RULE_SETS.get(name, name)


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def f1(data, out):
    scores = score(data, out)
    return [scores[f"{part}_f1"] for part in PARTS]


def discover(data, out, *options, rows="rows.csv"):
    return run_lfkit("discover", data / rows, "--kb", data / "kb.csv", "--out", out, *options)


def from_raw(data, out):
    """Score the rows that have a truth. One that was not read counts as a new entity of its own."""
    discover(data, out, rows="raw")
    wanted = read(data / "raw_positions.csv")
    # The truth counts from a file's first line, and lfkit from the header that it finds, which may be under a title.
    titles = {path.stem: len(read(path)) - read_verbatim(path)[1].height for path in (data / "raw").iterdir()}
    row = wanted["row"].astype(int) - wanted["table"].map(titles)
    found = read(out).set_index("id").reindex(wanted["table"] + ":" + row.astype(str)).set_axis(wanted["id"])
    found.fillna({"cluster": found.index.to_series(), "kb_id": ""}).to_csv(out)
    return f1(data, out)


def targets(out):
    print_header("Class", *HEADINGS, "With written rules", "From raw tables", "Seconds", "CPU seconds")
    rows = []
    for data, name, rules in classes():
        cost, scores = discover(data, out), f1(data, out)
        discover(data, out, "--rules", rules)
        rows.append([*scores, f1(data, out)[-1], from_raw(data, out)[-1]])
        print_row(name, *rows[-1], f"{cost.seconds:.1f}", f"{cost.cpu_seconds:.1f}")
    print_row("Mean", *np.mean(rows, axis=0), "", "")


def reworded(rows, way):
    """Return the rows with the labels of half the tables written another way."""
    rng, tables = np.random.default_rng(0), np.sort(rows["table"].unique())
    chosen, label = rows["table"].isin(rng.permutation(tables)[: (len(tables) + 1) // 2]), rows["label"]
    if way == "Last word first":
        return rows.assign(label=label.mask(chosen, label.str.replace(r"^([^,(]+) ([^,( ]+)$", r"\2, \1", regex=True)))
    same = pd.factorize(rows["table"] + label)[0]
    chosen &= (rng.random(len(rows)) < 0.6)[same]
    return rows.assign(label=label.mask(chosen, label + " " + rng.choice(ENDINGS, len(rows))[same]))


def labels(out):
    ways, path, table = ("With an ending", "Last word first"), out.with_name("rows.csv"), []
    print_header("Class", *ways)
    for data, name, _ in classes():
        table.append([])
        for way in ways:
            reworded(read(data / "rows.csv"), way).to_csv(path, index=False)
            discover(data, out, rows=path)
            table[-1].append(f1(data, out)[-1])
        print_row(name, *table[-1])
    print_row("Mean", *np.mean(table, axis=0))


def write_class(source, folder):
    """Make a class of a list of names: up to 300 rows with an instance's other name, and twice as many with its own.

    As in the web tables, 40% of the rows' entities are then taken out of the knowledge base.
    """
    kb, rows = (read(source / f"{side}.csv").rename(columns={"title": "label"}) for side in ("left", "right"))
    links = read(source / "matches.csv").drop_duplicates("right_id").set_index("right_id")["left_id"]
    rows = rows.assign(cluster=rows["id"].map(links)).dropna().head(300)
    plain = kb[~kb["id"].isin(rows["cluster"])].head(2 * len(rows))
    rows = pd.concat([rows, plain.assign(cluster=plain["id"])])
    new = rows["cluster"].drop_duplicates().sample(frac=0.4, random_state=0)
    truth = rows.assign(kb_id=rows["cluster"].mask(rows["cluster"].isin(new))).drop(columns="label")
    for name, frame in {"truth": truth, "rows": rows.drop(columns="cluster"), "kb": kb[~kb["id"].isin(new)]}.items():
        frame.to_csv(folder / f"{name}.csv", index=False)


def others(out):
    """Classes with labels alone, made from the lists of names that have at least 150 rows to look up."""
    data, table = out.parent / "webtables" / "other", []
    data.mkdir(parents=True)
    print_header("Class", *HEADINGS[1:])
    for source in sorted(shared("data", "joins").iterdir()):
        if len(read(source / "right.csv")) >= 150:
            write_class(source, data)
            discover(data, out)
            table.append(f1(data, out)[1:])
            print_row(source.name, *table[-1])
    print_row("Mean", *np.mean(table, axis=0))


def answers(out):
    print_header("Seed, with 100 simulated answers", *HEADINGS, *(name for _, name, _ in classes()))
    means = []
    for seed in range(3):
        rows = []
        for data, _, _ in classes():
            discover(data, out, "--budget", 100, "--oracle", data / "truth.csv", "--seed", seed)
            rows.append(f1(data, out))
        means.append([*np.mean(rows, axis=0), *np.array(rows)[:, -1]])
        print_row(seed, *means[-1])
    print_row("Mean", *np.mean(means, axis=0))


class Fixed:
    """A stage that learns nothing from the one before."""

    def __init__(self, judge):
        self.judge = judge

    def fit(self, evidence, belief, labels, constrain):
        return self

    def predict_proba(self, evidence, belief):
        return self.judge(evidence)


def supervised(task, truth):
    """Judge each third of the true entities by a forest trained on the others' labelled pairs."""
    ids = task.records.ids.to_numpy()
    own = truth.loc[ids[task.first]]
    other = truth.loc[ids[task.second], "cluster"].to_numpy() if task.records.one_table else ids[task.second]
    labels = own["cluster" if task.records.one_table else "kb_id"].to_numpy() == other
    forest = RandomForestClassifier(50, min_samples_leaf=2, random_state=0)
    features = np.nan_to_num(task.features, nan=-1)
    belief = cross_val_predict(
        forest, features, labels, groups=own["cluster"], cv=GroupKFold(3), method="predict_proba"
    )
    return belief.clip(1e-4, 1 - 1e-4)


def ablation(method, bootstrapped, rules, truth):
    """Return a discoverer whose steps have only the stages of one row of the paper's table."""

    class Ablated(Step):
        def _stages(self, rules):
            stages = super()._stages(rules)
            self.task_.bold = []
            if method == "Unsupervised":
                first = Fixed(lambda evidence: evidence.unsupervised)
            elif method == "Rules without the ensemble":
                first = Fixed(
                    lambda evidence: WrittenRules(evidence.rule_names).predict_proba(
                        evidence, np.tile([0.98, 0.02], (evidence.votes.n_items, 1))
                    )
                )
            elif method == "Strong supervision":
                belief = supervised(self.task_, truth)
                first = Fixed(lambda evidence: belief)
            else:
                first = stages["ensemble"].stage
            return {"first": first} | ({"forest": stages["forest"].stage} if bootstrapped else {})

    written = rules if method in ("Weak supervision", "Rules without the ensemble") else None
    discoverer = Discoverer(written, ensemble="most confident")
    discoverer._step_type = Ablated
    return discoverer


def paper(out):
    warnings.simplefilter("ignore")
    print_header("Method", *HEADINGS, *(name for _, name, _ in classes()))
    for method in ("Unsupervised", "Rules without the ensemble", "Weak supervision", "Strong supervision"):
        for bootstrapped in (False, True):
            rows = []
            for data, _, rules in classes():
                found = ablation(method, bootstrapped, rules, read(data / "truth.csv").set_index("id"))
                found.fit(data / "rows.csv", data / "kb.csv").clusters_.to_csv(out, index=False)
                rows.append(f1(data, out))
            print_row("+ bootstrapping" if bootstrapped else method, *np.mean(rows, axis=0), *np.array(rows)[:, -1])


def generate(folder, n_rows):
    """Write songs in tables of 20 rows, a tenth as many instances, and the truth. Half of the songs are new."""
    rng, n_songs = np.random.default_rng(0), n_rows // 5
    syllables = np.array([one + other for one in "bdfghklmnprstvz" for other in "aeiou"])

    def names(size, *lengths):
        words = [pl.Series(map("".join, rng.choice(syllables, (30_000, length)))) for length in lengths]
        return pl.select(pl.concat_str([one.gather(rng.integers(0, 30_000, size)) for one in words], separator=" "))

    def some(share):
        return pl.lit(pl.Series(rng.random(n_rows) < share))

    songs = pl.DataFrame(
        {
            # Titles are drawn with repeats, so that about a fifth of the songs have a namesake.
            "label": names(4 * n_songs, 2, 3).to_series().gather(rng.integers(0, 4 * n_songs, n_songs)),
            "artist": names(n_songs // 10, 2, 3).to_series().gather(rng.integers(0, n_songs // 10, n_songs)),
            "releaseDate": pl.Series(rng.integers(-5000, 20_000, n_songs)).cast(pl.Date),
            "sales": rng.integers(1000, 5_000_000, n_songs),
        }
    ).with_row_index("song")
    instance = pl.when(pl.col("song") < n_songs // 2).then(pl.format("k{}", "song"))
    songs.select(instance.alias("id"), pl.exclude("song")).drop_nulls("id").write_csv(folder / "kb.csv")
    rows = songs[(n_songs * rng.random(n_rows) ** 1.5).astype(int) * 7919 % n_songs].with_row_index("id")
    rows.select("id", cluster="song", kb_id=instance).write_csv(folder / "truth.csv")
    label, date = pl.col("label"), pl.col("releaseDate").dt
    rows.select(
        "id",
        table=pl.col("id") // 20,
        label=pl.when(some(0.05)).then(label.str.head(-1)).when(some(0.1)).then(label + " (live)").otherwise(label),
        artist=pl.when(some(0.8)).then("artist"),
        releaseDate=pl.when(some(0.3)).then(date.strftime("%B %d, %Y")).when(some(0.4)).then(date.strftime("%Y")),
        sales=pl.when(some(0.3)).then("sales"),
    ).write_csv(folder / "rows.csv")


def scale(out, sizes=(100_000, 1_000_000)):
    print_header("Rows", "Instances", *HEADINGS, "Seconds", "CPU seconds", "MB")
    data = out.parent / "webtables" / "generated"
    data.mkdir(parents=True)
    for size in sizes:
        generate(data, size)
        cost = discover(data, out)
        print_row(f"{size:,}", f"{size // 10:,}", *f1(data, out), *map(round, cost))


def cluster(out, size=100_000):
    print_header("Rows", "Where", "Same result", "Seconds", "CPU seconds")
    generate(out.parent, size)
    rows, kb = (out.parent / f"{name}.parquet" for name in ("rows", "kb"))
    for path in (rows, kb):
        pl.read_csv(path.with_suffix(".csv"), infer_schema=False).write_parquet(path)
    results = []
    for where, options in {"one process": [], "--scheduler local": ["--scheduler", "local"]}.items():
        cost = run_lfkit("discover", rows, "--kb", kb, "--out", out.with_suffix(".parquet"), *options)
        results.append(pl.read_parquet(out.with_suffix(".parquet")))
        print_row(f"{size:,}", where, results[-1].equals(results[0]), *map(round, cost[:2]))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (targets, labels, others, answers, paper, scale, cluster)}
    if not set(sys.argv[1:]) <= set(jobs):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or jobs:
            jobs[name](Path(scratch, "result.csv"))
