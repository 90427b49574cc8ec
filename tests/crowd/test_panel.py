import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from lfkit.crowd import Answer, Browser, Oracle, Panel, RuleQuestion
from lfkit.errors import InputError


def never(question):
    raise AssertionError(f"asked again: {question.key}")


def choices(answers):
    return [answer.choice for answer in answers]


def lookup(*questions):
    return {question.card.key: question for question in questions}.get


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def test_a_function_may_return_a_bool_a_choice_an_answer_or_none(pair):
    replies = iter([True, np.False_, "yes", None, Answer(pair(4).key, "no", person="p")])
    with Panel(lambda question: next(replies)) as panel:
        answers = panel.ask([pair(n) for n in range(5)])
    assert choices(answers) == ["yes", "no", "yes", None, "no"]
    assert (answers[4].person, panel.stopped, list(Path().iterdir())) == ("p", False, [])


def test_nothing_is_asked_twice(pair):
    asked = []
    with Panel(lambda question: asked.append(question), answers="a.db") as panel:
        panel.ask([pair(1), pair(1)])
        panel.ask([pair(2), pair(1)])
    with Panel(never, answers="a.db") as panel:
        assert [answer.key for answer in panel.ask([pair(2), pair(1)])] == [pair(2).key, pair(1).key]
    assert asked == [pair(1), pair(2)]


def test_a_wrong_reply_is_refused_and_earlier_ones_are_kept(pair):
    replies = iter(["yes", "maybe"])
    with Panel(lambda question: next(replies), answers="a.db") as panel, pytest.raises(InputError, match="'maybe'"):
        panel.ask([pair(1), pair(2)])
    with Panel(never, answers="a.db") as panel:
        assert choices(panel.answers) == ["yes"]


def test_a_crowd_that_leaves_a_question_ends_the_asking(pair):
    with Panel(SimpleNamespace(ask=lambda questions: [Answer(questions[0].key, "no")])) as panel:
        assert choices(panel.ask([pair(1), pair(2)])) == ["no"]
        assert panel.stopped
        assert choices(panel.ask([pair(3), pair(1)])) == ["no"]


@pytest.mark.parametrize("ask", ["web", None, Browser])
def test_refuses_what_cannot_answer(ask):
    with pytest.raises(InputError, match="ask must be"):
        Panel(ask)


@pytest.mark.parametrize("ask", ["browser", "terminal", "csv"])
def test_people_get_a_log_by_default(ask):
    with Panel(ask):
        assert Path("lfkit-answers.db").exists()


def test_a_front_end_may_name_the_log():
    with Panel(Browser("mine.db")), Panel(Browser("mine.db"), answers="./mine.db"):
        assert Path("mine.db").exists()
    assert [path.name for path in Path().iterdir()] == ["mine.db"]
    with pytest.raises(InputError, match="two answer logs"):
        Panel(Browser("mine.db"), answers="other.db")


def test_other_tables_with_the_same_ids_keep_their_own_answers(pair):
    january, february = pair(1, "Ann"), pair(1, "Bob")
    with Panel(lambda question: True, answers="a.db") as panel:
        panel.ask([january])
    with Panel(lambda question: False, answers="a.db") as panel:
        assert choices(panel.ask([february])) == choices(panel.answers) == ["no"]
    for today, expected in [(january, ["yes"]), (february, ["no"]), (pair(1, "Cy"), []), (pair(2), [])]:
        with Panel(never, answers="a.db") as panel:
            panel.check(lookup(today))
            assert choices(panel.answers) == expected


def test_an_answer_on_a_rule_stands_while_its_wording_and_examples_do(pair):
    rule = RuleQuestion("r", "Match: same name.", "yes", (pair(1), pair(2)))
    with Panel(lambda question: True, answers="a.db") as panel:
        panel.ask([rule])
    with Panel(lambda question: False, answers="a.db") as panel:
        panel.check(lookup(pair(1), pair(2), pair(3)))
        assert choices(panel.ask([replace(rule, examples=(pair(3),))])) == ["yes"]
        assert choices(panel.ask([replace(rule, sentence="Match: same city.")])) == ["no"]
    with Panel(never, answers="a.db") as panel:
        panel.check(lookup(pair(1), pair(2, "changed")))
        assert panel.answers == []


