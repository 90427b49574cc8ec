"""Any file or frame as a polars frame."""

import importlib
import io
import os
import zipfile
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias, TypeGuard, TypeVar, Union, cast

import polars as pl

from lfkit.errors import InputError
from lfkit.parallel import refuse_lost_threads
from lfkit.tables.addresses import is_address, shown
from lfkit.tables.delimited import read_delimited, read_standard
from lfkit.tables.formulas import unescape_formulas
from lfkit.tables.frames import check_cells, check_width, distinct_names, from_arrow, from_pandas, tidy
from lfkit.tables.grid import with_header
from lfkit.tables.json_records import read_flat_json, read_json
from lfkit.tables.parquet import PARQUET, UNNAMED_INDEX, parquet_parts, scan_file, scan_parts
from lfkit.tables.workbooks import ERROR, read_workbook

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
FilePath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = Union[FilePath, "pd.DataFrame", pl.DataFrame]  # with |, pandas would have to be loaded

CODECS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
JSON_LINES = (".jsonl", ".ndjson")
JSON = (*JSON_LINES, ".json")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# What spreadsheets and databases save. With more, such as Big5, Western files are often taken for them.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman"),
    *(f"cp{page}" for page in range(1250, 1257)),
    *("cp874", "cp932", "euc-jp", "gb18030", "cp949"),
)


def read_frame(source: Source) -> pl.DataFrame:
    """Read a table, with blank cells as null and distinct column names.

    Parameters
    ----------
    source : path, database address, pandas or polars frame, Arrow table or DuckDB relation
        An address is a URL with a table or a query, such as ``sqlite:///crm.db#people``. A file's suffix gives its
        format: Parquet, Excel, JSON Lines, or else delimited text.

    Returns
    -------
    polars.DataFrame
        Text files and workbooks give strings as written. Frames and Parquet keep their types.

    Examples
    --------
    >>> read_frame(pl.DataFrame({"name": ["NA", " "]})).rows()
    [('NA',), (None,)]
    """
    if isinstance(source, Future):
        return cast(pl.DataFrame, source.result())
    if not is_file(source):
        return tidy(as_polars(source))
    return read_path(source, _read_file)


def read_ahead(sources: Sequence[Source]) -> list[Any]:
    """Start reading the files among these, and return what `read_frame` takes in their place.

    They are read on one core while the models' libraries load on another.
    """
    # Loaded first, or two threads might import it, NumPy or Arrow at once.
    import pandas  # noqa: F401

    refuse_lost_threads()
    reader = ThreadPoolExecutor(1)
    reads = [reader.submit(read_frame, one) if isinstance(one, str | os.PathLike) else one for one in sources]
    reader.shutdown(wait=False)
    return reads


def read_verbatim(source: Source) -> tuple[list[str], pl.DataFrame]:
    """Return the header as written, and the table with every row, column and cell as it is, under distinct names."""
    frame = read_path(source, _read_untidied) if is_file(source) else as_polars(source).clone()
    header = frame.columns
    if is_file(source) and not _has_names(Path(source)) and frame.height:
        header, frame = [name or "" for name in frame.row(0)], frame.slice(1)
    check_width(frame.width)
    frame.columns = distinct_names([name.strip() for name in header])
    check_cells(frame)
    return header, frame


def read_path(source: FilePath, read: Callable[[Path], T]) -> T:
    """Call ``read``, and turn whatever goes wrong into one line that names the file."""
    from lzma import LZMAError

    try:
        return read(Path(source).expanduser())
    except (
        OSError,
        EOFError,
        ValueError,
        LZMAError,
        zlib.error,
        zipfile.BadZipFile,
        pl.exceptions.PolarsError,
    ) as error:
        raise InputError(f"Cannot read {shown(source)!r}: {cause(error)}") from error


def as_polars(frame: object) -> pl.DataFrame:
    """Any frame, or a table in a database, as a polars frame with its values as they are."""
    if is_address(frame):
        from lfkit.tables.databases import read_table

        return read_table(frame)
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    import pandas as pd

    if isinstance(frame, pd.DataFrame):
        return from_pandas(frame)
    if not hasattr(frame, "__arrow_c_stream__") or isinstance(frame, pd.Series | pl.Series):
        raise InputError(f"A table must be a path, a pandas frame or a polars frame, not a {type(frame).__name__}.")
    import pyarrow as pa

    table = pa.table(frame)
    return pl.DataFrame(dict(zip(distinct_names(table.column_names), map(from_arrow, table.columns), strict=True)))


