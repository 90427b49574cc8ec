"""People's names, whole or in part."""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from lfkit.arrays import Bools, Floats, Ints
from lfkit.matching import constants as k
from lfkit.matching.knowledge.known import UNRELATED, Distinction, Known, Witnesses, other, share
from lfkit.similarity.measures import IN_DOUBT
from lfkit.similarity.text import normalise
from lfkit.tables.kinds import Kind

_GENERATIONS = {"sr": "sr", "snr": "sr", "senior": "sr", "jr": "jr", "jnr": "jr", "junior": "jr", "ii": "jr"}
_GENERATIONS |= {"2nd": "jr", "iii": "iii", "3rd": "iii", "iv": "iv", "4th": "iv"}
_GENERATION = rf"(?i)[\s,]+({'|'.join(_GENERATIONS)})\.?\s*(,|$)"
_HONOURS = (
    r"(?i)^\s*((mr|mrs|ms|miss|mx|dr|prof|sir|dame|rev|herr|frau|mme)\.?\s+)+|[\s,]+(ph\.?d|m\.?d|dds|dvm|esq)\.?\s*$"
)
_SURNAME_FIRST = r"^([^,\d]+),\s*([^,\d]+)$"


def in_spoken_order(cells: pl.Series) -> pl.Series:
    """Turn "Walsh Jr., Dr. Liam" into "Liam Walsh Jr"."""
    plain, generation = _parts(cells)
    return pl.select(pl.concat_str(plain, generation, separator=" ", ignore_nulls=True).replace("", None)).to_series()


def _generation(words: pl.Expr) -> pl.Expr:
    return words.str.extract(r"\b(sr|jr|iii|iv)$")


@dataclass(frozen=True)
class Person(Known):
    """Order and titles don't count. A nickname nearly agrees, and an initial or a like sound leaves doubt."""

    holds, subject = "person", "name"
    overruled_by: ClassVar[Witnesses] = {"same_generation": ("birth",), UNRELATED: ("contact", "key", "name")}
    details = (Distinction("same_generation", "the generations differ", other(_generation)),)

    @staticmethod
    def fits(sample: pl.Series, like: Kind) -> bool:
        plain, generation = _parts(sample)
        words = normalise(plain)
        is_shaped = words.str.contains(r"^\p{L}+( \p{L}+){0,3}$") & ~plain.str.contains(r"[,;|&(]|\b(of|the|and)\b")
        if share(is_shaped) < k.NEARLY_ALL:
            return False
        # Names that no list has still show themselves, by standing in both orders or having a "Jr".
        is_turned = sample.str.contains(_SURNAME_FIRST)
        in_both = words.filter(is_turned).is_in(words.filter(~is_turned).implode()).sum()
        if max(in_both, generation.str.contains("(?i)^[js]").sum()) >= max(k.SOME * len(sample), 2):
            return True
        # Long names in one order are best compared as texts, whose words may come and go.
        if like == Kind.TEXT and share(is_turned) < k.TURNED:
            return False
        given = words.str.extract(r"^(\S+)")
        is_varied = given.n_unique() >= min(k.FEWEST_NAMES, len(given) / 2)
        return is_varied and share(given.is_in(_nicknames()[0].implode())) >= k.GIVEN_NAMES

    def read(self, cells: pl.Series) -> pl.DataFrame:
        plain, generation = _parts(cells)
        text = normalise(plain)
        names = _nicknames()[0]
        frame = pl.DataFrame({"text": text, "generation": generation.str.to_lowercase().replace(_GENERATIONS)})
        given = pl.col("text").str.extract(r"^(\S+)")
        return frame.select(
            "text",
            words=pl.when(pl.col("text").is_not_null()).then(
                pl.concat_str("text", "generation", separator=" ", ignore_nulls=True)
            ),
            given=given,
            family=pl.col("text").str.extract(r" (\S+)$").fill_null(""),
            listed=given.replace_strict(names, np.arange(len(names)), default=-1, return_dtype=pl.Int32),
        )

    def recognise(self, values: pl.DataFrame, first: Ints, second: Ints, similarity: Floats) -> Floats:
        near = np.flatnonzero(_spelt_alike(*(values["family"].gather(side) for side in (first, second))))
        one, other = (values.select("given", "listed")[side[near]] for side in (first, second))
        is_nickname = np.isin(
            one["listed"].to_numpy().astype(np.int64) << 32 | other["listed"].to_numpy(), _nicknames()[1]
        )
        one_given, other_given = one["given"], other["given"]
        is_initial = (one_given == other_given.str.head(1)) | (other_given == one_given.str.head(1))
        is_same = one_given == other_given
        in_doubt = (is_initial | is_same).to_numpy() | _sound_alike(one_given, other_given, similarity[near])
        similarity[near] = np.maximum(similarity[near], np.where(is_nickname, k.OTHER_FORM, IN_DOUBT * in_doubt))
        return similarity

    def are_unrelated(self, values: pl.DataFrame, first: Ints, second: Ints, similarity: Floats) -> Bools:
        """Full names are, if they have no word in common and are not spelt alike."""
        is_full = (values["family"] != "").to_numpy()
        found = is_full[first] & is_full[second] & (similarity < k.LOOK_ALIKE)
        one, other = (values["text"].gather(side[found]).str.split(" ") for side in (first, second))
        found[found] = (one.list.set_intersection(other).list.len() == 0).to_numpy()
        return np.asarray(found)


def _parts(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return the names in spoken order without their titles, and their generations."""
    cells = cells.str.replace_all(_HONOURS, "")
    plain = cells.str.replace(_GENERATION, "$2").str.replace(_SURNAME_FIRST, "$2 $1").str.replace_all(_HONOURS, "")
    return plain, cells.str.extract(_GENERATION)


def _spelt_alike(one: pl.Series, other: pl.Series) -> Bools:
    alike = (one == other).to_numpy().copy()
    rest = np.flatnonzero(~alike)
    alike[rest] = (
        cpdist(one.gather(rest).to_list(), other.gather(rest).to_list(), scorer=OSA.normalized_similarity) >= 0.8
    )
    return alike


def _sound_alike(one: pl.Series, other: pl.Series, similarity: Floats) -> Bools:
    """Short names are left out, as Jon and Jane have one sound."""
    from jellyfish import metaphone

    is_long = np.minimum(one.str.len_chars().to_numpy(), other.str.len_chars().to_numpy()) > 4
    found = is_long & (similarity >= k.LOOK_ALIKE) & (similarity < IN_DOUBT)
    pairs = zip(one.filter(found), other.filter(found), strict=True)
    found[found] = [metaphone(left) == metaphone(right) != "" for left, right in pairs]
    return np.asarray(found)


@cache
def _nicknames() -> tuple[pl.Series, Ints]:
    """Return the listed given names, and the two places there, packed in one number, of each name and nickname."""
    from nicknames import name_triplets

    pairs = np.array([(one.name1, one.name2) for one in name_triplets() if one.relationship == "has_nickname"])
    names, places = np.unique(pairs, return_inverse=True)
    one, other = places.reshape(-1, 2).T.astype(np.int64)
    return pl.Series(names), np.unique([one << 32 | other, other << 32 | one])
