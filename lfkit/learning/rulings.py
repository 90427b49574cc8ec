"""Rules that people have upheld, set above the models."""

from collections.abc import Iterable

import numpy as np

from lfkit.arrays import Floats
from lfkit.learning.observations import Observations
from lfkit.learning.stage import Evidence
from lfkit.rules.votes import Firing

# Nine of ten examples were right, and a rule for class 0 must also outweigh the pull of related items.
_RIGHT, _RIGHT_OF_NONE = 0.93, 0.99


def overruled(belief: Floats, evidence: Evidence, upheld: Iterable[str]) -> Floats:
    """Return the belief with each upheld rule's label made likely wherever it votes. Class 0 has the last word."""
    belief = belief.copy()
    for items, labels, _ in sorted(_firings(evidence, upheld), key=lambda firing: not firing.labels.any()):
        own = belief[items, labels]
        raised = np.maximum(own, np.where(labels == 0, _RIGHT_OF_NONE, _RIGHT))
        belief[items] *= ((1 - raised) / np.maximum(1 - own, 1e-12))[:, None]
        belief[items, labels] = raised
    return belief


def left_to_models(heard: Observations, evidence: Evidence) -> Observations:
    """Return the answers without those about items that an upheld rule decides, from which no model should learn."""
    ruled = [firing.items for firing in _firings(evidence, heard.upheld)]
    on_items = [answer for answer in heard.on_items if not any(answer.item in items for items in ruled)]
    return Observations(on_items, heard.on_rules, heard.n_classes)


def _firings(evidence: Evidence, names: Iterable[str]) -> list[Firing]:
    return [evidence.votes.firing(list(evidence.rule_names).index(name)) for name in names]
