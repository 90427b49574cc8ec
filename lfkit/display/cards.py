"""Records cut to a size that a page can show."""

from collections.abc import Iterable
from typing import NamedTuple

from lfkit.crowd.marks import Row, rows_of, text_of
from lfkit.crowd.questions import Card

MOST_FIELDS, MOST_LETTERS = 24, 240


class Shown(NamedTuple):
    """A card's marked rows, and how many more fields it has."""

    rows: list[Row]
    hidden: int


def shown(card: Card, about: str = "", fields: int = MOST_FIELDS, letters: int = MOST_LETTERS) -> Shown:
    """Keep some of the fields that are filled, first of all those highlighted or named in the text ``about``."""
    marked = {field for field, _, _ in card.highlights}
    filled = [*dict.fromkeys(name for one in card.records for name in one if one[name] or name in marked)]
    kept = set(sorted(filled, key=lambda name: (name not in marked, name not in about))[:fields])
    records: list[dict[str, str]] = [{} for _ in card.records]
    highlights = []
    for name in (name for name in filled if name in kept):
        spans = [(start, end) for field, start, end in card.highlights if field == name]
        for record, whole in zip(records, card.records, strict=True):
            text = text_of(whole.get(name))
            first = min((start for start, _ in spans), default=0)
            skipped = max(min(first - letters // 3, len(text) - letters), 0)
            record[name] = "…" * bool(skipped) + text[skipped:][:letters] + "…" * (len(text) > skipped + letters)
            shift = max(skipped - 1, 0)
            highlights += [(name, start - shift, end - shift) for start, end in spans]
    return Shown(list(rows_of(Card(card.key, tuple(records), tuple(highlights)))), len(filled) - len(kept))


def pair_card(columns: Iterable[tuple[str, str | None, str | None, float]]) -> Card:
    """Return the card of an explanation's columns."""
    return Card((), ({name: left for name, left, _, _ in columns}, {name: right for name, _, right, _ in columns}))
