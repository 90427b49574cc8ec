"""Every tutorial runs as a script, tells a true story and opens as a notebook."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

FOLDER = Path(__file__).parents[1] / "tutorials"
TUTORIALS = sorted(FOLDER.glob("[0-9]*.py"))
ENVIRONMENT = os.environ | {"MPLBACKEND": "Agg", "BROWSER": "true"}

# What each tutorial's prose says, in terms of its own variables.
CLAIMS = {
    "01_first_match": [
        "bands.size().iloc[-1] > len(checked) / 2",
        "checked.query('probability <= 0.99')['wrong'].mean() > 2 * bands.mean().iloc[-1]",
        "list(partners['id']) == list(truth.query('left_id == \"L1\"')['right_id'])",
        "('refurb' in pair.left_title) != ('refurb' in pair.right_title)",
    ],
    "02_labeling_functions": [
        "f1['no rules'] + 0.05 < f1['+ colour'] < f1['+ size'] < f1['+ refurbished, fixed']",
        "f1['+ refurbished, with a bug'] < f1['+ size']",
        "summary.query('origin == \"written\"')['precision'].idxmin() == 'one_refurbished'",
    ],
    "03_deduplicate_people": ["scores['f1'] > 0.9", "(filled['fused'] >= filled['records']).all()"],
    "04_mining_and_the_crowd": [
        "(summary['origin'] == 'mined').any()",
        "(summary['confidence'] - summary['true precision']).abs().mean() < 0.05",
        "(curves.iloc[-1] > curves.iloc[0]).all()",
    ],
    "05_snorkel": ["list(f1.values())[-1] > max(list(f1.values())[:-1]) + 0.05"],
    "06_recordlinkage": ["scores['F1'].is_monotonic_increasing", "scores['F1'].iloc[-1] > 0.99"],
    "07_long_tail": ["(status[mentions >= 5] == 'new').mean() < 0.5 < (status[mentions <= 2] == 'new').mean()"],
    "08_entities_and_relations": [
        "all(pd.DataFrame(steps).loc['recall'].diff().iloc[-1] > 0.1 for steps in (entity_scores, relation_scores))"
    ],
    "09_schemas_and_repair": [
        "(wrong.sum(axis=1).diff().dropna() < 0).all()",
        "wrong['wt'].iloc[-1] == 0",
        "('col7', 'County') in zip(matched['source_column'], matched['target_column'])",
    ],
    "10_a_million_rows": ["same", "matcher.n_candidates_ < 10**7", "caller['id'] in found['id'].tolist()"],
    "11_master_data": [
        "may.is_shown and may.interval[0] <= scores['May']['precision']",
        "scores['June']['recall'] > scores['June, unreviewed']['recall']",
        "kept > 0.95 and set(changes['change']) >= {'merge', 'retirement'}",
        "len(read_frame(f'{DATABASE}#golden')) == matcher.clusters_['cluster'].nunique()",
    ],
}

every_tutorial = pytest.mark.parametrize("tutorial", TUTORIALS, ids=lambda path: path.stem)


@every_tutorial
def test_it_runs_and_its_story_is_true(tutorial, tmp_path):
    code = tutorial.read_text(encoding="utf-8")
    if "\nimport recordlinkage\n" in code:
        pytest.importorskip("recordlinkage")
    script = tmp_path / tutorial.name
    script.write_text(code + "".join(f"assert {claim}\n" for claim in CLAIMS.get(tutorial.stem, [])), encoding="utf-8")
    done = subprocess.run(
        [sys.executable, script],
        cwd=tmp_path,
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr.decode()
    assert list(tmp_path.glob("*.png"))


@every_tutorial
def test_it_opens_as_a_notebook(tutorial):
    import jupytext

    notebook = jupytext.read(tutorial)
    assert notebook.metadata["jupytext"]["text_representation"]["format_name"] == "percent"
    assert notebook.cells[0].cell_type == "markdown"
    assert notebook.cells[0].source.startswith("# ")
    cells = [compile(cell.source, tutorial.name, "exec") for cell in notebook.cells if cell.cell_type == "code"]
    assert len(cells) > 1


def test_the_index_lists_them_all():
    listed = re.findall(r"\]\((\w+)\.py\)", (FOLDER / "README.md").read_text(encoding="utf-8"))
    assert listed == [tutorial.stem for tutorial in TUTORIALS]
    assert set(CLAIMS) <= set(listed)


def test_a_person_can_answer_in_the_browser(tmp_path):
    from playwright.sync_api import sync_playwright

    command = [sys.executable, FOLDER / "04_mining_and_the_crowd.py", "--browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, env=ENVIRONMENT, text=True, **pipes) as run, sync_playwright() as tool:
        try:
            url = next(found[0] for line in run.stderr if (found := re.search(r"http://127\.0\.0\.1:\S+", line)))
            page = tool.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(url)
            page.get_by_label("Your name").fill("a")
            page.keyboard.press("Enter")
            page.locator("#card table").first.wait_for()
            page.keyboard.press("n")
            page.get_by_text("1 of 25").wait_for()
            page.locator("#stop").click()
            page.locator("#really-stop").click()
            assert "Your answers: 1." in run.communicate(timeout=120)[0]
        finally:
            run.kill()
    assert (tmp_path / "answers.db").exists()
