"""One record for each cluster."""

from collections.abc import Sequence

import polars as pl

from lfkit.similarity.text import normalise
from lfkit.tables.frames import as_text


def fuse(frame: pl.DataFrame, clusters: pl.Series) -> pl.DataFrame:
    """Return a row for each cluster, in rising order, with each column's best-supported value.

    Values that differ only in case, accents or punctuation support each other. The commonest spelling
    stands for them, and ties go to the longer value, and then to one in mixed case.

    Examples
    --------
    >>> fuse(pl.DataFrame({"name": ["Ann", "ANN", "Anne", "Ann", None]}), pl.Series([0, 0, 0, 0, 1])).rows()
    [('Ann',), (None,)]
    """
    return pl.DataFrame([column.gather(best_rows(column, clusters)) for column in frame])


def best_rows(column: pl.Series, clusters: pl.Series, merits: Sequence[pl.Series] = ()) -> pl.Series:
    """Return the row that holds each cluster's best-supported value, among those highest in each of the ``merits``."""
    text, named = as_text(column), {f"merit {at}": merit for at, merit in enumerate(merits)}
    return (
        pl.DataFrame({"cluster": clusters, "text": text, "value": normalise(text), **named})
        .with_row_index("row")
        .sort(
            "cluster",
            *named,
            pl.col("value").count().over("cluster", "value"),
            pl.col("text").count().over("cluster", "text"),
            pl.col("text").str.len_chars(),
            pl.col("text").str.contains(r"\p{Lu}\p{Ll}"),
            "text",
            descending=[False, *[True] * len(named), True, True, True, True, False],
            nulls_last=True,
        )
        .filter(pl.col("cluster").is_first_distinct())["row"]
    )
