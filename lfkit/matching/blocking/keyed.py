"""Blocking for large tables: records that share a key are compared by their sketches.

The result is the same however the keys are divided among threads or machines.
"""

import threading
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lfkit.arrays import Floats, Ints
from lfkit.matching.pairs import Pairs, pair_keys, pairs_of_keys
from lfkit.matching.profiling.profile import Profile
from lfkit.matching.profiling.records import Records
from lfkit.matching.profiling.texts import RECORDS_AT_ONCE
from lfkit.parallel import each, in_chunks
from lfkit.similarity.sketches import OF_TEXTS, alike_in_runs, entries_of, keep_best, sharing_keys
from lfkit.similarity.word_keys import word_keys

FEWEST_KEYS, MAX_KEYS = 4, 12
REACH, TEXT_REACH = 40, 50  # how many records on either hand are compared, where more share a key
RARE_WORD = 100  # the records that may have a word which is a key by itself
CHANCE_PARTNERS = 10  # two columns are a key if a record shares it with at most this many others by chance
PER_KEY, NEIGHBOURS = 6, 8
RUNNERS, NEAR_BEST = 5, 0.12  # in two tables, a record keeps so many of those, and any so near to its best
# Cosines of texts: the least for a candidate, and those from which a pair is one whatever its rivals.
TEXT_FLOOR, LIKELY, LIKELY_ACROSS = 0.03, 0.55, 0.85
BEYOND_CHANCE = 3.0  # in nats, past the agreement that one other record reaches by chance
ENOUGH_AGREEMENT = 0.25  # as a share of agreeing on every column
_ENTRIES_AT_ONCE = 50_000


class Sketches(NamedTuple):
    """Some records' numbers and sketches, their leads, and their keys by slot, 0 where there is none."""

    records: Ints
    bits: Ints
    leads: Ints
    keys: Ints


class Alike(NamedTuple):
    """Pairs that are candidates for sure, by their keys, and each query's best offers: a score above a target."""

    sure: Ints
    queries: Ints
    offers: Ints


def selective_keys(profile: Profile, limit: float, single_limit: float, fewest: int = 0) -> list[tuple[str, ...]]:
    """Return the columns, and then the pairs of other columns, that two records share by at most this chance."""
    chances = dict(sorted(((name, one.chance) for name, one in profile.column_stats.items()), key=lambda item: item[1]))
    common = [name for name, chance in chances.items() if chance > single_limit]
    singles = [(name,) for name in chances if name not in common]
    doubles = {
        key: max(chances[key[0]] * chances[key[1]], profile.joint_chances.get(key, 0))
        for key in combinations(common, 2)
    }
    best = sorted(doubles, key=doubles.__getitem__)[: max(fewest - len(singles), 0)]
    keys = [*singles, *(key for key, chance in doubles.items() if chance <= limit or key in best)]
    # With few keys nearly all candidates would be alike, and the models would see no plain non-matches.
    return [*keys, *((name,) for name in common[: max(2 * fewest - 2 - len(keys), 0)])][:MAX_KEYS]


def keyed_pairs(records: Records) -> Pairs:
    return best_pairs(find_alike(sketches_of(records, records.size), records.profile, records.sides), records.sides)


def sketches_of(records: Records, population: int) -> Sketches:
    """Return the sketches and keys of records that are some or all of ``population``."""
    profile, numbers = records.profile, np.arange(records.size, dtype=np.int32)
    is_text = profile.tokens.triples
    selective = selective_keys(profile, CHANCE_PARTNERS / population, REACH / population, 0 if is_text else FEWEST_KEYS)

    def column_keys(part: slice) -> tuple[list[Ints], list[Ints]]:
        prints = {name: field.fingerprints[field.codes[part]] for name, field in records.fields.items()}
        keys = [_joint([prints[name] for name in names], slot) for slot, names in enumerate(selective)]
        return keys, list(prints.values())

    def by_columns(part: slice) -> Ints:
        own, prints = column_keys(part)
        # Copies of a row of common values have no other key.
        whole = _joint([column | 1 for column in prints], MAX_KEYS)
        leads[part] = _leads(bits[part], whole)
        return np.array([*own, whole])

    def by_text(part: slice) -> Ints:
        of_words = word_keys(records.record_words.without_amounts(numbers[part]), profile.words, RARE_WORD / population)
        return np.vstack([*column_keys(part)[0], leads[part], of_words], dtype=np.int32)

    def fill(part: slice) -> None:
        keys[:, part] = keys_of(part)

    records.prepare()
    bits, leads = records.text_sketches if is_text else (records.sketches, np.empty(records.size, np.int32))
    keys_of = by_text if is_text else by_columns
    keys = np.empty((len(keys_of(slice(0, 1))), records.size), np.int32)
    in_chunks(fill, records.size, RECORDS_AT_ONCE)
    return Sketches(numbers, bits, leads, keys)


