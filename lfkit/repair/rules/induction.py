"""From the corrections of a few cells to rules for their column."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice, product
from typing import NamedTuple, Self

import polars as pl
from rapidfuzz.distance import Indel, Postfix, Prefix

from lfkit.repair.evidence.cells import LONGEST_COMPARED, PLACEHOLDER, shape_of
from lfkit.repair.rules.base import SUGGESTED, SURE, StatedRule
from lfkit.repair.rules.fixing import FixingRule
from lfkit.repair.rules.rewrites import NUMBER, RewriteRule

_TOKEN = re.compile(r"\d+|[^\W\d_]+|.", re.DOTALL)
_LONGEST_EXAMPLE, _MOST_TOKENS, _MOST_EXAMPLES = 200, 15, 20
_MOST_ORDERS, _MOST_TRIED = 6, 1000
# How far one example is believed. A change of form is likely to be general, and a change of content is not. Least
# is a guess at a blank, or a change that leaves the shape as it was, since then the right cells look like the wrong.
_FORM, _CONTENT, _UNSEEN = 0.8, 0.35, 0.1
_LEAST_CHANCE = 0.02
_MOST_SLIPS = 0.1  # the share of a rule's tests that a person's own mistakes may explain

_Guess = tuple[str, str, str | None, float]  # pattern, replacement, style and belief


class _Trial(NamedTuple):
    """The known cells that a rule ``mends``, the right ones that it ``spoils``, and all on which it ``fails``."""

    mends: set[int]
    spoils: set[int]
    fails: set[int]

    @classmethod
    def of(cls, rule: StatedRule, tests: pl.DataFrame) -> Self:
        new, old, right = rule.rewrite(tests["old"]), tests["old"], tests["right"]
        return cls(*(set(((new != old) & test).arg_true()) for test in (new == right, old == right, new != right)))

    def outdoes(self, other: Self) -> bool:
        """Whether this mends all that the other does, and either more or with fewer failures."""
        return self.mends >= other.mends and self.fails <= other.fails and self != other


def induce(text: pl.Series, known: Mapping[int, str]) -> Iterator[StatedRule]:
    """Yield the rules that would make the corrections among a column's ``known`` values, each with its chance."""
    tests = pl.DataFrame({"old": text.gather(list(known)), "right": pl.Series(known.values(), dtype=pl.String)})
    examples = tests.filter(pl.col("old") != pl.col("right")).unique(maintain_order=True).head(_MOST_EXAMPLES)
    found: dict[str, tuple[StatedRule, float]] = {}
    for old, new in examples.rows():
        for rule, belief in _rules(text.name, old, new, _leading_zeros(new, tests["right"])):
            found.setdefault(rule.name, (rule, belief))
    trials = {name: _Trial.of(rule, tests) for name, (rule, _) in found.items()}
    for name, (rule, belief) in found.items():
        is_outdone = any(other.outdoes(trials[name]) for other in trials.values())
        if not is_outdone and (chance := _chance(rule, belief, trials[name], text)) >= _LEAST_CHANCE:
            rule.set_chance(chance)
            yield rule


def _rules(column: str, old: str, new: str, zeros: Mapping[int, bool]) -> Iterator[tuple[StatedRule, float]]:
    """Yield the rules that would make this correction, each with the belief that this one example gives it."""
    stands_for_blank = not new and re.match(PLACEHOLDER, old)
    yield FixingRule(column, old, new), _FORM if stands_for_blank else _CONTENT if old.strip() else _UNSEEN
    if not old or not new:
        return
    is_unseen = shape_of(pl.Series([old, new])).n_unique() == 1 and old.casefold() != new.casefold()
    for pattern, replacement, style, belief in _guesses(old, new, zeros):
        rule = RewriteRule(column, pattern, replacement, style=style)
        if rule.rewrite(pl.Series([old]))[0] == new:
            yield rule, belief * (_UNSEEN / _FORM if is_unseen and style is None and old.isascii() else 1)


def _chance(rule: StatedRule, belief: float, trial: _Trial, text: pl.Series) -> float:
    """Return the chance of a rule's fixes, by how it does on the known cells."""
    right, tried = len(trial.mends), len(trial.mends) + len(trial.fails)
    # The example that the rule came from is no test of it.
    odds = belief / (1 - belief) * 4.0 ** min(right - 1, 20) * 0.1 ** min(tried - right, 20)
    # A rewrite that gives values which the column holds already is more likely right, unless right ones look alike.
    distinct = text.unique()
    results = (new := rule.rewrite(distinct)).filter(new != distinct).unique()
    if len(results) > 2 and belief > _UNSEEN:
        odds *= 1 + 3 * float(results.is_in(distinct.implode()).sum()) / len(results)
    is_harmful = len(trial.spoils) > _MOST_SLIPS * tried * (belief > _UNSEEN)
    return round(min(odds / (1 + odds), SURE, right / tried) * (SUGGESTED if is_harmful else 1), 3)


