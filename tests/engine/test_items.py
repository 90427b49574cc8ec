import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import lfkit
from lfkit.cli import main
from lfkit.engine.combining import Combiner, LabelOracle, combine
from lfkit.rules.keywords import KeywordRule

TOPICS = {
    "food": "soup bread cheese salad onion pepper butter noodle",
    "sport": "goal referee stadium coach league tackle penalty striker",
}
FILLERS = "the a of today really new some about with good"
KEYWORDS = {"soup": "food", "bread": "food", "salad": "food", "goal": "sport", "coach": "sport", "league": "sport"}


def corpus(size=240, seed=0):
    """Return the items, the votes and the truth. A tenth of the texts have a stray keyword of the other topic."""
    rng = np.random.default_rng(seed)
    truth = pd.DataFrame({"item": [f"t{seed}-{at}" for at in range(size)], "label": rng.choice(list(TOPICS), size)})
    texts = []
    for label in truth["label"]:
        stray = [word for word in KEYWORDS if KEYWORDS[word] != label]
        words = [*rng.choice(TOPICS[label].split(), 3), *rng.choice(FILLERS.split(), 3)]
        texts.append(" ".join(rng.permutation([*words, *rng.choice(stray, int(rng.random() < 0.1))])))
    items = truth[["item"]].assign(text=texts)
    votes = [(item, word, KEYWORDS[word]) for item, text in items.to_numpy() for word in KEYWORDS if word in text]
    return items, pd.DataFrame(votes, columns=["item", "source", "label"]), truth


def accuracy(result, truth):
    return len(result.merge(truth)) / len(truth)


ITEMS, VOTES, TRUTH = corpus()
UNANIMOUS = VOTES[VOTES.groupby("item")["label"].transform("nunique") == 1][["item", "label"]].drop_duplicates()
RULES = [KeywordRule("text", word, list(TOPICS).index(label)) for word, label in KEYWORDS.items()]


@pytest.fixture(scope="module")
def combiner():
    return Combiner().fit(VOTES, items=ITEMS)


def test_items_without_votes_get_their_label_and_wrong_votes_are_mended(combiner):
    assert combiner.labels_["item"].tolist() == ITEMS["item"].tolist()
    assert accuracy(combiner.labels_, TRUTH[~TRUTH["item"].isin(VOTES["item"])]) > 0.95
    misled = TRUTH[TRUTH["item"].isin(VOTES["item"]) & ~TRUTH["item"].isin(VOTES.merge(TRUTH)["item"])]
    assert len(misled) >= 5
    assert accuracy(combiner.labels_, misled) > 0.5


def test_the_order_of_the_rows_changes_nothing(combiner):
    pd.testing.assert_frame_equal(
        combine(VOTES[::-1], items=ITEMS[::-1])[::-1].reset_index(drop=True), combiner.labels_
    )


@pytest.mark.parametrize("refit", [False, True])
@pytest.mark.filterwarnings("ignore:the model in")
def test_a_saved_combiner_labels_new_text(combiner, tmp_path, refit):
    items, votes, truth = corpus(60, seed=1)
    lfkit.save(combiner, tmp_path)
    (fitted_part,) = tmp_path.glob("fitted-*")
    if refit:
        fitted_part.unlink()
    loaded = lfkit.load(tmp_path)
    pd.testing.assert_frame_equal(loaded.predict(votes, items=items), combiner.predict(votes, items=items))
    assert accuracy(loaded.predict(items=items), truth) > 0.9
    assert loaded.predict(items=items[:0]).empty
    assert loaded.explain(VOTES["item"][0]).rules[0].name in KEYWORDS


def test_text_that_says_nothing_leaves_the_votes_standing():
    noise = ITEMS.assign(text=np.random.default_rng(1).permutation(ITEMS["text"]))
    assert accuracy(combine(VOTES, items=noise), UNANIMOUS) == 1


def test_an_item_with_a_blank_text_keeps_the_label_of_its_votes():
    items = ITEMS.assign(text=ITEMS["text"].where(ITEMS.index % 3 > 0))
    blank = items["item"][items["text"].isna()]
    assert accuracy(combine(VOTES, items=items), UNANIMOUS[UNANIMOUS["item"].isin(blank)]) == 1


def test_text_without_spaces_is_read_by_its_letters():
    letters = {word: chr(0x4E00 + at) for at, word in enumerate(sorted(set(" ".join(ITEMS["text"]).split())))}
    texts = ["".join(map(letters.get, text.split())) for text in ITEMS["text"]]
    assert accuracy(combine(VOTES, items=ITEMS.assign(text=texts)), TRUTH) > 0.97


