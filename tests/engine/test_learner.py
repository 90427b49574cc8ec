import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import LinearSVC

import lfkit
from lfkit import InputError, RuleLearner
from lfkit.crowd import Answer, Card, ItemQuestion, RuleQuestion
from lfkit.engine.combining import combine
from lfkit.engine.interview import simulated_person
from lfkit.engine.task import Task
from lfkit.learning.aggregators import WeightedMajority
from lfkit.rules.items import Items

high = lfkit.rule(1, name="high")(lambda item: item["a"] > 0.5)
low = lfkit.rule(0, name="low")(lambda item: item["a"] < -0.5)
COLUMNS = ["a", "b"]


def points(size=600, seed=0):
    frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(size, 2)), columns=COLUMNS)
    return frame, (frame.a + frame.b > 0).to_numpy(int)


def person(truth, error=0.0):
    return simulated_person({(str(row),): str(label) for row, label in enumerate(truth)}, error=error)


def fitted(frame, **options):
    return RuleLearner([high, low], **options).fit(frame, features=COLUMNS)


class Rivals(Task):
    """At most one of the items is right, and a correction names another."""

    classes = ("no", "yes")
    feature_names = ("a",)

    def __init__(self, values):
        self.hold(list(values))

    def hold(self, values):
        self.values, self.features = values, np.array(values, float).reshape(-1, 1)
        self.items = Items({"a": self.features[:, 0]}, len(values))

    def question(self, item):
        return ItemQuestion("Right?", Card((str(self.values[item]),), ()), corrects="value")

    def find(self, key):
        return self.values.index(int(key[0])) if int(key[0]) in self.values else None

    def constrain(self, belief):
        odds = belief[:, 1] / np.maximum(belief[:, 0], 1e-9)
        return np.column_stack([1 - odds / (1 + odds.sum()), odds / (1 + odds.sum())])

    def absorb(self, answers):
        new = sorted({int(answer.correction) for answer in answers if answer.correction} - set(self.values))
        self.hold(self.values + new)
        return bool(new)

    def interpret(self, answer):
        return super().interpret(answer) + ([(self.find((answer.correction,)), 1)] if answer.correction else [])


def test_labels_beat_hard_rules_which_beat_answers():
    hard = lfkit.rule(0, name="never", hard=True)(lambda item: item["a"] > 1)
    frame = pd.DataFrame({"a": [2.0, 3.0, 0.7, -1.0]})
    learner = RuleLearner([high, low, hard]).fit(frame, [1, None, None, None]).refine(9, lambda question: "1")
    assert learner.probabilities_[:2, 1].tolist() == [1, 0]
    assert [learner.explain(item).settled_by for item in (0, 1)] == ["a known label", "the hard rule 'never'"]
    assert learner.predict_proba(pd.DataFrame({"a": [5.0]})).tolist() == [[1, 0]]


def test_conflicting_hard_rules_are_named_unless_a_label_settles_them():
    rules = [lfkit.rule(label, name=f"r{label}", hard=True)(lambda item: item["a"] > 0) for label in (0, 1)]
    frame = pd.DataFrame({"id": ["x", "y"], "a": [-1, 1]})
    with pytest.raises(InputError, match=r"\(y\): 'r0' says 0, 'r1' says 1"):
        RuleLearner(rules).fit(frame)
    assert RuleLearner(rules).fit(frame, [-1, 0]).probabilities_[1, 0] == 1


def test_a_hard_vote_makes_rivals_lose():
    hard = lfkit.rule(1, name="third", hard=True)(lambda item: item["a"] > 2)
    learner = RuleLearner([high, hard]).fit(Rivals([1, 2, 3]))
    assert learner.probabilities_[:, 1] == pytest.approx([0, 0, 1], abs=1e-3)
    assert learner.explain(0, Rivals([7])).settled_by == "the hard rule 'third'"


def test_a_correction_adds_an_item_also_on_resuming(tmp_path):
    log = tmp_path / "answers.db"
    first = RuleLearner().fit(Rivals([1, 2])).refine(1, lambda asked: Answer(asked.key, "no", "9"), answers=log)
    resumed = RuleLearner().fit(Rivals([1, 2])).refine(1, pytest.fail, answers=log)
    assert first.predictions_.tolist() == resumed.predictions_.tolist() == [0, 0, 1]


@pytest.mark.parametrize("error", [0, 0.1])
def test_answers_teach_what_the_rules_miss(error):
    (frame, truth), (new, new_truth) = points(), points(seed=1)
    learner = fitted(frame)
    before = (learner.predict(new) == new_truth).mean()
    learner.refine(100, person(truth, error))
    assert len(learner.answers_) <= 100
    assert (learner.predict(new) == new_truth).mean() > before + 0.1


