"""Features of spans: their cues, and word vectors learned from the texts themselves."""

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from lfkit.arrays import Floats, Ints

# The name itself comes last. It carries an answer over to other mentions, and the end model must do without it.
SPELLING = dict.fromkeys(["closing", "opening", "ending2", "ending3", "ending4"], 0.5) | {"word_shape": 0.7}
CONTEXT = dict.fromkeys(["previous", "next", "previous2", "next2"], 0.5) | {"left_edge": 0.7, "right_edge": 0.7}
NAME, _NAME_WEIGHT = "stem", 0.8
_DIMENSIONS = 32
_SPELLING_WEIGHT = 0.6
_CHUNK = 20_000


def span_features(tokens: pl.DataFrame, n_read: int, spans: pl.DataFrame) -> tuple[sparse.csr_array, list[str]]:
    """Return a row for each span, and the columns' names. Only the first ``n_read`` tokens are running text."""
    names = [f"{part} vector {at}" for part in ("head", "name") for at in range(_DIMENSIONS)]
    weights = SPELLING | CONTEXT | {NAME: _NAME_WEIGHT}
    columns = np.empty((spans.height, len(names) + len(weights)), np.int32)
    values = np.empty(columns.shape, np.float32)
    columns[:, : len(names)] = np.arange(len(names))
    for at, (cue, weight) in enumerate(weights.items(), len(names)):
        shared = spans[cue].filter(spans[cue].is_duplicated()).drop_nulls().unique().sort()
        codes = spans[cue].cast(pl.Enum(shared), strict=False).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        columns[:, at], values[:, at] = len(names) + 1 + codes, weight * (codes >= 0)
        names += [f"{cue}: other", *(f"{cue}: " + shared)]
    stems = codes_of(tokens["stem"])
    vectors = _word_vectors(tokens["stem"], stems, n_read)
    for start in range(0, spans.height, _CHUNK):
        front, back = (spans[end].to_numpy()[start : start + _CHUNK] for end in ("front", "back"))
        total = vectors[stems[front]]
        for offset in range(1, 1 + (back - front).max()):
            longer = np.flatnonzero(back - front >= offset)
            total[longer] += vectors[stems[front[longer] + offset]]
        values[start : start + _CHUNK, : 2 * _DIMENSIONS] = np.hstack([vectors[stems[back]], normalize(total)])
    starts = np.arange(0, columns.size + 1, columns.shape[1], dtype=np.int32 if columns.size < 2**31 else np.int64)
    return sparse.csr_array((values.ravel(), columns.ravel(), starts), (spans.height, len(names))), names


def _word_vectors(stems: pl.Series, codes: Ints, n_read: int) -> Floats:
    """Return a vector for each distinct stem, which is near those with like neighbours and like endings."""
    distinct, read = stems.unique().sort(), stems[:n_read]
    around = [read.shift(step) for step in (1, -1, 2, -2)]
    around += [around[0] + " " + around[2], around[1] + " " + around[3]]
    counts = _table(codes[:n_read], around, len(distinct), least=3)
    row_totals, rates = counts.sum(axis=1), counts.sum(axis=0) ** 0.75
    association = np.log(counts.data / row_totals[counts.row] / rates[counts.col] * rates.sum())
    counts.data = association.clip(0) * np.sqrt(np.log1p(counts.data))
    affixes = [distinct.str.head(4), *(distinct.str.tail(size) for size in range(2, 6))]
    spelling = _table(np.arange(len(distinct)), affixes, len(distinct), least=2)
    spelling.data *= 1 + np.log(len(distinct) / spelling.sum(axis=0)[spelling.col])
    profiles = sparse.hstack([normalize(counts), _SPELLING_WEIGHT * normalize(spelling)], "csr", np.float32)
    vectors = np.zeros((len(distinct), _DIMENSIONS), np.float32)
    if (repeated := profiles[np.bincount(codes) > 1]).nnz:
        axes = randomized_svd(repeated, _DIMENSIONS, n_iter=3, random_state=0)[2]
        vectors[:, : len(axes)] = normalize(profiles @ axes.T)
    vectors[~distinct.str.contains(r"\w").to_numpy()] = 0
    return vectors


def _table(rows: Ints, cues: list[pl.Series], n_rows: int, least: int) -> sparse.coo_array:
    """Count each row's values of the cues, keeping the values that ``least`` rows have, and an empty column."""
    parts = [sparse.csc_array((np.ones(len(rows)), (rows, codes_of(cue))), (n_rows, 1 + len(rows))) for cue in cues]
    kept = [part[:, np.diff(part.indptr) >= least] for part in parts]
    return sparse.hstack([*kept, sparse.csc_array((n_rows, 1))], "coo")


def codes_of(values: pl.Series) -> Ints:
    """Number the distinct values in order."""
    values = values.fill_null("")
    return values.cast(pl.Enum(values.unique().sort())).to_physical().to_numpy().astype(int)
