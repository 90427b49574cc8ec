import itertools
import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lfkit
from lfkit.crowd import Answer, Card, ItemQuestion, RuleQuestion
from lfkit.errors import InputError
from lfkit.extraction import EntityExtractor, EntityOracle, extract_entities
from lfkit.extraction.entities.overlaps import compete
from lfkit.rules.apply import apply_rules
from lfkit.rules.loading import load_rules

COLUMNS = ["id", "start", "end", "type"]
STEMS = ["".join(letters) for letters in itertools.product("bdglmnrt", "aou", "klrv")][:40]
NAMES = {"drug": [f"{stem}amycin" for stem in STEMS], "illness": [f"{stem}onitis" for stem in STEMS]}
FRAMES = {
    "drug": ["Doctors gave them {} in the morning.", "A dose of {} was enough for the patient."],
    "illness": ["The patient suffered from {} for a week.", "Signs of {} were found by the nurse."],
}


def texts_of(*texts):
    return pd.DataFrame({"text": list(texts)}, dtype=object)


def seeds_of(**names):
    return pd.DataFrame([(name, kind) for kind in names for name in names[kind]], columns=["name", "type"])


def spans(frame):
    return set(frame[COLUMNS].itertuples(index=False, name=None))


def names_in(texts, **options):
    found = extract_entities(texts_of(*texts), **options)
    return [(texts[row][start:end], kind) for row, start, end, kind in found.to_numpy()]


def f1(found, truth):
    return 2 * len(spans(found) & spans(truth)) / (len(found) + len(truth))


@pytest.fixture(scope="module")
def clinic():
    dice, texts, truth = random.Random(0), [], []
    for row in range(300):
        kind = dice.choice(sorted(NAMES))
        name, frame = dice.choice(NAMES[kind]), dice.choice(FRAMES[kind])
        texts.append(frame.format(name))
        truth.append((row, frame.index("{"), frame.index("{") + len(name), kind))
    seeds = seeds_of(**{kind: names[::4] for kind, names in NAMES.items()})
    return texts_of(*texts), seeds, pd.DataFrame(truth, columns=COLUMNS)


def test_names_outside_the_seeds_are_found_and_typed(clinic):
    texts, seeds, truth = clinic
    assert f1(extract_entities(texts, seeds=seeds), truth) > 0.9  # the seeds are a quarter of the names


@pytest.mark.slow
def test_a_type_is_one_however_it_is_typed():
    seeds = pd.DataFrame({"name": ["Oslo", "Lima", "Rome", "Bern"], "type": ["city", "city", "City", "city "]})
    found = extract_entities(pd.DataFrame({"text": ["We saw Oslo, Lima, Rome and Bern."]}), seeds=seeds)
    assert found["type"].tolist() == ["city"] * 4


def test_answers_alone_teach_the_types(clinic):
    texts, _, truth = clinic
    assert f1(extract_entities(texts, budget=40, ask=EntityOracle(truth)), truth) > 0.9


@pytest.mark.slow
def test_labelled_texts_stand_and_teach(clinic):
    texts, _, truth = clinic
    labels = truth[:30].copy()
    labels.loc[0, "end"] -= 2
    found = extract_entities(texts, labels=labels)
    assert spans(found[found["id"] < 30]) == spans(labels)
    assert f1(found, truth) > 0.9


def test_exported_rules_load_back_with_equal_votes(clinic, tmp_path):
    texts, _, _ = clinic
    extractor = EntityExtractor().fit(texts, seeds=seeds_of(**{'the "drug"\\': NAMES["drug"], "ill": ["fever"]}))
    extractor.export_rules(tmp_path / "rules.py")
    learner, loaded = extractor.learner_, load_rules(tmp_path / "rules.py")
    assert [rule.name for rule in loaded] == [rule.name for rule in learner.rules_]
    assert any("previous" in rule.name for rule in loaded)
    assert (apply_rules(loaded, learner.task_.items, 3).dense() == learner.evidence_.votes.dense()).all()


