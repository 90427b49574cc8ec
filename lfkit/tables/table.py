"""A user's table, with its ids set apart."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Table:
    """``ids`` are unique and named after their column; ``frame`` holds the other columns, with blanks as null."""

    name: str
    ids: pl.Series
    frame: pl.DataFrame

    def __len__(self) -> int:
        return len(self.ids)