def test_a_log_gives_the_same_result_and_nothing_is_asked_again(tmp_path):
    frame, truth = points()
    first = fitted(frame).refine(40, person(truth), answers=tmp_path / "log.db", strategy="uncertain")
    again = fitted(frame).refine(40, person(1 - truth), answers=tmp_path / "log.db", strategy="uncertain")
    assert again.probabilities_ == pytest.approx(first.probabilities_)


def test_a_second_call_keeps_the_answers_of_the_first():
    frame, truth = points()
    learner = fitted(frame).refine(10, person(truth), strategy="random")
    first = learner.answers_
    assert learner.refine(15, person(truth), strategy="random").answers_[:10] == first
    assert len(learner.answers_) == 15


def test_asking_stops_when_nothing_is_in_doubt_and_a_slip_flips_nothing():
    truth = np.arange(400) % 2
    votes = np.column_stack([truth] * 3)
    learner = (
        RuleLearner(aggregator=WeightedMajority([0.9] * 3))
        .fit(votes)
        .refine(300, person(truth ^ (np.arange(400) % 11 == 0)))
    )
    assert len(learner.answers_) < 100
    assert any(answer.choice != str(truth[int(answer.key[1])]) for answer in learner.answers_)
    assert (learner.predictions_ == truth).all()


def test_the_game_prunes_a_rule_that_people_reject():
    frame, _ = points()
    truth, shown = np.zeros(len(frame), int), []
    oracle = person(truth)

    def ask(question):
        shown.extend([question] if isinstance(question, RuleQuestion) else [])
        return next(oracle.ask([question])).choice

    summary = RuleLearner([high, low]).fit(frame).refine(20, ask, strategy="crowdgame").rule_summary()
    assert {len(question.examples) for question in shown} == {10}
    assert summary["voting"].to_dict() == {"high": False, "low": True}


def test_mined_rules_are_exported_and_vote_the_same(tmp_path):
    frame, truth = points()
    learner = RuleLearner([high, low]).fit(frame, np.where(np.arange(600) < 200, truth, -1), features=COLUMNS)
    mined = learner.rule_summary().query("origin == 'mined'")
    learner.export_rules(tmp_path / "rules.py")
    again = RuleLearner(tmp_path / "rules.py").fit(frame).rule_summary()
    assert len(mined) and mined["confidence"].min() > 0.85
    assert again["coverage"].to_dict() == mined["coverage"].to_dict()


def test_any_end_model_labels_rows_without_votes():
    frame, _ = points()
    model = LinearSVC()
    assert fitted(frame, end_model=model).predict(pd.DataFrame({"a": [0.4, -0.4], "b": 0.0})).tolist() == [1, 0]
    assert not hasattr(model, "coef_")


@pytest.mark.parametrize("strategy", ["default", "crowdgame", "uncertain", "random"])
@pytest.mark.parametrize("size", [0, 3])
def test_little_or_nothing_to_learn_from(size, strategy):
    learner = (
        RuleLearner(mine=True).fit(points(size)[0], [1, -1, -1][:size]).refine(5, lambda q: "1", strategy=strategy)
    )
    assert learner.probabilities_.shape == (size, 2)
    assert learner.predictions_[:1].tolist() == [1][:size]
    assert learner.rule_summary().empty


def test_an_explanation_reads_well():
    text = str(fitted(pd.DataFrame({"a": [2, -2, 1, -1], "b": 0}), classes=["ham", "spam"]).explain(0))
    assert text.startswith("0: spam, settled by the models\nProbability of spam: 0.")
    assert "after the end model" in text and text.endswith("high: spam")


def test_without_answers_nothing_heavy_is_imported():
    code = (
        "import sys, lfkit; lfkit.RuleLearner().fit([[0], [1]]); print({'torch', 'gensim', 'flask'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_combine_keeps_spellings_and_order_and_refuses_double_votes():
    rows = [(item, source, label) for item, label in [("007", "Dog"), ("001", "cat")] for source in "xyz"]
    votes = pd.DataFrame([("9", "x", None), *rows], columns=["item", "source", "label"])
    combined = combine(votes)
    assert combined["item"].tolist() == ["9", "007", "001"]
    assert combined["label"].tolist()[1:] == ["Dog", "cat"]
    assert combine(votes[:0]).empty
    with pytest.raises(InputError, match="two different labels"):
        combine(votes.replace("001", "007"))


def test_a_crowd_platform_gets_the_whole_budget_in_one_batch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fitted(points()[0]).refine(35, "csv", strategy="uncertain")
    assert [len(pd.read_csv(batch)) for batch in tmp_path.rglob("*.csv")] == [35]


def test_numbers_that_are_not_positions_cannot_name_classes():
    with pytest.raises(InputError, match="name the classes by text"):
        RuleLearner(classes=[1, 2]).fit([[0], [1]], [1, 1])


def test_a_frame_of_votes_is_not_taken_for_items_without_evidence():
    with pytest.raises(lfkit.InputError, match="needs rules or features"):
        lfkit.RuleLearner().fit(pd.DataFrame([[1, 1], [0, -1]]))
