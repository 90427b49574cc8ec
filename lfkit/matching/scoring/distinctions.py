"""What it is worth, in this table, that two records differ in a telling detail such as a flat or a size."""

from collections.abc import Mapping

import numpy as np

from lfkit.arrays import Floats, Ints
from lfkit.learning.odds import ramp
from lfkit.matching import constants as k
from lfkit.matching.profiling.probe import naming_column
from lfkit.matching.profiling.profile import Profile


class Distinctions:
    """A distinction keeps two records apart, unless columns that can know better show them to match.

    Those witnesses are, for example, the names beside an address or the model numbers beside a size. Where they
    overrule most of a distinction's look-alikes, it says nothing in this table, even of pairs without a witness.
    """

    def __init__(self, profile: Profile, features: Mapping[str, Floats], scores: Floats) -> None:
        self.worths, self.witnesses, self.weights = profile.worths, dict[str, list[str]](), dict[str, float]()
        subject = {name: stats.subject for name, stats in profile.column_stats.items()}
        if naming := naming_column(profile.column_stats, profile.worths):
            subject[naming] = subject[naming] or "name"
        for column, stats in profile.column_stats.items():
            for detail in stats.distinctions:
                feature = f"{detail}_{column}"
                subjects = getattr(stats.reader, "overruled_by", {}).get(detail, ())
                self.witnesses[feature] = [name for name in subject if name != column and subject[name] in subjects]
                look_alikes = np.flatnonzero((features[feature] < 0.5) & (scores > k.CUT))
                overruled = self._overruled(feature, features, look_alikes)
                share = np.nansum(overruled) / (np.isfinite(overruled).sum() + k.FEWEST_ANCHORS)
                self.weights[feature] = k.SLIGHT_DISTINCTIONS.get(detail, k.DISTINCTION) * float(
                    1 - ramp(share, *k.OVERRULED)
                )

    def lowered(self, scores: Floats, features: Mapping[str, Floats]) -> Floats:
        kept = np.ones(len(scores), np.float32)
        for feature, weight in self.weights.items():
            apart = np.flatnonzero(features[feature] < 0.5)
            left = 1 - weight * (1 - np.nan_to_num(self._overruled(feature, features, apart)))
            kept[apart] = np.minimum(kept[apart], left)
        return scores * kept

    def _overruled(self, feature: str, features: Mapping[str, Floats], pairs: Ints) -> Floats:
        """Return how surely the witnesses show each pair to match, or NaN where there is none."""
        rows = [self.worths[name].agreement(features[f"similarity_{name}"][pairs]) for name in self.witnesses[feature]]
        agreements = np.ma.masked_invalid(np.reshape(rows, (len(rows), len(pairs))))
        return (
            ramp(np.ma.filled(agreements.mean(axis=0), np.nan), *k.WITNESSED) if rows else np.full(len(pairs), np.nan)
        )
