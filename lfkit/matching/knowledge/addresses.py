"""Street addresses."""

from dataclasses import dataclass
from typing import ClassVar

import polars as pl

from lfkit.matching import constants as k
from lfkit.matching.knowledge.known import Distinction, Known, Witnesses, other, respelt, share, spellings_of
from lfkit.matching.knowledge.numerals import NUMBER_WORDS
from lfkit.similarity.text import normalise

_STREETS = spellings_of(
    "st street str saint; rd road; ave avenue av avenida; blvd boulevard bd boul; dr drive; ln lane; ct court; "
    "pl place; sq square; ter terrace terr; cres crescent; cl close; cir circle; hwy highway; pkwy parkway; "
    "trl trail; way wy; gdns gardens; gr grove; expy expressway; aly alley; plz plaza; pde parade"
)
_DIRECTIONS = spellings_of(
    "n north; s south; e east; w west; ne northeast north_east n_e; nw northwest north_west n_w; "
    "se southeast south_east s_e; sw southwest south_west s_w"
)
_OTHERS = spellings_of(
    "unit apt apartment apartamento appartement appt flat suite ste room rm whg wohnung; fl floor flr; "
    "bldg building; mt mount; ft fort; box po_box p_o_box"
)
_SPELLINGS = _STREETS | _DIRECTIONS | _OTHERS | NUMBER_WORDS
_STREET, _DIRECTION = ("|".join(sorted(set(one.values()))) for one in (_STREETS, _DIRECTIONS))
_FLAT = r"\b(?:unit|fl) (\w*\d\w*(?: \w\b)?|\w)\b"
# Many words for streets are also those of goods, such as a flash drive, so the number must come before them.
_SIGN = (
    rf"\b\d+[a-z]? (?:\w+ ){{1,4}}(?:{_STREET})\b|\b(?:st|rd|ave|rue|via|calle|rua|ul|ulica)\b"
    r"|\w(?:str|weg|platz|gasse|allee|straat|laan|gatan|vej) \d"
)


def _flat(words: pl.Expr) -> pl.Expr:
    return words.str.extract_all(_FLAT).list.join("").str.replace_all("unit| ", "").replace("", None)


def _house(words: pl.Expr) -> pl.Expr:
    return words.str.replace_all(_FLAT, "").str.extract(r"\b0*(\d{1,5})[a-z]?\b")


def _direction(words: pl.Expr) -> pl.Expr:
    return words.str.replace_all(_FLAT, "").str.extract(rf"\b({_DIRECTION})\b")


@dataclass(frozen=True)
class Address(Known):
    """Abbreviations are one with their words, and all words for a flat with each other."""

    holds = subject = "address"
    overruled_by: ClassVar[Witnesses] = dict.fromkeys(
        ("same_flat", "same_house", "same_direction"), ("name", "contact", "birth")
    )
    details = (
        Distinction("same_flat", "the flats differ", other(_flat)),
        Distinction("same_house", "the house numbers differ", other(_house)),
        Distinction("same_direction", "the directions differ", other(_direction)),
    )

    @staticmethod
    def fits(sample: pl.Series) -> bool:
        words = _words(sample)
        return share(words.str.contains(_SIGN) & words.str.contains(r"\d")) >= k.ADDRESSES

    def read(self, cells: pl.Series) -> pl.DataFrame:
        return _words(cells).to_frame("words")


def _words(cells: pl.Series) -> pl.Series:
    words = respelt(normalise(cells.str.replace_all("#", " unit ", literal=True)), _SPELLINGS)
    return words.str.replace_many({"strasse": "str", "unit unit": "unit", "unit no ": "unit "})
