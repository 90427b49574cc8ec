"""Rewrites of a column's text."""

import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import polars as pl

from lfkit.errors import InputError
from lfkit.repair.evidence.cells import Cells
from lfkit.repair.rules.base import SURE, StatedRule, proposals

NUMBER = r"-?\d+(?:\.\d+)?"
_STYLES: dict[str, Callable[[pl.Series], pl.Series]] = {
    "upper": lambda text: text.str.to_uppercase(),
    "lower": lambda text: text.str.to_lowercase(),
    "title": lambda text: text.str.to_titlecase(),
    "encoding": lambda text: pl.Series([_decoded(value) for value in text], dtype=pl.String),
    # Noise from binary fractions goes, as in 0.30000000000000004, and then the zeros at the end.
    "number": lambda text: pl.Series(
        [_tidy_number(value) if re.fullmatch(NUMBER, value) else value for value in text], dtype=pl.String
    ),
}


class RewriteRule(StatedRule):
    r"""Replace each match of a regular expression in a column.

    Parameters
    ----------
    column, pattern, replacement
        As in ``polars.Series.str.replace_all``: ``${1}`` is the first group, and ``$$`` a dollar sign.
        ``${1:02}`` is a group of digits, filled with zeros to a length of two.
    style
        What is then done to the cells that matched: "upper", "lower", "title", "number" to drop needless digits,
        or "encoding" to undo the reading of UTF-8 as Windows-1252.
    chance
        How likely each fix is to be right.

    Examples
    --------
    >>> RewriteRule("size", r"^(\d+) oz$", "${1}").rewrite(pl.Series(["12 oz", "large"])).to_list()
    ['12', 'large']
    """

    kind = "rewrite"

    def __init__(
        self, column: str, pattern: str, replacement: str, *, style: str | None = None, chance: float = SURE
    ) -> None:
        self.pattern, self.replacement, self.style = pattern, replacement, style
        if style is not None and style not in _STYLES:
            raise InputError(f"a rewrite's style is one of {', '.join(_STYLES)}; got {style!r}")
        try:
            self.rewrite(pl.Series([""]))
        except pl.exceptions.PolarsError as error:
            raise InputError(f"{pattern!r} is not a regular expression that polars takes; mend it") from error
        change = f"/{pattern}/ to {replacement!r}" + (f" as {style}" if style else "")
        reason = f"{column} is rewritten from {change}"
        super().__init__(column, f"{column}: {change}", reason, column, pattern, replacement, style=style)
        self.set_chance(chance)

    def rewrite(self, text: pl.Series) -> pl.Series:
        marked = re.sub(r"(?<!\$)\$\{(\d+):02\}", "\x1e0${\\1}\x1f", self.replacement)
        new = text.str.replace_all(self.pattern, marked)
        if marked != self.replacement:
            new = new.str.replace_all(r"\x1e0*(\d{2,})\x1f", "${1}").str.replace_all(r"\x1e0(.*?)\x1f", "${1}")
        return _STYLES[self.style](new).zip_with(text.str.contains(self.pattern), text) if self.style else new

    def propose(self, cells: Cells) -> pl.DataFrame:
        old = cells.text[cells.name(self.column)]
        return proposals(np.arange(len(old)), new := self.rewrite(old), self.chance).filter(new != old)


def _tidy_number(number: str) -> str:
    if re.search(r"\.\d*(?:0{9}|9{9})\d{1,3}$", number):
        number = np.format_float_positional(float(number), 12, fractional=False, trim="-")
    return number.rstrip("0").rstrip(".") if "." in number else number


def _decoded(text: str) -> str:
    with suppress(UnicodeError):
        return text.encode("cp1252").decode()
    return text
