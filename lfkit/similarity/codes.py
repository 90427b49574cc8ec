"""Model numbers and the like: words with a digit, sought anywhere in another text."""

import numba
import numpy as np
import polars as pl

from lfkit.arrays import Floats, Ints
from lfkit.similarity.text import squash
from lfkit.similarity.tokens import utf8


class Codes:
    """The codes of some texts, each with its rarity, and the longer texts in which they are sought."""

    def __init__(self, words: pl.Series, haystacks: pl.Series) -> None:
        total = len(words) + 2
        codes = (
            pl.DataFrame({"code": words.str.extract_all(r"\S*[0-9]\S*").list.unique()})
            .with_row_index("text")
            .explode("code")
            .drop_nulls()
            .with_columns(
                # A short code turns up by chance inside others, however rare it is as a word.
                rarity=(total / pl.len().over("code")).log(total) * (pl.col("code").str.len_bytes() / 6).clip(0, 1)
            )
        )
        self.starts = np.searchsorted(codes["text"].to_numpy(), np.arange(len(words) + 1))
        self.rarity = codes["rarity"].to_numpy().astype(np.float32)
        self.needles, self.haystacks = utf8(codes["code"]), utf8(squash(haystacks))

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


@numba.njit(cache=True, nogil=True)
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
