"""How alike two labels are."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA, Prefix
from rapidfuzz.process import cpdist

from lfkit.arrays import Bools, Floats, Ints
from lfkit.learning.odds import ramp
from lfkit.longtail.reading.labels import MOST_WORDS
from lfkit.similarity.text import squash

VARIANT = 0.75  # the containment or spelling from which a label may be a form of another
SHORTENED = 0.85  # the similarity of a word to one that it starts, as "Rep" starts "Republic"


def are_variants(label: Mapping[str, Floats]) -> Bools:
    """Say by `LabelMeasure`'s features which labels may be forms of each other."""
    return np.asarray((label["similarity"] < 1) & (np.fmax(label["containment"], label["spelling"]) > VARIANT))


class LabelMeasure:
    """Monge-Elkan with edit similarity inside, each word weighted by its rarity among the ``usual`` keys."""

    def __init__(self, keys: pl.Series, usual: pl.Series) -> None:
        self.keys, self.squashed = keys, squash(keys).to_numpy()
        words = keys.str.split(" ").list.head(MOST_WORDS)
        self.lengths = words.list.len().to_numpy().astype(np.int64)
        flat = words.explode().drop_nulls()
        vocabulary = flat.unique().sort()
        self.vocabulary = vocabulary.to_numpy()
        self.letters = vocabulary.str.replace(r"^\d+$", "").str.len_chars().to_numpy()
        self.words = flat.rank("dense").to_numpy().astype(np.int64) - 1
        seen = usual.str.split(" ").list.head(MOST_WORDS).explode().drop_nulls().alias("word").value_counts()
        counts = vocabulary.to_frame("word").join(seen, "word", how="left", maintain_order="left")["count"]
        self.rarity = np.log1p((len(usual) + 100) / counts.fill_null(1).to_numpy())
        self.numerals = keys.str.extract_all(r"\d+").list.join(" ")

    def __call__(self, first: Ints, second: Ints) -> dict[str, Floats]:
        found = self._found(first, second), self._found(second, first)
        spelling = cpdist(self.squashed[first], self.squashed[second], scorer=OSA.normalized_similarity)
        one, other = self.numerals.gather(first), self.numerals.gather(second)
        # The first of a line often goes without its number.
        agree = (one.replace("1", "") == other.replace("1", "")).to_numpy()
        numerals = np.where(agree, 1, np.where(((one == "") | (other == "")).to_numpy(), 0.5, 0))
        one, other = self.keys.gather(first) + " ", self.keys.gather(second) + " "
        return {
            "similarity": np.maximum(np.mean(found, axis=0), ramp(spelling, 0.5, 1)) * np.where(agree, 1, 0.9),
            "containment": np.maximum(*found),
            "coverage": np.minimum(*found),
            "spelling": spelling,
            "numerals": numerals,
            "prefix": (begins(one, other) | begins(other, one)).astype(np.float32),
        }

    def _found(self, first: Ints, second: Ints) -> Floats:
        """Return how well the words of each first label are found in the second."""
        starts = np.cumsum(self.lengths) - self.lengths
        pair, place = spread(self.lengths[first])
        words = self.words[starts[first][pair] + place]
        word, place = spread(self.lengths[second][pair])
        others = self.words[starts[second][pair][word] + place]
        best = np.zeros(len(words), np.float32)
        np.maximum.at(best, word, self._alike(words[word], others))
        weights = self.rarity[words]
        return np.bincount(pair, best * weights, len(first)) / np.bincount(pair, weights, len(first))

    def _alike(self, words: Ints, others: Ints) -> Floats:
        texts = self.vocabulary[words], self.vocabulary[others]
        start = cpdist(*texts, scorer=Prefix.similarity)
        # A slip seldom changes the first letter.
        alike = ramp(cpdist(*texts, scorer=OSA.normalized_similarity) - 0.15 * (start == 0), 0.3, 1)
        shortened = (start == np.minimum(self.letters[words], self.letters[others])) & (start > 0)
        return np.asarray(np.maximum(alike, shortened * np.where(start > 2, SHORTENED, 0.5)))


def begins(starts: pl.Series, texts: pl.Series) -> Bools:
    return pl.select(pl.lit(texts).str.starts_with(pl.lit(starts))).to_series().to_numpy()


def spread(counts: Ints) -> tuple[Ints, Ints]:
    """Return each position as often as its count says, and beside it 0, 1, 2 and so on."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
