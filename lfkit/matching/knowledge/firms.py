"""The names of firms and other organisations."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import ClassVar, Self

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA, LCSseq
from rapidfuzz.process import cpdist

from lfkit.arrays import Bools, Floats, Ints
from lfkit.matching import constants as k
from lfkit.matching.knowledge.known import UNRELATED, Distinction, Known, Witnesses, other, respelt, share, spellings_of
from lfkit.matching.knowledge.numerals import NUMERALS
from lfkit.similarity.text import normalise, squash

# cleanco lists the short legal forms of many countries, but not what they stand for.
_FORMS = spellings_of(
    "inc incorporated; corp corporation; co company cie compagnie; ltd limited; llc limited_liability_company; "
    "llp limited_liability_partnership; lp limited_partnership; plc public_limited_company; pty proprietary; "
    "pvt private; gmbh gesellschaft_mit_beschrankter_haftung gesellschaft_mit_beschraenkter_haftung; "
    "ag aktiengesellschaft; kg kommanditgesellschaft; ev eingetragener_verein; "
    "sa societe_anonyme sociedad_anonima sociedade_anonima spolka_akcyjna; sarl societe_a_responsabilite_limitee; "
    "sas societe_par_actions_simplifiee; sl sociedad_limitada sociedad_de_responsabilidad_limitada; ltda limitada; "
    "spa societa_per_azioni; srl societa_a_responsabilita_limitata; bv besloten_vennootschap; "
    "nv naamloze_vennootschap; ab aktiebolag; oy osakeyhtio; as aksjeselskap aktieselskab a_s anonim_sirketi; "
    "aps anpartsselskab; spzoo sp_z_oo sp_z_o_o sp_zoo spolka_z_oo spolka_z_ograniczona_odpowiedzialnoscia; "
    "sro spol_s_ro spolecnost_s_rucenim_omezenym; bhd berhad; sdn sendirian; kk kabushiki_kaisha; "
    "ооо общество_с_ограниченнои_ответственностью; ао акционерное_общество"
)
_WORDS = spellings_of(
    "international intl; national natl; association assn assoc; brothers bros; manufacturing mfg; services svcs; "
    "department dept; university univ; institute inst; group grp; holdings hldgs; management mgmt; centre center ctr"
)
_UNSPACED_FORMS = {"株式会社": "kk", "(株)": "kk", "有限会社": "yk", "(有)": "yk", "合同会社": "gk", "(同)": "gk"}
_UNSPACED_FORMS |= {"股份有限公司": "ltd", "有限责任公司": "ltd", "有限公司": "ltd", "주식회사": "kk", "(주)": "kk"}
_LEADING_FORMS = "kk|yk|gk|ооо|оао|зао|пао|ао|ooo|pt|uab"
_SURE_FORMS = r"\b(\w{3,}|co|ag|sa|bv|nv|ab|oy|kk|yk)\b"  # other pairs of letters may as well be a state or initials
_MARK = "  "  # stands between a name and its legal form


def _form(words: pl.Expr) -> pl.Expr:
    return words.str.extract(rf"{_MARK}.*?(\S+)$")


def _direction(words: pl.Expr) -> pl.Expr:
    return words.str.extract(r"\b((?:north|south)(?: ?(?:east|west))?|east|west)(?:ern)?\b").str.replace(" ", "")


def _number(words: pl.Expr) -> pl.Expr:
    return words.str.extract(r"\b(\d+)(?:st|nd|rd|th)?\b")


@dataclass(frozen=True)
class Organisation(Known):
    """A name is compared without its legal form. ``aliases`` spell out the column's acronyms and joined words."""

    aliases: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)

    holds, subject = "organization", "name"
    overruled_by: ClassVar[Witnesses] = dict.fromkeys(
        (UNRELATED, "same_direction", "same_number"), ("name", "contact", "key", "birth")
    )
    details = (
        Distinction("same_legal_form", "the legal forms differ", other(_form)),
        Distinction("same_direction", "the directions differ", other(_direction)),
        Distinction("same_number", "the numbers differ", other(_number)),
    )

    @staticmethod
    def fits(sample: pl.Series) -> bool:
        parts = _parts(sample)
        return share(parts["form"].str.contains(_SURE_FORMS)) >= k.LEGAL_FORMS

    def knowing(self, cells: pl.Series) -> Self:
        """Return the kind with the aliases that these cells show."""
        names = self.parse(cells.drop_nulls().unique())["text"].drop_nulls().value_counts()
        names = names.with_columns(key=squash(names["text"]), size=pl.col("text").str.count_matches(" ") + 1)
        spellings = (
            names.filter(pl.col("key").is_duplicated())
            .sort("count", "size", "text", descending=[True, False, False])
            .unique("key", keep="first")
        )
        return replace(self, aliases=dict(zip(spellings["key"], spellings["text"], strict=True)) | _acronyms(names))

    def read(self, cells: pl.Series) -> pl.DataFrame:
        parts = _parts(cells)
        text = (
            squash(parts["text"]).replace_strict(self.aliases, default=parts["text"], return_dtype=pl.String)
            if self.aliases
            else parts["text"]
        )
        words = pl.concat_str("text", "form", separator=_MARK, ignore_nulls=True).replace("", None)
        return parts.with_columns(text=text).select("text", words=words, initials=_initials(pl.col("text")))

    def recognise(self, values: pl.DataFrame, first: Ints, second: Ints, similarity: Floats) -> Floats:
        one, other = (values.select("text", "initials")[side] for side in (first, second))
        is_acronym = ((one["text"] == other["initials"]) | (one["initials"] == other["text"])).fill_null(False)
        slips = cpdist(*(squash(side["text"]).to_numpy() for side in (one, other)), scorer=OSA.distance)
        is_misspelt = slips == 1
        lone = _lone_words(one["text"].filter(is_misspelt), other["text"].filter(is_misspelt))
        is_misspelt[is_misspelt] = _shorter(*lone) >= k.MISSPELT_FROM
        other_form = k.OTHER_FORM * (is_acronym.to_numpy() | is_misspelt)
        return np.maximum(similarity, np.where(slips == 0, 1, other_form), dtype=np.float32)

    def are_unrelated(self, values: pl.DataFrame, first: Ints, second: Ints, similarity: Floats) -> Bools:
        """Unlike names are, if each has words that the other lacks, and those are no misspelling or abbreviation."""
        found = similarity < k.LOOK_ALIKE
        lone = _lone_words(*(values["text"].gather(side[found]) for side in (first, second)))
        shared = cpdist(*(side.to_numpy() for side in lone), scorer=LCSseq.similarity)
        found[found] = shared < k.SAME_WORDS * _shorter(*lone)
        return found

    def refined(self, values: pl.DataFrame, first: Ints, second: Ints, plain: dict[str, Floats]) -> dict[str, Floats]:
        features = super().refined(values, first, second, plain)
        if "no_rival_words" in features:
            features["no_rival_words"][features["similarity"] >= np.float32(k.OTHER_FORM)] = 1
        return features


