"""What the page shows of any learner: its scores, its rules and its least certain decisions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lfkit.arrays import Bools, Floats, Ints
from lfkit.crowd.questions import Card
from lfkit.display.rendering import percent
from lfkit.engine.explanation import Explanation
from lfkit.engine.interview import sentence
from lfkit.engine.learner import RuleLearner
from lfkit.report.accuracy import random_sample
from lfkit.report.contents import Case, Decisions, Example, RuleView, Tally

MOST_RULES, EXAMPLES, MOST_CASES, MOST_BARS, MOST_LISTED = 60, 3, 10, 12, 40


def decisions_of(learner: RuleLearner, noun: str) -> Decisions:
    """Describe a learner whose own decisions are the result."""
    cut = learner.threshold_
    scores = learner.probabilities_[:, int(cut is not None) :].max(axis=1)
    part = describe(learner, noun, scores, learner.predictions_ >= int(cut is not None), cut, learner.explain)
    return replace(part, sample=random_sample(learner, cut))


def describe(
    learner: RuleLearner,
    noun: str,
    scores: Floats,
    accepted: Bools,
    cut: float | None,
    explain: Callable[[int], Explanation],
    notes: Callable[[int], str] | None = None,
) -> Decisions:
    """Describe decisions about a learner's items. One whose score is NaN is left out."""
    items = np.flatnonzero(~np.isnan(scores))
    cases = []
    for item in items[least_certain(scores[items], accepted[items])].tolist():
        card = learner.task_.question(item).card
        cases.append(Case(explain(item), card, notes(item) if notes else _gist(card)))
    asked, simulated = {one.key for one in learner.answers_}, any(one.simulated for one in learner.answers_)
    facts = {
        "Cut": "None: each item gets its likeliest class" if cut is None else f"A probability above {percent(cut)}",
        "Stages": " → ".join(learner.beliefs_),
        "Known labels": f"{np.count_nonzero(learner.labels_ >= 0):,}",
        "Questions answered": f"{len(asked):,}" + ", by a simulated person" * simulated,
    }
    rules = list(_rules(learner, cut, notes))
    return Decisions(noun, scores[items], accepted[items], cut, rules, len(learner.rules_), cases, facts)


def least_certain(scores: Floats, accepted: Bools) -> Ints:
    """Return the accepted items with the lowest scores, and then the rejected ones with the highest."""
    count, series = MOST_CASES // (1 + (0 < accepted.sum() < len(accepted))), pd.Series(scores, dtype=float)
    return np.concatenate([series[accepted].nsmallest(count).index, series[~accepted].nlargest(count).index])


def some_of(count: int, seed: int) -> Ints:
    """Return the places of a rule's examples among its votes."""
    return np.random.default_rng(seed).choice(count, min(EXAMPLES, count), replace=False)


def tally(title: str, values: Any) -> Tally:
    """Count the commonest values."""
    counts = pd.Series(values).value_counts().sort_index().sort_values(ascending=False, kind="stable")
    bars = [(str(value), int(count)) for value, count in counts.head(MOST_BARS).items()]
    return Tally(title, bars + [("all others", int(counts.iloc[MOST_BARS:].sum()))] * (len(counts) > MOST_BARS))


def _rules(learner: RuleLearner, cut: float | None, notes: Callable[[int], str] | None) -> Iterator[RuleView]:
    """Yield the user's rules and then the others, as many as fit, taking each label's widest in turn."""
    summary = learner.rule_summary().reset_index()
    summary = summary.assign(
        silent=summary["coverage"] == 0,
        learned=summary["origin"] != "written",
        turn=summary.groupby("label")["coverage"].rank(ascending=False),
    )
    kept = (
        summary[~(summary["silent"] & summary["learned"])].sort_values(["silent", "learned", "turn"]).head(MOST_RULES)
    )
    ordered = kept.sort_values(["learned", "silent", "label", "turn"])
    for at, row in zip(ordered.index, ordered.to_dict("records"), strict=True):
        items, labels, _ = learner.evidence_.votes.firing(at)
        places = some_of(len(items), at)
        examples = [
            Example(
                learner.task_.question(item).card,
                f"{percent(learner.probabilities_[item, label])} {learner.classes_[label]}",
                notes(item) if notes else "",
            )
            for item, label in zip(items[places].tolist(), labels[places].tolist(), strict=True)
        ]
        tone = "" if cut is None or len(np.unique(labels > 0)) != 1 else "yes" if labels[0] else "no"
        origin = row["origin"] + ("" if row["voting"] else ", unused")
        told = sentence(learner.rules_[at], learner.classes_)
        yield RuleView(row["rule"], told, row["label"], tone, origin, row["coverage"], row["confidence"], examples)


def _gist(card: Card) -> str:
    """Return a few words to know an item by."""
    marked = [(card.records[0][name] or "")[start:end] for name, start, end in card.highlights]
    values = [value for value in card.records[0].values() if value and value not in card.key]
    return " · ".join(marked or values[:3])
