"""Features of spans: their cues, and word vectors learned from the texts themselves."""

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from lfkit.arrays import Floats, Ints
from lfkit.extraction.entities_tokens import EDGE
from lfkit.learning.pretrained import Reduction

# The name itself comes last. It carries an answer over to other mentions, and the end model must do without it.
SPELLING = dict.fromkeys(["closing", "opening", "ending2", "ending3", "ending4"], 0.5) | {"word_shape": 0.7}
CONTEXT = dict.fromkeys(["previous", "next", "previous2", "next2"], 0.5) | {"left_edge": 0.7, "right_edge": 0.7}
CONTEXT |= {"tagged": 1.0}
NAME = "stem"
_CUES = SPELLING | CONTEXT | {NAME: 0.8}
_STEPS = 1, -1, 2, -2
_DIMENSIONS, _ENCODED_DIMENSIONS, _ENCODED_WEIGHT = 32, 64, 0.8
_SPELLING_WEIGHT = 0.6
_CHUNK = 20_000


class SpanFeatures:
    """The cues that spans share, and the word vectors. Only the first ``n_read`` tokens are running text.

    ``encoded`` has a pretrained vector for each token, or no columns.
    """

    def __init__(self, tokens: pl.DataFrame, n_read: int, spans: pl.DataFrame, encoded: Floats) -> None:
        self.reduction = Reduction(encoded, _ENCODED_DIMENSIONS)
        self.shared = {cue: spans[cue].filter(spans[cue].is_duplicated()).drop_nulls().unique().sort() for cue in _CUES}
        self.vectors = WordVectors(tokens["stem"], n_read)

    def names(self) -> list[str]:
        """Return the columns' names."""
        cues = (name for cue, shared in self.shared.items() for name in (f"{cue}: other", *(f"{cue}: " + shared)))
        sizes = {"head": _DIMENSIONS, "name": _DIMENSIONS, "encoded": self.reduction.axes.shape[1]}
        return [*(f"{part} vector {at}" for part, size in sizes.items() for at in range(size)), *cues]

    def of(self, tokens: pl.DataFrame, spans: pl.DataFrame, encoded: Floats) -> sparse.csr_array:
        """Return a row for each span, in these texts or in new ones."""
        width = 2 * _DIMENSIONS + self.reduction.axes.shape[1]
        columns = np.empty((spans.height, width + len(_CUES)), np.int32)
        values = np.empty(columns.shape, np.float32)
        columns[:, :width] = np.arange(width)
        if self.reduction.axes.size and spans.height:
            reduced, (first, last) = self.reduction.of(encoded), spans["first", "last"].to_numpy().T
            sums = reduced.cumsum(axis=0, dtype=float)
            values[:, 2 * _DIMENSIONS : width] = _ENCODED_WEIGHT * normalize(sums[last] - sums[first] + reduced[first])
        for at, (cue, weight) in enumerate(_CUES.items(), width):
            codes = _places(spans[cue], self.shared[cue])
            columns[:, at], values[:, at] = width + 1 + codes, weight * (codes >= 0)
            width += 1 + len(self.shared[cue])
        stems, vectors = self.vectors.of(tokens)
        for start in range(0, spans.height, _CHUNK):
            front, back = (spans[end].to_numpy()[start : start + _CHUNK] for end in ("front", "back"))
            total = vectors[stems[front]]
            for offset in range(1, 1 + (back - front).max()):
                longer = np.flatnonzero(back - front >= offset)
                total[longer] += vectors[stems[front[longer] + offset]]
            values[start : start + _CHUNK, : 2 * _DIMENSIONS] = np.hstack([vectors[stems[back]], normalize(total)])
        starts = np.arange(0, columns.size + 1, columns.shape[1], dtype=np.int32 if columns.size < 2**31 else np.int64)
        return sparse.csr_array((values.ravel(), columns.ravel(), starts), (spans.height, width))


