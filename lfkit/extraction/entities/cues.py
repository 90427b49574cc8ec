"""What rules and models may know of a span. Its text is spelled out only when asked for, since that takes room."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from lfkit.arrays import Bools
from lfkit.extraction.entities.tokens import AT_ONCE, EDGE, Tokens

SPELLINGS = {"words": "word", "stem": "stem", "word_shape": "word_shape"}  # a span's cue, and its tokens' column
_INNER = "first", "last", "front", "back", "row"


@dataclass(frozen=True, eq=False)
class Cues:
    """``spans`` has the ``first`` and ``last`` token, the ``front`` and ``back`` that spell it, and some cues."""

    tokens: Tokens
    spans: pl.DataFrame

    def __getitem__(self, name: str) -> pl.Series:
        return pl.concat(self.in_parts(name))

    def in_parts(self, name: str) -> Iterator[pl.Series]:
        for start in range(0, max(self.spans.height, 1), AT_ONCE):
            spans = self.spans[start : start + AT_ONCE]
            cue = spans[name] if name in spans else _CUES[name](self.tokens, spans).alias(name)
            yield cue.cast(pl.String) if cue.dtype == pl.Enum else cue

    def apply(self, convert: Callable[[pl.Series], pl.Series], name: str) -> pl.Series:
        """Convert each span's cue to something smaller, without holding all their text at once."""
        return pl.concat(map(convert, self.in_parts(name)), rechunk=True)

    def names(self) -> list[str]:
        return [*(name for name in self.spans.columns if name not in _INNER), *_CUES]

    def select(self, *names: str) -> pl.DataFrame:
        return pl.DataFrame([self[name] for name in names])

    def filter(self, kept: Bools | pl.Series) -> Self:
        return replace(self, spans=self.spans.filter(kept))

    def having(self, *columns: pl.Series) -> Self:
        return replace(self, spans=self.spans.with_columns(columns))

    def among(self, name: str, values: pl.Series) -> pl.Series:
        """Say which spans' cue has one of the values."""
        return self.apply(lambda cue: cue.is_in(values.implode()).fill_null(False), name)


def packed(cue: pl.Series) -> pl.Series:
    """Keep a cue with few distinct values in a byte or two for each span."""
    return cue.cast(pl.Enum(cue.drop_nulls().unique().sort()))


def _at(column: str, end: str, step: int, tokens: Tokens, spans: pl.DataFrame) -> pl.Series:
    return tokens.at(column, spans[end].to_numpy() + step)


def _joined(column: str, tokens: Tokens, spans: pl.DataFrame) -> pl.Series:
    front, back = spans["front"].to_numpy(), spans["back"].to_numpy()
    joined = tokens.at(column, front)
    for offset in range(1, 1 + (back - front).max(initial=0)):
        longer = np.flatnonzero(back - front >= offset)
        joined = joined.scatter(longer, joined[longer] + " " + tokens.at(column, front[longer] + offset))
    return joined


def _ending(size: int, tokens: Tokens, spans: pl.DataFrame) -> pl.Series:
    return _at("stem", "back", 0, tokens, spans).str.tail(size)


def _words_beside(end: str, steps: range, tokens: Tokens, spans: pl.DataFrame) -> pl.Series:
    """Go outwards from the span, as far as the line's edge."""
    words, is_inside = [], pl.repeat(True, spans.height, eager=True)
    for step in steps:
        word = _at("word", end, step, tokens, spans)
        words.append(pl.when(is_inside).then(word))
        is_inside = is_inside & (word != EDGE)
    return pl.select(pl.concat_str(words[:: steps.step], separator=" ", ignore_nulls=True)).to_series()


def _edge(one: tuple[str, int], other: tuple[str, int], tokens: Tokens, spans: pl.DataFrame) -> pl.Series:
    def sort(end: str, step: int) -> pl.Series:
        return (
            _at("word_shape", end, step, tokens, spans).str.head(1).set(_at("plain", end, step, tokens, spans), "plain")
        )

    return sort(*one) + " " + sort(*other)


_CUES: dict[str, Callable[[Tokens, pl.DataFrame], pl.Series]] = {
    **{name: partial(_joined, column) for name, column in SPELLINGS.items()},
    "opening": partial(_at, "stem", "front", 0),
    "closing": partial(_at, "stem", "back", 0),
    **{f"ending{size}": partial(_ending, size) for size in (2, 3, 4)},
    "before": partial(_words_beside, "first", range(-1, -5, -1)),
    "after": partial(_words_beside, "last", range(1, 5)),
    "previous": partial(_at, "stem", "first", -1),
    "next": partial(_at, "stem", "last", 1),
    "previous2": partial(_words_beside, "first", range(-1, -3, -1)),
    "next2": partial(_words_beside, "last", range(1, 3)),
    "left_edge": partial(_edge, ("first", -1), ("front", 0)),
    "right_edge": partial(_edge, ("back", 0), ("last", 1)),
}
