"""Parquet files, and the folders of them that pyarrow, Dask, Spark and Delta Lake write."""

import json
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import polars as pl

from lfkit.errors import InputError
from lfkit.tables.frames import from_arrow, is_foreign

PARQUET = (".parquet", ".pq")
UNNAMED_INDEX = r"^__(?:index_level_\d+|null_dask_index)__$"  # how pandas and Dask store their row labels
_DELTA_LOG = "_delta_log"

Keys = dict[str, str | None]
Parts = dict[Path, Keys]  # each file, with the values that all its rows have in the partition columns


def parquet_parts(path: Path) -> Parts:
    """The files that hold the rows of the table at this path, or none if it is no Parquet table."""
    if not path.is_dir():
        return {path: {}} if path.is_file() and path.suffix.lower() in PARQUET else {}
    root = path.resolve()
    while "=" in root.name and not (root / _DELTA_LOG).exists():  # one partition of a Delta table
        root = root.parent
    if logged := _delta_actions(root):
        return {file: keys for file, keys in _live_parts(root, logged).items() if file.is_relative_to(path.resolve())}
    for log in path.glob(f"*/**/{_DELTA_LOG}"):
        raise InputError(f"the folder holds the Delta table {log.parent.name!r}. Give the path of that table.")
    files = sorted((file for file in path.rglob("*") if _is_part(file, path)), key=lambda file: (len(str(file)), file))
    return {file: _keys(file.relative_to(path)) for file in files}


def scan_parts(parts: Parts) -> pl.LazyFrame:
    """The rows of all the parts. A partition column holds whole numbers only if that changes no spelling, as of 007."""
    keys = pl.DataFrame(list(parts.values()), infer_schema_length=None).cast(pl.String)
    numbers = (column.cast(pl.Int64, strict=False) for column in keys)
    keys = keys.with_columns(column for column in numbers if column.cast(pl.String).equals(keys[column.name]))
    scans = []
    for at, file in enumerate(parts):
        scan = scan_file(file)
        stored = scan.collect_schema()
        scans.append(
            scan.with_columns(pl.lit(one[at], one.dtype).alias(one.name) for one in keys if one.name not in stored)
        )
    return pl.concat(scans, how="diagonal_relaxed").drop(pl.selectors.matches(UNNAMED_INDEX))


def scan_file(file: Path | BinaryIO) -> pl.LazyFrame:
    """Every column of one file."""
    import pyarrow.parquet as pq

    if any(map(is_foreign, pq.read_schema(file).types)):
        table = pq.read_table(file, partitioning=None)
        return pl.LazyFrame({name: from_arrow(table[name]) for name in table.column_names})
    if not isinstance(file, Path):
        file.seek(0)
    return pl.scan_parquet(file, glob=False, hive_partitioning=False)


def _is_part(file: Path, folder: Path) -> bool:
    """Names that start with a dot or an underscore are a writer's own, such as ``_temporary``. Hive adds no suffix."""
    names = file.relative_to(folder).parts
    if any(name[0] == "." or (name[0] == "_" and "=" not in name) for name in names) or not file.is_file():
        return False
    if file.suffix:
        return file.suffix.lower() in PARQUET
    with file.open("rb") as start:
        return start.read(4) == b"PAR1"


def _keys(file: Path) -> Keys:
    pairs = (map(unquote, name.split("=", 1)) for name in file.parent.parts if "=" in name)
    return {name: None if value == "__HIVE_DEFAULT_PARTITION__" else value for name, value in pairs}


def _delta_actions(folder: Path) -> list[dict[str, dict[str, Any]]]:
    """What a Delta table's log says was added and removed, in order."""
    commits = sorted((folder / _DELTA_LOG).glob("[0-9]" * 20 + ".json"))
    actions = [json.loads(line) for commit in commits for line in commit.read_bytes().splitlines() if line.strip()]
    is_whole = [int(commit.stem) for commit in commits] == list(range(len(commits)))
    if not is_whole or any(action.get("protocol", {}).get("minReaderVersion", 1) > 1 for action in actions):
        raise InputError(
            "it is a Delta table whose files alone don't show which rows were deleted. "
            "Read it with polars.read_delta, and pass that frame or save it as Parquet."
        )
    return [action for action in actions if action.keys() & {"add", "remove"}]


def _live_parts(folder: Path, actions: list[dict[str, dict[str, Any]]]) -> Parts:
    parts: Parts = {}
    for action in actions:
        if "add" in action:
            parts[folder / unquote(action["add"]["path"])] = action["add"].get("partitionValues") or {}
        else:
            parts.pop(folder / unquote(action["remove"]["path"]), None)
    return parts