def _lone_words(ones: pl.Series, others: pl.Series) -> list[pl.Series]:
    """Return for each side the words that the other lacks, run together."""
    words = ones.str.split(" "), others.str.split(" ")
    return [own.list.set_difference(rest).list.sort().list.join("") for own, rest in (words, words[::-1])]


def _shorter(ones: pl.Series, others: pl.Series) -> Ints:
    return np.asarray(np.minimum(ones.str.len_chars().to_numpy(), others.str.len_chars().to_numpy()))


def _parts(cells: pl.Series) -> pl.DataFrame:
    """Return each name's ``text`` and its legal ``form``."""
    spaced = cells.str.normalize("NFKC").str.replace_many({old: f" {new} " for old, new in _UNSPACED_FORMS.items()})
    words = respelt(normalise(spaced.str.replace_all(r"\b(\p{L})\.", "$1")), _FORMS | _WORDS | NUMERALS)
    words = words.str.replace_all(r"^the | the$", "").str.replace_all(" (and|und|et) ", " ")
    words = words.str.replace(rf"^({_LEADING_FORMS}) (.+)$", "$2 $1")
    form = words.str.extract(_endings())
    return pl.DataFrame({"text": words.str.replace(_endings(), ""), "form": form.str.strip_chars()})


def _initials(text: pl.Expr) -> pl.Expr:
    kept = text.str.replace_all(r" (of|for|the|de|du|des|la|fur)\b", "")
    return pl.when(kept.str.contains(" ")).then(kept.str.replace_all(r"(\S)\S* ?", "$1"))


def _acronyms(names: pl.DataFrame) -> dict[str, str]:
    """Return the names that are the initials of just one other, unless so many names would have them by chance."""
    every = pl.col("text").str.replace_all(r"(\S)\S* ?", "$1")
    long = names.filter(pl.col("size") > 1)
    spelt = pl.concat(long.select("text", key=one) for one in (_initials(pl.col("text")), every)).drop_nulls().unique()
    letters = pl.col("key").str.len_chars()
    by_chance = pl.len().over(letters) / pl.lit(float(k.INITIAL_LETTERS)).pow(letters)
    sure = spelt.filter(
        pl.col("key").is_unique(),
        by_chance < k.CHANCE_ACRONYM,
        letters > 2,
        pl.col("key").is_in(names["key"].implode()),
    )
    return dict(zip(sure["key"], sure["text"], strict=True))


@cache
def _endings() -> str:
    """Return the pattern of the legal forms at the end of a name."""
    from cleanco.termdata import terms_by_country, terms_by_type

    listed = [term for terms in (*terms_by_type.values(), *terms_by_country.values()) for term in terms]
    forms = {
        *normalise(pl.Series(listed).str.replace_all(".", "", literal=True)),
        *_FORMS.values(),
        *_LEADING_FORMS.split("|"),
    }
    return rf"((?: (?:{'|'.join(sorted(forms))}))+)$"
