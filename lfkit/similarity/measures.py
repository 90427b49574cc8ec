"""How alike two values are, for each kind of value.

A measure is built on a column's distinct values and compares them by position. It returns named
features from 0 to 1, of which ``similarity`` is the one that rules read.
"""

from typing import Protocol

import numpy as np
import polars as pl
import pyarrow.compute as pc
from rapidfuzz.distance import OSA, Postfix, Prefix
from rapidfuzz.process import cpdist

from lfkit.arrays import Floats, Ints
from lfkit.compiling import compiled
from lfkit.similarity.hashing import SPACE, Strings, fingerprints, utf8
from lfkit.similarity.rival_words import RivalWords
from lfkit.similarity.tokens import Vocabulary

EARTH_RADIUS_KM = 6371.0
IN_DOUBT = 0.75  # between "unequal" and "equal" for every kind
OTHER_TIME = 0.4


class Measure(Protocol):
    def __call__(self, first: Ints, second: Ints) -> dict[str, Floats]: ...


class Spelling:
    """Edit similarity, for names and codes. A value that only starts or ends the other leaves doubt."""

    def __init__(self, words: Strings) -> None:
        squashed = pc.replace_substring(words, " ", "")
        self.texts = squashed.to_numpy(zero_copy_only=False)
        self.lengths = pc.utf8_length(squashed).to_numpy().astype(np.float32)

    def __call__(self, first: Ints, second: Ints) -> dict[str, Floats]:
        ones, others = self.texts[first], self.texts[second]
        similarity = cpdist(ones, others, scorer=OSA.normalized_similarity, dtype=np.float32)
        shorter = np.minimum(self.lengths[first], self.lengths[second])
        longer = np.maximum(self.lengths[first], self.lengths[second])
        maybe = np.flatnonzero(similarity * longer > shorter - 0.5)
        starts = cpdist(ones[maybe], others[maybe], scorer=Prefix.similarity) == shorter[maybe]
        ends = cpdist(ones[maybe], others[maybe], scorer=Postfix.similarity) == shorter[maybe]
        part = maybe[starts | (ends & (shorter[maybe] > 1))]
        similarity[part] = np.maximum(similarity[part], IN_DOUBT)
        return {"similarity": similarity}


class Naming:
    """Spelling, but names of several words must agree at both ends, in either order: sharing one word is little."""

    def __init__(self, words: Strings) -> None:
        parts = pc.split_pattern(words, " ")
        starts = parts.offsets.to_numpy()
        ends = parts.values.take(np.append(starts[:-1], starts[1:] - 1))
        self.whole, self.spaces = Spelling(words), np.diff(starts) - 1
        self.ends, self.end_codes = Spelling(ends), fingerprints(ends).reshape(2, -1)

    def __call__(self, first: Ints, second: Ints) -> dict[str, Floats]:
        similarity = self.whole(first, second)["similarity"]
        alike = (self.spaces[first] == self.spaces[second]) & (self.spaces[first] > 0)
        near = np.flatnonzero(alike & (similarity > 0.35) & (similarity < 0.9))
        starts, ends = (self.ends(first[near] + at, second[near] + at)["similarity"] for at in (0, len(self.spaces)))
        similarity[near] = np.minimum(similarity[near], np.minimum(starts, ends) + 0.15)
        # "Ann Lee" is also "Lee, Ann" and "Ann Marie Lee".
        one, other = self.end_codes[:, first], self.end_codes[:, second]
        same_ends = ((one == other).all(axis=0) & ~alike) | (one == other[::-1]).all(axis=0)
        return {"similarity": np.where(same_ends, np.maximum(similarity, np.float32(0.85)), similarity)}


class Wording:
    """Cosine over words and letter triples, and how much of the shorter text the other one holds.

    In a text as short as an address, another number makes another thing, however few letters it has.
    """

    def __init__(self, words: Strings, vocabulary: Vocabulary, *, short: bool) -> None:
        self.sets, self.rivals = vocabulary.sets(words), RivalWords(pc.utf8_slice_codeunits(words, 0, 200), vocabulary)
        self.numbers = _only_numbers(*utf8(words)) if short else np.full(len(words), np.nan)

    def __call__(self, first: Ints, second: Ints) -> dict[str, Floats]:
        overlap = self.sets.overlap(first, second)
        other_number = np.abs(self.numbers[first] - self.numbers[second]) > 0
        return {
            "similarity": np.where(other_number, overlap.cosine / 4, overlap.cosine),
            "containment": overlap.containment,
            "no_rival_words": 1 - self.rivals(first, second),
        }


