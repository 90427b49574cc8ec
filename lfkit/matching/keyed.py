"""Blocking for large tables: records that share a key are compared by their sketches.

The result is the same however the keys are divided among threads or machines.
"""

import threading
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lfkit.arrays import Ints
from lfkit.matching.pairs import Pairs, pair_keys, pairs_of_keys
from lfkit.matching.profile import Profile
from lfkit.matching.records import Records
from lfkit.matching.texts import RECORDS_AT_ONCE
from lfkit.parallel import in_chunks
from lfkit.similarity.sketches import alike_in_runs, keep_best, sketch_texts, text_weights
from lfkit.similarity.word_keys import word_keys

FEWEST_KEYS, MAX_KEYS = 4, 12
REACH, TEXT_REACH = 40, 100  # how many records on either hand are compared, where more share a key
CHANCE_PARTNERS = 10  # two columns are a key if a record shares it with at most this many others by chance
PER_KEY, NEIGHBOURS = 6, 8
# Cosines of texts: the least for a candidate, and those from which a pair is one whatever its rivals.
TEXT_FLOOR, LIKELY, LIKELY_ACROSS = 0.03, 0.55, 0.85
BEYOND_CHANCE = 5.0  # in nats, past the agreement that one other record reaches by chance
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
    chances = dict(sorted(((name, one.chance) for name, one in profile.censuses.items()), key=lambda item: item[1]))
    common = [name for name, chance in chances.items() if chance > single_limit]
    singles = [(name,) for name in chances if name not in common]
    doubles = {(one, other): chances[one] * chances[other] for one, other in combinations(common, 2)}
    best = sorted(doubles, key=doubles.__getitem__)[: max(fewest - len(singles), 0)]
    return [*singles, *(key for key, chance in doubles.items() if chance <= limit or key in best)][:MAX_KEYS]


def keyed_pairs(records: Records) -> Pairs:
    return best_pairs(find_alike(sketches_of(records, records.size), records.profile, records.sides))


def sketches_of(records: Records, population: int) -> Sketches:
    """Return the sketches and keys of records that are some or all of ``population``."""
    profile, limit = records.profile, CHANCE_PARTNERS / population
    by_columns = selective_keys(profile, limit, REACH / population, 0 if profile.tokens.triples else FEWEST_KEYS)

    def of_part(part: slice) -> tuple[Ints, Ints, Ints]:
        prints = {name: field.fingerprints[field.codes[part]] for name, field in records.fields.items()}
        keys = [_joint([prints[name] for name in names], slot) for slot, names in enumerate(by_columns)]
        if not profile.tokens.triples:
            # Copies of a row of common values have no other key.
            whole = _joint([column | 1 for column in prints.values()], MAX_KEYS)
            return np.empty((0, 0), np.uint64), _leads(records.sketches[part], whole), np.array([*keys, whole])
        text = records.text(part, named=True)
        bits, leads = sketch_texts(profile.tokens.sets(text))
        return (
            bits,
            leads,
            np.vstack([*keys, leads, word_keys(text, profile.words, TEXT_REACH / population)], dtype=np.int32),
        )

    records.prepare()
    bits, leads, keys = zip(*in_chunks(of_part, records.size, RECORDS_AT_ONCE), strict=True)
    sketches = np.vstack(bits) if profile.tokens.triples else records.sketches
    return Sketches(np.arange(records.size, dtype=np.int32), sketches, np.concatenate(leads), np.hstack(keys))


def find_alike(sketches: Sketches, profile: Profile, sides: Sequence[range]) -> Alike:
    """Compare the records that share a key. Where many do, their leads say which are neighbours."""
    order = np.argsort(sketches.leads.astype(np.int64) << 32 | sketches.records).astype(np.int32)
    entries = np.concatenate([_entries(keys[order]) for keys in sketches.keys])
    entries.sort()
    if profile.tokens.triples:
        weights, steps, floor, reach = text_weights(), np.array([-1, 1]), TEXT_FLOOR, TEXT_REACH
        likely = LIKELY if sides[0] == sides[1] else LIKELY_ACROSS
    else:
        weights, steps = np.array([profile.censuses[name].sketch_weights for name in profile.sketched]), np.array([1])
        floor, likely, reach = float(np.log(sides[1].stop)) + BEYOND_CHANCE, 0, REACH

    def search(part: slice) -> Ints:
        places = np.arange(max(part.start - reach, 0), min(part.stop + reach, len(entries)))
        keys = entries[places] >> 32
        shared = np.append(keys[1:] == keys[:-1], False) | np.append(False, keys[1:] == keys[:-1])
        places, keys = places[shared[: len(keys)]], keys[shared[: len(keys)]]
        members = order[entries[places].astype(np.int32)]
        records, queries = sketches.records[members], np.arange(*np.searchsorted(places, [part.start, part.stop]))
        side = np.full(len(keys), -1) if sides[0] == sides[1] else (records >= sides[0].stop).astype(int)
        bits = sketches.bits.take(members, axis=0)
        *ends, scores = alike_in_runs(keys, bits, weights, side, queries, steps, reach, PER_KEY, floor)
        query, target, is_sure = records[ends[0]], records[ends[1]], scores >= likely
        if len(best):
            # The bits of positive floats sort as the floats do.
            with lock:
                keep_best(best, members[ends[0]], scores.view(np.int32).astype(np.int64) << 32 | target)
        return pair_keys(query[is_sure], target[is_sure])

    best, lock = np.zeros((len(order) if likely else 0, NEIGHBOURS), np.int64), threading.Lock()
    sure = np.concatenate(in_chunks(search, len(entries), _ENTRIES_AT_ONCE))
    return Alike(sure, sketches.records[np.nonzero(best)[0]], best[best > 0])


def best_pairs(alike: Alike) -> Pairs:
    """Return the sure pairs, and each query's best targets. All of a query's offers must be here."""
    places, queries = pd.factorize(alike.queries)
    best = np.zeros((len(queries), NEIGHBOURS), np.int64)
    keep_best(best, places.astype(np.int32), alike.offers)
    return pairs_of_keys(
        np.append(alike.sure, pair_keys(queries[np.nonzero(best)[0]], best[best > 0].astype(np.int32)))
    )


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


def _entries(keys: Ints) -> Ints:
    """Return each key with its position in the lower half, so that one sort orders by both."""
    held = np.flatnonzero(keys)
    return np.asarray(keys[held].astype(np.int64) << 32 | held)
