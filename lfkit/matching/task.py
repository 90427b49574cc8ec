"""Record matching as a task for the engine."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Floats, Ints
from lfkit.crowd.questions import ItemQuestion
from lfkit.engine.task import Propagated, Task
from lfkit.learning.conjunctions import mine_conjunctions
from lfkit.learning.correction import Correction
from lfkit.learning.observations import Observations
from lfkit.learning.odds import belief_of
from lfkit.learning.stage import Evidence, Stage
from lfkit.matching.comparing.features import competition
from lfkit.matching.comparing.own_features import OwnFeatures, own_features
from lfkit.matching.comparing.pair_columns import PairColumns
from lfkit.matching.pairs import Pairs, positions
from lfkit.matching.profiling.records import Records
from lfkit.matching.questions import pair_question
from lfkit.matching.resolving.answers import cluster_pairs, heed_clusters, heed_partners
from lfkit.matching.resolving.partners import PartnerLimit
from lfkit.matching.scoring.stages import pair_stages
from lfkit.matching.scoring.unsupervised import SCORE, UnsupervisedMatcher
from lfkit.matching.scoring.written import distrusted
from lfkit.matching.voting.family_mining import mine_family_rules
from lfkit.matching.voting.keyword_mining import mine_keyword_rules
from lfkit.matching.voting.proposals import Ladder, own_ladders, proposed_distinctions, proposed_ladders
from lfkit.rules.items import Items
from lfkit.rules.keywords import KeywordPairRule
from lfkit.rules.labels import MATCH, MATCHING_CLASSES
from lfkit.tables.kinds import Kind

TOKENS_PER_RECORD, VOCABULARY = 20, 4096


@dataclass(frozen=True, eq=False)
class Featurizer:
    """How pairs get their features. It is settled in the fit, and holds for the pairs of any records."""

    matcher: UnsupervisedMatcher
    own_features: OwnFeatures | None

    def compare(self, records: Records, pairs: Pairs) -> dict[str, Floats]:
        features = self.matcher.compare(records, *pairs)
        return features | {SCORE: self.matcher.score(records, *pairs, features)}

    def task(self, records: Records, pairs: Pairs, ranks: Mapping[str, Floats]) -> "PairTask":
        """Return pairs to be judged alone."""
        return PairTask(records, pairs, self.compare(records, pairs) | dict(ranks), self, PartnerLimit(records.sides))


class PairTask(Task):
    """Pairs of records, in rising order, with their features. ``read`` has the columns that rules have asked for."""

    classes = MATCHING_CLASSES
    decides_alone = True
    vectors: object = None
    brought: Ints = np.empty(0, int)  # the items that only a rule proposed

    def __init__(
        self,
        records: Records,
        pairs: Pairs,
        features: dict[str, Floats],
        featurizer: Featurizer,
        partner_limit: PartnerLimit,
    ) -> None:
        self.records, (self.first, self.second), self.featurizer, self.partner_limit = (
            records,
            pairs,
            featurizer,
            partner_limit,
        )
        columns = PairColumns(records, *pairs, features)
        self.items, self.read = Items(columns, len(self.first)), columns.read
        if featurizer.own_features is not None:
            features |= own_features(featurizer.own_features, self.items, records, *pairs)
        self.feature_names = list(features)
        self.features = np.empty((len(self.first), len(features)), np.float32, order="F")
        for name, column in zip(self.feature_names, self.features.T, strict=True):
            # Moved one at a time, so that the features are never in memory twice.
            column[:] = features[name]
            features[name] = column
        self.by_name = features

    @classmethod
    def of_candidates(
        cls, records: Records, pairs: Pairs, featurizer: Featurizer, partner_limit: PartnerLimit | None
    ) -> Self:
        """Compare the pairs, fit the featurizer's matcher, and estimate the limit on partners if there is none."""
        features = featurizer.matcher.compare(records, *pairs)
        scores = featurizer.matcher.fit_score(records, *pairs, features)
        features |= {SCORE: scores} | competition(*pairs, scores)
        return cls(
            records, pairs, features, featurizer, featurizer.matcher.fit_cut(records, pairs, features, partner_limit)
        )

    @classmethod
    def of_rivals(cls, records: Records, pairs: Pairs, featurizer: Featurizer, partner_limit: PartnerLimit) -> Self:
        """Compare the pairs by a fitted featurizer, and rank them among each other."""
        features = featurizer.compare(records, pairs)
        return cls(records, pairs, features | competition(*pairs, features[SCORE]), featurizer, partner_limit)

    @property
    def pairs(self) -> Pairs:
        return self.first, self.second

    @cached_property
    def ladders(self) -> list[Ladder]:
        given = () if self.featurizer.own_features is None else map(str, self.featurizer.own_features.keys())
        own = own_ladders({name: self.by_name[name] for name in given}, self.by_name[SCORE])
        return [*proposed_ladders(self.records), *own]

    def of_pairs(self, first: Ints, second: Ints) -> Self:
        """Return other pairs of the same records, each ranked among these candidates."""
        features = self.featurizer.compare(self.records, (first, second))
        firsts, seconds = np.append(first, self.first), np.append(second, self.second)
        ranks = competition(firsts, seconds, np.append(features[SCORE], self.by_name[SCORE]))
        features |= {name: values[: len(first)] for name, values in ranks.items()}
        return type(self)(self.records, (first, second), features, self.featurizer, self.partner_limit)

    def question(self, item: int) -> ItemQuestion:
        return pair_question(self.records, (int(self.first[item]), int(self.second[item])), self.partner_limit.source)

    def find(self, key: tuple[str, ...]) -> int | None:
        if len(key) != 2:
            return None
        # Every round of questions looks up all the answers so far.
        if key not in self._found:
            self._found[key] = int(positions(self.pairs, *(self.records.find(side, [key[side]]) for side in (0, 1)))[0])
        return None if self._found[key] < 0 else self._found[key]

    @cached_property
    def _found(self) -> dict[tuple[str, ...], int]:
        return {}

    def cluster(self, item: int, probabilities: Floats) -> Ints:
        if not self.records.one_table:
            return super().cluster(item, probabilities)
        return cluster_pairs(self.first, self.second, probabilities[:, 1], item)

    def stages(self, random_state: int) -> dict[str, Stage]:
        return pair_stages(self.records, self.ladders, random_state=random_state)

    def propose_rules(self) -> list[LabelingFunction]:
        return [*(rule for ladder in self.ladders for rule in ladder), *proposed_distinctions(self.records)]

    def mine_rules(self, belief: Floats, random_state: int) -> list[LabelingFunction]:
        # A rule on the score would only repeat the unsupervised matcher.
        plain = [at for at, name in enumerate(self.feature_names) if name != SCORE]
        names = [self.feature_names[at] for at in plain]
        conjunctions = mine_conjunctions(self.features[:, plain], names, belief, random_state=random_state)
        return [*conjunctions, *mine_keyword_rules(self.items, vectors=self.vectors, random_state=random_state)]

    def distrusted(self, evidence: Evidence, told: Ints) -> dict[int, str]:
        if not evidence.n_written or not len(told):
            return {}
        well_founded = not self.records.has_prose and len(self.records.fields) > 3
        chances = self.constrain(self.unsupervised())[:, 1]
        # A pair that a rule brought was chosen for its vote, and so can't speak against it.
        chances[self.brought] = np.nan
        unused = {*self.records.table(0).frame.columns} - {*self.records.fields}
        reads_uncompared = any(f"{way}_{name}" in self.read for name in unused for way in ("left", "similarity"))
        return distrusted(evidence, chances, told, well_founded=well_founded, reads_uncompared=reads_uncompared)

    def dissenting_rules(self, belief: Floats, mined: Sequence[LabelingFunction]) -> list[LabelingFunction]:
        stats = self.records.profile.stats
        readable = self.items.columns
        own = [name for name in self.records.fields if f"left_{name}" in readable and f"right_{name}" in readable]
        columns = {name: stats(name).kind not in (Kind.NUMBER, Kind.DATE) for name in own}
        aligned = [rule for rule in mined if isinstance(rule, KeywordPairRule)]
        return [*mine_family_rules(self.items, columns, belief[:, MATCH], aligned)]

    def unsupervised(self) -> Floats:
        return belief_of(self.featurizer.matcher.odds(self.by_name[SCORE]))

    def constrain(self, belief: Floats) -> Floats:
        return self.partner_limit.constrain(self.first, self.second, belief)

    def correction(self) -> Correction:
        # A cluster's pull is a step, which a small shift undoes. Counting on it would make every shift too large.
        pulled = self.records.one_table and self.partner_limit.sources is None
        return Correction(slope_prior=0.15, missing_prior=1.2, constrained=not pulled, recentred=pulled)

    def heed(self, probabilities: Floats, unheard: Callable[[], Floats], heard: Observations) -> Propagated:
        if self.records.one_table:
            return heed_clusters(self.partner_limit, self.first, self.second, probabilities, unheard(), heard)
        if self.partner_limit.estimated:
            return heed_partners(probabilities, unheard(), heard)
        return super().heed(probabilities, unheard, heard)

    def tokens(self) -> tuple[Ints, Ints]:
        words = self.records.texts.words.matrix
        places = words.indptr[:-1, None] + np.arange(TOKENS_PER_RECORD)
        padded = np.where(
            places < words.indptr[1:, None], np.append(words.indices, 0).take(places, mode="clip") % VOCABULARY + 1, 0
        )
        return padded[self.first], padded[self.second]
