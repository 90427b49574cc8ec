"""Brings any frame into the one shape that the rest of lfkit relies on."""

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

from lfkit.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

MAX_COLUMNS = 10_000
MAX_CELL_LENGTH = 1_000_000
_INTERVAL = "month_day_nano_interval"  # DuckDB's, which is written as in ISO 8601
_AS_TEXT = pl.Object, pl.Int128, pl.UInt128  # Arrow, and so pandas, has no such whole numbers


def tidy(frame: pl.DataFrame) -> pl.DataFrame:
    """Check the limits, and make categories and objects text, and blanks and NaN null."""
    check_width(frame.width)
    frame = frame.clone()
    frame.columns = distinct_names(frame.columns)
    frame = frame.with_columns(column_of(c.to_list()).alias(c.name) for c in frame if c.dtype in _AS_TEXT)
    frame = frame.with_columns(pl.selectors.categorical().cast(pl.String), pl.selectors.enum().cast(pl.String))
    check_cells(frame)
    return blanks_as_null(frame.fill_nan(None))


def check_cells(frame: pl.DataFrame) -> None:
    for column in frame:
        if column.dtype == pl.String and (column.str.len_bytes() > MAX_CELL_LENGTH).any():
            for row in (column.str.len_chars() > MAX_CELL_LENGTH).arg_true():
                raise InputError(
                    f"Row {row + 1} of column {column.name!r} has {len(column[row]):,} characters, "
                    f"and the limit is {MAX_CELL_LENGTH:,}. Shorten it or drop the column."
                )


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Drop some.")


def blanks_as_null(frame: pl.DataFrame) -> pl.DataFrame:
    blank = [at for at, column in enumerate(frame) if column.dtype == pl.String and _has_blanks(column)]
    return frame.with_columns(pl.when(pl.nth(at).str.strip_chars_start() != "").then(pl.nth(at)) for at in blank)


def _has_blanks(text: pl.Series) -> bool:
    suspects = text.filter((text < "!") | (text > "~"))  # comparing is far cheaper than stripping
    return not suspects.is_empty() and "" in suspects.str.strip_chars_start()


def distinct_names(names: Sequence[str]) -> list[str]:
    """The names, with a repeated one numbered (``phone_2``) and a blank one named by its place (``column_3``)."""
    given, taken = set(names), dict[str, None]()
    copies: dict[str, int] = {}
    for place, written in enumerate(names, 1):
        # polars takes * and ^...$ for patterns, not names.
        name = stem = f"column_{place}" if re.fullmatch(r"|\*|\^.*\$", written) else written
        while name in taken or (name != written and name in given):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        taken[name] = None
    return list(taken)


def from_pandas(frame: "pd.DataFrame") -> pl.DataFrame:
    """Convert column by column, so that one odd column costs no other its type. A named index becomes a column."""
    check_width(frame.shape[1])
    levels = [at for at, name in enumerate(frame.index.names) if name is not None and name not in frame.columns]
    columns = [(frame.index.names[at], frame.index.get_level_values(at).to_series()) for at in levels]
    columns += frame.items()
    if not columns:
        return pl.DataFrame(height=len(frame))
    names = distinct_names([" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name, _ in columns])
    return pl.DataFrame({name: _from_series(column) for name, (_, column) in zip(names, columns, strict=True)})


def from_arrow(column: Any) -> pl.Series:
    """An Arrow column as it is, or as text if polars has no type for it."""
    if str(column.type) == _INTERVAL:
        return column_of([one and f"P{one[0]}M{one[1]}DT{one[2] / 1e9:.15g}S" for one in column.to_pylist()])
    return column_of(column.to_pylist()) if is_foreign(column.type) else pl.Series(column)


def is_foreign(arrow_type: object) -> bool:
    """Whether a type holds times at an offset such as +05:30. polars knows only named zones and whole hours."""
    return bool(re.search(r"tz=[+-](?!(0\d|1[0-2]):00)", str(arrow_type)))


def column_of(values: list[Any]) -> pl.Series:
    """Python values of any types as text, or as lists of text if some are collections."""
    if all(value is None or type(value) is str for value in values):
        return pl.Series(values, dtype=pl.String)
    if not any(map(_is_collection, values)):
        return pl.Series([_text(value) for value in values], dtype=pl.String)
    return pl.Series([None if value is None else _items(value) for value in values], dtype=pl.List(pl.String))


def as_text(column: pl.Series) -> pl.Series:
    """Any column as text. Whole numbers get no point, and lists are joined by ``|``."""
    if column.dtype.is_float() and ((column == column.round()) & (column.abs() < 2**63)).all():
        return column.cast(pl.Int64).cast(pl.String)
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        column = column_of(column.to_list()).alias(column.name)
    return column.list.join("|") if column.dtype == pl.List else column.cast(pl.String)


def _from_series(column: "pd.Series[Any]") -> pl.Series:
    import pandas as pd
    import pyarrow as pa

    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    mixed = column.dtype == object and pd.api.types.infer_dtype(column).startswith(("mixed", "empty", "unknown"))
    if not mixed and not isinstance(column.dtype, pd.PeriodDtype | pd.IntervalDtype):
        try:
            return from_arrow(pa.array(column, from_pandas=True))
        except (pa.ArrowException, OverflowError, TypeError):  # sparse, complex, or integers past 64 bits
            pass
    return column_of([None if blank else value for value, blank in zip(column, column.isna(), strict=True)])


def _is_collection(value: object) -> bool:
    return isinstance(value, list | tuple | set | frozenset) or getattr(value, "ndim", 0) > 0


def _items(value: Any) -> list[str | None]:
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    return [_text(item) for item in (value if _is_collection(value) else [value])]


def _text(value: object) -> str | None:
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return None if value != value else str(value).removesuffix(".0")
    return None if value is None else str(value)
