"""What the writer of rules asks: what does each rule change, where is it wrong, and what do the rules miss?"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Bools, Floats, Ints
from lfkit.crowd.formulas import in_words
from lfkit.engine.settling import settled_labels
from lfkit.engine.state import State
from lfkit.errors import InputError
from lfkit.learning.stage import UNKNOWN
from lfkit.matching.evaluation import PAIR
from lfkit.matching.oracle import MatchOracle
from lfkit.matching.pairs import Pairs, distinct_pairs, positions, subset
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.outcome import Outcome
from lfkit.matching.results import outputs
from lfkit.rules.labels import MATCH
from lfkit.tables.reading import Source

MOST_REFITS = 20  # with more written rules, all are left out at once


def without(state: State, rules: list[int]) -> State:
    """Return the fit as it would be if these written rules had not been given."""
    others = np.setdiff1d(np.arange(len(state.rules)), rules)
    settled = settled_labels(
        state.task, [state.rules[at] for at in others], state.evidence.votes.of_rules(others), state.labels
    )
    return replace(state, settled=settled).refitted(np.setdiff1d(state.chain.voters, rules))


def honest_summary(summary: pd.DataFrame, state: State, truth: Source | None) -> pd.DataFrame:
    """Rate each written rule by a fit without it, and every rule by what is known to be true."""
    votes, written = state.evidence.votes, list(range(state.evidence.n_written))
    precision, changes = summary["precision"].to_numpy(copy=True), np.full(len(summary), np.nan)
    opposes = summary["opposes"].to_numpy(copy=True)
    for rules in [[rule] for rule in written] if len(written) <= MOST_REFITS else [written]:
        other = without(state, rules)
        precision[rules] = votes.of_rules(rules).precision(other.probabilities)
        opposes[rules] = votes.of_rules(rules).for_class(1 - MATCH).T @ other.decisions
        changes[rules] = (other.decisions != state.decisions).sum() if len(rules) == 1 else np.nan
    known = state.told if truth is None else _true_labels(state.task, truth)
    cast = [votes.for_class(label).T.astype(int) for label in (0, 1)]
    right = sum(own @ (known == label) for label, own in enumerate(cast))
    checked = sum(own @ (known != UNKNOWN) for own in cast)
    possible = sum((own.sum(axis=1) > 0) * (known == label).sum() for label, own in enumerate(cast))
    with np.errstate(invalid="ignore"):
        measured = {"checked": checked, "true_precision": right / checked, "true_recall": right / possible}
    reasons = [state.distrusted.get(rule, "") for rule in range(len(summary))]
    names = [name if at in written else in_words(name) for at, name in enumerate(summary.index)]
    summary = summary.assign(precision=precision, opposes=opposes, changes=changes, **measured, distrusted=reasons)
    return summary.set_axis(pd.Index(names, name="rule"))


def rule_errors(state: State, name: str) -> pd.DataFrame:
    """Return the pairs on which a rule votes against the labels and answers, or else against a fit without it."""
    names = [name if name == in_words(rule.name) else rule.name for rule in state.rules]
    if name not in names:
        raise InputError(f"there is no rule {name!r}; the written ones are {names[: state.evidence.n_written]}")
    items, votes, _ = state.evidence.votes.firing(rule := names.index(name))
    chance = without(state, [rule]).probabilities[items, MATCH]
    chance = np.where(state.told[items] == UNKNOWN, chance, state.told[items])
    wrong = np.flatnonzero(np.abs(votes - chance) > 0.5)
    wrong = wrong[np.argsort(-np.abs(votes - chance)[wrong], kind="stable")]
    task: Any = state.task
    said = np.take(task.classes, votes[wrong])
    return _with_records(task.records, subset(task.pairs, items[wrong]), vote=said, probability=chance[wrong])


def uncovered_matches(state: State, outcome: Outcome) -> pd.DataFrame:
    """Return the matches, among the pairs that the models were fitted to, for which no written rule votes."""
    task: Any = state.task
    written = state.evidence.votes.of_rules(range(state.evidence.n_written))
    pairs = subset(task.pairs, written.for_class(MATCH).sum(axis=1) == 0)
    if task.records is not outcome.records:
        numbers = outcome.records.numbers_of(task.records)
        pairs = subset((numbers[pairs[0]], numbers[pairs[1]]), np.minimum(numbers[pairs[0]], numbers[pairs[1]]) >= 0)
    matched, chance = verdicts(outcome, pairs)
    found = np.flatnonzero(matched)[np.argsort(-chance[matched], kind="stable")]
    return _with_records(outcome.records, subset(pairs, found), probability=chance[found])


def changed_pairs(before: Outcome, after: Outcome) -> pd.DataFrame:
    """Return the pairs that only one of two outcomes about the same records matches."""
    pairs = distinct_pairs([one.links[one.chosen].pairs for one in (before, after)])
    (was, _), (now, chance) = (verdicts(one, pairs) for one in (before, after))
    changed = was != now
    change = np.where(now[changed], "gained", "lost")
    return _with_records(after.records, subset(pairs, changed), change=change, probability=chance[changed])


def verdicts(outcome: Outcome, pairs: Pairs) -> tuple[Bools, Floats]:
    """Say which pairs match, and give their final probabilities: 0 for one too hopeless to have been kept."""
    at = positions(outcome.links.pairs, *pairs)
    chance = np.append(outcome.links.probability, 0)[at].astype(float).round(6)
    if outcome.clusters is None:
        return np.isin(at, outcome.chosen), chance
    return outcome.clusters[pairs[0]] == outcome.clusters[pairs[1]], chance


def _true_labels(task: Any, truth: Source) -> Ints:
    says, records = MatchOracle(truth).is_match, task.records
    pairs = zip(*(records.ids.gather(side) for side in task.pairs), strict=True)
    return np.array([says(one, other) or (records.one_table and says(other, one)) for one, other in pairs], int)


def _with_records(records: Records, pairs: Pairs, **columns: Any) -> pd.DataFrame:
    ids = {name: records.table(side).ids.gather(records.rows[pairs[side]]) for side, name in enumerate(PAIR)}
    return outputs.to_pandas(outputs.with_both_records(pl.DataFrame(ids | columns), records))
