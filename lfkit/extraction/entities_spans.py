"""The spans that might be names, and what rules and models may know of each."""

import re

import numpy as np
import polars as pl

from lfkit.arrays import Ints
from lfkit.extraction.entities_tokens import EDGE

_SHORT, _REPEATED, _CAPITALISED = 3, 5, 8  # the most tokens in a candidate of each sort
_JOINERS = ["-", "'", "&"]
_SPELLINGS = {"words": "word", "stem": "stem", "word_shape": "word_shape"}
_LIST_AFTER = r"(\w+) (?:, )?(?:including|such as|especially|like)$"
_LIST_BEFORE = r"^(?:, )?(?:(?:and|or) other|is an?) (\w+)"


def candidate_spans(tokens: pl.DataFrame, seeds: pl.DataFrame, known: pl.Series | None = None) -> pl.DataFrame:
    """Return the ``first`` and ``last`` token of each candidate, in the order of their ends.

    A candidate is a seed, a short phrase, a longer one that is repeated, or a run of capitalised words. It has marks
    and stop words only where the ``seeds``, a frame of ``stem`` and ``words``, show that names do. If stems are
    ``known``, they stand for the repeated ones.
    """
    word, plain, capital = pl.col("word"), pl.col("plain"), pl.col("word_shape").str.starts_with("X")
    words = seeds["words"].str.split(" ")
    tokens = tokens.with_row_index("first").with_columns(
        breaks=plain & ~word.is_in([*_JOINERS, *words.explode().drop_nulls()]),
        opens=~plain | word.is_in(words.list.first().implode()),
        closes=~plain | word.is_in(words.list.last().implode()),
        lower=~plain & ~capital,
    )
    found, repeated = [], pl.col("stems").is_duplicated() if known is None else pl.col("stems").is_in(known.implode())
    for size in sorted({*range(1, _CAPITALISED + 1), *words.list.len()}):

        def count(column: str, size: int = size) -> pl.Expr:
            return pl.col(column).cast(pl.Int32).rolling_sum(size).shift(1 - size)

        stems = pl.concat_str([pl.col("stem").shift(-at) for at in range(size)], separator=" ")
        sound = (count("breaks") == 0) & (count("plain") < size) & pl.col("opens") & pl.col("closes").shift(1 - size)
        likely = capital & capital.shift(1 - size) & (count("lower") == 0) & (size <= _CAPITALISED)
        if size <= _REPEATED:
            likely |= repeated | (size <= _SHORT)
        kept = tokens.with_columns(stems=stems).filter(sound & likely | pl.col("stems").is_in(seeds["stem"].implode()))
        found.append(kept.select(pl.col("first").cast(pl.Int64), last=pl.col("first").cast(pl.Int64) + size - 1))
    return pl.concat(found).sort("last", "first")


