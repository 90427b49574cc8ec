"""The similarity features of pairs of records."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from lfkit.arrays import Floats, Ints
from lfkit.matching import constants as k
from lfkit.matching.pairs import Pairs, best_of, by_owner_and_score
from lfkit.matching.profiling.records import Records
from lfkit.matching.profiling.texts import Texts
from lfkit.parallel import each
from lfkit.similarity.tokens import Overlap
from lfkit.tables.kinds import Kind

COMPETITION = ("rank_on_left", "rank_on_right", "margin_on_left", "margin_on_right")
TEXT_FEATURES = (*(f"text_{name}" for name in Overlap._fields), "shared_code", "no_rival_codes", "no_lone_code")
IDENTICAL = "identical"
PAIRS_AT_ONCE = 100_000


def compare(records: Records, first: Ints, second: Ints) -> dict[str, Floats]:
    """Return the features of each column and of the whole records. All run from 0 to 1, or are NaN."""
    if len(first) <= PAIRS_AT_ONCE:
        return _compare(records, first, second)
    features: dict[str, Floats] = {}
    for start in range(0, len(first), PAIRS_AT_ONCE):
        chunk = slice(start, start + PAIRS_AT_ONCE)
        for name, values in _compare(records, first[chunk], second[chunk]).items():
            if name not in features:
                features[name] = np.empty(len(first), np.float32)
            features[name][chunk] = values
    return features


def _compare(records: Records, first: Ints, second: Ints) -> dict[str, Floats]:
    def of_field(name: str) -> Callable[[], dict[str, Floats]]:
        return lambda: {f"{key}_{name}": values for key, values in records.fields[name].compare(first, second).items()}

    jobs = [of_field(name) for name in records.fields]
    texts, pairs = records.texts_of((first, second))
    jobs.append(lambda: _prefixed("words", texts.words.overlap(*pairs)._asdict()))
    if records.has_prose:
        jobs.append(lambda: compare_text(texts, pairs))
    features = {name: values for part in each(lambda job: job(), jobs) for name, values in part.items()}
    _forgive_swapped_names(records, first, second, features)
    prints = records.prints[first]
    features[IDENTICAL] = ((prints == records.prints[second]) & (prints != 0)).astype(np.float32)
    return features


def compare_text(texts: Texts, pairs: Pairs) -> dict[str, Floats]:
    """Return the `TEXT_FEATURES`, which read the records as running text."""
    return _prefixed("text", texts.tokens.overlap(*pairs)._asdict()) | texts.codes(*pairs)


def competition(first: Ints, second: Ints, scores: Floats) -> dict[str, Floats]:
    """Return each pair's place among its records' candidates.

    ``rank`` is 1 for the best, 1/2 for the second and so on. ``margin`` is above 0.5 by half the pair's
    lead over its best rival.
    """
    if not len(first):
        return dict.fromkeys(COMPETITION, scores)
    owners, both = np.concatenate([first, second]), np.tile(scores, 2)
    places = _places(owners, both)
    best = best_of(owners, both)
    alone = (places == 1) & (np.bincount(owners[places == 1])[owners] == 1)
    margins = (both - np.where(alone, best_of(owners, np.where(alone, 0, both))[owners], best[owners]) + 1) / 2
    columns = [*np.split(1 / places, 2), *np.split(margins, 2)]
    return dict(zip(COMPETITION, columns, strict=True))


def _places(owners: Ints, scores: Floats) -> Floats:
    """Return 1 for each owner's best score, 2 for its next and so on. Equal scores share a place."""
    order, keys = by_owner_and_score(owners, scores)
    places = np.empty(len(keys), np.float32)
    places[order] = np.searchsorted(keys, keys) - np.searchsorted(keys, keys >> 32 << 32) + 1
    return places


def _prefixed(prefix: str, features: dict[str, Floats]) -> dict[str, Floats]:
    return {f"{prefix}_{name}": values for name, values in features.items()}


def _forgive_swapped_names(records: Records, first: Ints, second: Ints, features: dict[str, Floats]) -> None:
    names = [name for name, field in records.fields.items() if field.kind == Kind.NAME]
    differ = {name: ~(features[f"similarity_{name}"] >= Kind.NAME.unequal_below) for name in names[:12]}
    for one, other in combinations(differ, 2):
        pairs = np.flatnonzero(differ[one] & differ[other])
        ones, others = (
            [field.fingerprints[field.codes[side[pairs]]] for side in (first, second)]
            for field in (records.fields[one], records.fields[other])
        )
        crossed = [(ones[side] == others[1 - side]) & (ones[side] != 0) for side in (0, 1)]
        for name in (one, other):
            similarity = features[f"similarity_{name}"]
            similarity[pairs[crossed[0] & crossed[1]]] = k.SWAPPED
            half = pairs[crossed[0] ^ crossed[1]]
            similarity[half] = np.maximum(similarity[half], Kind.NAME.unequal_below)
