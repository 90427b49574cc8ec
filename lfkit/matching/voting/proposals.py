"""The rules that every run proposes: for each comparison a ladder, with a rule for each level of agreement."""

import numpy as np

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


def _ladder(feature: str, bounds: list[float]) -> Ladder:
    middle = len(bounds) // 2
    return [
        *(ThresholdRule([Threshold(feature, "<", bound)], NON_MATCH) for bound in bounds[: middle + 1]),
        *(ThresholdRule([Threshold(feature, ">=", bound)], MATCH) for bound in bounds[middle:]),
    ]
