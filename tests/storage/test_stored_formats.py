"""Models stored by another process, in each released format, still open whole and take new data."""

import io
import json
import shutil
import warnings
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import lfkit
from lfkit.cli import main

FOLDERS = {number: Path(__file__).with_name(f"format_{number}") for number in (1, 2)}
RECORDED = {number: json.loads((folder / "results.json").read_text()) for number, folder in FOLDERS.items()}
COMMANDS = ["match", "dedupe", "link", "discover", "entities", "relations", "align", "repair", "combine"]
SLOW = ["match", "large"]

pytestmark = pytest.mark.filterwarnings("ignore:the model in .* is fitted again")


def each(*names):
    """Run a test on these models, or on all, in each format that has them."""
    stored = [(number, name) for number in FOLDERS for name in RECORDED[number] if name in names or not names]
    cases = [pytest.param(one, id=f"{one[1]}-{one[0]}", marks=[pytest.mark.slow] * (one[1] in SLOW)) for one in stored]
    return pytest.mark.parametrize("recorded", cases, indirect=True)


@pytest.fixture
def recorded(request, tmp_path, monkeypatch):
    """Unpack a model in the working folder, and return its name, results and answers."""
    number, name = request.param
    monkeypatch.chdir(tmp_path)
    shutil.unpack_archive(FOLDERS[number] / f"{name}.zip")
    return RECORDED[number][name] | {"name": name}


def load():
    return lfkit.load("model", "rules.py" if "same model" in Path("model/model.json").read_text() else None)


def assert_as_recorded(fitted, recorded):
    for attribute, expected in recorded["results"].items():
        assert pd.DataFrame(getattr(fitted, attribute)).to_csv(lineterminator="\n") == expected


def answers_of(fitted):
    steps = [fitted.clustering_, fitted.detection_] if hasattr(fitted, "clustering_") else [fitted]
    answers = [answer for step in steps for answer in getattr(getattr(step, "learner_", step), "answers_", [])]
    return [[*answer.key, answer.choice, answer.correction] for answer in answers]


@each()
def test_a_stored_model_has_its_results_without_a_refit(recorded):
    with warnings.catch_warnings(action="error"):
        assert_as_recorded(load(), recorded)


@pytest.mark.slow
@each()
def test_a_stored_model_keeps_its_results_and_answers_through_a_refit_and_another_save(recorded):
    fitted = load()
    with pytest.warns(lfkit.LfkitWarning) as warned:
        assert len(fitted.rule_summary()) and len(fitted.rule_summary())
    assert sum("fitted again" in str(one.message) for one in warned) == 1
    assert_as_recorded(fitted, recorded)
    lfkit.save(fitted, "model")
    assert not list(Path("model").glob("*.npz"))
    again = lfkit.load("model", getattr(fitted, "rules", None))
    assert_as_recorded(again, recorded)
    assert answers_of(again) == recorded["answers"]


@each(*COMMANDS)
def test_a_stored_model_decides_new_data_much_as_it_did(recorded):
    done = CliRunner().invoke(main, Path("command.txt").read_text().split(), catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    found, expected = (pd.read_csv(text) for text in (io.StringIO(done.stdout), "expected.csv"))
    assert list(found) == list(expected)
    found, expected = (
        {*frame.drop(columns=["probability", "score"], errors="ignore").fillna("").itertuples(index=False)}
        for frame in (found, expected)
    )
    assert len(found & expected) >= 0.7 * max(len(found), len(expected)) > 0


@each("learner")
def test_a_stored_learner_decides_new_rows_as_it_did(recorded):
    learner, fruit = load(), pd.read_csv("a.csv")
    sure = fruit[(fruit["expected"] - 0.5).abs() > 0.2]
    assert learner.predict(sure).tolist() == (sure["expected"] > 0.5).tolist() != []


@each("dedupe", "large", "updated")
def test_stored_clusters_stay_whole_under_their_numbers_when_records_are_added(recorded):
    matcher = load()
    before, records = matcher.clusters_, matcher.result(keep_columns=True).drop(columns="cluster")
    stranger = lfkit.datasets.people(9, random_state=5)[0][:1].reindex(columns=list(records))
    lone = before.drop_duplicates("cluster", keep=False)[:1]
    after = matcher.update(pd.concat([records.loc[lone.index], stranger]).assign(id=["twin", "stranger"])).clusters_
    pd.testing.assert_frame_equal(after[:-2], before)
    # In "updated", a label has retired the highest number.
    assert after["cluster"][-2:].tolist() == [
        *lone["cluster"],
        before["cluster"].max() + 1 + (recorded["name"] == "updated"),
    ]


@each("labelled")
def test_stored_labels_and_settings_still_hold(recorded):
    matcher = load()
    assert (matcher.kinds, matcher.ignore, matcher.threshold) == ({"modelno": "code"}, ["price"], 0.6)
    before = matcher.matches_
    after = matcher.update(lfkit.datasets.products(5, random_state=3)[0][:1].drop(columns="id")).matches_
    pd.testing.assert_frame_equal(after[["left_id", "right_id"]], before[["left_id", "right_id"]])
    assert [matcher.explain(*pair).label for pair in [(0, 0), (1, 2)]] == ["non-match", "match"]


@pytest.mark.slow
@each("logged")
def test_answers_from_a_lost_log_count_and_are_not_asked_again(recorded):
    matcher, answers = load(), recorded["answers"]
    heard = matcher.refine(len(answers), pytest.fail).learner_.state_.heard
    assert len(heard.on_rules) == sum(answer[0] == "rule" for answer in answers) > 0
    assert len(heard.on_items) == sum(answer[0] == "item" for answer in answers) > 0


@each("dependencies")
def test_a_repairer_needs_neither_its_files_nor_its_rules(recorded):
    repairer = load()
    new = pd.DataFrame({"zip": [2139, 2108], "city": ["Salem", "Bostn"]})
    assert repairer.predict(new)["city"].tolist() == ["Cambridge", "Boston"]
    assert repairer.fds == "fds.csv"


@each("repair")
def test_a_repaired_file_is_written_as_it_was_stored(recorded):
    repairer = load()
    stored = repairer.table_.to_csv(index=False, lineterminator="\n")
    assert repairer.csv_bytes().decode() == stored


@each("matrix")
def test_an_end_model_and_an_aggregator_keep_their_arguments(recorded):
    learner = load()
    assert (learner.end_model.n_estimators, learner.end_model.max_depth) == (2, 2)
    assert learner.aggregator.class_balance == [0.4, 0.6]
    assert learner.classes_ == ["pear", "apple"]
