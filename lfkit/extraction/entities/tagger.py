"""A pretrained tagger's opinion of spans."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from lfkit.arrays import Floats
from lfkit.learning.pretrained import Name, tag, tags_of

_PLACE = re.compile(r"^[BIESLU][-_]")
_LONGEST, _LEAST_CHANCE, _SHORTEST_ABBREVIATION = 12, 0.03, 3


class Tags:
    """How likely each token is to be in a name of each of the tagger's ``types``, and to go on from the one before."""

    def __init__(self, tagger: Name, texts: pl.Series, tokens: pl.DataFrame) -> None:
        tags, chances = tags_of(tagger), tag(tagger, texts, tokens.select("start", "end", row="text"))
        self.types = types_of(tagger)
        self.by_type = chances @ np.array([[_PLACE.sub("", one) == kind for kind in self.types] for one in tags])
        self.inside = self.by_type.sum(axis=1).clip(max=1)
        begins = chances @ np.array([bool(_PLACE.match(one)) and one[0] in "BSU" for one in tags])
        # A tagger may begin a name anew in the middle of a word.
        spaced = (tokens["start"] != tokens["end"].shift()).fill_null(True).to_numpy()
        self.goes_on = np.minimum(self.inside - begins * spaced, np.roll(self.inside, 1)).clip(0)

    def candidates(self) -> pl.DataFrame:
        """Return the ``first`` and ``last`` token of each span that the tagger finds at all likely."""
        first = np.repeat(np.flatnonzero(self.inside - self.goes_on > _LEAST_CHANCE), _LONGEST)
        spans = pl.DataFrame({"first": first, "last": first + np.resize(np.arange(_LONGEST), len(first))})
        spans = spans.filter(pl.col("last") < len(self.inside) - 1)
        return spans.filter(self.chances(spans).sum(axis=1) > _LEAST_CHANCE)

    def chances(self, spans: pl.DataFrame) -> Floats:
        """Return spans by types: the probability that just this span is a name, and of this type."""
        first, last = spans["first"].to_numpy(), spans["last"].to_numpy()
        links, types = (
            np.cumsum(values, axis=0, dtype=float)
            for values in (np.log(self.goes_on / (np.roll(self.inside, 1) + 1e-9) + 1e-9), self.by_type)
        )
        stops = 1 - self.goes_on[last + 1] / (self.inside[last] + 1e-9)
        whole = (self.inside - self.goes_on)[first] * np.exp(links[last] - links[first]) * stops
        shares = np.maximum(types[last] - types[first], 0) + self.by_type[first]
        return np.asarray(whole[:, None] * shares / (shares.sum(axis=1, keepdims=True) + 1e-9), np.float32)

    def named(self, chances: Floats) -> pl.Series:
        """Return the type of each span that is more likely a name than not."""
        likeliest = pl.Series("tagged", self.types).gather(chances.argmax(axis=1))
        return likeliest.set(pl.Series(chances.sum(axis=1) <= 0.5), None)


def types_of(tagger: Name) -> list[str]:
    """Return the types of name that a tagger knows. Its tag "O", or else its first, stands for none."""
    tags = tags_of(tagger)
    return sorted({_PLACE.sub("", one) for one in tags if one != ("O" if "O" in tags else tags[0])})


def same_types(tags: Sequence[str], classes: Sequence[str]) -> dict[str, int]:
    """Return the class that has each tag's name, as "person" has "PER"'s. Class 0 is none."""

    def is_same(tag: str, name: str) -> bool:
        short, long = sorted([tag.lower(), name.lower()], key=len)
        return short == long or (len(short) >= _SHORTEST_ABBREVIATION and long.startswith(short))

    found = {tag: [at for at, name in enumerate(classes) if at and is_same(tag, name)] for tag in tags}
    return {tag: labels[0] for tag, labels in found.items() if len(labels) == 1}
