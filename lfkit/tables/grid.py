"""From the cells of a sheet or text file to named columns."""

from collections.abc import Sequence
from statistics import median_high

import polars as pl

from lfkit.tables.frames import blanks_as_null, check_width, distinct_names

SAMPLE_ROWS = 200


def header_position(rows: Sequence[Sequence[str]]) -> int:
    """Which of the first rows holds the column names, below any title, notes and empty rows."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    # The later rows are surely data. Gaps don't count against them, so a sparse table is as wide as a full one.
    used = [row for row, count in zip(rows, filled, strict=True) if count]
    width = median_high([_reach(row) for row in used] or [0])
    first_full = next((at for at, row in enumerate(rows) if filled[at] and _reach(row) >= width), 0)
    for at in range(first_full):
        is_note = filled[at] <= 1 or (filled[at] == 2 and (width > 3 or 0 in filled[at:first_full]))
        if not is_note:
            return at
    return first_full


def with_header(grid: pl.DataFrame) -> pl.DataFrame:
    """Name columns of text after their first row, and drop the empty rows and the empty, nameless columns."""
    check_width(grid.width)
    grid = blanks_as_null(grid)
    grid = pl.DataFrame([column for column in grid if column.null_count() < len(column)])
    if grid.is_empty():
        return grid
    body = grid.slice(1).filter(pl.any_horizontal(pl.all().is_not_null()))
    body.columns = distinct_names([(name or "").strip() for name in grid.row(0)])
    return body


def _reach(row: Sequence[str]) -> int:
    return max((at for at, cell in enumerate(row, 1) if cell.strip()), default=0)
