"""Each text's nearest texts by cosine, at a cost per text that is fixed beforehand."""

import numpy as np
from scipy import sparse

from lfkit.arrays import Floats, Ints
from lfkit.compiling import compiled
from lfkit.parallel import in_chunks
from lfkit.similarity.tokens import TokenSets


class Index:
    """For each token, the texts among ``targets`` that have it."""

    def __init__(self, sets: TokenSets, targets: range) -> None:
        postings = sparse.csc_array(sets.matrix[targets.start : targets.stop])
        self.heads, self.postings, self.start = postings.indptr, postings.indices, targets.start
        self.scale = 1 / np.sqrt(np.maximum(sets.weights[targets.start : targets.stop], 1e-9))

    def search(self, sets: TokenSets, queries: range, own: int, k: int, effort: int) -> tuple[Ints, Ints]:
        """Return up to ``k`` (query, target) pairs for each query, grouped by query.

        A query reads the targets of its rarest tokens first and stops after ``effort`` of them, so common tokens cost
        nothing. The ranking is therefore by part of the cosine only. ``own`` is the first query's number as a target.
        """

        def search(chunk: slice) -> Ints:
            starts = sets.starts[queries[chunk].start : queries[chunk].stop + 1]
            skipped = own + chunk.start - self.start
            return _search(
                starts, sets.tokens, sets.rarities, self.heads, self.postings, self.scale, skipped, k, effort
            )

        found = np.concatenate(in_chunks(search, len(queries), 2_000))
        rows, ranks = np.nonzero(found >= 0)
        return rows + queries.start, found[rows, ranks] + self.start


def nearest(sets: TokenSets, queries: range, targets: range, k: int, effort: int) -> tuple[Ints, Ints]:
    """Search among the queries' own texts. None is its own neighbour."""
    return Index(sets, targets).search(sets, queries, queries.start, k, effort)


@compiled
def _search(
    starts: Ints,
    tokens: Ints,
    rarity: Floats,
    heads: Ints,
    postings: Ints,
    scale: Floats,
    own: int,
    k: int,
    effort: int,
) -> Ints:
    found = np.full((len(starts) - 1, k), -1, np.int32)
    totals = np.zeros(len(scale), np.float32)
    seen = np.empty(effort + 1, np.int32)
    best = np.empty(k, np.float32)
    for query in range(len(found)):
        n_seen, left = 0, effort
        for at in np.argsort(-rarity[starts[query] : starts[query + 1]]) + starts[query]:
            begin, end = heads[tokens[at]], heads[tokens[at] + 1]
            if end - begin > left:
                if n_seen > k:
                    break
                # Even the rarest tokens are common: read a window of the targets that sort near the query.
                middle = begin + np.searchsorted(postings[begin:end], (own + query) % len(scale))
                begin = max(begin, min(middle - left // 2, end - left))
                end = begin + left
            left -= end - begin
            weight = rarity[at] * rarity[at]
            for target in postings[begin:end]:
                seen[n_seen] = target
                n_seen += totals[target] == 0
                totals[target] += weight
        best[:] = 0
        for target in seen[:n_seen]:
            score, place = totals[target] * scale[target], k - 1
            totals[target] = 0
            if score > best[place] and target != own + query:
                while place > 0 and score > best[place - 1]:
                    best[place], found[query, place] = best[place - 1], found[query, place - 1]
                    place -= 1
                best[place], found[query, place] = score, target
    return found
