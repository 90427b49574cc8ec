"""All the pairs that some threshold would accept, the likeliest first."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from lfkit.arrays import Floats, Ints
from lfkit.matching import constants as k
from lfkit.matching.pairs import Pairs
from lfkit.matching.resolving.decisions import decide_matches
from lfkit.matching.resolving.links import Links
from lfkit.matching.resolving.partners import PartnerLimit


@dataclass(frozen=True, eq=False)
class Ranking:
    """Steps in falling ``probability``, each of which accepts ``sizes`` pairs: one, or all between two clusters.

    ``links`` has the pair that stands for each step. In one table, ``members`` has for each step a list that starts
    with the records of one cluster, ``kept`` in number, and goes on with those of the other.
    """

    links: Links
    sizes: Ints
    members: list[list[int]] | None = None
    kept: Ints | None = None

    @property
    def probability(self) -> Floats:
        return self.links.probability.astype(float)

    def steps_above(self, cut: float) -> int:
        return int((self.probability > cut).sum())

    def pairs_at(self, ranks: Ints) -> tuple[Ints, Pairs]:
        """Return the steps and the records of the pairs with these ranks."""
        ends = np.cumsum(self.sizes)
        steps = np.searchsorted(ends, ranks, side="right")
        if self.members is None or self.kept is None:
            return steps, self.links[steps].pairs
        other, one = np.divmod(ranks - (ends - self.sizes)[steps], self.kept[steps])
        places = zip(steps, one, self.kept[steps] + other, strict=True)
        pairs = np.array([sorted(self.members[step][at] for at in both) for step, *both in places], int).reshape(-1, 2)
        return steps, (pairs[:, 0], pairs[:, 1])


def ranked(links: Links, partner_limit: PartnerLimit) -> Ranking:
    """Rank the pairs of weighed links, which in one table are graded too."""
    if not partner_limit.one_table:
        links = links[decide_matches(links, partner_limit, k.FAINT, break_ties=False)]
        return Ranking(links[np.argsort(-links.probability, kind="stable")], np.ones(len(links.first), int))
    links = links[np.flatnonzero(links.probability > k.FAINT)]
    links = links[np.lexsort((-links.odds, -links.probability))]
    graph = sparse.coo_array((np.arange(1.0, len(links.first) + 1), links.pairs), shape=(partner_limit.size,) * 2)
    links = links[np.sort(minimum_spanning_tree(graph).data).astype(int) - 1]
    cluster_of: dict[int, list[int]] = {}
    members, counts = [], []
    for pair in zip(links.first.tolist(), links.second.tolist(), strict=True):
        absorbed, keeper = sorted((cluster_of.setdefault(record, [record]) for record in pair), key=len)
        members.append(keeper)
        counts.append((len(keeper), len(absorbed)))
        keeper += absorbed
        cluster_of |= dict.fromkeys(absorbed, keeper)
    kept, joined = np.array(counts, int).reshape(-1, 2).T
    return Ranking(links, kept * joined, members, kept)
