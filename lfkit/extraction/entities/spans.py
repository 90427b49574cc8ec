"""The spans that might be names, with their places, lists and seeds."""

import re

import numpy as np
import polars as pl

from lfkit.arrays import Bools, Ints
from lfkit.extraction.entities.cues import SPELLINGS, Cues, packed
from lfkit.extraction.entities.tokens import AT_ONCE, EDGE, Tokens

_SHORT, _REPEATED, _CAPITALISED = 3, 5, 8  # the most tokens in a candidate of each sort
_JOINERS = ["-", "'", "&"]
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_LIST_AFTER = r"(\w+) (?:, )?(?:including|such as|especially|like)$"
_LIST_BEFORE = r"^(?:, )?(?:(?:and|or) other|is an?) (\w+)"


def candidate_spans(tokens: Tokens, seeds: pl.DataFrame, known: pl.Series | None = None) -> pl.DataFrame:
    """Return the ``first`` and ``last`` token of each candidate, in the order of their ends.

    A candidate is a seed, a short phrase, a longer one that is repeated, or a run of capitalised words. It has marks
    and stop words only where the ``seeds``, a frame of ``stem`` and ``words``, show that names do. If stems are
    ``known``, they stand for the repeated ones.
    """
    sizes = sorted({*range(1, _CAPITALISED + 1), *seeds["words"].str.split(" ").list.len()})
    repeated = {size: _repeated(tokens, size) for size in range(_SHORT + 1, _REPEATED + 1) if known is None}
    found = []
    for start in range(0, max(len(tokens), 1), AT_ONCE):
        part = slice(start, start + AT_ONCE + sizes[-1])
        marks = (pl.Series(f"repeated {size}", own[part]) for size, own in repeated.items())
        spans = _candidates(tokens[part].frame().with_columns(marks), sizes, seeds, known)
        found.append(spans.filter(pl.col("first") < AT_ONCE).select(pl.all() + start))
    return pl.concat(found).sort("last", "first")


def _repeated(tokens: Tokens, size: int) -> Bools:
    """Say for each token whether the stems of it and the next ones, ``size`` in all, stand elsewhere too."""
    stems = tokens.forms["stem"].hash().to_numpy()[tokens.form]
    runs = stems.copy()
    for step in range(1, size):
        runs *= _MIXER
        runs[:-step] += stems[step:]
    runs = runs[order := runs.argsort()]
    repeated, twice = np.zeros(len(runs), bool), runs[1:] == runs[:-1]
    repeated[order[1:][twice]] = repeated[order[:-1][twice]] = True
    return repeated


def _candidates(tokens: pl.DataFrame, sizes: list[int], seeds: pl.DataFrame, known: pl.Series | None) -> pl.DataFrame:
    word, plain, capital = pl.col("word"), pl.col("plain"), pl.col("word_shape").str.starts_with("X")
    words = seeds["words"].str.split(" ")
    tokens = tokens.with_row_index("first").with_columns(
        breaks=plain & ~word.is_in([*_JOINERS, *words.explode().drop_nulls()]),
        opens=~plain | word.is_in(words.list.first().implode()),
        closes=~plain | word.is_in(words.list.last().implode()),
        lower=~plain & ~capital,
    )
    found = []
    for size in sizes:

        def count(column: str, size: int = size) -> pl.Expr:
            return pl.col(column).cast(pl.Int32).rolling_sum(size).shift(1 - size)

        stems = pl.concat_str([pl.col("stem").shift(-at) for at in range(size)], separator=" ")
        sound = (count("breaks") == 0) & (count("plain") < size) & pl.col("opens") & pl.col("closes").shift(1 - size)
        likely = capital & capital.shift(1 - size) & (count("lower") == 0) & (size <= _CAPITALISED)
        if size <= _SHORT:
            likely = pl.lit(True)
        elif size <= _REPEATED:
            likely |= pl.col(f"repeated {size}") if known is None else pl.col("stems").is_in(known.implode())
        kept = tokens.with_columns(stems=stems).filter(sound & likely | pl.col("stems").is_in(seeds["stem"].implode()))
        found.append(kept.select(pl.col("first").cast(pl.Int32), last=pl.col("first").cast(pl.Int32) + size - 1))
    return pl.concat(found)


