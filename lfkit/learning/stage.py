"""What every model in the chain reads, and the protocol that makes each one replaceable."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

from scipy import sparse

from lfkit.arrays import Floats, Ints
from lfkit.rules.votes import Votes

UNKNOWN = -1

Constraint = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Evidence:
    """All that is known about some items. The first ``n_written`` rules are the user's own.

    ``features`` is dense with NaN for missing, or sparse. ``unsupervised`` is items by classes.
    """

    votes: Votes
    n_written: int
    features: Floats | sparse.csr_array
    feature_names: Sequence[str]
    unsupervised: Floats | None = None
    rule_names: Sequence[str] = ()

    def of_rules(self, rules: Ints) -> "Evidence":
        """Return the evidence with only these rules' votes."""
        if len(rules) == self.votes.n_rules:
            return self
        names = [self.rule_names[rule] for rule in rules] if self.rule_names else ()
        n_written = int((rules < self.n_written).sum())
        return replace(self, votes=self.votes.of_rules(rules), n_written=n_written, rule_names=names)


class Stage(Protocol):
    """A model that improves the belief, items by classes, left by the stages before it."""

    def fit(self, evidence: Evidence, belief: Floats, labels: Ints, constrain: Constraint) -> Self:
        """Learn. ``labels`` has ``UNKNOWN`` for most items; ``constrain`` weighs items against their rivals."""
        ...

    def predict_proba(self, evidence: Evidence, belief: Floats) -> Floats:
        """Judge each item alone, so that new items can be scored in chunks of any size."""
        ...
