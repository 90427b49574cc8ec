"""What the kinds that know their values have in common."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import polars as pl

from lfkit.arrays import Bools, Floats, Ints
from lfkit.matching import constants as k
from lfkit.matching.knowledge.scripts import romanise, sound_alike
from lfkit.matching.profiling.kinds import BuiltIn, Comparer
from lfkit.similarity.measures import IN_DOUBT, Measure


class Distinction(NamedTuple):
    """A detail that makes two like values two things. ``differs`` takes the words of both, and may give null."""

    feature: str
    phrase: str
    differs: Callable[[pl.Expr, pl.Expr], pl.Expr]


UNRELATED = "related"  # the feature of names that is 0 where they are plainly two

Witnesses = Mapping[str, tuple[str, ...]]


def other(part: Callable[[pl.Expr], pl.Expr]) -> Callable[[pl.Expr, pl.Expr], pl.Expr]:
    """Return the test that both values have this part, and not the same one."""
    return lambda left, right: part(left) != part(right)


@dataclass(frozen=True)
class Known(BuiltIn):
    """A base kind that also rewrites its cells to one spelling, recognises other forms, and draws distinctions.

    Rules find a column by what it ``holds``. ``subject`` says more broadly what the values are, and ``overruled_by``
    for each distinction the subjects of the columns that can show two records to match in spite of it. A ``romanised``
    column mixes scripts, and is read in Latin letters.
    """

    romanised: bool = False

    holds: ClassVar[str | None] = None
    subject: ClassVar[str | None] = None
    overruled_by: ClassVar[Witnesses] = {}
    details: ClassVar[tuple[Distinction, ...]] = ()

    @property
    def distinctions(self) -> Mapping[str, str]:
        """For each feature that is 0 where a telling detail differs, the phrase that says so."""
        return {detail.feature: detail.phrase for detail in self.details} | (
            {UNRELATED: "the names differ"} if self.subject == "name" else {}
        )

    def parse(self, cells: pl.Series) -> pl.DataFrame:
        if not self.romanised:
            return self.read(cells)
        latin, was_foreign = romanise(cells)
        return self.read(latin).with_columns(was_foreign=was_foreign)

    def read(self, cells: pl.Series) -> pl.DataFrame:
        """As `parse`. A column ``text`` may have the words that are worth comparing, if those are fewer."""
        return super().parse(cells)

    def recognise(self, values: pl.DataFrame, first: Ints, second: Ints, similarity: Floats) -> Floats:
        """Return the similarity, raised where the values are two forms of one."""
        return similarity

    def are_unrelated(self, values: pl.DataFrame, first: Ints, second: Ints, similarity: Floats) -> Bools:
        """In a column of names, say which pairs are plainly two names."""
        return np.zeros(len(first), bool)

    def comparer(self, values: pl.DataFrame, counts: Ints) -> Comparer:
        plain = super().comparer(_as_compared(values), counts)

        def prepare(values: pl.DataFrame) -> Measure:
            measure = plain(_as_compared(values))
            return lambda first, second: self.refined(values, first, second, measure(first, second))

        return prepare

    def refined(
        self, values: pl.DataFrame, first: Ints, second: Ints, features: dict[str, Floats]
    ) -> dict[str, Floats]:
        """Return the base kind's features with this kind's knowledge."""
        similarity = self.recognise(values, first, second, features["similarity"])
        if self.romanised:
            similarity = np.maximum(similarity, k.OTHER_FORM * sound_alike(_as_compared(values), first, second))
        # Only like values are read in detail, and most pairs are not alike.
        near = np.flatnonzero(np.maximum(similarity, features.get("containment", 0)) >= k.LOOK_ALIKE)
        for (feature, _, _), differs in zip(
            self.details, self._differences(values, first[near], second[near]), strict=True
        ):
            apart = near[differs]
            features[feature] = np.ones(len(first), np.float32)
            features[feature][apart] = 0
            if feature not in k.SLIGHT_DISTINCTIONS:
                similarity[apart] = np.minimum(similarity[apart], IN_DOUBT)
        if UNRELATED in self.distinctions:
            features[UNRELATED] = (~self.are_unrelated(values, first, second, similarity)).astype(np.float32)
        return features | {"similarity": similarity}

    def _differences(self, values: pl.DataFrame, first: Ints, second: Ints) -> Bools:
        """Return details by pairs."""
        if not self.details or not len(first):
            return np.zeros((len(self.details), len(first)), bool)
        words = pl.DataFrame({"left": values["words"][first], "right": values["words"][second]})
        differ = {one.feature: one.differs(pl.col("left"), pl.col("right")).fill_null(False) for one in self.details}
        return np.array([column.to_numpy() for column in words.select(**differ)])


def share(holds: pl.Series) -> float:
    return float(holds.sum()) / max(len(holds), 1)


def respelt(words: pl.Series, spellings: Mapping[str, str]) -> pl.Series:
    """Replace whole words or phrases of normalised texts."""
    longest_first = sorted(spellings, key=len, reverse=True)
    old, new = (
        [f" {one.replace(' ', '  ')} " for one in side]
        for side in (longest_first, map(spellings.__getitem__, longest_first))
    )
    # Each word gets spaces of its own, so that neighbours can both be replaced.
    padded = " " + pl.first().str.replace_all(" ", "  ", literal=True) + " "
    replaced = padded.str.replace_many(old, new, leftmost=True).str.replace_all("  ", " ", literal=True)
    return words.to_frame().select_seq(replaced.str.strip_chars().alias(words.name)).to_series()


def spellings_of(table: str) -> dict[str, str]:
    """Read groups such as "st street; apt flat", each of one spelling and those it stands for. "_" joins words."""
    groups = ([word.replace("_", " ") for word in group.split()] for group in table.split(";"))
    return {spelling: group[0] for group in groups for spelling in group[1:]}


def _as_compared(values: pl.DataFrame) -> pl.DataFrame:
    return values.with_columns(words=values["text"]) if "text" in values.columns else values
