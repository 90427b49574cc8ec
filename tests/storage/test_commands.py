from pathlib import Path

import pytest
from click.testing import CliRunner

import lfkit
from lfkit.cli import main

RULES = "import lfkit\nkeep = lfkit.rule(0, name='never Boston')(lambda fix: fix['new'] == 'Boston')"


def run(command):
    return CliRunner().invoke(main, command.split(), catch_exceptions=False)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old.csv").write_text("zip,city\n" + "02139,Cambridge\n" * 7 + "02139,Cambrigde\n")
    Path("new.csv").write_text("zip,city\n02139,Cambrdige\n")
    Path("rules.py").write_text(RULES)
    assert run("repair old.csv --rules rules.py --save models/towns").exit_code == 0


def test_a_stored_model_repairs_new_rows_and_explains_its_own():
    assert run("repair new.csv --model models/towns --rules rules.py --changes c.csv").stdout == (
        "zip,city\n02139,Cambridge\n"
    )
    assert "0,city,Cambrdige,Cambridge" in Path("c.csv").read_text()
    assert run("explain models/towns 7 city --rules rules.py").stdout.startswith("7, city: fix")


def test_dedupe_adds_to_the_stored_clusters_only_when_saved():
    people, _ = lfkit.datasets.people(80)
    people.to_csv("march.csv", index=False)
    people[:1].assign(id="again").to_csv("april.csv", index=False)
    march = run("dedupe march.csv --save people").stdout
    for options in ("", "--save people"):
        april = run(f"dedupe april.csv --model people {options}").stdout
        assert april == f"{march}again,{march.split()[1].split(',')[1]}\n"
    assert "has the id 'again' already" in run("dedupe april.csv --model people").stderr
    assert ": match" in run(f"explain people {people['id'][0]} again").stdout
    assert "fitted to one table" in run("match march.csv april.csv --model people").stderr


def test_a_model_of_two_tables_does_not_dedupe():
    assert run("match old.csv new.csv --save pairs").exit_code == 0
    assert "fitted to two tables" in run("dedupe new.csv --model pairs").stderr


def test_a_learner_is_explained_by_row():
    lfkit.save(lfkit.RuleLearner().fit([[1, 1, 1], [0, 0, 0]]), "learner")
    assert run("explain learner 1").stdout.startswith("1: 0,")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("repair new.csv --model models/towns", "needs the written rules 'never Boston'"),
        ("repair new.csv --model models/towns --fds old.csv", "--fds needs a fit"),
        ("repair new.csv --model models/towns --out models/towns/model.json", "is also an input"),
        ("repair new.csv --model models", "there is no saved model in 'models'"),
        ("repair new.csv --save models", "'models' exists and is not a saved model"),
        ("repair new.csv --save new.csv/model", "Cannot write"),
        ("repair new.csv --save result --out result", "both the model's folder and an output"),
        ("align old.csv new.csv --model models/towns --rules rules.py", "holds a Repairer"),
        ("explain models/towns 99 city --rules rules.py", "no rule proposes a fix"),
        ("explain models/towns 7 city --rules rules.py --link", "--link is for a model that discover saved"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(command, message):
    def everything():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    before, done = everything(), run(command)
    assert done.exit_code and message in done.stderr
    assert everything() == before
