"""Texts as bytes and as hashes. The hashes are the same on every machine and in every release."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from lfkit.arrays import Ints
from lfkit.compiling import compiled

SPACE = ord(" ")

Strings = Any  # an Arrow array of large strings, without nulls


@dataclass(frozen=True)
class Tally:
    """How often some texts were seen, by their fingerprints. The last count is for all others."""

    keys: Ints
    counts: Ints

    @classmethod
    def of(cls, prints: Ints, counts: Ints) -> Self:
        keys, place = np.unique(prints, return_inverse=True)
        totals = np.bincount(place, counts, len(keys)).astype(np.int32)
        return cls(keys[totals > 1], np.append(totals[totals > 1], np.int32(1)))

    def __call__(self, prints: Ints) -> Ints:
        """Return each text's count, which is 1 for one never seen."""
        return self.counts[self._index.get_indexer(pd.Index(prints, copy=False))]

    @cached_property
    def _index(self) -> "pd.Index[int]":
        index = pd.Index(self.keys)
        index.get_indexer(index[:1])  # builds its table, which threads must not do at once
        return index


def arrow(texts: pl.Series) -> Strings:
    """Return texts in the form that numba can read. Arrow's functions also start faster than those of polars."""
    array = texts.to_arrow() if len(texts) and texts.dtype == pl.String else pa.nulls(len(texts), pa.large_string())
    return array.fill_null("") if array.null_count else array


def utf8(texts: pl.Series | Strings) -> tuple[Ints, Ints]:
    """Return all the texts' bytes, and where each text starts."""
    array = arrow(texts) if isinstance(texts, pl.Series) else texts
    _, offsets, data = array.buffers()
    # Numba would compile each function again for arrays that can be written to.
    bytes_, starts = (
        np.frombuffer(data or b"", np.uint8),
        np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset),
    )
    bytes_.flags.writeable = starts.flags.writeable = False
    return bytes_, starts


def texts_of(data: Ints, offsets: Ints) -> pl.Series:
    """Undo `utf8`. An empty text is null."""
    filled = np.packbits(offsets[1:] > offsets[:-1], bitorder="little")
    return pl.Series(pa.LargeStringArray.from_buffers(len(offsets) - 1, *map(pa.py_buffer, (offsets, data, filled))))


def fingerprints(texts: pl.Series | Strings) -> Ints:
    """Return a 63-bit number for each text, which is 0 for a blank."""
    return _fingerprints(*utf8(texts))


@compiled
def scramble(value: int) -> int:
    """Return 63 bits, each of which depends on all of the value's. Zero stays zero."""
    value = (value ^ (value >> 31)) * 0x2545F4914F6CDD1D
    value = (value ^ (value >> 29)) * 0x5851F42D4C957F2D
    return (value ^ (value >> 32)) & 0x7FFFFFFFFFFFFFFF


@compiled
def extend(word: int, byte: int) -> int:
    """Return the hash of a word with one more byte."""
    return word * 1_000_003 + byte


@compiled
def bucket(word: int, buckets: int) -> int:
    return (word * 0x2545F4914F6CDD1D >> 36) & (buckets - 1)


@compiled
def _fingerprints(data: Ints, offsets: Ints) -> Ints:
    found = np.empty(len(offsets) - 1, np.int64)
    for text in range(len(found)):
        word = 0
        for at in range(offsets[text], offsets[text + 1]):
            word = extend(word, data[at] + 1)
        found[text] = scramble(word)
    return found


@compiled
def distinct(prints: Ints) -> tuple[Ints, Ints]:
    """Number the distinct values as they first come, with -1 for 0. Return each one's number, and where they come.

    This is five times as quick as ``pandas.factorize``, whose table is larger and also holds the values.
    """
    bits = int(np.log2(len(prints) + 1)) + 2
    slots, numbers = np.full(1 << bits, -1, np.int32), np.full(len(prints), -1, np.int32)
    firsts, size = np.empty(len(prints), np.int32), 0
    for at in range(len(prints)):
        if prints[at]:
            slot = prints[at] * 0x2545F4914F6CDD1D >> 64 - bits & len(slots) - 1
            while slots[slot] >= 0 and prints[slots[slot]] != prints[at]:
                slot = slot + 1 & len(slots) - 1
            if slots[slot] < 0:
                slots[slot], numbers[at], firsts[size], size = at, size, at, size + 1
            numbers[at] = numbers[slots[slot]]
    return numbers, firsts[:size]
