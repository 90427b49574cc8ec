"""Join what the table says about a fix with what the rules vote and people answer."""

from typing import Self

import numpy as np
import polars as pl

from lfkit.arrays import Floats, Ints
from lfkit.learning.odds import belief_of, log_odds
from lfkit.learning.stage import Constraint, Evidence
from lfkit.repair.rules.base import FIX, KEEP
from lfkit.repair.rules.fixing import FixingRule
from lfkit.repair.rules.rewrites import RewriteRule
from lfkit.repair.rules.sources import SourcesRule

_MOST_FROM_AGREEMENT = 0.3
_BELOW_EVEN = 0.9  # odds
_VERDICT = 5.0  # log odds: enough to overturn any proposal


def most_odds(fixes: pl.DataFrame) -> Floats:
    """Return a limit to each fix's odds, which keeps the answers from being stretched to a doubtful one.

    People are asked about unusual cells, so their answers count only for fixes of the same kind, in the same column,
    that are no less likely than those which they confirmed again and again.
    """
    doubtful, alike = pl.col("chance") < 0.5, ("column", "kind")
    tested = doubtful & pl.col("known")
    right, wrong = tested & ~pl.col("refuted"), tested & pl.col("refuted")
    backed = right.sum().over(alike) >= 3 + 5 * wrong.sum().over(alike)
    backed &= pl.col("chance") >= pl.col("chance").filter(right).min().over(alike)
    # The chances of induced rules and of sources have been judged by the answers already.
    backed &= ~pl.col("kind").is_in([FixingRule.kind, RewriteRule.kind, SourcesRule.kind])
    unbacked = fixes.select(doubtful & ~pl.col("known") & ~backed.fill_null(False)).to_series().to_numpy()
    chance = fixes["chance"].to_numpy()
    unanswered = chance / (1 - chance) * np.exp(_MOST_FROM_AGREEMENT)
    return np.where(unbacked, np.maximum(unanswered, _BELOW_EVEN), np.inf)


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
