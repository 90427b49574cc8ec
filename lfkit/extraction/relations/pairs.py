"""From the names found in texts to the sentences that relation extraction reads."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from lfkit.errors import InputError
from lfkit.extraction.extractor import read_spans, read_texts
from lfkit.extraction.relations.sentences import SPANS
from lfkit.tables.frames import as_text
from lfkit.tables.reading import Source

# A full stop after an initial or a title, or before a small letter, ends nothing.
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St))(?<!\bMrs)[.!?]\s+(?![\sa-z])|[。！？\n]")
_MOST_PARTNERS, _MARGIN = 10, 200  # names; characters


def pair_entities(texts: Source, entities: Source, *, id: str | None = None) -> pd.DataFrame:
    """Return a row for each name and each of the next ten in its sentence, as `extract_relations` takes them.

    ``entities`` is laid out as the result of `extract_entities`. A row's id joins the text's id and the two spans in
    that text. Rules can also read ``head_type`` and ``tail_type``.

    Examples
    --------
    >>> texts = pd.DataFrame({"id": ["t"], "text": ["At last. Ann wed Bob."]})
    >>> names = pd.DataFrame({"id": "t", "start": [9, 17], "end": [12, 20], "type": "person"})
    >>> pair_entities(texts, names).to_numpy().tolist()
    [['t:9-12:17-20', 'Ann wed Bob.', 0, 3, 8, 11, 'person', 'person']]
    """
    frame, spans = read_texts(texts, id), defaultdict(set)
    text_of = dict(zip(as_text(frame["id"]), frame["text"], strict=True))
    for name, start, end, kind in read_spans(entities, "entities"):
        if end > len(text_of.get(name) or ""):
            raise InputError(f"the entity {start}:{end} is not inside a text with the id {name!r}; check both")
        spans[name].add((start, end, kind))
    rows = (row for name, found in spans.items() for row in _pairs(name, text_of[name], sorted(found)))
    return pd.DataFrame(rows, columns=["id", "text", *SPANS, "head_type", "tail_type"]).drop_duplicates("id")


def _pairs(name: str, text: str, spans: list[tuple[int, int, str]]) -> Iterator[tuple[object, ...]]:
    inside = {place for start, end, _ in spans for place in range(start, end)}
    cuts = [0, *(end.end() for end in _SENTENCE_END.finditer(text) if end.start() not in inside), len(text)]
    for at, (start, end, kind) in enumerate(spans):
        sentence = bisect_right(cuts, start)
        left = max(cuts[sentence - 1], start - _MARGIN)
        for tail_start, tail_end, tail_kind in spans[at + 1 : at + 1 + _MOST_PARTNERS]:
            if end <= tail_start and tail_end <= cuts[sentence]:
                shown = text[left : min(cuts[sentence], tail_end + _MARGIN)]
                offsets = (offset - left for offset in (start, end, tail_start, tail_end))
                yield f"{name}:{start}-{end}:{tail_start}-{tail_end}", shown, *offsets, kind, tail_kind