def test_simulated_and_real_answers_never_mix(pair):
    oracle = Oracle(lambda question: ("yes", None))
    for _ in range(2):
        for ask, expected in [(oracle, ("yes", True)), (lambda question: False, ("no", False))]:
            with Panel(ask, answers="a.db") as panel:
                panel.ask([pair(1)])
                assert [(answer.choice, answer.simulated) for answer in panel.answers] == [expected]


def test_error_rates_find_the_careless_person(pair):
    dice, errors = random.Random(0), {"careful": 0.02, "usual": 0.1, "careless": 0.3}
    slips = {person: set(dice.sample(range(600), round(600 * error))) for person, error in errors.items()}

    def ask(questions):
        yield Answer(questions[0].key, None, person="unsure")
        for number, question in enumerate(questions):
            for person, wrong in slips.items():
                yield Answer(question.key, question.choices[(number + (number in wrong)) % 2], person=person)

    with Panel(SimpleNamespace(ask=ask)) as panel:
        panel.ask([pair(n) for n in range(600)])
        assert panel.error_rates() == pytest.approx(errors | {"unsure": 0.05}, abs=0.025)


def test_one_person_alone_has_the_prior_error(pair):
    with Panel(lambda question: True) as panel:
        panel.ask([pair(1)])
        assert panel.error_rates() == {"function": 0.05}


def test_reads_format_1(pair, mention):
    run_sql("old.db", Path(__file__).with_name("answers_v1.sql").read_text())
    rule = RuleQuestion("r", "Match: same name.", "yes", (pair(1),))
    with Panel(never, answers="old.db") as panel:
        panel.check(lookup(pair(1), pair(2), pair(3), mention))
        assert panel.answers == [
            Answer(pair(1).key, "yes", person="terminal"),
            Answer(pair(2).key, None, person="terminal"),
            Answer(mention.key, "place", "17:30", "terminal"),
            Answer(rule.key, "no", person="terminal"),
        ]
        assert panel.ask([pair(1), pair(2), mention, rule]) == panel.answers


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_text("id,name\n1,Ann\n" * 20), "not a database"),
        (lambda path: path.write_text("x"), "not an lfkit answer log"),
        (lambda path: run_sql(path, "CREATE TABLE answers (x)"), "not an lfkit answer log"),
        (lambda path: run_sql(path, "PRAGMA application_id = 1818651489; PRAGMA user_version = 2"), "upgrade lfkit"),
    ],
)
def test_refuses_a_foreign_or_newer_file_and_leaves_it_alone(make, message):
    make(path := Path("file"))
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        Panel(never, answers=path)
    assert path.read_bytes() == before


def test_refuses_a_missing_folder():
    with pytest.raises(InputError, match="nowhere"):
        Panel(never, answers="nowhere/a.db")


ASKER = """
from lfkit.crowd import Card, ItemQuestion, Panel

def ask(question):
    print(question.card.key[0], flush=True)
    return input()

with Panel(ask, answers="a.db") as panel:
    answers = panel.ask([ItemQuestion("?", Card((str(n),), ({},))) for n in range(5)])
print(*[answer.choice for answer in answers])
"""


def test_a_killed_process_resumes_where_it_was():
    command = [sys.executable, "-c", ASKER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdin.write("yes\nno\nyes\n")
        process.stdin.flush()
        asked = [process.stdout.readline().strip() for _ in range(4)]
        process.kill()
    resumed = subprocess.run(command, input="no\nno\n", capture_output=True, text=True, check=True)
    assert asked == ["0", "1", "2", "3"]
    assert resumed.stdout.splitlines() == ["3", "4", "yes no yes no no"]


def test_flask_loads_only_when_a_page_is_served():
    code = "import lfkit, sys; lfkit.crowd.Panel(lfkit.crowd.Browser()); print('flask' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
