"""What a label says once its decoration is gone."""

import polars as pl

from lfkit.longtail.reading.cells import FOOTNOTE
from lfkit.matching.knowledge.numerals import ROMAN
from lfkit.similarity.text import normalise

MOST_WORDS, MOST_LETTERS = 12, 200
QUALIFIER = rf"{FOOTNOTE}|\([^)]*\)?"
_NUMERALS = {f" {numeral} ": f" {value} " for numeral, value in ROMAN.items()}
_SHORT_FORMS = {" st ": " saint ", " mt ": " mount ", " ft ": " fort "}


def label_keys(labels: pl.Series, *, qualifiers: bool = False) -> pl.Series:
    """Return normalised labels without footnotes, bracketed qualifiers and articles, and with Arabic numerals.

    Examples
    --------
    >>> label_keys(pl.Series(["Leo II (emperor)", "The Gambia[3]", "Trinidad & Tobago"])).to_list()
    ['leo 2', 'gambia', 'trinidad tobago']
    """
    labels = labels.str.head(MOST_LETTERS).str.replace(r"(?i), the$", "")
    # A question mark is what is left of a letter or sign that a page's encoding lost.
    bare = labels.str.replace_all(FOOTNOTE if qualifiers else QUALIFIER, " ").str.replace_all("?", "", literal=True)
    words = (normalise(bare).fill_null(normalise(labels)) + " ").str.replace_many(_NUMERALS)
    words = (" " + words).str.replace_many(_SHORT_FORMS)
    return words.str.replace_all(r" (?:(?:the|and|of) )+(\S)", " $1").str.strip_chars()


def guess_lost_letters(damaged: pl.Series) -> pl.DataFrame:
    """Return each ``word`` with the ways to have it ``mended``, the likeliest first, and those ``normalised``."""
    letters = pl.DataFrame({"letter": list("aeiouncsz")})
    guesses = damaged.unique().sort().to_frame("word").join(letters, how="cross", maintain_order="left_right")
    guesses = guesses.with_columns(mended=pl.col("word").str.split("?").list.join(pl.col("letter")))
    return guesses.with_columns(normalised=normalise(guesses["mended"]))


def words_among(labels: pl.Series, wanted: pl.Series) -> pl.Series:
    words = normalise(labels.unique()).str.split(" ").explode().unique()
    return words.filter(words.is_in(wanted.implode()))
