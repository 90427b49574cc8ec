"""What a column-wise rule receives: named columns over many items, or over one row of Snorkel's."""

import difflib
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from lfkit.errors import InputError
from lfkit.rules.condition import Condition
from lfkit.rules.values import Values
from lfkit.rules.words import ColumnWords
from lfkit.tables.kinds import Kind
from lfkit.tables.names import fold_name, name_words


class Items:
    """Columns of equal length, which may be computed only when asked for.

    Items that are pairs of records have, for each compared column ``c``, the columns ``left_c``,
    ``right_c``, ``similarity_c`` and ``kind_c``. The methods from ``left`` onwards read those.
    """

    def __init__(self, columns: Mapping[str, Any] | pd.DataFrame, size: int) -> None:
        self.columns = columns
        self.size = size

    @classmethod
    def of_row(cls, row: Any) -> "Items":
        """Wrap a series, mapping, Spark row, named tuple or namespace as a single item."""
        if isinstance(row, pd.Series | Mapping):
            fields = row
        elif isinstance(row, tuple):
            fields = dict(zip(getattr(row, "__fields__", None) or row._fields, row, strict=True))  # type: ignore[attr-defined]
        else:
            fields = vars(row)
        return cls({str(name): [None if value is pd.NA else value] for name, value in fields.items()}, 1)

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, name: str) -> Values:
        """Return any column or feature by its name."""
        return Values(self._column(name))

    def frame(self) -> pd.DataFrame:
        """Return every column, on a default index."""
        if isinstance(self.columns, pd.DataFrame):
            return self.columns.reset_index(drop=True)
        return pd.DataFrame(dict(self.columns), index=pd.RangeIndex(self.size))

    def left(self, column: str, part: str | None = None) -> Values:
        """Return the left record's value, or a part that the column's kind has parsed, such as a date's "year"."""
        return self[f"left_{column}" if part is None else f"left_{column}.{part}"]

    def right(self, column: str, part: str | None = None) -> Values:
        """Return the right record's value, or a part of it."""
        return self[f"right_{column}" if part is None else f"right_{column}.{part}"]

    def score(self, feature: str) -> Values:
        """Return a feature that runs from 0 to 1, so that comparisons with it have a strength."""
        # One precision everywhere, or a row of a frame could fall on the other side of a threshold.
        return Values(np.asarray(self._column(feature), dtype=np.float32), unit_range=True)

    def similarity(self, column: str | None) -> Values:
        """Return how alike the two values are, from 0 to 1. ``None`` stands for a column that is not there."""
        if column is None:
            return Values(np.full(self.size, np.nan, np.float32), unit_range=True)
        return self.score(f"similarity_{column}")

    def equal(self, column: str | None) -> Condition:
        """True where the values are the same for their kind, false where they are clearly not, else unknown."""
        similarity, kind = self.similarity(column), self._kind(column)
        same, different = similarity >= kind.equal_from, similarity < kind.unequal_below
        return Condition(same.true, different.true, np.where(same.true, same.strength, different.strength))

    def unequal(self, column: str | None) -> Condition:
        """True where the values clearly differ. "Jon" and "John" are neither equal nor unequal."""
        return ~self.equal(column)

    def contrasts(self, first: str, second: str) -> Condition:
        """True where one record has the word ``first`` but not ``second``, and the other the reverse."""
        a, b, c, d = (side("words").has_word(word) for side in (self.left, self.right) for word in (first, second))
        return (a & ~b & ~c & d) | (~a & b & c & ~d)

    def shares(self, column: str, family: str = "*") -> Condition:
        """True where the values have a word of the ``family`` in common, and false where each has other ones.

        A family is words in lower case, as in "red green blue", or shapes: "#gb" has any number for its "#", and
        "@999" is a letter and three digits. "*" is any word.
        """
        return ColumnWords(self.left(column).data, self.right(column).data).share(family)

    def find(self, *names: str, kind: str | None = None) -> str | None:
        """Return the compared column with one of ``names``, else the only one of ``kind``, else ``None``.

        Letter case and punctuation don't count, and a name may be a column's last words:
        "phone" finds "Home Phone" and "phone_number", but "first" does not find "first_purchase".
        ``kind`` may also say what a column holds, such as "person", "organization", "address", "phone" or "email".
        """
        compared = tuple(name.removeprefix("kind_") for name in self._names() if name.startswith("kind_"))
        if (named := _called(compared, names)) or kind is None:
            return named
        of_kind = [column for column in compared if kind in (self._kind(column), self._holds(column))]
        return of_kind[0] if len(of_kind) == 1 else None

    def _kind(self, column: str | None) -> Kind:
        named = None if column is None else next(iter(self._column(f"kind_{column}")), None)
        # Dask first tries a rule on rows that it makes up, where the kind is some other word.
        return Kind(str(named)) if named in list(Kind) else Kind.TEXT

    def _holds(self, column: str) -> str | None:
        return next(iter(self.columns[f"holds_{column}"]), None) if f"holds_{column}" in self.columns else None

    def _names(self) -> Iterable[str]:
        return map(str, self.columns.keys())

    def _column(self, name: str) -> Any:
        if name not in self.columns:
            nearest = difflib.get_close_matches(name, list(self._names()), cutoff=0)
            raise InputError(f"there is no column {name!r}; the nearest are {', '.join(nearest)}")
        return self.columns[name]


@lru_cache(1024)
def _called(columns: tuple[str, ...], names: tuple[str, ...]) -> str | None:
    whole = (column for name in names for column in columns if fold_name(column) == fold_name(name))
    part = (column for name in names for column in columns if _ends_in(column, name))
    return next(whole, None) or next(part, None)


def _ends_in(column: str, name: str) -> bool:
    words, ending = (" ".join(name_words(one)) for one in (column, name))
    return bool(re.search(rf"\b{ending}( (number|no|nr|id|code|address|1))?$", words))