def _guesses(old: str, new: str, zeros: Mapping[int, bool]) -> Iterator[_Guess]:
    # A number drops its unit, but not a second number.
    for before_it, after_it in (("", r"[^\d.,]\D*"), (r"[^\d.,-]+", r"(?:[^\d.,]\D*)?"), ("", "")):
        yield f"^{before_it}({NUMBER}){after_it}$", "${1}", "number", _FORM + 0.05
        yield f"^{before_it}({NUMBER}){after_it}$", "${1}", None, _FORM
    yield r"^\s+|\s+$", "", None, _FORM
    yield r"\s{2,}", " ", None, _FORM
    yield r"[^\x00-\x7f]", "${0}", "encoding", _FORM
    yield from _stray_letters(old, new)
    if max(len(old), len(new)) > _LONGEST_EXAMPLE:
        return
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
        yield from _rearrangements(before, after, zeros)


def _edits(before: list[str], after: list[str]) -> Iterator[_Guess]:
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


def _stray_letters(old: str, new: str) -> Iterator[_Guess]:
    """Yield the replacement of the first letters that differ, wherever they stand, if they are not ASCII."""
    blocks = Indel.opcodes(old[:LONGEST_COMPARED], new[:LONGEST_COMPARED]).as_matching_blocks()
    ends = [(0, 0), *((block.a + block.size, block.b + block.size) for block in blocks)]
    gaps = ((old[one : block.a], new[other : block.b]) for (one, other), block in zip(ends, blocks, strict=False))
    cut, put = next((gap for gap in gaps if any(gap)), ("", ""))
    if not cut.isascii():
        yield pl.escape_regex(cut), put.replace("$", "$$"), None, _CONTENT if cut.isalpha() else _FORM


def _rearrangements(before: list[str], after: list[str], zeros: Mapping[int, bool]) -> Iterator[_Guess]:
    """Yield templates for values of this shape that keep every word and number, as with a date in another order.

    One example may leave open which 1 went where. Each reading is a rule, and later answers choose among them.
    """
    words = [token for token in before if token.isalnum()]
    sources = [[at for at, word in enumerate(words) if _bare(word) == _bare(token)] for token in after]
    places = [place for place, found in enumerate(sources) if found]
    if not words or len(places) != len(words):
        return
    tried = islice(product(*(sources[place] for place in places)), _MOST_TRIED)
    belief = _FORM if len(words) > 1 and sum(map(str.isalnum, after)) == len(words) else _CONTENT
    for order in islice((order for order in tried if len(set(order)) == len(words)), _MOST_ORDERS):
        groups, parts = {}, [token.replace("$", "$$") for token in after]
        for at, place in zip(order, places, strict=True):
            is_short = words[at].isdecimal() and len(words[at]) <= 2
            padding = zeros.get(place) if is_short else None
            groups[at] = "0?" * (padding is False) + (r"(\d\d?)" if is_short else f"({_shape(words[at])})")
            parts[place] = f"${{{at + 1}{':02' if padding else ''}}}"
        in_order = (groups[at] for at in range(len(words)))
        pattern = "".join(next(in_order) if token.isalnum() else _shape(token) for token in before)
        yield f"^{pattern}$", "".join(parts), None, belief


def _bare(token: str) -> str:
    return token.removeprefix("0") if len(token) == 2 and token.isdecimal() else token


def _leading_zeros(new: str, right: pl.Series) -> dict[int, bool]:
    """Say, by a token's place, whether the right values of this shape write 7 as 07, where any of them shows it."""
    alike = right.filter(shape_of(right) == shape_of(pl.Series([new]))[0])
    tokens = (token for value in [*alike, new] for token in enumerate(_TOKEN.findall(value)))
    return {place: len(token) == 2 for place, token in tokens if re.fullmatch(r"0?\d", token)}


def _shape(token: str) -> str:
    if token.isdecimal():
        return rf"\d{{{len(token)}}}"
    if token.isalpha():
        return rf"\p{{Lu}}{{{len(token)}}}" if token.isupper() else r"\pL+"
    return pl.escape_regex(token)
