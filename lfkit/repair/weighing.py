"""Join what the table says about a fix with what the rules vote and people answer."""

from typing import Self

import numpy as np
import polars as pl

from lfkit.arrays import Bools, Floats, Ints
from lfkit.learning.odds import belief_of, log_odds
from lfkit.learning.stage import Constraint, Evidence
from lfkit.repair.rewrites import RewriteRule
from lfkit.repair.rules import FIX, KEEP, FixingRule

_MOST_FROM_AGREEMENT = 0.3
_DOUBTFUL = 0.42  # agreement alone can't lift this to a half
_VERDICT = 5.0  # log odds: enough to overturn any proposal


def unbacked(fixes: pl.DataFrame) -> Bools:
    """Say which doubtful fixes the answers must not be stretched to.

    People are asked about unusual cells, so their answers count only for fixes of the same kind, in the same column,
    that are no less likely than those which they confirmed again and again.
    """
    doubtful, alike = pl.col("chance") < _DOUBTFUL, ("column", "kind")
    tested = doubtful & pl.col("known")
    right, wrong = tested & ~pl.col("refuted"), tested & pl.col("refuted")
    backed = right.sum().over(alike) >= 2 + 2 * wrong.sum().over(alike)
    backed &= pl.col("chance") >= pl.col("chance").filter(right).min().over(alike)
    # An induced rule's chance has been judged by the answers already.
    backed &= ~pl.col("kind").is_in([FixingRule.kind, RewriteRule.kind])
    return fixes.select(doubtful & ~pl.col("known") & ~backed.fill_null(False)).to_series().to_numpy()


class Weighing:
    """Start from each fix's chance, and add the label model's belief and the votes of the ``judges``.

    Rules that propose only ever vote for a fix, so their agreement alone can't tell a clean table from a dirty one,
    and has a small say. ``judges`` numbers the rules that propose nothing.
    """

    def __init__(self, judges: list[int]) -> None:
        self.judges = judges

    def fit(self, evidence: Evidence, belief: Floats, labels: Ints, constrain: Constraint) -> Self:
        return self

    def predict_proba(self, evidence: Evidence, belief: Floats) -> Floats:
        assert evidence.unsupervised is not None
        votes = evidence.votes.of_rules(self.judges)
        verdicts = votes.for_class(FIX).sum(axis=1) - 2 * votes.for_class(KEEP).sum(axis=1)
        agreement = _MOST_FROM_AGREEMENT * np.tanh(log_odds(belief))
        return belief_of(log_odds(evidence.unsupervised) + agreement + _VERDICT * verdicts)
