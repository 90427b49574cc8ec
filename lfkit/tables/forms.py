"""Reads whole columns of text by the patterns that their values have."""

import re
from collections.abc import Callable

import polars as pl

from lfkit.tables.frames import as_text

_LONGEST_VALUE = 100  # bytes; prose is not worth a look

_Reader = Callable[[pl.Series], pl.DataFrame]


def plain(values: pl.Series) -> pl.Series:
    text = as_text(values)
    text = where(text, text.str.len_bytes() <= _LONGEST_VALUE)
    return text.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()


def where(values: pl.Series, keep: pl.Series) -> pl.Series:
    return values if keep.all(ignore_nulls=False) else pl.select(pl.when(keep).then(values)).to_series()


def matching(text: pl.Series, pattern: str) -> pl.Series:
    return where(text, text.str.contains(f"^(?:{pattern})$"))


def prevails(count: float, rival: float) -> bool | None:
    return None if count == rival else count > rival


def read_forms(text: pl.Series, common: str, quickly: _Reader, carefully: _Reader) -> pl.DataFrame:
    """Read the values that have the ``common`` form quickly, and each other spelling carefully, once."""
    is_common = text.str.contains(f"^(?:{common})$")
    parts = quickly(where(text, is_common))
    if is_common.all():
        return parts
    rest = text.filter(~is_common).to_frame("text")
    spellings = rest.unique()
    found = rest.join(spellings.hstack(carefully(plain(spellings["text"]))), "text", "left", maintain_order="left")
    rows = (~is_common).arg_true()
    return pl.DataFrame([column.scatter(rows, found[column.name]) for column in parts])


def first_form(text: pl.Series, forms: tuple[str, ...]) -> pl.DataFrame:
    """The named groups of the form that each value has. No value may have two."""
    groups = dict.fromkeys(re.findall(r"\(\?<(\w+)>", "".join(forms)), text.clear(len(text)))
    for form in forms:
        if (found := matching(text, form)).count():
            for column in found.str.extract_groups(f"^(?:{form})$").struct.unnest():
                groups[column.name] = groups[column.name].fill_null(column)
        if found.count() == text.count():
            break
    return pl.DataFrame(groups)
