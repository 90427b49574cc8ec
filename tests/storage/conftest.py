from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import lfkit
from lfkit.engine.combining import Combiner
from lfkit.engine.interview import simulated_person
from lfkit.extraction import EntityExtractor, EntityOracle, RelationExtractor, RelationOracle
from lfkit.longtail import Discoverer
from lfkit.repair import Repairer, RepairOracle
from lfkit.schema import SchemaMatcher, SchemaOracle


class Case(NamedTuple):
    """A fitted estimator, its written rules, the name of its result, and arguments for predict and for explain."""

    fitted: object
    rules: list
    result: str
    new: tuple
    key: tuple


@lfkit.rule(1)
def heavy(fruit):
    return fruit["weight"] > 0.5


@lfkit.labeling_function()
def pale(fruit):
    return 0 if fruit.colour < -0.5 else lfkit.ABSTAIN


def fruit(seed):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(200, 2)), columns=["weight", "colour"])


def frame():
    truth = {(str(row),): str(int(total > 0)) for row, total in fruit(0).sum(axis=1).items()}
    learner = lfkit.RuleLearner([heavy, pale]).fit(fruit(0), features=["weight", "colour"])
    return Case(learner.refine(12, simulated_person(truth)), [heavy, pale], "probabilities_", (fruit(1),), (3,))


def votes():
    def cast(seed):
        dice = np.random.default_rng(seed)
        wrong = dice.random((50, 3)) < [0.05, 0.2, 0.4]
        labels = np.where(dice.integers(2, size=(50, 1)) ^ wrong, "cat", "dog")
        return pd.DataFrame({"item": np.arange(150) // 3, "source": [*"xyz"] * 50, "label": labels.ravel()})

    return Case(Combiner().fit(cast(0)), [], "labels_", (cast(1),), (7,))


def entities():
    news, later = lfkit.datasets.news(60), lfkit.datasets.news(20, random_state=1)
    extractor = EntityExtractor().fit(news.texts, seeds=news.seeds)
    extractor.refine(5, EntityOracle(news.entities), strategy="uncertain")
    return Case(extractor, [], "entities_", (later.texts,), tuple(extractor.entities_.iloc[0, :3]))


def relations():
    news, later = lfkit.datasets.news(150), lfkit.datasets.news(30, random_state=1)
    labels = news.sentences[["id"]].merge(news.relations, how="left").fillna("none").head(110)
    extractor = RelationExtractor().fit(news.sentences, labels=labels)
    extractor.refine(3, RelationOracle(news.relations), strategy="uncertain")
    return Case(extractor, [], "relations_", (later.sentences,), (news.sentences["id"][0],))


def schema():
    orders, later = lfkit.datasets.orders(40), lfkit.datasets.orders(40, random_state=1)
    matcher = SchemaMatcher().fit(orders.dirty, orders.ledger).refine(5, SchemaOracle(orders.columns))
    return Case(matcher, [], "matches_", (later.dirty, later.ledger), tuple(orders.columns.iloc[0]))


def repair():
    orders = lfkit.datasets.orders(200)
    repairer = Repairer(master=orders.clean.head(20)).fit(orders.dirty.head(150))
    repairer.refine(6, RepairOracle(orders.clean), strategy="uncertain")
    return Case(repairer, [], "table_", (orders.dirty.tail(50),), tuple(repairer.changes_.iloc[0, :2]))


def match():
    (left, right, truth), later = lfkit.datasets.products(100), lfkit.datasets.products(30, random_state=1)
    matcher = lfkit.Matcher("product").fit(left, right).refine(5, lfkit.MatchOracle(truth), strategy="uncertain")
    return Case(matcher, [], "matches_", later[:2], tuple(truth.iloc[0]))


def dedupe():
    people, _ = lfkit.datasets.people(200)
    matcher = lfkit.Matcher("person").fit(people[:150]).update(people[150:170])
    return Case(matcher, [], "clusters_", (people[170:],), tuple(matcher.matches_.iloc[0, :2]))


def discover():
    rows, kb, _ = lfkit.datasets.mountains(150)
    return Case(Discoverer().fit(rows[:100], kb), [], "clusters_", (rows[100:], kb), tuple(rows["id"][:2]))


@pytest.fixture(scope="session", params=[frame, votes, entities, relations, schema, repair, match, dedupe, discover])
def case(request):
    return request.param()


@pytest.fixture
def learner():
    return lfkit.RuleLearner([heavy, pale]).fit(fruit(0))
