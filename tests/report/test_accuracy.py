"""Precision and recall on the page."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import lfkit
from lfkit.engine.combining import Combiner
from lfkit.engine.interview import simulated_person
from lfkit.extraction import EntityExtractor, RelationExtractor
from lfkit.longtail import Discoverer
from lfkit.repair import Repairer
from lfkit.report import Report
from lfkit.schema import SchemaMatcher


@pytest.fixture
def counts(parse):
    """Right, wrong and missed, in one row of the scores."""
    return lambda fitted, truth, name: [int(n) for n in parse(Report(fitted, truth=truth).html).row(name)[3:]]


def pairs_in(frame):
    if "cluster" in frame:
        frame = frame.merge(frame, on="cluster").query("id_x < id_y")[["id_x", "id_y"]]
    return set(map(tuple, frame.iloc[:, :2].to_numpy()))


@pytest.mark.parametrize("data", ["shops", "people"])
def test_matches(data, request, counts):
    matcher, truth = request.getfixturevalue(data)
    found, true = pairs_in(matcher.result()), pairs_in(truth)
    assert counts(matcher, truth, "Matching pairs") == [len(found & true), len(found - true), len(true - found)]


def test_blocking_and_the_curve_against_pairs_in_either_order(people):
    matcher, truth = people
    true, frame = pairs_in(truth), matcher.pairs_frame()
    hits = np.array([tuple(sorted(pair)) in true for pair in zip(frame["left_id"], frame["right_id"], strict=True)])
    above = matcher.outcome_.links.probability > 0.1
    html = Report(matcher, truth=pd.DataFrame(sorted(true), columns=["right_id", "left_id"])).html
    assert f"hold {hits.sum()} of the {len(true)} true pairs" in html
    assert f"At 10.0%: precision {hits[above].mean():.1%}, recall {hits[above].sum() / len(true):.1%}" in html


@pytest.mark.parametrize("data", ["shops", "people"])
def test_the_wrong_and_the_missed_pairs_are_listed(data, request, parse):
    matcher, truth = request.getfixturevalue(data)
    found, true = pairs_in(matcher.result()), pairs_in(truth)
    true = set(sorted(true)[3:]) | {(min(found)[0], max(found)[1])}
    report = Report(matcher, truth=pd.DataFrame(sorted(true), columns=["left_id", "right_id"]))
    wrong, missed = ({tuple(sorted(pair)) for pair in pairs_in(report.lists()[name])} for name in ("wrong", "missed"))
    compared = {tuple(sorted(pair)) for pair in pairs_in(matcher.matches_)}
    assert wrong and missed and (wrong, missed) == ((found - true) & compared, true - found)
    assert re.search(r"wrong match \w+ · \w+ .* missed non-match \w+ · \w+", parse(report.html).text)


def test_a_truth_that_does_not_fit_is_named(shops, parse, counts):
    matcher, truth = shops
    swapped, sample = truth.set_axis(["right_id", "left_id"], axis=1), truth.head(20)
    assert "The truth" not in parse(Report(matcher, truth=truth).html.split("<main>")[0]).text
    assert "look swapped" in Report(matcher, truth=swapped).html
    assert counts(matcher, swapped, "Matching pairs") == counts(matcher, truth, "Matching pairs")
    assert "Either it is a checked sample" in Report(matcher, truth=sample).html
    right, wrong, missed = counts(matcher, sample, "If the truth is a sample")
    assert (right + missed, right) == (20, len(pairs_in(sample) & pairs_in(matcher.matches_))) and wrong <= missed
    assert counts(matcher, sample, "If the truth is complete")[1] == len(matcher.matches_) - right
    foreign = parse(Report(matcher, truth="x" + truth).html).text
    assert "Nothing could be scored" in foreign and "Matching pairs" not in foreign


def test_a_swap_is_noticed_where_both_tables_have_the_same_ids(counts):
    left, right, truth = lfkit.datasets.products(60)
    numbers = {name: row for table in (left, right) for row, name in enumerate(table["id"])}
    matcher, truth = lfkit.Matcher().fit(left.drop(columns="id"), right.drop(columns="id")), truth.map(numbers.get)
    swapped = truth.set_axis(["right_id", "left_id"], axis=1)
    assert counts(matcher, swapped, "Matching pairs") == counts(matcher, truth, "Matching pairs")


def test_discovery(counts):
    rows = pd.DataFrame({"table": [1, 1, 2], "label": ["Mont Blanc", "Piz Tuf", "PIZ TUF"]})
    found = Discoverer().fit(rows, pd.DataFrame({"id": ["Q1"], "label": ["Mont Blanc"]}))
    truth = pd.DataFrame({"id": [0, 1, 2], "cluster": [*"abc"], "kb_id": ["Q1", None, "Q2"]})
    assert counts(found, truth, "Rows of new entities") == [1, 1, 0]
    assert counts(found, truth, "Rows linked to an instance") == [1, 0, 1]
    assert counts(found, truth, "Pairs of rows of one entity") == [0, 1, 0]


def test_columns(counts):
    matcher = SchemaMatcher().fit(pd.DataFrame({"zip": ["02134"]}), pd.DataFrame({"PostCode": ["90210"], "x": ["Ely"]}))
    truth = pd.DataFrame({"source_column": "zip", "target_column": ["PostCode", "x"]})
    assert counts(matcher, truth, "Pairs of columns") == [1, 0, 1]


def test_repairs(counts):
    towns = pd.DataFrame({"zip": ["02139"] * 12, "city": ["Cambridge"] * 10 + ["Cambrdige", "Cambridg"]})
    repairer, clean = Repairer().fit(towns), towns.assign(city=["Boston"] * 2 + ["Cambridge"] * 9 + ["Cambridg"])
    assert counts(repairer, clean, "Cells mended") == [1, 1, 2]
    with pytest.raises(lfkit.InputError, match="the truth has 3 rows"):
        Report(repairer, truth=clean.head(3))


def test_extraction(counts):
    spans = {"head_start": 0, "head_end": 3, "tail_start": 8, "tail_end": 11}
    texts = pd.DataFrame({"text": ["Ann wed Bob", "Eve saw Tom"], **spans})
    names = EntityExtractor().fit(texts, labels=pd.DataFrame({"id": [0, 1], "start": 0, "end": 3, "type": "person"}))
    truth = pd.DataFrame({"id": [0, 1, 1], "start": [0, 0, 8], "end": [3, 3, 11], "type": ["person", "town", "town"]})
    assert [counts(names, truth, name) for name in ("Names", "person", "town")] == [[1, 1, 2], [1, 1, 0], [0, 0, 2]]
    assert "not given, such as “town”" in Report(names, truth=truth).html
    relations = RelationExtractor().fit(texts, labels=pd.DataFrame({"id": [0, 1], "label": "spouse"}))
    assert counts(relations, pd.DataFrame({"id": [0, 1], "label": ["spouse", "none"]}), "Relations") == [1, 1, 0]


def test_votes_are_scored_where_the_truth_is_known(counts):
    learner = lfkit.RuleLearner().fit(np.array([[1, 1, 1], [1, 1, 1], [0, 0, 0], [0, 0, 0]]))
    assert counts(learner, [1, 0, 0, -1], "Items") == [2, 1, 1]
    votes = pd.DataFrame({"item": [*"aaabbbccc"], "source": [1, 2, 3] * 3, "label": ["cat"] * 3 + ["dog"] * 6})
    assert counts(Combiner().fit(votes), pd.DataFrame({"item": [*"ab"], "label": "cat"}), "Items") == [1, 1, 1]


def drawn(fitted):
    found = re.search(r"Estimated from (\d+) answers", Report(fitted).html)
    return int(found[1]) if found else 0


@pytest.fixture
def noisy():
    """Three rules that are each right 70% of the time, and a person who knows better."""
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 1000)
    learner = lfkit.RuleLearner().fit(truth[:, None] ^ (rng.random((1000, 3)) < 0.3))
    return learner, truth, simulated_person({(str(at),): str(label) for at, label in enumerate(truth)})


def test_answers_that_were_learned_by_heart_do_not_flatter(noisy, parse):
    _, truth, person = noisy
    learner = lfkit.RuleLearner().fit(
        np.full((1000, 1), -1), features=np.random.default_rng(1).normal(size=(1000, 300))
    )
    asked = [int(answer.key[1]) for answer in learner.refine(100, person, strategy="random").answers_]
    assert (learner.beliefs_["answers"].argmax(axis=1) == truth)[asked].mean() > 0.75
    _, interval, _, counted = parse(Report(learner).html).row("Accuracy")
    low, high = binomtest(*map(int, counted.split(" of "))).proportion_ci()
    assert interval == f"{low:.1%} to {high:.1%}"
    assert low < 0.5 and high < 0.75


def test_only_a_run_of_the_random_order_counts_even_in_a_resumed_log(noisy, tmp_path):
    learner, _, person = noisy
    assert drawn(learner.refine(60, person, answers=tmp_path / "log.db", strategy="uncertain")) == 0
    assert drawn(learner.refine(70, person, answers=tmp_path / "log.db", strategy="random")) == 0  # too few
    size = drawn(learner.refine(103, person, answers=tmp_path / "log.db", strategy="random"))
    assert 43 <= size < 52  # the order meets a few of the 60 chosen items, of 1,000
    assert drawn(learner.refine(130, person, answers=tmp_path / "log.db")) == 0  # the models may have learned them


def test_twenty_random_answers_are_enough(noisy):
    learner, _, person = noisy
    assert drawn(learner.refine(20, person, strategy="random")) == 20


def test_a_matcher_that_is_always_right_still_has_an_interval(parse):
    table = lfkit.datasets.products(100).left.drop_duplicates("modelno")[["id", "title"]]
    truth = pd.DataFrame({"left_id": table["id"], "right_id": table["id"]})
    matcher = lfkit.Matcher().fit(table, table).refine(100, lfkit.MatchOracle(truth), strategy="random")
    page, yes = parse(Report(matcher).html), sum(answer.choice == "yes" for answer in matcher.learner_.answers_)
    expected = ["100%", f"{0.025 ** (1 / yes):.1%} to 100%", "", f"{yes} of {yes}"]
    assert page.row("Precision") == page.row("Recall") == expected
