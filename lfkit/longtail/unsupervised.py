"""The class-agnostic rule: a weighted average of the features that a pair has, cut at 0.5."""

from typing import Self

import numpy as np

from lfkit.arrays import Floats, Ints
from lfkit.learning.odds import ramp
from lfkit.longtail.corpus import LABEL, TYPE
from lfkit.matching.records import Records
from lfkit.matching.unsupervised import Features, UnsupervisedMatcher

WEIGHTS = {LABEL: 6, "bow": 0.5, "phi": 0.25, "same_table": 2, TYPE: 3, "popularity": 0.5}
# The similarity of unrelated labels, by whether both are rows. Among many instances, near ones are always found.
UNRELATED = {True: 0.6, False: 0.7}
IMPLIED = 0.5  # of the weight of a stated value
PRIOR_PAIRS = 10
HEAVIEST, DIFFERING = 4, 2


class WeightedAverage(UnsupervisedMatcher):
    """The weights are the same for every class, but for those of the properties.

    An agreement weighs as much as it is commoner among equal labels than among other candidates, in nats, and a
    disagreement twice as much as it is rarer.
    """

    prior_odds_ = 0.0

    def fit(self, records: Records, first: Ints, second: Ints, features: Features) -> Self:
        self.records_, self.property_weights_ = records, {}
        same = features["full_label"] > 0.99
        for name in sorted(records.fields.keys() - {LABEL, TYPE}):
            agreement = records.fields[name].agreement(features[f"similarity_{name}"])
            known = ~np.isnan(agreement)
            among_same, among_others = (
                (agreement[known & pairs].sum() + PRIOR_PAIRS * prior) / ((known & pairs).sum() + PRIOR_PAIRS)
                for pairs, prior in [(same, 0.9), (~same, 0.2)]
            )
            if known.any():
                odds = np.log([among_same / among_others, (1 - among_others) / (1 - among_same)])
                self.property_weights_[name] = np.clip(odds, 0, HEAVIEST) * (1, DIFFERING)
        self.scores_ = self.score(first, second, features)
        return self

    def score(self, first: Ints, second: Ints, features: Features) -> Floats:
        terms = {
            **features,
            LABEL: np.nan_to_num(ramp(features[f"similarity_{LABEL}"], UNRELATED[self.records_.one_table], 1)),
        }
        # Rows of two tables are no likelier to match for that, and every instance should have the right type.
        if "same_table" in features:
            terms["same_table"] = np.where(features["same_table"] > 0, 0, np.nan)
        if TYPE in features:
            terms[TYPE] = np.where(features[TYPE] < 1, features[TYPE], np.nan)
        support, against = np.zeros((2, len(first)), np.float32)
        for name in (name for name in WEIGHTS if name in terms):
            support += WEIGHTS[name] * np.fmax(terms[name], 0)
            against += WEIGHTS[name] * np.fmax(1 - terms[name], 0)
        for name, (for_agreeing, for_differing) in self.property_weights_.items():
            agreement = self.records_.fields[name].agreement(features[f"similarity_{name}"])
            share = np.where(np.isnan(features.get(f"implicit_{name}", np.nan)), 1, IMPLIED)
            support += for_agreeing * share * np.fmax(agreement, 0)
            against += for_differing * share * np.fmax(1 - agreement, 0)
        return np.asarray(support / (support + against))
