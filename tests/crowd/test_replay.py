"""The result is a function of the log, however the people behaved."""

import random
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import lfkit
from lfkit.cli import main
from lfkit.crowd import Answer, Browser, ItemQuestion
from lfkit.extraction import EntityExtractor
from lfkit.repair import Repairer

STRATEGIES = ["default", "crowdgame", "uncertain", "random"]
BUDGET = 12
TOWNS = pd.DataFrame(
    {
        "zip": ["02139"] * 8 + ["02134"] * 8,
        "city": ["Cambridge"] * 6 + ["Cambrdige", "Cambridg"] + ["Boston"] * 7 + ["Bostn"],
        "size": ["12 oz", "16 oz", "8 oz.", "24"] * 4,
    }
)
logs = (f"{number}.db" for number in count())


def votes():
    rng = np.random.default_rng(0)
    right = rng.integers(0, 2, 60)[:, None] ^ (rng.random((60, 4)) < 0.1)
    return lfkit.RuleLearner().fit(np.where(rng.random((60, 4)) < 0.4, -1, right))


TASKS = {
    "votes": (votes, lambda fitted: pd.DataFrame(fitted.probabilities_)),
    "repair": (lambda: Repairer().fit(TOWNS), lambda fitted: fitted.changes_),
    "dedupe": (lambda: lfkit.Matcher().fit(lfkit.datasets.people(80).records), lambda fitted: fitted.matches_),
}


def reply_to(shown, dice):
    if shown.get("cluster") and dice.random() < 0.7:
        places = [str(at) for at, member in enumerate(shown["cluster"]["members"]) if not member["said"]]
        return {"strays": places[0], "same": " ".join(places[1:])}
    choice = dice.choice([one["choice"] for one in shown["options"]] * 3 + [None])
    value = shown["target"]["text"].partition(" ")[0][:6] if choice == "no" and shown["target"] else ""
    return {"correction": value} | ({} if choice is None else {"choice": choice})


def act(site, person, dice):
    state, move = site.post(person), dice.random()
    if move < 0.15:
        site.post(person, "undo")
    elif move < 0.3 and (listed := site.post(person, "answers").get("answers")):
        place = {"question": (one := dice.choice(listed))["id"], "by": one["by"]}
        if shown := site.post(person, "open", **place).get("opened"):
            site.post(person, "change", **place, **reply_to(shown, dice))
    elif move > 0.99 or state["phase"] == "last call":
        site.post(person, "stop")
    elif shown := state["question"]:
        site.post(person, "answer", question=shown["id"], **reply_to(shown, dice))


def check_replay(site, task, strategy, seed, people):
    (fit, result), log, dice = TASKS[task], next(logs), random.Random(seed)
    work = site.start(fit().refine, BUDGET, Browser(log), strategy=strategy)
    with suppress(OSError):  # the server goes when the work is done
        while not work.done():
            act(site, dice.choice(people), dice)
    live, again = work.result(120), fit().refine(0, pytest.fail, answers=log, strategy=strategy)
    pd.testing.assert_frame_equal(result(live), result(again), check_exact=True)
    heard = [getattr(fitted, "learner_", fitted).answers_ for fitted in (live, again)]
    assert heard[0] == heard[1]
    assert len({answer.key for answer in heard[0]}) <= BUDGET


def examples(count):
    ignored = [HealthCheck.function_scoped_fixture]
    return settings(max_examples=count, derandomize=True, deadline=None, database=None, suppress_health_check=ignored)


PEOPLE = st.sampled_from(["a", "ab", "abc"])


@pytest.mark.parametrize("strategy", [pytest.param("default", marks=pytest.mark.slow), *STRATEGIES[1:]])
@examples(2)
@given(seed=st.integers(), people=PEOPLE)
def test_a_live_run_equals_its_replay(site, strategy, seed, people):
    check_replay(site, "votes", strategy, seed, people)


@pytest.mark.slow
@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("task", ["repair", "dedupe"])
@examples(2)
@given(seed=st.integers(), people=PEOPLE)
def test_also_where_answers_change_the_task_or_a_cluster(site, task, strategy, seed, people):
    check_replay(site, task, strategy, seed, people)


def until(site, phase):
    state = site.post("a")
    while state["phase"] != phase:
        if shown := state["question"]:
            state = site.post("a", "answer", question=shown["id"], choice=shown["options"][0]["choice"])
        else:
            state = site.post("a", seen=state["version"])
    return state


def test_the_game_forgets_an_undone_answer(site):
    work = site.start(votes().refine, 8, Browser("log.db"), strategy="crowdgame")
    until(site, "last call")
    while (shown := site.post("a", "undo")["question"])["rule"]:
        pass
    site.post("a", "answer", question=shown["id"], choice="1")
    until(site, "last call")
    site.post("a", "stop")
    (changed,) = [answer for answer in work.result(60).answers_ if answer.choice == "1"]
    assert work.result().probabilities_[int(changed.key[1])].tolist() == [0, 1]


@pytest.mark.slow
def test_the_game_puts_a_type_on_the_corrected_span():
    news, widened = lfkit.datasets.news(150), set()

    def widen(question):
        if not isinstance(question, ItemQuestion):
            return True
        ((_, start, end),), text = question.card.highlights, question.card.records[0]["text"]
        if widened or (space := text.find(" ", end + 1)) < 0:
            return None
        widened.add((question.card.key[0], start, space, question.choices[1]))
        return Answer(question.key, question.choices[1], f"{start}:{space}")

    found = EntityExtractor().fit(news.texts, seeds=news.seeds).refine(12, widen, strategy="crowdgame").entities_
    assert widened and widened <= set(found.astype({"id": str}).itertuples(index=False, name=None))


def test_a_run_with_nothing_to_ask_says_why(capsys):
    lfkit.RuleLearner().fit([[0], [1]], [0, 1]).refine(5, "terminal", strategy="uncertain")
    assert "ended after 0 of 5 questions, because everything that can be" in capsys.readouterr().err


def test_a_finished_log_is_revised_only_on_request(site):
    TOWNS.to_csv("t.csv", index=False)
    line = ["repair", "t.csv", "--budget", "1", "--strategy", "uncertain", "--out", "out.csv"]
    CliRunner().invoke(main, [*line, "--ask", "terminal"], input="n = first\n")
    assert (site.start(CliRunner().invoke, main, line).result(60).exit_code, site.url) == (0, None)
    assert "first" in Path("out.csv").read_text()
    work = site.start(CliRunner().invoke, main, [*line, "--revise"])
    (one,) = site.post("a", "answers")["answers"]
    site.post("a", "change", question=one["id"], by="terminal", choice="no", correction="second")
    assert until(site, "last call")["seconds"] is None
    site.post("a", "stop")
    assert work.result(60).exit_code == 0
    assert "second" in Path("out.csv").read_text() and "first" not in Path("out.csv").read_text()


def test_ctrl_c_says_how_to_go_on(monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    TOWNS.to_csv("t.csv", index=False)
    monkeypatch.setattr("builtins.input", interrupt)
    done = CliRunner().invoke(main, ["repair", "t.csv", "--budget", "3", "--ask", "terminal"])
    assert done.exit_code == 130 and "run the same command again to go on" in done.stderr
