"""Texts as one long table of tokens, each with its place in its text."""

import polars as pl
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from lfkit.similarity.text import UNSPACED, normalise

EDGE = "¶"
_STOP_WORDS = sorted({*ENGLISH_STOP_WORDS, "including", "especially", "like"})
_PIECE = rf"[{UNSPACED}]\p{{M}}*|[\p{{L}}\p{{M}}\p{{N}}--{UNSPACED}]+|[^\S\n]+|(?s:.)"
_NUMBER = r"^(\d+|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|fifteen|twenty|thirty|forty|fifty)$"


def tokenise(texts: pl.Series, lower_words: pl.Series | None = None) -> pl.DataFrame:
    """Return the words and marks of all texts, with an `EDGE` token after each text and for each line break.

    ``text`` is the text's position. ``word`` is the token normalised, and ``stem`` also ignores a plural's "s" and
    which number is meant. A ``plain`` token is a mark or a stop word. A ``lower`` one is among the ``lower_words``,
    which are by default those that the texts mostly write without a capital.

    Examples
    --------
    >>> tokenise(pl.Series(["Two Cafés."])).select("start", "end", "word", "stem", "word_shape").rows()[:2]
    [(0, 3, 'two', '0', 'Xx'), (4, 9, 'cafes', 'cafe', 'Xx')]
    """
    token, word, shape = pl.col("token"), pl.col("word"), pl.col("word_shape")
    pieces = (texts.fill_null("") + "\n").str.extract_all(_PIECE).to_frame("token").with_row_index("text")
    size = token.str.len_chars().cast(pl.Int64)
    tokens = (
        pieces.explode("token")
        .with_columns(end=size.cum_sum().over("text"))
        .with_columns(token.replace("\n", EDGE), start=pl.col("end") - size)
        .filter(token.str.strip_chars() != "")
    )
    distinct = tokens.select(token.unique())
    distinct = distinct.with_columns(word=normalise(distinct["token"])).with_columns(
        word.fill_null(token.replace("’", "'")),
        mark=word.is_null(),
        word_shape=token.str.replace_all(r"[\p{L}\p{M}--\p{Lu}]+", "x")
        .str.replace_all(r"\p{Lu}{2,}", "XX")
        .str.replace_all(r"\p{Lu}", "X")
        .str.replace_all(r"\p{N}+", "0"),
    )
    stem = word.str.replace(_NUMBER, "0").str.replace(r"(..[^sui])s$", "${1}")
    tokens = tokens.join(distinct.with_columns(stem=stem), on="token", how="left", maintain_order="left")
    # A sentence's first capital says nothing, unless the word is mostly written so elsewhere too.
    opens = word.shift(fill_value=EDGE).is_in([EDGE, ".", "?", "!", ":"])
    stop = word.is_in(_STOP_WORDS) & (pl.col("stem") != "0")
    lower = (shape == "x").sum().over("word") > ((shape == "Xx") & ~opens).sum().over("word")
    tokens = tokens.with_columns(lower=lower if lower_words is None else word.is_in(lower_words.implode()))
    by_place = opens & shape.is_in(["X", "Xx"]) & (pl.col("lower") | stop)
    tokens = tokens.with_columns(word_shape=pl.when(by_place).then(pl.lit("x")).otherwise(shape))
    return tokens.with_columns(plain=pl.col("mark") | (stop & (shape == "x")))
