"""The keys that records go by, and the order of the records."""

from collections.abc import Callable, Sequence
from functools import partial

import polars as pl

from lfkit.longtail.columns import FULL_LABEL, ID, IN_ORDER, KEY, KEYS, LABEL, OWN, POPULARITY, TABLE
from lfkit.longtail.reading import cells
from lfkit.longtail.reading.cuts import Cuts, keys_among, learn_cuts, shortened
from lfkit.longtail.reading.labels import guess_lost_letters, label_keys, words_among
from lfkit.longtail.shards import Shards
from lfkit.tables.frames import as_text
from lfkit.tables.kinds import Kind

FEWEST_TURNED = 3
_AFTER_COMMA = r", [^|]{4,}$"
_TURNED = r"^([^,(]+), ([^,(]+)(?:\(.*)?$"


def with_keys(web: Shards, known: Shards, kinds: dict[str, Kind], earlier: Cuts) -> tuple[Shards, Shards, Cuts]:
    """Give rows and instances the keys that bring their labels to one form. Also return the cuts that were used.

    A row loses its label's qualifier, unless some table needs it, as for "Korea (North)" and "Korea, South".
    """
    web, known = web.map(_with_both_keys, _lost_letters(web, known)), known.map(_with_instance_keys, kinds)
    ambiguous = web.map(_ambiguous).gather()
    web = _choosing(_with_turned_keys, web, web.map(_turned), known)
    cuts = earlier | learn_cuts(web, known)
    known = known.map(_with_short_keys, cuts.omitted)
    web = _choosing(_with_best_keys, web, web.map(_shortened, cuts.added | cuts.omitted), known)
    ambiguous = ambiguous.vstack(web.map(_ambiguous).gather())
    return web.map(_with_needed_keys, ambiguous[KEYS].unique()), known, cuts


def _with_instance_keys(known: pl.DataFrame, kinds: dict[str, Kind]) -> pl.DataFrame:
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


def _with_short_keys(known: pl.DataFrame, cuts: frozenset[str]) -> pl.DataFrame:
    labels = cells.split(known[LABEL])
    shorts = shortened(labels["value"], cuts)
    keys = [cells.split(known[KEYS]), shorts.select(labels["cell"].gather(shorts["place"]), value="short")]
    return known.with_columns(cells.rejoin(pl.concat(keys), len(known)).alias(KEYS))


def _choosing(choose: Callable[..., pl.DataFrame], web: Shards, forms: Shards, known: Shards) -> Shards:
    """``forms`` has another `KEY` for the row ``cell``. Choose, knowing which of these and the ``own`` are known."""
    forms = forms.map(_beside_own_keys, web)
    return web.map(choose, forms, keys_among(known, forms.map(_distinct_keys).gather()[KEY]))


def _beside_own_keys(forms: pl.DataFrame, web: pl.DataFrame) -> pl.DataFrame:
    """A row with several labels keeps them."""
    forms = forms.with_columns(web[TABLE].gather(forms["cell"]), own=web[KEYS].gather(forms["cell"])).drop_nulls()
    return forms.filter(~pl.col("own").str.contains(cells.SEPARATOR, literal=True))


def _distinct_keys(forms: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([forms[KEY], forms["own"]]).unique().to_frame()


def _turned(web: pl.DataFrame) -> pl.DataFrame:
    labels = web.select(LABEL).with_row_index("cell").filter(pl.col(LABEL).str.contains(_TURNED))
    turned = labels[LABEL].str.replace(_TURNED, "$2 $1")
    return labels.with_columns(turned, _keys(turned).alias(KEY))


def _with_turned_keys(web: pl.DataFrame, forms: pl.DataFrame, instance_keys: pl.Series) -> pl.DataFrame:
    """Turn "Curie, Marie" round if that makes it known, or if its table's labels are more often known that way."""
    by_turning, as_it_is = (pl.col(name).is_in(instance_keys.implode()) for name in (KEY, "own"))
    is_custom = by_turning.sum() >= FEWEST_TURNED + (as_it_is & ~by_turning).sum()
    turned = forms.filter(by_turning | is_custom.over(TABLE))
    rows = turned["cell"]
    return web.with_columns(
        web[KEYS].scatter(rows, turned[KEY]), web[LABEL].scatter(rows, turned[LABEL]).alias(IN_ORDER)
    )


def _shortened(web: pl.DataFrame, cuts: frozenset[str]) -> pl.DataFrame:
    return shortened(web[IN_ORDER], cuts).select(pl.col("place").alias("cell"), pl.col("short").alias(KEY))


def _with_best_keys(web: pl.DataFrame, forms: pl.DataFrame, instance_keys: pl.Series) -> pl.DataFrame:
    """Shorten an unknown label as little as makes it known, or else as far as the cuts go."""
    is_known, size = pl.col(KEY).is_in(instance_keys.implode()), pl.col(KEY).str.len_chars().cast(pl.Int32)
    forms = forms.filter(~pl.col("own").is_in(instance_keys.implode()))
    best = forms.sort(~is_known, pl.when(is_known).then(-size).otherwise(size), KEY).unique("cell", keep="first")
    return web.with_columns(web[KEYS].scatter(best["cell"], best[KEY])).drop(IN_ORDER)


def _ambiguous(web: pl.DataFrame) -> pl.DataFrame:
    labels = web.select(TABLE, KEYS, FULL_LABEL).drop_nulls(KEYS).unique()
    return labels.filter(pl.struct(TABLE, KEYS).is_duplicated()).select(KEYS).unique()


def _with_needed_keys(web: pl.DataFrame, ambiguous: pl.Series) -> pl.DataFrame:
    needed = pl.col(KEYS).is_in(ambiguous.implode())
    return web.with_columns(pl.when(needed).then(FULL_LABEL).otherwise(KEYS).alias(KEYS)).drop(FULL_LABEL)
