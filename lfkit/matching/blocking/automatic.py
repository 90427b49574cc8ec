"""Candidate pairs: the few, out of all pairs, that are worth comparing."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lfkit.arrays import Floats, Ints
from lfkit.errors import InputError
from lfkit.matching.blocking.keyed import keyed_pairs, selective_keys
from lfkit.matching.copies import originals, with_copies
from lfkit.matching.pairs import Pairs, distinct_pairs
from lfkit.matching.profiling.fields import MISSING
from lfkit.matching.profiling.ordering import is_large
from lfkit.matching.profiling.records import Records
from lfkit.parallel import each, in_chunks
from lfkit.similarity.hashing import fingerprints
from lfkit.similarity.neighbours import nearest

MAX_PAIRS = 50_000_000
LARGEST_BLOCK = 30
COPIES_WITHIN = 4  # in one table, how many records with one text stand for the rest
FLOOR = 0.2  # the cosine that records with one key must have, where each may have only a few candidates
CHANCE_PARTNERS = 3  # a key is selective if a record shares it with at most this many others by chance


def propose_pairs(records: Records) -> Pairs:
    """Return each record's nearest records by TF-IDF, and the pairs that share a selective key.

    The work per record is bounded, and falls as the tables grow. Large ones have keys alone.
    """
    if is_large(records.tables):
        return keyed_pairs(records)
    size = max(records.size, 1)
    neighbours = int(np.clip(3e5 / size, 5 if records.has_prose else 3, 10))
    # In one table all the records of a large cluster are near, so likeness alone may admit a pair.
    if records.profile.tokens.triples:
        shortlist, effort = int(np.clip(1e6 / size, 30, 80)), 4000
        likely = 0.35 if records.one_table else 0.6
    else:
        shortlist, effort = int(min(1e6 / size, 80)), 300
        likely = FLOOR + 0.02

    # Records with one text are sought as one, or they would crowd out all others.
    original = originals(fingerprints(records.record_words.brief(np.arange(records.size))), records.sides)
    own = np.flatnonzero(original == np.arange(records.size))
    tokens = records.texts.tokens.take(own)
    spans = (range(*np.searchsorted(own, [side.start, side.stop])) for side in records.sides)
    smaller, larger = sorted(spans, key=len)
    found = []
    for queries, targets, k in [(smaller, larger, neighbours), (larger, smaller, 3)][: len(records.tables)]:
        query, target = (own[one] for one in nearest(tokens, queries, targets, shortlist * k // neighbours, effort))
        cosine = _cosine(records, query, target)
        order = np.argsort(query - cosine.astype(float) / 2, kind="stable")
        rank = np.arange(len(query)) - np.searchsorted(query, query)
        kept = order[(rank < k) | (cosine[order] > likely)]
        most = COPIES_WITHIN if records.one_table else LARGEST_BLOCK
        found.append(with_copies(original, (query[kept], target[kept]), most)[0])
    if records.one_table:
        found.append(Blocks(records.sides, [original]).pairs(LARGEST_BLOCK, COPIES_WITHIN))

    def sharing(key: Sequence[str]) -> Pairs:
        first, second = Blocks(records.sides, [records.fields[name].codes for name in key]).pairs(LARGEST_BLOCK)
        kept = _cosine(records, first, second) > (FLOOR if neighbours < 10 else 0)
        return first[kept], second[kept]

    found += each(sharing, selective_keys(records.profile, CHANCE_PARTNERS / size, 4 * CHANCE_PARTNERS / size))
    return distinct_pairs(found)


def pairs_sharing(records: Records, names: Sequence[str]) -> Pairs:
    """Return every pair that agrees on all these columns. Refuse beforehand if there are too many."""
    blocks = Blocks(records.sides, [records.field(name).codes for name in names])
    if (count := int(blocks.partners.sum())) > MAX_PAIRS:
        record = int(blocks.members[blocks.sizes.argmax()])
        value = ", ".join(records.field(name).words(np.array([record]))[0] for name in names)
        raise InputError(
            f"blocking on {' and '.join(names)} gives {count:,} pairs, and the limit is {MAX_PAIRS:,}: "
            f"{blocks.sizes.max():,} records share {value!r}; add a column to the key, or leave blocking to lfkit"
        )
    return blocks.pairs(records.size)


class Blocks:
    """The records that share each value of a key, counted before any pair is built. A blank forms no block."""

    def __init__(self, sides: Sequence[range], key: Sequence[Ints]) -> None:
        size = sides[1].stop
        known = np.flatnonzero(np.all([column != MISSING for column in key], axis=0))
        codes = key[0][known].astype(np.int64)
        for column in key[1:]:
            codes = pd.factorize(codes * size + column[known])[0]
        # Records break ties, so a block lists its left records before its right ones.
        codes, self.members = np.divmod(np.sort(codes * size + known), max(size, 1))
        sizes = np.bincount(codes)
        self.sizes, ends = sizes[codes], np.cumsum(sizes)[codes]
        if sides[0] == sides[1]:
            self.partners = ends - np.arange(len(codes)) - 1
        else:
            is_right = self.members >= sides[1].start
            self.partners = np.where(is_right, 0, np.bincount(codes[is_right], minlength=len(sizes))[codes])
        self.begins = ends - self.partners

    def pairs(self, largest_block: int, reach: int = 0) -> Pairs:
        """Return all pairs of the small blocks. In a larger one, a record meets only the next ``reach``."""
        counts = np.where(self.sizes <= largest_block, self.partners, np.minimum(self.partners, reach))
        places = np.arange(counts.sum()) + np.repeat(self.begins - np.cumsum(counts) + counts, counts)
        return np.repeat(self.members, counts), self.members[places]


def _cosine(records: Records, first: Ints, second: Ints) -> Floats:
    def of_chunk(chunk: slice) -> Floats:
        return records.texts.tokens.overlap(first[chunk], second[chunk]).cosine

    return np.concatenate(in_chunks(of_chunk, len(first), 500_000))
