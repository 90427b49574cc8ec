"""Columns that are made from others, so that two tables of different layouts can be compared."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from lfkit.matching.knowledge.people import in_spoken_order

GIVEN_NAME, GIVEN_NAMES = "given name", "given names"
JOINED, NEGATED = "joined", "negated"

Cut = Callable[[pl.Series], pl.Series]


def _clause(place: int, pattern: str) -> Cut:
    return lambda cells: (
        cells.str.replace_all("[;\n]", ",")
        .str.split(",")
        .list.get(place, null_on_oob=True)
        .str.strip_chars()
        .str.extract(pattern)
    )


def _of_name(pattern: str) -> Cut:
    return lambda cells: in_spoken_order(cells).str.strip_chars().str.extract(pattern)


_WORDS = {
    "all": r"(.+)",
    "first word": r"^(\S+)",
    "last word": r"(\S+)$",
    "all but the first word": r"^\S+\s+(.+)",
    "all but the last word": r"(.+?)\s+\S+$",
    "last two words": r"(\S+\s+\S+)$",
    "all but the last two words": r"(.+?)\s+\S+\s+\S+$",
}
_FAMILY = (
    r"(?:(?:van|von|de|der|den|del|della|di|da|dos|du|la|le|el|al|bin|ter|ten)\s+)*\S+(?:\s+(?:[js]n?r|i[iv]i?)\.?)?"
)
# Of cuts that do equally well, the first is taken.
CUTS: dict[str, Cut] = {
    GIVEN_NAME: _of_name(r"^(\S+)\s"),
    "family name": _of_name(rf"(?i)^(?:.+?\s+)??({_FAMILY})$"),
    GIVEN_NAMES: _of_name(rf"(?i)^(.+?)\s+{_FAMILY}$"),
    "middle names": _of_name(rf"(?i)^\S+\s+(.+?)\s+{_FAMILY}$"),
} | {
    f"{name} of clause {place}": _clause(place, words) for place in (0, -1, -2, -3, 1) for name, words in _WORDS.items()
}


class Derived(NamedTuple):
    """A column that is its ``sources`` `JOINED`, or its one source `NEGATED` or cut by one of the `CUTS`."""

    name: str
    sources: tuple[str, ...]
    how: str

    def of(self, columns: Mapping[str, pl.Series]) -> pl.Series:
        cells = [columns[name].alias(name) for name in self.sources]
        if self.how == JOINED:
            return pl.select(pl.concat_str(*cells, separator=" ", ignore_nulls=True).replace("", None)).to_series()
        if self.how == NEGATED:
            # As text, since the column's decimal mark is not known here.
            unsigned = cells[0].str.replace_all(r"[-−+()]", "").str.strip_chars()
            return unsigned.zip_with(cells[0].str.contains(r"[-−(]").fill_null(False), "-" + unsigned)
        return CUTS[self.how](cells[0])


def rearranged(columns: Mapping[str, pl.Series], layout: Sequence[Derived]) -> dict[str, pl.Series]:
    """Return the columns with the derived ones."""
    found = dict(columns)
    for derived in layout:
        found[derived.name] = derived.of(found).alias(derived.name)
    return found
