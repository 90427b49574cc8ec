"""The kinds that a user may name for a column, where its values don't show what they are."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from lfkit.errors import InputError
from lfkit.matching.knowledge.addresses import Address
from lfkit.matching.knowledge.contacts import Email, Phone, Several, WebAddress
from lfkit.matching.knowledge.firms import Organisation
from lfkit.matching.knowledge.known import Known
from lfkit.matching.knowledge.people import Person
from lfkit.matching.knowledge.scripts import mixes_scripts
from lfkit.matching.knowledge.titles import Numbered, Quantity, Sized
from lfkit.matching.profiling.kinds import BuiltIn, ColumnKind
from lfkit.tables.kinds import Kind, find_kind, sample_of

_CODES: dict[str, Callable[[Kind], Known]] = {
    "email": Email,
    "url": WebAddress,
    "quantity": Quantity,
    "codes": Several,
}
_WORDS: dict[str, Callable[[Kind], Known]] = {
    "person": Person,
    "organization": Organisation,
    "address": Address,
    "product": Sized,
    "title": Numbered,
}
_SYNONYMS = {"firm": "organization", "organisation": "organization"}
NAMES = (*Kind, *_WORDS, "phone", *_CODES)


def kind_of(given: str | ColumnKind, cells: pl.Series) -> ColumnKind:
    """Return the kind of this name, with what it must learn from the column's cells."""
    if isinstance(given, ColumnKind):
        return given
    if given not in (*NAMES, *_SYNONYMS):
        raise InputError(f"there is no column kind {given!r}; the kinds are {', '.join(NAMES)}")
    name = _SYNONYMS.get(given, given)
    if name == "phone":
        return Phone.of(sample_of(cells))
    if name in _CODES:
        return _CODES[name](Kind.CODE)
    if name not in _WORDS:
        return BuiltIn(Kind(name))
    is_name = name == "person" or (name == "organization" and find_kind(cells) == Kind.NAME)
    kind = replace(_WORDS[name](Kind.NAME if is_name else Kind.TEXT), romanised=mixes_scripts(sample_of(cells)))
    return kind.knowing(cells) if isinstance(kind, Organisation) else kind
