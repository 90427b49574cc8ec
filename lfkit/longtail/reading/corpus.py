"""The rows and the knowledge base, cleaned, under the same columns, and with what their tables and labels show."""

import polars as pl

from lfkit.longtail.columns import (
    ID,
    IMPLIED,
    KEY,
    KEYS,
    LABEL,
    LISTED_IN,
    OWN,
    POPULARITY,
    RANK,
    ROW,
    TABLE,
    TYPE,
    WRITTEN,
)
from lfkit.longtail.reading import cells, keys, table_facts
from lfkit.longtail.reading.cuts import Cuts
from lfkit.longtail.shards import Shards, Side
from lfkit.matching.profiling.ordering import is_large
from lfkit.similarity.hashing import fingerprints
from lfkit.tables.frames import as_text
from lfkit.tables.kinds import Kind
from lfkit.tables.parsing import parse_numbers
from lfkit.tables.table import find_column, require_column

PARENT = "subClassOf"
RECORDS_IN_A_PIECE = 50_000
MOST_TABLES = 64  # that are kept of those which list a label


class Corpus:
    """Both inputs, with a column for each fact that takes other records to find, so that a pair needs only its two.

    Attributes
    ----------
    stated, kinds, implied
        The columns that the rows have, each property's kind, and the properties of which some table implies a value.
    cuts
        Those that were given, and those that these labels show.
    namesake_share
        The share of the instances' labels that another instance has too.
    """

    def __init__(self, rows: Side, kb: Side, cuts: Cuts) -> None:
        web, known = self._aligned(rows, kb)
        header, samples = web.header(), [side.map(_samples).gather() for side in (known, web)]
        self.kinds = {
            name: Kind.LIST if name == TYPE else cells.kind_of(*(one[name].drop_nulls() for one in samples))
            for name in sorted(header.columns)
            if name not in (LABEL, TABLE, POPULARITY, ID, ROW)
        }
        web, known, self.cuts = keys.with_keys(web, known, self.kinds, cuts)
        known = known.map(_cleaned_instances, self.kinds)
        instances = known.map(keys.by_each_key, [ROW, *self.kinds]).by(KEY)
        namesakes = sum(instances.map(_count_namesakes).fetch())
        self.namesake_share = namesakes / max(sum(instances.sizes), 1)
        found = web.map(keys.by_each_key, [ROW, TABLE]).by(KEY).map(table_facts.find_instances, instances)
        web = web.map(table_facts.with_table_facts, found.by(TABLE), self.kinds)

        filled = web.map(pl.DataFrame.count).gather().sum()
        self.implied = [name for name in self.kinds if filled[IMPLIED + name][0]]
        found_out = [fact + name for fact in (IMPLIED, WRITTEN) for name in self.kinds]
        web = web.map(pl.DataFrame.drop, [name for name in found_out if not filled[name][0]])
        self.rows, known = rows.having(keys.arranged(web).map(_with_tables)), keys.arranged(known)
        is_ranked = POPULARITY in header.columns and samples[0][POPULARITY].count()
        self.kb = kb.having(known.map(_with_rank) if is_ranked else known)

    def _aligned(self, rows: Side, kb: Side) -> tuple[Shards, Shards]:
        """Return both as text under the same columns and in as many pieces, with each web table's rows together."""
        web = rows.shards.map(_as_text, _roles(rows, [TABLE, TYPE])).map(_with_table)
        known = kb.shards.map(_as_text, _roles(kb, [TYPE, POPULARITY]))
        if {TYPE, PARENT} <= set(known.header().columns):
            known = known.map(_with_ancestors, known.map(_parents).gather())
        own, header = _users(web.header()), _users(known.header())
        self.stated = [name for name in own.columns if name != TABLE]
        names = {name: column for column in own.columns if (name := find_column(header, column))}
        both = pl.concat([own, header.rename(names)], how="diagonal")
        size = sum(web.sizes) + sum(known.sizes)
        n_pieces = size // RECORDS_IN_A_PIECE + 1 if is_large([range(size)]) else 1
        known = known.map(pl.DataFrame.rename, names).map(_widened, both)
        return web.map(_widened, both).by(TABLE, n_pieces), known.by(LABEL, n_pieces)


def _users(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.select(name for name in frame.columns if not name.startswith(OWN))


def _roles(side: Side, optional: list[str]) -> dict[str, str]:
    """Return the usual name of each column that has a role."""
    header = _users(side.shards.header())
    names = {name: role for role in optional if (name := find_column(header, role))}
    return names | {require_column(header, LABEL, table=side.name): LABEL}


def _as_text(frame: pl.DataFrame, roles: dict[str, str]) -> pl.DataFrame:
    # A whole number is spelt the same whether or not its piece has fractions too.
    texts = (as_text(one).str.strip_suffix(".0" if one.dtype.is_float() else "") for one in _users(frame))
    return frame.with_columns(texts).rename(roles)


def _with_table(web: pl.DataFrame) -> pl.DataFrame:
    """Give a row without a table one of its own."""
    own = as_text(web[ID]).alias(TABLE)
    return web.with_columns(web[TABLE].fill_null(own) if TABLE in web.columns else own)


def _widened(frame: pl.DataFrame, header: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([header, frame], how="diagonal")


def _parents(known: pl.DataFrame) -> pl.DataFrame:
    """A class is a record whose label is a type."""
    parents = cells.split(known[PARENT])
    return parents.select(value=known[LABEL].gather(parents["cell"]), parent="value")


def _with_ancestors(known: pl.DataFrame, parents: pl.DataFrame) -> pl.DataFrame:
    """Add to each instance's types all those above them."""
    types = found = cells.split(known[TYPE])
    while found.height:
        found = found.join(parents, "value").select("cell", value="parent").join(types, ["cell", "value"], how="anti")
        types = pl.concat([types, found := found.unique().sort("cell", "value")])
    return known.with_columns(cells.rejoin(types, known.height).alias(TYPE)).drop(PARENT)


def _samples(frame: pl.DataFrame) -> pl.DataFrame:
    samples = map(cells.sample, _users(frame))
    return pl.DataFrame([one.extend_constant(None, cells.SAMPLE - len(one)) for one in samples])


def _cleaned_instances(known: pl.DataFrame, kinds: dict[str, Kind]) -> pl.DataFrame:
    return known.with_columns(cells.cleaned(known[name], kind) for name, kind in kinds.items())


def _count_namesakes(instances: pl.DataFrame) -> int:
    return int(instances[KEY].is_duplicated().sum())


def _with_tables(web: pl.DataFrame) -> pl.DataFrame:
    listing = web.select(KEYS, table=fingerprints(web[TABLE]) % 10**8).drop_nulls().unique()
    words = pl.col("table").sort().head(MOST_TABLES).cast(pl.String).str.join(" ").alias(LISTED_IN)
    return web.join(listing.group_by(KEYS).agg(words), KEYS, how="left", maintain_order="left")


def _with_rank(known: pl.DataFrame) -> pl.DataFrame:
    instances = pl.DataFrame({KEY: keys.shortest(known[KEYS]), RANK: parse_numbers(known[POPULARITY]).fill_null(0)})
    return known.with_columns(instances.select((1 / pl.col(RANK).rank("min", descending=True).over(KEY)).alias(RANK)))
