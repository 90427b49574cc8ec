"""The page's server, driven over HTTP as the page drives it."""

from dataclasses import replace
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest

from lfkit.crowd import Answer, Card, ItemQuestion, RuleQuestion
from lfkit.crowd.asked import Asked

fetch = build_opener(ProxyHandler({})).open


def question_for(site, person):
    state = site.post(person)
    for _ in range(10):
        if state["question"]:
            break
        state = site.post(person, seen=state["version"])
    return state["question"]


def answer(site, person, choice="yes", **fields):
    return site.post(person, "answer", question=question_for(site, person)["id"], choice=choice, **fields)


def standing(site):
    return [(answer.key[1], answer.choice, answer.person) for answer in site.panel.answers]


def test_listens_on_loopback_and_needs_the_token(served, pair):
    served.ask([pair(1)])
    address = urlsplit(served.url)
    assert address.hostname == "127.0.0.1"
    for path, data in [("/", None), ("/wrong/", None), ("/%C3%A9/page.js", None), ("/wrong/stop", b"person=a")]:
        with pytest.raises(HTTPError, match="404") as refusal:
            fetch(f"http://{address.netloc}{path}", data)
        refusal.value.close()
    assert served.post("a")["phase"] == "asking"


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("Ann Lee", "LEE, ann", ["", ","]),
        ("2001-02-03", "2001-02-04", ["3", "4"]),
        ("Jon Lee", "John Lee", ["", "h"]),
        ("Sony KDL-40 black", "sony KDL40", ["black", ""]),
        ("12.99", "1299", [".", ""]),
        ("-5", "5", ["-", ""]),
        ("東京都港区", "東京都北区", ["港", "北"]),
    ],
)
def test_marks_what_differs(served, pair, left, right, expected):
    served.ask([pair(1, left, right)])
    cells = question_for(served, "a")["cards"][0]["rows"][0]["cells"]
    assert ["".join(text for text, _ in cell) for cell in cells] == [left, right]
    assert ["".join(text for text, mark in cell if mark == "differs") for cell in cells] == expected


def test_a_repeated_request_answers_only_once(served, pair):
    served.ask([pair(1), pair(2)])
    first = question_for(served, "a")["id"]
    states = [served.post("a", "answer", question=first, choice="yes") for _ in range(2)]
    assert [state["answered"] for state in states] == [1, 1]


@pytest.mark.parametrize("fields", [{"choice": "yes"}, {"choice": "place", "correction": "5:500"}])
def test_refuses_a_bad_answer(served, mention, fields):
    served.ask([mention])
    assert "error" in answer(served, "a", **fields)
    assert served.panel.answers == []


def test_two_people_share_the_work_and_a_few_questions(served, pair):
    served.ask([pair(n) for n in range(100)])
    for _ in range(20):
        answer(served, "a")
        answer(served, "b")
    answers = served.panel.answers
    assert (len(answers), len({answer.key for answer in answers})) == (40, 36)
    assert max(served.panel.error_rates().values()) < 0.05


def test_someone_who_walks_away_blocks_nobody(served, pair, monkeypatch):
    monkeypatch.setattr("lfkit.crowd.dispatcher.PATIENCE", 0.2)
    batch = served.ask([pair(1), pair(2)])
    question_for(served, "away")
    answer(served, "a")
    answer(served, "a")
    assert [answer.person for answer in batch.result(30)] == ["a", "a"]
    answer(served, "away", "no")
    assert [answer.choice for answer in served.panel.ask([pair(1)])] == ["yes", "no"]


def test_undo_between_batches(served, pair):
    batch = served.ask([pair(1)])
    answer(served, "a")
    batch.result(30)
    served.post("a", "undo")
    assert served.panel.answers == []
    answer(served, "a", "no")
    assert [(answer.key, answer.choice) for answer in served.panel.answers] == [(pair(1).key, "no")]


def test_spare_questions_fill_the_wait_within_the_budget(served, pair):
    served.panel.expect(2)
    served.ask([pair(1)], meanwhile=[pair(2), pair(3)])
    assert answer(served, "a")["question"]
    assert answer(served, "a")["question"] is None
    assert [answer.key for answer in served.panel.answers] == [pair(1).key, pair(2).key]


@pytest.mark.parametrize("answered_first", [False, True])
def test_a_spare_question_stays_on_the_page_and_uses_up_the_budget(served, pair, answered_first):
    served.panel.expect(3)
    batch = served.ask([pair(1)], meanwhile=[pair(2)])
    state = answer(served, "a")
    batch.result(30)
    if answered_first:
        state = answer(served, "a")
    batch = served.ask([pair(3), pair(4)])
    while served.post("a", seen=state["version"])["version"] == state["version"]:
        pass
    for _ in range(2 - answered_first):
        answer(served, "a")
    assert [answer.key for answer in batch.result(30)] == [pair(3).key]
    assert [answer.key for answer in served.panel.answers] == [pair(number).key for number in (1, 2, 3)]


