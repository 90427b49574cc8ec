"""Records cut to a size that a page can show."""

from collections.abc import Sequence

import polars as pl

from lfkit.crowd.marks import Piece, rows_of, text_of
from lfkit.crowd.questions import Card

_SHORT = 24


def fields_of(cards: Sequence[Card], about: str = "", most: int | None = 8, order: Sequence[str] = ()) -> list[str]:
    """Return some of the filled fields: the highlighted first, and the others as they come.

    Those named in the text ``about`` are preferred, and then those early in the ``order``.
    """
    records = [record for card in cards for record in card.records]
    highlighted = {field for card in cards for field, _, _ in card.highlights}
    names = dict.fromkeys(
        name for card in cards for record in card.records for name in record if name not in card.hidden
    )
    filled = [name for name in names if name in highlighted or any(record.get(name) for record in records)]
    ranks = {name: rank for rank, name in enumerate(order)}
    kept = set(sorted(filled, key=lambda name: (name not in highlighted, name not in about, ranks.get(name, 0)))[:most])
    return sorted((name for name in filled if name in kept), key=lambda name: name not in highlighted)


def filled(frame: pl.DataFrame, most: int) -> pl.DataFrame:
    """Return a table's first columns that are not wholly blank."""
    return frame.select([column.name for column in frame if column.null_count() < frame.height][:most])


def marked(card: Card, fields: Sequence[str], room: int) -> dict[str, list[list[Piece]]]:
    """Return each record's marked text in these fields, each cut around its first highlight.

    The long fields share the ``room``, in letters, which keeps a page of wide records small.
    """
    long = sum(any(len(text_of(record.get(name))) > _SHORT for record in card.records) for name in fields)
    letters = max(room // max(long, 1), _SHORT)
    records: list[dict[str, str]] = [{} for _ in card.records]
    highlights = []
    for name in fields:
        spans = [(start, end) for field, start, end in card.highlights if field == name]
        first = min((start for start, _ in spans), default=0)
        for record, whole in zip(records, card.records, strict=True):
            text = text_of(whole.get(name))
            skipped = max(min(first - letters // 3, len(text) - letters), 0)
            record[name] = "…" * bool(skipped) + text[skipped:][:letters] + "…" * (len(text) > skipped + letters)
            shift = max(skipped - 1, 0)
            highlights += [(name, start - shift, end - shift) for start, end in spans]
    return {row.field: row.cells for row in rows_of(Card(card.key, tuple(records), tuple(highlights)))}


def pair_card(columns: Sequence[tuple[str, str | None, str | None, float]]) -> Card:
    """Return the card of an explanation's columns."""
    return Card((), ({name: left for name, left, _, _ in columns}, {name: right for name, _, right, _ in columns}))
