"""Oulabi and Bizer's features, and a few more about labels."""

from typing import Any, cast

import numpy as np

from lfkit.arrays import Floats, Ints
from lfkit.longtail.columns import FULL_LABEL, IS_KNOWN, LABEL, LISTED_IN, PHI, RANK, TABLE, TYPE, VARIANTS
from lfkit.longtail.comparing.fields import agreement
from lfkit.longtail.comparing.labels import are_variants
from lfkit.longtail.comparing.records import WebRecords
from lfkit.matching.profiling.records import Records
from lfkit.parallel import in_chunks

_PAIRS_AT_ONCE = 30_000


def compare(records: Records, first: Ints, second: Ints) -> dict[str, Floats]:
    """Return the features, which run from 0 to 1 or are NaN. Each depends on the two records and the profile alone."""
    records = cast(WebRecords, records)
    records.prepare()
    parts = in_chunks(lambda part: _compare(records, first[part], second[part]), len(first), _PAIRS_AT_ONCE)
    return {name: np.concatenate([part[name] for part in parts], dtype=np.float32) for name in parts[0]}


def _compare(records: WebRecords, first: Ints, second: Ints) -> dict[str, Floats]:
    def both(name: str) -> list[Any]:
        return [records.fact(name, side, own).to_numpy() for side, own in enumerate((first, second))]

    label, (texts, places) = records.fields[LABEL].compare(first, second), records.texts_of((first, second))
    features = {f"{key}_{LABEL}": one for key, one in label.items()}
    features["bow"] = texts.words.overlap(*places).cosine
    features["full_label"] = records.overlap(FULL_LABEL, (first, second)).cosine
    features |= _of_properties(records, first, second)
    features["sole_variant"] = np.where(are_variants(label), 1 / np.maximum(*both(VARIANTS)), np.nan)
    if not records.one_table:
        if RANK in records.facts[1].frame.columns:
            features["popularity"] = records.fact(RANK, 1, second).to_numpy()
        return features
    differ, tables = label["similarity"] < 1, records.table(0).frame[TABLE]
    return features | {
        "phi": np.einsum("ij,ij->i", _phi(records, first), _phi(records, second)).clip(0, 1),
        "same_table": (tables.gather(records.rows[first]) == tables.gather(records.rows[second])).to_numpy(),
        "labels_listed_apart": records.overlap(LISTED_IN, (first, second)).containment * differ,
        "labels_known_apart": differ & np.logical_and(*both(IS_KNOWN)),
    }


def _of_properties(records: WebRecords, first: Ints, second: Ints) -> dict[str, Floats]:
    """A rule reads ``similarity_p``, in which an implied value stands in for a blank."""
    features, sums = {}, {name: np.zeros((2, len(first)), np.float32) for name in ("attributes", "implicit")}
    for name in (name for name in records.fields if name != LABEL):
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
            sums[total][0, known] += agreement(records.fields[name].kind, values[known])
            sums[total][1, known] += 1
    return features | {name: total / np.where(count > 0, count, np.nan) for name, (total, count) in sums.items()}


def _phi(records: WebRecords, rows: Ints) -> Floats:
    vectors = np.column_stack([records.fact(name, 0, rows) for name in PHI]).view(np.int8).astype(np.float32)
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1))
