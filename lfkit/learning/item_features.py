"""Features made from a table of items: their words, letters, shapes and numbers, and perhaps an encoder's vectors."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from lfkit.arrays import Floats, Ints
from lfkit.errors import InputError
from lfkit.learning.pretrained import Name, Reduction, encode
from lfkit.similarity.text import UNSPACED
from lfkit.tables.frames import as_text
from lfkit.tables.parsing import parse_numbers

_OPTIONS = {"n_features": 2**20, "alternate_sign": False, "norm": None, "dtype": np.float32}
_WORDS = HashingVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", **_OPTIONS)
_LETTERS = HashingVectorizer(analyzer="char_wb", ngram_range=(3, 4), **_OPTIONS)
_TOKENS = HashingVectorizer(token_pattern=r"\S+", lowercase=False, **_OPTIONS)
# The length of each group of features in a row.
_SHAPES, _BETWEEN, _SHORT, _NUMBER, _ENCODED = 0.7, 1.3, 0.35, 0.7, 1.0
_LEAST_ROWS, _MOST_COLUMNS, _MOST_LETTERS = 2, 30_000, 1000
_DIMENSIONS = 128
_PROSE_WORDS, _MOSTLY, _BINS, _SAMPLE = 3, 0.7, 8, 2000


class ItemFeatures:
    """Learn from ``frame`` what each column is, and which terms its rows share.

    Attributes
    ----------
    prose, mentions
        The columns of running text, the longest first, and the short ones whose values stand in the first of those.
    """

    def __init__(self, frame: pl.DataFrame, encoder: Name | None = None) -> None:
        self.columns, self.encoder = frame.columns, None if encoder is None else str(encoder)
        numeric = [column for column in frame if holds_numbers(column)]
        self.edges = {column.name: _bin_edges(parse_numbers(column)) for column in numeric}
        self.prose, self.mentions = text_columns(frame.drop(self.edges))
        self.terms: list[tuple[Ints, Floats]] = []
        self.reductions: list[Reduction] = []

    def of(self, frame: pl.DataFrame) -> sparse.csr_array:
        """Return a row for each item. The first call, which must be for the fitted items, chooses the terms."""
        if missing := [name for name in self.columns if name not in frame.columns]:
            raise InputError(f"the items have no column {missing[0]!r}, which the fitted ones had; add it")
        parts = [sparse.csr_array((frame.height, 0), dtype=np.float32)]
        if not frame.height:
            return sparse.csr_array((0, getattr(self, "width", 0)), dtype=np.float32)
        for at, (length, counts) in enumerate(self._counts(frame)):
            if at == len(self.terms):
                self.terms.append(_shared_terms(counts))
            kept, rarity = self.terms[at]
            counts.data = 1 + np.log(counts.data)
            parts += [length * normalize(counts[:, kept] * rarity)] if len(kept) else []
        for at, (length, vectors) in enumerate(self._vectors(frame)):
            if at == len(self.reductions):
                self.reductions.append(Reduction(vectors, _DIMENSIONS))
            parts.append(sparse.csr_array(length * self.reductions[at].of(vectors)))
        parts += [_NUMBER * _binned(parse_numbers(frame[name]), edges) for name, edges in self.edges.items()]
        features = sparse.csr_array(sparse.hstack(parts, "csr", np.float32))
        self.width: int = features.shape[1]
        return features

    def _counts(self, frame: pl.DataFrame) -> Iterator[tuple[float, sparse.csr_array]]:
        for name in (name for name in self.columns if name not in self.edges):
            texts, length = _texts(frame[name]), _SHORT if self.prose and name not in self.prose else 1
            yield length, _count(_WORDS, texts.str.replace_all(f"[{UNSPACED}]", " $0 "))
            yield length, _count_by_word(_LETTERS, texts.str.head(_MOST_LETTERS))
            if name in self.prose:
                shapes = texts.str.replace_all(r"\p{Ll}+", "x").str.replace_all(r"\p{Lu}+", "X")
                yield _SHAPES, _count(_TOKENS, shapes.str.replace_all(r"\d", "0"))
        if len(self.mentions) > 1:
            gaps = self._gaps(frame).with_columns(text=_texts(frame[self.prose[0]]))
            between = pl.col("text").str.slice("start", pl.col("end") - pl.col("start"))
            yield _BETWEEN, _count(_WORDS, gaps.select(between).to_series())

    def _vectors(self, frame: pl.DataFrame) -> Iterator[tuple[float, Floats]]:
        if self.encoder is None:
            return
        if not (names := self.prose or [name for name in self.columns if name not in self.edges]):
            raise InputError(
                "an encoder reads text, and the items have none; add a column of text, or drop the encoder"
            )
        for name in names:
            texts = _texts(frame[name])
            spans = [texts.str.len_chars().cast(pl.Int64).to_frame("end").with_columns(start=pl.lit(0, pl.Int64))]
            spans += [self._gaps(frame)] if name == names[0] and len(self.mentions) > 1 else []
            vectors = encode(
                self.encoder, texts, pl.concat([one.with_row_index("row") for one in spans], how="diagonal")
            )
            yield from ((_ENCODED / len(spans) ** 0.5, part) for part in np.split(vectors, len(spans)))

    def _gaps(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Return the ``start`` and ``end`` of what stands between the first two mentions."""
        columns = (_texts(frame[name]).to_list() for name in (self.prose[0], *self.mentions[:2]))
        gaps = [_gap(*row) for row in zip(*columns, strict=True)]
        return pl.DataFrame(gaps, {"start": pl.Int64, "end": pl.Int64}, orient="row")


