"""Bold rules that nobody has to write: about labels, and mined from the knowledge base."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import polars as pl

from lfkit.longtail.columns import ID, KEY, LABEL, OWN, TYPE
from lfkit.longtail.comparing.fields import WebKind
from lfkit.longtail.reading.corpus import Corpus
from lfkit.longtail.reading.keys import by_each_key
from lfkit.matching.profiling.fields import Field
from lfkit.matching.scoring.unsupervised import SCORE
from lfkit.rules.items import Items
from lfkit.rules.labels import MATCH, NON_MATCH
from lfkit.rules.threshold import Threshold, ThresholdRule

SAMPLE, FEWEST_PAIRS, MOST_PAIRED = 20_000, 10, 8
# Shares of the pairs of instances with like labels: the most that agree, and the fewest that differ.
IDENTIFYING, TELLING, DIFFERING = 0.02, 0.5, 0.2
NOISE = 0.1  # the share of matches that a bold rule may lose
SAME_LABEL, NEAR_LABEL = (Threshold(f"similarity_{LABEL}", ">=", bound) for bound in (0.95, 0.6))
_WORD = f"{OWN}word"


def label_rules(items: Items) -> list[ThresholdRule]:
    """Return the rules that hold for any class, as far as the items have their features."""
    against = [
        Threshold(f"numerals_{LABEL}", "<", 0.25),
        Threshold("labels_listed_apart", ">=", 0.5),
        Threshold("labels_known_apart", ">=", 0.5),
    ]
    rules = [ThresholdRule([one], NON_MATCH) for one in against if one.feature in items.columns]
    if "same_table" not in items.columns:
        return [*rules, ThresholdRule([Threshold("full_label", ">=", 0.99), Threshold(SCORE, ">=", 0.5)], MATCH)]
    # Among rows a longer label is mostly the same name in full. Among a knowledge base's many, it is mostly another.
    variant = [Threshold("sole_variant", ">=", 0.1), Threshold(f"numerals_{LABEL}", ">=", 0.75)]
    return [*rules, ThresholdRule([*variant, *(Threshold(one.feature, "<", 0.1) for one in against[1:])], MATCH)]


class MinedRules:
    """What the knowledge base shows about its properties. No two of its instances are the same.

    A property, or two together, identifies an instance if those with like labels hardly ever agree on it. It tells
    namesakes apart if they mostly differ in it.
    """

    def __init__(self, corpus: Corpus) -> None:
        self.namesake_share, instances = corpus.namesake_share, corpus.kb.shards
        by_word = instances.map(_by_first_word, list(corpus.kinds)).by(_WORD)
        alike = [
            pl.concat(side) for side in zip(*by_word.map(_alike, SAMPLE // len(instances) + 1).fetch(), strict=True)
        ]
        equal, self.against = {}, {}
        for name, kind in corpus.kinds.items():
            if name == TYPE or (name not in corpus.stated and name not in corpus.implied):
                continue
            field = Field([side[name] for side in alike], WebKind(kind))
            field.count(np.zeros(2 * len(alike[0]), bool))
            similarity = field.compare(*np.arange(2 * len(alike[0])).reshape(2, -1))["similarity"]
            known = ~np.isnan(similarity)
            if known.sum() >= FEWEST_PAIRS:
                equal[Threshold(f"similarity_{name}", ">=", kind.equal_from)] = similarity >= kind.equal_from, known
                if (similarity[known] < kind.unequal_below).mean() >= DIFFERING:
                    self.against[name] = Threshold(f"similarity_{name}", "<", kind.unequal_below)

        def agreeing(*tests: Threshold) -> float:
            agree, known = (
                int(np.all(part, axis=0).sum()) for part in zip(*map(equal.__getitem__, tests), strict=True)
            )
            return agree / known if known >= FEWEST_PAIRS else 1

        common = sorted((test for test in equal if agreeing(test) > IDENTIFYING), key=agreeing)
        keys_found = [*((test,) for test in equal), *combinations(common[:MOST_PAIRED], 2)]
        self.matches = [ThresholdRule([NEAR_LABEL, *key], MATCH) for key in keys_found if agreeing(*key) <= IDENTIFYING]
        self.matches += [ThresholdRule([SAME_LABEL, test], MATCH) for test in common if agreeing(test) <= TELLING]

    def holding(self, reliability: Mapping[str, float]) -> list[ThresholdRule]:
        """Return the rules, less those on a property that matches disagree on more often than namesakes explain."""
        least = 1 - NOISE - self.namesake_share
        kept = [test for name, test in self.against.items() if reliability[name] >= least]
        return self.matches + [ThresholdRule([test], NON_MATCH) for test in kept]


def _by_first_word(instances: pl.DataFrame, properties: list[str]) -> pl.DataFrame:
    return by_each_key(instances, [ID, *properties]).with_columns(pl.col(KEY).str.extract(r"^(\S+)").alias(_WORD))


def _alike(instances: pl.DataFrame, most: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return some instances, and for each the one before it in the order of labels, which has the same first word."""
    instances = instances.sort(KEY, ID)
    words, ids = instances[_WORD], instances[ID]
    later = ((words == words.shift()) & (ids != ids.shift())).arg_true()
    later = later.gather_every(len(later) // most + 1)
    return instances[later], instances[later - 1]
