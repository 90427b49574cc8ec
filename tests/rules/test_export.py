import runpy

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import lfkit
from lfkit.rules.apply import apply_rules
from lfkit.rules.export import export_rules
from lfkit.rules.items import Items
from lfkit.rules.keywords import KeywordPairRule
from lfkit.rules.loading import load_rules
from lfkit.rules.rule import ColumnRule
from lfkit.rules.threshold import Threshold, ThresholdRule


def read_back(path):
    return [value for value in runpy.run_path(str(path)).values() if isinstance(value, ColumnRule)]


def test_the_file_is_readable(tmp_path):
    export_rules([KeywordPairRule("sony", "apple")], tmp_path / "rules.py", [0.9876])
    assert (tmp_path / "rules.py").read_text().splitlines()[-5:] == [
        "# Confidence 0.988",
        "@lfkit.rule(lfkit.NON_MATCH, name='sony vs apple')",
        "def sony_vs_apple(item):",
        '''    """one record says 'sony' and the other 'apple'"""''',
        "    return item.contrasts('sony', 'apple')",
    ]


@given(st.text(st.characters(exclude_characters=" "), min_size=1).filter(str.strip))
@example('"""\nraise(SystemExit)\n"""')
@example("')+1/0+('")
@example("back\\")
@example("nul\0\r")
@settings(derandomize=True, max_examples=20, deadline=None)
def test_any_word_stays_text_and_votes_the_same(tmp_path_factory, word):
    rules = [
        KeywordPairRule(word, "other"),
        KeywordPairRule(word + "!", "other"),
        ThresholdRule([Threshold(f"f{word}", ">=", 0.123456789), Threshold("b", "<", np.float32(0.7))], 1),
        ThresholdRule([Threshold("b", "<", -1e-9)], 2),
    ]
    columns = {
        "left_words": [word, "other", "other"],
        "right_words": ["other", word + "!", None],
        f"f{word}": [0.123456789, 0.1234567, np.nan],
        "b": [0.5, 0.5, -1],
    }
    path, items = tmp_path_factory.mktemp("export") / "rules.py", Items(pd.DataFrame(columns, dtype=object), 3)
    export_rules(rules, path, classes=["none", word, word])
    loaded = read_back(path)
    assert [(rule.name, rule.label) for rule in loaded] == [(rule.name, rule.label) for rule in rules]
    before, after = apply_rules(rules, items, 3), apply_rules(loaded, items, 3)
    assert before.dense().tolist() == after.dense().tolist() == [[0, -1, 1, -1], [-1, 0, -1, -1], [-1, -1, -1, 2]]
    assert before.strengths == pytest.approx(after.strengths)


class Flagged(ColumnRule):
    def __init__(self, name):
        super().__init__(lambda item: item["flag"] == 1, 1, name=name, hard=True)

    def condition_source(self):
        return "item['flag'] == 1"


def test_a_new_kind_of_rule_exports_under_any_name(tmp_path):
    names = ["lfkit", "class", "3d", "語", "言"]
    export_rules([Flagged(name) for name in names], tmp_path / "rules.py")
    assert [(r.name, r.hard, r({"flag": 1})) for r in read_back(tmp_path / "rules.py")] == [(n, True, 1) for n in names]


def test_no_rules_load_back_as_none(tmp_path):
    export_rules([], tmp_path / "rules.py")
    assert load_rules(tmp_path / "rules.py") == []


def test_a_written_rule_is_refused_and_the_old_file_stays(tmp_path):
    (tmp_path / "rules.py").write_text("old")
    with pytest.raises(lfkit.InputError, match="'mine'"):
        export_rules([lfkit.rule(1, name="mine")(lambda pair: pair.equal("a"))], tmp_path / "rules.py")
    assert (tmp_path / "rules.py").read_text() == "old"
