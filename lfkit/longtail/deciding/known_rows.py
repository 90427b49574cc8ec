"""Rows whose entity is known, as labelled pairs for the two steps."""

import polars as pl

from lfkit.errors import InputError
from lfkit.matching.pool import CandidatePool
from lfkit.tables.frames import as_text
from lfkit.tables.reading import Source, read_frame
from lfkit.tables.table import require_column

COLUMNS = ("id", "cluster", "kb_id")


def read_known(source: Source, name: str) -> pl.DataFrame:
    """Read ``id``, ``cluster`` and ``kb_id`` as text. A row without a cluster says nothing."""
    frame = read_frame(source)
    columns = {column: as_text(frame[require_column(frame, column, table=name)]) for column in COLUMNS}
    return pl.DataFrame(columns).drop_nulls(["id", "cluster"])


class KnownRows:
    """The user's labels. A blank ``kb_id`` says that the entity is new."""

    def __init__(self, labels: Source | None) -> None:
        blank = pl.DataFrame(schema=dict.fromkeys(COLUMNS, pl.String))
        self.rows = blank if labels is None else read_known(labels, "labels").unique().sort("id")
        for key, value in [("id", "cluster"), ("cluster", "kb_id")]:
            for twice in self.rows.filter(pl.col(value).n_unique().over(key) > 1)[key]:
                raise InputError(f"the labels give the {key} {twice!r} more than one {value}; keep one")

    def row_pairs(self, pool: CandidatePool) -> pl.DataFrame | None:
        """Chain each cluster's rows together, and keep candidates of two clusters apart."""
        if self.rows.is_empty():
            return None
        chain = self.rows.select(left_id="id", right_id=pl.col("id").first().over("cluster"))
        pairs = pl.concat([chain, _candidates(pool, self.rows["id"])])
        for side in ("left", "right"):
            pairs = pairs.join(self.rows.select(pl.col("id", "cluster").name.prefix(f"{side}_")), f"{side}_id")
        return pairs.with_columns(label=(pl.col("left_cluster") == pl.col("right_cluster")).cast(pl.Int8))

    def links(self, pool: CandidatePool, row_ids: pl.Series, entity_of_row: pl.Series) -> pl.DataFrame | None:
        """Link each known row's entity to its instance, and to no other candidate."""
        if self.rows.is_empty():
            return None
        rows = pl.DataFrame({"id": as_text(row_ids), "left_id": entity_of_row})
        known = self.rows.join(rows, "id").select("left_id", "kb_id").unique()
        pairs = pl.concat([known.select("left_id", right_id="kb_id").drop_nulls(), _candidates(pool, known["left_id"])])
        return pairs.join(known, "left_id").with_columns(
            label=pl.col("right_id").eq_missing(pl.col("kb_id")).cast(pl.Int8)
        )


def _candidates(pool: CandidatePool, ids: pl.Series) -> pl.DataFrame:
    first, second = pool.touching(pool.records.require(0, ids))
    return pl.DataFrame({"left_id": pool.records.ids.gather(first), "right_id": pool.records.ids.gather(second)})
