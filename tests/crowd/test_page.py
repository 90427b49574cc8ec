"""The page in real browsers."""

import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import pandas as pd
import pytest

import lfkit
from lfkit.crowd import Browser, Card, ItemQuestion, RuleQuestion

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    assert executable, "these tests need chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def visit(chromium, site):
    """Opens the page as a person, and checks afterwards that it ran cleanly and fetched nothing from elsewhere."""
    context, errors, requests = chromium.new_context(), [], []
    context.on("weberror", errors.append)
    context.on("request", lambda request: requests.append(request.url))

    def open_as(person, width=1280, height=800):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": height})
        page.goto(site.url)
        page.get_by_label("Your name").fill(person)
        page.keyboard.press("Enter")
        page.locator("#card table").wait_for()
        return page

    yield open_as
    context.close()
    assert errors == []
    assert all(url.startswith(site.url) for url in requests)


def press(page, key, then):
    with page.expect_response(lambda response: not response.url.endswith("state")) as reply:
        page.keyboard.press(key)
    reply.value.finished()
    page.get_by_text(then).wait_for()


def test_keys_progress_undo_and_stop(served, visit, pair):
    served.panel.expect(10)
    batch = served.ask([pair(n) for n in range(5)])
    page = visit("a")
    press(page, "y", "1 of 10")
    press(page, "y", "2 of 10")
    press(page, "z", "left 1")
    page.reload()
    page.get_by_text("left 1").wait_for()
    press(page, "n", "2 of 10")
    press(page, "u", "3 of 10")
    page.get_by_role("button", name="Stop", exact=True).click()
    page.get_by_role("button", name="Stop and finish").click()
    page.get_by_text("Working out the result").wait_for()
    assert [answer.choice for answer in batch.result(30)] == ["yes", "no", None]


def test_the_next_batch_appears_by_itself_for_everyone(served, visit, pair):
    batch = served.ask([pair(1), pair(2)])
    first, second = visit("a"), visit("b")
    press(second, "n", "1 of 2")
    press(first, "y", "Choosing the next question")
    assert [(answer.person, answer.choice) for answer in batch.result(30)] == [("a", "yes"), ("b", "no")]
    served.ask([pair(3), pair(4)])
    assert {page.locator("td:visible").first.inner_text() for page in (first, second)} == {"left 3", "left 4"}


def test_a_double_click_answers_once(served, visit, pair):
    served.ask([pair(n) for n in range(3)])
    page = visit("a")
    page.get_by_role("button", name="Yes").dblclick(delay=150)
    page.get_by_text("left 1").wait_for()
    assert len(served.panel.answers) == 1


def test_records_and_rules_stay_text(served, visit, pair):
    text = "<script>alert(1)</script><img src=x> &amp; \"'"
    served.ask([pair(1, text), RuleQuestion("r", text, "yes", (pair(2, text), pair(3)))])
    page = visit("a")
    assert page.locator("td").first.inner_text() == text
    press(page, "y", "Examples of a rule")
    assert page.locator("#explanation").inner_text().endswith(text)
    assert page.locator("td").all_inner_texts() == [text, "right 2", "left 3", "right 3"]
    assert page.locator("main img, main script").count() == 0


def test_correcting_a_span_and_a_value(served, visit, mention, cell):
    batch = served.ask([mention, cell])
    page = visit("a")
    box = page.locator("mark").bounding_box()
    middle = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + 20, middle)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] + 20, middle, steps=3)
    page.mouse.up()
    assert page.locator("mark").inner_text() == "York City"
    press(page, "3", "Is this cell right?")
    page.keyboard.type("/Lynn")
    page.reload()
    page.get_by_role("button", name="Yes").click()
    page.get_by_text("used only with the answer no").wait_for()
    page.keyboard.type("/\n")
    assert [(answer.choice, answer.correction) for answer in batch.result(30)] == [("place", "21:30"), ("no", "Lynn")]


def test_a_whole_row_is_corrected_in_one_answer(served, visit, cell):
    batch = served.ask([cell])
    page = visit("a")
    page.keyboard.press("r")
    page.get_by_label("zip").fill("")
    page.keyboard.type("sur 1")
    page.reload()
    page.get_by_role("button", name="Save the row").click()
    assert [(answer.choice, answer.correction) for answer in batch.result(30)] == [("yes", 'row: {"zip":"sur 1"}')]


def test_a_span_and_a_value_by_keyboard_alone(served, visit, mention, cell):
    batch = served.ask([mention, cell, replace(cell, card=replace(cell.card, key=("8", "city")), suggestion="Boston")])
    page = visit("a")
    page.keyboard.type("[[].")
    assert page.locator("mark").inner_text() == "New York City"
    press(page, "3", "city: Is this cell right?")
    page.keyboard.press("n")
    page.get_by_text("What should it be?").wait_for()
    press(page, "Enter", "It should be “Boston”")
    page.keyboard.press("p")
    assert [answer.correction for answer in batch.result(30)] == ["17:30", None, "Boston"]


