"""Keeps a spreadsheet from running the cells of a CSV file, by an apostrophe that reading takes off again."""

from collections.abc import Callable

import polars as pl

# Apostrophes that were there before get one more, so that escaping can be undone.
_FORMULA = r"^'*(\s*[=@+-]|[\t\r])"
_SIGNED_DIGITS = r"^'*\s*[+-][\d\s().,/%$€£-]*([eE][+-]?\d+)?$"  # numbers, coordinates and phone numbers call nothing


def escape_formulas(frame: pl.DataFrame) -> pl.DataFrame:
    return _change_text(frame, lambda cell: pl.when(_is_formula(cell)).then("'" + cell).otherwise(cell))


def unescape_formulas(frame: pl.DataFrame) -> pl.DataFrame:
    def unescape(cell: pl.Expr) -> pl.Expr:
        return pl.when(cell.str.starts_with("'") & _is_formula(cell)).then(cell.str.slice(1)).otherwise(cell)

    if "'" not in "".join(frame.columns) and not any(column.str.starts_with("'").any() for column in frame):
        return frame
    return _change_text(frame, unescape)


def _is_formula(cell: pl.Expr) -> pl.Expr:
    return cell.str.contains(_FORMULA) & ~cell.str.contains(_SIGNED_DIGITS)


def _change_text(frame: pl.DataFrame, change: Callable[[pl.Expr], pl.Expr]) -> pl.DataFrame:
    """Change every string, the column names included."""
    names = pl.Series(frame.columns, dtype=pl.String).to_frame().select(change(pl.first())).to_series()
    return frame.select(
        (change(pl.nth(at)) if dtype == pl.String else pl.nth(at)).alias(name)
        for at, (name, dtype) in enumerate(zip(names, frame.dtypes, strict=True))
    )
