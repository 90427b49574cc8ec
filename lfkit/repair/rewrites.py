"""Rewrites of a column's text, and how they are induced from one correction."""

import re
from collections.abc import Callable, Iterator, Mapping

import numpy as np
import polars as pl
from rapidfuzz.distance import Postfix, Prefix

from lfkit.errors import InputError
from lfkit.repair.cells import Cells
from lfkit.repair.rules import SURE, FixingRule, StatedRule, proposals

_NUMBER = r"-?\d+(?:\.\d+)?"
_TOKEN = re.compile(r"\d+|[^\W\d_]+|.", re.DOTALL)
_LONGEST_EXAMPLE, _MOST_TOKENS = 200, 15
PLACEHOLDER = r"(?i)^\W*(n\W?a|nan|null|none|nil|empty|missing|unknown)?\W*$"
_STYLES: dict[str, Callable[[pl.Series], pl.Series]] = {
    "upper": lambda text: text.str.to_uppercase(),
    "lower": lambda text: text.str.to_lowercase(),
    "title": lambda text: text.str.to_titlecase(),
    # Noise from binary fractions goes, as in 0.30000000000000004, and then the zeros at the end.
    "number": lambda text: pl.Series(
        [_tidy_number(value) if re.fullmatch(_NUMBER, value) else value for value in text], dtype=pl.String
    ),
}
# How far one example is believed. A change of form is likely to be general, and a change of content is not.
_FORM, _CONTENT = 0.8, 0.35


class RewriteRule(StatedRule):
    r"""Replace each match of a regular expression in a column.

    Parameters
    ----------
    column, pattern, replacement
        As in ``polars.Series.str.replace_all``: ``${1}`` is the first group, and ``$$`` a dollar sign.
    style
        What is then done to the cells that matched: "upper", "lower", "title", or "number" to drop needless digits.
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
        new = text.str.replace_all(self.pattern, self.replacement)
        return _STYLES[self.style](new).zip_with(text.str.contains(self.pattern), text) if self.style else new

    def propose(self, cells: Cells) -> pl.DataFrame:
        old = cells.text[cells.name(self.column)]
        return proposals(np.arange(len(old)), new := self.rewrite(old), self.chance).filter(new != old)


def induce(column: str, old: str, new: str) -> Iterator[tuple[StatedRule, float]]:
    """Yield the rules that would make this correction, each with the belief that this one example gives it."""
    if old.strip():
        yield FixingRule(column, old, new), _FORM if not new and re.match(PLACEHOLDER, old) else _CONTENT
    if not old or not new or max(len(old), len(new)) > _LONGEST_EXAMPLE:
        return
    for pattern, replacement, style, belief in _guesses(old, new):
        rule = RewriteRule(column, pattern, replacement, style=style)
        if rule.rewrite(pl.Series([old]))[0] == new:
            yield rule, belief


def chance_of(found: pl.DataFrame, belief: float, text: pl.Series, known: Mapping[int, str]) -> float:
    """Return the chance of an induced rule's proposals, given the ``known`` values of some rows of its column."""
    tried = found.filter(pl.col("row").is_in(list(known))).select("row", "new").rows()
    right = sum(known[row] == new for row, new in tried)
    # The example that the rule came from is no test of it.
    odds = belief / (1 - belief) * 4.0 ** min(right - 1, 20) * 0.1 ** min(len(tried) - right, 20)
    # A rewrite that gives values which the column holds already is more likely right.
    if len(results := found["new"].unique()) > 2:
        odds *= 1 + 3 * float(results.is_in(text.implode()).sum()) / len(results)
    return max(round(min(odds / (1 + odds), SURE, 1.2 * right / max(len(tried), 1)), 3), 0.001)


def _guesses(old: str, new: str) -> Iterator[tuple[str, str, str | None, float]]:
    # A number drops its unit, but not a second number.
    yield rf"^[^\d.,-]*({_NUMBER})(?:[^\d.,]\D*)?$", "${1}", "number", _FORM + 0.05
    yield r"^\s+|\s+$", "", None, _FORM
    yield r"\s{2,}", " ", None, _FORM
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    for style in ("upper", "lower", "title"):
        yield (
            r"^\p{Lu}+(?:\W+\p{Lu}+)*$" if old.isupper() else r"^\P{Lu}+$" if old.islower() else "^$",
            "${0}",
            style,
            _FORM,
        )
    yield from _edits(before, after)
    if len(before) <= _MOST_TOKENS:
        yield from _rearrangements(before, after)


def _edits(before: list[str], after: list[str]) -> Iterator[tuple[str, str, None, float]]:
    """Yield the replacement of the tokens that differ, as they are and, at either end, by their shape."""
    start = Prefix.similarity(before, after)
    end = Postfix.similarity(before[start:], after[start:])
    cut, put = before[start : len(before) - end], "".join(after[start : len(after) - end]).replace("$", "$$")
    if not cut or not start + end:
        return
    text, head, tail = "".join(cut), "" if start else "^", "" if end else "$"
    edges = [r"\b" if letter.isalnum() else "" for letter in (text[0], text[-1])]
    is_form = bool(head or tail) and not any(map(str.isalnum, text + put))
    yield f"{head or edges[0]}{pl.escape_regex(text)}{tail or edges[1]}", put, None, _FORM if is_form else _CONTENT
    if not put and (head or tail) and not is_form:
        # A code such as " OR" has a telling shape, which a plain word lacks.
        yield head + "".join(map(_shape, cut)) + tail, "", None, _CONTENT + 0.05


def _rearrangements(before: list[str], after: list[str]) -> Iterator[tuple[str, str, None, float]]:
    """Yield a template for values of this shape, if it keeps every word and number, as with a date in another order."""
    words, parts = [token for token in before if token.isalnum()], []
    unused: dict[str, list[int]] = {}
    for place, word in enumerate(words, 1):
        unused.setdefault(word, []).append(place)
    for token in after:
        parts.append(f"${{{unused[token].pop(0)}}}" if unused.get(token) else token.replace("$", "$$"))
    if words and not any(unused.values()):
        pattern = "".join(f"({_shape(token)})" if token.isalnum() else _shape(token) for token in before)
        is_form = len(words) > 1 and not any(map(str.isalnum, parts))
        yield f"^{pattern}$", "".join(parts), None, _FORM if is_form else _CONTENT


def _shape(token: str) -> str:
    if token.isdecimal():
        return rf"\d{{{len(token)}}}"
    if token.isalpha():
        return rf"\p{{Lu}}{{{len(token)}}}" if token.isupper() else r"\pL+"
    return pl.escape_regex(token)


def _tidy_number(number: str) -> str:
    if re.search(r"\.\d*(?:0{9}|9{9})\d{1,3}$", number):
        number = np.format_float_positional(float(number), 12, fractional=False, trim="-")
    return number.rstrip("0").rstrip(".") if "." in number else number