@pytest.mark.parametrize("size", [(1280, 800), (380, 700)])
def test_the_cell_and_every_control_are_in_view_and_the_keys_scroll(served, visit, size):
    record = {f"column {n}": f"value {n}" for n in range(40)}
    served.ask([ItemQuestion("Right?", Card(("1",), (record,), (("column 30", 0, 8),)), corrects="value")])
    page = visit("a", *size)
    for name in ("mark", "#value", "#stop", "#bar", "button.yes:visible"):
        box = page.locator(name).bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= size[0] and 0 <= box["y"] <= size[1] - box["height"]
    page.keyboard.press("PageDown")
    page.wait_for_function("() => document.querySelector('main').scrollTop > 100")


def test_strays_are_picked_from_a_whole_cluster(served, visit):
    pairs = [ItemQuestion("Same?", Card((*ids,), tuple({"name": one} for one in ids))) for ids in ("ab", "bc", "bd")]
    batch = served.ask([replace(pairs[0], cluster=tuple(pairs))])
    page = visit("a")
    page.keyboard.type("c2cy")
    page.get_by_text("would not use all that you have entered").wait_for()
    page.keyboard.press("c")
    assert page.locator("td").all_inner_texts() == [*"bacd"]
    press(page, "s", "2 the same, 1 not")
    batch.result(30)
    assert [answer.choice for answer in served.panel.answers] == ["yes", "no", "yes"]


@pytest.mark.parametrize("strategy", ["default", "crowdgame"])
def test_a_run_with_undos_and_a_review_equals_its_replay(site, visit, strategy):
    left, right, _ = lfkit.datasets.products(150)
    work = site.start(lfkit.Matcher().fit(left, right).refine, 8, Browser("log.db"), strategy=strategy)
    page = visit("a")
    for answered, key in enumerate("nynnynny"):
        page.locator("#card table").wait_for()
        press(page, key, f"{answered + 1} of 8")
    page.get_by_text("No question is left").wait_for()
    page.get_by_role("button", name="Undo").dblclick(delay=150)
    page.get_by_text("7 of 8").wait_for()
    press(page, "n", "No question is left")
    press(page, "?", "Open one to see it again")
    press(page, "Enter", "A new answer takes its place")
    press(page, "u", "Open one to see it again")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Go on now").click()
    page.get_by_text("The answers changed").wait_for(timeout=90_000)
    live, again = work.result(30), lfkit.Matcher().fit(left, right)
    assert [len(live.learner_.answers_), live.learner_.answers_[-1].choice] == [8, None]
    pd.testing.assert_frame_equal(
        live.matches_, again.refine(8, pytest.fail, answers="log.db", strategy=strategy).matches_
    )


def test_firefox(served, firefox, mention, cell, pair):
    batch = served.ask([mention, cell, pair(1)])
    firefox.navigate(served.url)
    for shown, keys in [
        ("Who is answering", "a\ue007"),
        ("What is this", "[.3"),
        ("city:", "/Lynn\ue007"),
        ("Are", "n"),
    ]:
        firefox.find_element("xpath", f"//h1[starts-with(., '{shown}')]")
        firefox.actions.sequence("key", "keyboard").send_keys(keys).perform()
    given = [(answer.choice, answer.correction) for answer in batch.result(30)]
    assert given == [("place", "17:30"), ("no", "Lynn"), ("no", None)]


ASKER = """
import webbrowser
from lfkit.crowd import Card, ItemQuestion, Panel

webbrowser.open = lambda url: print(url, flush=True)
with Panel("browser") as panel:
    answers = panel.ask([ItemQuestion(f"Question {n}", Card((str(n),), ({"n": str(n)},))) for n in range(2)])
print(*[answer.choice for answer in answers])
"""


@contextmanager
def asking_process(page):
    with subprocess.Popen([sys.executable, "-c", ASKER], stdout=subprocess.PIPE, text=True) as process:
        try:
            page.goto(process.stdout.readline())
            page.get_by_label("Your name").fill("a")
            page.keyboard.press("Enter")
            page.locator("#card table").wait_for()
            yield process
        finally:
            process.kill()


def test_the_page_tells_a_killed_or_interrupted_run_from_a_finished_one(chromium):
    with chromium.new_page() as page:
        with asking_process(page):
            press(page, "y", "Question 1")
        page.get_by_text("no longer running").wait_for()
    with chromium.new_page() as page, asking_process(page) as process:
        process.send_signal(signal.SIGINT)
        page.get_by_text("lfkit was interrupted").wait_for()
    with chromium.new_page() as page, asking_process(page) as process:
        press(page, "n", "2 of 2")
        assert process.stdout.read() == "yes no\n"
        assert page.get_by_text("All done").is_visible()
