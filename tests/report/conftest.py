from html.parser import HTMLParser

import pandas as pd
import pytest

import lfkit
from lfkit.engine.combining import Combiner
from lfkit.extraction import EntityExtractor, RelationExtractor
from lfkit.longtail import Discoverer
from lfkit.repair import Repairer
from lfkit.schema import SchemaMatcher

MARKUP = "</title></style>\"'><script>document.title='ran'</script><img src=x onerror=alert(1)>{{7*7}}&amp;"


class Page(HTMLParser):
    """A page's tags, attributes, text and table rows, as a parser other than lfkit's reads them."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.pieces, self.rows, self.cell = set(), [], [], [], False
        self.feed(html)
        self.text = " ".join("".join(self.pieces).split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self.rows[-1].append("")
            self.cell = True

    def handle_endtag(self, tag):
        self.cell &= tag not in ("td", "th")

    def handle_data(self, data):
        self.pieces.append(data)
        if self.cell:
            self.rows[-1][-1] += data

    def row(self, name):
        """The cells of the last row with this name."""
        return next([cell.strip() for cell in row[1:]] for row in reversed(self.rows) if row[0].strip() == name)


@pytest.fixture(scope="session")
def parse():
    return Page


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def shops():
    left, right, truth = lfkit.datasets.products(200)
    return lfkit.Matcher("product").fit(left, right), truth


@pytest.fixture(scope="session")
def people():
    table, truth = lfkit.datasets.people(300)
    return lfkit.Matcher().fit(table), truth


@pytest.fixture(scope="session")
def marked_up():
    """Every kind of estimator, fitted to data whose ids, columns, values, classes and rules are markup."""
    text = MARKUP
    rule = lfkit.rule(1, name=text)(lambda items: [True] * len(items))
    table = pd.DataFrame({"id": [f"{text}{n}" for n in range(4)], text: [text] * 3 + ["other"], "zip": "02139"})
    spans = {"head_start": 0, "head_end": 3, "tail_start": 8, "tail_end": 11}
    sentences = pd.DataFrame({"id": [text], "text": [f"Ann wed Bob {text}"], **spans})
    rows = pd.DataFrame({"table": [1, 2, 3], "label": text})
    votes = pd.DataFrame({"item": [text, text, "b"], "source": [text, "x", "x"], "label": [text, text, "no"]})
    return {
        "match": lfkit.Matcher([rule]).fit(table, table),
        "dedupe": lfkit.Matcher([rule]).fit(table),
        "discover": Discoverer().fit(rows, pd.DataFrame({"id": [text], "label": [text]})),
        "align": SchemaMatcher([rule]).fit(table, table),
        "repair": Repairer(fds=[("zip", text)]).fit(table),
        "entities": EntityExtractor().fit(sentences, seeds=pd.DataFrame({"name": ["Ann"], "type": [text]})),
        "relations": RelationExtractor([rule], relations=[text]).fit(sentences),
        "learner": lfkit.RuleLearner([rule], classes=["no", text]).fit(table),
        "combine": Combiner().fit(votes),
    }
