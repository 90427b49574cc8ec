"""Web tables about mountains, and a knowledge base that has mostly the famous ones."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl

from lfkit.datasets import words
from lfkit.datasets.draws import Draws, check_size, compounds, shuffled

_TABLE_SIZE, _FEET = 15, 3.28084
_FORMS = (("Mount ", ""), ("", " Peak"), ("", "horn"), ("Piz ", ""), ("", " Fell"), ("Monte ", ""))
_PROPERTIES = ("elevation", "range", "firstAscentYear")


class WebTables(NamedTuple):
    rows: pd.DataFrame
    kb: pd.DataFrame
    truth: pd.DataFrame


def mountains(n: int = 1000, *, random_state: int | None = 0) -> WebTables:
    """Generate web tables about invented mountains, and a knowledge base that lacks many of them.

    Famous mountains are in more tables, and likelier to be in the knowledge base. Some share a name. Each table has
    its own habits: feet or metres, capitals, footnotes, and columns left out.

    Parameters
    ----------
    n : int
        The number of rows in all the tables together.
    random_state : int

    Returns
    -------
    rows : pandas.DataFrame
        id, table, label, elevation, range, firstAscentYear.
    kb : pandas.DataFrame
        id, label and the same properties.
    truth : pandas.DataFrame
        id, cluster, kb_id, which is missing for a mountain that the knowledge base lacks.

    Examples
    --------
    >>> rows, kb, truth = mountains(100)
    >>> len(rows), bool(truth["kb_id"].isna().any())
    (100, True)
    """
    check_size(n)
    rng = np.random.default_rng(random_state)
    peaks = _peaks(Draws(rng, n + _TABLE_SIZE))
    known = peaks.filter(rng.random(peaks.height) < np.linspace(1, 0, peaks.height) ** 2 * 0.8)
    draw = Draws(rng, known.height)
    kb = shuffled(
        rng,
        known.select("cluster", "label", *(draw.blank(0.1, pl.col(name).cast(pl.String)) for name in _PROPERTIES)),
        "K",
    )

    draw = Draws(rng, n)
    listed = peaks[draw.popular(range(peaks.height))].with_columns(start=draw.integer(0, n + 1))
    # A mountain's rows go to different tables, since no table lists one twice.
    table = (pl.col("start").first() + pl.int_range(pl.len())).over("cluster")
    tables = max(n // _TABLE_SIZE, listed["cluster"].unique_counts().to_numpy().max(initial=1))
    rows = shuffled(rng, _as_listed(listed.with_columns(table=table % tables), draw), "R")
    truth = rows.select("id", "cluster").join(
        kb.select("cluster", kb_id="id"), "cluster", "left", maintain_order="left"
    )
    return WebTables(rows.drop("cluster").to_pandas(), kb.drop("cluster").to_pandas(), truth.to_pandas())


def _peaks(draw: Draws) -> pl.DataFrame:
    """Distinct mountains, the most famous first."""
    stems = compounds(draw.rng, words.SURNAME_STARTS, words.SURNAME_ENDS)[: 2 + draw.size]
    form = pl.DataFrame(_FORMS, schema=["before", "after"], orient="row")[draw.integer(0, len(_FORMS))]
    label = form["before"] + draw.pick(stems) + form["after"]
    return pl.select(
        label=draw.sometimes(0.12, label.gather(draw.integer(0, draw.size)), pl.lit(label)),
        elevation=draw.integer(900, 5000),
        range=draw.popular(words.PLACE_STARTS) + " Range",
        firstAscentYear=draw.integer(1780, 1990),
    ).with_row_index("cluster")


def _as_listed(listed: pl.DataFrame, draw: Draws) -> pl.DataFrame:
    def habit(probability: float) -> pl.Series:
        return draw.chance(probability).gather(listed["table"])

    label = draw.typo(0.06, "label")
    label = pl.when(habit(0.3)).then(label.str.replace("Mount ", "Mt. ")).otherwise(label)
    label = pl.when(habit(0.15)).then(label.str.to_uppercase()).otherwise(label)
    metres = pl.col("elevation") + draw.sometimes(0.3, draw.integer(-9, 10), pl.lit(0))  # surveys differ
    feet = pl.format("{} ft", (metres * _FEET).round().cast(pl.Int64))
    return listed.select(
        "cluster",
        table=pl.format("T{}", pl.col("table") + 1),
        label=draw.sometimes(0.08, label + "[" + draw.digits(1) + "]", label),
        elevation=pl.when(habit(0.8)).then(pl.when(habit(0.25)).then(feet).otherwise(metres.cast(pl.String))),
        range=pl.when(habit(0.5)).then(draw.blank(0.1, pl.col("range"))),
        firstAscentYear=pl.when(habit(0.35)).then(draw.blank(0.2, pl.col("firstAscentYear").cast(pl.String))),
    )
