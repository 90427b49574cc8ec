"""What is believed about pairs of records."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import logit

from lfkit.arrays import Bools, Floats, Ints
from lfkit.engine.learner import RuleLearner
from lfkit.engine.settling import impose
from lfkit.learning.odds import CERTAIN, belief_of, log_odds
from lfkit.learning.stage import UNKNOWN
from lfkit.matching.pairs import Pairs, as_positions, pair_keys, positions, subset
from lfkit.matching.resolving.clustering import components
from lfkit.matching.resolving.partners import PartnerLimit
from lfkit.rules.labels import MATCH

# The most log-odds that a pair can gain from having no rival in two tables, and from its cluster in one.
_GAIN_ALONE, _GAIN_TOGETHER = 8.0, 3.5


@dataclass(frozen=True, eq=False)
class Links:
    """Pairs in order, each with the log-odds of a match when it is judged alone.

    ``labels`` are the known ones, and ``settled`` adds the hard votes; both are -1 elsewhere. ``support`` is the part
    of the odds that people's answers gave. ``probability`` allows for the other pairs, once those have been weighed.
    """

    first: Ints
    second: Ints
    odds: Floats
    labels: Ints
    settled: Ints
    support: Floats
    probability: Floats

    @classmethod
    def of(cls, pairs: Pairs, belief: Floats, labels: Ints, settled: Ints) -> Self:
        odds = log_odds(impose(belief, settled)).astype(np.float32)
        nothing = np.zeros(len(odds), np.float32)
        return cls(*pairs, odds, labels.astype(np.int8), settled.astype(np.int8), nothing, nothing + np.nan)

    @classmethod
    def none(cls) -> Self:
        nothing = np.empty(0, np.int32)
        return cls.of((nothing, nothing), np.empty((0, 2)), nothing, nothing)

    @classmethod
    def learned(cls, pairs: Pairs, learner: RuleLearner) -> Self:
        """Return a learner's own items."""
        links, heard = cls.of(pairs, learner.belief_, learner.labels_, learner.settled_), learner.state_.heard
        links.support[heard.items] = heard.support()
        return replace(links, probability=learner.probabilities_[:, MATCH])

    @classmethod
    def joined(cls, parts: Sequence["Links"]) -> Self:
        return cls(*(np.concatenate(columns) for columns in zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def pairs(self) -> Pairs:
        return self.first, self.second

    @property
    def is_told(self) -> Bools:
        """Whether a person labelled the pair or answered about it."""
        return np.asarray((self.labels != UNKNOWN) | (self.support != 0))

    def __getitem__(self, kept: Bools | Ints) -> Self:
        kept = as_positions(kept)
        return type(self)(*(column[kept] for column in vars(self).values()))

    def among(self, pairs: Pairs, others: Floats) -> Self:
        """Return all the pairs. These links are those for which the odds of the ``others`` are NaN."""
        judged = np.flatnonzero(np.isnan(others))

        def spread(values: Any, otherwise: Any) -> Any:
            column = np.full(len(others), otherwise, values.dtype)
            column[judged] = values
            return column

        odds, labels, settled = spread(self.odds, others), spread(self.labels, UNKNOWN), spread(self.settled, UNKNOWN)
        support, probability = (np.broadcast_to(np.float32(value), len(others)) for value in (0, np.nan))
        return type(self)(*pairs, odds, labels, settled, support, probability)

    def renumbered(self, numbers: Ints) -> Self:
        """Return the same pairs, with each record's number replaced by its entry in ``numbers``, unless that is -1."""
        one, other = numbers[self.first].astype(np.int32), numbers[self.second].astype(np.int32)
        moved = replace(self, first=np.minimum(one, other), second=np.maximum(one, other))
        kept = np.flatnonzero(moved.first >= 0)
        return moved[kept[np.argsort(pair_keys(one, other)[kept], kind="stable")]]

    def labelled(self, pairs: Pairs, values: Ints) -> Self:
        """Return the links with known labels for some of their pairs."""
        at, links = positions(self.pairs, *pairs), self[np.arange(len(self.first))]
        links.labels[at] = links.settled[at] = values
        links.odds[at], links.support[at] = np.where(values == MATCH, CERTAIN, -CERTAIN), 0
        return links

    def overruled(self, others: "Links") -> Self:
        """Return these pairs and the others, which prevail where a pair is in both."""
        if not len(others.first):
            return self
        both = self.joined([others, self])
        return both[np.unique(pair_keys(*both.pairs), return_index=True)[1]]

    def plausible(self, threshold: float, *, one_table: bool) -> Bools:
        """Say which pairs could still pass the threshold."""
        gain = _GAIN_TOGETHER if one_table else _GAIN_ALONE
        return np.asarray(self.odds >= logit(min(threshold, 0.5)) - gain)

    def likely_pairs(self, threshold: float, one_table: bool) -> Pairs:
        """Return the pairs that could join clusters, for `reach_of`. Two tables have none."""
        return subset(self.pairs, self.plausible(threshold, one_table=True) if one_table else slice(0))

    def relevant(self, reach: Ints | None, threshold: float) -> Self:
        """Return the links that could be matches, or within one table's `reach_of` could keep two clusters apart."""
        kept = self.plausible(threshold, one_table=False) if reach is None else reach[self.first] == reach[self.second]
        return self[kept | self.is_told]

    def weighed(self, partner_limit: PartnerLimit) -> Self:
        """Return the links with their probabilities. Those that an answer has fixed stay."""
        if not len(self.odds):
            return self
        weighed = impose(partner_limit.constrain(*self.pairs, belief_of(self.odds)), self.settled)[:, MATCH]
        return replace(self, probability=np.where(self.support != 0, self.probability, weighed))


def reach_of(plausible: Pairs, sides: tuple[range, range]) -> Ints | None:
    """In one table, return the group of each record beyond which its cluster cannot reach."""
    return components(sides[1].stop, *plausible).astype(np.int32) if sides[0] == sides[1] else None
