"""One table or two, as a single numbered run of encoded records."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from lfkit.arrays import Bools, Ints
from lfkit.errors import InputError
from lfkit.matching.pairs import Pairs, renumbered
from lfkit.matching.profiling.fields import MISSING, Field, row_prints
from lfkit.matching.profiling.ordering import is_large, order_of_ids, scrambled_rows, surveyed, taken
from lfkit.matching.profiling.profile import Fields, Profile, spans_of
from lfkit.matching.profiling.record_words import RecordWords
from lfkit.matching.profiling.survey import Kinds, survey
from lfkit.matching.profiling.texts import RECORDS_AT_ONCE, Texts
from lfkit.parallel import each, in_chunks
from lfkit.similarity.neighbours import Index
from lfkit.similarity.sketches import TEXT_WORDS, sketch_texts
from lfkit.tables.frames import as_text
from lfkit.tables.table import Table


class Records:
    """The left table's records, then the right one's. With one table, both sides are the same records.

    Records are sorted by their content, or in large tables scrambled, so that nothing depends on the order of the rows.
    Given ``rows`` set the order instead. ``fields`` are the tables as the profile encodes them, if that is done.

    Attributes
    ----------
    fields, paired
        The compared columns by their name in the left table, and their names in the right one.
    sides, rows, ids
        Each side's record numbers, and each record's row in its table and its id as text.
    complete
        The records all of whose candidates are here. In a sample, the others only serve as their candidates.
    are_sought
        Whether the first record of each pair is being looked up, so that its blanks are only left unsaid.
    """

    are_sought = False

    def __init__(
        self,
        tables: Sequence[Table],
        profile: Profile,
        *,
        fields: Fields | None = None,
        rows: Ints | None = None,
    ) -> None:
        self.tables, self.profile, self.paired = tables, profile, profile.paired
        self.one_table, self.has_prose = len(tables) == 1, profile.prose > 0
        self.size, self.sides = sum(map(len, tables)), spans_of(tables)
        self._columns = profile.encode(tables) if fields is None else fields
        self.fields = {name: field for name, field in self._columns.items() if name in profile.column_stats}
        self._aside: Fields = {}
        offsets = self.offsets
        if rows is None:
            rows = _scrambled(tables) if is_large(tables) else self._by_content(offsets) - offsets
        self.rows: Ints = rows
        self.complete: Bools = np.ones(self.size, bool)
        for field in self._columns.values():
            field.codes = field.codes[rows + offsets]

    @classmethod
    def of(cls, tables: Sequence[Table], columns: Mapping[str, str], kinds: Kinds, ignore: Sequence[str]) -> "Records":
        """Encode the tables by a profile of their own, which for large ones is that of a sample."""
        if not is_large(tables):
            profile, fields = survey(tables, columns, kinds, ignore)
            return cls(tables, profile, fields=fields)
        rows = _scrambled(tables)
        sample = _tables_of(tables, rows, surveyed(spans_of(tables)[: len(tables)]))
        return cls(tables, survey(sample, columns, kinds, ignore, population=len(rows))[0], rows=rows)

    @classmethod
    def in_order(cls, tables: Sequence[Table], profile: Profile) -> "Records":
        """Encode tables whose rows are in their final order."""
        kind: type[Records] = profile.records_type or cls
        return kind(tables, profile, rows=_unmoved(tables))

    def followed_by(self, other: "Records", records: Ints, tables: Sequence[Table]) -> "Records":
        """Return these records and then some others, as the ``tables`` that hold them in that order."""
        fields = {name: field.followed_by(other._columns[name], records) for name, field in self._columns.items()}
        return Records(tables, self.profile, fields=fields, rows=_unmoved(tables))

    def tables_of(self, records: Ints) -> list[Table]:
        """Return the tables with only these records, which are in rising order."""
        return _tables_of(self.tables, self.rows, records)

    @property
    def offsets(self) -> Ints:
        """For each record, the number of its table's first one."""
        n_left = len(self.tables[0])
        return (np.arange(self.size) >= n_left) * n_left

    @property
    def record_words(self) -> RecordWords:
        return RecordWords(self._columns, self.sides, self.profile.whole, self.profile.brief)

    def whole_texts(self) -> pl.Series:
        return self.record_words.whole(np.arange(self.size))

    @cached_property
    def ids(self) -> pl.Series:
        return pl.concat(
            as_text(table.ids).gather(self.rows[side.start : side.stop])
            for table, side in zip(self.tables, self.sides, strict=False)
        )

    @cached_property
    def prints(self) -> Ints:
        """A number for each record that is equal for copies, which agree in all that counts.

        It is 0 for a record so nearly blank that another would equal it by chance.
        """
        said, possible = np.zeros(self.size, np.float32), 0.0
        for name, field in self._columns.items():
            says = -np.log(field.stats.chance if name in self.fields else 1 / (self.profile.population + 1))
            said, possible = said + np.float32(says) * (field.codes != MISSING), possible + says
        is_telling = said >= min(np.log(self.profile.population + 1), possible / 2)
        return np.asarray(row_prints(self._columns.values(), self.size) * is_telling)

    def field(self, name: str) -> Field:
        """Return any paired column. One that was set aside is encoded when it is first wanted."""
        if name not in self.fields and name not in self._aside:
            field = self.profile.encode_aside(self.tables, name)
            field.codes = field.codes[self.rows + self.offsets]
            self._aside[name] = field
        return self.fields.get(name) or self._aside[name]

    @cached_property
    def texts(self) -> Texts:
        return Texts(self.profile, self.record_words, np.arange(self.size))

    def texts_of(self, pairs: Pairs) -> tuple[Texts, Pairs]:
        """Return texts that include these pairs', and the pairs by their places there. In large tables, no others."""
        if not is_large(self.tables):
            return self.texts, pairs
        own, places = renumbered(pairs)
        return Texts(self.profile, self.record_words, own), places

    @cached_property
    def sketches(self) -> Ints:
        """Records by the profile's sketched columns."""
        fields = [self.fields[name] for name in self.profile.sketched]
        of_values, sketches = each(Field.value_sketches, fields), np.empty((self.size, len(fields)), np.uint64)

        def fill(part: slice) -> None:
            for column, field, own in zip(sketches[part].T, fields, of_values, strict=True):
                column[:] = own[field.codes[part]]

        in_chunks(fill, self.size, RECORDS_AT_ONCE)
        return sketches

    @cached_property
    def text_sketches(self) -> tuple[Ints, Ints]:
        """Each record's text without its amounts, as `sketch_texts` gives it."""
        bits, leads = np.empty((self.size, TEXT_WORDS), np.uint64), np.empty(self.size, np.int32)

        def fill(part: slice) -> None:
            text = self.record_words.without_amounts(np.arange(part.start, part.stop))
            bits[part], leads[part] = sketch_texts(self.profile.tokens.sets(text))

        in_chunks(fill, self.size, RECORDS_AT_ONCE)
        return bits, leads

    def forget_sketches(self) -> None:
        """Free their memory, until they are wanted again."""
        for cached in ("sketches", "text_sketches"):
            vars(self).pop(cached, None)

    @cached_property
    def by_id(self) -> Ints:
        return order_of_ids(self.ids)

    @cached_property
    def index(self) -> Index:
        """The right side, ready to be searched."""
        return Index(self.texts.tokens, self.sides[1])

    def prepare(self) -> None:
        """Build, on every core, all that comparing pairs needs."""
        each(Field.prepare, self.fields.values())

    def find(self, side: int, ids: Sequence[str] | pl.Series) -> Ints:
        """Return the records of the left (0) or right (1) side that have these ids, or -1."""
        span = self.sides[side]
        own, wanted = self.ids[span.start : span.stop], pl.Series(ids, dtype=pl.String)
        # Narrowing the search pays only where few are wanted.
        found = (own.is_in(wanted.implode()) if 2 * len(wanted) < len(own) else own.is_not_null()).arg_true()
        return wanted.replace_strict(
            own.gather(found), found + span.start, default=-1, return_dtype=pl.Int64
        ).to_numpy()

    def numbers_of(self, some: "Records") -> Ints:
        """Return the numbers that records which were encoded apart have here, or -1 if they are gone."""
        spans = enumerate(some.sides[: len(some.tables)])
        return np.concatenate([self.find(side, some.ids[span.start : span.stop]) for side, span in spans])

    def require(self, side: int, ids: Sequence[str] | pl.Series) -> Ints:
        """As `find`, but refuse an unknown id."""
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
        """Return the left (0) or right (1) table, which are the same if there is only one."""
        return self.tables[-side]

    def _by_content(self, sides: Ints) -> Ints:
        """Return the order of the rows of both tables, while the fields still have them as they were given."""
        ids = pl.concat(as_text(table.ids) for table in self.tables)
        keys = pl.DataFrame({"side": sides, "text": self.whole_texts(), "id": ids})
        return keys.with_row_index().sort("side", "text", "id")["index"].to_numpy().astype(np.int64)


def _unmoved(tables: Sequence[Table]) -> Ints:
    return np.concatenate([np.arange(len(table), dtype=np.int32) for table in tables])


def _scrambled(tables: Sequence[Table]) -> Ints:
    return np.concatenate(each(scrambled_rows, tables), dtype=np.int32)


def _tables_of(tables: Sequence[Table], rows: Ints, records: Ints) -> list[Table]:
    by_side = np.split(records, [np.searchsorted(records, len(tables[0]))])
    return [taken(table, rows[own]) for table, own in zip(tables, by_side, strict=False)]
