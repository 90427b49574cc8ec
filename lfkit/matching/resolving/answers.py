"""What an answer about one pair says of its rivals, and of the clusters that it would join or part."""

import numpy as np
from scipy.special import expit, logit

from lfkit.arrays import Floats, Ints
from lfkit.engine.task import Propagated
from lfkit.learning.observations import Observations
from lfkit.learning.odds import belief_of, log_odds
from lfkit.matching import constants as k
from lfkit.matching.pairs import best_of
from lfkit.matching.resolving.clustering import cluster, components
from lfkit.matching.resolving.partners import PartnerLimit

_CORE = 0.9  # records this surely alike stay together when a cluster is split
_LEAST_LINK = 1e-4
_TEMPER = 0.6  # the pairs across a border err together, so their mean is surer than it should be
_SLIP = 0.05
_MOST_SHOWN = 20  # pairs of one cluster
# The largest borders are unlike the rest, and a budget spent on them alone would mislead the correction.
_STAKE_SHARE = 0.1


def heed_partners(probabilities: Floats, unheard: Floats, heard: Observations) -> Propagated:
    """Keep confirmed pairs from competing with each other: an estimated limit on partners has exceptions."""
    support = heard.support()
    confirmed = heard.items[support > 0]
    alone = belief_of(log_odds(unheard[confirmed]) + support[support > 0])
    probabilities = probabilities.copy()
    probabilities[confirmed] = np.where(alone[:, 1:] > probabilities[confirmed, 1:], alone, probabilities[confirmed])
    return Propagated(probabilities, np.zeros(len(probabilities)))


def heed_clusters(
    partner_limit: PartnerLimit, first: Ints, second: Ints, probabilities: Floats, unheard: Floats, heard: Observations
) -> Propagated:
    """Pool the answers across each border, and put the border's stake on the pair that best stands for it.

    A border lies between two clusters, or between two cores of one cluster. Its pairs stand or fall together.
    """
    size, support = partner_limit.size, np.zeros(len(first))
    support[heard.items] = heard.support()
    live = np.flatnonzero((unheard[:, 1] > _LEAST_LINK) | (support != 0))
    ends, links, support = np.stack([first[live], second[live]]), unheard[live, 1], support[live]
    clusters, cores = (cluster(size, ends[0], ends[1], links, cut, partner_limit.sources) for cut in (0.5, _CORE))
    inside = clusters[ends[0]] == clusters[ends[1]]
    groups, sides = np.append(clusters, size + cores), np.where(inside, size + cores[ends], clusters[ends])
    border, _, chance = _borders(sides, groups, links, support)
    # Clusters that answers have joined face the others as one, so that no border is asked about twice over.
    wholes = components(size, *clusters[ends[:, ~inside & (support > 0) & (chance[border] > 0.5)]])[clusters]
    apart = wholes[ends[0]] != wholes[ends[1]]
    groups, sides = np.append(groups, 2 * size + wholes), np.where(apart, 2 * size + wholes[ends], sides)
    border, pairs, chance = _borders(sides, groups, links, support)
    crossing, answered = sides[0] != sides[1], np.isin(border, border[support != 0])
    implied = ~apart & ~inside & ~answered

    probabilities, stakes = probabilities.copy(), np.zeros(len(first))
    told = crossing & (answered | implied) & ~partner_limit.forbidden(ends[0], ends[1])
    joined = np.where(implied, 1 - _SLIP, chance[border])[told]
    probabilities[live[told]] = np.column_stack([1 - joined, joined])
    centrality = np.bincount(ends[:, inside].ravel(), np.tile(links[inside], 2), size)
    # A second question about a border should show other records, in case the first two were misplaced.
    centrality[ends[:, support != 0]] = 0
    merit = (crossing & ~implied & (support == 0)) * (1 + centrality[ends].sum(axis=0) + links)
    best = np.flatnonzero((merit > 0) & (merit == best_of(border, merit)[border]))
    staked, one_each = np.unique(border[best], return_index=True)
    stakes[live[best[one_each]]] = _STAKE_SHARE * (pairs[staked] - 1) * _resolved(chance[staked])
    return Propagated(probabilities, stakes)


def _borders(sides: Ints, groups: Ints, links: Floats, support: Floats) -> tuple[Ints, Ints, Floats]:
    """Return each link's border, and each border's number of pairs and chance of being no true border.

    ``sides`` has the two groups that each link joins, and ``groups`` has a group's number once for each record in it.
    """
    sizes = np.bincount(groups)
    keys, border = np.unique(sides.min(axis=0) * len(sizes) + sides.max(axis=0), return_inverse=True)
    pairs, seen = sizes[np.stack(np.divmod(keys, len(sizes)))].prod(axis=0), np.bincount(border)
    mean = np.bincount(border, links) / (seen + k.UNSEEN_PAIR * (pairs - seen))
    return border, pairs, expit(_TEMPER * logit(mean.clip(1e-9, 1 - 1e-9)) + np.bincount(border, support))


def cluster_pairs(first: Ints, second: Ints, links: Floats, pair: int) -> Ints:
    """Return the pairs between the better linked record of this one and all that either of its records is linked to.

    This pair comes first, and then the weakest links.
    """
    own = [np.flatnonzero((first == end) | (second == end)) for end in (first[pair], second[pair])]
    linked = np.concatenate([[pair], *(pairs[links[pairs] > 0.5] for pairs in own)])
    members = np.union1d(first[linked], second[linked])
    pairs = max(own, key=lambda pairs: links[pairs].sum())
    pairs = pairs[np.isin(first[pairs], members) & np.isin(second[pairs], members)]
    return pairs[np.lexsort((links[pairs], pairs != pair))][:_MOST_SHOWN]


def _resolved(chance: Floats) -> Floats:
    """Return the expected fall in squared error from one fallible answer."""
    says_yes = _SLIP + (1 - 2 * _SLIP) * chance
    return np.asarray(((1 - 2 * _SLIP) * chance * (1 - chance)) ** 2 / (says_yes * (1 - says_yes)))
