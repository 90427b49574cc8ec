"""Everything that a rule can read about pairs of records."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Floats, Ints
from lfkit.matching.comparing.features import TEXT_FEATURES, compare_text
from lfkit.matching.pairs import Pairs
from lfkit.matching.profiling.kinds import TEXTS
from lfkit.matching.profiling.records import Records
from lfkit.tables.frames import as_text


class PairColumns(Mapping[str, Any]):
    """The features, and the records' own values, which are looked up only when a rule asks for them."""

    def __init__(self, records: Records, first: Ints, second: Ints, features: Mapping[str, Floats]) -> None:
        self.records, self.pairs, self.features, self.read = records, (first, second), features, set[str]()

    @cached_property
    def makers(self) -> dict[str, Callable[[], Any]]:
        records, makers = self.records, dict[str, Callable[[], Any]]()
        for side, (prefix, members) in enumerate(zip(("left", "right"), self.pairs, strict=True)):
            table = records.table(side)
            columns = {"id": table.ids, table.ids.name: table.ids, **table.frame.to_dict()}
            if side:
                columns |= {name: columns[own] for name, own in records.paired.items() if own in columns}
            blanked = {name: records.profile.stats(name).blanked for name in records.paired}
            for name, one in columns.items():
                makers[f"{prefix}_{name}"] = partial(_values, one, blanked.get(name, ()), records, members)
            for name in records.paired:
                parts = (part for part in records.profile.stats(name).values.columns if part != "words")
                makers |= {f"{prefix}_{name}.{part}": partial(_part, records, members, name, part) for part in parts}
            makers.setdefault(f"{prefix}_words", partial(_categories, records, members))
        for name in records.paired:
            kind = np.array(str(records.profile.stats(name).kind), object)
            makers[f"kind_{name}"] = partial(np.broadcast_to, kind, len(self.pairs[0]))
            if holds := getattr(records.profile.stats(name).reader, "holds", None):
                makers[f"holds_{name}"] = partial(np.broadcast_to, np.array(holds, object), len(self.pairs[0]))
        for name, stats in records.profile.aside.items():
            of_texts = ["containment", "no_rival_words"] if stats.kind in TEXTS else []
            measures = ["similarity", "rarity", *of_texts]
            makers |= {f"{one}_{name}": partial(_compared, records, self.pairs, name, one) for one in measures}
        if records.profile.codes is not None and not records.has_prose:
            makers |= {name: partial(_of_text, records, self.pairs, name) for name in TEXT_FEATURES}
        return makers

    def __getitem__(self, name: str) -> Any:
        self.read.add(name)
        return self.features[name] if name in self.features else self.makers[name]()

    def __contains__(self, name: object) -> bool:
        return name in self.features or name in self.makers

    def __iter__(self) -> Iterator[str]:
        return iter([*self.makers, *self.features])

    def __len__(self) -> int:
        return len(self.makers) + len(self.features)


def _values(column: pl.Series, placeholders: Sequence[str], records: Records, members: Ints) -> "pd.Series[Any]":
    if placeholders:
        column = column.set(as_text(column).is_in(placeholders).fill_null(False), None)
    # As objects, a blank is None on every version of pandas, and whole numbers stay whole beside one.
    plain = column.dtype.is_float() or (column.dtype.is_numeric() and not column.has_nulls())
    rows, places = np.unique(records.rows[members], return_inverse=True)
    values = column.gather(rows).to_pandas() if plain else pd.Series(column.gather(rows).to_list(), dtype=object)
    return values.take(places).reset_index(drop=True)


def _part(records: Records, members: Ints, column: str, part: str) -> "pd.Series[Any]":
    field = records.field(column)
    return pd.Series(np.array([*field.values[part].to_list(), None], object)[field.codes[members]], dtype=object)


def _compared(records: Records, pairs: Pairs, column: str, measure: str) -> Floats:
    return records.field(column).compare(*pairs)[measure]


def _of_text(records: Records, pairs: Pairs, name: str) -> Floats:
    return compare_text(*records.texts_of(pairs))[name]


def _categories(records: Records, members: Ints) -> "pd.Categorical[str]":
    own, places = np.unique(members, return_inverse=True)
    codes, distinct = pd.factorize(records.record_words.brief(own).to_numpy())
    return pd.Categorical.from_codes(codes[places], categories=pd.Index(distinct))
