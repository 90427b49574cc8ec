"""Oulabi and Bizer's features, and a few more about labels."""

from typing import cast

import numpy as np
import polars as pl

from lfkit.arrays import Bools, Floats, Ints
from lfkit.longtail.corpus import LABEL, TYPE
from lfkit.longtail.records import WebRecords
from lfkit.matching.features import competition
from lfkit.matching.records import Records
from lfkit.parallel import in_chunks
from lfkit.similarity.tokens import TokenSets

VARIANT = 0.75  # the containment or spelling from which a label may be a form of another


def compare(records: Records, first: Ints, second: Ints) -> dict[str, Floats]:
    """Return the features, which run from 0 to 1 or are NaN."""
    records = cast(WebRecords, records)
    features = {f"{key}_{LABEL}": one for key, one in records.fields[LABEL].compare(first, second).items()}
    features["bow"] = records.texts.words.overlap(first, second).cosine
    features["full_label"] = records.full_labels.overlap(first, second).cosine
    features |= _of_properties(records, first, second)
    differ = features[f"similarity_{LABEL}"] < 1
    features["sole_variant"] = _sole_variant(
        records, first, second, differ & (np.fmax(features["containment_label"], features["spelling_label"]) > VARIANT)
    )
    if records.one_table:
        features |= _of_tables(records, first, second)
        features["labels_listed_apart"] *= differ
        features["labels_known_apart"] = (differ & records.is_known[first] & records.is_known[second]).astype(
            np.float32
        )
        return features
    if (popularity := records.corpus.popularity) is not None:
        share = (popularity.fill_null(0).rank() / len(popularity)).cast(pl.Float32).to_numpy()[records.rows[second]]
        features["popularity"] = competition(first, second, share)["rank_on_left"]
    return features


def _sole_variant(records: WebRecords, first: Ints, second: Ints, held: Bools) -> Floats:
    """Where one label holds the other, return one over the number of such variants that either has."""
    codes = records.fields[LABEL].codes.astype(np.int64)
    size = codes.max(initial=0) + 1
    one, other = np.sort([codes[first[held]], codes[second[held]]], axis=0)
    variants = np.bincount(np.concatenate(np.divmod(np.unique(one * size + other), size)), minlength=size)
    found = np.full(len(first), np.nan, np.float32)
    found[held] = 1 / np.maximum(variants[one], variants[other])
    return found


def _of_properties(records: WebRecords, first: Ints, second: Ints) -> dict[str, Floats]:
    """A rule reads ``similarity_p``, in which an implied value stands in for a blank."""
    features, sums = {}, {name: np.zeros((2, len(first)), np.float32) for name in ("attributes", "implicit")}
    for name in records.corpus.kinds:
        similarity = records.fields[name].compare(first, second)["similarity"]
        found = {"attributes": similarity}
        if name in records.implied:
            blank = np.flatnonzero(np.isnan(similarity))
            found["implicit"] = features[f"implicit_{name}"] = implicit = np.full(len(first), np.nan, np.float32)
            implicit[blank] = records.implied[name].compare(first[blank], second[blank])["similarity"]
            similarity = np.fmax(similarity, implicit)
        features[f"similarity_{name}"] = similarity
        if name == TYPE:
            features[TYPE] = similarity
            continue
        for total, values in found.items():
            known = np.flatnonzero(~np.isnan(values))
            sums[total][0, known] += records.fields[name].agreement(values[known])
            sums[total][1, known] += 1
    return features | {name: total / np.where(count > 0, count, np.nan) for name, (total, count) in sums.items()}


def _of_tables(records: WebRecords, first: Ints, second: Ints) -> dict[str, Floats]:
    one, other, vectors = records.web_tables[first], records.web_tables[second], records.phi_vectors
    phi = in_chunks(lambda part: np.einsum("ij,ij->i", vectors[one[part]], vectors[other[part]]), len(one), 20_000)
    codes = records.fields[LABEL].codes
    listed = TokenSets.of(records.tables_of_label.extend_constant(None, 1), words=True, triples=False)
    codes = np.where(codes < 0, len(records.tables_of_label), codes)
    return {
        "phi": np.concatenate(phi).clip(0, 1),
        "same_table": (one == other).astype(np.float32),
        "labels_listed_apart": listed.overlap(codes[first], codes[second]).containment,
    }
