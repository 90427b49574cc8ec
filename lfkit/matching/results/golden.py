"""Golden records: for each cluster and column, the record whose value survives."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import polars as pl

from lfkit.errors import InputError
from lfkit.learning.claims import weigh_claims
from lfkit.matching.incremental.new_records import concatenated
from lfkit.matching.profiling.fillers import CUSTOMARY
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.clustering import components
from lfkit.matching.resolving.numbering import numbered
from lfkit.matching.resolving.outcome import Outcome
from lfkit.matching.results.fusion import best_rows
from lfkit.matching.results.outputs import beside, by_row, to_pandas
from lfkit.matching.results.preferences import Prefer, preferences
from lfkit.similarity.text import normalise
from lfkit.tables.frames import as_text

MOST_SOURCES = 200  # weighing them takes time and memory in proportion


@dataclass(frozen=True, eq=False)
class Golden:
    """``frame`` has all the tables' rows, ``clusters`` each one's cluster, and ``rows`` the survivors by column.

    ``bases`` are the columns by which the user's preferences chose.
    """

    records: Records
    frame: pl.DataFrame
    clusters: pl.Series
    rows: dict[str, pl.Series]
    bases: set[str]

    @classmethod
    def of(cls, outcome: Outcome, prefer: Prefer) -> Self:
        records, labels = outcome.records, outcome.clusters
        if labels is None:
            labels = numbered(components(records.size, *outcome.links[outcome.chosen].pairs), records.by_id)
        clusters = pl.Series("cluster", by_row(records, labels))
        frame = records.table(0).frame if records.one_table else concatenated([records.aligned(0), records.aligned(1)])
        choices = preferences(prefer, frame if records.one_table else beside(frame, _sides(records).to_frame()))
        known_sources = None if outcome.partner_limit.source is None else as_text(frame[outcome.partner_limit.source])
        if known_sources is not None and known_sources.n_unique() > MOST_SOURCES:
            known_sources = None

        def survivors(column: pl.Series) -> pl.Series:
            own = [one for one in choices if one.column in (None, column.name)]
            is_real = _is_real(column, records)
            merits = [is_real, column.is_not_null(), *(one.merit for one in own if one.merit is not None)]
            sources = next((one.sources for one in own if one.sources is not None), known_sources)
            if sources is not None and sources.name != column.name:
                merits.append(_credence(column, is_real, sources, clusters))
            return best_rows(column, clusters, merits)

        rows = {column.name: survivors(column) for column in frame}
        return cls(records, frame, clusters, rows, {one.basis for one in choices if one.basis})

    def entities(self) -> pd.DataFrame:
        """Return each cluster's number and surviving values. With two tables, the records' ids are listed too."""
        members = self.clusters.to_frame()
        if not self.records.one_table:
            ids = [as_text(table.ids).to_frame(f"{table.name}_ids") for table in self.records.tables]
            members = members.hstack(pl.concat(ids, how="diagonal"))
        listed = members.group_by("cluster").agg(pl.all().drop_nulls().str.join("|").replace("", None)).sort("cluster")
        return to_pandas(beside(listed, pl.DataFrame([one.gather(self.rows[one.name]) for one in self.frame])))

    def lineage(self) -> pd.DataFrame:
        """Return a row for each surviving value, with the id of the record that gave it."""
        tables = self.records.tables
        origins = (
            concatenated([table.ids.to_frame("id") for table in tables]) if tables[1:] else tables[0].ids.to_frame("id")
        )
        if not self.records.one_table:
            origins.insert_column(0, _sides(self.records))

        def of_column(column: pl.Series, rows: pl.Series) -> pl.DataFrame:
            cells = self.clusters.to_frame().with_columns(column=pl.lit(column.name), value=as_text(column))
            return cells.hstack(origins)[rows].drop_nulls("value")

        parts = [of_column(self.frame[name], rows) for name, rows in self.rows.items()]
        return to_pandas(pl.concat(parts).sort("cluster", maintain_order=True))


def _sides(records: Records) -> pl.Series:
    return pl.concat(pl.repeat(table.name, len(table), eager=True) for table in records.tables).alias("table")


def _is_real(column: pl.Series, records: Records) -> pl.Series:
    """Say which cells are neither blank nor placeholders."""
    profile, text = records.profile, as_text(column)
    stats = (profile.column_stats | profile.aside).get(column.name)
    words, fillers = normalise(text), profile.fillers | (stats.placeholders if stats else frozenset())
    is_filler = text.is_in(list(stats.blanked if stats else ())) | words.is_in(list(fillers))
    is_filler |= words.str.contains(CUSTOMARY) | words.str.replace_all(" ", "").str.contains(CUSTOMARY)  # however rare
    return (~is_filler).fill_null(False)


def _credence(column: pl.Series, is_real: pl.Series, sources: pl.Series, clusters: pl.Series) -> pl.Series:
    """Return how likely each value is to be true, given how often its source agrees with the others."""
    if (count := sources.n_unique()) > MOST_SOURCES:
        raise InputError(f"the column {sources.name!r} has {count:,} values, too many to be sources; name another")
    rows = np.flatnonzero(is_real.to_numpy())
    rows = rows[clusters.gather(rows).is_duplicated().to_numpy()]
    claims = (one.gather(rows).rank("dense").fill_null(0) for one in (clusters, sources, normalise(as_text(column))))
    credence = np.zeros(len(column))
    credence[rows] = weigh_claims(*(one.to_numpy().astype(np.int64) for one in claims))
    return pl.Series(credence.round(2))  # between sources that are about as good, the values themselves decide