def test_stop(served, pair):
    batch = served.ask([pair(1), pair(2)])
    answer(served, "a")
    assert served.post("a", "stop")["phase"] == "refitting"
    assert (len(batch.result(30)), served.panel.stopped) == (1, True)
    assert "has ended" in served.post("b", "answer", question=Asked.of(pair(2)).id, choice="no")["error"]


def test_a_second_tab_is_told_that_its_other_answer_was_not_saved(served, pair):
    served.ask([pair(1), pair(2)])
    first = question_for(served, "a")["id"]
    answer(served, "a", "yes")
    assert "already, with “Yes”" in served.post("a", "answer", question=first, choice="no")["error"]
    assert standing(served) == [("L1", "yes", "a")]


def test_answers_about_other_records_count_as_saved_but_not_as_progress(served, pair):
    served.panel.log.add(Asked.of(pair(9)), Answer(pair(9).key, "yes"))
    served.panel.check({}.get)
    served.ask([pair(1), pair(2)])
    assert [answer(served, "a")[name] for name in ("answered", "stored")] == [1, 3]


def test_a_repeated_undo_takes_back_only_one(served, pair):
    served.ask([pair(n) for n in range(3)])
    turn = [answer(served, "a") for _ in range(2)][-1]["turn"]
    assert ["error" in served.post("a", "undo", turn=turn) for _ in range(2)] == [False, True]
    assert standing(served) == [("L0", "yes", "a")]


def test_a_typed_value_is_never_dropped(served, cell):
    served.ask([cell])
    assert "only with the answer no" in answer(served, "a", "yes", correction="Boston")["error"]
    assert served.panel.answers == []


def test_answers_of_earlier_runs_can_be_undone_and_changed_by_anyone(served, pair):
    rule = RuleQuestion("r", "Non-match: far apart.", "no", (pair(1),))
    for question, person in [(rule, "b"), (pair(1), "b"), (pair(2), "a")]:
        served.panel.log.add(Asked.of(question), Answer(question.key, "yes", person=person))
    served.panel.check({pair(n).card.key: pair(n) for n in (1, 2)}.get)
    served.ask([pair(3)])
    listed = served.post("a", "answers")["answers"]
    assert [one["said"] for one in listed] == ["Yes", "Yes", "No, in every example"]
    assert listed[1]["about"] == ["left 1", "right 1"]
    served.post("a", "change", question=listed[1]["id"], by="b", choice="no")
    assert standing(served) == [("r", "yes", "b"), ("L1", "no", "a"), ("L2", "yes", "a")]
    assert "meanwhile" in served.post("c", "change", question=listed[1]["id"], by="b", choice="no")["error"]
    served.post("a", "undo")
    assert served.post("a", "undo")["question"]["cards"][0]["ids"] == ["L2", "R2"]
    assert standing(served) == [("r", "yes", "b"), ("L1", "yes", "b")]


@pytest.mark.parametrize(
    ("claim", "count", "expected"),
    [
        ("yes", 10, [("Yes, in 9 or more of the 10", "yes"), ("No, in 2 or more of the 10", "no")]),
        ("no", 10, [("Yes, in 2 or more of the 10", "no"), ("No, in 9 or more of the 10", "yes")]),
        ("no", 4, [("Yes, in at least one", "no"), ("No, in every example", "yes")]),
    ],
)
def test_yes_means_the_same_for_a_rule_as_for_its_examples(served, pair, claim, count, expected):
    served.ask([RuleQuestion("r", "Rule: similarity_a and b < 0.59.", claim, tuple(map(pair, range(count))))])
    shown = question_for(served, "a")
    assert [(one["label"], one["choice"]) for one in shown["options"]] == expected
    assert shown["heading"] == f"Are these the same? Answer for all {count} examples at once."
    assert shown["explanation"].endswith("the similarity of “a and b” is under 59%.")


@pytest.mark.parametrize(("budget", "is_offered"), [(3, True), (2, False)])
def test_a_cluster_is_answered_and_undone_in_one_go_and_costs_its_pairs(served, budget, is_offered):
    pairs = [ItemQuestion("Same?", Card((*ids,), tuple({"name": one} for one in ids))) for ids in ("ab", "bc", "bd")]
    served.panel.expect(budget)
    served.ask([replace(pairs[0], cluster=tuple(pairs))])
    shown = question_for(served, "a")
    state = served.post("a", "answer", question=shown["id"], same="0 2", strays="1")
    assert ("error" not in state) == (shown["cluster"] is not None) == is_offered
    if is_offered:
        assert [one["ids"] for one in shown["cluster"]["members"]] == [["b", "a"], ["b", "c"], ["b", "d"]]
        assert [one.choice for one in served.panel.ask(pairs)] == ["yes", "no", "yes"]
        assert (state["answered"], served.post("a", "undo")["answered"]) == (3, 0)
