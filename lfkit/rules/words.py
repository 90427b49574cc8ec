"""The words in one column of some pairs, and the families that they belong to."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

from lfkit.rules.condition import Condition
from lfkit.rules.texts import distinct_texts

ANY_WORD = "*"
_LETTER = r"[\pL\pN--\d]"
_WORD = r"\d+(?:[.,]\d+)+[\pL\pN]*|[\pL\pN]+"
_QUANTITY = rf"(?:^|[^\pL\pN_.,])\d+(?:[.,]\d+)? {_LETTER}[\pL\pN_]*"


def words_of(texts: list[str]) -> pl.DataFrame:
    """Return each ``word`` in lower case, with its ``text``'s place. A number and its short unit also count as one.

    Examples
    --------
    >>> sorted(words_of(["USB-3.0, 64 GB"])["word"])
    ['3.0', '64', '64gb', 'gb', 'usb']
    """
    folded = pl.Series("word", [text.casefold() for text in texts], pl.String)
    words, quantities = (
        folded.str.extract_all(pattern).to_frame().with_row_index("text").explode("word").drop_nulls()
        for pattern in (_WORD, _QUANTITY)
    )
    quantities = quantities.filter(pl.col("word").str.contains(rf" {_LETTER}{{1,3}}$"))
    return pl.concat([words, quantities.with_columns(pl.col("word").str.replace_all(r"^\D| ", ""))])


def has_shapes(word: str) -> bool:
    return any(map(str.isdecimal, word))


def forms_of(words: pl.Series) -> pl.DataFrame:
    """Return each word with its shapes, if it has digits: "9" is a digit, "@" a letter and "#" any number.

    Examples
    --------
    >>> forms_of(pl.Series(["64gb", "3438", "usb"])).rows()
    [('64gb', '99@@', '#gb'), ('3438', '9999', None), ('usb', None, None)]
    """
    word = pl.col("word")
    has_digits, has_letters = word.str.contains(r"\d"), word.str.contains(_LETTER)
    return words.to_frame("word").with_columns(
        exact=pl.when(has_digits).then(word.str.replace_all(_LETTER, "@").str.replace_all(r"\d", "9")),
        loose=pl.when(has_digits & has_letters).then(word.str.replace_all(r"\d+(?:[.,]\d+)*", "#")),
    )


class ColumnWords:
    """The words of the left and the right value of each pair.

    Attributes
    ----------
    words, matrix
        The distinct words, and distinct values by those words.
    """

    def __init__(self, left: Any, right: Any) -> None:
        codes, distinct = distinct_texts(pd.concat([pd.Series(side, dtype=object) for side in (left, right)]))
        self._left, self._right = np.split(codes, 2)
        found = words_of(distinct)
        words = found["word"].unique().sort()
        self.words, self._forms = words.to_list(), forms_of(words)
        places = found["text"].to_numpy(), found["word"].cast(pl.Enum(words)).to_physical().cast(pl.Int32).to_numpy()
        shape = len(distinct) + 1, len(words)  # a missing value has the code -1
        self.matrix = sparse.csc_array((np.ones(len(found), np.int32), places), shape).sign()

    @cached_property
    def standing_for(self) -> dict[str, list[int]]:
        """The numbers of the words that each word, each shape and "*" stand for."""
        numbers = {ANY_WORD: list(range(len(self.words)))}
        for at, forms in enumerate(self._forms.iter_rows()):
            for form in filter(None, dict.fromkeys(forms)):
                # Nines alone are a shape, and so stand for every number of their length.
                numbers.setdefault(form, []).append(at)
        return numbers

    def share(self, members: str) -> Condition:
        """True where the values have a word of the family in common, and false where each has other ones."""
        family = [at for one in members.casefold().split() for at in self.standing_for.get(one, ())]
        held = self.matrix[:, family].tocsr()
        has = np.diff(held.indptr) > 0
        known, shared = has[self._left] & has[self._right], np.zeros(len(self._left), bool)
        shared[known] = np.diff((held[self._left[known]] * held[self._right[known]]).indptr) > 0
        return Condition.certain(shared, known)
