"""The user's rules know what the data may not show, and so have the last word, unless evidence is against them."""

import re
from collections.abc import Collection, Iterator
from typing import Self

import numpy as np

from lfkit.arrays import Bools, Floats, Ints
from lfkit.learning.odds import belief_of, log_odds
from lfkit.learning.stage import UNKNOWN, Constraint, Evidence
from lfkit.matching import constants as k
from lfkit.rules.labels import MATCH, NON_MATCH

WRITTEN = "written rules"


def is_exported(name: str) -> bool:
    """Say whether a rule is named as lfkit names a single threshold. Passed back, it is still only a vote."""
    return bool(re.fullmatch(r"[^<>]+ (>=|<) [-\d.e]+", name))


class WrittenRules:
    """The last stage: it decides the pairs on which the written rules of these ``names`` vote and agree."""

    def __init__(self, names: Collection[str]) -> None:
        self.names = names

    def fit(self, evidence: Evidence, belief: Floats, labels: Ints, constrain: Constraint) -> Self:
        return self

    def predict_proba(self, evidence: Evidence, belief: Floats) -> Floats:
        fired = np.zeros((2, len(belief)), np.float32)
        for rule in (at for at in range(evidence.n_written) if evidence.rule_names[at] in self.names):
            items, votes, _ = evidence.votes.firing(rule)
            fired[votes, items] = 1
        verdict, odds = fired[MATCH] - fired[NON_MATCH], log_odds(belief)
        # The models still rank the pairs that one rule decides.
        return np.where((verdict == 0)[:, None], belief, belief_of(verdict * k.RULED + odds / 10))


def distrusted(
    evidence: Evidence, chances: Floats, told: Ints, *, well_founded: bool, reads_uncompared: bool
) -> dict[int, str]:
    """Return the written rules that should not vote, each with the reason.

    ``chances`` are the threshold matcher's, which no rule has taught, and ``told`` the labels and answers. They are
    ``well_founded`` if they rest on many separate columns, so that a sure match is one. NaN is no evidence. They are
    ``reads_uncompared`` if rules read a column that the models don't, which may be what tells two sure matches apart.
    """
    sure, doubted = chances > 1 - k.NO_DOUBT, chances < k.NO_DOUBT
    surest = sure & (chances >= np.median(chances[sure])) if sure.any() else sure
    hopeless = doubted & (chances <= np.median(chances[doubted])) if doubted.any() else doubted

    def reasons(said: Ints) -> Iterator[str]:
        checked, against, invented = (said != UNKNOWN) & (told != UNKNOWN), said == NON_MATCH, (said == MATCH) & doubted
        wrong = said[checked] != told[checked]
        if checked.sum() >= k.FEWEST_CHECKS and wrong.mean() < k.CONTRADICTED / 2:
            return
        if _share(wrong) > k.CONTRADICTED:
            yield f"{wrong.sum():,} of the {len(wrong):,} labels and answers that it votes on contradict it"
        if sure.sum() < k.FEWEST_CHECKS:
            return  # models that have found next to nothing are no judges
        # A rule that adds a few unlikely matches may know of them. One that adds many must be too broad.
        if _share(
            doubted[(said == MATCH) & ~np.isnan(chances)]
        ) > k.CONTRADICTED and invented.sum() > k.CONTRADICTED * (sure.sum() + k.FEW_MATCHES):
            yield f"it matches {invented.sum():,} pairs that plainly differ or have better partners"
        if _share(said[hopeless] == MATCH) > k.CONTRADICTED * k.BLINDNESS:
            yield "it matches many of the most hopeless pairs"
        if reads_uncompared:
            return
        lost = _share(against[surest])
        if lost > k.CONTRADICTED / 2 and lost > k.BLINDNESS * _share(against[hopeless]):
            yield "it opposes the surest matches about as often as hopeless pairs"
        if well_founded and _share(against[sure]) > k.CONTRADICTED:
            yield f"it opposes {against[sure].sum():,} matches that many columns bear out"

    found = {}
    for rule in range(evidence.n_written):
        items, votes, _ = evidence.votes.firing(rule)
        said = np.full(len(chances), UNKNOWN, np.int8)
        said[items] = votes
        if not is_exported(evidence.rule_names[rule]) and (reason := next(reasons(said), None)):
            found[rule] = reason
    return found


def _share(holds: Bools) -> float:
    """A few cases show little."""
    return float(holds.sum() / (len(holds) + k.FEWEST_ANCHORS))
