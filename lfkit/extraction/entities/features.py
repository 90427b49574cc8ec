"""Features of spans: their cues, and word vectors learned from the texts themselves."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from lfkit.arrays import Floats, Ints
from lfkit.extraction.entities.cues import Cues
from lfkit.extraction.entities.tokens import EDGE, Tokens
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

    def __init__(self, tokens: Tokens, n_read: int, spans: Sequence[Cues], encoded: Floats) -> None:
        self.reduction = Reduction(encoded, _ENCODED_DIMENSIONS)
        self.shared = {cue: _shared(spans, cue) for cue in _CUES}
        self.vectors = WordVectors(tokens, n_read)

    def names(self) -> Sequence[str]:
        """Return the columns' names."""
        sizes = {"head": _DIMENSIONS, "name": _DIMENSIONS, "encoded": self.reduction.axes.shape[1]}
        vectors = pl.Series([f"{part} vector {at}" for part, size in sizes.items() for at in range(size)])
        cues = (f"{cue}: " + pl.concat([pl.Series(["other"]), shared]) for cue, shared in self.shared.items())
        return _Names(pl.concat([vectors, *cues]))

    def of(self, cues: Cues, encoded: Floats) -> "SpanMatrix":
        """Return a row for each span, in these texts or in new ones."""
        spans, means = cues.spans, np.zeros((cues.spans.height, self.reduction.axes.shape[1]), np.float32)
        if means.size:
            reduced, (first, last) = self.reduction.of(encoded), spans["first", "last"].to_numpy().T
            sums = reduced.cumsum(axis=0, dtype=float)
            means[:] = _ENCODED_WEIGHT * normalize(sums[last] - sums[first] + reduced[first])
        codes = [_codes(cues, cue, shared) for cue, shared in self.shared.items()]
        widths = [1 + len(shared) for shared in self.shared.values()]
        ends = spans["front"].to_numpy(), spans["back"].to_numpy()
        return SpanMatrix(*self.vectors.of(cues.tokens), *ends, means, codes, widths)


@dataclass(frozen=True, eq=False)
class _Names(Sequence[str]):
    """Half a million names take less room in a series than in a list."""

    names: pl.Series

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, at: Any) -> Any:
        return self.names[at]

    def index(self, value: Any, *_: Any) -> int:
        return int((self.names == value).arg_true()[0])


@dataclass(frozen=True, eq=False)
class SpanMatrix:
    """Spans by features. It keeps what each row is made of, which takes a tenth of the room of the rows.

    A row has the vector of the span's last word, the sum of its words' vectors at length 1, its ``encoded`` vector,
    and a one for each cue, in the column that ``codes`` gives among that cue's ``widths``. ``words`` has each token's
    row in ``vectors``.
    """

    words: Ints
    vectors: Floats
    front: Ints
    back: Ints
    encoded: Floats
    codes: list[Ints]
    widths: list[int]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.front), 2 * _DIMENSIONS + self.encoded.shape[1] + sum(self.widths)

    def __getitem__(self, rows: Ints | slice) -> sparse.csr_array:
        front, back, width = self.front[rows], self.back[rows], 2 * _DIMENSIONS + self.encoded.shape[1]
        columns = np.empty((len(front), width + len(_CUES)), np.int32)
        values = np.empty(columns.shape, np.float32)
        columns[:, :width], values[:, 2 * _DIMENSIONS : width] = np.arange(width), self.encoded[rows]
        for at, (codes, size, weight) in enumerate(zip(self.codes, self.widths, _CUES.values(), strict=True), width):
            own = codes[rows].astype(np.int32)
            columns[:, at], values[:, at] = width + own, weight * (own > 0)
            width += size
        for part in _chunks(len(front)):
            sums = normalize(self._summed(self.vectors, front[part], back[part]))
            values[part, : 2 * _DIMENSIONS] = np.hstack([self.vectors[self.words[back[part]]], sums])
        starts = np.arange(0, columns.size + 1, columns.shape[1], dtype=np.int32 if columns.size < 2**31 else np.int64)
        return sparse.csr_array((values.ravel(), columns.ravel(), starts), (len(front), width))

    def __matmul__(self, weights: Floats) -> Floats:
        """Weigh each word once, and not once for each span that has it."""
        sizes = [_DIMENSIONS, _DIMENSIONS, self.encoded.shape[1], *self.widths]
        of_head, of_name, of_encoded, *of_cues = np.split(weights, np.cumsum(sizes)[:-1])
        by_head, by_word = self.vectors @ of_head, self.vectors @ of_name
        # A cue's first column stands for all the values that are not shared, and is empty.
        by_cue = [
            weight * own * (np.arange(len(own)) > 0)[:, None]
            for own, weight in zip(of_cues, _CUES.values(), strict=True)
        ]
        product: Floats = self.encoded @ of_encoded
        for part in _chunks(len(product)):
            front, back = self.front[part], self.back[part]
            product[part] += by_head[self.words[back]] + self._summed(by_word, front, back) / self._lengths[part, None]
            product[part] += sum(own.take(codes[part], axis=0) for own, codes in zip(by_cue, self.codes, strict=True))
        return product

    @cached_property
    def _lengths(self) -> Floats:
        lengths = np.empty(len(self.front), np.float32)
        for part in _chunks(len(lengths)):
            lengths[part] = np.linalg.norm(self._summed(self.vectors, self.front[part], self.back[part]), axis=1)
        return np.where(lengths > 0, lengths, 1)

    def _summed(self, by_word: Floats, front: Ints, back: Ints) -> Floats:
        total: Floats = by_word[self.words[front]]
        for offset in range(1, 1 + (back - front).max(initial=0)):
            longer = np.flatnonzero(back - front >= offset)
            total[longer] += by_word[self.words[front[longer] + offset]]
        return total


