from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import lfkit
from lfkit.cli import main
from lfkit.longtail import Discoverer

ROWS, KB, _ = lfkit.datasets.mountains(200)
LATER = lfkit.datasets.mountains(200, random_state=1)


@pytest.fixture(scope="module")
def fitted():
    return Discoverer().fit(ROWS, KB)


def test_the_fitted_rows_get_the_fitted_entities(fitted):
    pd.testing.assert_frame_equal(fitted.predict(ROWS, KB), fitted.clusters_)


@pytest.mark.parametrize("lacking", [[], ["range"]])
def test_other_rows_are_clustered_and_linked_even_without_a_property(fitted, lacking):
    before = fitted.clusters_.copy()
    found = fitted.predict(LATER.rows.drop(columns=lacking), LATER.kb.drop(columns=lacking))
    assert lfkit.evaluate(found, LATER.truth)["f1"] > 0.8
    assert (found["kb_id"].fillna("") == LATER.truth["kb_id"].fillna("")).mean() > 0.85
    pd.testing.assert_frame_equal(fitted.clusters_, before)


def test_an_applied_copy_cannot_change_the_fit(fitted):
    with pytest.raises(lfkit.InputError, match="refine the fitted discoverer"):
        fitted.applied(ROWS[:9], KB).refine(1, "terminal")


def test_one_row_and_no_rows(fitted):
    assert fitted.predict(KB[:1].assign(id="row"), KB)["kb_id"].tolist() == [KB["id"][0]]
    assert fitted.predict(ROWS[:0], KB).empty


def test_the_commands_apply_and_explain_a_stored_model(fitted, tmp_path, monkeypatch):
    def run(command):
        return CliRunner().invoke(main, command.split(), catch_exceptions=False).stdout

    monkeypatch.chdir(tmp_path)
    lfkit.save(fitted, "model")
    KB.to_csv("kb.csv", index=False)
    KB.iloc[[0, 0, 1]].assign(id=[*"abc"]).to_csv("rows.csv", index=False)
    first, second = KB["id"][:2]
    asked = f"--explain a b --explain-link c {second}"
    told = run(f"discover rows.csv --kb kb.csv --model model --out found.csv --entities fused.csv {asked}")
    assert Path("found.csv").read_text().split()[1:] == [f"a,0,{first}", f"b,0,{first}", f"c,1,{second}"]
    assert pd.read_csv("fused.csv")["label"].tolist() == KB["label"][:2].tolist()
    assert told.count(": match, settled") == 2
    row, _, instance = fitted.clusters_.dropna().iloc[0]
    assert ": match" in run(f"explain model {row} {instance} --link")
