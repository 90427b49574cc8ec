"""What a task tells the page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lfkit.arrays import Bools, Floats, Ints
from lfkit.crowd.questions import Card
from lfkit.engine.explanation import Explanation
from lfkit.engine.learner import RuleLearner
from lfkit.report.accuracy import Score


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


class Case(NamedTuple):
    """One decision, with its reasons."""

    why: Explanation
    card: Card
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
    """One learner's decisions about its items, which ``noun`` names.

    ``scores`` is what the ``cut`` is held against. Without a cut, every item is ``accepted`` with its likeliest class.
    Only the ``items`` are shown, and ``sampled`` says whether answers drawn at random may be used to judge them.
    """

    learner: RuleLearner
    noun: str
    items: Ints
    scores: Floats
    accepted: Bools
    cut: float | None
    explain: Callable[[int], Explanation]
    note: Callable[[int], str] | None = None
    sampled: bool = True
    title: str = ""
    facts: dict[str, str] = field(default_factory=dict)
    columns: Sequence[Column] = ()
    tallies: Sequence[Tally] = ()
    listings: Sequence[Listing] = ()
    clusters: Sequence[Cluster] = ()
    curve: Sequence[tuple[float, Score]] = ()


@dataclass
class Contents:
    """A whole page. ``figures`` head it, and ``scores`` are against a truth, the main one first."""

    title: str
    figures: dict[str, int]
    parts: Sequence[Decisions]
    scores: Sequence[Score] = ()
    remark: str = ""
