"""Rows, or entities and instances, as the matcher's records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from lfkit.arrays import Ints
from lfkit.longtail.columns import FULL_LABEL, IMPLIED, KEYS, LABEL, LISTED_IN, OWN, POPULARITY, TABLE
from lfkit.longtail.comparing.fields import WebKind
from lfkit.matching.pairs import Pairs, renumbered
from lfkit.matching.profiling.fields import Field
from lfkit.matching.profiling.profile import Fields, Profile
from lfkit.matching.profiling.records import Records
from lfkit.matching.profiling.survey import survey
from lfkit.parallel import each
from lfkit.similarity.tokens import Overlap, Vocabulary
from lfkit.tables.kinds import Kind
from lfkit.tables.table import Table


class WebRecords(Records):
    """The tables come with lfkit's own columns, which are set apart as ``facts``, so that rules and people see none.

    ``implied`` has, for a property that tables imply, the field with its blanks filled in that way.
    """

    profile: "WebProfile"

    def __init__(self, tables: Sequence[Table], profile: "WebProfile", *, rows: Ints) -> None:
        self.facts = [replace(table, frame=table.frame.select(pl.col(f"^{OWN}.*$"))) for table in tables]
        visible = [replace(table, frame=table.frame.select(pl.exclude(f"^{OWN}.*$"))) for table in tables]
        super().__init__(visible, profile, fields=profile.encode(tables), rows=rows)
        self.implied = {name: self._columns[IMPLIED + name] for name in self.fields if IMPLIED + name in self._columns}

    @cached_property
    def prints(self) -> Ints:
        """Namesakes are common, so no two rows are taken for copies."""
        return np.zeros(self.size, np.int64)

    def tables_of(self, records: Ints) -> list[Table]:
        facts = Records(self.facts, self.profile, fields={}, rows=self.rows).tables_of(records)
        tables = super().tables_of(records)
        return [replace(one, frame=one.frame.hstack(own.frame)) for one, own in zip(tables, facts, strict=True)]

    def prepare(self) -> None:
        each(lambda field: field.prepare(), self._columns.values())

    def fact(self, name: str, side: int, records: Ints) -> pl.Series:
        """Return one of lfkit's own columns, for records of the left (0) or right (1) side."""
        return self.facts[-side].frame[name].gather(self.rows[records])

    def overlap(self, name: str, pairs: Pairs) -> Overlap:
        """Compare a fact that is a set of words."""
        own, places = renumbered(pairs)
        by_side = np.split(own, [np.searchsorted(own, self.sides[0].stop)])
        words = pl.concat(self.fact(name, side, records) for side, records in enumerate(by_side))
        return self.profile.vocabularies[name].sets(words).overlap(*places)


@dataclass(frozen=True, eq=False)
class WebProfile(Profile):
    """``implied`` names the columns of implied values, and ``vocabularies`` has the counts of the facts' words."""

    implied: list[str]
    vocabularies: dict[str, Vocabulary]
    namesake_share: float

    records_type = WebRecords

    def encode(self, tables: Sequence[Table]) -> Fields:
        def encode(name: str) -> Field:
            return Field.by(self.column_stats[name.removeprefix(IMPLIED)], _cells(tables, name))

        names = [*self.paired, *self.implied]
        return dict(zip(names, each(encode, names), strict=True))


def profile_of(
    tables: Sequence[Table], population: int, kinds: Mapping[str, Kind], namesake_share: float
) -> WebProfile:
    """Survey all records, or a sample of them."""
    kinds, first = {LABEL: Kind.NAME, **kinds}, tables[0].frame
    ignore = [name for name in (TABLE, POPULARITY) if name in first.columns]
    columns = [pl.col(KEYS if name == LABEL else name).alias(name) for name in (*kinds, *ignore)]
    visible = [replace(table, frame=table.frame.select(columns)) for table in tables]
    readers = {name: WebKind(kind) for name, kind in kinds.items()}
    profile = survey(visible, {}, readers, ignore, population=population, probing=False)[0]
    words = {FULL_LABEL: pl.concat(table.frame[FULL_LABEL] for table in tables)}
    if LISTED_IN in first.columns:
        words[LISTED_IN] = first.unique(KEYS)[LISTED_IN]
    return WebProfile(
        **vars(profile),
        implied=[name for name in first.columns if name.startswith(IMPLIED)],
        vocabularies={name: Vocabulary.of(texts, words=True, triples=False) for name, texts in words.items()},
        namesake_share=namesake_share,
    )


def _cells(tables: Sequence[Table], name: str) -> list[pl.Series]:
    cells = [table.frame[KEYS if name == LABEL else name.removeprefix(IMPLIED)] for table in tables]
    return [cells[0].fill_null(tables[0].frame[name]), *cells[1:]] if name.startswith(IMPLIED) else cells
