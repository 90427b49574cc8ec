import csv
from pathlib import Path

import pytest

from lfkit.crowd import CsvBatches, Panel, RuleQuestion
from lfkit.errors import InputError

FIRST = Path("a-batch-1.csv")


def run(*questions):
    with Panel(CsvBatches("a.db")) as panel:
        panel.ask(questions)
    return panel


def read(path=FIRST):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def save(lines, path=FIRST, encoding="utf-8", delimiter=","):
    with path.open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, list(lines[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(lines)


def fill(*answers, **options):
    save([line | {"answer": answer} for line, answer in zip(read(), answers, strict=True)], **options)


def choices(panel):
    return [answer.choice for answer in panel.answers]


@pytest.mark.parametrize(
    ("encoding", "delimiter"), [("utf-8", ","), ("utf-8-sig", ","), ("cp1252", ";"), ("utf-16", "\t")]
)
def test_round_trip_through_a_spreadsheet(pair, encoding, delimiter):
    questions = [pair(n, 'Café "Zoë",\nParis') for n in range(4)]
    assert run(*questions).stopped
    fill("Yes ", "FALSE", "1", "?", encoding=encoding, delimiter=delimiter)
    panel = run(*questions)
    assert (choices(panel), panel.stopped) == (["yes", "no", "yes", None], False)


def test_records_stay_text(pair):
    run(pair(1, "=cmd()", "@SUM(A1)"), RuleQuestion("r", "=1+1", "yes", (pair(2),)))
    item, rule = read()
    assert (item["left_name"], item["right_name"]) == ("'=cmd()", "'@SUM(A1)")
    assert rule["question"].startswith("Is this rule right? =1+1")
    assert rule["example_1"] == "name: left 2  <>  name: right 2"


def test_a_half_filled_batch_is_read_but_never_rewritten(pair, capsys):
    run(pair(1), pair(2))
    fill("y", "")
    before = FIRST.read_bytes()
    panel = run(pair(2), pair(3))
    assert (choices(panel), panel.stopped, FIRST.read_bytes()) == (["yes"], True, before)
    assert [line["left_name"] for line in read(Path("a-batch-2.csv"))] == ["left 3"]
    run(pair(2), pair(3))
    assert len(list(Path().glob("*.csv"))) == 2
    assert "a-batch-2.csv" in capsys.readouterr().err


def test_several_workers_in_a_file_of_results(pair):
    run(pair(1))
    votes = [("w1", "yes"), ("w2", "no"), ("", "yes"), ("", "yes")]
    lines = [{"Worker": worker, "Answer": vote, "question_id": read()[0]["question_id"]} for worker, vote in votes]
    save(lines, Path("a-batch-1-results.csv"))
    for _ in range(2):
        answers = [(answer.person, answer.choice) for answer in run(pair(1)).answers]
        assert answers == [("w1", "yes"), ("w2", "no"), ("csv 1", "yes"), ("csv 2", "yes")]


def test_a_changed_cell_replaces_the_answer(pair):
    run(pair(1))
    for answer in ("yes", "no"):
        fill(answer)
        assert choices(run()) == [answer]


def test_a_bad_answer_names_its_line_and_loses_nothing(pair):
    run(pair(1, "two\nlines"), pair(2), pair(3))
    fill("yes", "yse", "no")
    with pytest.raises(InputError, match=r"a-batch-1.csv, line 3 .*'yse' is not an answer"):
        run()
    FIRST.unlink()
    assert choices(run()) == ["yes", "no"]


@pytest.mark.parametrize(
    ("line", "message"),
    [({"question_id": "q0", "answer": "yes"}, "no such question"), ({"id": "q0", "answer": "yes"}, "no column")],
)
def test_refuses_a_batch_it_did_not_write(line, message):
    save([line])
    with pytest.raises(InputError, match=message):
        run()


def test_corrections(mention, cell):
    run(mention, cell)
    span, value = read()
    assert span["record_text"] == "😀 New York loves New [[York]] City"
    save([span | {"answer": "Place", "correction": "New York City"}, value | {"answer": "no", "correction": "Boston"}])
    assert [(answer.choice, answer.correction) for answer in run().answers] == [("place", "17:30"), ("no", "Boston")]


def test_answers_about_other_tables_are_not_reused(pair):
    run(pair(1, "Ann"))
    fill("yes")
    panel = run(pair(1, "Bob"))
    assert (panel.answers, panel.stopped) == ([], True)
