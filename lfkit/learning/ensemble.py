"""Average the rules' verdict with the unsupervised matcher's, after Oulabi and Bizer."""

from collections.abc import Collection
from typing import Self

import numpy as np

from lfkit.arrays import Floats, Ints
from lfkit.learning.odds import belief_of, log_odds, ramp
from lfkit.learning.stage import Constraint, Evidence

FULL_CONFIDENCE = 7.5  # in log-odds
SURE = 2.0


class Ensemble:
    """Join the label model, the unsupervised score and the user's rules, for two classes.

    A written rule holds knowledge that the data may not show, so where one fires it has half the say,
    unless it contradicts many of the surest items.

    Parameters
    ----------
    share
        The label model's say beside the unsupervised score's.
    tempered
        Whether the label model may accept no more items than the score does. One that knows nothing of the task needs
        this, and a small share, because rules on overlapping columns make it take a household for a person.
    trusted
        The names of the written rules that have their say, if that is settled. The others then have none.
    most_confident
        Use the paper's form: no label model, and only the most confident of the written rules that fire.
    """

    def __init__(
        self,
        *,
        share: float = 0.05,
        tempered: bool = True,
        trusted: Collection[str] | None = None,
        most_confident: bool = False,
    ) -> None:
        self.share = share
        self.tempered = tempered
        self.trusted = trusted
        self.most_confident = most_confident

    def fit(self, evidence: Evidence, belief: Floats, labels: Ints, constrain: Constraint) -> Self:
        self.cut_ = 0.0
        if evidence.unsupervised is not None and self.tempered:
            accepted = int((evidence.unsupervised[:, 1] > 0.5).sum())
            self.cut_ = max(float(np.sort(log_odds(belief))[-accepted - 1 :].min()), 0)
        self.trust_ = np.ones(evidence.n_written)
        if self.trusted is not None:
            self.trust_ *= [name in self.trusted for name in evidence.rule_names[: evidence.n_written]]
        elif evidence.n_written and not self.most_confident:
            odds = log_odds(constrain(belief_of(self._without_rules(evidence, belief))))
            surest_matches = odds >= max(SURE, np.median(odds[odds > 0]) if (odds > 0).any() else 0)
            for rule in range(evidence.n_written):
                items, votes, _ = evidence.votes.firing(rule)
                lost = surest_matches[items[votes == 0]].sum() / (surest_matches.sum() + 5)
                invented = (odds[items[votes == 1]] < -2 * SURE).sum() / ((votes == 1).sum() + 5)
                self.trust_[rule] = 1 - ramp(np.maximum(lost, invented), 0.2, 0.5)
        return self

    def predict_proba(self, evidence: Evidence, belief: Floats) -> Floats:
        odds = self._without_rules(evidence, belief)
        strongest, say = np.zeros((2, len(odds)), np.float32), np.zeros(len(odds), np.float32)
        for rule, trust in enumerate(self.trust_):
            items, votes, strengths = evidence.votes.firing(rule)
            strongest[votes, items] = np.maximum(strongest[votes, items], trust * (1 + strengths) / 2)
            say[items] = np.maximum(say[items], trust / 2)
        against, support = strongest
        if self.most_confident:
            against, support = against * (against >= support), support * (support > against)
        return belief_of((1 - say) * odds + FULL_CONFIDENCE * (support - against) / 2)

    def _without_rules(self, evidence: Evidence, belief: Floats) -> Floats:
        by_rules: Floats = np.clip(log_odds(belief) - self.cut_, -FULL_CONFIDENCE, FULL_CONFIDENCE, dtype=np.float32)
        if evidence.unsupervised is None:
            return by_rules
        share = 0 if self.most_confident else self.share
        return np.asarray((1 - share) * log_odds(evidence.unsupervised) + share * by_rules)
