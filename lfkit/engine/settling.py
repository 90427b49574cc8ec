"""Evidence that is final: known labels, and then the votes of hard rules."""

from collections.abc import Sequence

import numpy as np
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Floats, Ints
from lfkit.engine.task import Task
from lfkit.errors import InputError
from lfkit.learning.stage import UNKNOWN
from lfkit.rules.votes import Votes

_CONFLICTS_SHOWN = 3
_FEWEST_CALIBRATING = 20


def is_hard(rule: LabelingFunction) -> bool:
    """Say whether the rule's votes are final."""
    return bool(getattr(rule, "hard", False))


def settled_labels(task: Task, rules: Sequence[LabelingFunction], votes: Votes, labels: Ints | None = None) -> Ints:
    """Return each item's known label, or else its hard vote, or else -1. Refuse hard votes that conflict."""
    labels = votes.checked_labels(labels)
    settled, conflicts = labels.copy(), np.zeros(len(labels), bool)
    hard = {rule.name: votes.firing(index) for index, rule in enumerate(rules) if is_hard(rule)}
    for items, voted, _ in hard.values():
        conflicts[items] |= (settled[items] != UNKNOWN) & (settled[items] != voted)
        settled[items] = voted
    if len(unsettled := np.flatnonzero(conflicts & (labels == UNKNOWN))):
        shown = [
            f"({', '.join(task.question(item).card.key)}): "
            + ", ".join(
                f"{name!r} says {task.classes[label]}"
                for name, firing in hard.items()
                for label in firing.labels[firing.items == item]
            )
            for item in unsettled[:_CONFLICTS_SHOWN].tolist()
        ]
        more = f" and {len(unsettled) - len(shown):,} more" if len(unsettled) > len(shown) else ""
        raise InputError(f"hard rules conflict on {'; '.join(shown)}{more}; narrow a rule, or give these a label")
    return np.where(labels == UNKNOWN, settled, labels)


def if_mixed(labels: Ints) -> Ints:
    """Return the labels, or none if all are of one class: chosen for their class, they can't calibrate a model."""
    known = labels[labels != UNKNOWN]
    return labels if (known != known[:1]).any() else np.full(len(labels), UNKNOWN)


def calibrating(task: Task, labels: Ints) -> Ints:
    """Return the labels that may recalibrate other items. For a task that decides alone, a few are only exceptions."""
    too_few = task.decides_alone and (labels != UNKNOWN).sum() < _FEWEST_CALIBRATING
    return np.full(len(labels), UNKNOWN) if too_few else if_mixed(labels)


def impose(belief: Floats, settled: Ints) -> Floats:
    """Return the belief with certainty for the settled items."""
    items = np.flatnonzero(settled != UNKNOWN)
    if len(items):
        belief = belief.copy()
        belief[items] = np.eye(belief.shape[1])[settled[items]]
    return belief


def conclude(task: Task, belief: Floats, settled: Ints) -> Floats:
    """Return the final probabilities: the settled items stand, and their rivals lose."""
    return impose(task.constrain(impose(belief, settled)), settled) if len(belief) else belief
