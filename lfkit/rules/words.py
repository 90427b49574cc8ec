"""The words in one column of some pairs, and the families that they belong to."""

import re
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from lfkit.rules.condition import Condition
from lfkit.rules.texts import distinct_texts

ANY_WORD = "*"
_WORD = re.compile(r"\d+(?:[.,]\d+)+[^\W_]*|[^\W_]+")
_QUANTITY = re.compile(r"(?<![\w.,])(\d+(?:[.,]\d+)?) ([^\W\d_]{1,3})\b")


def words_of(value: str) -> set[str]:
    """Return a value's words in lower case. A number and the short unit after it also count as one.

    Examples
    --------
    >>> sorted(words_of("USB-3.0, 64 GB"))
    ['3.0', '64', '64gb', 'gb', 'usb']
    """
    text = value.casefold()
    return {*_WORD.findall(text), *map("".join, _QUANTITY.findall(text))}


def shapes_of(word: str) -> list[str]:
    """Return the shapes of a word with digits: "9" stands for a digit, "@" for a letter and "#" for any number.

    Examples
    --------
    >>> shapes_of("64gb"), shapes_of("3438"), shapes_of("usb")
    (['99@@', '#gb'], ['9999'], [])
    """
    exact = re.sub(r"\d", "9", re.sub(r"[^\W\d]", "@", word))
    if "9" not in exact:
        return []
    return [exact, re.sub(r"\d+(?:[.,]\d+)*", "#", word)] if "@" in exact else [exact]


class ColumnWords:
    """The words of the left and the right value of each pair.

    Attributes
    ----------
    words, matrix
        The distinct words, and distinct values by those words.
    standing_for
        The numbers of the words that each word, each shape and "*" stand for.
    """

    def __init__(self, left: Any, right: Any) -> None:
        codes, distinct = distinct_texts(pd.concat([pd.Series(side, dtype=object) for side in (left, right)]))
        self._left, self._right = np.split(codes, 2)
        values = [*map(words_of, distinct), set[str]()]  # a missing value has the code -1
        self.words = sorted(set[str]().union(*values))
        number = {word: at for at, word in enumerate(self.words)}
        held = np.array([number[word] for value in values for word in value], np.int32)
        starts, shape = np.cumsum([0, *map(len, values)]), (len(values), len(number))
        self.matrix = sparse.csr_array((np.ones(len(held), np.int32), held, starts), shape=shape).tocsc()
        self.standing_for = {ANY_WORD: list(number.values())}
        for word, at in number.items():
            for member in dict.fromkeys([word, *shapes_of(word)]):
                # Nines alone are a shape, and so stand for every number of their length.
                self.standing_for.setdefault(member, []).append(at)

    def share(self, members: str) -> Condition:
        """True where the values have a word of the family in common, and false where each has other ones."""
        family = [at for one in members.casefold().split() for at in self.standing_for.get(one, ())]
        held = self.matrix[:, family].tocsr()
        has = np.diff(held.indptr) > 0
        known, shared = has[self._left] & has[self._right], np.zeros(len(self._left), bool)
        shared[known] = np.diff((held[self._left[known]] * held[self._right[known]]).indptr) > 0
        return Condition.certain(shared, known)
