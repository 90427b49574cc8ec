"""What a whole web table shows about its rows: their units, the values that it implies, and its topic.

An anchor is a row with the only instance of its label: a likely match, known before any matching.
"""

from functools import partial
from itertools import chain

import numpy as np
import polars as pl
from scipy import sparse

from lfkit.arrays import Floats, Ints
from lfkit.longtail.columns import IMPLIED, IS_KNOWN, KEY, KEYS, OWN, PHI, ROW, TABLE
from lfkit.longtail.reading import cells
from lfkit.similarity.hashing import fingerprints
from lfkit.tables.kinds import Kind

FEWEST_ANCHORS = 3
IMPLYING_SHARE = 0.8
_INSTANCE, _IS_SOLE, _CELL = f"{OWN}instance", f"{OWN}is sole", f"{OWN}cell"
_FACTORS = np.array(sorted({factor**power for factor in cells.UNITS.values() for power in (1, -1)}))
_AXES = 4093


def find_instances(rows: pl.DataFrame, instances: pl.DataFrame) -> pl.DataFrame:
    """Return the rows whose key is an instance's, each with the values of one such instance."""
    instances = instances.with_columns(pl.col(KEY).is_unique().alias(_IS_SOLE)).unique(KEY, keep="first")
    return rows.join(instances.rename({ROW: _INSTANCE}), KEY, maintain_order="left").drop(KEY)


def with_table_facts(web: pl.DataFrame, found: pl.DataFrame, kinds: dict[str, Kind]) -> pl.DataFrame:
    """Clean whole tables, given what `find_instances` found for their rows."""
    places = web.select(ROW).with_row_index(_CELL)
    anchors = found.filter(_IS_SOLE).join(places, ROW, maintain_order="left")
    distinct = anchors.unique([TABLE, _INSTANCE], maintain_order=True)
    factors = partial(_factors, web[TABLE], anchors)
    cleaned = (cells.cleaned_and_written(web[name], kind, partial(factors, name)) for name, kind in kinds.items())
    return web.with_columns(
        *chain.from_iterable(cleaned),
        *(_implied(web[TABLE], distinct, name) for name in kinds),
        pl.col(ROW).is_in(found[ROW].implode()).alias(IS_KNOWN),
        *pl.DataFrame(_phi_vectors(web).view(np.int64), PHI, orient="row"),
    )


def _factors(tables: pl.Series, anchors: pl.DataFrame, name: str, values: pl.DataFrame) -> pl.Series:
    """Rescale a table whose anchors show that it counts in another unit. Values that name one go together."""
    group = pl.when(pl.col("unit").is_null()).then(tables.gather(values["cell"])).otherwise(pl.lit(""))
    values = values.with_columns(group=group)
    known = anchors.select(cell=_CELL, wanted=anchors[name].str.extract(r"^([^|]*)").cast(pl.Float64))
    ratio = (pl.col("wanted") / (pl.col("number") * pl.col("unit").fill_null(1))).log()
    usual = ((ratio - ratio.median()).abs() < 0.1).sum()
    paired = values.join(known, "cell").filter(ratio.is_finite())
    groups = paired.group_by("group").agg(ratio=ratio.median(), n=pl.len(), usual=usual)
    groups = groups.filter(pl.col("usual") >= FEWEST_ANCHORS, 2 * pl.col("usual") > pl.col("n"))
    gaps = np.abs(groups["ratio"].to_numpy()[:, None] - np.log(_FACTORS))
    factors = groups.select("group", factor=np.where(gaps.min(axis=1) < 0.05, _FACTORS[gaps.argmin(axis=1)], 1))
    return values.join(factors, "group", how="left", maintain_order="left")["factor"].fill_null(1)


def _implied(tables: pl.Series, anchors: pl.DataFrame, name: str) -> pl.Series:
    """Return for each row the values that most of its table's anchors have in the knowledge base."""
    sizes = anchors.select(TABLE, size=pl.len().over(TABLE)).with_row_index("cell")
    held = sizes.join(cells.split(anchors[name]), "cell")
    counts = held.group_by(TABLE, "value").agg(pl.len(), pl.col("size").first())
    common = counts.filter(pl.col("len") >= FEWEST_ANCHORS, pl.col("len") >= IMPLYING_SHARE * pl.col("size"))
    implied = common.group_by(TABLE).agg(pl.col("value").sort().str.join(cells.SEPARATOR))
    return tables.to_frame().join(implied, TABLE, how="left", maintain_order="left")["value"].alias(IMPLIED + name)


def _phi_vectors(web: pl.DataFrame) -> Ints:
    """Return for each row its table's mean of its labels' vectors of phi correlations among these tables, as bytes.

    The vectors have an entry for every label, so they are randomly projected, which keeps their cosines.
    """
    tables = web[TABLE].rank("dense").to_numpy().astype(np.int64) - 1
    named = web[KEYS].is_not_null().to_numpy()
    labels, codes = np.unique(fingerprints(web[KEYS])[named], return_inverse=True)
    shape = len(labels), tables.max(initial=-1) + 1
    matrix = sparse.csr_array((np.ones(len(codes), np.float32), (codes, tables[named])), shape=shape).sign()
    share = (matrix.sum(axis=1) / max(shape[1], 1)).astype(np.float32)[:, None]
    scale = (share < 1) / np.sqrt(np.maximum(share * (1 - share), 1e-9))
    axes = scale * _axes(labels)
    by_table = matrix.T @ axes - share.T @ axes
    vectors = matrix.T @ (scale * (matrix @ by_table - share * by_table.sum(axis=0)))
    vectors *= 127 / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)
    return np.ascontiguousarray(vectors.round().astype(np.int8)[tables])


def _axes(labels: Ints) -> Floats:
    """Return a random direction for each fingerprint, which is the same in every piece."""
    normal = np.random.default_rng(0).standard_normal((2, _AXES, 8 * len(PHI)), np.float32)
    return np.asarray(normal[0, labels % _AXES] * normal[1, labels // _AXES % _AXES])
