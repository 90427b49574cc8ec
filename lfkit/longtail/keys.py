"""The keys that records go by, and the order of the records."""

from collections.abc import Sequence
from functools import partial

import polars as pl

from lfkit.longtail import cells
from lfkit.longtail.columns import FULL_LABEL, ID, KEY, KEYS, LABEL, OWN, POPULARITY, TABLE
from lfkit.longtail.labels import guess_lost_letters, label_keys, words_among
from lfkit.longtail.shards import Shards
from lfkit.tables.frames import as_text
from lfkit.tables.kinds import Kind

_AFTER_COMMA = r", [^|]{4,}$"


def with_row_keys(web: Shards, known: Shards) -> Shards:
    """Drop a label's qualifier, unless some table needs it, as for "Korea (North)" and "Korea, South"."""
    web = web.map(_with_both_keys, _lost_letters(web, known))
    return web.map(_with_needed_keys, web.map(_ambiguous).gather()[KEYS].unique())


def with_instance_keys(known: pl.DataFrame, kinds: dict[str, Kind]) -> pl.DataFrame:
    """Let a label that ends in one of the instance's own values, as "Tulsa, Oklahoma" does, go without it too."""
    found = [cells.split(_keys(labels)) for labels in (known[LABEL], known[LABEL].str.replace(_AFTER_COMMA, ""))]
    for name in (name for name, kind in kinds.items() if kind == Kind.TEXT):
        values = cells.split(known[name])
        ends = values.select("cell", end=" " + cells.once_each(label_keys, values["value"]))
        ending = found[0].join(ends, "cell").filter(pl.col("value").str.ends_with(pl.col("end")))
        found.append(ending.select("cell", pl.col("value").str.strip_suffix(pl.col("end"))).sort("cell", "value"))
    return known.with_columns(cells.rejoin(pl.concat(found), len(known)).alias(KEYS))


def by_each_key(frame: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """Return these columns of a record beside each `KEY` that it has."""
    keys = cells.split(frame[KEYS])
    return frame.select(columns)[keys["cell"]].with_columns(keys["value"].alias(KEY))


def shortest(keys: pl.Series) -> pl.Series:
    values = cells.split(keys).sort(pl.col("value").str.len_bytes(), "value")
    return cells.rejoin(values.unique("cell", keep="first"), len(keys))


def arranged(records: Shards) -> Shards:
    """Bring namesakes together, and sort each piece by content, so that nothing depends on the order of the input."""
    return records.map(_with_home).by(KEY).map(_sorted)


def _with_home(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(shortest(frame[KEYS]).fill_null(as_text(frame[ID])).alias(KEY))


def _sorted(frame: pl.DataFrame) -> pl.DataFrame:
    names = [
        name for name in sorted(frame.columns) if not name.startswith(OWN) and name not in (LABEL, TABLE, POPULARITY)
    ]
    values = pl.concat_str(KEYS, *names, separator=" ", ignore_nulls=True).str.to_lowercase()
    full = cells.once_each(partial(label_keys, qualifiers=True), frame[LABEL]).alias(FULL_LABEL)
    return frame.with_columns(full).sort(values, pl.lit(as_text(frame[ID]))).drop(KEY)


def _lost_letters(web: Shards, known: Shards) -> dict[str, str]:
    """Mend a word that lost an accented letter to a page's encoding, as "M?xico" did, if some label has the word."""
    guesses = guess_lost_letters(web.map(_damaged).gather()[LABEL])
    if guesses.is_empty():
        return {}
    seen = pl.concat(side.map(_seen, guesses["normalised"]).gather() for side in (web, known))[LABEL]
    right = guesses.filter(pl.col("normalised").is_in(seen.implode())).unique("word", keep="first")
    return dict(right.select("word", "mended").sort("word").rows())


def _damaged(web: pl.DataFrame) -> pl.DataFrame:
    return web[LABEL].str.extract_all(r"\p{L}+\?\p{L}+").explode().drop_nulls().unique().to_frame()


def _seen(frame: pl.DataFrame, words: pl.Series) -> pl.DataFrame:
    return words_among(frame[LABEL], words).to_frame(LABEL)


def _keys(labels: pl.Series, *, qualifiers: bool = False) -> pl.Series:
    values = cells.split(labels)
    keys = cells.once_each(partial(label_keys, qualifiers=qualifiers), values["value"])
    return cells.rejoin(values.with_columns(value=keys), len(labels))


def _with_both_keys(web: pl.DataFrame, mended: dict[str, str]) -> pl.DataFrame:
    labels = cells.rejoin(cells.split(web[LABEL].str.replace_many(mended) if mended else web[LABEL]), len(web))
    bare, full = _keys(labels.str.replace(_AFTER_COMMA, "")), _keys(labels, qualifiers=True)
    return web.with_columns(labels.alias(LABEL), bare.alias(KEYS), full.alias(FULL_LABEL))


def _ambiguous(web: pl.DataFrame) -> pl.DataFrame:
    labels = web.select(TABLE, KEYS, FULL_LABEL).drop_nulls(KEYS).unique()
    return labels.filter(pl.struct(TABLE, KEYS).is_duplicated()).select(KEYS).unique()


def _with_needed_keys(web: pl.DataFrame, ambiguous: pl.Series) -> pl.DataFrame:
    needed = pl.col(KEYS).is_in(ambiguous.implode())
    return web.with_columns(pl.when(needed).then(FULL_LABEL).otherwise(KEYS).alias(KEYS)).drop(FULL_LABEL)
