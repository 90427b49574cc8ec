import pytest
from click.testing import CliRunner

from lfkit.cli import main

FILES = {
    "texts.csv": 'key,text\n007,"  So, it is in Oslo."\n008,It is by Ann.\n',
    "seeds.csv": "name,type\nOslo,city\nAnn,person\n",
    "spans.csv": "id,start,end,type\n007,15,19,city\n008,9,12,person\n",
    "sentences.csv": "id,text,head_start,head_end,tail_start,tail_end\n"
    "a,Ann wed Bob,0,3,8,11\nb,Eve saw Tom,0,3,8,11\n",
    "people.csv": "name,type\nAnn,person\nBob,person\n",
    "pairs.csv": "head,tail,label\nAnn,Bob,spouse\nEve,Tom,none\n",
    "relations.csv": "id,label\na,spouse\n",
}


@pytest.fixture
def extract(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        (tmp_path / name).write_text(content)
    return lambda arguments: CliRunner().invoke(main, ["extract", *arguments.split()])


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("entities texts.csv --id key --seeds seeds.csv", "spans.csv"),
        pytest.param("entities texts.csv --id key --budget 5 --oracle spans.csv", "spans.csv", marks=pytest.mark.slow),
        ("entities texts.csv --id key --labels spans.csv", "spans.csv"),
        ("relations sentences.csv --seeds pairs.csv", "relations.csv"),
        pytest.param(
            "relations sentences.csv --budget 2 --oracle relations.csv", "relations.csv", marks=pytest.mark.slow
        ),
    ],
)
def test_the_result_is_printed(extract, arguments, expected):
    assert extract(arguments).stdout == FILES[expected]


def test_exported_rules_are_taken_back(extract, tmp_path):
    common = "entities texts.csv --id key --seeds seeds.csv"
    extract(f"{common} --export-rules rules.py")
    extract(f"{common} --rules rules.py --out found.csv")
    assert (tmp_path / "found.csv").read_text() == FILES["spans.csv"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("entities texts.csv", "nothing to learn from"),
        ("relations sentences.csv", "nothing to learn from"),
        ("entities texts.csv --seeds seeds.csv --out seeds.csv", "is also an input"),
        ("entities seeds.csv --seeds seeds.csv", "no column 'text'"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(extract, tmp_path, arguments, message):
    result = extract(arguments)
    assert result.exit_code and message in result.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == FILES


def test_relations_are_found_between_extracted_entities(extract):
    extract("entities sentences.csv --seeds people.csv --out found.csv")
    assert (
        extract("relations sentences.csv --spans found.csv --seeds pairs.csv").stdout == "id,label\na:0-3:8-11,spouse\n"
    )
