"""Columns that mix scripts, and are compared in Latin letters."""

import numpy as np
import polars as pl

from lfkit.arrays import Bools, Ints
from lfkit.matching import constants as k

_FOREIGN = r"[\p{L}--\p{Latin}--\p{Common}]"
_ALIKE = {"ph": "f", "dzh": "j", "kh": "h", "x": "ks", "q": "k", "c": "k", "z": "s"}


def mixes_scripts(sample: pl.Series) -> bool:
    """Say whether many values are wholly in Latin letters, and many others have none."""
    foreign, latin = sample.str.contains(_FOREIGN), sample.str.contains(r"\p{Latin}")
    return bool(min((foreign & ~latin).sum(), (latin & ~foreign).sum()) > k.OTHER_SCRIPT * len(sample))


def romanise(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return the cells in Latin letters, and which had others."""
    from anyascii import anyascii

    foreign = cells.str.contains(_FOREIGN).fill_null(False)
    latin = pl.Series([anyascii(cell) for cell in cells.filter(foreign)], dtype=pl.String)
    return cells.clone().scatter(foreign.arg_true(), latin), foreign


def sound_alike(values: pl.DataFrame, first: Ints, second: Ints) -> Bools:
    """Say which values of two scripts have the same consonants. Vowels are spelt in many ways, or not at all."""
    was_foreign, found = values["was_foreign"].to_numpy(), np.zeros(len(first), bool)
    crossed = np.flatnonzero(was_foreign[first] != was_foreign[second])
    one, other = (_consonants(values["words"].gather(side[crossed])) for side in (first, second))
    found[crossed] = ((one == other) & (one.str.len_bytes() > 2)).to_numpy()
    return found


def _consonants(words: pl.Series) -> pl.Series:
    letters = words.str.replace_many(_ALIKE).str.replace_all("[aeiouyjhvw ]", "")
    for letter in "bdfgklmnprst":
        letters = letters.str.replace_all(f"{letter}+", letter)
    return letters
