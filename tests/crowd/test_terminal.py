import io
from dataclasses import replace

import pytest

from lfkit.crowd import Panel, RuleQuestion


@pytest.fixture
def typing(monkeypatch):
    def start(*lines):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        return Panel("terminal")

    return start


def test_yes_no_unsure_and_a_typo(typing, pair, capsys):
    with typing("Y", "yse", "", "no", "u") as panel:
        panel.expect(50)
        assert [answer.choice for answer in panel.ask([pair(n) for n in range(3)])] == ["yes", "no", None]
    shown = capsys.readouterr()
    assert "[3/50] Are these the same?\n\n  name  left 2\n        right 2\n" in shown.err
    assert "'yse' is not an answer" in shown.err
    assert shown.out == ""


@pytest.mark.parametrize("ending", [["q"], []])
def test_quitting_or_the_end_of_input_keeps_the_answers(typing, pair, ending):
    with typing("y", *ending) as panel:
        panel.ask([pair(1), pair(2)])
        assert panel.stopped
    with typing("n") as panel:
        assert [answer.choice for answer in panel.ask([pair(1), pair(2)])] == ["yes", "no"]


def test_undo_reaches_into_earlier_batches(typing, pair):
    with typing("z", "y", "y", "z", "z", "n", "q") as panel:
        panel.ask([pair(1), pair(2)])
        panel.ask([pair(3)])
        standing = panel.answers
    assert [(answer.key, answer.choice) for answer in standing] == [(pair(1).key, "no")]
    with typing() as panel:
        assert panel.answers == standing


def test_corrections(typing, mention, cell, capsys):
    with typing("3 = Paris", "3 = new york", "n = a=b") as panel:
        answers = panel.ask([mention, cell])
    assert [(answer.choice, answer.correction) for answer in answers] == [("place", "17:25"), ("no", "a=b")]
    assert "New [[York]] City" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("choices", "typed", "expected"),
    [
        (("2", "1", "other"), "1", "1"),
        (("2", "1", "other"), "3", "other"),
        (("q", "z"), "q", "q"),
        (("<=50K", ">50K"), "<=50K", "<=50K"),
        (tuple(f"class {n}" for n in range(42)), "Class 41", "class 41"),
    ],
)
def test_a_choice_is_never_taken_for_a_key(typing, pair, choices, typed, expected):
    with typing(typed) as panel:
        assert panel.ask([replace(pair(1), choices=choices)])[0].choice == expected


def test_control_characters_stay_inert(typing, pair, capsys):
    text = "a\x1b[2J\x07\r\x9b\u202eb"
    with typing("y") as panel:
        panel.ask([RuleQuestion("r", text, "yes", (pair(1, text),))])
    shown = capsys.readouterr().err
    assert shown.count(r"a\x1b[2J\x07 \x9b\u202eb") == 2
    assert shown.replace("\n", "").isprintable()


def test_no_to_the_examples_of_a_rule_that_says_no_confirms_it(typing, pair):
    rules = [RuleQuestion(claim, "", claim, (pair(1),)) for claim in ("no", "yes")]
    with typing("n", "no") as panel:
        assert [answer.choice for answer in panel.ask(rules)] == ["yes", "no"]


def test_a_value_beside_yes_is_refused(typing, cell, capsys):
    with typing("y = Boston", "n = Boston") as panel:
        assert [(answer.choice, answer.correction) for answer in panel.ask([cell])] == [("no", "Boston")]
    assert "used only with the answer no" in capsys.readouterr().err


def test_the_last_answer_can_be_undone_at_a_keyboard(typing, pair, monkeypatch):
    with typing("y", "z", "n", "") as panel:
        monkeypatch.setattr("sys.stdin.isatty", lambda: True)
        panel.ask([pair(1)])
        assert not panel.dismiss(panel.log.version)
        assert panel.ask([pair(1)])[0].choice == "no"
        assert panel.dismiss(panel.log.version)
