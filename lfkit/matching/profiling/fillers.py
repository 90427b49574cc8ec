"""Words that a table has in place of a blank, as far as its columns show them before any pair is compared."""

from collections import Counter
from collections.abc import Mapping

import polars as pl

from lfkit.matching import constants as k
from lfkit.similarity.text import normalise

CUSTOMARY = r"^(null|none|nil|n a|nan|unknown|missing|not (given|known|available|applicable)|0{5,}|9{7,}|x{3,})$"
_COMMONEST, _SHARING_COLUMNS = 4, 3


def find_fillers(columns: Mapping[str, pl.Series]) -> frozenset[str]:
    """Return the normalised values that are common, and either customary for a blank or common in unlike columns."""
    common = [_common(column) for column in columns.values()]
    customary = pl.Series([word for words, _ in common for word in words], dtype=pl.String)
    # Few columns of varied values have one commonest word, unless it stands for none.
    leaders = Counter(words[0] for words, stands_out in common if stands_out and not words[0][0].isdigit())
    shared = [word for word, count in leaders.items() if count >= _SHARING_COLUMNS]
    return frozenset([*customary.filter(customary.str.contains(CUSTOMARY)), *shared])


def _common(column: pl.Series) -> tuple[list[str], bool]:
    """Return the commonest values, and whether the first is far commoner than the many others."""
    counts = column.drop_nulls().alias("value").value_counts(name="count")
    top = counts.top_k(_COMMONEST, by=["count", "value"]).sort("count", "value", descending=True)
    top = top.with_columns(normalise(top["value"])).drop_nulls()
    found = top.filter(pl.col("count") >= max(k.FILLER_SHARE * column.count(), 2))
    stands_out = len(found) and len(top) == _COMMONEST and top["count"][0] >= k.STANDING_OUT * top["count"][1]
    return found["value"].to_list(), bool(stands_out)
