"""What a label says once its decoration is gone, and how alike two labels are."""

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from lfkit.arrays import Floats, Ints
from lfkit.learning.odds import ramp
from lfkit.longtail.cells import FOOTNOTE
from lfkit.similarity.text import normalise, squash

MOST_WORDS, MOST_LETTERS = 12, 200
_ROMAN = [tens + ones for tens in ("", "x", "xx") for ones in ",i,ii,iii,iv,v,vi,vii,viii,ix".split(",")]  # noqa: SIM905
_NUMERALS = {f" {numeral} ": f" {value} " for value, numeral in enumerate(_ROMAN) if numeral}


def label_keys(labels: pl.Series) -> pl.Series:
    """Return normalised labels without footnotes, bracketed qualifiers and articles, and with Arabic numerals.

    Examples
    --------
    >>> label_keys(pl.Series(["Leo II (emperor)", "The Gambia[3]", "Trinidad & Tobago"])).to_list()
    ['leo 2', 'gambia', 'trinidad tobago']
    """
    labels = labels.str.head(MOST_LETTERS)
    # A question mark is what is left of a letter or sign that a page's encoding lost.
    bare = labels.str.replace_all(rf"{FOOTNOTE}|\([^)]*\)?", " ").str.replace_all("?", "", literal=True)
    words = (normalise(bare).fill_null(normalise(labels)) + " ").str.replace_many(_NUMERALS)
    return words.str.replace_all(r"(^| )(the|and) (\S)", "$1$3").str.strip_chars()


class LabelMeasure:
    """Monge-Elkan with edit similarity inside, each word weighted by its rarity."""

    def __init__(self, keys: pl.Series) -> None:
        self.keys, self.squashed = keys, squash(keys).to_numpy()
        words = keys.str.split(" ").list.head(MOST_WORDS)
        self.lengths = words.list.len().to_numpy().astype(np.int64)
        flat = words.explode()
        self.vocabulary = flat.unique().sort().to_numpy()
        self.words = flat.rank("dense").to_numpy().astype(np.int64) - 1
        self.rarity = np.log1p((len(keys) + 100) / np.bincount(self.words))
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
            "similarity": np.maximum(np.mean(found, axis=0), spelling) * np.where(agree, 1, 0.9),
            "containment": np.maximum(*found),
            "coverage": np.minimum(*found),
            "spelling": spelling,
            "numerals": numerals,
            "prefix": (one.str.starts_with(other) | other.str.starts_with(one)).to_numpy().astype(np.float32),
        }

    def _found(self, first: Ints, second: Ints) -> Floats:
        """Return how well the words of each first label are found in the second."""
        starts = np.cumsum(self.lengths) - self.lengths
        pair, place = spread(self.lengths[first])
        words = self.words[starts[first][pair] + place]
        word, place = spread(self.lengths[second][pair])
        others = self.words[starts[second][pair][word] + place]
        alike = cpdist(self.vocabulary[words[word]], self.vocabulary[others], scorer=OSA.normalized_similarity)
        best = np.zeros(len(words), np.float32)
        np.maximum.at(best, word, ramp(alike, 0.3, 1))
        weights = self.rarity[words]
        return np.bincount(pair, best * weights, len(first)) / np.bincount(pair, weights, len(first))


def spread(counts: Ints) -> tuple[Ints, Ints]:
    """Return each position as often as its count says, and beside it 0, 1, 2 and so on."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
