"""One task's items, with all that has been learned about them."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Floats, Ints
from lfkit.engine.chain import Chain, last
from lfkit.engine.model import ANSWERS, Model, corrected
from lfkit.engine.settling import calibrating, conclude, impose, is_hard
from lfkit.engine.task import Propagated, Task
from lfkit.learning.aggregators import Aggregator
from lfkit.learning.correction import Correction
from lfkit.learning.cut import decide
from lfkit.learning.label_model import LabelModel
from lfkit.learning.observations import Observations
from lfkit.learning.rulings import left_to_models
from lfkit.learning.stage import UNKNOWN, Evidence, Stage

RULED_DOUBT = 0.2


@dataclass(frozen=True)
class FitSettings:
    """The unfitted models from which every refit starts."""

    aggregator: Aggregator
    stages: dict[str, Stage]
    gan: Any
    n_jobs: int | None
    random_state: int


@dataclass(frozen=True, eq=False)
class State:
    """A fit. Each step of learning returns a new one, so that a refit can be tried and dropped.

    The first ``n_own`` rules are written or proposed, and the rest are mined, the upheld ones first. ``labels`` are
    those known, and ``settled`` adds the hard votes. ``confidence`` is each rule's, if the GAN has judged them.
    """

    task: Task
    settings: FitSettings
    rules: Sequence[LabelingFunction]
    n_own: int
    evidence: Evidence
    labels: Ints
    settled: Ints
    chain: Chain
    chain_beliefs: dict[str, Floats]
    heard: Observations
    confidence: Floats | None = None
    distrusted: dict[int, str] = field(default_factory=dict)

    def refitted(self, voters: Ints, taught: tuple[Ints, Ints] | None = None) -> Self:
        """Fit the chain again on these rules' votes. ``taught`` has items and their labels, beside those settled."""
        labels = self.settled.copy()
        if taught is not None:
            labels[taught[0]] = np.where(labels[taught[0]] == UNKNOWN, taught[1], labels[taught[0]])
        distrusted = {
            at: why for at, why in self.task.distrusted(self.evidence, self.told).items() if not is_hard(self.rules[at])
        }
        voters = np.setdiff1d(voters, list(distrusted))
        aggregator: Any = copy.copy(self.settings.aggregator)
        if self.confidence is not None and getattr(aggregator, "confidences", ()) is None:
            aggregator.confidences = self.confidence[voters]
        if isinstance(aggregator, LabelModel) and self.task.decides_alone and (voters >= self.n_own).any():
            # Mined rules agree because they were drawn from one belief, so their agreement can't say how good they are.
            aggregator.precisions = self.precision[voters].clip(0, 1)
            if aggregator.class_balance is None:
                aggregator.class_balance = self.probabilities.sum(axis=0, dtype=float) + 1e-3
        chain = Chain.of_copies(aggregator, self.settings.stages, voters)
        beliefs = chain.fit(self.evidence, labels, self.constrain)
        return replace(self, chain=chain, chain_beliefs=beliefs, distrusted=distrusted)

    @cached_property
    def told(self) -> Ints:
        """Each item's known label, or else the last answer about it, or else -1."""
        answered = np.full(len(self.labels), UNKNOWN)
        answered[[one.item for one in self.heard.on_items]] = [one.label for one in self.heard.on_items]
        return np.where(self.labels == UNKNOWN, answered, self.labels)

    def constrain(self, belief: Floats) -> Floats:
        return conclude(self.task, belief, self.settled)

    @cached_property
    def correction(self) -> Correction | None:
        labels, heard = calibrating(self.task, self.labels), left_to_models(self.heard, self.evidence)
        if (labels == UNKNOWN).all() and not len(heard.items):
            return None
        belief = last(self.chain_beliefs)
        return self.task.correction().fit(self.evidence, belief, labels, self.task.constrain, heard)

    @cached_property
    def beliefs(self) -> dict[str, Floats]:
        """The belief after each stage, with each item judged alone."""
        return corrected(self.correction, self.evidence, self.chain_beliefs, self.heard.upheld)

    @property
    def unruled(self) -> Floats:
        """The last belief before the upheld rules."""
        return self.beliefs.get(ANSWERS, last(self.chain_beliefs))

    @cached_property
    def belief(self) -> Floats:
        """The last belief, with each item's own answers, label and hard vote, before rivals compete."""
        belief, items = last(self.beliefs), self.heard.items
        if len(items):
            belief, asked = belief.copy(), [answer.item for answer in self.heard.on_items]
            # An answer outranks an ordinary or an upheld rule, however sure that has made the belief.
            deciding = np.r_[: self.evidence.n_written, self.n_own : self.n_own + len(self.heard.upheld)]
            ruled = self.evidence.votes.matrix[:, deciding].sum(axis=1)[asked] > 0
            doubt = np.maximum(self.task.least_doubt, RULED_DOUBT * (ruled & self.task.decides_alone))[:, None]
            belief[asked] = belief[asked].clip(doubt, 1 - doubt)
            belief[items] = self.heard.weigh(impose(belief[items], self.settled[items]))[0]
        return impose(belief, self.settled)

    @cached_property
    def propagated(self) -> Propagated:
        return self.task.heed(self.constrain(self.belief), lambda: self.constrain(last(self.beliefs)), self.heard)

    @cached_property
    def probabilities(self) -> Floats:
        if not len(self.heard.items):
            return self.constrain(self.belief)
        return impose(self.propagated.probabilities, self.settled)

    @cached_property
    def threshold(self) -> float | None:
        if not self.task.has_none:
            return None
        # Only calibrated probabilities can say where F1 is highest.
        return 0.5 if self.correction is None else self.task.cut(self.probabilities)

    @cached_property
    def decisions(self) -> Ints:
        return decide(self.probabilities, self.threshold)

    @cached_property
    def precision(self) -> Floats:
        return self.evidence.votes.precision(self.probabilities)

    @cached_property
    def model(self) -> Model:
        fitted = self.chain, self.correction, self.threshold, self.precision
        return Model(self.rules, self.evidence.n_written, *fitted, list(self.heard.upheld))