def describe(tokens: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """Add each span's place and cues. An abbreviation is spelled as the tokens ``front`` to ``back`` that define it."""
    first, last = spans["first"].to_numpy(), spans["last"].to_numpy()
    meanings = _meanings(tokens)
    front, back = np.where((first == last) & (meanings[0, first] >= 0), meanings[:, first], [first, last])
    kinds = tokens.select(
        pl.when("plain").then(pl.lit("plain")).otherwise(pl.col("word_shape").str.head(1))
    ).to_series()
    stem, before, after = tokens["stem"], first - 1, last + 1
    heads = stem[back]
    words = tokens.select(
        before=pl.concat_str([pl.col("word").shift(at, fill_value=EDGE) for at in range(4, 0, -1)], separator=" "),
        after=pl.concat_str([pl.col("word").shift(-at, fill_value=EDGE) for at in range(1, 5)], separator=" "),
    ).with_columns(
        pl.col("before").str.replace(f".*{EDGE}", EDGE),
        pl.col("after").str.replace(f"{EDGE}.*", EDGE),
    )
    listed = (words["before"].str.extract(_LIST_AFTER)[first], words["after"].str.extract(_LIST_BEFORE)[last])
    return spans.with_columns(
        row=tokens["text"][first],
        start=tokens["start"][first],
        end=tokens["end"][last],
        front=front,
        back=back,
        **{name: _joined(tokens[column], front, back) for name, column in _SPELLINGS.items()},
        opening=stem[front],
        closing=heads,
        **{f"ending{size}": heads.str.tail(size) for size in (2, 3, 4)},
        before=words["before"][first],
        after=words["after"][last],
        previous=stem[before],
        next=stem[after],
        previous2=words["before"].str.extract(r"(\S+ \S+|\S+)$")[first],
        next2=words["after"].str.extract(r"^(\S+ \S+|\S+)")[last],
        left_edge=kinds[before] + " " + kinds[front],
        right_edge=kinds[back] + " " + kinds[after],
        whole=tokens["plain"][before] & tokens["plain"][after],
        kind=listed[0].fill_null(listed[1]),
    )


def spell_seeds(tokens: pl.DataFrame) -> pl.DataFrame:
    """Return ``first``, ``last``, ``words`` and ``stem`` for each ``text`` among the tokens."""
    spelled = (pl.col(column).str.join(" ").alias(name) for name, column in _SPELLINGS.items())
    by_text = tokens.filter(pl.col("word") != EDGE).group_by("text", maintain_order=True)
    return by_text.agg(*spelled, first=pl.col("place").min(), last=pl.col("place").max())


def seed_types(
    spans: pl.DataFrame, seeds: pl.DataFrame, proper: pl.Series | None = None
) -> tuple[pl.DataFrame, pl.Series]:
    """Add ``seed``, the type that the seeds give each span, and ``in_seed``, for a span inside a longer seed.

    Also return the ``proper`` types, which are written with capitals. By default the spans show which they are.
    """
    capitals, seed = pl.col("word_shape").str.contains("X"), pl.col("seed")

    def look_up(column: str) -> pl.Expr:
        by_spelling = [seeds.unique(key, keep="first", maintain_order=True) for key in ("words", "stem")]
        return pl.coalesce(
            pl.col(key).replace_strict(one[key], one[column], default=None, return_dtype=one[column].dtype)
            for key, one in zip(("words", "stem"), by_spelling, strict=True)
        )

    # Only the columns needed: sorting would copy all the others.
    found = spans.select("first", "last", *_SPELLINGS).with_columns(
        seed=look_up("type"), capitalised=look_up("capitalised")
    )
    # "May" is not "may", but "Aspirin" is "aspirin".
    if proper is None:
        named = found.drop_nulls("seed").group_by("seed", "stem").agg(capitals.any())
        shares = named.group_by("seed").agg(pl.col("word_shape").mean())
        proper = shares.filter(pl.col("word_shape") > 0.5)["seed"].sort()
    found = found.with_columns(pl.when(capitals | ~pl.col("capitalised") | ~seed.is_in(proper.implode())).then(seed))
    reach = pl.when(seed.is_not_null()).then("last").otherwise(-1).cum_max().shift(fill_value=-1)
    outermost_first = (
        found.select("first", "last", seed).with_row_index().sort("first", "last", descending=[False, True])
    )
    found = outermost_first.with_columns(in_seed=reach >= pl.col("last")).sort("index")
    return spans.hstack(found.select(pl.when(~pl.col("in_seed")).then(seed), "in_seed")), proper


def _joined(words: pl.Series, first: Ints, last: Ints) -> pl.Series:
    joined = words[first]
    for offset in range(1, 1 + (last - first).max(initial=0)):
        longer = np.flatnonzero(last - first >= offset)
        joined = joined.scatter(longer, joined[longer] + " " + words[first[longer] + offset])
    return joined


def _meanings(tokens: pl.DataFrame) -> Ints:
    """Return the first and last token of what each token abbreviates, as in "heart failure (HF)", or -1."""
    word, short = (
        pl.col("word"),
        pl.col("word_shape").str.contains("X") & pl.col("word").str.len_chars().is_between(2, 8),
    )
    tokens = tokens.select("text", "token", "word").with_columns(
        defines=tokens.select(short & (word.shift() == "(") & word.shift(-1).is_in([")", ",", ";"])).to_series()
    )
    words, found = tokens["word"].to_list(), []
    for place, text, token, letters, _ in tokens.with_row_index().filter("defines").rows():
        spells = re.compile("".join(f"(?>.*?{re.escape(letter)})" for letter in letters[1:]))
        for first in range(place - 2, max(place - 4 - len(letters), -1), -1):
            if words[first] in (EDGE, ".", "(", ")"):
                break
            if words[first][0] == letters[0] and spells.match(" ".join(words[first : place - 1]), 1):
                found.append((text, token, first, place - 2))
                break
    schema = tokens.select("text", "token", front=pl.lit(0, pl.Int64), back=pl.lit(0, pl.Int64)).schema
    defined = pl.DataFrame(found, schema, orient="row").unique(["text", "token"], keep="first")
    meant = tokens.join(defined, on=["text", "token"], how="left", maintain_order="left")
    return meant.select("front", "back").fill_null(-1).to_numpy().T