def describe(tokens: Tokens, spans: pl.DataFrame) -> Cues:
    """Add each span's place and list. An abbreviation is spelled as the tokens ``front`` to ``back`` that define it."""
    first, last = spans["first"].to_numpy(), spans["last"].to_numpy()
    front, back = _spelling(tokens, first, last)
    spans = spans.with_columns(
        row=tokens.places["text"][first],
        start=tokens.places["start"][first],
        end=tokens.places["end"][last],
        front=front,
        back=back,
        whole=tokens.at("plain", first - 1) & tokens.at("plain", last + 1),
    )
    cues = Cues(tokens, spans)
    kinds = (
        before.str.extract(_LIST_AFTER).fill_null(after.str.extract(_LIST_BEFORE))
        for before, after in zip(cues.in_parts("before"), cues.in_parts("after"), strict=True)
    )
    return cues.having(packed(pl.concat(kinds)).alias("kind"))


def spell_seeds(tokens: pl.DataFrame) -> pl.DataFrame:
    """Return ``first``, ``last``, ``words`` and ``stem`` for each ``text`` among tokens that have their ``place``."""
    spelled = (pl.col(column).str.join(" ").alias(name) for name, column in SPELLINGS.items())
    by_text = tokens.filter(pl.col("word") != EDGE).group_by("text", maintain_order=True)
    return by_text.agg(*spelled, first=pl.col("place").min(), last=pl.col("place").max())


def seed_types(cues: Cues, seeds: pl.DataFrame, proper: pl.Series | None = None) -> tuple[Cues, pl.Series]:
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

    spelled = cues.among("stem", seeds["stem"])
    found = (
        cues.filter(spelled).select(*SPELLINGS).with_columns(seed=look_up("type"), capitalised=look_up("capitalised"))
    )
    # "May" is not "may", but "Aspirin" is "aspirin".
    if proper is None:
        named = found.drop_nulls("seed").group_by("seed", "stem").agg(capitals.any())
        shares = named.group_by("seed").agg(pl.col("word_shape").mean())
        proper = shares.filter(pl.col("word_shape") > 0.5)["seed"].sort()
    found = found.with_columns(pl.when(capitals | ~pl.col("capitalised") | ~seed.is_in(proper.implode())).then(seed))
    types = pl.repeat(None, len(spelled), dtype=pl.String, eager=True).scatter(spelled.arg_true(), found["seed"])
    spans = cues.spans.select("first", "last", seed=packed(types))
    reach = pl.when(seed.is_not_null()).then("last").otherwise(-1).cum_max().shift(fill_value=-1)
    outermost_first = spans.with_row_index().sort("first", "last", descending=[False, True])
    spans = outermost_first.with_columns(in_seed=reach >= pl.col("last")).sort("index")
    return cues.having(*spans.select(pl.when(~pl.col("in_seed")).then(seed), "in_seed")), proper


def _spelling(tokens: Tokens, first: Ints, last: Ints) -> tuple[Ints, Ints]:
    """Return each span's own ends, or those of what it abbreviates in its text, as in "heart failure (HF)"."""
    forms, texts = tokens.forms, tokens.places["text"].to_numpy()
    short = forms["word_shape"].str.contains("X") & forms["word"].str.len_chars().is_between(2, 8)
    opening, closing = (forms["word"].is_in(marks).to_numpy()[tokens.form] for marks in (["("], [")", ",", ";"]))
    defining = np.flatnonzero(short.to_numpy()[tokens.form] & np.roll(opening, 1) & np.roll(closing, -1))
    words, meanings = forms["word"].to_numpy(), dict[tuple[int, str], tuple[int, int]]()
    for place, token in zip(defining.tolist(), tokens.at("token", defining), strict=True):
        letters = words[tokens.form[place]]
        spells = re.compile("".join(f"(?>.*?{re.escape(letter)})" for letter in letters[1:]))
        for start in range(place - 2, max(place - 4 - len(letters), -1), -1):
            phrase = words[tokens.form[start : place - 1]]
            if phrase[0] in (EDGE, ".", "(", ")"):
                break
            if phrase[0][0] == letters[0] and spells.match(" ".join(phrase), 1):
                meanings.setdefault((texts[place], token), (start, place - 2))
                break
    is_defined = forms["token"].is_in([token for _, token in meanings]).to_numpy()
    front, back, spans = first.copy(), last.copy(), np.flatnonzero((first == last) & is_defined[tokens.form[first]])
    for span, text, token in zip(spans, texts[first[spans]], tokens.at("token", first[spans]), strict=True):
        front[span], back[span] = meanings.get((text, token), (first[span], last[span]))
    return front, back
