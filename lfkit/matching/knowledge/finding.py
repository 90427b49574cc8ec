"""Which kind knows a column's values. Only the values decide, never the column's name."""

import polars as pl

from lfkit.matching import constants as k
from lfkit.matching.knowledge.addresses import Address
from lfkit.matching.knowledge.contacts import Email, Phone, Several, WebAddress
from lfkit.matching.knowledge.firms import Organisation
from lfkit.matching.knowledge.known import Known, share
from lfkit.matching.knowledge.people import Person
from lfkit.matching.knowledge.scripts import mixes_scripts, romanise
from lfkit.matching.knowledge.titles import Numbered, Quantity, Sized
from lfkit.matching.profiling.kinds import BuiltIn
from lfkit.similarity.text import mean_words, normalise
from lfkit.tables.kinds import Kind, find_kind, sample_of


def find_reader(cells: pl.Series) -> BuiltIn:
    """Return the kind that knows most about these cells, or else their base kind."""
    sample = sample_of(cells)
    like = find_kind(sample)
    if sample.is_empty() or like in (Kind.DATE, Kind.PLACE):
        return BuiltIn(like)
    if contact := _contact(sample, like) or _several(sample, like):
        return contact
    if like in (Kind.NUMBER, Kind.CODE):
        return Quantity(Kind.CODE) if Quantity.fits(sample) and _unites(Quantity(Kind.CODE), sample) else BuiltIn(like)
    if romanised := mixes_scripts(sample):
        sample = romanise(sample)[0]
    if mean_words(sample) < k.LONGEST_NAME:
        if Sized.fits(sample):
            return Sized(Kind.TEXT, romanised=romanised)
        if Address.fits(sample):
            return Address(like, romanised=romanised)
        if Organisation.fits(sample):
            return Organisation(like, romanised=romanised).knowing(cells)
        # The list of given names is English, and can't vouch for names in other scripts.
        if Person.fits(sample, like) or (romanised and like == Kind.NAME and mean_words(sample) >= 1 + k.NEARLY_ALL):
            return Person(Kind.NAME, romanised=romanised)
        if Numbered.fits(sample):
            return Numbered(like, romanised=romanised)
    return Known(like, romanised=True) if romanised else BuiltIn(like)


def _unites(kind: Known, sample: pl.Series) -> bool:
    """Say whether the kind reads as one some values that plain text keeps apart."""
    return kind.parse(sample)["words"].n_unique() < normalise(sample).n_unique()


def _contact(sample: pl.Series, like: Kind) -> Known | None:
    # Large amounts have marks between their digits too.
    if Phone.fits(sample) and (like != Kind.NUMBER or sample.str.contains(r"^\+\d+$").any()):
        return Phone.of(sample)
    return next((kind(Kind.CODE) for kind in (Email, WebAddress) if kind.fits(sample)), None)


def _several(sample: pl.Series, like: Kind) -> Known | None:
    items = Several.items(sample)
    if like == Kind.NUMBER or share(items.group_by("row").len()["len"] > 1) < k.SOME:
        return None
    if item := _contact(items["item"], find_kind(items["item"])):
        return Several(Kind.CODE, item=item)
    are_codes = share(items["item"].str.contains(r"^\S{5,}$") & items["item"].str.contains(r"\d")) >= k.NEARLY_ALL
    return Several(Kind.CODE) if are_codes and find_kind(items["item"]) == Kind.CODE else None
