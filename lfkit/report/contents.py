"""What a task tells the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lfkit.arrays import Bools, Floats
from lfkit.crowd.questions import Card
from lfkit.engine.explanation import Explanation
from lfkit.report.accuracy import Sample, Score

_BANDS = 40


class Tally(NamedTuple):
    """A bar chart of counts."""

    title: str
    counts: Sequence[tuple[str, int]]


class Listing(NamedTuple):
    """A table of text."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


class Column(NamedTuple):
    """A compared column. ``weights`` are in bits, for values that are the same, alike and different."""

    name: str
    kind: str
    blank: float
    weights: Sequence[float]


class Example(NamedTuple):
    """An item that a rule votes on, and what became of the vote."""

    card: Card
    outcome: str
    note: str = ""


class RuleView(NamedTuple):
    """A rule. ``tone`` is "yes" if it only votes to accept, and "no" if only to reject."""

    name: str
    sentence: str
    label: str
    tone: str
    origin: str
    coverage: float
    confidence: float
    examples: Sequence[Example]


class Case(NamedTuple):
    """One decision, with its reasons."""

    why: Explanation
    card: Card | None
    note: str


class Cluster(NamedTuple):
    """Some records of a cluster, the ``links`` among them by position, and the weakest link of all."""

    name: str
    size: int
    mean: float
    ids: Sequence[str]
    card: Card
    links: Sequence[tuple[int, int, float]]
    weakest: Explanation


@dataclass
class Decisions:
    """The decisions about one kind of item, which ``noun`` names.

    ``scores`` is what the ``cut`` is held against. Without a cut, every item is ``accepted`` with its likeliest class.
    ``rules`` are those shown, of ``n_rules``. There is a ``sample`` where answers drawn at random could be used.
    """

    noun: str
    scores: Floats
    accepted: Bools
    cut: float | None
    rules: Sequence[RuleView]
    n_rules: int
    cases: Sequence[Case]
    facts: dict[str, str]
    title: str = ""
    sample: Sample | None = None
    columns: Sequence[Column] = ()
    tallies: Sequence[Tally] = ()
    listings: Sequence[Listing] = ()
    clusters: Sequence[Cluster] = ()
    curve: Sequence[tuple[float, Score]] = ()

    def histogram(self) -> list[list[int]]:
        """Count the items rejected and those accepted in each band of scores."""
        bands = np.minimum(self.scores * _BANDS, _BANDS - 1).astype(int)
        return list(np.bincount(2 * bands + self.accepted, minlength=2 * _BANDS).reshape(-1, 2).tolist())

    def between(self, low: float, high: float) -> int:
        return int(np.count_nonzero((self.scores > low) & (self.scores < high)))


@dataclass
class Contents:
    """A whole page. ``figures`` head it, and ``scores`` are against a truth, the main one first."""

    title: str
    figures: dict[str, int]
    parts: Sequence[Decisions]
    scores: Sequence[Score] = ()
    remark: str = ""
