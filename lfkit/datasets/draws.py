"""Random columns and random damage to them, a whole column at a time."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from lfkit.errors import InputError


def check_size(n: int) -> None:
    if not isinstance(n, Integral) or n < 0:
        raise InputError(f"n is the number of rows, so it can't be {n!r}. Pass a whole number, such as 500.")


class Draws:
    """Each call gives ``size`` fresh random values."""

    def __init__(self, rng: np.random.Generator, size: int) -> None:
        self.rng = rng
        self.size = size

    def chance(self, probability: float) -> pl.Series:
        return pl.Series(self.rng.random(self.size) < probability)

    def integer(self, low: int, high: int) -> pl.Series:
        return pl.Series(self.rng.integers(low, high, self.size))

    def digits(self, count: int) -> pl.Series:
        return self.integer(0, 10**count).cast(pl.String).str.zfill(count)

    def factor(self, spread: float) -> pl.Series:
        """Positive numbers around 1."""
        return pl.Series(self.rng.lognormal(0, spread, self.size))

    def pick(self, options: Sequence[Any]) -> pl.Series:
        return pl.Series(options).gather(self.integer(0, len(options)))

    def popular(self, options: Sequence[Any]) -> pl.Series:
        """Earlier options more often, as with real names."""
        weights = 1 / (np.arange(len(options)) + 10)
        return pl.Series(options).gather(self.rng.choice(len(options), self.size, p=weights / weights.sum()))

    def sometimes(self, probability: float, changed: pl.Expr | pl.Series | None, usual: pl.Expr) -> pl.Expr:
        return pl.when(self.chance(probability)).then(changed).otherwise(usual)

    def blank(self, probability: float, value: pl.Expr) -> pl.Expr:
        return pl.when(~self.chance(probability)).then(value)

    def typo(self, probability: float, column: str, keys: str = "aeiounrstl") -> pl.Expr:
        """The column, with a character dropped, doubled, swapped with the next or replaced by one of ``keys``."""
        text, slip = pl.col(column), self.integer(0, 4)
        at = 1 + pl.lit(self.integer(0, 1000)) % (text.str.len_chars().cast(pl.Int64) - 1).clip(1)
        this, following = text.str.slice(at, 1), text.str.slice(at + 1, 1)
        typed = (
            pl.when(slip == 0)
            .then(following)
            .when(slip == 1)
            .then(this + this + following)
            .when(slip == 2)
            .then(following + this)
            .otherwise(pl.lit(self.pick(list(keys))) + following)
        )
        return self.sometimes(probability, text.str.slice(0, at) + typed + text.str.slice(at + 2), text)


def compounds(rng: np.random.Generator, starts: list[str], ends: list[str]) -> list[str]:
    """Every start with every end, in random order."""
    words = sorted({start + end for start in starts for end in ends})
    rng.shuffle(words)
    return words


def shuffled(rng: np.random.Generator, frame: pl.DataFrame, prefix: str) -> pl.DataFrame:
    """The rows in random order and only then numbered, so that neither ids nor order give the truth away."""
    ids = prefix + (pl.int_range(pl.len()) + 1).cast(pl.String)
    return frame[rng.permutation(frame.height)].select(ids.alias("id"), pl.all())
