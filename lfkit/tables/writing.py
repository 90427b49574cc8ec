"""Outputs that are written whole or not at all."""

import importlib
import io
import os
import platform
import shutil
import tempfile
import uuid
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from lfkit.errors import InputError
from lfkit.tables.addresses import is_address, shown
from lfkit.tables.formulas import escape_formulas
from lfkit.tables.frames import as_text, column_of
from lfkit.tables.parquet import PARQUET
from lfkit.tables.reading import CODECS, JSON_LINES, WORKBOOKS, FilePath, as_polars, cause, format_of, is_file
from lfkit.tables.workbooks import write_workbook

if TYPE_CHECKING:
    import pandas as pd

_moving_later = ContextVar[ExitStack | None]("moving_later", default=None)
_transactions = ContextVar[tuple[ExitStack, dict[object, Any]] | None]("transactions", default=None)
_may_replace = ContextVar("may_replace", default=False)
_DATABASES = (".sqlite", ".sqlite3", ".db", ".duckdb")
_UNWRITTEN = (
    *(".feather", ".arrow", ".ipc", ".orc", ".avro", ".pkl", ".pickle", ".h5", ".hdf5", ".npy", ".npz", ".dta", ".sav"),
    *(".rds", ".dbf", ".mdb", ".accdb", ".sql", ".xml", ".yaml", ".yml", ".pdf", ".docx", ".numbers", ".7z", ".tar"),
)


def write_frame(frame: "pd.DataFrame | pl.DataFrame", path: FilePath, *, types: pl.DataFrame | None = None) -> None:
    """Write a frame in the format that the suffix names, or else as CSV.

    Parameters
    ----------
    frame : pandas or polars frame
    path : path
        Ends in .csv, .tsv, .jsonl, .json, .parquet or .xlsx, and perhaps .gz, .bz2, .xz, .zst or .zip after that.
        Or a database's URL with a table, such as ``sqlite:///crm.db#clusters``.
    types : polars frame, optional
        For text that was read from a workbook, the types that its cells get back in another.

    Examples
    --------
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_frame(pl.DataFrame({"note": ["=cmd()", "-5"]}), Path(folder, "notes.csv"))
    ...     Path(folder, "notes.csv").read_text().split()
    ['note', "'=cmd()", '-5']
    """
    if is_address(path):
        _write_table(as_polars(frame), path)
        return
    path = Path(path)
    _check_format(path)
    data = _pack(_encode(as_polars(frame), format_of(path), types), path)
    with replacing(path) as draft:
        draft.write_bytes(data)


def write_tables(tables: "Mapping[Any, pd.DataFrame | pl.DataFrame]", *, replace: bool = False) -> None:
    """Write frames to files or databases, all or none. Each database gets its tables in one transaction.

    Parameters
    ----------
    tables
        Paths, or addresses such as ``sqlite:///crm.db#clusters``, mapped to frames.
    replace
        Whether a table that is in a database already may be replaced. A file always may.

    Examples
    --------
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_tables({f"sqlite:///{folder}/crm.db#clusters": pl.DataFrame({"id": [7]})})
    ...     as_polars(f"sqlite:///{folder}/crm.db#select id + 1 from clusters").item()
    8
    """
    with replacing_tables(replace), together():
        check_outputs(tables, [])
        for place, frame in tables.items():
            write_frame(frame, place)


@contextmanager
def replacing_tables(allowed: bool = True) -> Iterator[None]:
    """Let the block replace tables that are in a database already."""
    before = _may_replace.set(allowed)
    try:
        yield
    finally:
        _may_replace.reset(before)


def csv_bytes(frame: "pd.DataFrame | pl.DataFrame") -> bytes:
    """Return what `write_frame` would put in a CSV file."""
    return _encode(as_polars(frame), format_of(Path("result.csv")))


def write_verbatim(header: list[str], frame: pl.DataFrame, path: FilePath) -> None:
    """Write text that `read_verbatim` took from a delimited file to another, adding no apostrophes."""
    data = _pack(verbatim_csv(header, frame, _separator(format_of(Path(path)))), Path(path))
    with replacing(path) as draft:
        draft.write_bytes(data)


