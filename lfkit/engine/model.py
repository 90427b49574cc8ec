"""What a fit has learned, apart from the items that it learned from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Floats, Ints
from lfkit.engine.chain import Chain, last
from lfkit.engine.settling import conclude, settled_labels
from lfkit.engine.task import Task, is_frame_task
from lfkit.learning.correction import Correction
from lfkit.learning.rulings import overruled
from lfkit.learning.stage import Evidence
from lfkit.rules.apply import apply_rules

ANSWERS, UPHELD = "answers", "upheld rules"


@dataclass(frozen=True, eq=False)
class Model:
    """Judges any items of the fitted kind, each alone, so in chunks of any size and on any machine.

    The first ``n_written`` rules are the user's. ``precision`` is each rule's, over the fitted items.
    ``upheld`` names the rules that overrule the models.
    """

    rules: Sequence[LabelingFunction]
    n_written: int
    chain: Chain
    correction: Correction | None
    threshold: float | None
    precision: Floats
    upheld: Sequence[str] = ()

    def gather(self, task: Task, n_jobs: int | None = None) -> Evidence:
        """Apply the rules to a task's items."""
        return gather(task, self.rules, self.n_written, n_jobs)

    def trace(self, evidence: Evidence) -> dict[str, Floats]:
        """Return the belief after each stage."""
        return corrected(self.correction, evidence, self.chain.trace(evidence), self.upheld)

    def settle(self, task: Task, evidence: Evidence, labels: Ints | None = None) -> Ints:
        """Return each item's known label, or else its hard vote, or else -1. Refuse hard votes that conflict."""
        return settled_labels(task, self.rules, evidence.votes, labels)

    def judge(self, task: Task, n_jobs: int | None = None, labels: Ints | None = None) -> Floats:
        """Return a task's items by classes, after rivals have competed."""
        evidence = self.gather(task, n_jobs)
        return conclude(task, last(self.trace(evidence)), self.settle(task, evidence, labels))


def gather(task: Task, rules: Sequence[LabelingFunction], n_written: int, n_jobs: int | None) -> Evidence:
    votes = apply_rules(rules, task.items, len(task.classes), n_jobs=n_jobs)
    if not is_frame_task(task) or task.features.shape[1]:
        return Evidence(votes, n_written, task.features, task.feature_names, task.unsupervised(), _names(rules))
    # With nothing else to go on, answers teach how far to trust each vote.
    cast = sparse.hstack([votes.for_class(label) for label in range(votes.n_classes)], "csr", np.float32)
    names = [f"{rule.name}: {name}" for name in task.classes for rule in rules]
    return Evidence(votes, n_written, cast, names, None, _names(rules))


def _names(rules: Sequence[LabelingFunction]) -> list[str]:
    return [rule.name for rule in rules]


def corrected(
    correction: Correction | None, evidence: Evidence, beliefs: dict[str, Floats], upheld: Collection[str] = ()
) -> dict[str, Floats]:
    """Add the belief after labels and answers, and after the rules that they upheld, if there were any."""
    if correction is not None:
        beliefs = beliefs | {ANSWERS: correction.predict_proba(evidence, last(beliefs))}
    return beliefs | {UPHELD: overruled(last(beliefs), evidence, upheld)} if upheld else beliefs