def is_file(source: object) -> TypeGuard[FilePath]:
    return isinstance(source, str | os.PathLike) and not is_address(source)


def format_of(path: Path) -> str:
    """The suffix that names a file's format, behind any compression: ``.csv`` for ``a.CSV.gz``."""
    return (path.with_suffix("") if path.suffix.lower() in (*CODECS, ".zst", ".zip") else path).suffix.lower()


def is_delimited(source: object) -> bool:
    """Whether this is the path of a CSV file or one of its relatives."""
    return is_file(source) and not (_has_names(Path(source)) or is_workbook(source))


def is_workbook(source: object) -> bool:
    """Whether this is the path of a spreadsheet."""
    return is_file(source) and format_of(Path(source)) in WORKBOOKS


def read_cell_types(source: Source) -> pl.DataFrame | None:
    """For a workbook, the type of each cell that `read_verbatim` gives as text."""
    if is_file(source) and is_workbook(source):
        return read_path(source, lambda path: read_workbook(unpack(path)).types.slice(1))
    return None


def cause(error: Exception) -> str:
    """What a library's error says, in one line."""
    return str(getattr(error, "strerror", None) or error).partition("\n")[0]


def _has_names(path: Path) -> bool:
    """Whether the format names its columns, so that no row is a header."""
    return format_of(path) in (*PARQUET, *JSON) or path.expanduser().is_dir()


def _read_file(path: Path) -> pl.DataFrame:
    frame = _read_untidied(path, verbatim=False)
    if _has_names(path):
        return tidy(frame.drop(pl.selectors.matches(UNNAMED_INDEX)))
    return unescape_formulas(with_header(frame)) if is_delimited(path) else with_header(frame)


def _read_untidied(path: Path, *, verbatim: bool = True) -> pl.DataFrame:
    if path.is_dir() and (parts := parquet_parts(path)):
        return scan_parts(parts).collect()
    suffix = format_of(path)
    with _open(path) as file:
        if suffix in PARQUET:
            return scan_file(file).collect()
        if suffix in WORKBOOKS:
            text, types = read_workbook(file.read())
            # Two cells that say #N/A don't agree.
            errors = {} if verbatim else {one.name: (one == ERROR).arg_true() for one in types}
            return text.with_columns(text[name].scatter(rows, None) for name, rows in errors.items())
        if suffix in JSON and (frame := read_flat_json(file)) is not None:
            return frame
        if suffix not in JSON and not verbatim and (frame := read_standard(file)) is not None:
            return frame
        file.seek(0)
        whole = _decode(file.read())
    return read_json(whole) if suffix in JSON else read_delimited(whole, verbatim=verbatim)


def _open(path: Path) -> BinaryIO:
    """Open a file, decompressed if its suffix says so, so that it can be read twice even if it is a pipe."""
    return path.open("rb") if path.is_file() and format_of(path) == path.suffix.lower() else io.BytesIO(unpack(path))


def unpack(path: Path) -> bytes:
    """The bytes of a file, decompressed if its suffix says so."""
    suffix = path.suffix.lower()
    if suffix in CODECS:
        return bytes(importlib.import_module(CODECS[suffix]).decompress(path.read_bytes()))
    if suffix == ".zst":
        import pyarrow as pa

        with pa.input_stream(path, compression="zstd") as stream:
            return bytes(stream.read())
    if suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
            if len(names) != 1:
                raise InputError(f"the archive holds {len(names)} files, {names[:3]}. Unpack the one to read.")
            try:
                return archive.read(names[0])
            except RuntimeError as error:
                raise InputError(
                    "the archive has a password, or a compression that Python lacks. Unpack it."
                ) from error
    return path.read_bytes()


def _decode(data: bytes) -> str:
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError("it is not text. Name a Parquet file .parquet, a workbook .xlsx and a gzip file .gz.")
    if not encoding.lower().startswith(("utf-16", "utf-32")):
        _refuse_damaged_utf8(data)
    return data.decode(encoding)


def _refuse_damaged_utf8(data: bytes) -> None:
    """Under a code page, every accent of a UTF-8 file would be garbled for the sake of one bad byte."""
    try:
        data.decode()
    except UnicodeDecodeError as error:
        sound = data.decode(errors="ignore")
        if len(sound) - len(sound.encode("ascii", "ignore")) >= len(data) - len(sound.encode()):
            raise InputError(
                f"line {len(data[: error.start + 1].splitlines())} has the byte {data[error.start]:#x}, which is "
                "not UTF-8 as the rest of the file is. Mend that line."
            ) from error
