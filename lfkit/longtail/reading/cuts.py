"""The parts of labels that one side writes and the other leaves out, as the "Inc" of a firm or the "Lake" of a lake.

A cut is a word or mark at which a label is shortened: "inc…" drops that word and what follows it, and "…lake" that word
and what precedes it. A cut is learned if it turns far more unknown labels into known ones than chance would. The
knowledge base shows what chance does, since no two of its instances are the same: "Doom" is there beside "Doom II".
"""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from lfkit.longtail.columns import IN_ORDER, KEY, KEYS, LABEL
from lfkit.longtail.reading import cells
from lfkit.longtail.reading.labels import MOST_LETTERS, MOST_WORDS, QUALIFIER, label_keys
from lfkit.longtail.shards import Shards

SAMPLE = 20_000  # labels of each side
MARGIN, TIMES_CHANCE = 5, 3  # a cut must find this many labels, plus this many times those that chance would
PRIOR_LABELS = 5
_TOKEN = r"\s*(?:\w+(?:[-?'’.]\w+)*|[^\w\s])"


@dataclass(frozen=True)
class Cuts:
    """The tables write what the ``added`` cuts drop, and the knowledge base writes what the ``omitted`` ones drop."""

    added: frozenset[str] = frozenset()
    omitted: frozenset[str] = frozenset()

    def __or__(self, other: "Cuts") -> "Cuts":
        return Cuts(self.added | other.added, self.omitted | other.omitted)


def learn_cuts(web: Shards, known: Shards) -> Cuts:
    """Learn from a sample of each side's labels, which are looked up among all the `KEYS` of the other."""
    samples = [
        side.map(_sample, label, SAMPLE // len(side) + 1).gather().unique().sort(pl.all())
        for side, label in [(web, IN_ORDER), (known, LABEL)]
    ]
    rows, instances = (_with_cuts(sample) for sample in samples)
    instance_keys = keys_among(known, pl.concat([samples[0][KEY], rows["short"], instances["short"]]))
    is_known, finds = (pl.col(name).is_in(instance_keys.implode()) for name in (KEY, "short"))
    rows, instances = (side.with_columns(finds=finds) for side in (rows, instances))
    added = _added(rows.filter(~is_known), [rows.filter(is_known), instances])

    # A sample of the instances finds only its share of the rows' labels, in both counts alike.
    shorts = instances.unique(["cut", "short"]).with_columns(
        listed=pl.col("short").is_in(keys_among(web, instances["short"]).implode())
    )
    known_share = samples[0].select(is_known.mean()).item() or 0
    return Cuts(added, _omitted(shorts, known_share, sum(web.map(_count_keys).fetch()), sum(known.sizes)))


def shortened(labels: pl.Series, cuts: Collection[str] | None = None) -> pl.DataFrame:
    """Return each label's ``place``, with every ``cut`` that it has, or with these, and the ``short`` key left by it.

    Examples
    --------
    >>> shortened(pl.Series(["Lake Tuf", "Acme Inc."]), ["…lake", "inc…"]).rows()
    [(0, '…lake', 'tuf'), (1, 'inc…', 'acme')]
    """
    if cuts is not None and not cuts:
        labels = labels.clear()
    tokens = labels.str.head(MOST_LETTERS).str.replace_all(QUALIFIER, " ").str.extract_all(_TOKEN)
    frame = tokens.to_frame("tokens").with_row_index("place")
    frame = frame.with_columns(at=pl.int_ranges(pl.col("tokens").list.len().clip(0, MOST_WORDS)))
    own, at = pl.col("tokens"), pl.col("at")
    frame = frame.explode("at").drop_nulls().with_columns(token=own.list.get(at).str.strip_chars().str.to_lowercase())
    found = []
    for name, has_rest, rest in [
        ("{}…", at > 0, own.list.head(at)),
        ("…{}", at + 1 < own.list.len(), own.list.slice(at + 1)),
    ]:
        part = frame.filter(has_rest).with_columns(cut=pl.format(name, "token"))
        part = part if cuts is None else part.filter(pl.col("cut").is_in(list(cuts)))
        found.append(part.select("place", "cut", short=rest.list.join("")))
    every = pl.concat(found)
    return every.with_columns(short=cells.once_each(label_keys, every["short"])).drop_nulls().sort(pl.all())


def keys_among(records: Shards, wanted: pl.Series) -> pl.Series:
    """Return the wanted keys that some record goes by."""
    return records.map(_keys_among, wanted.drop_nulls().unique()).gather()[KEY].unique()


def _added(unknown: pl.DataFrame, decoys: list[pl.DataFrame]) -> frozenset[str]:
    """``decoys`` have labels of instances, whose shortened forms can only be those of other instances."""
    finds, counts = pl.col("finds"), _counted(unknown)
    chances = []
    for own in map(_counted, decoys):
        usual = int(own["finds"].sum()) / max(int(own["len"].sum()), 1)
        own = counts.select("cut").join(own, "cut", how="left", maintain_order="left").fill_null(0)
        chances.append((own["finds"] + PRIOR_LABELS * usual) / (own["len"] + PRIOR_LABELS))
    return _beyond_chance(counts, finds, pl.max_horizontal(map(pl.lit, chances)) * pl.col("len"))


def _omitted(shorts: pl.DataFrame, known_share: float, n_labels: int, n_instances: int) -> frozenset[str]:
    """Compare how often the rows' unknown labels are an instance's shortened one with how often known labels are."""
    finds, listed = pl.col("finds"), pl.col("listed")
    counts = shorts.group_by("cut").agg(
        found=(listed & ~finds).sum(), of_rows=(listed & finds).sum(), of_all=finds.sum()
    )
    of_all = pl.col("of_all") / max(n_instances, 1)
    of_rows = (pl.col("of_rows") + PRIOR_LABELS * of_all) / (known_share * n_labels + PRIOR_LABELS)
    by_chance = pl.max_horizontal(of_all, of_rows) * (1 - known_share) * n_labels
    return _beyond_chance(counts, pl.col("found"), by_chance)


def _beyond_chance(counts: pl.DataFrame, found: pl.Expr, by_chance: pl.Expr) -> frozenset[str]:
    return frozenset(counts.filter(found >= MARGIN + TIMES_CHANCE * by_chance)["cut"])


def _counted(shorts: pl.DataFrame) -> pl.DataFrame:
    """Labels that a cut makes the same count once, or one series would speak for all."""
    return shorts.unique(["cut", "short"]).group_by("cut").agg(pl.len(), pl.col("finds").sum()).sort("cut")


def _with_cuts(sample: pl.DataFrame) -> pl.DataFrame:
    shorts = shortened(sample[LABEL])
    return shorts.with_columns(sample[KEY].gather(shorts["place"])).filter(pl.col("short") != pl.col(KEY))


def _sample(records: pl.DataFrame, label: str, most: int) -> pl.DataFrame:
    firsts = records.select(pl.col(label, KEYS).str.extract(r"^([^|]+)")).rename({label: LABEL, KEYS: KEY})
    distinct = firsts.drop_nulls().unique().sort(pl.all())
    return distinct.gather_every(len(distinct) // most + 1)


def _count_keys(records: pl.DataFrame) -> int:
    return records[KEYS].n_unique()


def _keys_among(records: pl.DataFrame, wanted: pl.Series) -> pl.DataFrame:
    keys = records[KEYS].str.split(cells.SEPARATOR).explode()
    return keys.filter(keys.is_in(wanted.implode())).unique().to_frame(KEY)
