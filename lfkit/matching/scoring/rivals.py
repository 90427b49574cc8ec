"""What records' rival candidates show about two tables: how many partners a record has, and how alike partners are."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from lfkit.arrays import Floats, Ints
from lfkit.learning.odds import ramp
from lfkit.matching import constants as k
from lfkit.matching.comparing.features import IDENTICAL
from lfkit.matching.copies import originals
from lfkit.matching.pairs import Pairs, best_of, by_owner_and_score, subset
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.partners import PartnerLimit
from lfkit.matching.scoring.cuts import above_look_alikes, cut_by_runners_up

DEPTH = 5  # how many of a record's best scores are read


class Rivals:
    """The best scores of each record on either side, in falling order. Copies count once."""

    def __init__(self, records: Records, pairs: Pairs, scores: Floats, features: Mapping[str, Floats]) -> None:
        self.records, original = records, originals(records.prints, records.sides)
        self.all_pairs, self.all_scores = pairs, scores
        self.is_original = original == np.arange(records.size)
        own = self.is_original[pairs[0]] & self.is_original[pairs[1]]
        self.pairs, self.scores = subset(pairs, own), scores[own].astype(float)
        self.names = _similarity_of_names(records, features)[own]
        whole = (records.complete[side] for side in self.pairs)
        self.best = [_best(side[kept], self.scores[kept]) for side, kept in zip(self.pairs, whole, strict=True)]

    def partner_limit(self) -> PartnerLimit:
        """Estimate the limit on partners. It is soft: a further partner costs more, the rarer such partners seem."""
        if self.records.one_table:
            source = self.records.profile.source
            return PartnerLimit(self.records.sides, source=source, estimated=source is not None).over(self.records)
        plural = ramp(np.array([self._plurality(0), self._plurality(1)]), *k.PLURALITY)
        if self._names_people:
            strong = [(best[:, :2] > k.CUT + k.CUT_SPREAD).sum(axis=0) for best in self.best]
            shares = np.array([seconds / (firsts + k.FEW_MATCHES) for firsts, seconds in strong])
            plural = np.maximum(plural, ramp(shares, *k.STRONG_SECONDS))
        partners = ":".join("n" if one == 1 else "1" for one in plural[::-1])
        # One column alone is as sure of a look-alike as of a partner.
        cost = k.FURTHER_PARTNER * (1 + 1 / max(len(self.records.fields), 1))
        leniency = tuple(np.exp(-cost * (1 - plural)).tolist())
        return replace(PartnerLimit(self.records.sides, partners, estimated=True), leniency=leniency).over(self.records)

    def cut(self, partner_limit: PartnerLimit) -> float:
        """Return the score from which a pair without rivals is a match."""
        usual, identical = self._usual_cut(), self._count_identical()
        if self.records.one_table:
            noisy = (self.best[0][:, 0] > k.CUT + k.MOST_RAISED).sum()
            return _if_verbatim(usual, usual, identical / (noisy + identical + 1))
        # Only where a record has one partner are its other candidates known to be look-alikes.
        limits = partner_limit.partners.split(":")[::-1]
        single = [best for best, limit in zip(self.best, limits, strict=True) if limit == "1"]
        if not single or not len(best := min(single, key=len)):
            return usual
        sure = expit(k.STEEPNESS * (best[:, 0] - usual)) + 1e-9
        typical, strong = np.quantile(best[:, 0], [0.5, 0.8], weights=sure, method="inverted_cdf").tolist()
        raised = usual + max(typical - k.VERBATIM_SCORE, 0) * sure.sum() / (sure.sum() + k.FEW_MATCHES)
        cut, partnered = cut_by_runners_up(best, raised, typical)
        # The fewer records have a partner, the less likely one is to be far weaker than the strong matches.
        cut = max(cut, min(strong - np.interp(partnered, [0, 1], k.WEAKEST_MATCH), raised))
        cut = _if_verbatim(cut, raised, identical / (sure[best[:, 0] > raised].sum() + k.FEWEST_ANCHORS))
        return above_look_alikes(best, cut)

    @property
    def _names_people(self) -> bool:
        """Their names keep people's look-alikes from scoring high, so a strong runner-up is the same person again."""
        profile = self.records.profile
        return profile.prose < k.LITTLE_PROSE and any(stats.is_person for stats in profile.column_stats.values())

    def _count_identical(self) -> int:
        """Return how many distinct records both tables have, or the only one has more than once."""
        left, right = (self.records.prints[side.start : side.stop] for side in self.records.sides)
        right = right[pd.Index(right).duplicated()] if self.records.one_table else right
        return int(np.count_nonzero(np.intersect1d(left[self.records.complete[: len(left)]], right)))

    def _usual_cut(self) -> float:
        """Return the cut for records of which as many have a partner. Where few have, a near miss is likelier."""
        records, cut = self.records, k.CUT
        # Rows that one table repeats exactly say nothing of how often it has one thing in two spellings.
        pairs, scores = (self.pairs, self.scores) if records.one_table else (self.all_pairs, self.all_scores)
        best, counted = best_of(np.concatenate(pairs), np.tile(scores, 2), records.size), records.complete
        counted = counted & self.is_original if records.one_table else counted
        sides = [best[side][counted[side]] for side in map(np.array, records.sides) if len(side)]
        # Few records are too few to say that matches are rare.
        trust = 1 - k.FEW_RECORDS / (min(map(len, sides), default=0) + k.FEW_RECORDS)
        # Many columns hold so much evidence that the same odds are a smaller step in the score.
        trust *= 1 - (1 - records.profile.prose) * k.FLATTER
        for _ in range(8):
            partnered = max((expit(k.STEEPNESS * (side - cut)).sum() / max(len(side), 1) for side in sides), default=0)
            cut = k.CUT + min(trust * -float(logit(np.clip(partnered, 1e-6, 0.5))) / k.STEEPNESS, k.MOST_RAISED)
        return float(cut)

    def _plurality(self, side: int) -> float:
        """Return how often a side's records have a second partner, rather than a look-alike, by two signs at once."""
        best, own, other = self.best[side], self.pairs[side], self.pairs[1 - side]
        if not len(best) or not len(self.best[1 - side]):
            return 0.0
        # The second is about as good as the first, and both are far ahead of the rest.
        lead = best[:, 0] - best[:, -1]
        # Only the strongest pairs count, since where few records have a partner the others are all look-alikes.
        top = max(np.sort(self.scores)[-k.FEWEST_ANCHORS :].mean(), k.CUT + 0.2)
        weights = (lead * ramp(best[:, 0], top - k.SURE_RANGE, top)) ** 2
        gap, some = best[:, 0] - best[:, 1], weights.mean() + 1e-9
        tied, near = (weights @ (gap < lead * share) for share in (0.25, 0.5))
        # Look-alikes come at every distance, and second partners only close by.
        clear = 1 + ramp(tied / (near + 2 * some), *k.CLEAR_SECONDS)
        # The second has no other record to go to.
        claims = np.exp(k.STEEPNESS * (self.scores - k.CUT))
        free = (claims / (1 + np.bincount(other, claims)[other])) ** 4 * self.records.complete[own]
        free *= ramp(self.scores, top - k.SURE_RANGE, top - k.SURE_RANGE / 2)
        behind = best_of(own, self.scores)[own] - self.scores
        seconds = free * np.exp(-np.square(behind / k.CUT_SPREAD)) * (behind > 0)
        extra = seconds.sum() / (free[behind == 0].sum() + k.FEWEST_ANCHORS)
        # The larger the other table, the more look-alikes it holds.
        sizes = [len(one) for one in self.records.sides]
        crowding = min(sizes[side] / sizes[1 - side], 1) ** k.CROWDING
        # Neighbours tie as well, such as the shops at one address, but a partner is also called as its record is.
        named = seconds * ~np.isnan(self.names)
        alike = ramp((named @ np.nan_to_num(self.names) + 1e-9) / (named.sum() + 1e-9), *k.SECONDS_NAMES)
        return float(np.sqrt(tied / (weights.sum() + some) * min(extra, 1)) * clear * crowding * alike)


def _similarity_of_names(records: Records, features: Mapping[str, Floats]) -> Floats:
    """Choose the column by its values alone, since its steadiness is wrong where neighbours were taken for matches."""
    naming = {name: stats.naming for name, stats in records.profile.column_stats.items() if stats.naming}
    if not naming:
        return np.full(len(features[IDENTICAL]), np.nan)
    return features[f"similarity_{max(naming, key=naming.__getitem__)}"]


def _if_verbatim(cut: float, raised: float, identical_share: float) -> float:
    """Where the sure matches are all identical, the tables hold no noise that could explain a weak pair."""
    strict = max(raised, k.CUT + k.MOST_RAISED)
    return float(cut + ramp(identical_share, *k.ALL_VERBATIM) * max(strict - cut, 0))


def _best(owners: Ints, scores: Floats) -> Floats:
    order = by_owner_and_score(owners, scores)[0]
    owner = np.cumsum(np.diff(owners[order], prepend=-1) > 0) - 1
    rank = np.arange(len(owner)) - np.searchsorted(owner, owner)
    best = np.zeros((owner.max(initial=-1) + 1, DEPTH))
    best[owner[rank < DEPTH], rank[rank < DEPTH]] = scores[order][rank < DEPTH]
    return best
