"""Move a decision boundary to the natural gaps between groups of items."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from scipy.special import expit, logit

from lfkit.arrays import Floats, Ints
from lfkit.learning.odds import belief_of, log_odds
from lfkit.learning.sampling import weighted_sample
from lfkit.learning.stage import Constraint, Evidence
from lfkit.parallel import in_chunks

FEWEST_ITEMS, SAMPLE = 100, 12_000
SMOOTHING = 0.3
MIXTURES, GROUPS, ITERATIONS = 3, 15, 20
SWAY = 2.0  # how much more the log-odds of an item's group count than its own


class LatentClasses:
    """Group the items by their pattern of agreement, and let each group's majority sway its members.

    Members of one household agree on surname, street and phone and differ in first name and birth
    date. No single cut on an average separates them from people who moved, but they form a group of
    their own, most of which lies below the cut. The groups are the components of naive Bayes mixtures,
    several of which are averaged because each depends on its start.

    Parameters
    ----------
    cuts
        For each feature to use, the thresholds that divide it into levels.
    """

    def __init__(self, cuts: Mapping[str, Sequence[float]], *, random_state: int = 0) -> None:
        self.cuts = cuts
        self.random_state = random_state

    def fit(self, evidence: Evidence, belief: Floats, labels: Ints, constrain: Constraint) -> Self:
        self.fitted_ = len(belief) >= FEWEST_ITEMS and bool(self.cuts)
        if not self.fitted_:
            return self
        rng = np.random.default_rng(self.random_state)
        odds, teacher = log_odds(belief), constrain(belief)[:, 1]
        # Groups are spent where they matter: on about three times as many items as there are positives.
        cut = np.sort(odds)[-int(3 * teacher.sum()) - 50 :].min(initial=np.inf)
        plausible = expit(2 * (odds - cut)) + 0.02
        items, weights = weighted_sample(plausible, SAMPLE, rng)
        weights = (weights * plausible[items]).astype(np.float32)
        levels, feature_of = self._levels(evidence, items)
        same_feature = (feature_of[:, None] == feature_of).astype(np.float32)

        order = np.argsort(odds[items], kind="stable")
        band = np.empty(len(items), int)
        band[order] = np.minimum(np.cumsum(weights[order]) / weights.sum() * GROUPS, GROUPS - 1)
        shares = (np.arange(GROUPS)[:, None] == band) + 0.3 * rng.random((MIXTURES, GROUPS, len(items)), np.float32)
        shares /= shares.sum(axis=1, keepdims=True)
        for _ in range(ITERATIONS):
            shares *= weights
            counts = shares @ levels.T + np.float32(SMOOTHING)
            self.level_odds_ = np.log(counts / (counts @ same_feature))
            self.group_odds_ = np.log(shares.sum(axis=2, keepdims=True) + np.float32(1e-3))
            shares = self._memberships(levels)
        shares *= weights
        positive = (shares @ teacher[items] + 0.01) / (shares.sum(axis=2) + 0.1)
        self.positive_ = expit(SWAY * logit(positive)).astype(np.float32)
        return self

    def predict_proba(self, evidence: Evidence, belief: Floats) -> Floats:
        if not self.fitted_:
            return belief

        def by_group(chunk: slice) -> Floats:
            memberships = self._memberships(self._levels(evidence, chunk)[0])
            return np.asarray((self.positive_[:, None] @ memberships).mean(axis=0)[0])

        positive = np.clip(np.concatenate(in_chunks(by_group, len(belief), 10_000)), 1e-4, 1 - 1e-4)
        return belief_of(logit(positive) + log_odds(belief))

    def _levels(self, evidence: Evidence, items: Ints | slice) -> tuple[Floats, Ints]:
        """Return levels by items, 1 where the item has the level, and each level's feature. NaN has no level."""
        names = list(evidence.feature_names)
        views = [(evidence.features[items, names.index(name)], cuts) for name, cuts in self.cuts.items()]
        levels = []
        for values, cuts in views:
            reached = values >= np.array([-np.inf, *cuts, np.inf], np.float32)[:, None]
            levels.append(reached[:-1] & ~reached[1:])
        return np.vstack(levels, dtype=np.float32), np.repeat(np.arange(len(views)), [len(rows) for rows in levels])

    def _memberships(self, levels: Floats) -> Floats:
        odds = self.level_odds_ @ levels + self.group_odds_
        odds -= odds.max(axis=1, keepdims=True)
        # Floats too small for full precision make products a hundred times as slow.
        shares: Floats = np.exp(np.maximum(odds, -40, out=odds), out=odds)
        shares /= shares.sum(axis=1, keepdims=True)
        return shares
