"""What a task tells the page."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from lfkit.arrays import Bools, Floats
from lfkit.crowd.questions import Card
from lfkit.engine.explanation import Explanation
from lfkit.report.accuracy import Sample, Score

_BANDS, _MOST_BARS = 40, 12
UNSURE = 0.1, 0.9


class Tally(NamedTuple):
    """A bar chart of counts."""

    title: str
    counts: Sequence[tuple[str, int]]

    @classmethod
    def of(cls, title: str, values: pl.Series) -> "Tally":
        """Count the commonest values."""
        counts = values.alias("value").value_counts().sort("count", "value", descending=[True, False])
        rest = [("all others", int(counts["count"][_MOST_BARS:].sum()))] * (counts.height > _MOST_BARS)
        return cls(title, [(str(value), count) for value, count in counts.head(_MOST_BARS).rows()] + rest)


class Listing(NamedTuple):
    """A whole table, of which the page shows the first rows. ``name`` is for its file."""

    title: str
    name: str
    frame: pl.DataFrame


class Column(NamedTuple):
    """A compared column. ``weights`` are in bits, for values that are the same, alike and different."""

    name: str
    other_name: str
    kind: str
    blank: float
    weights: Sequence[float]
    note: str


class Example(NamedTuple):
    """An item that a rule votes on, and what to say about it. ``new`` would replace the highlighted value."""

    card: Card
    remark: str
    new: str | None


class RuleView(NamedTuple):
    """A rule, with how many of its votes could be ``checked`` and how many of those are ``wrong``.

    ``tone`` is "yes" if it only votes to accept, and "no" if only to reject. ``effect`` is "helps", "weak", "harms" or,
    for a hard rule that only a truth could judge, "check".
    """

    name: str
    sentence: str
    label: str
    tone: str
    origin: str
    hard: bool
    votes: int
    checked: int
    wrong: int
    effect: str
    warning: str
    examples: Sequence[Example]


class Case(NamedTuple):
    """One decision. There is no ``why`` for a thing that was never a candidate.

    ``mark`` is "wrong" or "missed" if the truth says so. ``related`` has the rivals or links that bear on it.
    """

    why: Explanation | None
    card: Card
    mark: str = ""
    reason: str = ""
    new: str | None = None
    related: Sequence[Example] = ()


class Mistakes(NamedTuple):
    """Things that are wrong or missed: all of them, and some as cases. The listing has a column ``reason``."""

    listing: Listing
    cases: Sequence[Case]
    part: int = -1  # which of the page's decisions they are among

    @property
    def reasons(self) -> Tally:
        return Tally.of("", self.listing.frame["reason"])


class Cluster(NamedTuple):
    """A cluster's ``members``, the first of them on a card, the ``links`` among those, and the weakest link of all."""

    name: str
    members: Sequence[str]
    mean: float
    card: Card
    links: Sequence[tuple[int, int, float]]
    weakest: Case | None

    def numbered(self) -> Example:
        """Return the records under the numbers that the graph of their links uses."""
        names = tuple(f"{number}. {name}" for number, name in enumerate(self.card.key, 1))
        return Example(replace(self.card, key=names), "", None)


@dataclass
class Decisions:
    """The decisions about one kind of item, which ``noun`` names.

    ``scores`` is what the ``cut`` is held against. Without a cut, every item is ``accepted`` with its likeliest class.
    There is a ``sample`` where answers drawn at random could be used. ``lists`` makes the whole tables behind the
    cases and the rules, which are too costly to make unless they are written.
    """

    noun: str
    scores: Floats
    accepted: Bools
    cut: float | None
    has_truth: bool
    rules: Sequence[RuleView]
    n_rules: int
    cases: Sequence[Case]
    facts: dict[str, str]
    lists: Callable[[], dict[str, pl.DataFrame]]
    title: str = ""
    prefix: str = ""
    sample: Sample | None = None
    doubts: Sequence[str] = ()
    columns: Sequence[Column] = ()
    order: Sequence[str] = ()  # the columns that say most come first
    naming: Sequence[str] = ()  # the columns to know a record by
    set_aside: dict[str, str] = field(default_factory=dict)
    placeholders: dict[str, str] = field(default_factory=dict)
    weakest_clusters: Sequence[Cluster] = ()
    largest_clusters: Sequence[Cluster] = ()
    curve: Sequence[tuple[float, Score]] = ()

    def histogram(self) -> list[list[int]]:
        """Count the items rejected and those accepted in each band of scores."""
        bands = np.minimum(self.scores * _BANDS, _BANDS - 1).astype(int)
        return list(np.bincount(2 * bands + self.accepted, minlength=2 * _BANDS).reshape(-1, 2).tolist())

    @property
    def n_unsure(self) -> int:
        return int(is_unsure(self.scores, self.cut).sum())


def is_unsure(scores: Floats, cut: float | None) -> Bools:
    """Without a cut, a score is that of the likeliest class, so no score is too low to be in doubt."""
    return np.asarray((scores > (0 if cut is None else UNSURE[0])) & (scores < UNSURE[1]))


@dataclass
class Verdict:
    """What a truth says of the result. ``misfits`` tell where it does not fit, and the main score comes first."""

    misfits: list[str]
    scores: Sequence[Score] = ()
    mistakes: Sequence[Mistakes] = ()
    remark: str = ""


@dataclass
class Contents:
    """A whole page. ``figures`` head it, and ``found`` and ``left_over`` are the result and the rest of the input."""

    title: str
    figures: dict[str, int]
    parts: Sequence[Decisions]
    verdict: Verdict | None
    tallies: Sequence[Tally] = ()
    found: Sequence[Listing] = ()
    left_over: Sequence[Listing] = ()

    def warnings(self) -> list[str]:
        """Return what a reader must know before anything else."""
        doubts = [doubt for part in self.parts for doubt in (*part.doubts, *(rule.warning for rule in part.rules))]
        return [one for one in dict.fromkeys([*(self.verdict.misfits if self.verdict else ()), *doubts]) if one]

    def lists(self) -> Iterator[tuple[str, pl.DataFrame]]:
        """Yield each table that the page caps, whole."""
        mistakes = [one.listing for one in self.verdict.mistakes] if self.verdict else []
        yield from ((listing.name, listing.frame) for listing in (*self.found, *self.left_over, *mistakes))
        yield from ((part.prefix + name, frame) for part in self.parts for name, frame in part.lists().items())
