"""Texts as one long table of tokens, each with its place in its text."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from lfkit.arrays import Ints
from lfkit.similarity.text import UNSPACED, normalise

EDGE = "¶"
AT_ONCE = 100_000  # tokens or spans whose text is spelled out at a time
_TEXTS_AT_ONCE = 1000
_STOP_WORDS = sorted({*ENGLISH_STOP_WORDS, "including", "especially", "like"})
_PIECE = rf"[{UNSPACED}]\p{{M}}*|[\p{{L}}\p{{M}}\p{{N}}--{UNSPACED}]+|[^\S\n]+|(?s:.)"
_NUMBER = r"^(\d+|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|fifteen|twenty|thirty|forty|fifty)$"


@dataclass(frozen=True, eq=False)
class Tokens:
    """Words and marks in order. ``places`` has each one's ``text``, which is a position, its ``start`` and ``end``.

    The rest is kept once for each distinct token, in the row of ``forms`` that ``form`` gives. ``word`` is the
    ``token`` normalised, and ``stem`` also ignores a plural's "s" and which number is meant. A ``plain`` token is a
    mark or a stop word, and a ``lower`` one is mostly written without a capital.
    """

    places: pl.DataFrame
    form: Ints
    forms: pl.DataFrame

    def __len__(self) -> int:
        return len(self.form)

    def __getitem__(self, part: slice) -> Self:
        return replace(self, places=self.places[part], form=self.form[part])

    def at(self, column: str, places: Ints) -> pl.Series:
        """Return a column of ``forms`` for some tokens. The last token is an `EDGE`, and stands for all beyond."""
        return self.forms[column].gather(self.form[places.clip(-1, len(self) - 1)])

    def frame(self) -> pl.DataFrame:
        """Return all the columns, which takes much more room."""
        return self.places.hstack(self.forms[self.form])


def tokenise(texts: pl.Series, lower_words: pl.Series | None = None) -> Tokens:
    """Return the words and marks of all texts, with an `EDGE` token after each text and for each line break.

    The ``lower_words`` are by default those that the texts mostly write without a capital.

    Examples
    --------
    >>> tokenise(pl.Series(["Two Cafés."])).frame().select("start", "end", "word", "stem", "word_shape").rows()[:2]
    [(0, 3, 'two', '0', 'Xx'), (4, 9, 'cafes', 'cafe', 'Xx')]
    """
    coded = pl.Categorical(pl.Categories.random())
    starts = range(0, max(len(texts), 1), _TEXTS_AT_ONCE)
    places = pl.concat(_split(texts[at : at + _TEXTS_AT_ONCE], at).cast({"token": coded}) for at in starts).rechunk()
    distinct = places["token"].unique().cast(pl.String).sort()
    codes = places.drop_in_place("token").cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).to_numpy()
    word, shape, forms = pl.col("word"), pl.col("word_shape"), _spelled(distinct)

    # A sentence's first capital says nothing, unless the word is mostly written so elsewhere too.
    opens = np.roll(forms["word"].is_in([EDGE, ".", "?", "!", ":"]).to_numpy()[codes], 1)
    counts = pl.lit(pl.Series(np.bincount(codes, minlength=len(forms))))
    forms = forms.with_columns(small=counts * (shape == "x"), capital=counts * (shape == "Xx"))
    lower = pl.col("small").sum().over(word) > pl.col("capital").sum().over(word)
    forms = forms.with_columns(lower=lower if lower_words is None else word.is_in(lower_words.implode()))
    stop = word.is_in(_STOP_WORDS) & (pl.col("stem") != "0")
    by_place = pl.when(shape.is_in(["X", "Xx"]) & (pl.col("lower") | stop)).then(pl.lit("x")).otherwise(shape)
    both = pl.concat([forms, forms.with_columns(word_shape=by_place)], rechunk=True)
    both = both.with_columns(plain=pl.col("mark") | (stop & (shape == "x"))).drop("small", "capital", "mark")
    return Tokens(places, codes + opens * np.int32(len(forms)), both)


def _split(texts: pl.Series, first: int) -> pl.DataFrame:
    token = pl.col("token")
    pieces = (texts.fill_null("") + "\n").str.extract_all(_PIECE).to_frame("token").with_row_index("text", first)
    size = token.str.len_chars().cast(pl.Int32)
    return (
        pieces.explode("token")
        .with_columns(end=size.cum_sum().over("text"))
        .with_columns(token.replace("\n", EDGE), start=pl.col("end") - size)
        .filter(token.str.strip_chars() != "")
    )


def _spelled(distinct: pl.Series) -> pl.DataFrame:
    token, word = pl.col("token"), pl.col("word")
    forms = pl.DataFrame({"token": distinct, "word": normalise(distinct)}).with_columns(
        word.fill_null(token.replace("’", "'")),
        mark=word.is_null(),
        word_shape=token.str.replace_all(r"[\p{L}\p{M}--\p{Lu}]+", "x")
        .str.replace_all(r"\p{Lu}{2,}", "XX")
        .str.replace_all(r"\p{Lu}", "X")
        .str.replace_all(r"\p{N}+", "0"),
    )
    return forms.with_columns(stem=word.str.replace(_NUMBER, "0").str.replace(r"(..[^sui])s$", "${1}"))
