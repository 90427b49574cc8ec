"""In one table, how likely two records are to share a cluster.

The probabilities that decide the clusters are a step, since a pair gains from being inside one. Here each pair gets the
mean belief across the border at which its records come together, so that any threshold gives clusters of its own.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from lfkit.arrays import Floats, Ints
from lfkit.learning.stage import UNKNOWN
from lfkit.matching import constants as k
from lfkit.matching.pairs import Pairs, subset
from lfkit.matching.resolving.clustering import linkage
from lfkit.matching.resolving.links import Links
from lfkit.matching.resolving.partners import PartnerLimit
from lfkit.parallel import each
from lfkit.rules.labels import MATCH, NON_MATCH

_MARGIN = 1e-3  # keeps a probability on its side of the threshold when it is rounded


def graded(links: Links, clusters: Ints, partner_limit: PartnerLimit, threshold: float) -> Links:
    """Return the links with probabilities that are above the threshold inside the clusters, and below it between."""
    (first, second), size = links.pairs, partner_limit.size
    inside = clusters[first] == clusters[second]
    beliefs = expit(links.odds.astype(float)) if partner_limit.sources is None else links.probability
    is_apart = (links.settled == NON_MATCH) | ((links.support < 0) & ~inside)
    weights = np.select([links.settled == MATCH, is_apart], [np.inf, -np.inf], beliefs)

    def merged(pairs: Pairs, weights: Floats, floor: float, sources: Ints | None) -> Floats:
        return linkage(size, *pairs, weights, floor, sources).heights(*pairs)

    within, heights = each(
        lambda job: merged(*job),
        [
            (subset(links.pairs, inside), weights[inside], 0.0, None),
            (links.pairs, np.where(inside, np.inf, weights), k.FAINT, partner_limit.sources),
        ],
    )
    heights = np.where(heights > 0, heights, np.minimum(beliefs, k.FAINT))
    heights[inside] = within
    probability = np.where(inside, heights.clip(threshold + _MARGIN), heights.clip(0, threshold - _MARGIN))
    return replace(links, probability=np.where(links.settled == UNKNOWN, probability.clip(0, 1), links.settled))


def above(links: Links, cut: float) -> Links:
    """Return the graded links that decide the clusters at this cut. Only those that pass it have any probability."""
    passing = links.probability > cut
    weights = np.where(passing, np.maximum(expit(links.odds), _MARGIN), 0)
    return replace(links, probability=weights)[passing | links.is_told | (links.settled != UNKNOWN)]