@compiled
def _only_numbers(data: Ints, offsets: Ints) -> Floats:
    """Return each text's number, as in "12" or "1p5", if that is its only word with a digit, and else NaN."""
    numbers = np.full(len(offsets) - 1, np.nan)
    for text in range(len(numbers)):
        with_digits, number, scale, digits, is_plain = 0, 0.0, 0.0, 0, True
        for at in range(offsets[text], offsets[text + 1] + 1):
            byte = data[at] if at < offsets[text + 1] else SPACE
            if byte == SPACE:
                if digits:
                    with_digits += 1
                    numbers[text] = number / max(scale, 1) if is_plain and with_digits == 1 and scale != 1 else np.nan
                number, scale, digits, is_plain = 0.0, 0.0, 0, True
            elif ord("0") <= byte <= ord("9"):
                number, scale, digits = 10 * number + byte - ord("0"), 10 * scale, digits + 1
                is_plain &= digits <= 9 or scale > 0
            elif byte == ord("p") and digits and not scale:
                scale = 1.0
            else:
                is_plain = False
    return numbers


class Scale:
    """Where a column's numbers lie among each other."""

    def __init__(self, numbers: Floats, counts: Ints) -> None:
        known = ~np.isnan(numbers)
        self.distinct, index = np.unique(numbers[known], return_inverse=True)
        self.step = 1 / max(counts[known].sum(), 1)
        shares = np.bincount(index, counts[known]) * self.step
        self.ranks = np.cumsum(shares) - shares / 2
        # Whole numbers count or label things, so that a different one is unequal however near it is.
        self.ceiling = 0.65 if np.all(self.distinct % 1 == 0) else 0.95

    def quantiles(self, numbers: Floats) -> Floats:
        return (np.interp(numbers, self.distinct, self.ranks) if len(self.ranks) else 0 * numbers).astype(np.float32)


class Magnitude:
    """Numbers are alike when few of the column's values lie between them, whatever their unit."""

    def __init__(self, numbers: Floats, scale: Scale) -> None:
        self.numbers, self.quantiles, self.scale = numbers, scale.quantiles(numbers), scale

    def __call__(self, first: Ints, second: Ints) -> dict[str, Floats]:
        one, other = self.numbers[first], self.numbers[second]
        gap = np.abs(self.quantiles[first] - self.quantiles[second])
        # In a short column even neighbours are far apart in rank, and there the ratio counts.
        ratio = np.abs(one - other) / np.maximum(np.abs(one) + np.abs(other), 1e-300)
        gap = np.clip(ratio, gap - self.scale.step, gap)
        return {"similarity": np.where(one == other, 1, self.scale.ceiling / (1 + 10 * gap))}


class Calendar:
    """Dates that differ in one part, in precision, or by day and month changing places leave doubt.

    The time of day counts only where both have one.
    """

    def __init__(self, dates: pl.DataFrame) -> None:
        self.parts = [dates[part].to_numpy().astype(np.float32) for part in ("year", "month", "day")]
        self.minutes = dates["second"].to_numpy() // 60

    def __call__(self, first: Ints, second: Ints) -> dict[str, Floats]:
        (year, month, day), (year2, month2, day2) = ([part[side] for part in self.parts] for side in (first, second))
        gaps = np.abs([year - year2, month - month2, day - day2])
        same, different = (gaps == 0).sum(axis=0), (gaps > 0).sum(axis=0)
        one_slip = (same == 2) & ((gaps[0] <= 10) | (year % 100 == year2 % 100))
        swapped = (year == year2) & (month == day2) & (day == month2)
        same_precision = (np.isnan(month) == np.isnan(month2)) & (np.isnan(day) == np.isnan(day2))
        similarity = np.select(
            [np.isnan(gaps[0]), (different == 0) & same_precision, (different == 0) | one_slip | swapped],
            [np.nan, 1, IN_DOUBT],
            0.1 * same + 0.3 / (1 + gaps[0]) + 0.2 * (same == 2),
        )
        other_time = np.abs(self.minutes[first] - self.minutes[second]) > 1
        return {"similarity": np.where(other_time, np.minimum(similarity, OTHER_TIME), similarity)}


class Distance:
    """Great-circle distance on a log scale: 1 km gives 0.74, 10 km 0.5, and 1,000 km or more 0."""

    def __init__(self, places: pl.DataFrame) -> None:
        self.latitudes, self.longitudes = np.radians(places.select("latitude", "longitude").to_numpy().T)

    def __call__(self, first: Ints, second: Ints) -> dict[str, Floats]:
        north, north2, east = self.latitudes[first], self.latitudes[second], self.longitudes
        haversine = np.sin((north - north2) / 2) ** 2
        haversine += np.cos(north) * np.cos(north2) * np.sin((east[first] - east[second]) / 2) ** 2
        km = 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.minimum(haversine, 1)))
        return {"similarity": np.maximum(1 - np.log1p(km / 0.1) / np.log1p(1000 / 0.1), 0)}
