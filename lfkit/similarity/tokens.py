"""Texts as sets of words or letter triples, weighted by rarity, and how two such sets overlap."""

from dataclasses import dataclass
from typing import NamedTuple

import numba
import numpy as np
import polars as pl
import pyarrow as pa
from scipy import sparse

from lfkit.arrays import Bools, Floats, Ints

SPACE = ord(" ")


class Overlap(NamedTuple):
    """Each runs from 0 to 1. Coverage is the share of one side's weight that the other side has too."""

    cosine: Floats
    containment: Floats
    coverage: Floats
    rarest_shared: Floats


@dataclass(frozen=True)
class TokenSets:
    """Texts by hashed tokens. An entry is the token's rarity: 1 if no other text has it, near 0 if all do."""

    matrix: sparse.csr_array
    weights: Floats

    @classmethod
    def of(cls, texts: pl.Series, *, words: bool, triples: bool, counts: Ints | Bools | None = None) -> "TokenSets":
        """Tokenise normalised texts. ``counts`` says how many records have each text, if not one."""
        data, offsets = utf8(texts)
        buckets = 1 << int(np.clip(len(data).bit_length(), 19, 23))
        repeats = np.ones(len(texts), np.int64) if counts is None else counts.astype(np.int64)
        tokens, starts, frequency = _tokenise(data, offsets, repeats, words, triples, buckets)
        total = np.float32(repeats.sum() + 2)
        entries = np.log(total / np.maximum(frequency, 1)[tokens]) / np.log(total)
        matrix = sparse.csr_array((entries, tokens, starts), shape=(len(texts), buckets))
        squares = sparse.csr_array((entries * entries, tokens, starts), shape=matrix.shape)
        return cls(matrix, squares @ np.ones(buckets, np.float32))

    def overlap(self, first: Ints, second: Ints) -> Overlap:
        """Compare text ``first[i]`` with text ``second[i]``. NaN where either is empty."""
        matrix = self.matrix
        shared, rarest = _shared(
            matrix.indptr, matrix.indices, matrix.data, matrix.shape[1], first.astype(np.int32), second.astype(np.int32)
        )
        weights = np.where(self.weights > 0, self.weights, np.nan)
        one, other = np.minimum(shared / weights[first], 1), np.minimum(shared / weights[second], 1)
        cosine = np.sqrt(one * other)
        return Overlap(cosine, np.maximum(one, other), np.minimum(one, other), rarest + 0 * cosine)


def utf8(texts: pl.Series) -> tuple[Ints, Ints]:
    """Return all the texts' bytes, and where each text starts."""
    array = texts.fill_null("").rechunk().to_arrow().cast(pa.large_string())
    _, offsets, data = array.buffers()
    return np.frombuffer(data or b"", np.uint8).copy(), np.frombuffer(offsets, np.int64, len(array) + 1).copy()


@numba.njit(cache=True, nogil=True)
def _tokenise(
    data: Ints, offsets: Ints, repeats: Ints, words: bool, triples: bool, buckets: int
) -> tuple[Ints, Ints, Floats]:
    n = len(offsets) - 1
    tokens = np.empty(triples * (len(data) + n) + words * (len(data) // 2 + n), np.int32)
    starts = np.zeros(n + 1, np.int32)
    frequency = np.zeros(buckets, np.float32)
    last_text = np.full(buckets, -1, np.int32)
    size = 0
    for text in range(n):
        word = letter = previous = before_previous = 0
        end = offsets[text + 1]
        for at in range(offsets[text], end + (end > offsets[text])):
            byte = data[at] if at < end else SPACE
            whole_word = triple = 0
            if byte != SPACE:
                word, letter = word * 1_000_003 + byte, letter * 257 + byte
            elif words:
                whole_word, word = word, 0
            # Triples run across spaces, and a letter ends where no UTF-8 continuation byte follows.
            if triples and (at == end or (byte != SPACE and (at + 1 == end or data[at + 1] >> 6 != 2))):
                triple = ~((before_previous * 998_244_353 + previous) * 998_244_353 + letter)
                before_previous, previous, letter = previous, letter, 0
            for key in (whole_word, triple):
                token = (key * 0x2545F4914F6CDD1D >> 36) & (buckets - 1)
                if key != 0 and last_text[token] != text:
                    last_text[token] = text
                    frequency[token] += repeats[text]
                    tokens[size] = token
                    size += 1
        starts[text + 1] = size
    return tokens[:size].copy(), starts, frequency


@numba.njit(cache=True, nogil=True)
def _shared(
    starts: Ints, tokens: Ints, rarity: Floats, buckets: int, first: Ints, second: Ints
) -> tuple[Floats, Floats]:
    shared, rarest = np.zeros(len(first), np.float32), np.zeros(len(first), np.float32)
    owner = np.full(buckets, -1, np.int32)
    for pair in range(len(first)):
        text = first[pair]
        if pair == 0 or text != first[pair - 1]:
            for at in range(starts[text], starts[text + 1]):
                owner[tokens[at]] = text
        total = best = np.float32(0)
        for at in range(starts[second[pair]], starts[second[pair] + 1]):
            weight = rarity[at] * np.float32(owner[tokens[at]] == text)
            total += weight * weight
            best = max(best, weight)
        shared[pair], rarest[pair] = total, best
    return shared, rarest
