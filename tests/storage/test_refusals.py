import errno
import hashlib
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsClassifier

import lfkit
from lfkit import InputError, LfkitWarning


@pytest.fixture
def folder(learner, tmp_path):
    lfkit.save(learner, tmp_path / "model")
    return tmp_path / "model"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def edit(folder, change):
    manifest = json.loads((folder / "model.json").read_text())
    change(manifest)
    (folder / "model.json").write_text(json.dumps(manifest))


def test_missing_rules_are_named(learner, folder):
    with pytest.raises(InputError, match="written rules 'heavy', 'pale';"):
        lfkit.load(folder)
    with pytest.raises(InputError, match="written rules 'pale';"):
        lfkit.load(folder, learner.written_[:1])


def test_rules_go_by_name_in_any_order_and_a_spare_one_is_named(learner, folder):
    spare = lfkit.rule(1, name="spare")(lambda fruit: fruit["weight"] > 0)
    with pytest.warns(LfkitWarning, match="without the rules 'spare'"):
        assert lfkit.load(folder, [spare, *learner.written_[::-1]]).rules_ == learner.written_


def test_a_rule_that_now_votes_otherwise_is_refused(learner, folder):
    turned = lfkit.rule(0, name="heavy")(lambda fruit: fruit["weight"] > 0.5)
    with pytest.raises(InputError, match="'heavy' voted 1 in the model, and now votes 0"):
        lfkit.load(folder, [turned, learner.written_[1]])


def test_the_file_of_rules_is_never_run_by_its_stored_path(tmp_path):
    path = tmp_path / "rules.py"
    path.write_text("import lfkit\nbig = lfkit.rule(1, name='big')(lambda item: item['n'] > 1)")
    lfkit.save(lfkit.RuleLearner(path).fit(pd.DataFrame({"n": [1, 2]})), tmp_path / "model")
    assert "rules.py" not in (tmp_path / "model" / "model.json").read_text()
    with pytest.raises(InputError, match="'big'"):
        lfkit.load(tmp_path / "model")
    assert [rule.name for rule in lfkit.load(tmp_path / "model", path).rules] == ["big"]


def test_what_cannot_be_stored_is_named_and_leaves_nothing(learner, tmp_path):
    fitted = lfkit.RuleLearner(learner.written_, end_model=KNeighborsClassifier())
    with pytest.raises(NotFittedError):
        lfkit.save(fitted, tmp_path / "model")
    fitted.fit(learner.task_.items.frame(), features=["weight"])
    with pytest.raises(InputError, match=r"KNeighborsClassifier, found in settings\.end_model"):
        lfkit.save(fitted, tmp_path / "model")
    with pytest.raises(InputError, match="cannot save a DataFrame"):
        lfkit.save(pd.DataFrame(), tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_an_earlier_model_is_replaced_and_other_files_stay(folder):
    (folder / "notes.txt").write_text("March")
    lfkit.save(lfkit.RuleLearner().fit(np.array([[1, 1], [0, 0]])), folder)
    assert lfkit.load(folder).predictions_.tolist() == [1, 0]
    assert len(contents(folder)) == 4 and contents(folder)["notes.txt"] == b"March"


@pytest.mark.parametrize("name", ["thesis.txt", "model.json"])
def test_nothing_else_is_replaced(learner, tmp_path, name):
    (tmp_path / name).write_text("{}")
    for path in (tmp_path, tmp_path / name):
        with pytest.raises(InputError, match="is not a saved model"):
            lfkit.save(learner, path)
        with pytest.raises(InputError, match="there is no saved model"):
            lfkit.load(path)
    assert contents(tmp_path) == {name: b"{}"}


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_changes_nothing(folder, monkeypatch, fault):
    def fail(*_):
        raise fault

    before, other = contents(folder), lfkit.RuleLearner().fit(np.array([[1, 1], [0, 0]]))
    monkeypatch.setattr("os.fsync", fail)
    for path in (folder, folder.with_name("new")):
        with pytest.raises((InputError, KeyboardInterrupt)):
            lfkit.save(other, path)
    assert contents(folder) == before and list(folder.parent.iterdir()) == [folder]


def test_a_newer_format_asks_for_an_upgrade(folder):
    edit(folder, lambda manifest: manifest.update(lfkit_model_format=99))
    with pytest.raises(InputError, match=r"has format 99.*upgrade lfkit"):
        lfkit.load(folder)


@pytest.mark.parametrize("pattern", ["model.json", "data-*", "fitted-*"])
def test_a_cut_file_is_reported_and_can_be_saved_over(learner, folder, pattern):
    (path,) = folder.glob(pattern)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="is damaged"):
        lfkit.load(folder, learner.written_)
    lfkit.save(learner, folder)
    assert (lfkit.load(folder, learner.written_).predictions_ == learner.predictions_).all()


@pytest.mark.parametrize("pattern", ["data-*", "fitted-*"])
def test_a_changed_number_is_noticed(learner, folder, pattern):
    (path,) = folder.glob(pattern)
    number = learner.task_.items["weight"].data[5].tobytes()
    path.write_bytes(path.read_bytes().replace(number, bytes(8)))
    with pytest.raises(InputError, match="is damaged"):
        lfkit.load(folder, learner.written_)


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest["settings"].update(random_state=1),
        lambda manifest: manifest.pop("checksum"),
        lambda manifest: manifest.update(lfkit_model_format=1),
    ],
)
def test_a_changed_manifest_is_noticed(learner, folder, change):
    edit(folder, change)
    with pytest.raises(InputError, match="is damaged"):
        lfkit.load(folder, learner.written_)


def test_only_listed_types_are_built(learner, folder):
    def change(manifest):
        del manifest["checksum"]
        manifest["settings"]["gan"] = {"$": "fractions:Fraction", "arguments": {}}
        manifest["checksum"] = hashlib.sha256(json.dumps(manifest, separators=(",", ":")).encode()).hexdigest()

    edit(folder, change)
    with pytest.raises(InputError, match="unknown type 'fractions:Fraction'"):
        lfkit.load(folder, learner.written_)
