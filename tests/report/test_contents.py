"""What the page says."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import lfkit
from lfkit.crowd.formulas import in_words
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
    assert all(name in first.text for name in [*why.beliefs, *(in_words(rule.name) for rule in why.rules[:8])])
    title = next(one for one in why.columns if one.column == "title")
    assert ["title", title.left, title.right, f" {title.similarity:.2f}"] in first.rows


def test_the_weakest_cluster_comes_first(people, parse):
    matcher, _ = people
    clusters = matcher.clusters_.set_index("id")["cluster"]
    means = matcher.matches_.groupby(matcher.matches_["left_id"].map(clusters))["probability"].mean()
    weakest = means[clusters.value_counts() > 2].idxmin()
    text = parse(Report(matcher).html).text
    assert re.search(r"Cluster (\d+) (\d+) records", text).groups() == (str(weakest), str((clusters == weakest).sum()))


def rule_row(html, name, parse):
    return parse(next(part for part in html.split("<details")[::-1] if f"<span>{name}" in part).split("</details")[0])


def test_a_rule_has_its_figures_and_its_errors(parse):
    cheap = lfkit.rule(1, name="cheap")(lambda item: item["price"] < 35)
    dear = lfkit.rule(0, name="dear")(lambda item: item["price"] > 10)
    odd = lfkit.rule(1, name="odd")(lambda item: item["price"] > 55)
    learner = lfkit.RuleLearner([cheap, dear, odd]).fit(pd.DataFrame({"price": [1, 2, 3, 30, 50, 60, 70, 80]}))
    html = Report(learner, truth=[1, 1, 1, 0, 0, 0, 0, 0]).html
    assert "written 4 (50.0%) 75.0% 1 helps" in (own := rule_row(html, "cheap", parse)).text
    assert own.rows[1:] == [["3 is “0”", "30"]]
    assert "3 (37.5%) 0% 3 harms" in rule_row(html, "odd", parse).text


def test_a_hard_rule_that_vetoes_true_pairs_is_flagged_with_or_without_a_truth(parse):
    left, right, truth = lfkit.datasets.products(200)
    matcher = lfkit.Matcher([lfkit.rule(0, name="dearer", hard=True)(lambda pair: pair.unequal("price"))])
    pairs = matcher.fit(left, right).pairs_frame().merge(truth)
    vetoed = sum(matcher.explain(*pair).settled_by == "the hard rule 'dearer'" for pair in pairs[[*truth]].to_numpy())
    report = Report(matcher, truth=truth)
    assert vetoed > 10 and f"“dearer” is final, and is wrong on {vetoed} candidate pairs" in parse(report.html).text
    assert re.search(f"dearer hard .* {vetoed} harms", rule_row(report.html, "dearer", parse).text)
    assert (report.lists()["missed"]["reason"] == "a hard rule or a known label").sum() == vetoed
    assert "“dearer” is final, and overrules the other evidence" in parse(Report(matcher).html).text


@pytest.mark.parametrize("n_tables", [1, 2])
def test_an_ignored_column_is_nowhere(n_tables):
    table, truth = lfkit.datasets.people(120)
    table.insert(1, "private", [f"secret{n}" for n in range(len(table))])
    report = Report(lfkit.Matcher(ignore=["private"]).fit(*[table] * n_tables), truth=truth)
    everything = report.html + "".join(frame.to_csv() for frame in report.lists().values())
    assert not re.search("private|secret", everything)


def test_doubts_columns_set_aside_and_placeholders_are_shown(parse):
    table = lfkit.datasets.people(300).records
    table["lot"] = np.random.default_rng(0).integers(10**6, size=len(table)).astype(str)
    table.loc[table.index[::4], "phone"] = "unknown"
    matcher = lfkit.Matcher().fit(table)
    page = parse(Report(matcher).html)
    assert page.row("lot") == [f"It {matcher.set_aside_['lot']}."] and page.row("phone") == ["“unknown”"]
    doubtful = lfkit.Matcher().fit(pd.concat([table, table.iloc[[0] * 200]]).drop(columns="id"))
    assert doubtful.doubts_[-1] in parse(Report(doubtful).html.split("<main>")[0]).text


def test_each_side_is_accounted_for_and_a_case_names_its_rival(parse):
    left, right, _ = lfkit.datasets.products(60)
    twice = pd.concat([right, right.assign(id=right["id"] + "b")])
    many, one = (lfkit.Matcher(partners=partners).fit(left, twice) for partners in ("1:n", "1:1"))
    report, found = Report(many, files={"left": "shop.csv"}), many.matches_
    text = parse(report.html).text
    assert f"of 60 left records matched{found['left_id'].nunique()}" in text and "left shop.csv" in text
    assert f"of 120 right records matched{len(found)}" in text and found["left_id"].nunique() < len(found)
    assert set(report.lists()["unmatched-right"]["id"]) == set(twice["id"]) - set(found["right_id"])
    named = re.findall(r"Instead, “(\w+)” matches “(\w+)”", parse(Report(one, truth=found).html).text)
    assert named and set(named) <= set(one.matches_[["left_id", "right_id"]].itertuples(index=False, name=None))


def test_the_largest_cluster_is_named_with_all_its_ids(parse):
    table = lfkit.datasets.people(60).records
    copies = table.iloc[[0] * 12].assign(id=[f"copy{n}" for n in range(12)])
    report = Report(lfkit.Matcher().fit(pd.concat([table, copies])))
    shown = parse(report.html.split("What holds the largest")[1].split("</details")[0]).text
    assert report.lists()["clusters"]["records"][0] >= 13
    assert len(set(re.findall(r"copy\d+", shown))) == 12


def test_new_entities_common_names_and_new_values_are_shown(parse):
    rows = pd.DataFrame({"table": [1, 1, 2], "label": ["Mont Blanc", "Piz Tuf", "Piz Tuf"]})
    found = Report(Discoverer().fit(rows, pd.DataFrame({"id": ["Q1"], "label": ["Mont Blanc"]})))
    assert ["1", "2", "Piz Tuf"] in parse(found.html).rows
    texts = pd.DataFrame({"text": ["She was in Oslo.", "He left Oslo.", "it rained"]})
    names = Report(EntityExtractor().fit(texts, seeds=pd.DataFrame({"name": ["Oslo"], "type": ["city"]})))
    assert parse(names.html).row("Oslo") == ["city", "2"] and names.lists()["nameless"]["text"].tolist() == [
        "it rained"
    ]
    towns = pd.DataFrame({"zip": ["02139"] * 12, "city": ["Cambridge"] * 11 + ["Cambrdige"]})
    html = Report(Repairer().fit(towns)).html
    assert "1 (100%)" in (own := rule_row(html, "zip -&gt; city", parse)).text and "Cambrdige → Cambridge" in own.text


def test_right_to_left_names_are_isolated_in_a_rule():
    rule = lfkit.rule(1, name="עיר -> اسم المدينة: typo")(lambda items: [True] * len(items))
    html = Report(lfkit.RuleLearner([rule]).fit(pd.DataFrame({"x": [1]}))).html
    assert "<bdi>עיר</bdi> -&gt; <bdi>اسم المدينة</bdi>: typo" in html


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
