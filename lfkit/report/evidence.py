"""What the page shows of any learner: its scores, its rules and its least certain decisions."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lfkit.arrays import Ints
from lfkit.crowd.questions import Card
from lfkit.engine.interview import sentence
from lfkit.engine.learner import RuleLearner
from lfkit.report.contents import Case, Decisions, Tally

BINS, MOST_RULES, EXAMPLES, MOST_CASES, MOST_BARS = 40, 40, 3, 10, 12
IN_DOUBT = 0.1, 0.9


class RuleView(NamedTuple):
    """A row of the rule summary, and some items that the rule covers, each with its vote's probability."""

    name: str
    sentence: str
    summary: dict[Any, Any]
    covered: int
    examples: list[tuple[Card, str, float]]


def decisions_of(learner: RuleLearner, noun: str, **details: Any) -> Decisions:
    """Describe a learner's own decisions. ``details`` replace or add to what `Decisions` gets."""
    cut, items = learner.threshold_, np.arange(len(learner.predictions_))
    scores = learner.probabilities_[:, int(cut is not None) :].max(axis=1)
    accepted = learner.predictions_ >= int(cut is not None)
    own = {"items": items, "scores": scores, "accepted": accepted, "cut": cut, "explain": learner.explain}
    return Decisions(learner, noun, **(own | details))


def histogram(part: Decisions) -> list[tuple[int, int]]:
    """Count the items rejected and accepted in each band of scores."""
    bands = np.minimum(part.scores[part.items] * BINS, BINS - 1).astype(int)
    counts = np.bincount(2 * bands + part.accepted[part.items], minlength=2 * BINS)
    return [*zip(counts[::2].tolist(), counts[1::2].tolist(), strict=True)]


def in_doubt(part: Decisions) -> int:
    scores = part.scores[part.items]
    return int(((scores > IN_DOUBT[0]) & (scores < IN_DOUBT[1])).sum())


def rules(part: Decisions) -> Iterator[RuleView]:
    """Yield the user's rules and then the others, as many as fit, taking each label's widest in turn."""
    learner = part.learner
    summary = learner.rule_summary().reset_index()
    summary = summary[(summary["coverage"] > 0) | (summary["origin"] == "written")]
    ranked = summary.assign(
        learned=summary["origin"] != "written", turn=summary.groupby("label")["coverage"].rank(ascending=False)
    )
    kept = ranked.sort_values(["learned", "turn"]).head(MOST_RULES)
    ordered = kept.sort_values(["learned", "label", "turn"])
    for at, row in zip(ordered.index, ordered.to_dict("records"), strict=True):
        items, labels, _ = learner.evidence_.votes.firing(at)
        places = np.random.default_rng(at).choice(len(items), min(EXAMPLES, len(items)), replace=False)
        examples = [
            (learner.task_.question(item).card, learner.classes_[label], float(learner.probabilities_[item, label]))
            for item, label in zip(items[places].tolist(), labels[places].tolist(), strict=True)
        ]
        yield RuleView(row["rule"], sentence(learner.rules_[at], learner.classes_), row, len(items), examples)


def least_certain(part: Decisions) -> Iterator[Case]:
    """Yield the accepted items with the lowest scores, and then the rejected ones with the highest."""
    accepted, rejected = part.items[part.accepted[part.items]], part.items[~part.accepted[part.items]]
    count = MOST_CASES // 2 if len(accepted) and len(rejected) else MOST_CASES
    for item in [*accepted[lowest(part.scores[accepted], count)], *rejected[lowest(-part.scores[rejected], count)]]:
        card = part.learner.task_.question(int(item)).card
        yield Case(part.explain(int(item)), card, part.note(int(item)) if part.note else _gist(card))


def lowest(values: Any, count: int) -> Ints:
    return np.asarray(pd.Series(values).nsmallest(count).index, int)


def tally(title: str, values: Any) -> Tally:
    """Count the commonest values."""
    counts = pd.Series(values).value_counts()
    bars = [(str(value), int(count)) for value, count in counts.head(MOST_BARS).items()]
    return Tally(title, bars + [("all others", int(counts.iloc[MOST_BARS:].sum()))] * (len(counts) > MOST_BARS))


def _gist(card: Card) -> str:
    """Return a few words to know an item by."""
    marked = [(card.records[0][name] or "")[start:end] for name, start, end in card.highlights]
    values = [value for value in card.records[0].values() if value and value not in card.key]
    return " · ".join(marked or values[:3])
