"""One spelling for values that differ only in case, accents, width or punctuation."""

import html
import unicodedata
from functools import cache
from string import ascii_letters, digits

import numpy as np
import polars as pl

from lfkit.arrays import Ints
from lfkit.compiling import compiled, inlined
from lfkit.similarity.hashing import SPACE, texts_of, utf8

_ACCENTS = r"[\u0300-\u036f\u064b-\u0652\p{Cf}]"  # and invisible marks, such as soft hyphens
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED_LETTER = rf"([{UNSPACED}]\p{{M}}*)"
_FOLDS = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "ς": "σ", "’": "'"}
# Arabic and Persian keyboards have other codes for the same letters, and short vowels are optional.
_FOLDS |= {"ي": "ی", "ى": "ی", "ك": "ک", "ة": "ه", "ـ": ""}


_LETTER, _DIGIT, _FOREIGN, _DASH, _POINT, _OTHER = range(6)
_CLASSES = np.full(256, _OTHER, np.uint8)
for _kind, _members in enumerate([ascii_letters.encode(), digits.encode(), range(128, 256), b"-/", b"."]):
    _CLASSES[list(_members)] = _kind
_LOWER = np.frombuffer(bytes(range(256)).lower(), np.uint8)
_APOSTROPHE = ord("'")


def normalise(values: pl.Series) -> pl.Series:
    """Return lower-case words joined by single spaces, or null where there are none.

    Every script is kept, and in those written without spaces each letter is a word. Marks inside a
    word with digits are dropped, so that "NN-SD377S" and "nnsd377s" are one code.

    Examples
    --------
    >>> normalise(pl.Series(["Müller-Lüdenscheidt, NN-SD377S", "北京", " - "])).to_list()
    ['muller ludenscheidt nnsd377s', '北 京', None]
    """
    data, offsets = utf8(values)
    if len(unusual := np.flatnonzero((data > 127) | (data == ord("&")))):
        rows = np.unique(np.searchsorted(offsets, unusual, "right") - 1)
        data, offsets = utf8(values.clone().scatter(rows, _fold(values.gather(rows))))
    return texts_of(*_words(data, offsets)).alias(values.name)


def ascii_digits(values: pl.Series) -> pl.Series:
    """Write the digits of every script as 0 to 9."""
    if utf8(values)[0].max(initial=0) < 128 or not values.str.contains(r"[[\d٫٬]--[0-9]]").any():
        return values
    return values.str.replace_many(_digits())


@cache
def _digits() -> dict[str, str]:
    foreign = filter(str.isdecimal, map(chr, range(128, 0x20000)))
    return {digit: str(unicodedata.decimal(digit)) for digit in foreign} | {"٫": ".", "٬": ","}


def squash(words: pl.Series) -> pl.Series:
    return words.str.replace_all(" ", "", literal=True)


def mean_words(words: pl.Series) -> float:
    """Return how many words a value has on average, if it has any."""
    data, offsets = utf8(words)
    return np.count_nonzero(data[offsets[0] : offsets[-1]] == SPACE) / max(words.count(), 1) + 1


def joined(columns: list[pl.Series], size: int) -> pl.Series:
    """Return each row's words in one text."""
    if not columns:
        return pl.repeat("", size, dtype=pl.String, eager=True)
    return pl.select(pl.concat_str(*columns, separator=" ", ignore_nulls=True)).to_series()


def _fold(values: pl.Series) -> pl.Series:
    return (
        ascii_digits(pl.Series([html.unescape(value) for value in values]))
        .str.normalize("NFKD")
        .str.to_lowercase()
        .str.replace_all(_ACCENTS, "")
        .str.normalize("NFC")
        .str.replace_many(_FOLDS)
        .str.replace_all(r"[^\p{L}\p{M}\p{N}\x00-\x7f]", " ")
        .str.replace_all(_UNSPACED_LETTER, " ${1} ")
    )


@compiled
def _words(data: Ints, offsets: Ints) -> tuple[Ints, Ints]:
    """Normalise texts whose only characters beyond ASCII are folded letters."""
    words, starts, size = np.empty(len(data), np.uint8), np.zeros(len(offsets), np.int64), 0
    for text in range(len(offsets) - 1):
        previous, end = _OTHER, offsets[text + 1]
        for at in range(offsets[text], end):
            kind = _CLASSES[data[at]]
            if kind <= _FOREIGN:
                if previous > _FOREIGN and size > starts[text]:
                    words[size], size = SPACE, size + 1
                words[size], size, previous = _LOWER[data[at]], size + 1, kind
            elif data[at] != _APOSTROPHE and not _is_inside_code(data, at, end, previous):
                previous = _OTHER
        starts[text + 1] = size
    return words[:size], starts


@inlined
def _is_inside_code(data: Ints, at: int, end: int, previous: int) -> bool:
    """Say whether this is a mark after a digit, or a dash with a digit soon after it."""
    kind = _CLASSES[data[at]]
    if previous > _DIGIT or kind == _OTHER or at + 1 == end:
        return False
    if previous == _DIGIT:
        return bool(_CLASSES[data[at + 1]] <= _DIGIT)
    after = at + 1
    while after < min(at + 5, end - 1) and _CLASSES[data[after]] == _LETTER:
        after += 1
    return bool(kind == _DASH and _CLASSES[data[after]] == _DIGIT)
