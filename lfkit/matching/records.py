"""One table or two, as a single numbered run of encoded records."""

import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Bools, Ints
from lfkit.errors import InputError, LfkitWarning
from lfkit.matching.columns import pair_columns, require_columns, text_columns
from lfkit.matching.fields import Field
from lfkit.parallel import each
from lfkit.similarity.codes import Codes
from lfkit.similarity.text import joined, mean_words, normalise
from lfkit.similarity.tokens import TokenSets
from lfkit.tables.frames import as_text
from lfkit.tables.kinds import Kind
from lfkit.tables.table import Table

# Words in a typical cell, from which a column is more than a label or an address, and from which it drowns the rest.
PROSE, LONG_TEXT = 3.5, 25
COUNTED_COPIES = 10
ECHOED = 0.15


class Records:
    """The left table's records, then the right one's. With one table, both sides are the same records.

    Records are sorted by their content, so that nothing depends on the order of the rows.

    Attributes
    ----------
    fields, paired
        The compared columns by their name in the left table, and their names in the right one.
    sides, rows, ids
        Each side's record numbers, and each record's row in its table and its id as text.
    spare
        Copies of one record beyond the first few, which are left out of all counts.
    brief
        Each record's normalised words, without its long texts.
    words, tokens
        The same as sets of words, and with letter triples too where there is prose or little else.
    """

    def __init__(
        self, tables: Sequence[Table], columns: Mapping[str, str], kinds: Mapping[str, str], ignore: Sequence[str]
    ) -> None:
        self.tables = tables
        self.one_table = len(tables) == 1
        self.size = sum(map(len, tables))
        self.sides = range(len(tables[0])), range(self.size - len(tables[-1]), self.size)
        require_columns(
            ignore, [name for table in tables for name in (*table.frame.columns, table.ids.name)], "the input"
        )
        texts = [text_columns(table.frame.drop(ignore, strict=False), kinds) for table in tables]
        self.paired = pair_columns(texts[0], texts[-1], columns)
        self.fields = self._encode(texts, kinds)

        cells = self._cells(texts)
        all_compared = all(name in self.fields for table in cells for name in table)
        self.has_prose = (
            not self.fields
            or (len(self.fields) < 2 and not all_compared)
            or any(
                (name not in self.fields or self.fields[name].kind in (Kind.TEXT, Kind.LIST))
                and mean_words(words) >= PROSE
                for table in cells
                for name, words in table.items()
            )
        )
        full, ids = self._joined(cells), pl.concat([as_text(table.ids) for table in tables])
        side = np.arange(self.size) >= len(tables[0])
        order = (
            pl.DataFrame({"side": side, "text": full, "id": ids}).with_row_index().sort("side", "text", "id")["index"]
        )
        self.rows: Ints = order.to_numpy() - side * len(tables[0])
        self.ids = ids.gather(order)
        full = full[order]
        self.spare = _spare_copies(full)
        for field in self.fields.values():
            field.arrange(order.to_numpy(), self.spare)

        self.brief = self._joined([_without_long_texts(table) for table in cells])[order] if self.has_prose else full
        self.words = self.tokens = TokenSets.of(self.brief, words=True, triples=False, counts=~self.spare)
        # With few columns, one typo may leave two records no word in common.
        if self.has_prose or len(self.fields) < 3:
            self.tokens = TokenSets.of(self.brief, words=True, triples=True, counts=~self.spare)
        if self.has_prose:
            self.codes = Codes(self._joined([self._with_codes(table) for table in cells])[order], full)

    def find(self, side: int, ids: Sequence[str] | pl.Series) -> Ints:
        """Return the records of the left (0) or right (1) side that have these ids, or -1."""
        found = self._indexes[side].get_indexer(pd.Index(list(ids), dtype=object))
        return np.where(found < 0, -1, found + self.sides[side].start)

    def require(self, side: int, ids: Sequence[str] | pl.Series) -> Ints:
        found = self.find(side, ids)
        for absent in np.flatnonzero(found < 0).tolist():
            raise InputError(f"the {self.table(side).name} table has no id {ids[absent]!r}")
        return found

    def show(self, side: int, record: int) -> dict[str, str | None]:
        """Return a record's values as text. A compared column goes by its name in the left table."""
        row = self.aligned(side).slice(int(self.rows[record]), 1)
        return {column.name: as_text(column)[0] for column in row}

    def aligned(self, side: int) -> pl.DataFrame:
        """Return a table with the left table's names for its compared columns. A displaced one gains "right_"."""
        frame = self.table(side).frame
        if not side:
            return frame
        names = {name: f"right_{name}" for name in self.paired} | {own: name for name, own in self.paired.items()}
        return frame.rename(names, strict=False)

    def table(self, side: int) -> Table:
        return self.tables[-side]

    @cached_property
    def _indexes(self) -> "list[pd.Index[str]]":
        return [pd.Index(self.ids[side.start : side.stop].to_numpy(), dtype=object) for side in self.sides]

    def _encode(self, texts: Sequence[Mapping[str, pl.Series]], kinds: Mapping[str, str]) -> dict[str, Field]:
        require_columns(kinds, list(self.paired), "the comparison")

        def encode(name: str) -> Field:
            sides = [text[column] for text, column in zip(texts, (name, self.paired[name]), strict=False)]
            return Field(sides, Kind.named(kinds[name]) if name in kinds else None)

        fields = dict(zip(self.paired, each(encode, self.paired), strict=True))
        if self.size and (blank := [name for name, field in fields.items() if field.values.is_empty()]):
            warnings.warn(f"these columns are blank in every record: {', '.join(blank)}", LfkitWarning, stacklevel=2)
        return dict(sorted(fields.items()))

    def _cells(self, texts: Sequence[Mapping[str, pl.Series]]) -> list[dict[str, pl.Series]]:
        """Return each table's compared columns, normalised, and those others whose words the other table uses."""
        compared = {name: field.words() for name, field in self.fields.items()}
        cells = [{name: words[side.start : side.stop] for name, words in compared.items()} for side in self.sides]
        if self.one_table:
            return cells[:1]
        others = [
            {f" {name}": normalise(text[name]) for name in sorted(text.keys() - set(paired))}
            for text, paired in zip(texts, (self.paired, self.paired.values()), strict=True)
        ]
        return [
            cells[side] | _echoed(others[side], [*cells[1 - side].values(), *others[1 - side].values()])
            for side in (0, 1)
        ]

    def _with_codes(self, cells: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
        """Return the cells in which a model number may stand. Amounts, dates and bare serial numbers are none."""
        kinds = {name: self.fields[name].kind if name in self.fields else Kind.TEXT for name in cells}
        return {
            name: words.str.extract(r"^(\S*[a-z]\S*)$") if kinds[name] == Kind.CODE else words
            for name, words in _without_long_texts(cells).items()
            if kinds[name] not in (Kind.NUMBER, Kind.DATE, Kind.PLACE)
        }

    def _joined(self, cells: Sequence[Mapping[str, pl.Series]]) -> pl.Series:
        return pl.concat([joined([*table.values()], len(side)) for table, side in zip(cells, self.sides, strict=False)])


def _echoed(cells: Mapping[str, pl.Series], other_table: Sequence[pl.Series]) -> dict[str, pl.Series]:
    """Return the columns with a fair share of words that occur in the other table. The rest would only dilute."""

    def words(column: pl.Series) -> pl.Series:
        return column.unique().str.split(" ").explode().drop_nulls()

    if not cells or not other_table:
        return {}
    vocabulary = pl.concat([words(column).unique() for column in other_table]).implode()
    found = {name: words(column).is_in(vocabulary) for name, column in cells.items()}
    return {name: cells[name] for name, known in found.items() if known.sum() > ECHOED * len(known)}


def _spare_copies(texts: pl.Series) -> Bools:
    return (texts == texts.shift(COUNTED_COPIES)).fill_null(False).to_numpy()


def _without_long_texts(cells: Mapping[str, pl.Series]) -> Mapping[str, pl.Series]:
    """Return the short columns, if one of them tells the records apart."""
    short = {name: words for name, words in cells.items() if mean_words(words) < LONG_TEXT}
    return short if any(mean_words(one) > 1.5 and one.n_unique() > len(one) / 2 for one in short.values()) else cells
