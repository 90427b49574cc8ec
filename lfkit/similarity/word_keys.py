"""Keys that two texts about one thing are likely to share, and few others."""

import numba
import numpy as np
import polars as pl

from lfkit.arrays import Floats, Ints
from lfkit.similarity.hashing import SPACE, bucket, extend, scramble, utf8
from lfkit.similarity.tokens import Vocabulary

RARE, COMMON = 4, 5
STEM = 6  # bytes
N_KEYS = 2 * RARE + 1 + COMMON * (COMMON - 1) // 2


def word_keys(texts: pl.Series, vocabulary: Vocabulary, rare_share: float) -> Ints:
    """Return keys by texts, 0 where there is none: the rarest words and their stems, and pairs of the next rarest.

    A word is a key by itself if under ``rare_share`` of the texts have it.
    """
    total = vocabulary.total + 2
    least_rarity = min(-np.log(rare_share) / np.log(total), 0.999)
    return _word_keys(*utf8(texts), vocabulary.rarity, least_rarity)


@numba.njit(cache=True, nogil=True)
def _word_keys(data: Ints, offsets: Ints, rarity: Floats, least_rarity: float) -> Ints:
    keys = np.zeros((N_KEYS, len(offsets) - 1), np.int64)
    rare, common = np.zeros((RARE, 3), np.int64), np.zeros((COMMON, 3), np.int64)
    for text in range(len(offsets) - 1):
        rare[:], common[:] = 0, 0
        word = stem = length = 0
        for at in range(offsets[text], offsets[text + 1] + 1):
            if at < offsets[text + 1] and data[at] != SPACE:
                word, length = extend(word, data[at]), length + 1
                stem = word if length == STEM else stem
            elif length:
                own = rarity[bucket(word, len(rarity))]
                rank = int(own * 1e6) << 20 | scramble(word) & 0xFFFFF
                _keep(rare if own >= least_rarity else common, rank, scramble(word), scramble(stem * (length > STEM)))
                word = stem = length = 0
        keys[: 2 * RARE, text] = rare[:, 1:].flatten()
        keys[2 * RARE, text], slot = common[0, 1], 2 * RARE + 1
        for one in range(COMMON):
            for other in range(one):
                keys[slot, text], slot = scramble(common[one, 1] + common[other, 1]) * (common[one, 1] != 0), slot + 1
    return keys


@numba.njit(cache=True, nogil=True)
def _keep(best: Ints, rank: int, word: int, stem: int) -> None:
    """Insert a word among those of the highest ranks, unless it is there."""
    for place in range(len(best)):
        if best[place, 1] == word:
            return
        if rank > best[place, 0]:
            rank, best[place, 0] = best[place, 0], rank
            word, best[place, 1] = best[place, 1], word
            stem, best[place, 2] = best[place, 2], stem
