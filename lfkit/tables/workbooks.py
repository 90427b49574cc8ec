"""Excel files, in and out."""

import io

import polars as pl

from lfkit.errors import InputError
from lfkit.tables.grid import SAMPLE_ROWS, header_position

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CELL_LENGTH = 1_048_575, 16_384, 32_767


def read_workbook(data: bytes) -> pl.DataFrame:
    """The cells of the sheet that holds a table, from the header down, as strings."""
    import fastexcel

    try:
        book = fastexcel.read_excel(data)
        sheets = [book.load_sheet(name, header_row=None, dtypes="string") for name in book.sheet_names]
        grids = {sheet.name: sheet.to_polars() for sheet in sheets if sheet.visible == "visible" and sheet.height}
    except fastexcel.FastExcelError as error:
        raise InputError(f"it is not an Excel workbook ({str(error).splitlines()[0]}).") from error
    tables = [name for name, grid in grids.items() if min(grid.shape) > 1] or list(grids)
    if len(tables) > 1:
        raise InputError(f"the sheets {tables} each hold a table. Save the one to read as a file of its own.")
    if not tables:
        raise InputError("the workbook is empty. A table needs at least a row of column names.")
    # Excel has no dates without a time.
    grid = grids[tables[0]].select(pl.all().str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1"))
    return grid.slice(header_position(grid.head(SAMPLE_ROWS).fill_null("").rows()))


def write_workbook(frame: pl.DataFrame, buffer: io.BytesIO) -> None:
    """Write a frame of numbers and text, so that no text is taken for a formula or a link."""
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
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for at, column in enumerate(frame):
            sheet.write_string(0, at, column.name)
            write = sheet.write_string if column.dtype == pl.String else sheet.write_number
            for row, value in enumerate(column, 1):
                if value is not None:
                    write(row, at, value)
        sheet.freeze_panes(1, 0)
