"""Each record's cells, run together as one normalised text."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from lfkit.arrays import Ints
from lfkit.matching.profiling.fields import Field
from lfkit.similarity.hashing import Strings
from lfkit.similarity.text import joined
from lfkit.tables.kinds import Kind

Columns = Sequence[Sequence[str]]  # for each table


@dataclass(frozen=True, eq=False)
class RecordWords:
    """The ways to read records as text. Each takes the numbers of some records, in rising order."""

    fields: Mapping[str, Field]
    sides: Sequence[range]
    all_columns: Columns
    brief_columns: Columns

    def whole(self, records: Ints) -> pl.Series:
        return self._joined(records, self.all_columns, Field.words)

    def brief(self, records: Ints) -> pl.Series:
        """Return the words outside the long texts."""
        return self._joined(records, self.brief_columns, Field.words)

    def spaced(self, records: Ints) -> Strings:
        """As `brief`, sooner, with any number of spaces between the words."""
        blank, space = (pa.scalar(text, pa.large_string()) for text in ("", " "))
        by_side = [
            [self.fields[name].strings(own) for name in names] or [pa.repeat(blank, len(own))]
            for names, own in zip(self.brief_columns, self._by_side(records), strict=False)
        ]
        return pa.concat_arrays([pc.binary_join_element_wise(*cells, space) for cells in by_side])

    def without_amounts(self, records: Ints) -> pl.Series:
        """As `brief`, without the columns of numbers, unless a table has no others."""
        columns = [
            [name for name in names if self.fields[name].kind != Kind.NUMBER] or names for names in self.brief_columns
        ]
        return self._joined(records, columns, Field.words)

    def with_codes(self, records: Ints) -> pl.Series:
        """Return the words among which a model number may stand. Amounts, dates and bare serial numbers are none."""
        measured = (Kind.NUMBER, Kind.DATE, Kind.PLACE)
        columns = [[name for name in names if self.fields[name].kind not in measured] for names in self.brief_columns]
        return self._joined(records, columns, _unless_serial)

    def _joined(self, records: Ints, columns: Columns, read: Callable[[Field, Ints], pl.Series]) -> pl.Series:
        return pl.concat(
            joined([read(self.fields[name], own) for name in names], len(own))
            for names, own in zip(columns, self._by_side(records), strict=False)
        )

    def _by_side(self, records: Ints) -> list[Ints]:
        return np.split(records, [np.searchsorted(records, self.sides[0].stop)])


def _unless_serial(field: Field, records: Ints) -> pl.Series:
    words = field.words(records)
    return words.str.extract(r"^(\S*[a-z]\S*)$") if field.kind == Kind.CODE else words
