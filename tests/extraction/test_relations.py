import numpy as np
import pandas as pd
import pytest

import lfkit
from lfkit import InputError
from lfkit.extraction import RelationExtractor, RelationOracle, extract_relations, pair_entities

VERBS = {"married": "spouse", "hired": "employer", "saw": "none", "wrote to": "none", "met": "none"}


def corpus(size=300):
    verbs = np.random.default_rng(0).choice(list(VERBS), size)
    rows = [(f"s{at}", f"Zoë{at}", verb, f"Bob{at}", VERBS[verb]) for at, verb in enumerate(verbs)]
    truth = pd.DataFrame(rows, columns=["id", "head", "verb", "tail", "label"])
    text = truth["head"] + " " + truth["verb"] + " " + truth["tail"]
    ends = {"head_end": truth["head"].str.len(), "tail_end": text.str.len()}
    starts = {"head_start": 0, "tail_start": text.str.len() - truth["tail"].str.len()}
    return pd.DataFrame({"id": truth["id"], "text": text, **starts, **ends}), truth


def related(truth):
    return truth.loc[truth["label"] != "none", ["id", "label"]].to_numpy().tolist()


def test_seeds_in_either_order_teach_phrases_that_can_be_exported(tmp_path):
    sentences, truth = corpus()
    seeds = truth[:120].rename(columns={"head": "tail", "tail": "head"}).query("label != 'none'")
    extractor = RelationExtractor().fit(sentences, seeds=seeds)
    assert extractor.relations_.to_numpy().tolist() == related(truth)
    assert "married (between): spouse" in str(extractor.explain(truth.query("label == 'spouse'")["id"].iloc[-1]))
    extractor.export_rules(tmp_path / "rules.py")
    again = RelationExtractor(tmp_path / "rules.py").fit(sentences, seeds=seeds)
    assert again.rule_summary()["coverage"].equals(extractor.rule_summary()["coverage"])


def test_offsets_saved_with_a_point_are_read(tmp_path):
    sentences, truth = corpus(30)
    sentences.astype({"head_end": float}).to_csv(tmp_path / "sentences.csv", index=False)
    assert extract_relations(tmp_path / "sentences.csv", labels=truth).to_numpy().tolist() == related(truth)


def test_answers_alone_find_several_relations():
    sentences, truth = corpus()
    assert extract_relations(sentences, budget=40, ask=RelationOracle(truth)).to_numpy().tolist() == related(truth)


def test_a_written_rule_votes_and_a_label_overrules_it():
    sentences, truth = corpus(30)
    wed = lfkit.rule(1, name="wed")(lambda item: item["middle"].contains(" married "))
    first, *others = truth.query("label == 'spouse'")["id"]
    found = extract_relations(sentences, rules=wed, labels=pd.DataFrame({"id": [first], "label": ["Other"]}))
    assert found["id"].tolist() == others


def test_no_sentences_give_no_relations():
    sentences, truth = corpus(5)
    assert extract_relations(sentences[:0], seeds=truth).shape == (0, 2)


def test_mistakes_are_named():
    sentences, truth = corpus(5)
    with pytest.raises(InputError, match="not inside sentence 's0'"):
        extract_relations(sentences.assign(tail_end=99), seeds=truth)
    with pytest.raises(InputError, match="the id 'x'"):
        extract_relations(sentences, labels=pd.DataFrame({"id": ["x"], "label": ["spouse"]}))
    with pytest.raises(InputError, match="nothing to learn"):
        extract_relations(sentences)


def test_a_labeling_function_reads_every_column_as_an_attribute():
    sentences, truth = corpus(10)
    first = lfkit.labeling_function("first")(lambda x: 1 if x.head_text == "Zoë0" and x.middle.strip() else -1)
    extractor = RelationExtractor(first).fit(sentences)
    assert extractor.relations_["id"].tolist() == [truth["id"][0]]
    assert not set(extractor.learner_.task_.items.columns) & set(dir(pd.Series))


@pytest.mark.parametrize("labels", [[True, False], ["yes", "No"], [1, -1]])
def test_a_negative_or_unknown_label_is_no_relation(labels):
    found = extract_relations(corpus(2)[0], labels=pd.DataFrame({"id": ["s0", "s1"], "label": labels}))
    assert found["id"].tolist() == ["s0"]


def test_other_is_refused_as_the_name_of_a_relation():
    with pytest.raises(InputError, match="'Other' stands for no relation"):
        RelationExtractor(relations=["spouse", "Other"]).fit(corpus(2)[0])


def test_entities_are_paired_within_sentences():
    text, names = "😀 Zoë met Dr. Ann in Ely. Tom left. Yahoo! Inc hired Bob", "Zoë,Ann,Ely,Tom,Yahoo! Inc,Bob"
    texts = pd.DataFrame({"text": [text]})
    spans = pd.DataFrame([(0, text.index(name), text.index(name) + len(name), "x") for name in names.split(",")])
    spans.columns = ["id", "start", "end", "type"]
    pairs = [(row[1][row[2] : row[3]], row[1][row[4] : row[5]]) for row in pair_entities(texts, spans).to_numpy()]
    assert pairs == [("Zoë", "Ann"), ("Zoë", "Ely"), ("Ann", "Ely"), ("Yahoo! Inc", "Bob")]
    with pytest.raises(InputError, match="not inside a text"):
        pair_entities(texts, spans.assign(end=99))


def test_written_rules_do_not_stop_the_answers_from_teaching_other_wordings():
    @lfkit.rule(1)
    def buys(item):
        return item["middle"].contains("acquired|took over", regex=True)

    @lfkit.rule(2)
    def works(item):
        return item["middle"].contains("works for|hired by|has joined", regex=True)

    news = lfkit.datasets.news(600, random_state=2)
    truth = news.relations.query("label != 'none'")
    extractor = RelationExtractor([buys, works], relations=["acquired", "works_for", "based_in"]).fit(news.sentences)
    assert 50 < len(extractor.relations_) < 0.4 * len(truth)
    found = extractor.refine(100, RelationOracle(news.relations)).relations_
    assert len(found.merge(truth)) > 0.9 * max(len(truth), len(found))


def test_where_the_wording_says_nothing_a_common_relation_is_found_about_as_by_a_yes_to_all():
    rng = np.random.default_rng(0)
    middles = [" ".join(f"w{word}" for word in rng.integers(150, size=5)) for _ in range(600)]
    texts = pd.DataFrame({"id": range(600), "text": [f"Ann {middle} Bob" for middle in middles]})
    ends = texts["text"].str.len()
    sentences = texts.assign(head_start=0, head_end=3, tail_start=ends - 3, tail_end=ends)
    truth = texts[["id"]][rng.random(600) < 0.4].assign(label="causes")
    extractor = RelationExtractor(relations=["causes"]).fit(sentences)
    found = extractor.refine(60, RelationOracle(truth), strategy="uncertain").relations_
    assert 2 * len(found.merge(truth)) / (len(found) + len(truth)) > 2 * 0.4 / 1.4 - 0.03


def test_a_blank_label_says_nothing():
    spans = {"head_start": 0, "head_end": 3, "tail_start": 8, "tail_end": 11}
    sentences = pd.DataFrame({"text": ["Ann wed Bob", "Eve saw Tom"], **spans})
    seeds = pd.DataFrame({"head": ["Ann"], "tail": ["Bob"], "label": ["spouse"]})
    labels = pd.DataFrame({"id": [0, 1], "label": [None, "none"]})
    assert extract_relations(sentences, seeds=seeds, labels=labels).to_numpy().tolist() == [[0, "spouse"]]
