"""One spelling for values that differ only in case, accents, width or punctuation."""

import html

import polars as pl

_ACCENTS = r"[\u0300-\u036f]"
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED_LETTER = rf"([{UNSPACED}]\p{{M}}*)"
_FOLDS = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "ς": "σ", "’": "'"}


def normalise(values: pl.Series) -> pl.Series:
    """Return lower-case words joined by single spaces, or null where there are none.

    Every script is kept, and in those written without spaces each letter is a word. Marks inside a
    word with digits are dropped, so that "NN-SD377S" and "nnsd377s" are one code.

    Examples
    --------
    >>> normalise(pl.Series(["Müller-Lüdenscheidt, NN-SD377S", "北京", " - "])).to_list()
    ['muller ludenscheidt nnsd377s', '北 京', None]
    """
    unusual = values.str.contains(r"[^\x00-\x7f]|&#?\w+;").arg_true()
    if len(unusual):
        values = values.clone().scatter(unusual, _fold(values.gather(unusual)))
    words = (
        pl.first()
        .str.to_lowercase()
        .str.replace_all("'", "", literal=True)
        .str.replace_all(r"([0-9])[-/.]([0-9a-z])", "${1}${2}")
        .str.replace_all(r"([0-9a-z])[-/]([a-z]{0,4}[0-9])", "${1}${2}")
        .str.replace_all(r"[^\p{L}\p{M}\p{N}]+", " ")
        .str.strip_chars()
        .replace("", None)
    )
    return values.to_frame().lazy().select(words).collect(engine="streaming").to_series()


def squash(words: pl.Series) -> pl.Series:
    return words.str.replace_all(" ", "", literal=True)


def mean_words(words: pl.Series) -> float:
    """Return how many words a value has on average, if it has any."""
    return float(words.str.count_matches(" ", literal=True).sum()) / max(words.count(), 1) + 1


def joined(columns: list[pl.Series], size: int) -> pl.Series:
    """Return each row's words in one text."""
    if not columns:
        return pl.repeat("", size, dtype=pl.String, eager=True)
    return pl.select(pl.concat_str(*columns, separator=" ", ignore_nulls=True)).to_series()


def _fold(values: pl.Series) -> pl.Series:
    return (
        pl.Series([html.unescape(value) for value in values])
        .str.normalize("NFKD")
        .str.to_lowercase()
        .str.replace_all(_ACCENTS, "")
        .str.normalize("NFC")
        .str.replace_many(_FOLDS)
        .str.replace_all(_UNSPACED_LETTER, " ${1} ")
    )