def test_a_rule_may_not_take_the_name_of_a_source():
    with pytest.raises(lfkit.InputError, match="both called 'text has soup'"):
        Combiner(rules=RULES).fit(VOTES.replace({"source": {"goal": "text has soup"}}), items=ITEMS)


def test_numbers_and_categories_are_features_too():
    rng, is_food = np.random.default_rng(1), TRUTH["label"] == "food"
    weight = (np.where(is_food, 5, 9) + rng.normal(size=len(TRUTH))).round(2).astype(str)
    for column in (weight, np.where(is_food, "kitchen", "field")):
        assert accuracy(combine(VOTES, items=TRUTH[["item"]].assign(column=column)), TRUTH) > 0.93


def test_a_learner_reads_running_text_but_never_a_column_of_labels(tmp_path):
    frame, (new, _, truth) = ITEMS.merge(TRUTH), corpus(60, seed=1)
    learner = lfkit.RuleLearner(RULES, classes=list(TOPICS)).fit(frame)
    assert np.mean(np.array(learner.classes_)[learner.predict(new[["text"]])] == truth["label"]) > 0.95
    assert list(lfkit.RuleLearner(RULES).fit(frame, features=[]).beliefs_) == ["label model"]
    lfkit.save(learner, tmp_path)
    assert np.array_equal(lfkit.load(tmp_path).predict_proba(new), learner.predict_proba(new))


def test_suggested_rules_are_new_right_and_can_be_passed_back(combiner, tmp_path):
    suggested = combiner.suggest_rules()
    assert len(suggested) >= 4
    for name, label in suggested["label"].items():
        assert set(name.removeprefix("text has ").split()) & set(TOPICS[label].split())
    combiner.export_rules(tmp_path / "rules.py")
    summary = Combiner(rules=tmp_path / "rules.py").fit(VOTES, items=ITEMS).rule_summary()
    pd.testing.assert_frame_equal(summary.loc[suggested.index, ["label", "coverage"]], suggested[["label", "coverage"]])


@pytest.mark.slow
def test_known_labels_stand_and_may_add_a_class():
    labels = pd.DataFrame({"item": ITEMS["item"][:2], "label": ["other", "food"]})
    assert Combiner().fit(VOTES, items=ITEMS, labels=labels).labels_["label"][:2].tolist() == ["other", "food"]


def test_answers_decide_what_the_votes_and_text_cannot():
    blank, oracle = ITEMS[:40].assign(text="x"), LabelOracle(TRUTH)
    votes = VOTES[VOTES["item"].isin(blank["item"])]
    silent = TRUTH[:40][~blank["item"].isin(votes["item"])]
    assert accuracy(combine(votes, items=blank), silent) < 0.8
    assert accuracy(Combiner().fit(votes, items=blank).refine(40, oracle, strategy="uncertain").labels_, silent) == 1


@pytest.mark.parametrize(
    ("items", "message"),
    [
        (ITEMS[["item"]], "only ids"),
        (ITEMS[["text"]], "item"),
        (ITEMS[100:], "not among the items"),
        (pd.concat([ITEMS, ITEMS[:1]]), "repeated"),
    ],
)
def test_mistaken_items_are_refused(items, message):
    with pytest.raises(lfkit.InputError, match=message):
        combine(VOTES, items=items)


def test_what_needs_items_says_so(combiner):
    for attempt in (
        lambda: combiner.predict(VOTES),
        lambda: combine(VOTES, encoder="any"),
        lambda: Combiner().fit(VOTES).refine(5, LabelOracle(TRUTH)),
    ):
        with pytest.raises(lfkit.InputError, match="items"):
            attempt()


@pytest.mark.slow
def test_the_command_asks_reports_saves_and_applies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    new, _, new_truth = corpus(60, seed=1)
    for name, table in {"items": ITEMS, "votes": VOTES, "truth": TRUTH, "new": new}.items():
        table.to_csv(f"{name}.csv", index=False)
    fit = "votes.csv --items items.csv --budget 20 --oracle truth.csv --report page.html --save model --out out.csv"
    for arguments, truth in [(fit, TRUTH), ("--model model --items new.csv --out out.csv", new_truth)]:
        done = CliRunner().invoke(main, ["combine", *arguments.split()])
        assert done.exit_code == 0, done.output
        assert accuracy(pd.read_csv("out.csv"), truth) > 0.9