class WordVectors:
    """A vector for each distinct stem, which is near those with like neighbours and like endings."""

    def __init__(self, tokens: Tokens, n_read: int) -> None:
        self.stems = tokens.forms["stem"].unique().sort()
        self._edge = int(self.stems.search_sorted(EDGE))
        codes, affixes, each = self._rows(tokens), _affixes(self.stems), np.arange(len(self.stems))
        read = codes[:n_read]
        self.neighbours = [_common(read, pl.Series(cue), least=3) for cue in _around(read, self._edge)]
        self.affixes = [_common(each, cue, least=2) for cue in affixes]
        counts = _table(read, map(pl.Series, _around(read, self._edge)), self.neighbours, len(each))
        spelling = _table(each, affixes, self.affixes, len(each))
        self.rates, self.rarities = counts.sum(axis=0) ** 0.75, 1 + np.log(len(each) / spelling.sum(axis=0).clip(1))
        profiles = self._profiles(counts, spelling)
        self.axes = np.zeros((profiles.shape[1], _DIMENSIONS), np.float32)
        if (repeated := profiles[np.bincount(codes) > 1]).nnz:
            axes = randomized_svd(repeated, _DIMENSIONS, n_iter=3, random_state=0)[2]
            self.axes[:, : len(axes)] = axes.T
        self.vectors = self._project(profiles, self.stems)

    def of(self, tokens: Tokens) -> tuple[Ints, Floats]:
        """Return each token's row, and the vectors. A new word is placed by its spelling and its own text alone."""
        rows = self._rows(tokens)
        if not len(new := np.flatnonzero(rows < 0)):
            return rows, self.vectors
        unknown, texts = tokens.at("stem", new), tokens.places["text"]
        codes = codes_of(texts[new].cast(pl.String) + " " + unknown)
        stems = unknown[np.unique(codes, return_index=True)[1]]
        # No neighbour of a fitted word has the number past the last stem's.
        words = np.where(rows < 0, len(self.stems), rows)
        around = (pl.Series(cue[new]) for cue in _around(words, self._edge, texts.to_numpy()))
        counts = _table(codes, around, self.neighbours, len(stems))
        spelling = _table(np.arange(len(stems)), _affixes(stems), self.affixes, len(stems))
        rows[new] = len(self.stems) + codes
        return rows, np.vstack([self.vectors, self._project(self._profiles(counts, spelling), stems)])

    def _rows(self, tokens: Tokens) -> Ints:
        return _places(tokens.forms["stem"], self.stems)[tokens.form]

    def _profiles(self, counts: sparse.coo_array, spelling: sparse.coo_array) -> sparse.csr_array:
        association = np.log(counts.data / counts.sum(axis=1)[counts.row] / self.rates[counts.col] * self.rates.sum())
        counts.data = association.clip(0) * np.sqrt(np.log1p(counts.data))
        spelling.data *= self.rarities[spelling.col]
        return sparse.hstack([normalize(counts), _SPELLING_WEIGHT * normalize(spelling)], "csr", np.float32)

    def _project(self, profiles: sparse.csr_array, stems: pl.Series) -> Floats:
        vectors: Floats = normalize(profiles @ self.axes)
        vectors[~stems.str.contains(r"\w").to_numpy()] = 0
        return vectors


