"""A table with its changes, in the forms in which it is handed back."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import polars as pl

from lfkit.repair.results.changes import changed, changed_pandas, made_safe
from lfkit.tables.frames import distinct_names
from lfkit.tables.reading import FilePath, Source, is_delimited
from lfkit.tables.writing import check_outputs, csv_bytes, verbatim_csv, write_frame, write_verbatim


@dataclass(frozen=True, eq=False)
class Repaired:
    """A repaired table. ``header`` and ``frame`` were read from ``source``, and ``inputs`` are the other files read."""

    source: Source
    header: list[str]
    frame: pl.DataFrame
    edits: pl.DataFrame
    doubts: pl.DataFrame
    inputs: Sequence[object]
    types: pl.DataFrame | None = None  # of a workbook's cells

    @cached_property
    def changes(self) -> pd.DataFrame:
        """As `Repairer.changes_`."""
        return self.edits.to_pandas()

    @cached_property
    def suggestions(self) -> pd.DataFrame:
        """As `Repairer.suggestions_`."""
        return self.doubts.to_pandas()

    @cached_property
    def table(self) -> pd.DataFrame | pl.DataFrame:
        """As `Repairer.table_`."""
        repaired = changed(self.frame, self.edits)
        if isinstance(self.source, pd.DataFrame):
            return changed_pandas(self.source, repaired, self.edits)
        if isinstance(self.source, str | os.PathLike):
            # With numpy's types, a column of whole numbers that has a blank would be rounded.
            return repaired.to_pandas(use_pyarrow_extension_array=set(repaired.dtypes) != {pl.String()})
        repaired.columns = self.header
        return repaired

    def write(self, path: FilePath) -> None:
        """Write the table in the format that the suffix names, and never over an input."""
        check_outputs([path], [self.source, *self.inputs])
        if is_delimited(self.source) and is_delimited(path):
            write_verbatim(self.header, self._as_text(), path)
        else:
            write_frame(self._as_typed(), path, types=self.types)

    def csv_bytes(self) -> bytes:
        """Return the table as `write` would put it in a CSV file."""
        return verbatim_csv(self.header, self._as_text()) if is_delimited(self.source) else csv_bytes(self._as_typed())

    def _as_text(self) -> pl.DataFrame:
        return changed(self.frame, made_safe(self.frame, self.edits))

    def _as_typed(self) -> pl.DataFrame:
        repaired = changed(self.frame, self.edits)
        repaired.columns = distinct_names(self.header)
        return repaired
