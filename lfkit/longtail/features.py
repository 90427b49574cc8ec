"""Oulabi and Bizer's features, and their weighted average."""

from typing import Self, cast

import numpy as np

from lfkit.arrays import Floats, Ints
from lfkit.learning.odds import ramp
from lfkit.longtail.corpus import LABEL, TYPE
from lfkit.longtail.records import WebRecords
from lfkit.matching.features import competition
from lfkit.matching.records import Records
from lfkit.matching.unsupervised import Features, UnsupervisedMatcher
from lfkit.parallel import in_chunks
from lfkit.similarity.tokens import TokenSets
from lfkit.tables.kinds import Kind

WEIGHTS = {
    "label": 6,
    "bow": 0.5,
    "phi": 0.25,
    "same_table": 2,
    "attributes": 3,
    "implicit": 0.5,
    "type": 3,
    "popularity": 0.5,
}
_AGREEMENT = {Kind.NUMBER: (0.4, 1.0), Kind.DATE: (0.3, 1.0), Kind.TEXT: (0.2, 0.9)}


def compare(records: Records, first: Ints, second: Ints) -> dict[str, Floats]:
    """Return the features, which run from 0 to 1 or are NaN."""
    records = cast(WebRecords, records)
    features = {f"{key}_{LABEL}": one for key, one in records.fields[LABEL].compare(first, second).items()}
    features["bow"] = records.words.overlap(first, second).cosine
    features |= _of_properties(records, first, second)
    differ = features[f"similarity_{LABEL}"] < 1
    named = records.has_namesake[first], records.has_namesake[second]
    if records.one_table:
        features |= _of_tables(records, first, second)
        features["labels_listed_apart"] *= differ
        features["labels_known_apart"] = (differ & named[0] & named[1]).astype(np.float32)
        return features
    features["labels_known_apart"] = (differ & (named[0] | named[1])).astype(np.float32)
    if (popularity := records.corpus.popularity) is not None:
        share = (popularity.fill_null(0).rank() / len(popularity)).to_numpy()[records.rows[second]]
        features["popularity"] = competition(records, first, second, share)["rank_on_left"]
    return features


class WeightedAverage(UnsupervisedMatcher):
    """The class-agnostic rule: one set of weights over the features that a pair has, cut at 0.5."""

    prior_odds_ = 0.0

    def fit(self, records: Records, first: Ints, second: Ints, features: Features) -> Self:
        self.scores_ = self.score(first, second, features)
        return self

    def score(self, first: Ints, second: Ints, features: Features) -> Floats:
        terms = {**features, "label": np.nan_to_num(ramp(features[f"similarity_{LABEL}"], 0.6, 1))}
        if "same_table" in features:
            terms["same_table"] = np.where(features["same_table"] > 0, 0, np.nan)
        total, weight = np.zeros((2, len(first)), np.float32)
        for name in (name for name in WEIGHTS if name in terms):
            total += WEIGHTS[name] * np.nan_to_num(terms[name])
            weight += WEIGHTS[name] * ~np.isnan(terms[name])
        return total / weight


def _of_properties(records: WebRecords, first: Ints, second: Ints) -> dict[str, Floats]:
    """A rule reads ``similarity_p``, in which an implied value stands in for a blank."""
    features, sums = {}, {name: np.zeros((2, len(first)), np.float32) for name in ("attributes", "implicit")}
    for name, kind in records.corpus.kinds.items():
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
            sums[total][0, known] += ramp(values[known], *_AGREEMENT.get(kind, (0.3, 0.7)))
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