def _around(words: Ints, edge: int, texts: Ints | None = None) -> Iterator[Ints]:
    """Yield a number for each token's neighbours, alone and in pairs. With ``texts``, none is from another text."""

    def neighbour(step: int) -> Ints:
        others = np.roll(words, step).astype(np.int64)
        if texts is not None:
            others[np.roll(texts, step) != texts] = edge
        others[slice(step) if step > 0 else slice(step, None)] = -1 if texts is None else edge
        return others

    yield from map(neighbour, _STEPS)
    for step in (1, -1):
        yield neighbour(step) << 32 | neighbour(2 * step) + 1


def _affixes(stems: pl.Series) -> list[pl.Series]:
    return [stems.str.head(4), *(stems.str.tail(size) for size in range(2, 6))]


def _common(rows: Ints, cue: pl.Series, least: int) -> pl.Series:
    """Return the cue's values that ``least`` rows have."""
    counts = pl.DataFrame({"row": rows, "cue": cue}).unique().group_by("cue").len()
    return counts.filter(pl.col("len") >= least)["cue"].sort()


def _table(rows: Ints, cues: Iterable[pl.Series], values: list[pl.Series], n_rows: int) -> sparse.coo_array:
    """Count how often each row has each of the cues' values, and add an empty column."""
    parts = []
    for cue, kept in zip(cues, values, strict=True):
        found = np.flatnonzero((places := _places(cue, kept)) >= 0)
        parts.append(sparse.csc_array((np.ones(len(found)), (rows[found], places[found])), (n_rows, len(kept))))
    return sparse.hstack([*parts, sparse.csc_array((n_rows, 1))], "coo")


def _places(values: pl.Series, distinct: pl.Series) -> Ints:
    """Return where each value is among the distinct ones, or -1."""
    places = pl.int_range(len(distinct), dtype=pl.Int32, eager=True)
    return values.replace_strict(distinct, places, default=-1, return_dtype=pl.Int32).to_numpy(writable=True)


def _shared(groups: Sequence[Cues], cue: str) -> pl.Series:
    """Return the values that several spans have. Their hashes show which, so that only those are kept."""
    hashes = np.concatenate([own.apply(pl.Series.hash, cue).to_numpy() for own in groups])
    order = hashes.argsort()
    hashes = hashes[order]
    # Each run of equal hashes is stood for by its second.
    repeats = np.append(False, hashes[1:] == hashes[:-1])[: len(hashes)]
    is_chosen = np.zeros(len(hashes), bool)
    is_chosen[order[repeats & ~np.roll(repeats, 1)]] = True
    chosen = np.split(is_chosen, np.cumsum([own.spans.height for own in groups])[:-1])
    return pl.concat(own.filter(kept)[cue] for own, kept in zip(groups, chosen, strict=True)).drop_nulls().sort()


def _codes(cues: Cues, cue: str, shared: pl.Series) -> Ints:
    """Return one more than the place of each span's value among the shared ones, or 0, in as few bytes as will do."""
    kind = pl.Enum(shared)
    places = cues.apply(lambda values: values.cast(kind, strict=False).to_physical().cast(pl.Int32), cue)
    return (places + 1).fill_null(0).to_numpy().astype(np.min_scalar_type(len(shared)))


def _chunks(size: int) -> Iterator[slice]:
    return (slice(start, start + _CHUNK) for start in range(0, size, _CHUNK))


def codes_of(values: pl.Series) -> Ints:
    """Number the distinct values in order."""
    return (values.rank("dense").cast(pl.Int32) - 1).to_numpy()
