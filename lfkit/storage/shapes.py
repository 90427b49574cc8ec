"""The values of Python and of libraries that can be stored: how each is taken apart, and put together again.

The names and the order of the parts are the stored format. Add to them, and change none.
"""

import datetime
import decimal
import io
import uuid
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy import sparse

from lfkit.errors import InputError
from lfkit.tables.reading import cause

PLAIN = {type(None), bool, int, str}


class Shape(NamedTuple):
    """``build`` takes the list of what ``parts`` gave."""

    types: tuple[type, ...]
    parts: Callable[[Any], Iterable[Any]]
    build: Callable[[list[Any]], Any]


def _mapping(parts: list[Any]) -> dict[Any, Any]:
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _in_turn(mapping: dict[Any, Any]) -> Iterable[Any]:
    return chain.from_iterable(mapping.items())


def _parquet(write: Callable[[io.BytesIO], object]) -> bytes:
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def _polars_parts(frame: pl.DataFrame) -> list[Any]:
    # Parquet loses the height of a frame without columns.
    return [_parquet(frame.write_parquet), frame.height]


def _polars_frame(parts: list[Any]) -> pl.DataFrame:
    frame = pl.read_parquet(io.BytesIO(parts[0]))
    return frame if frame.width else pl.DataFrame(height=parts[1])


def _cells(column: "pd.Series[Any] | pd.Index[Any]") -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def _pandas_frame(parts: list[Any]) -> pd.DataFrame:
    index, names, *columns = parts
    frame = pd.DataFrame({at: pd.Series(cells, dtype=cells.dtype) for at, cells in enumerate(columns)})
    return frame.reindex(range(len(index))).set_axis(index).set_axis(names, axis=1)


def _object_parts(array: Any) -> list[Any]:
    """Set the texts apart, since there may be millions."""
    cells = array.ravel()
    is_text = np.fromiter((type(cell) is str for cell in cells), bool, len(cells))
    return [array.shape, is_text, pl.Series(cells[is_text].tolist(), dtype=pl.String), cells[~is_text].tolist()]


def _objects(parts: list[Any]) -> Any:
    shape, is_text, texts, others = parts
    cells = np.empty(len(is_text), object)
    cells[is_text], cells[~is_text] = texts.to_numpy(), np.fromiter(others, object, len(others))
    return cells.reshape(shape)


def _sparse(kind: type) -> Shape:
    return Shape((kind,), lambda one: (one.shape, one.data, one.indices, one.indptr), lambda p: _checked(kind, p))


def _checked(kind: type, parts: list[Any]) -> Any:
    matrix = kind(tuple(parts[1:]), shape=parts[0])
    matrix.check_format(full_check=True)
    return matrix


def _text(kind: Any, parse: Callable[[str], Any]) -> Shape:
    return Shape((kind,), lambda value: [str(value)], lambda parts: parse(*parts))


# Arrays of plain numbers are stored as they are.
SHAPES = {
    "list": Shape((list,), iter, list),
    "tuple": Shape((tuple,), iter, tuple),
    "counter": Shape((Counter,), _in_turn, lambda parts: Counter(_mapping(parts))),
    "dict": Shape((dict,), _in_turn, _mapping),
    "set": Shape((set,), lambda values: sorted(values, key=repr), set),
    "frozenset": Shape((frozenset,), lambda values: sorted(values, key=repr), frozenset),
    "range": Shape((range,), lambda span: (span.start, span.stop, span.step), lambda parts: range(*parts)),
    "scalar": Shape((np.generic,), lambda value: [np.asarray(value)], lambda parts: parts[0][()]),
    "float": _text(float, float),
    "bytes": Shape((bytes,), lambda data: [np.frombuffer(data, np.uint8)], lambda parts: parts[0].tobytes()),
    "path": _text(Path, Path),
    "decimal": _text(decimal.Decimal, decimal.Decimal),
    "uuid": _text(uuid.UUID, uuid.UUID),
    "missing": Shape((type(pd.NA),), lambda _: (), lambda _: pd.NA),
    "timestamp": Shape((pd.Timestamp, type(pd.NaT)), lambda time: [str(time)], lambda parts: pd.Timestamp(*parts)),
    "datetime": _text(datetime.datetime, datetime.datetime.fromisoformat),
    "date": _text(datetime.date, datetime.date.fromisoformat),
    "time": _text(datetime.time, datetime.time.fromisoformat),
    "dtype": Shape((np.dtype,), lambda dtype: [dtype.str], lambda parts: np.dtype(*parts)),
    "objects": Shape((np.ndarray,), _object_parts, _objects),
    "csr": _sparse(sparse.csr_array),
    "csc": _sparse(sparse.csc_array),
    "csr matrix": _sparse(sparse.csr_matrix),
    "polars frame": Shape((pl.DataFrame,), _polars_parts, _polars_frame),
    "polars series": Shape((pl.Series,), lambda column: [column.to_frame()], lambda parts: parts[0].to_series()),
    "pandas frame": Shape(
        (pd.DataFrame,),
        lambda frame: (frame.index, frame.columns, *(_cells(c) for _, c in frame.items())),
        _pandas_frame,
    ),
    "pandas series": Shape(
        (pd.Series,),
        lambda column: (_cells(column), column.index, column.name),
        lambda parts: pd.Series(parts[0], parts[1], parts[0].dtype, parts[2]),
    ),
    "range index": Shape(
        (pd.RangeIndex,),
        lambda index: (index.start, index.stop, index.step, index.name),
        lambda parts: pd.RangeIndex(*parts[:3], name=parts[3]),  # type: ignore[misc]
    ),
    "multi-index": Shape(
        (pd.MultiIndex,), lambda index: map(index.get_level_values, range(index.nlevels)), pd.MultiIndex.from_arrays
    ),
    "index": Shape(
        (pd.Index,),
        lambda index: (_cells(index), index.name),
        lambda parts: pd.Index(parts[0], parts[0].dtype, name=parts[1], tupleize_cols=False),
    ),
    "categorical": Shape(
        (pd.Categorical,),
        lambda column: (column.codes, column.categories, column.ordered),
        lambda parts: pd.Categorical.from_codes(*parts),
    ),
    "pandas array": Shape(
        (pd.api.extensions.ExtensionArray,),
        lambda cells: [_parquet(pd.DataFrame({"cells": cells}).to_parquet)],
        lambda parts: pd.read_parquet(io.BytesIO(parts[0]))["cells"].array,
    ),
}


def take_apart(value: object, place: str) -> tuple[str, list[Any]]:
    """Return the name of the value's shape, and its parts. ``place`` says where it was found."""
    if not (name := _shape_of(value)):
        what = getattr(value, "__qualname__", f"{type(value).__module__}.{type(value).__qualname__}")
        raise InputError(f"cannot save {what}, found in {place}, without storing code; fit without it")
    try:
        return name, list(SHAPES[name].parts(value))
    except (pl.exceptions.PolarsError, pa.ArrowException, UnicodeError) as error:
        raise InputError(f"cannot save {place}, for Parquet can't hold a column ({cause(error)})") from error


def _shape_of(value: object) -> str:
    """Return the first shape that fits, or "". A subclass fits only within its library, or it would lose methods."""
    kind = type(value)
    may_inherit = kind.__module__.startswith(("numpy", "pandas", "pathlib")) and not isinstance(value, np.ndarray)
    fitting = (
        name for name, (types, *_) in SHAPES.items() if kind in types or (may_inherit and isinstance(value, types))
    )
    return next(fitting, "")
