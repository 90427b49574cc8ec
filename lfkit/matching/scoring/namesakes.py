"""Pairs that agree on much without being one thing: members of one household, and namesakes in a large table."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lfkit.arrays import Floats, Ints
from lfkit.learning.odds import ramp
from lfkit.matching import constants as k
from lfkit.matching.pairs import Pairs, subset
from lfkit.matching.profiling.records import Records

ROUNDS = 20
BLANK, DIFFERS, AGREES = range(3)

Features = Mapping[str, Floats]


class _Agreements(NamedTuple):
    """For each pair: its pattern, the same if its personal columns agreed, and how plainly one of those differs.

    ``by_chance`` is how many pairs with that pattern all the records would hold, if all values were as common as these.
    """

    patterns: Ints
    mended: Ints
    difference: Floats
    by_chance: Floats


class Namesakes:
    """Count the pairs that have each pattern of agreeing, differing and blank columns, and draw two conclusions.

    A slip changes a name or a birth date in few matches. So where a pattern in which one differs is nearly as common
    as the same pattern in which it agrees, its other columns identify only a household.

    Coincidences gather on common values, and matches do not. That shows how many of a pattern's pairs are matches, and
    so which pairs have values too common to be among them.
    """

    def __init__(self, records: Records, pairs: Pairs, features: Features, scores: Floats) -> None:
        profile, complete = records.profile, records.complete
        # A town or a category is too common to tell people apart, and often differs by being written loosely.
        self.personal = {
            name for name, one in profile.censuses.items() if one.is_personal and one.chance < k.VARIED_NAMES
        }
        of_people = len(self.personal) > 1 or any(one.is_person for one in profile.censuses.values())
        self.applies = len(records.fields) > 1 and (of_people or profile.prose < k.MOSTLY_PROSE)
        sizes = [len(side) * profile.population / max(records.size, 1) for side in records.sides]
        self.n_pairs = sizes[0] * sizes[1] / (1 + records.one_table)
        self.filled = [np.count_nonzero(one.codes >= 0) / max(records.size, 1) for one in records.fields.values()]
        some = self._plausible(scores)
        seen = self._agreements(records, subset(pairs, some), features, some)
        self.patterns, pattern, counts = np.unique(seen.patterns, return_inverse=True, return_counts=True)
        self.counts = np.append(counts, 0)
        # A sample has all the pairs of its complete records only.
        weights = sum(complete[side[some]] / 2 for side in pairs) * profile.population / max(complete.sum(), 1)
        matches = np.bincount(pattern, weights) + k.UNSEEN_MATCHES
        for _ in range(ROUNDS):
            are_matches = matches[pattern] / (matches[pattern] + seen.by_chance)
            matches = np.bincount(pattern, weights * are_matches) + k.UNSEEN_MATCHES
        self.matches = np.append(matches, k.UNSEEN_MATCHES)

    def lowered(self, records: Records, pairs: Pairs, features: Features, scores: Floats) -> Floats:
        some, scores = self._plausible(scores), scores.copy()
        seen = self._agreements(records, subset(pairs, some), features, some)
        own, mended = self._places(seen.patterns), self._places(seen.mended)
        beyond_slips = ramp(self.counts[own] / (self.counts[mended] + k.FEWEST_ANCHORS), *k.BEYOND_SLIPS)
        kept = 1 - k.DISTINCTION * beyond_slips * seen.difference
        odds = np.log(self.matches[own] / np.maximum(seen.by_chance, 1e-9))
        ceiling = np.where(odds < -k.COINCIDENCE, k.CUT + odds / k.STEEPNESS, 1)
        # They stay plausible, so that the label model gives them groups of their own.
        scores[some] = np.minimum(scores[some] * kept, ceiling).clip(k.PLAUSIBLE_SCORE)
        return scores

    def _plausible(self, scores: Floats) -> Ints:
        return np.flatnonzero((scores > k.PLAUSIBLE_SCORE) & self.applies)

    def _places(self, patterns: Ints) -> Ints:
        """Return where each pattern is among those counted, or -1."""
        places = np.searchsorted(self.patterns, patterns)
        return np.where(np.append(self.patterns, -1)[places] == patterns, places, -1)

    def _agreements(self, records: Records, pairs: Pairs, features: Features, places: Ints) -> _Agreements:
        patterns, mended, n_agreeing, n_known = np.zeros((4, len(places)), np.int64)
        difference, nats = np.zeros((2, len(places)))
        is_alone = np.ones(len(places), bool)
        for (name, field), filled in zip(records.fields.items(), self.filled, strict=True):
            census, agreement = (
                field.census,
                records.profile.worths[name].agreement(features[f"similarity_{name}"][places]),
            )
            level = np.where(np.isnan(agreement), BLANK, np.where(agreement > k.PLAINLY_OTHER[1], AGREES, DIFFERS))
            is_personal = name in self.personal
            patterns, mended = 3 * patterns + level, 3 * mended + level + is_personal * (level == DIFFERS)
            if is_personal:
                difference = np.fmax(difference, 1 - ramp(agreement, *k.PLAINLY_OTHER))
            else:
                is_alone &= level != DIFFERS
            # The pair's own two records are no sign that its value is common.
            share = np.maximum(
                np.exp(-field.surprise(*pairs)) - 2 / census.possible, k.UNSEEN_SHARERS / census.possible
            )
            both = np.clip(filled**2, 0.01, 0.99)
            nats -= np.where(level == BLANK, np.log(1 - both), np.log(both) + agreement * np.log(share))
            n_agreeing, n_known = n_agreeing + (level == AGREES), n_known + (level != BLANK)
        is_alone &= (n_agreeing > 1) | (n_known == len(records.fields))
        # One column can't show whether those who share a value do so by chance.
        return _Agreements(patterns, mended, difference * is_alone, self.n_pairs * np.exp(-nats) * (n_known > 1))