@pytest.mark.parametrize(
    ("text", "seed", "name"),
    [
        ("😀 we\r\n were in  ZÜRICH.", "Zurich", "ZÜRICH"),
        ("in Zu\u0308rich", "Zürich", "Zu\u0308rich"),
        ("我住在北京。", "北京", "北京"),
        ("it is Parkinson’s disease", "Parkinson's disease", "Parkinson’s disease"),
        ("it is within 20 miles", "within 5 miles", "within 20 miles"),
        ("with two tacos", "taco", "tacos"),
        ("it is C++", "C++", "C++"),
    ],
)
def test_offsets_are_exact_however_a_seed_is_spelled(text, seed, name):
    assert (name, "thing") in names_in([text], seeds=seeds_of(thing=[seed]))


def test_the_longest_seed_wins():
    seeds = seeds_of(city=["York", "New York"], paper=["New York Times"])
    assert names_in(["in the New York Times", "in York"], seeds=seeds) == [
        ("New York Times", "paper"),
        ("York", "city"),
    ]


def test_an_abbreviation_has_the_type_of_its_long_form():
    found = names_in(["It was heart failure (HF). With HF or not."], seeds=seeds_of(illness=["heart failure"]))
    assert [name for name, _ in found] == ["heart failure", "HF", "HF"]


def test_a_proper_name_needs_its_capital():
    assert names_in(["It was by Bush.", "It is a bush."], seeds=seeds_of(person=["Bush"])) == [("Bush", "person")]


def test_lists_name_a_type():
    texts = ["We sell cameras, including Canon 40D.", "It is for Nikon D80 and other cameras.", "It is a Leica."]
    assert names_in(texts, seeds=seeds_of(camera=["Leica"])) == [
        (n, "camera") for n in ("Canon 40D", "Nikon D80", "Leica")
    ]


def test_users_rules_of_both_kinds_vote_and_are_explained():
    code = lfkit.rule(2, name="code")(lambda item: item["mention"].contains(r"^AB-\d+$", regex=True))
    quoted = lfkit.labeling_function("quoted")(lambda x: 0 if x.text.startswith("not") else -1)
    extractor = EntityExtractor([code, quoted], types=["city", "code"])
    extractor.fit(texts_of("see AB-12 in Oslo", "not Oslo"), seeds=seeds_of(city=["Oslo"]))
    assert spans(extractor.entities_) == {(0, 4, 9, "code"), (0, 13, 17, "city")}
    assert [rule.name for rule in extractor.explain(0, 4, 9).rules] == ["code"]


def test_a_corrected_span_stands_even_if_it_was_no_candidate():
    truth = pd.DataFrame([(0, 4, 23, "film")], columns=COLUMNS)
    found = extract_entities(texts_of("see Oh, Mr Porter, Sir! now"), budget=2, ask=EntityOracle(truth))
    assert spans(found) == spans(truth)


def test_the_oracle_corrects_an_item_but_refuses_a_rule_with_wrong_offsets():
    oracle = EntityOracle(pd.DataFrame([("t", 0, 8, "city")], columns=COLUMNS))
    exact, part, outside = (
        ItemQuestion("?", Card(("t", str(a), str(b)), (), (("text", a, b),)), ("none", "city"), "span")
        for a, b in [(0, 8), (4, 8), (8, 12)]
    )
    rules = [RuleQuestion("rule", "", "city", (example,)) for example in (exact, part)]
    answers = [(answer.choice, answer.correction) for answer in oracle.ask([exact, part, outside, *rules])]
    assert answers == [("city", None), ("city", "0:8"), ("none", None), ("yes", None), ("no", None)]


