"""Keys that two texts about one thing are likely to share, and few others."""

from itertools import combinations, permutations, product

import numpy as np
import polars as pl

from lfkit.arrays import Floats, Ints
from lfkit.compiling import compiled
from lfkit.similarity.hashing import SPACE, bucket, extend, scramble, utf8
from lfkit.similarity.tokens import Vocabulary

RARE, COMMON, IN_PART = 4, 6, 3
STEM, END = 6, 4  # bytes
RANK, WORD, STEM_OF, HEAD, TAIL = range(5)


def word_keys(texts: pl.Series, vocabulary: Vocabulary, rare_share: float) -> Ints:
    """Return keys by texts, 0 where there is none.

    A word is rare if under ``rare_share`` of the texts have it. The keys are the rarest words and their stems, the
    pairs of the rarest common ones, and against typos each end of a rare or common word beside a common one.
    """
    least_rarity = min(-np.log(rare_share) / np.log(vocabulary.total + 2), 0.999)
    rare, common = _rarest_words(*utf8(texts), vocabulary.rarity, least_rarity, RARE, COMMON)
    keys = [*rare[:, WORD], *rare[:, STEM_OF], common[0, WORD]]
    keys += [_both(one, other) for one, other in combinations(common[:, WORD], 2)]
    for end in (HEAD, TAIL):
        keys += [_both(one[end], other[WORD]) for one, other in permutations(common[:IN_PART], 2)]
        keys += [_both(one[end], other[WORD]) for one, other in product(rare, common[: IN_PART - 1])]
    distinct = np.sort(np.array(keys, np.int32), axis=0)
    distinct[1:] *= distinct[1:] != distinct[:-1]
    return distinct


def _both(one: Ints, other: Ints) -> Ints:
    return np.asarray((one + other) * ((one != 0) & (other != 0)))


@compiled
def _rarest_words(
    data: Ints, offsets: Ints, rarity: Floats, least_rarity: float, n_rare: int, n_common: int
) -> tuple[Ints, Ints]:
    """Return the rare words and the common ones, each by place, part and text."""
    found = np.zeros((len(offsets) - 1, n_rare + n_common, 5), np.int32)
    entry = np.zeros(5, np.int32)
    for text in range(len(offsets) - 1):
        start = offsets[text]
        for at in range(offsets[text], offsets[text + 1] + 1):
            if at < offsets[text + 1] and data[at] != SPACE:
                continue
            if at > start:
                word, is_spelt = _hash(data, start, at), at - start > END and min(data[at - 2], data[at - 1]) > ord("9")
                own = rarity[bucket(word, len(rarity))]
                entry[WORD] = scramble(word)
                entry[RANK] = int(own * 2e4) << 16 | entry[WORD] & 0xFFFF
                entry[STEM_OF] = scramble(_hash(data, start, start + STEM)) if at - start > STEM else 0
                entry[HEAD] = scramble(~_hash(data, start, start + END)) if is_spelt else 0
                entry[TAIL] = scramble(-_hash(data, at - END, at)) if is_spelt else 0
                _keep(found[text, :n_rare] if own >= least_rarity else found[text, n_rare:], entry)
            start = at + 1
    by_place = found.transpose(1, 2, 0)
    return by_place[:n_rare], by_place[n_rare:]


@compiled
def _hash(data: Ints, start: int, stop: int) -> int:
    word = 0
    for at in range(start, stop):
        word = extend(word, data[at])
    return word


@compiled
def _keep(best: Ints, entry: Ints) -> None:
    """Insert a word among those of the highest ranks, unless it is there."""
    for place in range(len(best)):
        if best[place, WORD] == entry[WORD]:
            return
        if entry[RANK] > best[place, RANK]:
            for part in range(len(entry)):
                entry[part], best[place, part] = best[place, part], entry[part]
