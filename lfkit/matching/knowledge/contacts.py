"""Phone numbers, email and web addresses, and cells that hold several codes."""

from dataclasses import dataclass, field
from functools import cache
from typing import Self

import numpy as np
import polars as pl

from lfkit.arrays import Floats, Ints
from lfkit.matching import constants as k
from lfkit.matching.knowledge.known import Known, share
from lfkit.matching.profiling.kinds import BuiltIn
from lfkit.similarity.text import ascii_digits, normalise, squash
from lfkit.tables.kinds import Kind

_PHONE = r"(?i)^(tel:? ?)?\(?\+?(\d[\s()./-]{0,3}){7,15}((x|ext\.?) ?\d+)?$"
_ABROAD = r"^\D*(\+|00[1-9])"
_SEPARATOR = r"\s*[;|,\n]\s*|\s+/\s+"


@dataclass(frozen=True)
class Phone(Known):
    """A number is read as it is known at home, without a country's code or the ``trunk`` digits dialled before it.

    ``home`` is the code that most international numbers have, and ``length`` the usual number of digits after it.
    """

    home: str = ""
    trunk: str = ""
    length: int = 0

    holds, subject = "phone", "contact"

    @classmethod
    def of(cls, sample: pl.Series) -> Self:
        abroad = _digits(sample.filter(sample.str.contains(_ABROAD))).str.strip_chars_start("0")
        if abroad.is_empty() or (codes := abroad.str.extract(_country_codes()).drop_nulls()).is_empty():
            return cls(Kind.CODE)
        import phonenumbers

        home = codes.mode().sort()[0]
        trunk = phonenumbers.ndd_prefix_for_region(phonenumbers.region_code_for_country_code(int(home)), True)
        national = abroad.filter(abroad.str.starts_with(home)).str.slice(len(home)).str.strip_chars_start("0")
        return cls(Kind.CODE, home=home, trunk=trunk or "", length=national.str.len_bytes().mode().sort()[0])

    @staticmethod
    def fits(sample: pl.Series) -> bool:
        """Bare digits may be any code, and are already spelt in one way."""
        is_marked = sample.str.contains(r"^\+|\d[\s()./-]+\d")
        is_long = _digits(sample).str.len_bytes() >= 9
        return share(sample.str.contains(_PHONE) & is_long) >= k.NEARLY_ALL and share(is_marked) >= k.SOME

    def read(self, cells: pl.Series) -> pl.DataFrame:
        digits = _digits(cells)
        if self.home:
            rows = cells.str.contains(_ABROAD).arg_true()
            digits.scatter(rows, digits.gather(rows).str.strip_chars_start("0").str.replace(_country_codes(), ""))
            rows = (digits.str.len_bytes() > self.length).arg_true()
            digits.scatter(
                rows, digits.gather(rows).str.replace(rf"^(?:{self.home}|{self.trunk})(\d{{{self.length}}})$", "$1")
            )
            digits = digits.str.strip_chars_start("0").replace("", None)
        return digits.to_frame("words")


@dataclass(frozen=True)
class Email(Known):
    """A display name, "mailto:" and a "+tag" are no part of an address."""

    holds, subject = "email", "contact"

    @staticmethod
    def fits(sample: pl.Series) -> bool:
        return share(sample.str.contains(r"^[^@]+@[^@\s]+\.[^@\s]+$")) >= k.NEARLY_ALL

    def read(self, cells: pl.Series) -> pl.DataFrame:
        if len(rows := cells.str.contains_any(["<", ":", "+"]).arg_true()):
            bare = cells.gather(rows).str.replace(r"^.*[<:]", "").str.replace(r"\+[^@]*@", "@")
            cells = cells.clone().scatter(rows, bare)
        return super().read(cells)


@dataclass(frozen=True)
class WebAddress(Known):
    """The scheme, "www", a default page and tracking parameters are no part of an address."""

    holds, subject = "web address", "contact"

    @staticmethod
    def fits(sample: pl.Series) -> bool:
        is_marked = sample.str.contains(r"(?i)^(https?://|www\.)")
        is_address = sample.str.contains(r"(?i)^(https?://)?[\w-]+(\.[\w-]+)*\.[a-z]{2,}([/?#:]\S*)?$")
        return share(is_address) >= k.NEARLY_ALL and share(is_marked) >= k.SOME

    def read(self, cells: pl.Series) -> pl.DataFrame:
        return super().read(cells.str.replace_all(r"(?i)^\s*(https?://)?(www\.)?|/index\.\w+$|[?&]utm_\w+=[^&]*", ""))


@dataclass(frozen=True)
class Several(Known):
    """Cells of several codes, each of the kind ``item``. Their order never counts, and sharing one is agreeing."""

    item: BuiltIn = field(default=BuiltIn(Kind.CODE))

    subject = "contact"

    @staticmethod
    def items(cells: pl.Series) -> pl.DataFrame:
        """Return each ``item`` with the ``row`` of its cell."""
        split = cells.str.strip_chars().str.replace_all(_SEPARATOR, ";").str.split(";")
        return split.to_frame("item").with_row_index("row").explode("item").filter(pl.col("item") != "")

    def read(self, cells: pl.Series) -> pl.DataFrame:
        items = self.items(cells)
        read = items.with_columns(self.item.parse(items["item"])["words"].alias("item")).drop_nulls()
        lists = read.group_by("row").agg(items=pl.col("item").unique().sort())
        rows = pl.DataFrame({"row": np.arange(len(cells), dtype=np.uint32)})
        lists = rows.join(lists, "row", "left", maintain_order="left")
        return lists.select("items", words=pl.col("items").list.join(" "))

    def recognise(self, values: pl.DataFrame, first: Ints, second: Ints, similarity: Floats) -> Floats:
        shared = values["items"].gather(first).list.set_intersection(values["items"].gather(second)).list.len()
        return np.where(shared.to_numpy() > 0, np.float32(Kind.CODE.equal_from + 0.005), similarity)


def _digits(cells: pl.Series) -> pl.Series:
    return squash(normalise(ascii_digits(cells))).str.strip_prefix("tel").str.replace("ext", "x", literal=True)


@cache
def _country_codes() -> str:
    """Return the pattern of a leading country code. None of them begins another."""
    import phonenumbers

    return f"^({'|'.join(map(str, sorted(phonenumbers.supported_calling_codes())))})"
