"""One entity for each cluster of rows, as a table and as RDF."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from urllib.parse import quote

import numpy as np
import polars as pl

from lfkit.arrays import Ints
from lfkit.errors import InputError
from lfkit.longtail.columns import ID, IMPLIED, KEYS, LABEL, OWN, ROW, WRITTEN
from lfkit.longtail.reading.cells import SEPARATOR, split
from lfkit.longtail.reading.corpus import Corpus
from lfkit.longtail.reading.keys import arranged
from lfkit.longtail.shards import Side, starts_of
from lfkit.matching.results.fusion import best_rows, fuse
from lfkit.similarity.text import normalise
from lfkit.tables.frames import as_text
from lfkit.tables.kinds import Kind
from lfkit.tables.rdf import FORMATS, require_rdflib
from lfkit.tables.table import Table
from lfkit.tables.writing import replacing

MOST_LABELS = 4
NAMESPACE = "urn:lfkit:"


def as_side(rows: Side, clusters: Ints) -> Side:
    """Return the fused entities, in the order of their clusters. ``clusters`` follows the rows through their pieces."""
    shards = rows.shards
    members = shards.map(_members, shards.of(np.split(clusters, starts_of([rows])[0][1:-1])))
    starts = np.linspace(0, clusters.max(initial=0) + 1, len(shards) + 1).astype(np.int64)
    return Side("entities", "id", arranged(members.to(ROW, starts).map(_fused)))


def _members(rows: pl.DataFrame, clusters: Ints) -> pl.DataFrame:
    values = [name for name in rows.columns if not name.startswith(OWN) or name.startswith(IMPLIED)]
    return rows.select(*values, KEYS, as_text(rows[ID]), pl.Series(ROW, clusters, pl.Int64))


def _fused(rows: pl.DataFrame) -> pl.DataFrame:
    """An entity goes by its rows' commonest labels, and by the lowest of their ids."""
    keys, clusters = split(rows[KEYS]), rows[ROW]
    counts = keys.group_by("value", clusters.gather(keys["cell"])).len().sort("len", "value", descending=True)
    labels = counts.group_by(ROW).agg(pl.col("value").head(MOST_LABELS).str.join(SEPARATOR).alias(KEYS))
    own = rows.group_by(ROW).agg(pl.col(ID).min()).join(labels, ROW, how="left").sort(ROW)
    return fuse(rows.drop(own.columns), clusters).hstack(own)


def with_unreadable(rows: Table, own: pl.DataFrame, clusters: pl.Series) -> Table:
    """Put back the dates and amounts that could not be read, except where they would outvote one that could."""
    columns = []
    for column in (column for column in rows.frame if WRITTEN + column.name in own.columns):
        is_read = pl.col(column.name).is_not_null()
        written = pl.when(is_read | ~is_read.any().over(clusters)).then(own[WRITTEN + column.name])
        columns.append(written.fill_null(column).alias(column.name))
    return replace(rows, frame=rows.frame.with_columns(columns))


def facts(corpus: Corpus, table: Table, clusters: pl.Series) -> pl.DataFrame:
    """Return ``cluster``, ``property``, the fused ``value`` and the ids of the ``rows`` that state it."""
    found = []
    for name in corpus.stated:
        column = table.frame[name]
        fused = column.gather(best_rows(column, clusters)).gather(clusters)
        spell = pl.Series.clone if corpus.kinds.get(name) in (Kind.NUMBER, Kind.DATE) else normalise
        stated = pl.DataFrame({"cluster": clusters, "value": fused, "rows": as_text(table.ids)})
        support = stated.filter(spell(column) == spell(fused)).group_by("cluster", "value")
        found.append(support.agg(pl.col("rows").sort().str.join(SEPARATOR)).with_columns(property=pl.lit(name)))
    return pl.concat(found).sort("cluster", maintain_order=True).select("cluster", "property", "value", "rows")


def check_rdf_output(path: str | os.PathLike[str]) -> None:
    """Refuse, before any work, what `write_rdf` could not write."""
    require_rdflib()
    if Path(path).suffix.lower() not in FORMATS:
        raise InputError(f"RDF is written as N-Triples or Turtle; got {os.fspath(path)!r}. Name the file .nt or .ttl")


def write_rdf(stated: pl.DataFrame, kinds: dict[str, Kind], path: str | os.PathLike[str]) -> None:
    """Write `facts` as triples, with numbers and dates as typed literals."""
    check_rdf_output(path)
    from rdflib import RDFS, XSD, Graph, Literal, URIRef

    graph, precisions = Graph(), (XSD.gYear, XSD.gYearMonth, XSD.date)
    for cluster, name, cell, _ in stated.iter_rows():
        subject = URIRef(f"{NAMESPACE}entity:{cluster}")
        predicate = RDFS.label if name == LABEL else URIRef(f"{NAMESPACE}property:{quote(name, safe='')}")
        for value in cell.split(SEPARATOR):
            datatype = None
            if kinds.get(name) == Kind.NUMBER and re.fullmatch(r"-?[0-9]+(\.[0-9]+)?(e[+-]?[0-9]+)?", value):
                datatype = XSD.double if "e" in value else XSD.decimal
            elif kinds.get(name) == Kind.DATE and _is_date(value):
                datatype = precisions[value.count("-")]
            graph.add((subject, predicate, Literal(value, datatype=datatype, normalize=False)))
    text = graph.serialize(format=FORMATS[Path(path).suffix.lower()])
    with replacing(path) as draft:
        # rdflib writes N-Triples in the order of a hash.
        lines = sorted(text.split("\n")[:-1]) if Path(path).suffix.lower() == ".nt" else [text]
        draft.write_bytes("".join(f"{line}\n" for line in lines).encode())


def _is_date(value: str) -> bool:
    """Whether this is a year, month or day of the calendar, in ISO's form."""
    with suppress(ValueError):
        date.fromisoformat(f"{value}-01-01"[:10])
        return len(value) in (4, 7, 10)
    return False
