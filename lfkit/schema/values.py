"""How alike the contents of columns are: their values, words, formats and distributions."""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.spatial.distance import cdist

from lfkit.arrays import Floats, Ints
from lfkit.schema.names import split_case
from lfkit.similarity.hashing import fingerprints
from lfkit.similarity.text import normalise
from lfkit.tables.frames import as_text
from lfkit.tables.parsing import parse_dates, parse_numbers

_MOST_VALUES = 1000
_MOST_LETTERS = 100
_COMMON = 0.05  # a share of a column
_QUANTILES = np.linspace(0.1, 0.9, 9)
_NO_VALUE = ["na", "n a", "nan", "null", "none", "unknown", "unspecified", "not reported", "not applicable"]


def common_values(frame: pl.DataFrame) -> pl.DataFrame:
    """Return ``column`` (its position), ``value`` and ``count`` for each column's commonest values, commonest first.

    Ties go by a hash, so two columns of unique values keep the same ones, whatever the order of their rows.
    """
    cells = pl.DataFrame({str(at): as_text(column) for at, column in enumerate(frame)}).unpivot().drop_nulls()
    value = pl.col("value").cast(pl.String)
    counts = cells.group_by(value, column=pl.col("variable").cast(pl.Int64)).len("count")
    prints = pl.Series(fingerprints(counts["value"].str.to_lowercase()))
    ranked = counts.sort("column", "count", prints, value, descending=[False, True, False, False])
    return ranked.filter(pl.int_range(pl.len()).over("column") < _MOST_VALUES)


def compare_values(source: pl.DataFrame, target: pl.DataFrame, shape: tuple[int, int]) -> dict[str, Floats]:
    """Return measures from 0 to 1 for two results of `common_values`, with NaN where a column is blank."""
    split, width = shape[0], sum(shape)
    values = _read(pl.concat([source, target.with_columns(pl.col("column") + split)]))
    column, weight = values["column"].to_numpy(), np.sqrt(values["count"].to_numpy())
    is_in = sparse.csr_array((weight, (column, np.arange(len(column)))), shape=(width, len(column)))
    is_in = sparse.csr_array(sparse.diags_array(1 / is_in.sum(axis=1).clip(1e-9)) @ is_in)
    whole, formats = (is_in @ _one_hot(values[name]) for name in ("text", "format"))
    texts = values.select(pl.when(pl.col("number").is_null()).then("text")).to_series()
    words = is_in @ _words(texts)
    numeric, distinct = is_in @ values["number"].is_not_null().to_numpy(), np.diff(whole.indptr)
    fewer = np.minimum.outer(distinct[:split], distinct[split:])
    comparisons = {
        "similarity_values": _cosine(_by_rarity(whole), split),
        "similarity_words": _cosine(_by_rarity(words), split),
        "source_words_found": _found(words, split),
        "similarity_format": _cosine(formats.sqrt(), split),
        "similarity_distribution": _compare_numbers(values, numeric > 0.7, split),
        "similarity_type": 1 - np.abs(np.subtract.outer(numeric[:split], numeric[split:])),
        "variety": np.log1p(fewer) / np.log1p(_MOST_VALUES),
    }
    measures = {name: np.where(fewer > 0, measure.clip(0, 1), np.nan) for name, measure in comparisons.items()}
    return measures | {
        "numeric": np.maximum.outer(numeric[:split], numeric[split:]),
        "constant": np.logical_or.outer(distinct[:split] == 1, distinct[split:] == 1),
    }


def _read(values: pl.DataFrame) -> pl.DataFrame:
    """Add each value's ``number`` if it is one or a date, its ``text`` in one spelling, and its ``format``."""
    written = values["value"].str.head(_MOST_LETTERS).str.strip_chars()
    figures = pl.select(pl.when(written.str.contains(r"\d") & (written.str.len_bytes() < 35)).then(written)).to_series()
    year, month, day = pl.col("year"), pl.col("month"), pl.col("day")
    dates = parse_dates(figures, serials=False)
    dates = dates.select(pl.when(month <= 12, day <= 31).then(year * 10_000 + month * 100 + day))
    number = dates.to_series().cast(pl.Float64).fill_null(parse_numbers(figures))
    shape = (
        written.str.strip_suffix(".0")
        .str.replace_all(r"\p{L}+", "a")
        .str.replace_all(r"\d", "9")
        .str.replace_all(r"a( a)+", "a a")
    )
    return values.with_columns(
        number=number, text=number.cast(pl.String).fill_null(normalise(split_case(written))), format=shape.str.head(12)
    ).filter(~pl.col("text").is_in(_NO_VALUE))


def _one_hot(texts: pl.Series) -> sparse.csr_array:
    codes: Ints = texts.rank("dense").to_numpy().astype(np.int64)
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)), (len(codes), len(codes) + 1))


def _words(texts: pl.Series) -> sparse.csr_array:
    """Return texts by words, with 1 where a text has a word."""
    words = texts.fill_null("").str.extract_all(r"\S+").list.unique().to_frame("word").with_row_index("text")
    words = words.filter(pl.col("word").list.len() > 0).explode("word")
    rows, codes = words["text"].to_numpy(), words["word"].rank("dense").to_numpy()
    return sparse.csr_array((np.ones(len(rows)), (rows, codes)), (len(texts), len(rows) + 1))


def _by_rarity(shares: sparse.csr_array) -> sparse.csr_array:
    """Discount what many columns hold, such as "yes"."""
    rarity = np.log1p(shares.shape[0] / np.bincount(shares.indices)[shares.indices])
    # scipy sorts indices in place, so sharing them would leave the other array's numbers in the wrong cells.
    return sparse.csr_array((np.sqrt(shares.data) * rarity, shares.indices, shares.indptr), shares.shape, copy=True)


def _cosine(vectors: sparse.csr_array, split: int) -> Floats:
    lengths = np.sqrt(vectors.power(2).sum(axis=1)).clip(1e-9)
    cosines: Floats = (vectors[:split] @ vectors[split:].T).toarray() / np.outer(lengths[:split], lengths[split:])
    return cosines


def _found(shares: sparse.csr_array, split: int) -> Floats:
    """Return how much of each source column each target column has too."""
    # Common words count alike, or a column that is mostly "no" would be found wherever that word is.
    weights = _by_rarity(shares.minimum(_COMMON))[:split].power(2)
    found: Floats = (weights @ shares[split:].sign().T).toarray() / weights.sum(axis=1).clip(1e-9)[:, None]
    return found


def _compare_numbers(values: pl.DataFrame, numeric: Floats, split: int) -> Floats:
    """Return how near two columns' deciles are, for their spread."""
    deciles = np.full((len(numeric), len(_QUANTILES)), np.nan)
    for (column,), part in values.select("column", "number", "count").drop_nulls().group_by("column"):
        if numeric[column]:
            deciles[column] = np.quantile(part["number"], _QUANTILES, weights=part["count"], method="inverted_cdf")
    spread = np.ptp(deciles, axis=1)
    gap = cdist(deciles[:split], deciles[split:], "cityblock") / len(_QUANTILES)
    nearness: Floats = np.exp(-4 * gap / (np.minimum.outer(spread[:split], spread[split:]) + 1e-9))
    return nearness