@pytest.mark.parametrize("texts", [[], [None], ["", " "], ["the"], ["..."]])
def test_texts_without_names_give_an_empty_result(texts):
    oracle = EntityOracle(pd.DataFrame(columns=COLUMNS))
    found = extract_entities(texts_of(*texts), seeds=seeds_of(city=["Oslo"]), budget=2, ask=oracle)
    assert (list(found.columns), len(found)) == (COLUMNS, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "nothing to learn"),
        ({"budget": 3}, "0 types"),
        ({"seeds": pd.DataFrame({"name": ["Oslo"]})}, "no column 'type'"),
        ({"seeds": pd.DataFrame({"name": ["Oslo"], "type": [None]})}, "'Oslo' has no type"),
        ({"seeds": seeds_of(city=["o " * 200])}, "over 200 characters"),
        ({"seeds": seeds_of(city=["Oslo"]), "types": ["town"]}, "'city' is not among"),
        ({"labels": pd.DataFrame([(0, 2, 99, "city")], columns=COLUMNS)}, "not inside a text"),
        ({"labels": pd.DataFrame([(0, "x", 3, "city")], columns=COLUMNS)}, "a start from 0"),
        ({"labels": pd.DataFrame([(0, 3, 7, "city"), (0, 0, 4, "city")], columns=COLUMNS)}, "overlap"),
        ({"labels": pd.DataFrame([(0, 3, 7, "city"), (0, 3, 7, "town")], columns=COLUMNS)}, "overlap"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        extract_entities(texts_of("in Oslo"), **options)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(st.text("ab A1-(')\n\r\t.é北😀\u0301¶", max_size=25), min_size=1, max_size=4))
def test_names_are_disjoint_and_have_no_space_at_either_end(texts):
    found = extract_entities(texts_of(*texts), seeds=seeds_of(one=["a", "a b", "-"], two=["A1", "北"]))
    rows = found.to_numpy().tolist()
    assert all(0 < len(texts[row][start:end].strip()) == end - start for row, start, end, _ in rows)
    assert all(one[0] < other[0] or one[2] <= other[1] for one, other in itertools.pairwise(rows))


def test_competition_equals_the_sum_over_all_choices_of_disjoint_spans():
    places = [(0, 0), (0, 1), (1, 1), (1, 2), (2, 2), (5, 5)]
    chances = np.array([0.1, 0.2, 0.1, 0.9, 0.3, 0.6])
    choices = np.array(list(itertools.product([False, True], repeat=len(places))))
    covers = np.array([[first <= token <= last for token in range(6)] for first, last in places], int)
    weights = np.where(choices, chances, 1 - chances).prod(axis=1) * ((choices @ covers).max(axis=1) <= 1)
    result = compete(np.column_stack([1 - chances, chances]), *np.array(places).T.copy())
    assert result[:, 1] == pytest.approx(weights @ choices / weights.sum())


def test_an_exported_pattern_only_votes_unless_nothing_else_is_known(tmp_path):
    cities = ["Oslo", "Lima", "Rome", "Bern"]
    texts = texts_of(*(f"She was in {name} again." for name in cities), *["It was in May and in June."] * 2)
    extractor = EntityExtractor().fit(texts, seeds=seeds_of(city=cities))
    extractor.export_rules(rules := tmp_path / "rules.py")
    again = EntityExtractor(rules).fit(texts, seeds=seeds_of(city=cities))
    assert again.learner_.probabilities_ == pytest.approx(extractor.learner_.probabilities_)
    with pytest.warns(lfkit.errors.LfkitWarning, match="never fire"):
        assert names_in(["She was in Graz again."], rules=rules, types=["city"]) == [("Graz", "city")]


def test_a_labeling_function_reads_every_column_as_an_attribute():
    town = lfkit.labeling_function("town")(
        lambda x: 1 if (x.mention, x.word_shape, x.closing) == ("Ely", "Xx", "ely") else -1
    )
    extractor = EntityExtractor(town, types=["city"]).fit(texts_of("in Ely"))
    assert spans(extractor.entities_) == {(0, 3, 6, "city")}
    assert not set(extractor.learner_.task_.items.columns) & set(dir(pd.Series))


@pytest.mark.parametrize("span", ["0:99", "5:2", "Oslo"])
def test_a_correction_must_be_a_span_of_the_text(span):
    with pytest.raises(InputError, match="no span of text"):
        names_in(["in Oslo"], types=["city"], budget=1, ask=lambda question: Answer(question.key, "city", span))
