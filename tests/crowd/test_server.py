"""The page's server, driven over HTTP as the page drives it."""

import json
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest

fetch = build_opener(ProxyHandler({})).open


def post(site, person, action="state", **fields):
    with fetch(site.url + action, urlencode({"person": person, **fields}).encode(), timeout=30) as response:
        return json.load(response)


def question_for(site, person):
    state = post(site, person)
    for _ in range(10):
        if state["question"]:
            break
        state = post(site, person, seen=state["version"])
    return state["question"]


def answer(site, person, choice="yes", **fields):
    return post(site, person, "answer", question=question_for(site, person)["id"], choice=choice, **fields)


def test_listens_on_loopback_and_needs_the_token(served, pair):
    served.ask([pair(1)])
    address = urlsplit(served.url)
    assert address.hostname == "127.0.0.1"
    for path, data in [("/", None), ("/wrong/", None), ("/%C3%A9/page.js", None), ("/wrong/stop", b"person=a")]:
        with pytest.raises(HTTPError, match="404") as refusal:
            fetch(f"http://{address.netloc}{path}", data)
        refusal.value.close()
    assert not post(served, "a")["finished"]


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
    cells = question_for(served, "a")["cards"][0][0]["cells"]
    assert ["".join(text for text, _ in cell) for cell in cells] == [left, right]
    assert ["".join(text for text, mark in cell if mark == "differs") for cell in cells] == expected


def test_a_repeated_request_answers_only_once(served, pair):
    served.ask([pair(1), pair(2)])
    first = question_for(served, "a")["id"]
    states = [post(served, "a", "answer", question=first, choice="yes") for _ in range(2)]
    assert [state["answered"] for state in states] == [1, 1]


@pytest.mark.parametrize("fields", [{"choice": "yes"}, {"choice": "place", "correction": "5:500"}])
def test_refuses_a_bad_answer(served, mention, fields):
    served.ask([mention])
    with pytest.raises(HTTPError, match="400") as refusal:
        answer(served, "a", **fields)
    refusal.value.close()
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
    monkeypatch.setattr("lfkit.crowd.desk.PATIENCE", 0.2)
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
    post(served, "a", "undo")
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
    while post(served, "a", seen=state["version"])["version"] == state["version"]:
        pass
    for _ in range(2 - answered_first):
        answer(served, "a")
    assert [answer.key for answer in batch.result(30)] == [pair(3).key]
    assert [answer.key for answer in served.panel.answers] == [pair(number).key for number in (1, 2, 3)]


def test_stop(served, pair):
    batch = served.ask([pair(1), pair(2)])
    answer(served, "a")
    assert post(served, "a", "stop")["finished"]
    assert (len(batch.result(30)), served.panel.stopped) == (1, True)
