import subprocess
import sys

import cloudpickle
import pytest

from lfkit import rulesets
from lfkit.errors import InputError
from lfkit.rules.loading import load_rules

SOURCE = """
import re
import lfkit
from snorkel.labeling import LabelingFunction
from snorkel.preprocess import preprocessor

@preprocessor()
def unchanged(x):
    return x

def digits(text):
    return len(re.findall("[0-9]", text))

@lfkit.labeling_function(pre=[unchanged])
def numbered(x):
    return 1 if digits(x["text"]) else -1

@lfkit.rule(0)
def spam(item):
    return item["text"].contains("buy")

more = [spam, LabelingFunction("always", lambda x: 1)]
_hidden = LabelingFunction("hidden", lambda x: 1)
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "mine.py").write_text(SOURCE)
    return tmp_path / "mine.py"


def test_a_file_gives_its_public_rules_once(path):
    assert [rule.name for rule in load_rules([path, str(path), None])] == ["numbered", "spam", "always"]


def test_a_suffix_may_be_in_capitals(path):
    assert len(load_rules(str(path.rename(path.with_suffix(".PY"))))) == 3


def test_a_rule_set_by_name_or_module(path, monkeypatch):
    monkeypatch.setattr(rulesets, "__path__", [str(path.parent)])
    assert [rule.name for rule in load_rules(["mine", "mine"])] == ["numbered", "spam", "always"]
    assert load_rules("mine") == load_rules(sys.modules["lfkit.rulesets.mine"])
    with pytest.raises(InputError, match="no rule set 'mien'; choose one of mine"):
        load_rules("mien")


def test_rules_from_a_file_run_in_a_process_without_it(path):
    pickled = cloudpickle.dumps(load_rules(path))
    path.unlink()
    script = "import pickle, sys; print([rule({'text': 'buy 2'}) for rule in pickle.load(sys.stdin.buffer)])"
    assert subprocess.check_output([sys.executable, "-c", script], input=pickled).strip() == b"[1, 0, 1]"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1\ndef f(:\n", "line 2: SyntaxError"),
        ("import json\n\njson.loads('')\n", "line 3: JSONDecodeError"),
        ("def bare(x):\n    return 1\n", "has no rules"),
    ],
)
def test_a_fault_in_a_file_names_the_place(path, text, message):
    path.write_text(text)
    with pytest.raises(InputError, match=rf"mine\.py.*{message}"):
        load_rules(path)


@pytest.mark.parametrize(("source", "message"), [("absent.py", "no rules file"), (len, "not a rule")])
def test_an_unknown_source_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        load_rules(source)
