"""Pairs that agree on much without being one thing: members of one household, and namesakes in a large table."""

from typing import NamedTuple

import numpy as np

from lfkit.arrays import Floats, Ints
from lfkit.learning.odds import ramp
from lfkit.matching import constants as k
from lfkit.matching.pairs import Pairs, subset
from lfkit.matching.profiling.fields import MISSING, Field
from lfkit.matching.profiling.profile import Features
from lfkit.matching.profiling.records import Records

ROUNDS = 20


class _Agreements(NamedTuple):
    """What some pairs agree on.

    Attributes
    ----------
    patterns, mended
        A number for each pair's agreeing, differing and blank columns, and the same if its personal ones agreed.
    difference
        How plainly a personal column differs, where only personal ones do.
    by_chance
        How many pairs with that pattern all the records would hold, if all values were as common as these.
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
        profile, complete, fields = records.profile, records.complete, records.fields.values()
        # A town or a category is too common to tell people apart, and often differs by being written loosely.
        self.is_personal = np.array(
            [one.stats.is_personal and one.stats.chance < k.VARIED_NAMES for one in fields], bool
        )
        of_people = self.is_personal.sum() > 1 or any(one.stats.is_person for one in fields)
        self.applies = len(fields) > 1 and (of_people or profile.prose < k.MOSTLY_PROSE)
        sizes = [len(side) * profile.population / max(records.size, 1) for side in records.sides]
        self.n_pairs = sizes[0] * sizes[1] / (1 + records.one_table)
        filled = np.array([np.count_nonzero(one.codes != MISSING) for one in fields]) / max(records.size, 1)
        self.both_filled = np.clip(filled**2, 0.01, 0.99).astype(np.float32)

        some = self._plausible(scores)
        seen = self._agreements(records, subset(pairs, some), features, some)
        self.patterns, pattern, counts = np.unique(seen.patterns, return_inverse=True, return_counts=True)
        # A sample has all the pairs of its complete records only.
        weights = sum(complete[side[some]] / 2 for side in pairs) * profile.population / max(complete.sum(), 1)
        matches = np.bincount(pattern, weights) + k.UNSEEN_MATCHES
        for _ in range(ROUNDS):
            are_matches = matches[pattern] / (matches[pattern] + seen.by_chance)
            matches = np.bincount(pattern, weights * are_matches) + k.UNSEEN_MATCHES
        self.counts, self.matches = np.append(counts, 0), np.append(matches, k.UNSEEN_MATCHES)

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
        profile, agreements = records.profile, records.profile.agreements(features, places, len(places))
        agrees, differs = agreements > k.PLAINLY_OTHER[1], agreements <= k.PLAINLY_OTHER[1]
        known, digits = agrees | differs, 3 ** np.arange(len(agreements), dtype=np.int64)
        patterns = digits @ (known.view(np.int8) + agrees)
        mended = patterns + digits[self.is_personal] @ differs[self.is_personal]

        plainly = 1 - ramp(np.fmin.reduce(agreements[self.is_personal], initial=1), *k.PLAINLY_OTHER)
        is_alone = ~differs[~self.is_personal].any(axis=0) & ((agrees.sum(axis=0) > 1) | known.all(axis=0))

        log_chance = np.log(self.both_filled) @ known + np.log(1 - self.both_filled) @ ~known
        for field, agreement in zip(records.fields.values(), agreements, strict=True):
            alike = np.flatnonzero(agreement > 0)
            log_chance[alike] += agreement[alike] * np.log(_strangers(field, subset(pairs, alike), profile.population))
        # One column can't show whether those who share a value do so by chance.
        by_chance = self.n_pairs * np.exp(log_chance) * (known.sum(axis=0) > 1)
        if records.are_sought:
            # Whoever looks up a name wants those who have it, however few duplicates the table held.
            by_chance *= differs.any(axis=0)
        return _Agreements(patterns, mended, plainly * is_alone, by_chance)


def _strangers(field: Field, pairs: Pairs, population: int) -> Floats:
    """Return the share of the other records that have each pair's value."""
    possible, population = field.stats.possible, max(population, 1)
    # The pair's own records don't count, and a sample may have held only one of them.
    own = (1 + min(possible / population, 1)) / possible
    # Where far more records share values than duplicates explain, one that seems unique probably is not.
    least = min(max(field.stats.chance - 2 / population, k.UNSEEN_SHARERS / possible), 1 / possible)
    return np.asarray(np.maximum(np.exp(-field.surprise(*pairs)) - own, least))
