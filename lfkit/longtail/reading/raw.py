"""From a folder of tables as found to rows under the knowledge base's properties."""

import os
from pathlib import Path
from typing import TypeGuard

import polars as pl

from lfkit.errors import InputError
from lfkit.longtail.columns import LABEL, POPULARITY, TABLE
from lfkit.longtail.reading.cells import once_each
from lfkit.longtail.reading.labels import label_keys
from lfkit.schema.pairing import pair_columns
from lfkit.tables.frames import as_text
from lfkit.tables.parquet import parquet_parts, scan_file
from lfkit.tables.rdf import read_knowledge
from lfkit.tables.reading import FilePath, Source, read_path, read_verbatim
from lfkit.tables.table import find_column, require_column

FEWEST_INSTANCES, MOST_INSTANCES = 5, 300


def holds_raw_tables(source: Source) -> TypeGuard[FilePath]:
    """Say that this is a folder with a file for each table, and not the Parquet parts of one table of rows."""
    if not isinstance(source, str | os.PathLike) or not (folder := Path(source).expanduser()).is_dir():
        return False
    if not (parts := read_path(folder, parquet_parts)):
        return True
    header = read_path(next(iter(parts)), lambda file: scan_file(file).head(0).collect())
    is_mapped = all(find_column(header, role) for role in (LABEL, TABLE))
    is_partitioned = not any(folder.samefile(file.parent) for file in parts)
    return not (is_mapped or (is_partitioned and find_column(header, LABEL)))


def map_tables(folder: str | os.PathLike[str], kb: Source) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Find each table's label column, and pair its other columns with the knowledge base's properties.

    Returns
    -------
    rows
        ``id``, ``table``, ``label`` and the properties found. The id ``peaks:3`` is the third row under the header
        of ``peaks.csv``. Rows without a label, and columns without a property, are left out.
    columns
        ``table``, ``column`` and ``property``.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "peaks.csv").write_text("Rank,Peak\\n1,Everest\\n2,K2\\n")
    ...     map_tables(folder, pl.DataFrame({"label": ["K2"]}))[0].rows()
    [('peaks:1', 'peaks', 'Everest'), ('peaks:2', 'peaks', 'K2')]
    """
    paths = sorted(path for path in Path(folder).expanduser().glob("[!.]*") if path.is_file())
    if not paths:
        raise InputError(f"the folder {os.fspath(folder)!r} has no files; put a file in it for each table")
    known = read_knowledge(kb)
    label = require_column(known, LABEL, table="kb")
    keys = once_each(label_keys, as_text(known[label]))
    known = known.drop(name for role in ("id", LABEL, POPULARITY) if (name := find_column(known, role)))
    stems, frames, columns = [path.stem for path in paths], [], []
    for path in paths:
        name = path.stem if stems.count(path.stem) == 1 else path.name
        table = pl.DataFrame([as_text(one).str.strip_chars().replace("", None) for one in read_verbatim(path)[1]])
        mapping = _mapping(table, known, keys) if table.height else {}
        columns += [(name, *pair) for pair in mapping.items()]
        ids = pl.format("{}:{}", pl.lit(name), pl.int_range(1, pl.len() + 1)).alias("id")
        mapped = {own: table[column] for column, own in mapping.items()}
        frames += [pl.DataFrame(mapped).select(ids, pl.lit(name).alias(TABLE), pl.all())] if mapping else []
    rows = pl.concat([pl.DataFrame(schema=dict.fromkeys(["id", TABLE, LABEL], pl.String)), *frames], how="diagonal")
    schema = dict.fromkeys([TABLE, "column", "property"], pl.String)
    return rows.drop_nulls(LABEL), pl.DataFrame(columns, schema, orient="row")


def _mapping(table: pl.DataFrame, known: pl.DataFrame, keys: pl.Series) -> dict[str, str]:
    own = {column.name: label_keys(column) for column in table}
    listed = keys.filter(keys.is_in(pl.concat(own.values()).implode())).implode()

    def fitness(name: str) -> float:
        """Labels are distinct words, and the knowledge base has many of them."""
        distinct = own[name].filter(own[name].str.contains(r"\p{L}{2}|\p{L}\d")).unique()
        return len(distinct) + 5 * float(distinct.is_in(listed).sum())

    label = max(own, key=fitness)
    if not fitness(label):
        return {}
    # The table's own instances have the very values that its columns hold.
    instances = known.filter(keys.is_in(own[label].implode())) if known.width else known
    instances = (instances if instances.height >= FEWEST_INSTANCES else known).head(MOST_INSTANCES)
    others = table.drop(label)
    named = {column: name for name in known.columns if (column := find_column(others, name))}
    # A column that two properties fit equally may be clear once another column has taken one of them.
    while len(named) < min(others.width, instances.width) and instances.height:
        if not (paired := pair_columns(others.drop(named), instances.drop(named.values()))):
            break
        named |= paired
    return {label: LABEL} | named
