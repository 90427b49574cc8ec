"""Sentences cut at their two entities, and the features of the parts."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer

from lfkit.arrays import Floats
from lfkit.errors import InputError
from lfkit.learning.phrases import phrases
from lfkit.learning.pretrained import Name, encode
from lfkit.similarity.text import normalise
from lfkit.tables.frames import as_text
from lfkit.tables.parsing import parse_integers
from lfkit.tables.table import Table, require_column

SPANS = ("head_start", "head_end", "tail_start", "tail_end")
# No column is named as an attribute of a pandas series, which a labeling function would get in its place.
CONTEXTS = {"before": "before", "middle": "between", "after": "after"}
_WINDOW = 4


def cut_sentences(table: Table) -> pl.DataFrame:
    """Return the table with ``head_text`` and ``tail_text``, and the normalised words of those and their contexts.

    A context has a space at each end, so that a rule can look for whole words with ``contains(" married ")``.
    """
    given = {
        name: as_text(table.frame[require_column(table.frame, name, table=table.name)]) for name in ("text", *SPANS)
    }
    offsets = {name: parse_integers(given[name]) for name in SPANS}
    frame = table.frame.with_columns(id=table.ids, text=given["text"], **offsets)
    text, (head_start, head_end, tail_start, tail_end) = pl.col("text"), map(pl.col, SPANS)
    for start, end in ((head_start, head_end), (tail_start, tail_end)):
        inside = ((start >= 0) & (start < end) & (end <= text.str.len_chars())).fill_null(False)
        for name, *span in frame.filter(~inside).select("id", start, end).head(1).rows():
            raise InputError(f"the span {span} is not inside sentence {name!r}; count characters from 0, end excluded")
    first_end, second_start = pl.min_horizontal(head_end, tail_end), pl.max_horizontal(head_start, tail_start)
    frame = frame.with_columns(
        head_text=text.str.slice(head_start, head_end - head_start),
        tail_text=text.str.slice(tail_start, tail_end - tail_start),
        before=text.str.head(pl.min_horizontal(head_start, tail_start)),
        middle=text.str.slice(first_end, (second_start - first_end).clip(0)),
        after=text.str.slice(pl.max_horizontal(head_end, tail_end)),
    )
    frame = frame.with_columns(
        *(normalise(frame[name]).fill_null("").alias(name) for name in CONTEXTS),
        *(normalise(frame[f"{name}_text"]).fill_null("").alias(f"{name}_words") for name in ("head", "tail")),
        gap="middle",
    )
    before, between, after = (pl.col(name).str.split(" ") for name in CONTEXTS)
    near = (before.list.tail(_WINDOW), between, after.list.head(_WINDOW))
    return frame.with_columns(
        (" " + words.list.join(" ") + " ").alias(name) for name, words in zip(CONTEXTS, near, strict=True)
    )


def sentence_features(sentences: pl.DataFrame, weights: pl.DataFrame | None) -> tuple[sparse.csr_array, pl.DataFrame]:
    """Return the features, and the ``name`` and ``weight`` of each: those given, or else those that sentences share."""
    vectorizer = DictVectorizer(dtype=np.float32)
    rows = [{}] if not sentences.height else (dict(_features(row)) for row in sentences.iter_rows(named=True))
    matrix = sparse.csr_array(vectorizer.fit_transform(rows))[: sentences.height]
    counts = np.bincount(matrix.indices, minlength=matrix.shape[1])
    found = pl.DataFrame([pl.Series("name", vectorizer.feature_names_, pl.String)]).with_row_index("own")
    if weights is None:
        weights = found.select("name", weight=np.sqrt(np.log1p(sentences.height / counts))).filter(counts > 1)
    own, kept, weight = found.join(weights.with_row_index("kept"), "name").select("own", "kept", "weight")
    scaling = sparse.csr_array((weight, (own.to_numpy(), kept.to_numpy())), (found.height, weights.height))
    return sparse.csr_array(matrix @ scaling, dtype=np.float32).sorted_indices(), weights


def encoded_parts(sentences: pl.DataFrame, encoder: Name) -> Floats:
    """Return a pretrained model's vectors, each of length 1, for the head, the tail and what stands between them."""
    head_start, head_end, tail_start, tail_end = map(pl.col, SPANS)
    between = pl.min_horizontal(head_end, tail_end), pl.max_horizontal(head_start, tail_start)
    parts = (head_start, head_end), (tail_start, tail_end), between
    spans = pl.concat(sentences.select(start=start, end=end).with_row_index("row") for start, end in parts)
    vectors = encode(encoder, sentences["text"], spans)
    return np.hstack(np.split(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9), len(parts)))


def _features(row: dict[str, Any]) -> Iterator[tuple[str, float]]:
    """Yield named values in groups. Each group has a fixed length, so a word counts more in a short gap."""
    before, between, after = (row[name].split() for name in CONTEXTS)
    head, tail = row["head_words"].split(), row["tail_words"].split()
    capitals = sum(word[0].isupper() for word in row["gap"].split())
    shape = [f"words {len(between).bit_length()}", f"capitals {capitals.bit_length()}"]
    # The letters of a common noun hint at its meaning, and those of a name at nothing.
    lasts = row["head_text"].split()[-1:] + row["tail_text"].split()[-1:]
    nouns = [f"<{word}>" for word in lasts if not word[0].isupper()]
    groups = {
        "between": (1.0, between),
        "stem": (1.0, [word[:5] for word in between]),
        "phrase": (0.5, phrases(between)[len(between) :]),
        "first": (0.7, between[:2]),
        "last": (0.7, between[-2:]),
        "before": (0.4, before[-2:]),
        "after": (0.4, after),
        "entity": (0.5, head + tail),
        "letters": (0.7, [word[at : at + 4] for word in nouns for at in range(len(word) - 3)]),
        "shape": (0.7, shape + ["same name"] * (head[-1:] == tail[-1:])),
        "pair": (1.0, [" & ".join(sorted([row["head_words"], row["tail_words"]]))]),
    }
    for group, (length, terms) in groups.items():
        yield from ((f"{group}: {term}", length / len(terms) ** 0.5) for term in terms)
