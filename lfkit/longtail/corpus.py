"""The rows and the knowledge base, cleaned, under the same columns."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from lfkit.longtail import cells
from lfkit.longtail.labels import label_keys, with_lost_letters
from lfkit.tables.frames import as_text
from lfkit.tables.kinds import Kind
from lfkit.tables.parsing import parse_numbers
from lfkit.tables.table import Table, find_column, require_column

LABEL, TABLE, TYPE, POPULARITY = "label", "table", "type", "popularity"
PARENT = "subClassOf"
FEWEST_ANCHORS = 3
IMPLYING_SHARE = 0.8
_AFTER_COMMA = r", [^|]{4,}$"
_FACTORS = np.array(sorted({factor**power for factor in cells.UNITS.values() for power in (1, -1)}))


@dataclass(frozen=True)
class Side:
    """A table with each record's label ``keys``, and the values that its web table has ``implied``."""

    table: Table
    keys: pl.Series
    implied: pl.DataFrame


class Corpus:
    """Both inputs. An anchor is a row with an instance of its label: a likely match, known before any matching."""

    def __init__(self, rows: Table, kb: Table) -> None:
        web, known = _with_roles(rows, [TABLE, TYPE]), _with_roles(kb, [TYPE, POPULARITY])
        if TYPE in known.columns and PARENT in known.columns:
            known = known.with_columns(_with_ancestors(known)).drop(PARENT)
        if TABLE not in web.columns:
            web = web.with_columns(as_text(rows.ids).alias(TABLE))
        web = web.with_columns(pl.col(TABLE).fill_null(as_text(rows.ids)))
        known = known.rename({name: own for own in web.columns if (name := find_column(known, own))})
        self.stated = [name for name in web.columns if name != TABLE]
        both = pl.concat([web, known], how="diagonal")
        web, known = both.head(len(rows)), both.slice(len(rows))
        self.kinds = {
            name: Kind.LIST if name == TYPE else cells.kind_of(known[name], web[name])
            for name in sorted(set(both.columns) - {LABEL, TABLE, POPULARITY})
        }
        ranked = POPULARITY in known.columns and known[POPULARITY].count()
        self.popularity = parse_numbers(known[POPULARITY]) if ranked else None

        labels = cells.rejoin(cells.split(with_lost_letters(web[LABEL], known[LABEL])), len(rows))
        web = web.with_columns(labels.alias(LABEL))
        keys, kb_keys = (
            _row_keys(web),
            self._with_short_keys(known),
        )
        instances = cells.split(kb_keys).select(key="value", instance="cell")
        self.known_keys = instances["key"]
        self.namesake_share = float(self.known_keys.is_duplicated().sum()) / max(len(instances), 1)
        anchors = cells.split(keys).select(key="value", row="cell").join(instances.unique("key", keep="none"), "key")
        self._anchors = anchors.with_columns(web[TABLE].gather(anchors["row"]))
        known = known.with_columns(self._cleaned(known[name]) for name in self.kinds)
        web = web.with_columns(self._cleaned(web[name], web[TABLE], known[name]) for name in self.kinds)
        implied = pl.DataFrame([self._implied(known[name], web[TABLE]) for name in self.kinds])
        implied = pl.DataFrame([column for column in implied if column.count()])
        self.rows = Side(Table(rows.name, rows.ids, web), keys, implied)
        self.kb = Side(Table(kb.name, kb.ids, known), kb_keys, pl.DataFrame())

    def _with_short_keys(self, known: pl.DataFrame) -> pl.Series:
        """Let a label that ends in one of the instance's own values, as "Tulsa, Oklahoma" does, go without it too."""
        keys = _keys(known[LABEL])
        found = [cells.split(keys), cells.split(_keys(known[LABEL].str.replace(_AFTER_COMMA, "")))]
        for name in (name for name, kind in self.kinds.items() if kind == Kind.TEXT):
            values = cells.split(known[name])
            ends = values.select("cell", end=" " + cells.once_each(label_keys, values["value"]))
            ending = found[0].join(ends, "cell").filter(pl.col("value").str.ends_with(pl.col("end")))
            found.append(ending.select("cell", pl.col("value").str.strip_suffix(pl.col("end"))).sort("cell", "value"))
        return cells.rejoin(pl.concat(found), len(keys))

    def _cleaned(self, column: pl.Series, tables: pl.Series | None = None, known: pl.Series | None = None) -> pl.Series:
        values, kind = cells.split(column), self.kinds[column.name]
        if kind == Kind.DATE:
            values = values.with_columns(value=cells.once_each(cells.dates, values["value"]))
        elif kind == Kind.NUMBER:
            distinct = values["value"].unique().sort()
            read = cells.quantities(distinct).with_columns(distinct)
            values = values.join(read, "value", maintain_order="left")
            if tables is not None and known is not None:
                values = self._in_known_unit(values, tables, known)
            values = values.with_columns(value=cells.number_text(values["number"]))
        return cells.rejoin(values, len(column)).alias(column.name)

    def _in_known_unit(self, values: pl.DataFrame, tables: pl.Series, known: pl.Series) -> pl.DataFrame:
        """Rescale a table whose anchors show that it counts in another unit. Values that name one go together."""
        group = pl.when(~pl.col("has_unit")).then(tables.gather(values["cell"])).otherwise(pl.lit(""))
        values = values.with_columns(group=group)
        wanted = known.str.extract(r"^([^|]*)").cast(pl.Float64).gather(self._anchors["instance"])
        paired = values.join(self._anchors.select(cell="row", wanted=wanted), "cell")
        ratio = (pl.col("wanted") / pl.col("number")).log()
        usual = ((ratio - ratio.median()).abs() < 0.1).sum()
        groups = paired.filter(ratio.is_finite()).group_by("group").agg(ratio=ratio.median(), n=pl.len(), usual=usual)
        groups = groups.filter(pl.col("usual") >= FEWEST_ANCHORS, 2 * pl.col("usual") > pl.col("n"))
        gaps = np.abs(groups["ratio"].to_numpy()[:, None] - np.log(_FACTORS))
        factors = groups.select("group", factor=np.where(gaps.min(axis=1) < 0.05, _FACTORS[gaps.argmin(axis=1)], 1))
        values = values.join(factors, "group", how="left", maintain_order="left")
        return values.with_columns(pl.col("number") * pl.col("factor").fill_null(1))

    def _implied(self, known: pl.Series, tables: pl.Series) -> pl.Series:
        """Return for each row the values that most of its table's anchors have in the knowledge base."""
        anchors = self._anchors.select(TABLE, cell="instance").unique()
        held = anchors.with_columns(size=pl.len().over(TABLE)).join(cells.split(known), "cell")
        counts = held.group_by(TABLE, "value").agg(pl.len(), pl.col("size").first())
        common = counts.filter(pl.col("len") >= FEWEST_ANCHORS, pl.col("len") >= IMPLYING_SHARE * pl.col("size"))
        implied = common.group_by(TABLE).agg(pl.col("value").sort().str.join(cells.SEPARATOR))
        return tables.to_frame().join(implied, TABLE, how="left", maintain_order="left")["value"].alias(known.name)


