"""What the page says."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import lfkit
from lfkit.engine.combining import Combiner
from lfkit.extraction import EntityExtractor, RelationExtractor
from lfkit.longtail import Discoverer
from lfkit.repair import Repairer
from lfkit.report import Report
from lfkit.schema import SchemaMatcher

SPANS = {"head_start": 0, "head_end": 3, "tail_start": 8, "tail_end": 11}


def test_what_was_inferred(shops, parse):
    matcher, _ = shops
    page = parse(Report(matcher).html)
    assert f"matches{len(matcher.matches_)}" in page.text
    assert page.row("Candidates") == [f"{len(matcher.pairs_frame()):,} of the 40,000 possible pairs"]
    assert f"{matcher.partners_}, estimated" in page.row("Partners")[0]
    assert page.row("Cut") == ["A probability above 50.0%"]
    assert {name: page.row(name)[0] for name in matcher.kinds_} == matcher.kinds_
    same, _, different = map(float, [weight or 0 for weight in page.row("modelno")[2:]])
    assert same > 3 and different < -3


def test_the_histogram_counts_every_decision(people):
    matcher, _ = people
    bands = set(re.findall(r"<title>(.*?): ([\d,]+) accepted, ([\d,]+) rejected", Report(matcher).html))
    accepted, rejected = (sum(int(band[at].replace(",", "")) for band in bands) for at in (1, 2))
    assert (accepted, accepted + rejected) == (len(matcher.matches_), len(matcher.pairs_frame()))


def test_the_weakest_match_comes_first_with_its_reasons(shops, parse):
    matcher, _ = shops
    left, right, probability = matcher.matches_.nsmallest(1, "probability").iloc[0]
    first = parse(Report(matcher).html.split('<details class="case"')[1])
    assert f"match {left} · {right}" in first.text
    assert f"{probability:.1%} match" in first.text
    why = matcher.explain(left, right)
    assert all(name in first.text for name in [*why.beliefs, *(rule.name for rule in why.rules[:8])])
    title = next(one for one in why.columns if one.column == "title")
    assert first.row("title") == [title.left, title.right, f"{title.similarity:.2f}"]


def test_the_weakest_cluster_comes_first(people, parse):
    matcher, _ = people
    clusters = matcher.clusters_.set_index("id")["cluster"]
    means = matcher.matches_.groupby(matcher.matches_["left_id"].map(clusters))["probability"].mean()
    weakest = means[clusters.value_counts() > 2].idxmin()
    text = parse(Report(matcher).html).text
    assert re.search(r"Cluster (\d+) (\d+) records", text).groups() == (str(weakest), str((clusters == weakest).sum()))


def test_a_rule_has_its_figures_and_examples_that_it_covers(parse):
    cheap = lfkit.rule(1, name="cheap")(lambda item: item["price"] < 10)
    dear = lfkit.rule(0, name="dear")(lambda item: item["price"] > 10)
    learner = lfkit.RuleLearner([cheap, dear]).fit(pd.DataFrame({"price": [1, 2, 30, 40, 50, 60, 70, 80]}))
    own = parse(
        next(part for part in Report(learner).html.split("<details>") if "<span>cheap<" in part).split("</d")[0]
    )
    assert "written 25.0% 86.3%" in own.text
    assert sorted(row[1] for row in own.rows[1:]) == ["1", "2"]


def test_a_blank_column_is_wholly_missing(parse):
    with pytest.warns(lfkit.LfkitWarning):
        matcher = lfkit.Matcher().fit(pd.DataFrame({"name": ["Ann Lee", "Ann Lee", "Bo"], "note": None}))
    assert parse(Report(matcher).html).row("note")[1] == "100%"


def test_a_highlight_far_into_a_text_is_shown():
    texts = pd.DataFrame({"text": ["and so on " * 500 + "to Oslo " + "and so on " * 500]})
    found = EntityExtractor().fit(texts, seeds=pd.DataFrame({"name": ["Oslo"], "type": ["city"]}))
    assert Report(found).html.count('to <mark class="highlight">Oslo</mark> and') == 2


@pytest.mark.filterwarnings("ignore::lfkit.LfkitWarning")
@pytest.mark.parametrize("size", [0, 1])
def test_empty_and_one_row_inputs(size, parse):
    row = {"id": "a", "table": "t", "label": "Oslo", "text": "Ann wed Bob", "item": "a", "source": "s", **SPANS}
    table = pd.DataFrame([row]).head(size)
    pairs = pd.DataFrame({"left_id": [], "right_id": []})
    seeds = pd.DataFrame({"name": ["Ann"], "type": ["person"], "head": "Ann", "tail": "Bob"})
    for fitted, truth in [
        (lfkit.Matcher().fit(table), pairs),
        (lfkit.Matcher().fit(table, table), pairs),
        (Discoverer().fit(table[["table", "label"]], table[["id", "label"]]), None),
        (SchemaMatcher().fit(table, table), None),
        (Repairer().fit(table), table),
        (EntityExtractor().fit(table, seeds=seeds), None),
        (RelationExtractor().fit(table, seeds=seeds), table),
        (lfkit.RuleLearner().fit(np.ones((size, 2), int)), [1] * size),
        (Combiner().fit(table), table),
    ]:
        html = Report(fitted, truth=truth).html
        assert re.search("Nothing to decide|The least certain decisions", parse(html).text)
        assert not re.search(r"\b(nan|inf|None)\b(?!:)", html)


def test_wide_long_records_give_a_small_page():
    rng = np.random.default_rng(0)
    words = np.array([f"w{n}" for n in range(300)])
    table = pd.DataFrame({f"c{n}": [" ".join(rng.choice(words, 80)) for _ in range(12)] for n in range(30)})
    assert len(Report(lfkit.Matcher().fit(pd.concat([table] * 3, ignore_index=True))).html.encode()) < 900_000


def test_only_a_fitted_estimator_has_a_report():
    with pytest.raises(NotFittedError):
        Report(lfkit.Matcher())
    with pytest.raises(lfkit.InputError, match="got a DataFrame"):
        Report(pd.DataFrame())
