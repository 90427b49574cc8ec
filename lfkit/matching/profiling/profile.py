"""What is settled about the tables before the candidates are compared. It is small, and encodes any later records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl

from lfkit.arrays import Floats, Ints
from lfkit.matching.profiling.columns import text_columns
from lfkit.matching.profiling.fields import Field
from lfkit.matching.profiling.kinds import BuiltIn
from lfkit.matching.profiling.layouts import Derived, rearranged
from lfkit.matching.profiling.probe import Worth
from lfkit.matching.profiling.stats import ColumnStats
from lfkit.parallel import each
from lfkit.similarity.codes import CodeCounts
from lfkit.similarity.tokens import Vocabulary
from lfkit.tables.kinds import Kind
from lfkit.tables.table import Table

MOST_SKETCHED = 12

Cells = Sequence[Mapping[str, pl.Series]]  # each table's columns, as text
Fields = dict[str, Field]
Features = Mapping[str, Floats]  # of pairs, by name


@dataclass(frozen=True, eq=False)
class Profile:
    """How the tables' columns are read, what each is worth, and how common their values and words are.

    Attributes
    ----------
    columns, axes
        Each table's columns that are not ignored, and its latitude and longitude.
    layouts
        Each table's columns that are made from others, such as the postcode in an address.
    paired
        The right table's name for each column that both have, by its name in the left table.
    column_stats, worths
        For the paired columns that say something about identity, their values and how they behave among matches.
    aside
        The statistics of the other paired columns, which are compared only if a rule asks.
    source
        A column of few values on which likely matches almost never agree, as they wouldn't on their source.
    unpaired
        Columns without a partner that still count in the whole text: for a made-up name, the table and the real one.
    fillers
        The words that stand for a blank in any column.
    whole, brief
        For each table, the columns of a record's whole text, and the same without the long and the unsteady ones.
    prose
        The share of what the columns say that stands in running text, from 0 to 1.
    words, tokens, codes
        The counts in the brief texts: of words, of letter triples too where that helps, and of codes in prose.
    population
        How many records the counted ones stand for.
    joint_chances
        In large tables, the chance that two records agree on both of two columns, such as a postcode and its city.
    """

    columns: list[list[str]]
    axes: list[tuple[str, ...]]
    layouts: Sequence[Sequence[Derived]]
    paired: dict[str, str]
    column_stats: dict[str, ColumnStats]
    worths: dict[str, Worth]
    aside: dict[str, ColumnStats]
    source: str | None
    unpaired: dict[str, tuple[int, str]]
    fillers: frozenset[str]
    whole: list[list[str]]
    brief: list[list[str]]
    prose: float
    words: Vocabulary
    tokens: Vocabulary
    codes: CodeCounts | None
    population: int
    joint_chances: dict[tuple[str, str], float]

    records_type: ClassVar[Any] = None  # a subclass may name the subclass of `Records` that it encodes for

    @property
    def sketched(self) -> list[str]:
        return most_telling(self.column_stats)

    def stats(self, name: str) -> ColumnStats:
        """Return any paired column's statistics."""
        return self.column_stats.get(name) or self.aside[name]

    def agreements(self, features: Features, pairs: Ints | slice, size: int) -> Floats:
        """Return columns by pairs: each `Worth.agreement`, for ``size`` of the pairs that have these features."""
        rows = [worth.agreement(features[f"similarity_{name}"][pairs]) for name, worth in self.worths.items()]
        return np.array(rows, np.float32).reshape(len(rows), size)

    def encode(self, tables: Sequence[Table]) -> Fields:
        """Return the columns that count, paired or not, in the order of the rows."""
        texts = self._texts(tables)
        # The most varied columns take longest, and so start first.
        names = sorted(self.column_stats, key=lambda name: -len(self.column_stats[name].values))
        encoded = each(lambda name: Field.by(self.column_stats[name], sides_of(texts, name, self.paired)), names)
        fields = dict(zip(names, encoded, strict=True))
        unpaired = {name: unpaired_field(texts, tables, *at, self.fillers) for name, at in self.unpaired.items()}
        return {name: fields[name] for name in self.column_stats} | unpaired

    def encode_aside(self, tables: Sequence[Table], name: str) -> Field:
        return Field.by(self.aside[name], sides_of(self._texts(tables), name, self.paired))

    def _texts(self, tables: Sequence[Table]) -> Cells:
        return list(map(rearranged, map(cells_of, tables, self.columns, self.axes), self.layouts))


def cells_of(table: Table, columns: Sequence[str], axes: tuple[str, ...]) -> dict[str, pl.Series]:
    """Return these columns as they are to be parsed."""
    return text_columns(table.frame.select(columns), axes) | ({} if table.respelt is None else table.respelt.to_dict())


def most_telling(column_stats: Mapping[str, ColumnStats]) -> list[str]:
    """Return the columns that say most, and so are sketched."""
    return sorted(column_stats, key=lambda name: column_stats[name].chance)[:MOST_SKETCHED]


def spans_of(tables: Sequence[Table]) -> tuple[range, range]:
    """Return the numbers of the left records and of the right ones, which are the same in one table."""
    size = sum(map(len, tables))
    return range(len(tables[0])), range(size - len(tables[-1]), size)


def sides_of(texts: Cells, name: str, paired: Mapping[str, str]) -> list[pl.Series]:
    return [text[column] for text, column in zip(texts, (name, paired[name]), strict=False)]


def unpaired_field(texts: Cells, tables: Sequence[Table], side: int, name: str, fillers: frozenset[str]) -> Field:
    blank = pl.repeat(None, len(tables[1 - side]), dtype=pl.String, eager=True)
    return Field([blank, texts[side][name]] if side else [texts[side][name], blank], BuiltIn(Kind.NAME), fillers)