def _with_roles(table: Table, optional: list[str]) -> pl.DataFrame:
    """Return the table as text, with the columns that have a role under their usual names."""
    frame = pl.DataFrame([as_text(column) for column in table.frame])
    names = {name: role for role in optional if (name := find_column(frame, role))}
    return frame.rename(names | {require_column(frame, LABEL, table=table.name): LABEL})


def _with_ancestors(known: pl.DataFrame) -> pl.Series:
    """Return each instance's types and all those above them. A class is a record whose label is a type."""
    parents = cells.split(known[PARENT])
    parents = parents.select(value=known[LABEL].gather(parents["cell"]), parent="value")
    types = found = cells.split(known[TYPE])
    while found.height:
        found = found.join(parents, "value").select("cell", value="parent").join(types, ["cell", "value"], how="anti")
        types = pl.concat([types, found := found.unique().sort("cell", "value")])
    return cells.rejoin(types, known.height).alias(TYPE)


def _keys(labels: pl.Series, *, qualifiers: bool = False) -> pl.Series:
    values = cells.split(labels)
    keys = cells.once_each(partial(label_keys, qualifiers=qualifiers), values["value"])
    return cells.rejoin(values.with_columns(value=keys), len(labels))


def _row_keys(web: pl.DataFrame) -> pl.Series:
    """Drop a label's qualifier, unless some table needs it, as for "Korea (North)" and "Korea, South"."""
    keys = web.select(
        TABLE, full=_keys(web[LABEL], qualifiers=True), bare=_keys(web[LABEL].str.replace(_AFTER_COMMA, ""))
    )
    several = keys.filter(pl.col("bare").is_not_null()).unique().filter(pl.struct(TABLE, "bare").is_duplicated())
    needed = pl.col("bare").is_in(several["bare"].implode())
    return keys.select(pl.when(needed).then("full").otherwise("bare")).to_series()
