"""The class-agnostic rule: a weighted average of the features that a pair has, cut at 0.5."""

from typing import cast

import numpy as np

from lfkit.arrays import Floats, Ints
from lfkit.learning.odds import ramp
from lfkit.longtail.columns import LABEL, TYPE
from lfkit.longtail.comparing.features import compare
from lfkit.longtail.comparing.fields import agreement
from lfkit.longtail.comparing.records import WebRecords
from lfkit.matching.pairs import Pairs
from lfkit.matching.profiling.profile import Features
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.partners import PartnerLimit
from lfkit.matching.scoring.unsupervised import UnsupervisedMatcher

WEIGHTS = {LABEL: 6, "bow": 0.5, "phi": 0.25, "same_table": 2, TYPE: 3, "popularity": 0.5}
# The similarity of unrelated labels, by whether both are rows. Among many instances, near ones are always found.
UNRELATED = {True: 0.6, False: 0.7}
SAME = 0.99
IMPLIED = 0.5  # of the weight of a stated value
SAMPLE, PRIOR_PAIRS, FEWEST_CONFIRMED = 100_000, 10, 20
HEAVIEST, DIFFERING = 4, 2
UNSEEN_NAMESAKES, FEWEST_NAMESAKES = 5, 0.02  # a number and a share, since a knowledge base may just lack them


class WeightedAverage(UnsupervisedMatcher):
    """The weights are the same for every class, but for those of the properties.

    An agreement weighs as much as it is commoner among equal labels than among other candidates, in nats, and a
    disagreement twice as much as it is rarer. An instance's very label weighs more, the fewer namesakes the instances
    have, or a few outdated values would outvote it.
    """

    compare = staticmethod(compare)
    cut_ = 0.5

    def fit_cut(self, records: Records, pairs: Pairs, features: Features, given: PartnerLimit | None) -> PartnerLimit:
        return given or PartnerLimit(records.sides)

    def fit_score(self, records: Records, first: Ints, second: Ints, features: Features) -> Floats:
        sample = slice(None, None, len(first) // SAMPLE + 1)
        names = [name for name in records.fields if name not in (LABEL, TYPE)]
        same = features["full_label"][sample] > SAME
        rows = [agreement(records.fields[name].kind, features[f"similarity_{name}"][sample]) for name in names]
        agreements = np.reshape(rows, (len(names), len(same)))
        share = cast(WebRecords, records).profile.namesake_share
        by_chance = share + FEWEST_NAMESAKES + UNSEEN_NAMESAKES / max(len(records.sides[1]), 1)
        self.same_label_weight_ = 0.0 if records.one_table else -DIFFERING * float(np.log(min(by_chance, 1)))
        # A knowledge base has only some of the namesakes that the web has.
        namesakes = min(2 * share, 0.9)
        # Equal labels may be namesakes, but hardly if they agree on some other property too.
        confirmed = (agreements > SAME) & same
        self.reliability_, self.property_weights_ = {}, {}
        for at, (name, agreed) in enumerate(zip(names, agreements, strict=True)):
            groups = np.delete(confirmed, at, axis=0)
            groups = groups[(groups & ~np.isnan(agreed)).sum(axis=1) >= FEWEST_CONFIRMED]
            rates = [_mean(agreed[pairs], 0.9) for pairs in [same, *groups]]
            self.reliability_[name] = matches = min(max(rates), rates[0] / (1 - namesakes))
            others = _mean(agreed[~same], 0.2)
            odds = np.log([matches / others, (1 - others) / (1 - matches)])
            self.property_weights_[name] = np.clip(odds, 0, HEAVIEST) * (1, DIFFERING)
        return self.score(records, first, second, features)

    def score(self, records: Records, first: Ints, second: Ints, features: Features) -> Floats:
        terms = {
            **features,
            LABEL: np.nan_to_num(ramp(features[f"similarity_{LABEL}"], UNRELATED[records.one_table], 1)),
        }
        # Rows of two tables are no likelier to match for that, and every instance should have the right type.
        if "same_table" in features:
            terms["same_table"] = np.where(features["same_table"] > 0, 0, np.nan)
        if TYPE in features:
            terms[TYPE] = np.where(features[TYPE] < 1, features[TYPE], np.nan)
        support, against = np.zeros((2, len(first)), np.float32)
        support += self.same_label_weight_ * (features["full_label"] > SAME)
        for name in (name for name in WEIGHTS if name in terms):
            support += WEIGHTS[name] * np.fmax(terms[name], 0)
            against += WEIGHTS[name] * np.fmax(1 - terms[name], 0)
        for name, (for_agreeing, for_differing) in self.property_weights_.items():
            agreed = agreement(records.fields[name].kind, features[f"similarity_{name}"])
            share = np.where(np.isnan(features.get(f"implicit_{name}", np.nan)), 1, IMPLIED)
            support += for_agreeing * share * np.fmax(agreed, 0)
            against += for_differing * share * np.fmax(1 - agreed, 0)
        return np.asarray(support / (support + against))


def _mean(agreements: Floats, prior: float) -> float:
    known = agreements[~np.isnan(agreements)]
    return float((known.sum() + PRIOR_PAIRS * prior) / (len(known) + PRIOR_PAIRS))
