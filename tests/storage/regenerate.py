"""Store small models in today's format, and record the results that they hold.

Usage: python tests/storage/regenerate.py

Only missing models are made. Once a format is released its files must stay as they are, since they stand for the
models that users have. The fitted part is left out, as no later code can use it, but for one small model's.
"""

import contextlib
import json
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import lfkit
from lfkit import datasets
from lfkit.cli import main
from lfkit.extraction import EntityExtractor, EntityOracle, RelationExtractor
from lfkit.learning.aggregators import WeightedMajority
from lfkit.learning.label_model import LabelModel
from lfkit.longtail import Discoverer, DiscoveryOracle
from lfkit.repair import FixingRule, Repairer
from lfkit.rules.keywords import KeywordPairRule
from lfkit.storage.folder import FORMAT

RULES = """import lfkit

same_model = lfkit.rule(lfkit.MATCH, name="same model")(lambda pair: pair.equal("modelno"))
"""
ASKED = "--oracle truth.csv --budget 4"
RESULTS = ["matches_", "clusters_", "entities_", "relations_", "table_", "changes_", "labels_", "probabilities_"]

shops, people, peaks = datasets.products(40), datasets.people(50), datasets.mountains(50)
renamed = people[0].rename(columns=str.upper).iloc[:, ::-1]
news, orders = datasets.news(40), datasets.orders(60)
labels = np.where(np.arange(90)[:, None] % [3, 7, 11] == 0, "cat", np.array(["cat", "dog"] * 45)[:, None])
votes = pd.DataFrame({"item": np.arange(270) // 3, "source": [*"xyz"] * 90, "label": labels.ravel()})
fruit = pd.DataFrame(np.random.default_rng(0).normal(size=(70, 2)).round(2), columns=["weight", "colour"])
# The command, the options that only its fit takes, the tables to fit (a, b and the truth), and the new tables.
TASKS = {
    "match": ("match a.csv b.csv --rules rules.py", ASKED, shops, datasets.products(10, random_state=1)[:2]),
    "dedupe": ("dedupe a.csv", "--rules person", [people[0][:42]], [people[0][42:]]),
    "link": (
        "link a.csv b.csv",
        "",
        [people[0][:25], renamed[25:42]],
        [people[0][42:46], renamed[46:]],
    ),
    "discover": ("discover a.csv --kb b.csv", "", [peaks.rows[:35], peaks.kb], [peaks.rows[35:], peaks.kb]),
    "entities": ("extract entities a.csv", "--seeds b.csv", [news.texts[:20], news.seeds], [news.texts[30:]]),
    "relations": (
        "extract relations a.csv",
        "--labels b.csv",
        [news.sentences[:30], news.relations[:25]],
        [news.sentences[20:]],
    ),
    "align": ("align a.csv b.csv", ASKED, [orders.dirty, orders.ledger, orders.columns], [orders.clean, orders.ledger]),
    "repair": (
        "repair a.csv",
        f"--master b.csv {ASKED}",
        [orders.dirty[:50], orders.clean[:9], orders.clean],
        [orders.dirty[50:]],
    ),
    "combine": ("combine a.csv", "", [votes[:240]], [votes[240:]]),
}


def write(tables):
    for table, name in zip(tables, ["a", "b", "truth"], strict=False):
        table.to_csv(f"{name}.csv", index=False)


def run(command):
    main(command.split(), standalone_mode=False)


def command_fixture(command, fitting, fitted, new):
    Path("rules.py").write_text(RULES)
    write(fitted)
    run(f"{command} {fitting} --save model --out fitted.csv")
    for path in [*Path().glob("*.csv")]:
        path.unlink()
    write(new)
    Path("command.txt").write_text(f"{command} --model model")
    run(f"{command} --model model --out expected.csv")


def learner():
    known = np.where(np.arange(60) < 30, fruit.sum(axis=1)[:60] > 0, -1)
    fitted = lfkit.RuleLearner().fit(fruit[:60], known, features=list(fruit))
    fruit[60:].assign(expected=fitted.predict_proba(fruit[60:])[:, 1]).to_csv("a.csv", index=False)
    return fitted


def large():
    records, truth = datasets.people(90)
    with mock.patch("lfkit.matching.profiling.ordering.LARGE", 50):
        return lfkit.Matcher().fit(records).refine(3, lfkit.MatchOracle(truth), strategy="uncertain")


def updated():
    """A label has retired the highest number, and the last records write the month first."""
    records = people[0][:30].assign(joined=[f"{13 + at % 15}/0{1 + at % 9}/2020" for at in range(30)])
    matcher = lfkit.Matcher().fit(records[:24]).update(records[24:].assign(joined="02/25/2021"))
    one, other = matcher.clusters_.sort_values("cluster")["id"].iloc[[0, -1]]
    return matcher.update(labels=pd.DataFrame({"left_id": [one], "right_id": [other], "label": 1}))


def labelled():
    """The tables have no ids, and the labels say the opposite of what the records do."""
    left, right = (table[:15].drop(columns="id") for table in (shops[0], shops[0]))
    known = pd.DataFrame({"left_id": [0, 1], "right_id": [0, 2], "label": [0, 1]})
    return lfkit.Matcher(kinds={"modelno": "code"}, ignore=["price"], threshold=0.6).fit(left, right, labels=known)


def logged():
    """The answers, some about rules, went to a log that is gone."""
    matcher, person = lfkit.Matcher().fit(*shops[:2]), lfkit.MatchOracle(shops[2])
    return matcher.refine(8, person, answers="log.db", strategy="crowdgame").refine(9, person, answers="log.db")


def checked():
    """Spot checks have set the threshold."""
    return lfkit.Matcher(precision=0.8).fit(*shops[:2]).refine(20, lfkit.MatchOracle(shops[2]), answers="log.db")


def synced():
    """A sync has removed records, and with them some clusters."""
    return lfkit.Matcher(kinds={"city": "name"}).fit(people[0][:30]).sync(people[0][5:35])


def keywords():
    brands = shops[0]["brand"].dropna().str.lower().unique()[:2]
    return lfkit.Matcher([KeywordPairRule(*brands)], mine=True).fit(*shops[:2])


def index():
    """The pairs and their features are given by index labels, which are not the ids."""
    records = people[0][:14].set_axis(range(100, 114))
    pairs = pd.MultiIndex.from_tuples([(one, other) for one in records.index for other in records.index if one < other])
    features = pd.DataFrame({"gap": [1 / (other - one) for one, other in pairs]}, pairs)
    return lfkit.Matcher(blocking=pairs, features=features, aggregator=WeightedMajority()).fit(records)


def matrix():
    cast = np.column_stack([fruit["weight"] > 0, np.where(fruit["colour"] > 0, 1, -1), fruit.sum(axis=1) > 0])
    settings = {"aggregator": LabelModel(class_balance=[0.4, 0.6]), "end_model": RandomForestClassifier(2, max_depth=2)}
    fitted = lfkit.RuleLearner(classes=["pear", "apple"], **settings).fit(cast, features=fruit.to_numpy())
    return fitted.refine(3, lambda question: "apple", answers="log.db", strategy="uncertain")


def spans():
    texts = news.texts[:6].rename(columns={"id": "key"})
    known = news.entities[news.entities["id"] == texts["key"][0]]
    extractor = EntityExtractor(id="key").fit(texts, seeds=news.seeds, labels=known)
    return extractor.refine(3, EntityOracle(news.entities), answers="log.db", strategy="uncertain")


def seeded():
    spans = {"head_start": 0, "head_end": 3, "tail_start": 8, "tail_end": 11}
    sentences = pd.DataFrame({"text": ["Ann wed Bob", "Eve saw Tom", "Bob wed Ann"], **spans})
    seeds = pd.DataFrame({"head": ["Ann", "Eve"], "tail": ["Bob", "Tom"], "label": ["spouse", "none"]})
    return RelationExtractor().fit(sentences, seeds=seeds)


def dependencies():
    towns = pd.DataFrame({"zip": [2139] * 3 + [2108] * 2, "city": ["Cambridge", "Cambridge", "Boston", "Bostn", "Hub"]})
    Path("fds.csv").write_text("lhs,rhs\nzip,city\n")
    repairer = Repairer([FixingRule("city", "Bostn", "Boston")], fds="fds.csv")
    repairer.fit(towns.set_axis([*"abcde"]), labels=pd.DataFrame({"row": [4], "column": "city", "new": "Boston"}))
    Path("fds.csv").unlink()
    return repairer


def known():
    discoverer = Discoverer().fit(peaks.rows[:20], peaks.kb, labels=peaks.truth[:4])
    return discoverer.refine(7, DiscoveryOracle(peaks.truth), answers="log.db", strategy="uncertain")


def make(name):
    if name in TASKS:
        command_fixture(*TASKS[name])
    else:
        lfkit.save(globals()[name](), "model")
    fitted_part = [] if name == "combine" else Path("model").glob("fitted-*")
    for path in [*Path().glob("log.db*"), *fitted_part]:
        path.unlink()


def results():
    """Return the results as CSV, and the answers."""
    fitted = lfkit.load("model", "rules.py" if "same model" in Path("model/model.json").read_text() else None)
    names = [name for name in RESULTS if hasattr(fitted, name) and not (name == "labels_" and hasattr(fitted, "rules"))]
    steps = [fitted.clustering_, fitted.detection_] if isinstance(fitted, Discoverer) else [fitted]
    answers = [answer for step in steps for answer in getattr(getattr(step, "learner_", step), "answers_", [])]
    return {
        "results": {name: pd.DataFrame(getattr(fitted, name)).to_csv() for name in names},
        "answers": [[*answer.key, answer.choice, answer.correction] for answer in answers],
    }


if __name__ == "__main__":
    target, recorded = Path(__file__).resolve().with_name(f"format_{FORMAT}"), {}
    makers = [learner, large, updated, labelled, logged, keywords, index, matrix, spans, seeded, dependencies, known]
    makers += [checked, synced]
    target.mkdir(exist_ok=True)
    for name in [*TASKS, *(maker.__name__ for maker in makers)]:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            if (archive := target / f"{name}.zip").exists():
                shutil.unpack_archive(archive)
            else:
                make(name)
                shutil.make_archive(target / name, "zip", folder)
            recorded[name] = results()
    (target / "results.json").write_text(json.dumps(recorded, indent=1) + "\n")
