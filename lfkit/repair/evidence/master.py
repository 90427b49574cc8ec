"""Which of the master data's columns and records stand for the table's."""

from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lfkit.arrays import Bools
from lfkit.errors import InputError
from lfkit.repair.evidence.cells import Cells, likeness, text_of
from lfkit.tables.table import find_column

_KEY_DISTINCTNESS = 0.9
_LEAST_OVERLAP = 0.5
_ALIKE = 0.6


class Master:
    """Trusted records. ``columns`` maps the table's columns to theirs.

    The table's ``rows`` are linked to the ``records``. By column, ``agrees`` says where the two hold the same value.
    """

    def __init__(self, frame: pl.DataFrame, cells: Cells) -> None:
        self.text, self.table = _composed(text_of(frame)).unique(maintain_order=True), _composed(cells.text)
        self._vocabularies: dict[str, pl.Series] = {}
        self.columns = self._pair_columns()
        if not self.columns and len(cells):
            raise InputError(
                f"the master data has none of the table's columns, by name or by values; it has {frame.columns[:10]}. "
                "Give the shared columns the same names"
            )
        self.rows, self.records, self.sureness = (column.to_numpy() for column in self._link())
        self.agrees = {name: holds(self.theirs(name), self.ours(name)).to_numpy() for name in self.columns}

    def ours(self, column: str) -> pl.Series:
        return self.table[column].gather(self.rows)

    def theirs(self, column: str) -> pl.Series:
        return self.text[self.columns[column]].gather(self.records)

    def vouched(self, column: str) -> NDArray[np.object_]:
        """Return, for each row of the table, the value that a surely linked record has there, or ``None``."""
        theirs, values = self.theirs(column), np.full(self.table.height, None, object)
        usable = (self.agrees[column] | self.differs(column)) & (self.sureness >= 0.5)
        values[self.rows[usable]] = np.where(self.agrees[column], self.ours(column), theirs)[usable]
        return values

    def differs(self, column: str) -> Bools:
        """Say which linked rows differ from a record that has one value, neither none nor several."""
        theirs = self.theirs(column)
        return np.asarray(~self.agrees[column] & ((theirs != "") & ~theirs.str.contains("|", literal=True)).to_numpy())

    def vocabulary(self, name: str) -> pl.Series:
        """Return the values in one of the master data's columns."""
        if name not in self._vocabularies:
            words = self.text[name].str.split("|").explode().unique().sort()
            self._vocabularies[name] = words.filter(words != "")
        return self._vocabularies[name]

    def _pair_columns(self) -> dict[str, str]:
        """Pair columns by name, and the rest by their values. Ids that share only a name are left out."""
        named = {ours: theirs for ours in self.table.columns if (theirs := find_column(self.text, ours))}
        pairs = {ours: theirs for ours, theirs in named.items() if theirs != "id" or self._overlap(ours, theirs)}
        free = [name for name in self.text.columns if name not in pairs.values()]
        # Columns of numbers, or of yes and no, overlap by chance.
        varied = (one for one in self.table if one.name not in pairs and one.n_unique() > 2)
        worded = [one.name for one in varied if one.str.contains(r"\pL").any()]
        overlaps = [(self._overlap(ours, theirs), ours, theirs) for ours in worded for theirs in free]
        for overlap, ours, theirs in sorted(overlaps, key=lambda found: -found[0]):
            if overlap >= _LEAST_OVERLAP and ours not in pairs and theirs not in pairs.values():
                pairs[ours] = theirs
        return dict(sorted(pairs.items(), key=lambda pair: self.text.columns.index(pair[1])))

    def _overlap(self, ours: str, theirs: str) -> float:
        filled = self.table[ours].filter(self.table[ours] != "")
        return float(filled.is_in(self.vocabulary(theirs).implode()).sum()) / max(len(filled), 1)

    def _keys(self) -> Iterator[tuple[str, ...]]:
        """Yield the columns that tell the records apart, or failing those a pair of columns that does."""

        def is_key(key: tuple[str, ...]) -> bool:
            values = self.text.select(self.columns[name] for name in key).filter(pl.all_horizontal(pl.all() != ""))
            return values.height > 0 and values.n_unique() >= _KEY_DISTINCTNESS * values.height

        single = list(filter(is_key, combinations(self.columns, 1)))
        yield from single or islice(filter(is_key, combinations(self.columns, 2)), 1)

    def _link(self) -> pl.DataFrame:
        """Link each row to the record that it agrees with most, among those that a key finds."""
        keys, found = list(self._keys()), [pl.DataFrame(schema={"row": pl.UInt32, "record": pl.UInt32})]
        for key in keys:
            ours = self.table.select(key=pl.concat_str(key, separator="\x1f")).with_row_index("row")
            theirs = self.text.select(key=pl.concat_str([self.columns[name] for name in key], separator="\x1f"))
            theirs = theirs.with_row_index("record").with_columns(pl.col("key").str.split("|")).explode("key")
            usable = theirs.filter(pl.col("key").is_unique() & (pl.col("key").str.strip_chars("\x1f") != ""))
            found.append(ours.join(usable, on="key").drop("key").sort("row"))
        links = pl.concat(found).unique(maintain_order=True)
        # Of all columns, and of the keys: another record's zip code brings its city and state along.
        agreed, compared = np.zeros((2, 2, links.height))
        for name, other in self.columns.items():
            mine, given = self.table[name].gather(links["row"]), self.text[other].gather(links["record"])
            known, alike = ((mine != "") & (given != "")).to_numpy(), likeness(mine, given)
            score = known * np.maximum(holds(given, mine).to_numpy(), 0.5 * (alike >= _ALIKE))
            counts = np.array([[1], [any(name in key for key in keys)]])
            agreed, compared = agreed + counts * score, compared + counts * known
        sureness = (agreed / np.maximum(compared, 1)).min(axis=0, initial=1)
        # Where the keys are split, the one that found the record may be the wrong cell, so the other columns decide.
        split = (2 * agreed[1] <= compared[1]) & (compared[0] > compared[1])
        by_others = (agreed[0] - agreed[1]) / (compared[0] - compared[1] + 1)
        links = links.with_columns(sureness=np.where(split, np.minimum(sureness, by_others), sureness))
        best = links.sort("sureness", descending=True, maintain_order=True).unique("row", keep="first")
        return best.sort("row")


def _composed(text: pl.DataFrame) -> pl.DataFrame:
    """Write each accented letter in one way, as Unicode has two that look and mean the same."""
    return text.select(pl.all().str.normalize("NFC"))


def holds(theirs: pl.Series, ours: pl.Series) -> pl.Series:
    """Say where our value is theirs, or one of theirs."""
    return (ours != "") & ((theirs == ours) | theirs.str.split("|").list.contains(ours))
