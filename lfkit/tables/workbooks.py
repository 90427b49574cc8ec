"""Excel files, in and out."""

import datetime as dt
import io
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import polars as pl

from lfkit.errors import InputError
from lfkit.tables.grid import SAMPLE_ROWS, header_position

ERROR = "CellError"
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CELL_LENGTH = 1_048_575, 16_384, 32_767


class Sheet(NamedTuple):
    """The cells from the header down: the ``text`` of each, and in ``types`` the name of its type in the workbook."""

    text: pl.DataFrame
    types: pl.DataFrame


class _Number(float):
    def __format__(self, _: str) -> str:
        """XlsxWriter asks for 16 digits, and some numbers need 17."""
        return repr(self)


def _duration(text: str) -> dt.timedelta:
    hours, minutes, seconds = map(float, text.split(":"))
    return dt.timedelta(hours=hours, minutes=minutes, seconds=seconds)


# How a cell of each type is read back from its text, and shown in Excel.
_TYPES: dict[str, tuple[Callable[[str], Any], str]] = {
    "float": (_Number, "General"),
    "int": (_Number, "General"),
    "bool": ("true".__eq__, "General"),
    "date": (dt.date.fromisoformat, "yyyy-mm-dd"),
    "time": (dt.time.fromisoformat, "hh:mm:ss"),
    "datetime": (dt.datetime.fromisoformat, "yyyy-mm-dd hh:mm:ss"),
    "timedelta": (_duration, "[h]:mm:ss"),
}


def read_workbook(data: bytes) -> Sheet:
    """Read the sheet that holds a table."""
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = [one.name for one in book.sheets_metadata if one.visible == calamine.SheetVisibleEnum.Visible]
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in shown}
    except calamine.CalamineError as error:
        raise InputError(f"it is not an Excel workbook, or has a password ({str(error).splitlines()[0]}).") from error
    filled = [name for name, sheet in sheets.items() if sheet.height]
    tables = [name for name in filled if min(sheets[name].height, sheets[name].width) > 1] or filled
    if len(tables) > 1:
        raise InputError(f"the sheets {tables} each hold a table. Save the one to read as a file of its own.")
    if not tables:
        raise InputError("the workbook is empty. A table needs at least a row of column names.")
    columns = list(zip(*sheets[tables[0]].to_python(preserve_errors=True), strict=True))
    text = pl.DataFrame([pl.Series([_text(cell) or None for cell in column], dtype=pl.String) for column in columns])
    types = pl.DataFrame([[type(cell).__name__ for cell in column] for column in columns], orient="col")
    start = header_position(text.head(SAMPLE_ROWS).fill_null("").rows())
    return Sheet(text.slice(start), types.slice(start))


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e21 else repr(float(cell))
    if isinstance(cell, dt.timedelta):
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    return str(cell.value if type(cell).__name__ == ERROR else cell).removesuffix(" 00:00:00")


def _typed(text: str, kind: str) -> Any:
    """The value of this type that reads as the text, or else the text."""
    with suppress(ValueError, OverflowError):
        if kind in _TYPES and _text(value := _TYPES[kind][0](text)) == text and text not in ("nan", "inf", "-inf"):
            return value
    return text


def write_workbook(frame: pl.DataFrame, buffer: io.BytesIO, types: pl.DataFrame | None = None) -> None:
    """Write a frame of numbers and text, so that no text is taken for a formula or a link.

    With the ``types`` of the `Sheet` that a frame of text came from, its cells get those types back.
    """
    import xlsxwriter

    too_long = any((column.str.len_chars() > _EXCEL_CELL_LENGTH).any() for column in frame if column.dtype == pl.String)
    if too_long or frame.height > _EXCEL_ROWS or frame.width > _EXCEL_COLUMNS:
        raise InputError(
            f"A table of {frame.height:,} rows by {frame.width:,} columns does not fit Excel, which holds "
            f"{_EXCEL_ROWS:,} by {_EXCEL_COLUMNS:,} and {_EXCEL_CELL_LENGTH:,} characters a cell. Write CSV or Parquet."
        )
    # Excel keeps 15 digits of a number, which would change long ids.
    frame = frame.with_columns(
        column.cast(pl.String) for column in frame if column.dtype != pl.String and (column.abs() >= 1e15).any()
    )
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "remove_timezone": True}) as book:
        sheet = book.add_worksheet()
        formats = {kind: book.add_format({"num_format": shown}) for kind, (_, shown) in _TYPES.items()}
        for at, column in enumerate(frame):
            sheet.write_string(0, at, column.name)
            kinds = ["str"] * len(column) if types is None else types.to_series(at)
            for row, (cell, kind) in enumerate(zip(column, kinds, strict=True), 1):
                value = _typed(cell, kind) if isinstance(cell, str) else None if cell is None else _Number(cell)
                if isinstance(value, str):
                    sheet.write_string(row, at, value)
                elif value is not None:
                    sheet.write(row, at, value, formats.get(kind))
        sheet.freeze_panes(1, 0)
