"""Pretrained models from a hub or a folder, run on the CPU. Nothing here is loaded until one is asked for."""

import logging
import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from tqdm import tqdm

from lfkit.arrays import Floats, Ints
from lfkit.errors import InputError, needing_extra

Name = str | os.PathLike[str]

_WINDOW, _BATCH = 256, 16  # tokens, and windows
_SAMPLE = 10_000


class Reduction:
    """The main directions of some vectors. Fewer numbers make the models after it far quicker, and no worse."""

    def __init__(self, vectors: Floats, size: int) -> None:
        sample = vectors[:: 1 + len(vectors) // _SAMPLE]
        sample = sample[sample.any(axis=1)]
        self.centre = sample.sum(axis=0) / max(len(sample), 1)
        self.axes = np.linalg.svd(sample - self.centre, full_matrices=False)[2][:size].T

    def of(self, vectors: Floats) -> Floats:
        """Return the vectors in those directions, each of length 1 or 0."""
        reduced = (vectors - self.centre) @ self.axes * vectors.any(axis=1, keepdims=True)
        return np.asarray(reduced / (np.linalg.norm(reduced, axis=1, keepdims=True) + 1e-6))


def encode(name: Name, texts: pl.Series, spans: pl.DataFrame | None = None) -> Floats:
    """Return the mean of the token vectors in each span, or else in each text. An empty one has zeros.

    ``spans`` has the ``row`` of a text, and a ``start`` and an ``end`` in characters.
    """
    if spans is None:
        ends = texts.fill_null("").str.len_chars().to_frame("end")
        spans = ends.with_row_index("row").with_columns(start=0)
    return _pool(*_load(os.fspath(name), tags=False), texts, spans, tags=False)


def tags_of(name: Name) -> list[str]:
    """Return a token classifier's tags."""
    config = _load(os.fspath(name), tags=True)[1].config
    return [config.id2label[number] for number in range(config.num_labels)]


def tag(name: Name, texts: pl.Series, words: pl.DataFrame) -> Floats:
    """Return the tags' probabilities for the first token of each word, which is given as a span."""
    tokenizer, model = _load(os.fspath(name), tags=True)
    return _pool(tokenizer, model, texts, words, tags=True)


@lru_cache(2)
def _load(name: str, *, tags: bool) -> tuple[Any, Any]:
    with needing_extra("pretrained", "a pretrained model"):
        import transformers
    kind = transformers.AutoModelForTokenClassification if tags else transformers.AutoModel
    source = str(folder) if (folder := Path(name).expanduser()).is_dir() else name
    # Its report of unused layers would alarm, and missing ones are checked below.
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity(logging.ERROR)
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        model, loading = kind.from_pretrained(
            source, trust_remote_code=False, dtype="float32", output_loading_info=True
        )
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"cannot load the model {name!r}; give a folder or a name on the hub. {reason}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
    # transformers would fill in the missing layer at random.
    if tags and loading["missing_keys"]:
        raise InputError(f"{name!r} was not trained to classify tokens; give a tagger, such as dslim/bert-base-NER")
    if model.config.is_encoder_decoder:
        model = model.get_encoder()
    tokenizer.pad_token, tokenizer.padding_side = tokenizer.pad_token or tokenizer.eos_token, "right"
    return tokenizer, model.eval()


def _pool(tokenizer: Any, model: Any, texts: pl.Series, spans: pl.DataFrame, *, tags: bool) -> Floats:
    """Run the model once on each distinct text, and gather its tokens' values by span."""
    texts = texts.fill_null("")
    distinct = texts.unique().to_frame("text").sort(pl.col("text").str.len_chars(), "text").to_series()
    text_of = texts.cast(pl.Enum(distinct)).to_physical().to_numpy()[spans["row"].to_numpy()]
    order, starts, ends = np.argsort(text_of, kind="stable"), spans["start"].to_numpy(), spans["end"].to_numpy()
    bounds = np.searchsorted(text_of[order], np.arange(len(distinct) + 1))
    width = model.config.num_labels if tags else model.config.hidden_size
    sums, counts = np.zeros((spans.height, width), np.float32), np.zeros((spans.height, 1), np.float32)
    for text, offsets, values in _windows(tokenizer, model, distinct.to_list(), tags):
        own = order[bounds[text] : bounds[text + 1]]
        inside = (offsets[:, 0] < ends[own, None]) & (offsets[:, 1] > starts[own, None])
        if tags:
            inside &= inside.cumsum(axis=1) + counts[own] == 1
        touched = inside.any(axis=1)
        sums[own[touched]] += inside[touched] @ values
        counts[own] += inside.sum(axis=1, keepdims=True)
    return np.divide(sums, np.maximum(counts, 1), out=sums)


def _windows(tokenizer: Any, model: Any, texts: list[str], tags: bool) -> Iterator[tuple[int, Ints, Floats]]:
    """Yield a text's number, its tokens' offsets and their values. A long text comes in several windows."""
    import torch

    size = min(_WINDOW, tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", _WINDOW))
    options = {"truncation": True, "max_length": size, "return_overflowing_tokens": True, "padding": True}
    with tqdm(total=len(texts), desc="Tagging" if tags else "Encoding", unit=" texts", disable=None) as progress:
        for start in range(0, len(texts), _BATCH):
            batch = tokenizer(
                texts[start : start + _BATCH], return_offsets_mapping=True, return_tensors="pt", **options
            )
            owners, offsets = batch.pop("overflow_to_sample_mapping"), batch.pop("offset_mapping")
            for part in torch.split(torch.arange(len(owners)), _BATCH) if offsets.numel() else ():
                with torch.inference_mode():
                    output = model(**{key: inputs[part] for key, inputs in batch.items()})
                values = output.logits.softmax(dim=-1) if tags else output.last_hidden_state
                yield from zip((start + owners[part]).tolist(), offsets[part].numpy(), values.numpy(), strict=True)
            progress.update(len(texts[start : start + _BATCH]))
