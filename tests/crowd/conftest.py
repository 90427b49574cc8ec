import json
import queue
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

from lfkit.crowd import Browser, Card, ItemQuestion, Panel


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def pair():
    def make(number, left=None, right=None):
        records = ({"name": left or f"left {number}"}, {"name": right or f"right {number}"})
        return ItemQuestion("Are these the same?", Card((f"L{number}", f"R{number}"), records))

    return make


@pytest.fixture
def mention():
    """Highlights the second "York", after a character that takes two UTF-16 units."""
    card = Card(("t1", "22"), ({"text": "😀 New York loves New York City"},), (("text", 21, 25),))
    return ItemQuestion("What is this?", card, ("none", "person", "place"), "span")


@pytest.fixture
def cell():
    card = Card(("7", "city"), ({"city": "Bostn", "zip": "02134"},), (("city", 0, 5),))
    return ItemQuestion("Is this cell right?", card, corrects="value")


class Site:
    """Runs work that opens a page in the background, and posts to that page as its script does."""

    def __init__(self, pool):
        self.pool, self.opened, self.url = pool, queue.Queue(), None

    def run(self, work, *arguments, **options):
        """Return a future, once the page is open or the work is done."""
        opened, self.work = self.opened, self.pool.submit(work, *arguments, **options)
        self.work.add_done_callback(lambda _: opened.put(None))
        self.url = self.url or self.opened.get(timeout=120)
        return self.work

    def start(self, work, *arguments, **options):
        """As `run`, for work that opens a new page."""
        self.opened, self.url = queue.Queue(), None
        return self.run(work, *arguments, **options)

    def ask(self, questions, **options):
        return self.run(self.panel.ask, questions, **options)

    def post(self, person, action="state", **fields):
        form = urlencode({"person": person, **fields}).encode()
        try:
            response = build_opener(ProxyHandler({})).open(self.url + action, form, timeout=60)
        except HTTPError as refusal:
            response = refusal
        with response:
            return json.load(response)


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr("lfkit.crowd.server._FAREWELL", 0)
    with ThreadPoolExecutor(1) as pool:
        site = Site(pool)
        monkeypatch.setattr(webbrowser, "open", lambda url: site.opened.put(url))
        yield site
        if site.url and not site.work.done():  # a failed test may leave it waiting for answers
            with suppress(OSError):
                site.post("anyone", "stop")


@pytest.fixture
def served(site):
    """A site with a panel."""
    with Panel(Browser("answers.db")) as site.panel:
        yield site