class WordVectors:
    """A vector for each distinct stem, which is near those with like neighbours and like endings."""

    def __init__(self, stems: pl.Series, n_read: int) -> None:
        self.stems, codes = stems.unique().sort(), codes_of(stems)
        around, affixes, each = _around(stems[:n_read]), _affixes(self.stems), np.arange(len(self.stems))
        self.neighbours = [_common(codes[:n_read], cue, least=3) for cue in around]
        self.affixes = [_common(each, cue, least=2) for cue in affixes]
        counts = _table(codes[:n_read], around, self.neighbours, len(each))
        spelling = _table(each, affixes, self.affixes, len(each))
        self.rates, self.rarities = counts.sum(axis=0) ** 0.75, 1 + np.log(len(each) / spelling.sum(axis=0).clip(1))
        profiles = self._profiles(counts, spelling)
        self.axes = np.zeros((profiles.shape[1], _DIMENSIONS), np.float32)
        if (repeated := profiles[np.bincount(codes) > 1]).nnz:
            axes = randomized_svd(repeated, _DIMENSIONS, n_iter=3, random_state=0)[2]
            self.axes[:, : len(axes)] = axes.T
        self.vectors = self._project(profiles, self.stems)

    def of(self, tokens: pl.DataFrame) -> tuple[Ints, Floats]:
        """Return each token's row, and the vectors. A new word is placed by its spelling and its own text alone."""
        rows = _places(tokens["stem"], self.stems)
        if not len(new := np.flatnonzero(rows < 0)):
            return rows, self.vectors
        codes = codes_of(tokens[new].select(pl.concat_str("text", "stem", separator=" ")).to_series())
        stems = tokens["stem"][new[np.unique(codes, return_index=True)[1]]]
        around = [cue[new] for cue in _around(tokens["stem"], tokens["text"])]
        counts = _table(codes, around, self.neighbours, len(stems))
        spelling = _table(np.arange(len(stems)), _affixes(stems), self.affixes, len(stems))
        rows[new] = len(self.stems) + codes
        return rows, np.vstack([self.vectors, self._project(self._profiles(counts, spelling), stems)])

    def _profiles(self, counts: sparse.coo_array, spelling: sparse.coo_array) -> sparse.csr_array:
        association = np.log(counts.data / counts.sum(axis=1)[counts.row] / self.rates[counts.col] * self.rates.sum())
        counts.data = association.clip(0) * np.sqrt(np.log1p(counts.data))
        spelling.data *= self.rarities[spelling.col]
        return sparse.hstack([normalize(counts), _SPELLING_WEIGHT * normalize(spelling)], "csr", np.float32)

    def _project(self, profiles: sparse.csr_array, stems: pl.Series) -> Floats:
        vectors: Floats = normalize(profiles @ self.axes)
        vectors[~stems.str.contains(r"\w").to_numpy()] = 0
        return vectors


def _around(stems: pl.Series, texts: pl.Series | None = None) -> list[pl.Series]:
    """Return each token's neighbours, alone and in pairs. With ``texts``, none is taken from another text."""
    around = [stems.shift(step) for step in _STEPS]
    if texts is not None:
        inside = (texts.shift(step).eq_missing(texts) for step in _STEPS)
        around = [cue.set(~within, EDGE) for cue, within in zip(around, inside, strict=True)]
    return [cue.fill_null("") for cue in (*around, around[0] + " " + around[2], around[1] + " " + around[3])]


def _affixes(stems: pl.Series) -> list[pl.Series]:
    return [stems.str.head(4), *(stems.str.tail(size) for size in range(2, 6))]


def _common(rows: Ints, cue: pl.Series, least: int) -> pl.Series:
    """Return the cue's values that ``least`` rows have."""
    counts = pl.DataFrame({"row": rows, "cue": cue}).unique().group_by("cue").len()
    return counts.filter(pl.col("len") >= least)["cue"].sort()


def _table(rows: Ints, cues: list[pl.Series], values: list[pl.Series], n_rows: int) -> sparse.coo_array:
    """Count how often each row has each of the cues' values, and add an empty column."""
    parts = []
    for cue, kept in zip(cues, values, strict=True):
        found = np.flatnonzero((places := _places(cue, kept)) >= 0)
        parts.append(sparse.csc_array((np.ones(len(found)), (rows[found], places[found])), (n_rows, len(kept))))
    return sparse.hstack([*parts, sparse.csc_array((n_rows, 1))], "coo")


def _places(values: pl.Series, distinct: pl.Series) -> Ints:
    """Return where each value is among the distinct ones, or -1."""
    return values.cast(pl.Enum(distinct), strict=False).to_physical().cast(pl.Int64).fill_null(-1).to_numpy().copy()


def codes_of(values: pl.Series) -> Ints:
    """Number the distinct values in order."""
    values = values.fill_null("")
    return _places(values, values.unique().sort())
