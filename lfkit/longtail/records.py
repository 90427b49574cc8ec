"""Rows, or entities and instances, as the matcher's records."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial

import numpy as np
import polars as pl
from scipy import sparse

from lfkit.arrays import Bools, Floats, Ints
from lfkit.longtail.cells import once_each, split
from lfkit.longtail.corpus import LABEL, POPULARITY, TABLE, Corpus, Side
from lfkit.longtail.fields import WebField
from lfkit.longtail.labels import label_keys
from lfkit.matching.fields import Field
from lfkit.matching.profile import survey
from lfkit.matching.records import Records
from lfkit.similarity.tokens import TokenSets
from lfkit.tables.kinds import Kind

PHI_DIMENSIONS = 64


class WebRecords(Records):
    """``implied`` has, for a property that tables imply, the field with its blanks filled in that way."""

    def __init__(self, corpus: Corpus, sides: Sequence[Side]) -> None:
        self.corpus, self._given = corpus, sides
        kinds = {LABEL: Kind.NAME, **corpus.kinds}
        ignore = [name for name in (TABLE, POPULARITY) if name in sides[0].table.frame.columns]
        tables = [side.table for side in sides]
        profile, fields = survey(tables, {}, kinds, ignore, encode=lambda texts: self._encode(texts, kinds))
        super().__init__(tables, profile, fields=fields, by_content=True)
        self.order: Ints = self.rows + (np.arange(self.size) >= len(sides[0].table)) * len(sides[0].table)
        self.implied: dict[str, Field] = {}
        for column in sides[0].implied:
            stated = [side.table.frame[column.name] for side in sides]
            self.implied[column.name] = field = WebField([stated[0].fill_null(column), *stated[1:]], kinds[column.name])
            field.codes = field.codes[self.order]
            field.count(self.spare)

    def _encode(self, texts: Sequence[Mapping[str, pl.Series]], kinds: Mapping[str, str]) -> dict[str, Field]:
        columns = {name: [text[name] for text in texts] for name in kinds} | {LABEL: [one.keys for one in self._given]}
        return {name: WebField(sides, Kind(kinds[name])) for name, sides in columns.items()}

    @cached_property
    def keys(self) -> pl.DataFrame:
        """A ``record`` and a ``key`` for each label that a record goes by."""
        return split(pl.concat(side.keys for side in self._given).gather(self.order)).select(record="cell", key="value")

    @cached_property
    def is_known(self) -> Bools:
        """Whether the knowledge base has an instance of each record's very label."""
        named = self.keys.filter(pl.col("key").is_in(self.corpus.known_keys.implode()))
        return np.bincount(named["record"], minlength=self.size) > 0

    @cached_property
    def full_labels(self) -> TokenSets:
        """Each record's label with its qualifier, as a set of words."""
        labels = pl.concat(table.frame[LABEL] for table in self.tables).gather(self.order)
        return TokenSets.of(once_each(partial(label_keys, qualifiers=True), labels), words=True, triples=False)

    @cached_property
    def web_tables(self) -> Ints:
        """A number for each row's table."""
        return self.table(0).frame[TABLE].rank("dense").to_numpy().astype(np.int64)[self.rows] - 1

    @cached_property
    def tables_of_label(self) -> pl.Series:
        """For each code of the label, the tables that have it, as words."""
        matrix = self._incidence
        tables = pl.DataFrame({"label": matrix.nonzero()[0], "table": matrix.indices}).cast({"table": pl.String})
        return tables.group_by("label").agg(pl.col("table").str.join(" ")).sort("label")["table"]

    @cached_property
    def phi_vectors(self) -> Floats:
        """Each table's mean of its labels' vectors of phi correlations, at length 1.

        The vectors have an entry for every label, so they are randomly projected, which keeps their cosines.
        """
        matrix = self._incidence
        share = (matrix.sum(axis=1) / max(matrix.shape[1], 1)).astype(np.float32)[:, None]
        scale = (share < 1) / np.sqrt(np.maximum(share * (1 - share), 1e-9))
        axes = scale * np.random.default_rng(0).standard_normal((len(share), PHI_DIMENSIONS), np.float32)
        by_table = matrix.T @ axes - share.T @ axes
        vectors = matrix.T @ (scale * (matrix @ by_table - share * by_table.sum(axis=0)))
        return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9))

    @cached_property
    def _incidence(self) -> sparse.csr_array:
        codes = self.fields[LABEL].codes
        places = codes[codes >= 0], self.web_tables[codes >= 0]
        shape = codes.max(initial=-1) + 1, self.web_tables.max(initial=-1) + 1
        return sparse.csr_array((np.ones(len(places[0]), np.float32), places), shape=shape).sign()
