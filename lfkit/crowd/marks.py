"""A card as rows of marked text, for every front end to draw in its own way."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Indel

from lfkit.crowd.questions import Card

Mark = Literal["", "near", "differs", "highlight"]  # "near" is the shared part of a word that is spelled differently
Piece = tuple[str, Mark]

_WORD, _SIGN = re.compile(r"\w+(?:[-.']\w+)*"), re.compile(r"[^\w\s]")
_LOOSE_HYPHEN = re.compile(r"(?<=[^\W\d])-|-(?=[^\W\d])")  # KDL-40 is KDL40, but 1-23 is not 12-3
_MOST_CHARACTERS_ALIGNED = 5_000  # comparing spellings is quadratic
_GIST_FIELDS, _GIST_LETTERS = 3, 120
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Row:
    """One field, with a cell of pieces for each record."""

    field: str
    cells: list[list[Piece]]
    highlighted: bool


def rows_of(card: Card) -> Iterator[Row]:
    """Mark the highlights, or else where two records differ. Hidden and wholly blank fields are left out."""
    for field in dict.fromkeys(field for record in card.records for field in record):
        texts = [text_of(record.get(field)) for record in card.records]
        spans = [(start, end) for name, start, end in card.highlights if name == field]
        if len(texts) == 2 and all(texts) and not spans:
            marks = _differences(*texts)
        else:
            marks = [_highlights(text, spans) for text in texts]
        if (spans or any(texts)) and field not in card.hidden:
            yield Row(field, [_pieces(*cell) for cell in zip(texts, marks, strict=True)], bool(spans))


def gist(card: Card, fields: Collection[str] = ()) -> list[str]:
    """A few words for each record, to know an item by: its highlights, or else these ``fields`` or its first ones."""
    if card.highlights:
        return [" · ".join(text_of(card.records[0].get(field))[start:end] for field, start, end in card.highlights)]
    shown = ([text_of(one.get(name)) for name in fields or one if name not in card.hidden] for one in card.records)
    return [" · ".join([value for value in values if value][:_GIST_FIELDS])[:_GIST_LETTERS] for values in shown]


def text_of(value: object) -> str:
    return "" if value is None else str(value)


def one_line(text: str) -> str:
    """Text that can't move a terminal's cursor or reorder what follows it."""
    return _CONTROL.sub(lambda match: " " if match[0].isspace() else ascii(match[0])[1:-1], text)


def bracketed(piece: Piece) -> str:
    text, mark = piece
    return f"[[{one_line(text)}]]" if mark == "highlight" else one_line(text)


def _highlights(text: str, spans: list[tuple[int, int]]) -> list[Mark]:
    marks: list[Mark] = [""] * len(text)
    for start, end in spans:
        marks[start:end] = ["highlight"] * len(text[start:end])
    return marks


def _differences(left: str, right: str) -> list[list[Mark]]:
    """Mark the words that the other side lacks. Case and order don't count, and signs only if all words agree."""
    marks = [_lacking(left, right, _WORD), _lacking(right, left, _WORD)]
    return marks if any(map(any, marks)) else [_lacking(left, right, _SIGN), _lacking(right, left, _SIGN)]


def _lacking(text: str, other: str, token: re.Pattern[str]) -> list[Mark]:
    own, theirs = ({_plain(word) for word in token.findall(side)} for side in (text, other))
    unpaired = sorted(theirs - own) if len(text) + len(other) <= _MOST_CHARACTERS_ALIGNED else []
    marks: list[Mark] = [""] * len(text)
    for match in token.finditer(text):
        word, start = match[0], match.start()
        if _plain(word) in theirs:
            continue
        marks[start : match.end()] = ["differs"] * len(word)
        if nearest := process.extractOne(_plain(word), unpaired, scorer=fuzz.ratio, score_cutoff=65):
            for block in Indel.opcodes([letter.casefold() for letter in word], nearest[0]).as_matching_blocks():
                marks[start + block.a : start + block.a + block.size] = ["near"] * block.size
    return marks


def _plain(word: str) -> str:
    return _LOOSE_HYPHEN.sub("", word.casefold())


def _pieces(text: str, marks: list[Mark]) -> list[Piece]:
    runs = groupby(zip(text, marks, strict=True), key=lambda pair: pair[1])
    return [("".join(letter for letter, _ in run), mark) for mark, run in runs]