def verbatim_csv(header: list[str], frame: pl.DataFrame, separator: str = ",") -> bytes:
    """The bytes that `write_verbatim` writes."""
    grid = pl.concat([pl.DataFrame([header], frame.schema, orient="row"), frame]).select(pl.all().replace("", None))
    return grid.write_csv(separator=separator, include_header=False).encode()


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a path to write a file or folder at, which takes the place of ``path`` only if the block succeeds.

    A folder replaces only an empty folder. A device or pipe, such as /dev/stdout, is written directly.

    Examples
    --------
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with replacing(Path(folder, "page.html")) as draft:
    ...         _ = draft.write_text("<p>done")
    ...     Path(folder, "page.html").read_text()
    '<p>done'
    """
    with failing_clearly(path), ExitStack() as moving:
        draft = Path(path) if _is_stream(path) else moving.enter_context(_draft_of(path))
        yield draft
        if draft.is_file():
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        if (later := _moving_later.get()) is not None:
            later.enter_context(moving.pop_all())


@contextmanager
def together() -> Iterator[None]:
    """Put the outputs written in the block in their places only at its end, so that new ones never stand beside old.

    Examples
    --------
    >>> with tempfile.TemporaryDirectory() as folder, together():
    ...     write_frame(pl.DataFrame({"id": [1]}), Path(folder, "a.csv"))
    ...     Path(folder, "a.csv").exists()
    False
    """
    # The databases come first, since a commit fails more often than a move.
    with ExitStack() as moving, ExitStack() as committing:
        moving.callback(_moving_later.reset, _moving_later.set(moving))
        moving.callback(_transactions.reset, _transactions.set((committing, {})))
        yield


def check_outputs(outputs: Iterable[FilePath | None], inputs: Iterable[object], log: FilePath | None = None) -> None:
    """Refuse, before any work, an output that is also an input or another output, or can't be written.

    Entries that are no paths, such as None and frames, are skipped. The ``log`` of answers has a format of its own.

    Examples
    --------
    >>> check_outputs(["a.csv"], ["./a.csv"])
    Traceback (most recent call last):
    lfkit.errors.InputError: The output 'a.csv' is also an input. Choose another path.
    """
    taken = {one: "an input" for path in inputs if isinstance(path, str | os.PathLike) for one in _read_by(path)}
    for at, path in enumerate([log, *outputs]):
        if path is None or (is_file(path) and _is_stream(path)):
            continue
        if role := taken.get(_identity(path)):
            raise InputError(f"The output {shown(path)!r} is also {role}. Choose another path.")
        taken[_identity(path)] = "another output" if at else "the log of answers"
        if at and is_address(path):
            from lfkit.tables.databases import Place, check_table

            check_table(Place.of(path), replace=_may_replace.get())
            continue
        if at:
            _check_format(Path(path))
        target = _resolve(path)
        if format_of(target) in PARQUET and any(taken.get(_identity(one)) == "an input" for one in target.parents):
            raise InputError(f"The output {os.fspath(path)!r} would become part of an input folder. Put it elsewhere.")
        if target.is_dir():
            raise InputError(f"The output {os.fspath(path)!r} is a folder. Name a file.")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"The output {os.fspath(path)!r} is read-only. Choose another path.")
        with failing_clearly(path):
            tempfile.TemporaryFile(dir=target.parent).close()


def _write_table(frame: pl.DataFrame, address: str) -> None:
    from lfkit.tables.databases import Place, transaction, write_table

    place = Place.of(address)
    with ExitStack() as alone:
        committing, connections = _transactions.get() or (alone, {})
        if place.url not in connections:
            connections[place.url] = committing.enter_context(transaction(place))
        write_table(connections[place.url], place, frame, replace=_may_replace.get())


@contextmanager
def _draft_of(path: FilePath) -> Iterator[Path]:
    target = _resolve(path)
    folder = target.with_name(f".lfkit-{uuid.uuid4().hex[:12]}")
    with failing_clearly(path), ExitStack() as tidying:
        # On Windows, a file that is moved out of a private folder stays private (cpython#118486).
        folder.mkdir(0o777 if platform.system() == "Windows" else 0o700)
        tidying.callback(shutil.rmtree, folder, ignore_errors=True)
        draft = folder / target.name
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def failing_clearly(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {shown(path)!r}: {cause(error)}.") from error


def _resolve(path: FilePath) -> Path:
    return Path(path).expanduser().resolve()


def _is_stream(path: FilePath) -> bool:
    return Path(path).is_char_device() or Path(path).is_fifo()


def _read_by(path: FilePath) -> list[object]:
    if not is_address(path):
        return [_identity(path)]
    from lfkit.tables.databases import Place

    return [one.identity for one in Place.of(path).tables_read]


def _identity(path: FilePath) -> object:
    """Equal for two spellings of one file, and for links to it."""
    if is_address(path):
        from lfkit.tables.databases import Place

        return Place.of(path).identity
    target = _resolve(path)
    return (target.stat().st_dev, target.stat().st_ino) if target.exists() else target


def _check_format(path: Path) -> None:
    if format_of(path) in WORKBOOKS and format_of(path) != ".xlsx":
        raise InputError(f"Cannot write {str(path)!r}: workbooks are written as .xlsx only. Use that suffix.")
    if format_of(path) in _DATABASES:
        address = f"{'duckdb' if format_of(path) == '.duckdb' else 'sqlite'}:///{path}#result"
        raise InputError(f"Cannot write {str(path)!r} as a file. For a table in a database, give {address!r}.")
    if format_of(path) in _UNWRITTEN:
        raise InputError(f"Cannot write {str(path)!r}: use .csv, .tsv, .jsonl, .json, .parquet or .xlsx.")


def _encode(frame: pl.DataFrame, suffix: str, types: pl.DataFrame | None = None) -> bytes:
    buffer = io.BytesIO()
    if suffix in PARQUET:
        frame.write_parquet(buffer)
    elif suffix in JSON_LINES:
        _without_bytes(frame).write_ndjson(buffer)
    elif suffix == ".json":
        _without_bytes(frame).write_json(buffer)
    elif suffix == ".xlsx":
        write_workbook(_flat(frame), buffer, types)
    else:
        escape_formulas(_flat(frame)).write_csv(buffer, separator=_separator(suffix))
    return buffer.getvalue()


def _separator(suffix: str) -> str:
    return "\t" if suffix in (".tsv", ".tab") else ","


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Numbers and text only."""
    return frame.with_columns(as_text(column) for column in frame if not column.dtype.is_numeric()).fill_nan(None)


def _without_bytes(frame: pl.DataFrame) -> pl.DataFrame:
    """JSON has no type for bytes, at any depth, so they become text as in CSV."""
    return frame.with_columns(column_of(one.to_list()).alias(one.name) for one in frame if "Binary" in str(one.dtype))


def _pack(data: bytes, path: Path) -> bytes:
    suffix = path.suffix.lower()
    if suffix in CODECS:
        return bytes(importlib.import_module(CODECS[suffix]).compress(data))
    if suffix == ".zst":
        import pyarrow as pa

        return bytes(pa.compress(data, "zstd"))
    if suffix == ".zip":
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(path.stem, data)
        return buffer.getvalue()
    return data
