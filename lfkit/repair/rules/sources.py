"""Tables in which several sources report on each thing, and disagree."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np
import polars as pl

from lfkit.arrays import Bools, Ints
from lfkit.errors import InputError
from lfkit.learning.claims import weigh_claims
from lfkit.repair.evidence.cells import BLANK, RARE_SHAPE, Cells
from lfkit.repair.evidence.context import CellsInContext
from lfkit.repair.evidence.dependency import Dependency
from lfkit.repair.rules.base import SUGGESTED, SURE, RepairRule, proposals

_MOST_SOURCES, _FEWEST_REPORTS = 500, 3
_MOST_TRIED = 12  # columns, as the key or the source
_LEAST_LIFT, _LEAST_DISPUTED = 0.25, 0.03
_RULED_OUT = 0.1
_RESPELT = 0.01  # of a column's cells
_FEWEST_CONFIRMED = 3


class SourcesRule(RepairRule):
    """Give a cell the value that the reliable sources report for its key, where they rule its own value out.

    Parameters
    ----------
    column, key, source
        The column to mend, the one that names what each row is about, and the one that names who reports it.
    suggest
        Whether to change nothing until answers show that each key has one right value. Shops may rightly differ on
        a product's price.

    Examples
    --------
    >>> print(SourcesRule("arrival", "flight", "site"))
    Fix: arrival is not what each reliable site reports for its flight.
    """

    kind = "sources"

    def __init__(self, column: str, key: str, source: str, *, suggest: bool = False) -> None:
        self.key, self.source, self.suggest = key, source, suggest
        if len({column, key, source}) < 3:
            raise InputError(f"the column, the key and the source must differ; got {column!r}, {key!r} and {source!r}")
        reason = f"{column} is not what each reliable {source} reports for its {key}"
        super().__init__(column, f"{key} -> {column}: sources", reason, column, key, source, suggest=suggest)

    def propose(self, cells: CellsInContext) -> pl.DataFrame:
        claims = _Claims(cells, *map(cells.name, (self.column, self.key, self.source)))
        known = cells.known_in(claims.column)
        found = claims.fixes({})
        tried = found.filter(pl.col("row").is_in(list(known)), pl.col("chance") > 0.5)["row"]
        tried = tried.filter(claims.values[tried] != BLANK)
        spoilt = sum(known[row] == cells.text[row, claims.column] for row in tried)
        if (self.suggest and (spoilt or len(tried) < _FEWEST_CONFIRMED)) or spoilt > 1 + len(tried) / 2:
            return found.with_columns(pl.col("chance") * SUGGESTED)
        return claims.fixes(known) if known else found


class _Claims:
    """What each source says about each key in one column."""

    def __init__(self, cells: Cells, column: str, key: str, source: str) -> None:
        self.cells, self.column, self.text = cells, column, cells.usual[column]
        self.values, self.keys, self.sources = (cells.codes[name] for name in (column, key, source))
        self.rows = np.flatnonzero((self.values != BLANK) & (self.keys != BLANK))
        if (count := self.sources.max(initial=0) + 1) > _MOST_SOURCES:
            raise InputError(f"{source!r} names {count:,} sources, and the limit is {_MOST_SOURCES}")

    def fixes(self, known: dict[int, str]) -> pl.DataFrame:
        """Return `proposals`, given the right values of some rows. Those hold for all the rows of their keys."""
        said = pl.DataFrame({"key": self.keys[list(known)], "right": pl.Series(known.values(), dtype=pl.String)})
        agreed = said.filter(pl.col("key") != BLANK).unique().unique("key", keep="none")
        rows = pl.DataFrame({"key": self.keys, "old": self.text}).join(agreed, "key", "left", maintain_order="left")
        is_right = (rows["old"] == rows["right"]).cast(pl.Float64).to_numpy()
        belief, claims = np.zeros(len(rows)), (one[self.rows] for one in (self.keys, self.sources, self.values))
        typical = self.cells.typicality(self.column)
        belief[self.rows] = weigh_claims(*claims, prior=typical[self.rows], known=is_right[self.rows])
        rows = rows.with_columns(own=belief).with_row_index("row").filter(pl.col("key") != BLANK)
        likeliest = pl.col("old").sort_by("own", "old").last().over("key")
        rows = rows.with_columns(
            new=pl.coalesce("right", likeliest),
            best=pl.when(pl.col("right").is_null()).then(pl.col("own").max().over("key")).otherwise(1),
        ).filter(pl.col("new") != pl.col("old"))
        chance = rows["best"].to_numpy() * np.where(rows["own"] < _RULED_OUT, SURE, SUGGESTED)
        return proposals(rows["row"].to_numpy(), rows["new"], chance)


def mine_sources(cells: Cells, given: set[tuple[str, str]]) -> Iterator[SourcesRule]:
    """Yield a rule for each column that nearly follows a key, if each row is one source's report on that key.

    The rules change cells only where the dependency is ``given``, or the table shows that it was gathered from
    sources: in two columns or more, some rows write the value of the others in a form of their own.
    """
    found = max(_layouts(cells), key=lambda layout: sum(one.lift for one in layout[2]), default=None)
    if found is not None:
        key, source, disputed = found
        is_gathered = sum(_respelt(one).sum() >= _RESPELT * len(cells) for one in disputed) >= max(2, len(disputed) / 2)
        for one in disputed:
            yield SourcesRule(one.rhs, key, source, suggest=not (is_gathered or (key, one.rhs) in given))


def _layouts(cells: Cells) -> Iterator[tuple[str, str, list[Dependency]]]:
    """Yield a key and a source that together tell the rows apart, with the columns on which the sources disagree."""
    sizes = {name: int(codes.max(initial=BLANK)) + 1 for name, codes in cells.codes.items()}
    repeated = [name for name, size in sizes.items() if _FEWEST_REPORTS <= size <= len(cells) / _FEWEST_REPORTS]
    filled = [name for name in repeated if np.mean(cells.codes[name] == BLANK) < 0.05][:_MOST_TRIED]
    for key, source in permutations(filled, 2):
        # Most sources report on a good part of the keys. Unrelated columns of many values tell the rows apart too.
        if sizes[source] > _MOST_SOURCES or not 0.98 <= sizes[key] * sizes[source] / len(cells) <= 10:
            continue
        if len(np.unique(cells.groups([key, source]))) >= 0.98 * len(cells):
            others = (Dependency(cells, (key,), name, {}) for name in sizes if name not in (key, source))
            disputed = [one for one in others if one.lift > _LEAST_LIFT and _is_disputed(one, cells.codes[source])]
            if disputed:
                yield key, source, disputed


def _is_disputed(found: Dependency, sources: Ints) -> bool:
    """Whether the dependency is often broken, and by some sources far more than by others. Typos fall evenly."""
    reports, breaks = np.bincount(sources + 1), np.bincount(sources + 1, found.breaks)
    rate, seen = breaks.sum() / reports.sum(), reports > 0
    if rate < _LEAST_DISPUTED:
        return False
    return bool(np.mean((breaks - rate * reports)[seen] ** 2 / (rate * (1 - rate) * reports[seen] + 1e-9)) > 3)


def _respelt(found: Dependency) -> Bools:
    """Say which exceptions have a rare shape, and hold the figures or the words of their group's value."""
    old, new = (side.str.to_lowercase().str.replace_all(r"\W", "") for side in (found.old, found.new))
    is_rare = found.cells.typicality(found.rhs)[found.rows] < 4 * RARE_SHAPE
    core = new.str.extract(r"(\d{3,})").fill_null(new)
    return np.asarray(is_rare & pl.select(pl.lit(old).str.contains(pl.lit(core), literal=True)).to_series().to_numpy())
