"""Rules that look for a word in a text, or tell two records apart by a pair of words, such as "sony" and "apple"."""

import re
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

from lfkit.rules.condition import Condition
from lfkit.rules.items import Items
from lfkit.rules.labels import NON_MATCH
from lfkit.rules.rule import ColumnRule
from lfkit.rules.texts import distinct_texts
from lfkit.rules.votes import Firing

# A common word's column is copied for each rule that has it, so only this many rules are in memory at once.
_RULES_AT_ONCE = 256


class KeywordRule(ColumnRule):
    """Vote ``label`` where the ``column`` has the whole words of ``phrase`` in a row, in any letter case.

    Examples
    --------
    >>> rule = KeywordRule("text", "check out", 1)
    >>> rule({"text": "Check-out my channel"}), rule({"text": "check outside"})
    (1, -1)
    """

    def __init__(self, column: str, phrase: str, label: int) -> None:
        super().__init__(self._found, label, name=f"{column} has {phrase}")
        self.column, self.phrase = column, phrase
        self.__doc__ = f"the {column} has {phrase!r}"

    def _pattern(self) -> str:
        return r"(?:^|\W)" + r"\W+".join(map(re.escape, self.phrase.split())) + r"(?:\W|$)"

    def _found(self, items: Items) -> Condition:
        return items[self.column].contains(self._pattern(), regex=True)

    def condition_source(self) -> str:
        return f"item[{self.column!r}].contains({self._pattern()!r}, regex=True)"

    @classmethod
    def fire_together(cls, rules: Sequence[Self], items: Items) -> Iterator[Firing]:
        """The pattern is slow, so it is tried only on the texts that have the letters of the phrase's longest word."""
        columns = {name: distinct_texts(items[name].data) for name in {rule.column for rule in rules}}
        folded = {name: pl.Series(map(_folded, texts), dtype=pl.String) for name, (_, texts) in columns.items()}
        for rule in rules:
            (places, texts), word = columns[rule.column], max(rule.phrase.split(), key=len, default="")
            tried = folded[rule.column].str.contains(_folded(word), literal=True).arg_true().to_numpy()
            found = tried[rule._found(Items({rule.column: [texts[at] for at in tried]}, len(tried))).true]
            yield Firing.of_label(np.flatnonzero(np.isin(places, found)), rule.label)


class KeywordPairRule(ColumnRule):
    """Vote ``label`` where one record has ``first`` but not ``second``, and the other the reverse.

    It reads the columns ``left_words`` and ``right_words``: each record's normalised words, joined by spaces.

    Examples
    --------
    >>> rule = KeywordPairRule("sony", "apple")
    >>> print(rule)
    Non-match: one record says 'sony' and the other 'apple'.
    >>> rule({"left_words": "apple laptop", "right_words": "sony laptop"})
    0
    """

    def __init__(self, first: str, second: str, label: int = NON_MATCH) -> None:
        self.first, self.second = first, second
        super().__init__(self._contrasted, label, name=f"{first} vs {second}")
        self.__doc__ = f"one record says {first!r} and the other {second!r}"

    def _contrasted(self, items: Items) -> Condition:
        return items.contrasts(self.first, self.second)

    def condition_source(self) -> str:
        return f"item.contrasts({str(self.first)!r}, {str(self.second)!r})"

    @classmethod
    def fire_together(cls, rules: Sequence[Self], items: Items) -> Iterator[Firing]:
        words = dict.fromkeys(word for rule in rules for word in (rule.first, rule.second))
        vocabulary = {word: column for column, word in enumerate(words)}
        columns = np.array([(vocabulary[rule.first], vocabulary[rule.second]) for rule in rules])
        # 1 where only the left record has the word and -1 where only the right, so a rule fires on a product of -1.
        sides = (_word_matrix(items, "left", vocabulary) - _word_matrix(items, "right", vocabulary)).tocsc()
        for start in range(0, len(rules), _RULES_AT_ONCE):
            firsts, seconds = columns[start : start + _RULES_AT_ONCE].T
            fired = sides[:, firsts] * sides[:, seconds] < 0
            fired.sort_indices()
            for index, covered in enumerate(np.split(fired.indices, fired.indptr[1:-1]), start):
                yield Firing.of_label(covered, rules[index].label)


def record_words(items: Items, side: str) -> "pd.Categorical[str]":
    """Return the words of the "left" or "right" records, with each distinct text held once."""
    return pd.Categorical(items[f"{side}_words"].data)


def _folded(text: str) -> str:
    """Patterns that ignore case also take the Turkish dotted and dotless i for an i."""
    return text.replace("İ", "i").replace("ı", "i").casefold()


def _word_matrix(items: Items, side: str, vocabulary: dict[str, int]) -> sparse.csr_array:
    """Return items by words, 1 where the record on that side has the word."""
    texts = record_words(items, side)
    used, rows = np.unique(texts.codes, return_inverse=True)
    # A missing text has the code -1.
    held = [
        sorted({vocabulary[word] for word in text.split(" ") if word and word in vocabulary})
        for text in np.append(texts.categories.to_numpy(object), "")[used]
    ]
    columns = np.array([column for record in held for column in record], np.int32)
    starts = np.cumsum([0, *map(len, held)], dtype=np.int32)
    records = sparse.csr_array((np.ones(len(columns), np.int8), columns, starts), shape=(len(held), len(vocabulary)))
    return records[rows]
