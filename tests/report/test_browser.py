"""The page in real browsers."""

import base64
import math
import shutil
import subprocess
import unicodedata

import pytest

import lfkit
from lfkit.report import Report

pytestmark = pytest.mark.slow

OPEN_ALL = "document.querySelectorAll('details').forEach(one => one.open = true)"
CUT_OFF = """[...document.querySelectorAll('.panel, .reasons, .examples')]
    .filter(one => one.scrollWidth > one.clientWidth + 1).map(one => one.innerText.slice(0, 60))"""
LIGHTNESS = """(node, property) => {
    const canvas = new OffscreenCanvas(1, 1).getContext('2d');
    canvas.fillStyle = getComputedStyle(node)[property];
    canvas.fillRect(0, 0, 1, 1);
    const [red, green, blue] = canvas.getImageData(0, 0, 1, 1).data;
    return (0.2 * red + 0.7 * green + 0.1 * blue) / 255;
}"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("chromium-browser"))


@pytest.fixture
def tab(browser):
    context = browser.new_context(offline=True)
    yield context.new_page()
    context.close()


@pytest.fixture
def visit(tab, tmp_path):
    def open_report(fitted, truth=None):
        lfkit.write_report(fitted, tmp_path / "r.html", truth=truth)
        tab.goto((tmp_path / "r.html").as_uri())
        return tab

    return open_report


@pytest.fixture
def check_print():
    def check(pdf, matcher):
        text = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True).stdout.decode()
        lines = [line.strip() for line in unicodedata.normalize("NFKC", text).splitlines() if line.strip()]
        assert text.count("stage by stage") >= 10
        assert all(name in lines for name in matcher.kinds_)
        assert sum(len(line) == 1 and line.isalpha() for line in lines) < len(lines) / 100

    return check


def test_no_page_runs_or_fetches_anything(tab, visit, marked_up, markup):
    noise, requests = [], set()
    tab.on("console", lambda message: noise.append(message.text))
    tab.on("request", lambda request: requests.add(request.url))
    for fitted in marked_up.values():
        visit(fitted).evaluate(OPEN_ALL)
        assert tab.title() == tab.locator("h1").inner_text()
        assert markup in tab.locator("main").inner_text()
    assert (noise, requests) == ([], {tab.url})


def test_the_policy_would_stop_markup_that_slipped_through(tab, shops, tmp_path):
    (tmp_path / "dot.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')
    html = Report(shops[0]).html.replace("<main>", "<script>window.ran = true</script><img src='dot.svg'><main>")
    for name, text, outcome in [("with", html, [False, 0]), ("without", html.replace("http-equiv", "name"), [True, 9])]:
        (tmp_path / f"{name}.html").write_text(text, encoding="utf-8")
        tab.goto((tmp_path / f"{name}.html").as_uri())
        assert tab.evaluate("[!!window.ran, document.images[0].naturalWidth]") == outcome


def test_a_decision_opens_and_its_chart_is_to_scale(visit, shops):
    matcher, truth = shops
    case = visit(matcher, truth).locator("details.case").nth(1)
    assert not case.locator(".waterfall").is_visible()
    case.locator("summary").click()

    def middle(shape):
        box = shape.bounding_box()
        return box["x"] + box["width"] / 2

    even, likely = (middle(case.locator("svg").get_by_text(tick, exact=True)) for tick in ("50%", "90%"))
    odds = math.exp(math.log(9) * (middle(case.locator("circle")) - even) / (likely - even))
    why = matcher.explain(*case.locator(".key bdi").all_inner_texts())
    assert odds / (1 + odds) == pytest.approx(why.probability, abs=0.02)


@pytest.mark.parametrize("width", [380, 768, 1200])
def test_the_page_never_scrolls_sideways(width, tab, visit, people, marked_up):
    tab.set_viewport_size({"width": width, "height": 800})
    for given in [people, *zip(marked_up.values())]:
        visit(*given).evaluate(OPEN_ALL)
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        assert width > 800 or tab.evaluate(CUT_OFF) == []


def test_it_prints_with_its_cases_open(visit, people, check_print):
    check_print(visit(*people).pdf(), people[0])


def test_the_keyboard_opens_a_case_and_the_dark_theme_is_legible(visit, shops):
    tab = visit(*shops)
    for key in ("Tab", "Tab", "Enter"):
        tab.keyboard.press(key)
    assert tab.locator("details.case[open]").count() == 2
    tab.emulate_media(color_scheme="dark")
    for name in ("body", ".soft", ".chip.yes", ".chip.no"):
        assert tab.locator(name).first.evaluate(LIGHTNESS, "color") > 0.6
    assert tab.locator(".panel").first.evaluate(LIGHTNESS, "backgroundColor") < 0.2


def test_firefox_shows_and_prints_it(firefox, people, check_print, tmp_path):
    lfkit.write_report(people[0], tmp_path / "r.html", truth=people[1])
    firefox.set_window_rect(width=500, height=800)
    firefox.navigate((tmp_path / "r.html").as_uri())
    check_print(base64.b64decode(firefox._send_message("WebDriver:Print", {}, key="value")), people[0])
    firefox.execute_script(OPEN_ALL)
    assert firefox.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    assert firefox.execute_script(f"return {CUT_OFF}") == []


def test_a_notebook_keeps_its_own_look(tab, shops):
    matcher, _ = shops
    why = matcher.explain(*matcher.matches_.iloc[0, :2])
    tab.set_content("<table id='own'><tr><td>cell</table>")
    before = tab.locator("#own").bounding_box()
    tab.set_content("<table id='own'><tr><td>cell</table>" + why._repr_html_() + Report(matcher)._repr_html_())
    assert tab.locator("#own").bounding_box() == before
    assert tab.locator(".waterfall").is_visible()
    assert tab.frame_locator("iframe").locator("h1").inner_text() == "Matches between two tables"
