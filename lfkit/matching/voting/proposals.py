"""The rules that every run proposes: for each comparison a ladder, with a rule for each level of agreement."""

from collections.abc import Mapping

import numpy as np

from lfkit.arrays import Floats
from lfkit.matching import constants as k
from lfkit.matching.profiling.records import Records
from lfkit.rules.labels import MATCH, NON_MATCH
from lfkit.rules.threshold import Threshold, ThresholdRule

Ladder = list[ThresholdRule]  # from the worst agreement to the best; an unknown value gets no vote


def proposed_ladders(records: Records) -> list[Ladder]:
    """Return a ladder for each column, on the scale that the table shows for it, and for running text as a whole."""
    bounds = {}
    for name, worth in records.profile.worths.items():
        steps = np.linspace(worth.low, worth.high, k.LEVELS)
        bounds[f"similarity_{name}"] = [*steps[steps < (equal := records.fields[name].kind.equal_from)], equal]
    if records.has_prose:
        bounds |= {"text_cosine": [k.TEXT_CUT * step for step in k.TEXT_LEVELS]}
        bounds |= {name: list(k.CODE_LEVELS) for name in ("shared_code", "no_rival_codes")}
    return [_ladder(feature, sorted({round(float(one), 2) for one in own})) for feature, own in bounds.items()]


def proposed_distinctions(records: Records) -> list[ThresholdRule]:
    """Return a rule against a match for each telling detail that a column's kind knows, such as a flat's number."""
    rules = []
    for column, stats in records.profile.column_stats.items():
        for detail, phrase in stats.distinctions.items():
            rules.append(ThresholdRule([Threshold(f"{detail}_{column}", "<", 0.5)], NON_MATCH))
            rules[-1].__doc__ = f"in {column}, {phrase}"
    return rules


def own_ladders(features: Mapping[str, Floats], scores: Floats) -> list[Ladder]:
    """Return a ladder for each of the user's features, which may rise with the ``scores`` or fall."""
    ladders = []
    for name, values in features.items():
        known = ~np.isnan(values)
        distinct = np.unique(values[known])
        if len(distinct) > 1:
            steps = np.quantile(distinct[1:], np.linspace(0, 1, k.LEVELS + 2)[1:-1], method="inverted_cdf")
            rises = np.cov(values[known], scores[known])[0, 1] >= 0
            ladders.append(_ladder(name, sorted({float(f"{step:.3g}") for step in steps}), rises=bool(rises)))
    return ladders


def _ladder(feature: str, bounds: list[float], *, rises: bool = True) -> Ladder:
    middle, (below, above) = len(bounds) // 2, (NON_MATCH, MATCH) if rises else (MATCH, NON_MATCH)
    rules = [
        *(ThresholdRule([Threshold(feature, "<", bound)], below) for bound in bounds[: middle + 1]),
        *(ThresholdRule([Threshold(feature, ">=", bound)], above) for bound in bounds[middle:]),
    ]
    return rules if rises else rules[::-1]
