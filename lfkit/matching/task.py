"""Record matching as a task for the engine."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Floats, Ints
from lfkit.crowd.questions import Card, ItemQuestion
from lfkit.engine.task import Heeded, Task
from lfkit.learning.conjunctions import mine_conjunctions
from lfkit.learning.correction import Correction
from lfkit.learning.ensemble import Ensemble
from lfkit.learning.forest import BootstrappedForest
from lfkit.learning.latent_classes import LatentClasses
from lfkit.learning.observations import Observations
from lfkit.learning.odds import belief_of
from lfkit.learning.stage import Stage
from lfkit.matching.answers import heed_clusters, heed_partners
from lfkit.matching.blocking import Pairs, pair_keys
from lfkit.matching.features import COMPETITION, compare, competition
from lfkit.matching.keyword_mining import mine_keyword_rules
from lfkit.matching.own_features import OwnFeatures, own_features
from lfkit.matching.pair_columns import PairColumns
from lfkit.matching.partners import Rivalry, estimate_rivalry
from lfkit.matching.proposals import levels_of, proposed_rules
from lfkit.matching.records import Records
from lfkit.matching.unsupervised import SCORE, UnsupervisedMatcher
from lfkit.rules.items import Items
from lfkit.rules.labels import MATCHING_CLASSES

TOKENS_PER_RECORD, VOCABULARY = 20, 4096


@dataclass(frozen=True)
class Setting:
    """What is settled once for the tables, and holds for any pairs of their records."""

    matcher: UnsupervisedMatcher
    rivalry: Rivalry
    own_features: OwnFeatures | None
    vectors: object


class PairTask(Task):
    """Pairs of records, in rising order, with their features."""

    classes = MATCHING_CLASSES
    decides_alone = True
    _compare = staticmethod(compare)
    _matcher_type = UnsupervisedMatcher

    def __init__(self, first: Ints, second: Ints, features: dict[str, Floats], setting: Setting) -> None:
        self.first, self.second, self.setting = first, second, setting
        self.rivalry, self.records = setting.rivalry, setting.rivalry.records
        self.items = Items(PairColumns(self.records, first, second, features), len(first))
        if setting.own_features is not None:
            features |= own_features(setting.own_features, self.items, self.records, first, second)
        self.feature_names = list(features)
        self.features = np.empty((len(first), len(features)), np.float32, order="F")
        for name, column in zip(self.feature_names, self.features.T, strict=True):
            # Moved one at a time, so that the features are never in memory twice.
            column[:] = features[name]
            features[name] = column
        self.by_name = features

    @classmethod
    def of_candidates(
        cls, records: Records, pairs: Pairs, rivalry: Rivalry | None, own: OwnFeatures | None, vectors: object
    ) -> Self:
        """Compare the pairs, fit the unsupervised matcher, and estimate the limit on partners if there is none."""
        features = cls._compare(records, *pairs)
        matcher = cls._matcher_type().fit(records, *pairs, features)
        features |= {SCORE: matcher.scores_} | competition(*pairs, matcher.scores_)
        rivalry = rivalry or estimate_rivalry(records, *pairs, matcher.scores_)
        return cls(*pairs, features, Setting(matcher, rivalry, own, vectors))

    def of_pairs(self, first: Ints, second: Ints) -> Self:
        """Return other pairs of the same records, each ranked among these candidates."""
        features = self._compare(self.records, first, second)
        scores = self.setting.matcher.score(first, second, features)
        firsts, seconds = np.append(first, self.first), np.append(second, self.second)
        ranks = competition(firsts, seconds, np.append(scores, self.by_name[SCORE]))
        features |= {SCORE: scores} | {name: values[: len(first)] for name, values in ranks.items()}
        return type(self)(first, second, features, self.setting)

    def question(self, item: int) -> ItemQuestion:
        pair = int(self.first[item]), int(self.second[item])
        key = tuple(self.records.ids[record] for record in pair)
        return ItemQuestion("Are these two the same?", Card(key, tuple(map(self.records.show, (0, 1), pair))))

    def find(self, key: tuple[str, ...]) -> int | None:
        if len(key) != 2:
            return None
        item = int(self.positions(self.records.find(0, key[:1]), self.records.find(1, key[1:]))[0])
        return None if item < 0 else item

    def positions(self, one: Ints, other: Ints) -> Ints:
        """Return where these pairs of records are among the items, or -1."""
        wanted = pair_keys(self.records, one, other)
        places = np.searchsorted(self._keys[:-1], wanted)
        return np.where((self._keys[places] == wanted) & (np.minimum(one, other) >= 0), places, -1)

    def stages(self, random_state: int) -> dict[str, Stage]:
        return {
            "ensemble": Ensemble(),
            "latent classes": LatentClasses(levels_of(self.records), random_state=random_state),
            "forest": BootstrappedForest(ignore=(SCORE, *COMPETITION), random_state=random_state),
        }

    def propose_rules(self) -> list[LabelingFunction]:
        return proposed_rules(self.records)

    def mine_rules(self, belief: Floats, random_state: int) -> list[LabelingFunction]:
        # A rule on the score would only repeat the unsupervised matcher.
        plain = [at for at, name in enumerate(self.feature_names) if name != SCORE]
        names = [self.feature_names[at] for at in plain]
        conjunctions = mine_conjunctions(self.features[:, plain], names, belief, random_state=random_state)
        return [*conjunctions, *mine_keyword_rules(self.items, vectors=self.setting.vectors, random_state=random_state)]

    def unsupervised(self) -> Floats:
        return belief_of(self.setting.matcher.odds(self.by_name[SCORE]))

    def constrain(self, belief: Floats) -> Floats:
        return self.rivalry.constrain(self.first, self.second, belief)

    def correction(self) -> Correction:
        # A cluster's pull is a step, which a small shift undoes. Counting on it would make every shift too large.
        pulled = self.records.one_table and self.rivalry.sources is None
        return Correction(slope_prior=0.15, missing_prior=1.2, constrained=not pulled)

    def heed(self, probabilities: Floats, unheard: Callable[[], Floats], heard: Observations) -> Heeded:
        if self.records.one_table:
            return heed_clusters(self.rivalry, self.first, self.second, probabilities, unheard(), heard)
        if self.rivalry.estimated:
            return heed_partners(probabilities, unheard(), heard)
        return super().heed(probabilities, unheard, heard)

    def tokens(self) -> tuple[Ints, Ints]:
        words = self.records.words.matrix
        places = words.indptr[:-1, None] + np.arange(TOKENS_PER_RECORD)
        padded = np.where(
            places < words.indptr[1:, None], np.append(words.indices, 0).take(places, mode="clip") % VOCABULARY + 1, 0
        )
        return padded[self.first], padded[self.second]

    @cached_property
    def _keys(self) -> Ints:
        return np.append(pair_keys(self.records, self.first, self.second), -1)
