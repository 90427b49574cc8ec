"""Judge each column by the others: where they show two records to match, does it agree?

Nothing here reads a column's name. A serial number, a note or an account's owner agrees no more often among such pairs
than among random ones, and so says nothing about identity.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

from lfkit.arrays import Bools, Floats, Ints
from lfkit.learning.odds import ramp
from lfkit.matching import constants as k
from lfkit.matching.pairs import Pairs, best_of
from lfkit.matching.profiling.fields import MISSING, Field, row_prints
from lfkit.matching.profiling.kinds import TEXTS
from lfkit.matching.profiling.stats import ColumnStats
from lfkit.parallel import each
from lfkit.similarity.neighbours import Index
from lfkit.similarity.tokens import TokenSets, Vocabulary
from lfkit.tables.kinds import Kind

QUERIES, MOST_QUERIES, NEIGHBOURS, EFFORT = 500, 5_000, 8, 1_500
RANDOM_PAIRS = 3_000


@dataclass(frozen=True)
class Worth:
    """How a column behaves among likely matches, each figure drawn towards a default where those are few.

    Attributes
    ----------
    relevance
        How much more alike its values are there than by chance, from 0 to 1.
    steadiness, exactness
        How often they agree, and how often they are equal.
    low, high
        The similarities at which they start to agree, and agree fully.
    """

    relevance: float
    steadiness: float
    exactness: float
    low: float
    high: float

    @classmethod
    def usual(cls, stats: ColumnStats) -> "Worth":
        """Return the defaults. An amount or a count may well differ between two records of one thing."""
        may_drift = stats.kind == Kind.NUMBER and not stats.is_year
        steadiness = k.USUAL_STEADINESS_OF_NUMBERS if may_drift else k.USUAL_STEADINESS
        return cls(k.USUAL_STEADINESS, steadiness, steadiness, *k.AGREEMENT[stats.kind])

    def agreement(self, similarity: Floats) -> Floats:
        """Return 0 for a similarity that unrelated values reach, rising to 1 for one that matches do."""
        return ramp(similarity, self.low, self.high)


def naming_column(column_stats: Mapping[str, ColumnStats], worths: Mapping[str, Worth]) -> str | None:
    """Return the column that most looks like what a thing is called."""
    return max(column_stats, key=lambda name: column_stats[name].naming * worths[name].steadiness, default=None)


class Probe:
    """Some records with their nearest others, and how surprising each column's likeness is in those pairs."""

    def __init__(self, fields: Mapping[str, Field], sides: Sequence[range], population: int) -> None:
        self.fields = dict(fields)
        queries, targets = _distinct_rows(fields, sides)
        self.n_targets = len(targets)
        n_queries = min(QUERIES * population // max(sides[1].stop, 1), MOST_QUERIES)
        self.pairs, self.found_without = _nearest(fields, queries[:n_queries], targets, sides[0] == sides[1])
        rng = np.random.default_rng(0)
        size = RANDOM_PAIRS * bool(len(queries) and len(targets))
        random = rng.choice(queries, size), rng.choice(targets, size)
        random = random[0][random[0] != random[1]], random[1][random[0] != random[1]]
        self.columns = dict(
            zip(fields, each(lambda one: _Column(one, self.pairs, random), fields.values()), strict=True)
        )

    def useless(self, spared: Sequence[str]) -> list[str]:
        """Return the columns that say nothing, found one at a time, since each misleads about the rest."""
        kept = list(self.fields)
        suspects = [name for name in kept if name not in spared and not self.fields[name].stats.is_personal]
        # Where two columns fail each other, the one that is less like a name goes.
        suspects.sort(key=lambda name: self.fields[name].stats.naming)
        while failing := [name for name in suspects if self.verdict(name, kept) is False]:
            # A useless text makes false anchors, on which a useful column fails too.
            texts = [name for name in failing if self.fields[name].kind in TEXTS]
            without = [[one for one in kept if one != text] for text in texts]
            hopeless = (name for name in failing if not any(self.verdict(name, rest) for rest in without))
            failed = next(hopeless, failing[0])
            kept.remove(failed)
            suspects.remove(failed)
        return [name for name in self.fields if name not in kept]

    def worth(self, name: str, kept: Sequence[str]) -> Worth:
        return self.columns[name].worth(self._anchors(name, kept))

    def placeholders(self, name: str, kept: Sequence[str]) -> frozenset[str]:
        """Return the common values that a record's likely partner shares no more than any record does."""
        field, weights = self.fields[name], self._likely(name, kept)[0]
        ends = np.stack([field.codes[side] for side in self.pairs])
        known = (ends != MISSING).all(axis=0) & (weights > 0)
        ends, weights = ends[:, known], weights[known]
        counts, found = field.stats.counts, []
        # It is far commoner than all but a few other values.
        least = max(k.FILLER_SHARE * counts.sum(), k.STANDING_OUT * np.sort(counts)[-6:].min(initial=counts.sum()))
        for code in np.flatnonzero(counts >= least).tolist():
            has = (ends == code).any(axis=0)
            partners = ends[:, has].sum(axis=0) - code
            seen, share = np.bincount(partners, weights[has], len(counts)), counts[code] / counts.sum()
            usual = np.average(ends[0, ~has] == ends[1, ~has], weights=weights[~has] + 1e-9) if (~has).any() else 0
            # A value that nearly always meets one other is that one's synonym.
            is_scattered = np.delete(seen, code).max(initial=0) < seen.sum() / 3
            by_chance = share / (2 - share)
            is_lone = seen[code] < (by_chance + (1 - by_chance) * usual / 4) * seen.sum()
            if seen.sum() >= k.FEWEST_ANCHORS and usual > 0.3 and is_scattered and is_lone:
                found.append(code)
        return frozenset(field.values["words"].gather(found))

    def is_source(self, name: str, useless: Sequence[str]) -> bool:
        """Say whether the column has a few values, on which likely matches agree far less than by chance."""
        field, weights = self.fields[name], self._anchors(name, [one for one in self.fields if one not in useless])
        if not 2 <= len(field.values) <= k.MOST_SOURCES or (field.codes == MISSING).any():
            return False
        by_chance = field.stats.chance * weights.sum()
        return bool(
            by_chance >= 2 * k.FEWEST_ANCHORS and weights @ (self.columns[name].similarity == 1) < by_chance / 5
        )

    def verdict(self, name: str, kept: Sequence[str]) -> bool | None:
        """Say whether the column is relevant, if there are anchors enough to tell."""
        relevance, count = self.columns[name].relevance(self._anchors(name, kept))
        return relevance >= k.IRRELEVANT if count >= k.FEWEST_ANCHORS else None

    def _anchors(self, name: str, kept: Sequence[str]) -> Floats:
        """Return each pair's weight in judging a column. Of many likely pairs, the weaker are often look-alikes."""
        sure, evidence = self._likely(name, kept)
        levels, level = np.unique(-evidence, return_inverse=True)
        mass = np.bincount(level, sure, len(levels))
        stronger = (np.cumsum(mass) - mass / 2)[level]
        return np.asarray(sure * (1 - ramp(stronger, 0, k.STRONGEST * sure.sum() + 10 * k.FEWEST_ANCHORS)))

    def _likely(self, name: str, kept: Sequence[str]) -> tuple[Floats, Floats]:
        """Return how surely the other columns show each pair to match, and their evidence. A record counts once."""
        others = [other for other in kept if other != name]
        evidence = sum((self.columns[other].evidence for other in others), np.zeros(len(self.pairs[0])))
        # A pair that was found by this very column would flatter it.
        evidence = np.where(self.found_without[name], evidence, 0)
        best = best_of(self.pairs[0], evidence)
        bests = np.sort(best[pd.unique(self.pairs[0])])
        # Of the records whose best pair has this much evidence, some would have it by luck.
        lucky = len(bests) * self._luck(others, evidence) / np.maximum(len(bests) - np.searchsorted(bests, evidence), 1)
        sure = np.maximum(np.maximum(1 - k.LUCKY * lucky, 0), self._verbatim(name, others)) * self.found_without[name]
        # Relatives and colleagues agree on much, but not on their names.
        for other in others:
            if self.fields[other].stats.is_open_name:
                sure *= 1 - k.NAME_VETO * self.columns[other].differs
        # A record's best candidates are the likeliest of its sure ones.
        sure *= ramp(evidence / np.maximum(best[self.pairs[0]], 1e-9), 0.5, 1)
        return sure / np.maximum(np.bincount(self.pairs[0], sure), 1)[self.pairs[0]], evidence

    def _verbatim(self, name: str, others: Sequence[str]) -> Bools:
        """Say which pairs are equal in two or more telling columns and in all the rest. For a stamp, one will do."""
        similarities = np.reshape([self.columns[one].similarity for one in others], (len(others), len(self.pairs[0])))
        telling = [self.fields[other].stats.chance * self.n_targets < k.FEWEST_ANCHORS for other in others]
        enough = (similarities[telling] == 1).sum(axis=0) > (not self.fields[name].stats.is_stamp)
        return np.asarray(enough & ~(similarities < 1).any(axis=0))

    def _luck(self, names: Sequence[str], evidence: Floats) -> Floats:
        """Return the chance that one of a record's non-matches has this much evidence from these columns."""
        random, spread = [self.columns[name].random_evidence for name in names], 1.0
        if random and len(random[0]):
            # Columns that repeat each other add up to more. In huge clusters random pairs match, hence the ceiling.
            spread = float(np.clip(np.quantile(np.sum(random, axis=0), 1 - np.exp(-5)) / 4, 1, 2))
        return np.asarray(np.exp(np.minimum(np.log(self.n_targets + 1) - 1 - evidence / spread, 0)))


class _Column:
    """One column's similarities in the near pairs, on the scale that random pairs set."""

    def __init__(self, field: Field, pairs: Pairs, random: Pairs) -> None:
        self.field = field
        both = field.compare(*map(np.append, pairs, random))["similarity"]
        self.similarity, by_chance = np.split(both, [len(pairs[0])])
        self.by_chance = np.sort(by_chance[~np.isnan(by_chance)])
        self.known = ~np.isnan(self.similarity)
        self.differs = np.nan_to_num(1 - ramp(self.similarity, *k.OTHER_NAME))
        surprise = np.where(both == 1, field.surprise(*map(np.append, pairs, random)), self._tail(both))
        if field.kind in TEXTS:
            # Random pairs can't show how rare it is to share several rare words.
            surprise = np.maximum(surprise, both**2 * field.stats.information)
        # By chance a surprise is 1 nat on average.
        self.evidence, self.random_evidence = np.split(np.where(np.isnan(both), 0, surprise - 1), [len(pairs[0])])

    def relevance(self, weights: Floats) -> tuple[float, float]:
        """Return how far the anchors' likeness is from chance towards equality, and how many anchors show that."""
        weights = weights * self.known
        if not weights.any() or not len(self.by_chance):
            return 0.0, 0.0
        chance, equal, seen = (
            np.minimum(self._tail(values), k.CLEARLY_ALIKE) for values in (self.by_chance, np.ones(1), self.similarity)
        )
        room = equal[0] - chance.mean()
        gain = weights @ np.nan_to_num(seen) / weights.sum() - chance.mean()
        return float(np.clip(gain / max(room, 1e-6), 0, 1)), float(weights.sum())

    def worth(self, weights: Floats) -> Worth:
        relevance, count = self.relevance(weights)
        trust = count / (count + k.FEWEST_ANCHORS)
        weights, similarity = weights[self.known] + 1e-12, self.similarity[self.known]
        usual = Worth.usual(self.field.stats)
        low, high = usual.low, usual.high
        unequal = self.by_chance[self.by_chance < 1]
        if len(unequal) > RANDOM_PAIRS / 10 and len(self.field.values) >= 30:
            low = max(low, min(float(np.quantile(unequal, 0.9)), 0.95))
            high = max(high, (1 + low) / 2)
        steadiness = exactness = 0.0
        if count:
            steadiness = float(np.average(ramp(similarity, low, high), weights=weights))
            exactness = float(np.average(similarity >= self.field.kind.equal_from, weights=weights))
            typical = float(np.quantile(similarity, 0.6, weights=weights, method="inverted_cdf"))
            high -= trust * relevance * max(high - max(typical, low + (high - low) / 3), 0)
        seen = np.array([relevance, steadiness, exactness])
        shrunk = trust * seen + (1 - trust) * np.array([usual.relevance, usual.steadiness, usual.exactness])
        relevance, steadiness, exactness = shrunk.tolist()
        return Worth(relevance, steadiness, exactness, low, high)

    def _tail(self, similarity: Floats) -> Floats:
        """Return minus the log of the share of random pairs that are at least as alike."""
        as_alike = len(self.by_chance) - np.searchsorted(self.by_chance, similarity)
        return np.asarray(np.log((len(self.by_chance) + 1) / (as_alike + 1)))


def _distinct_rows(fields: Mapping[str, Field], sides: Sequence[range]) -> list[Ints]:
    """Return the smaller side's records and the other's, without copies, in an order that their content sets."""
    prints = row_prints(fields.values(), sides[1].stop)
    return sorted((side.start + np.unique(prints[side], return_index=True)[1] for side in sides), key=len)


def _nearest(
    fields: Mapping[str, Field], queries: Ints, targets: Ints, one_table: bool
) -> tuple[Pairs, dict[str, Bools]]:
    """Return each query's nearest targets, sought by all columns but one in turn, and which pairs each search found."""
    if len(fields) < 2 or not len(queries) or not len(targets):
        return (queries[:0], queries[:0]), {name: np.zeros(0, bool) for name in fields}
    texts = pl.concat(field.value_words() for field in fields.values())
    counts = np.concatenate([field.stats.counts for field in fields.values()])
    values = Vocabulary.of(texts, words=True, triples=False, counts=counts).sets(texts)
    # The product below takes time for every column of this matrix, so only the words that occur get one.
    tokens, distinct = pd.factorize(values.tokens)
    values = replace(values, tokens=tokens.astype(np.int32), buckets=len(distinct))
    matrix, starts = values.matrix, np.cumsum([0, *(len(field.values) for field in fields.values())])[:-1]

    def words_of(records: Ints, left_out: str | None) -> TokenSets:
        codes = np.column_stack([field.codes[records] for field in fields.values()])
        is_held = (codes != MISSING) & [name != left_out for name in fields]
        held, ends = (codes + starts)[is_held], np.append(0, is_held.sum(axis=1).cumsum())
        # No cell counts for more than one rare word, however long it is.
        shares = 1 / np.sqrt(np.maximum(values.weights[held], 1))
        words = sparse.csr_array((shares, held, ends), shape=(len(records), len(texts))) @ matrix
        parts = words.indptr.astype(np.int32), words.indices.astype(np.int32), words.data.astype(np.float32)
        return TokenSets(*parts, np.ones(len(records), np.float32), values.buckets)

    index = Index(words_of(targets, None), range(len(targets)))
    neighbours, own = max(NEIGHBOURS * QUERIES // max(len(queries), QUERIES), 1), 0 if one_table else len(targets)

    def search(left_out: str) -> Ints:
        query, target = index.search(words_of(queries, left_out), range(len(queries)), own, neighbours, EFFORT)
        return np.asarray(queries[query].astype(np.int64) << 32 | targets[target])

    found = dict(zip(fields, each(search, fields), strict=True))
    keys = np.unique(np.concatenate(list(found.values())))
    return (keys >> 32, keys & 2**32 - 1), {name: np.isin(keys, some) for name, some in found.items()}