def find_alike(sketches: Sketches, profile: Profile, sides: Sequence[range]) -> Alike:
    """Compare the records that share a key. Where many do, their leads say which are neighbours."""
    one_table, is_text = sides[0] == sides[1], profile.tokens.triples
    if is_text:
        weights, floor, reach, likely = OF_TEXTS, TEXT_FLOOR, TEXT_REACH, LIKELY if one_table else LIKELY_ACROSS
    else:
        weights = np.array([profile.column_stats[name].sketch_weights for name in profile.sketched])
        # A few columns can't get far beyond chance, and with a typo not even that.
        floor = min(float(np.log(sides[1].stop)) + BEYOND_CHANCE, ENOUGH_AGREEMENT * float(weights[:, 1, 1].sum()))
        reach, likely = REACH, 0
    order = np.argsort(sketches.leads.astype(np.int64) << 32 | sketches.records).astype(np.int32)
    places, is_right = np.empty_like(order), sketches.records >= sides[0].stop
    places[order] = np.arange(len(order))
    runs = each(
        lambda side: _sorted_entries(sketches.keys, np.where(is_right == side, places, -1)), range(2 - one_table)
    )
    best, lock = np.zeros((len(order) * is_text, NEIGHBOURS), np.int64), threading.Lock()

    # Where every alike pair is a candidate, the earlier record finds it.
    reaches = (0 if one_table and not is_text else reach), reach

    def search(stretch: Sequence[Ints]) -> list[Ints]:
        # Most keys are one record's alone, and fetching a sketch is what takes the time.
        entries = list(map(sharing_keys, stretch, stretch[::-1]))
        members = [order[one.astype(np.int32)] for one in entries]
        held = [(one, sketches.bits.take(at, axis=0)) for one, at in zip(entries, members, strict=True)]
        sure = []
        for own, other in zip(range(len(held)), reversed(range(len(held))), strict=True):
            if is_text:
                # What is worse than all of a query's offers so far could not stay among them.
                floors = _scores(best[members[own], -1]).clip(floor, likely)
            else:
                floors = np.full(len(members[own]), floor, np.float32)
            query, target, scores = alike_in_runs(held[own], held[other], floors, weights, reaches, PER_KEY)
            query, target, is_sure = members[own][query], sketches.records[members[other][target]], scores >= likely
            if is_text:
                with lock:
                    keep_best(best, query, scores.view(np.int32).astype(np.int64) << 32 | target)
            sure.append(pair_keys(sketches.records[query[is_sure]], target[is_sure]))
        return sure

    sure = np.concatenate([one for found in each(search, _stretches(runs)) for one in found])
    return Alike(sure, sketches.records[np.nonzero(best)[0]], best[best > 0])


def best_pairs(alike: Alike, sides: Sequence[range]) -> Pairs:
    """Return the sure pairs, and each query's best targets. All of a query's offers must be here."""
    places, queries = pd.factorize(alike.queries)
    best = np.zeros((len(queries), NEIGHBOURS), np.int64)
    keep_best(best, places.astype(np.int32), alike.offers)
    kept = best > 0
    if sides[0] != sides[1]:
        # The larger a table is beside the other, the more of its records have no partner to look for.
        ratio = len(sides[1]) / max(len(sides[0]), 1)
        share = np.where(queries < sides[0].stop, min(ratio, 1), 1 / max(ratio, 1))[:, None]
        scores = _scores(best)
        kept &= (np.arange(NEIGHBOURS) < RUNNERS * share) | (scores > scores[:, :1] - NEAR_BEST * share)
    chosen = pair_keys(queries[np.nonzero(kept)[0]], best[kept].astype(np.int32))
    return pairs_of_keys(np.append(alike.sure, chosen) if len(chosen) else alike.sure)


def _joint(prints: Sequence[Ints], slot: int) -> Ints:
    """Return one key for the fingerprints of several columns, or 0 where one is missing."""
    key: Any = slot + 1
    for column in prints:
        key = (key ^ column) * 0x2545F4914F6CDD1D
    return np.asarray((key >> 32).astype(np.int32) * np.all(prints, axis=0))


def _leads(sketches: Ints, whole: Ints) -> Ints:
    """Order records by their first columns' lowest bits, which alike values often share, and keep copies together."""
    lowest = np.bitwise_count(sketches[:, :6] ^ (sketches[:, :6] - np.uint64(1))) % 16
    return np.asarray((lowest @ (1 << 27 - 4 * np.arange(lowest.shape[1])) | whole & 127).astype(np.int32))


def _sorted_entries(keys: Ints, places: Ints) -> Ints:
    entries = entries_of(keys, places)
    entries.sort()
    return entries


def _stretches(runs: Sequence[Ints]) -> Iterator[tuple[Ints, ...]]:
    """Cut each side's entries at the same keys, so that a piece holds not many of either."""
    cuts = np.unique(np.concatenate([entries[::_ENTRIES_AT_ONCE] for entries in runs]) >> 32 << 32)[1:]
    return zip(*(np.split(entries, np.searchsorted(entries, cuts)) for entries in runs), strict=True)


def _scores(offers: Ints) -> Floats:
    """An offer has its score in the upper half, since the bits of positive floats sort as the floats do."""
    return (offers >> 32).astype(np.int32).view(np.float32)