def holds_numbers(column: pl.Series) -> bool:
    """Say that a column is of numbers, or of text that is nearly all numbers."""
    if column.dtype.is_numeric():
        return True
    values = as_text(column).drop_nulls()
    return not values.is_empty() and parse_numbers(values).count() > 0.95 * len(values)


def text_columns(frame: pl.DataFrame) -> tuple[list[str], list[str]]:
    """Return the columns of running text, the longest first, and the others whose values stand in the first."""
    sample = frame.gather_every(1 + frame.height // _SAMPLE)
    texts = {column.name: as_text(column).drop_nulls() for column in sample}
    words = {name: _words(text) for name, text in texts.items() if text.n_unique() > max(len(text) ** 0.5, 1)}
    prose = sorted((name for name in words if words[name] >= _PROSE_WORDS), key=lambda name: -words[name])

    def stands_in_first(name: str) -> bool:
        found = pl.select(
            pl.lit(_texts(sample[prose[0]])).str.contains(pl.lit(as_text(sample[name])), literal=True)
        ).to_series()
        return bool(found.sum() > _MOSTLY * len(found))

    mentions = [name for name in words if prose and name != prose[0] and stands_in_first(name)]
    return [name for name in prose if name not in mentions], mentions


def _count(vectorizer: HashingVectorizer, texts: pl.Series) -> sparse.csr_array:
    return sparse.csr_array(vectorizer.transform(texts.to_list()))


def _count_by_word(vectorizer: HashingVectorizer, texts: pl.Series) -> sparse.csr_array:
    """As `_count`, for terms that lie within words, which are then read once each."""
    words = texts.str.replace_all(r"\s", " ").str.split(" ").to_frame("word").with_row_index("row").explode("word")
    rows, codes = (one.cast(pl.Int32).to_numpy() for one in (words["row"], words["word"].rank("dense") - 1))
    held = sparse.csr_array((np.ones(len(rows), np.float32), (rows, codes)))
    return (held @ _count(vectorizer, words["word"].unique().sort())).sorted_indices()


def _words(texts: pl.Series) -> float:
    """Return the mean number of words. In a script without spaces, each letter counts."""
    return float(texts.str.count_matches(rf"[{UNSPACED}]|[^\s{UNSPACED}]+").sum()) / len(texts)


def _texts(column: pl.Series) -> pl.Series:
    return as_text(column).fill_null("")


def _gap(text: str, one: str, other: str) -> tuple[int, int]:
    """Return the shortest stretch between a mention of each, or an empty one."""
    first, second = ([found.span() for found in re.finditer(re.escape(name), text)][:20] for name in (one, other))
    gaps = [(min(a[1], b[1]), max(a[0], b[0])) for a in first for b in second if one and other]
    return min((gap for gap in gaps if gap[0] <= gap[1]), key=lambda gap: gap[1] - gap[0], default=(0, 0))


def _shared_terms(counts: sparse.csr_array) -> tuple[Ints, Floats]:
    """Return the commonest columns that several rows have, and the inverse document frequency of each."""
    terms, rows = np.unique(counts.indices, return_counts=True)
    kept = np.sort(np.argsort(-rows, kind="stable")[: min(_MOST_COLUMNS, (rows >= _LEAST_ROWS).sum())])
    return terms[kept], (1 + np.log((1 + counts.shape[0]) / (1 + rows[kept]))).astype(np.float32)


def _bin_edges(numbers: pl.Series) -> Floats:
    known = numbers.drop_nulls().to_numpy()
    return np.unique(np.quantile(known, np.arange(_BINS) / _BINS, method="lower")) if len(known) else np.zeros(0)


def _binned(numbers: pl.Series, edges: Floats) -> sparse.csr_array:
    """Say which edges each number is above, and whether it is missing, so that a linear model can bend."""
    values = numbers.to_numpy()[:, None]
    return sparse.csr_array(np.hstack([values > edges, np.isnan(values)]).astype(np.float32))
