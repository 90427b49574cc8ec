import queue
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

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


@pytest.fixture
def served(monkeypatch):
    """A panel with a page. ``ask`` runs in the background and returns a future; ``url`` is set by the first."""
    opened = queue.Queue()
    monkeypatch.setattr(webbrowser, "open", opened.put)
    monkeypatch.setattr("lfkit.crowd.server._FAREWELL", 0)
    with ThreadPoolExecutor(1) as pool, Panel(Browser("answers.db")) as panel:
        site = SimpleNamespace(panel=panel, url=None)

        def ask(questions, **options):
            future = pool.submit(panel.ask, questions, **options)
            site.url = site.url or opened.get(timeout=60)
            return future

        site.ask = ask
        yield site
