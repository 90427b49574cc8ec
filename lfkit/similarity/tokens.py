"""Texts as sets of words or letter triples, weighted by rarity, and how two such sets overlap."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from scipy import sparse

from lfkit.arrays import Bools, Floats, Ints
from lfkit.compiling import compiled
from lfkit.similarity.hashing import SPACE, Strings, bucket, extend, utf8


class Overlap(NamedTuple):
    """Each runs from 0 to 1. Coverage is the share of one side's weight that the other side has too."""

    cosine: Floats
    containment: Floats
    coverage: Floats
    rarest_shared: Floats


@dataclass(frozen=True)
class Vocabulary:
    """How many of ``total`` texts have each of the ``repeated`` tokens. Any other token counts as unique."""

    words: bool
    triples: bool
    buckets: int
    total: int
    repeated: Ints
    counts: Ints

    @classmethod
    def of(cls, texts: pl.Series, *, words: bool, triples: bool, counts: Ints | Bools | None = None) -> Self:
        """Count the tokens of normalised texts. ``counts`` says how many records have each text, if not one."""
        data, offsets = utf8(texts)
        buckets = 1 << int(np.clip(len(data).bit_length(), 19, 22))
        repeats = np.ones(len(texts), np.int32) if counts is None else counts.astype(np.int32)
        tokens, starts = _tokenise(data, offsets, words, triples, buckets)
        frequency = np.zeros(buckets, np.int32)
        np.add.at(frequency, tokens, np.repeat(repeats, np.diff(starts)))
        repeated = np.flatnonzero(frequency > 1).astype(np.int32)
        return cls(words, triples, buckets, int(repeats.sum()), repeated, frequency[repeated])

    def __getstate__(self) -> dict[str, Any]:
        # The table of rarities is large, and quicker to make again than to send to a worker.
        return {name: value for name, value in vars(self).items() if name != "rarity"}

    @cached_property
    def rarity(self) -> Floats:
        """For each token, 1 if no other text has it, and near 0 if all do."""
        total, rarity = np.float32(self.total + 2), np.ones(self.buckets, np.float32)
        rarity[self.repeated] = np.log(total / self.counts.astype(np.float32)) / np.log(total)
        return rarity

    def sets(self, texts: pl.Series | Strings) -> "TokenSets":
        tokens, starts = _tokenise(*utf8(texts), self.words, self.triples, self.buckets)
        rarities = self.rarity.take(tokens)
        return TokenSets(starts, tokens, rarities, _weights(starts, rarities), self.buckets)


@dataclass(frozen=True)
class TokenSets:
    """Each text's hashed tokens with their rarities, and its weight, which is the sum of their squares."""

    starts: Ints
    tokens: Ints
    rarities: Floats
    weights: Floats
    buckets: int

    @classmethod
    def of(cls, texts: pl.Series, *, words: bool, triples: bool) -> "TokenSets":
        """Tokenise normalised texts, with rarities counted among these alone."""
        return Vocabulary.of(texts, words=words, triples=triples).sets(texts)

    @classmethod
    def joined(cls, parts: Sequence["TokenSets"]) -> "TokenSets":
        if len(parts) == 1:
            return parts[0]
        sizes = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
        tokens, rarities, weights = map(
            np.concatenate, zip(*((p.tokens, p.rarities, p.weights) for p in parts), strict=True)
        )
        return cls(sizes.cumsum(dtype=np.int32), tokens, rarities, weights, parts[0].buckets)

    def take(self, texts: Ints) -> "TokenSets":
        taken = self.matrix[texts]
        return TokenSets(taken.indptr, taken.indices, taken.data, self.weights[texts], self.buckets)

    @property
    def matrix(self) -> sparse.csr_array:
        return sparse.csr_array((self.rarities, self.tokens, self.starts), shape=(len(self.weights), self.buckets))

    def overlap(self, first: Ints, second: Ints) -> Overlap:
        """Compare text ``first[i]`` with text ``second[i]``. NaN where either is empty."""
        first, second = first.astype(np.int32), second.astype(np.int32)
        shared, rarest = _shared(self.starts, self.tokens, self.rarities, self.buckets, first, second)
        with np.errstate(invalid="ignore"):
            one, other = np.minimum(shared / self.weights[first], 1), np.minimum(shared / self.weights[second], 1)
        cosine = np.sqrt(one * other)
        return Overlap(cosine, np.maximum(one, other), np.minimum(one, other), rarest + 0 * cosine)


@compiled
def _tokenise(data: Ints, offsets: Ints, words: bool, triples: bool, buckets: int) -> tuple[Ints, Ints]:
    n = len(offsets) - 1
    tokens = np.empty(triples * (len(data) + n) + words * (len(data) // 2 + n), np.int32)
    starts = np.zeros(n + 1, np.int32)
    marks = np.zeros(buckets // 8, np.uint8)
    size = 0
    for text in range(n):
        word = letter = previous = before_previous = 0
        end = offsets[text + 1]
        for at in range(offsets[text], end + (end > offsets[text])):
            byte = data[at] if at < end else SPACE
            whole_word = triple = 0
            if byte != SPACE:
                word, letter = extend(word, byte), letter * 257 + byte
            elif words:
                whole_word, word = word, 0
            # Triples run across spaces, and a letter ends where no UTF-8 continuation byte follows.
            if triples and (
                (at == end and previous != 0)
                or (at < end and byte != SPACE and (at + 1 == end or data[at + 1] >> 6 != 2))
            ):
                triple = ~((before_previous * 998_244_353 + previous) * 998_244_353 + letter)
                before_previous, previous, letter = previous, letter, 0
            for key in (whole_word, triple):
                token = bucket(key, buckets)
                if key != 0 and not _is_marked(marks, token):
                    _mark(marks, token)
                    tokens[size] = token
                    size += 1
        starts[text + 1] = size
        for at in range(starts[text], size):
            marks[tokens[at] >> 3] = 0
    return tokens[:size].copy(), starts


@compiled
def _weights(starts: Ints, rarities: Floats) -> Floats:
    weights = np.zeros(len(starts) - 1, np.float32)
    for text in range(len(weights)):
        for rarity in rarities[starts[text] : starts[text + 1]]:
            weights[text] += rarity * rarity
    return weights


@compiled
def _shared(
    starts: Ints, tokens: Ints, rarities: Floats, buckets: int, first: Ints, second: Ints
) -> tuple[Floats, Floats]:
    shared, rarest = np.zeros(len(first), np.float32), np.zeros(len(first), np.float32)
    marks = np.zeros(buckets // 8, np.uint8)
    for pair in range(len(first)):
        text = first[pair]
        if pair == 0 or text != first[pair - 1]:
            for at in range(starts[text], starts[text + 1]):
                _mark(marks, tokens[at])
        total = best = np.float32(0)
        for at in range(starts[second[pair]], starts[second[pair] + 1]):
            weight = rarities[at] * np.float32(_is_marked(marks, tokens[at]))
            total += weight * weight
            best = max(best, weight)
        shared[pair], rarest[pair] = total, best
        if pair + 1 < len(first) and text != first[pair + 1]:
            for at in range(starts[text], starts[text + 1]):
                marks[tokens[at] >> 3] = 0
    return shared, rarest


@compiled
def _mark(marks: Ints, token: int) -> None:
    """One bit for each token keeps the table in the processor's cache."""
    marks[token >> 3] |= 1 << (token & 7)


@compiled
def _is_marked(marks: Ints, token: int) -> int:
    return marks[token >> 3] >> (token & 7) & 1  # type: ignore[no-any-return]
