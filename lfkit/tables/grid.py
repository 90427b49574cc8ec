"""From the cells of a sheet or text file to named columns."""

from collections.abc import Sequence
from itertools import zip_longest
from statistics import median_high

import polars as pl

from lfkit.tables.frames import blanks_as_null, check_cells, check_width, distinct_names
from lfkit.tables.parsing import parse_numbers

SAMPLE_ROWS = 200
FENCE = "```"  # around a table that was copied from Markdown


def header_position(rows: Sequence[Sequence[str]]) -> int:
    """Which of the first rows holds the column names, below any title, notes and empty rows."""
    if rows and "".join(rows[0]).startswith(FENCE):
        return min(1 + header_position(rows[1:]), len(rows) - 1)
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    reaches = [_reach(row) for row, count in zip(rows, filled, strict=True) if count]
    width = median_high(reaches[len(reaches) // 2 :] or [0])  # the later rows are surely data
    first_full = next((at for at, row in enumerate(rows) if _reach(row) >= width), 0)
    for at in range(first_full):
        is_note = 2 * filled[at] <= width or (filled[at] == 2 and 0 in filled[at:first_full])
        if not is_note:
            return at + _names_groups(rows[at:])
    return first_full + _names_groups(rows[first_full:])


def with_header(grid: pl.DataFrame) -> pl.DataFrame:
    """Name columns of text after their first row, and drop empty, nameless columns and rows that are no records."""
    check_width(grid.width)
    grid = blanks_as_null(grid)
    grid = pl.DataFrame([column for column in grid if column.null_count() < len(column)])
    if grid.is_empty():
        return grid
    body = grid.slice(1).filter(pl.any_horizontal(pl.all().is_not_null()))
    body.columns = distinct_names([(name or "").strip() for name in grid.row(0)])
    check_cells(body)
    if not body.is_empty() and [cell for cell in body.row(-1) if cell] == [FENCE]:
        body = body.head(-1)
    return body.head(-1) if _ends_in_sums(body) else body


def _names_groups(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row has gaps, as merged cells leave, and the second is all names, one of them over figures."""
    if len(rows) < 3 or all(map(str.strip, rows[0][1:])) or not all(name.strip()[:1].isalpha() for name in rows[1]):
        return False
    columns = zip_longest(*rows[1:], fillvalue="")
    has_figures = ([any(map(str.isdigit, cell)) for cell in column if cell.strip()] for column in columns)
    return any(len(cells) > 2 and not cells[0] and all(cells[1:]) for cells in has_figures)


def _ends_in_sums(body: pl.DataFrame) -> bool:
    """Whether the last row says "Total" and holds nothing but the sums of the rows above."""
    cells = [column for column in body if column.tail(1).count()]
    if len(cells) < 2 or cells[0][-1].strip(" :").lower() not in ("total", "totals", "grand total", "sum"):
        return False
    numbers = [parse_numbers(column) for column in cells[1:]]
    return all(column[-1] is not None and abs(column.head(-1).sum() - column[-1]) < 0.01 for column in numbers)


def _reach(row: Sequence[str]) -> int:
    """How many cells the row has, up to its last value."""
    return max((at for at, cell in enumerate(row, 1) if cell.strip()), default=0)
