"""Model numbers and the like: words with a digit, sought anywhere in another text."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from lfkit.arrays import Floats, Ints
from lfkit.compiling import compiled
from lfkit.similarity.hashing import Tally, fingerprints, utf8
from lfkit.similarity.text import squash


@dataclass(frozen=True)
class CodeCounts:
    """How many of ``total`` texts have each code."""

    tally: Tally
    total: int

    @classmethod
    def of(cls, words: pl.Series) -> Self:
        codes = _codes_in(words).explode().drop_nulls()
        return cls(Tally.of(fingerprints(codes), np.ones(len(codes), np.int64)), len(words))


class Codes:
    """The codes of some texts, each with its rarity, and the longer texts in which they are sought."""

    def __init__(self, words: pl.Series, haystacks: pl.Series, counts: CodeCounts) -> None:
        listed, total = _codes_in(words), counts.total + 2
        codes = listed.explode().drop_nulls()
        self.starts = np.append(0, listed.list.len().fill_null(0).to_numpy().cumsum(dtype=np.int64))
        self.needles, self.haystacks = utf8(codes), utf8(squash(haystacks))
        # A short code turns up by chance inside others, however rare it is as a word.
        length = np.minimum(np.diff(self.needles[1]) / 6, 1)
        self.rarity = (np.log(total / counts.tally(fingerprints(codes))) / np.log(total) * length).astype(np.float32)

    def __call__(self, first: Ints, second: Ints) -> dict[str, Floats]:
        """Return the rarest code of either text that the other holds, and the rarest that each lacks."""
        (found, lost), (found2, lost2) = (
            _seek(self.starts, self.rarity, *self.needles, *self.haystacks, a.astype(np.int32), b.astype(np.int32))
            for a, b in [(first, second), (second, first)]
        )
        return {
            "shared_code": np.fmax(found, found2),
            "no_rival_codes": 1 - np.minimum(lost, lost2),
            "no_lone_code": 1 - np.fmax(lost, lost2),
        }


def _codes_in(words: pl.Series) -> pl.Series:
    return words.str.extract_all(r"\S*[0-9]\S*").list.unique()


@compiled
def _seek(
    starts: Ints, rarity: Floats, needles: Ints, needle_at: Ints, hay: Ints, hay_at: Ints, first: Ints, second: Ints
) -> tuple[Floats, Floats]:
    found, lost = np.zeros(len(first), np.float32), np.zeros(len(first), np.float32)
    for pair in range(len(first)):
        if starts[first[pair]] == starts[first[pair] + 1]:
            found[pair] = lost[pair] = np.nan
        for code in range(starts[first[pair]], starts[first[pair] + 1]):
            begin, length = needle_at[code], needle_at[code + 1] - needle_at[code]
            matched = 0
            for at in range(hay_at[second[pair]], hay_at[second[pair] + 1] - length + 1):
                matched = 0
                while matched < length and hay[at + matched] == needles[begin + matched]:
                    matched += 1
                if matched == length:
                    break
            if matched == length:
                found[pair] = max(found[pair], rarity[code])
            else:
                lost[pair] = max(lost[pair], rarity[code])
    return found, lost
