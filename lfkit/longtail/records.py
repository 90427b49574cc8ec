"""Rows, or entities and instances, as the matcher's records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lfkit.arrays import Ints
from lfkit.longtail.columns import FULL_LABEL, IMPLIED, KEYS, LABEL, LISTED_IN, OWN, POPULARITY, TABLE
from lfkit.longtail.fields import WebField
from lfkit.matching.pairs import Pairs, renumbered
from lfkit.matching.profiling.fields import Field
from lfkit.matching.profiling.profile import Fields, Profile, survey
from lfkit.matching.profiling.records import Records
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
    """``usual`` has each field's distinct values, among which rarity is counted, and ``vocabularies`` the facts'."""

    usual: dict[str, pl.Series]
    vocabularies: dict[str, Vocabulary]
    namesake_share: float

    records_type = WebRecords

    def encode(self, tables: Sequence[Table]) -> Fields:
        def encode(name: str) -> Field:
            census = self.censuses[name.removeprefix(IMPLIED)]
            field = WebField(_cells(tables, name), census.kind, self.usual[name])
            field.census = census
            return field

        return dict(zip(self.usual, each(encode, self.usual), strict=True))


def profile_of(
    tables: Sequence[Table], population: int, kinds: Mapping[str, Kind], namesake_share: float
) -> WebProfile:
    """Survey all records, or a sample of them."""
    kinds, first = {LABEL: Kind.NAME, **kinds}, tables[0].frame
    names = [*kinds, *(name for name in first.columns if name.startswith(IMPLIED))]
    fields = {name: WebField(_cells(tables, name), kinds[name.removeprefix(IMPLIED)]) for name in names}
    compared: Fields = {name: fields[name] for name in kinds}
    ignore = [name for name in (TABLE, POPULARITY) if name in first.columns]
    visible = [replace(table, frame=table.frame.select(*kinds, *ignore)) for table in tables]
    profile = survey(visible, {}, kinds, ignore, population=population, encode=lambda _: compared)[0]
    words = {FULL_LABEL: pl.concat(table.frame[FULL_LABEL] for table in tables)}
    if LISTED_IN in first.columns:
        words[LISTED_IN] = first.unique(KEYS)[LISTED_IN]
    return WebProfile(
        **vars(profile),
        usual={name: field.usual for name, field in fields.items()},
        vocabularies={name: Vocabulary.of(texts, words=True, triples=False) for name, texts in words.items()},
        namesake_share=namesake_share,
    )


def _cells(tables: Sequence[Table], name: str) -> list[pl.Series]:
    cells = [table.frame[KEYS if name == LABEL else name.removeprefix(IMPLIED)] for table in tables]
    return [cells[0].fill_null(tables[0].frame[name]), *cells[1:]] if name.startswith(IMPLIED) else cells
