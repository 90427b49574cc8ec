"""The matcher's label model: it learns from the table what each vote is worth."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.special import expit, logit

from lfkit.arrays import Floats, Ints
from lfkit.learning.odds import belief_of, log_odds, ramp
from lfkit.learning.sampling import weighted_sample
from lfkit.learning.stage import Constraint, Evidence
from lfkit.matching import constants as k
from lfkit.matching.voting.proposals import Ladder
from lfkit.parallel import in_chunks
from lfkit.rules.labels import NON_MATCH

FEWEST_PAIRS, SAMPLE = 100, 12_000
MIXTURES, ITERATIONS, ROUNDS = 3, 20, 2


class PairLabelModel:
    """Sort the pairs into groups by their pattern of votes, and take each group for matches or non-matches.

    Members of one household agree on surname, street and phone and differ in first name and birth date. No cut on an
    average parts them from people who moved, but they form a group of their own. The groups are the components of naive
    Bayes mixtures, several of which are averaged because each depends on its start. The rules of one ladder are read
    together, as one vote of several levels. The belief that it is given only says which groups are the matches.
    """

    fitted_ = False

    def __init__(self, ladders: Sequence[Ladder], *, say: float = 0.5, random_state: int = 0) -> None:
        self.say = say
        self.ladders = ladders
        self.random_state = random_state

    def fit(self, evidence: Evidence, belief: Floats, labels: Ints, constrain: Constraint) -> Self:
        self.fitted_ = len(belief) >= FEWEST_PAIRS and evidence.votes.n_rules > 0
        if not self.fitted_:
            return self
        rng = np.random.default_rng(self.random_state)
        odds, teacher = log_odds(belief), constrain(belief)[:, 1]
        # Groups are spent where they matter: on a few times as many pairs as there are matches.
        cut = np.sort(odds)[-int(k.PLAUSIBLE * teacher.sum()) - 50 :].min(initial=np.inf)
        plausible = expit(2 * (odds - cut)) + 0.02
        items, weights = weighted_sample(plausible, SAMPLE, rng)
        weights = (weights * plausible[items]).astype(np.float32)
        to_levels, source = self._levels(evidence)
        cast = self._cast(evidence)[:, items].astype(np.float32)
        levels, same_source = to_levels @ cast, (source[:, None] == source).astype(np.float32)

        order = np.argsort(odds[items], kind="stable")
        groups = round(np.clip(k.GROUPS_PER_LADDER * len(self.ladders), *k.GROUPS))
        band = np.empty(len(items), int)
        band[order] = np.minimum(np.cumsum(weights[order]) / weights.sum() * groups, groups - 1)
        shares = (np.arange(groups)[:, None] == band) + 0.3 * rng.random((MIXTURES, groups, len(items)), np.float32)
        shares /= shares.sum(axis=1, keepdims=True)
        for _ in range(ITERATIONS):
            shares *= weights
            counts = shares @ levels.T + np.float32(k.SMOOTHING)
            self.worths_ = np.log(counts / (counts @ same_source)) @ to_levels
            self.worths_[..., -1] += np.log(shares.sum(axis=2) + np.float32(1e-3))
            shares = self._memberships(cast)
        shares *= weights
        # One more group, in which all levels are as likely, takes the pairs that are like none of the sample's.
        stray = -np.log(same_source.sum(axis=0)) @ to_levels
        stray[-1] += np.log(k.STRAYS * weights.sum())
        self.worths_ = np.concatenate([self.worths_, np.tile(stray, (MIXTURES, 1, 1))], axis=1)
        # A few matches, or a few non-matches, make no group of their own, and then the belief that was given stands.
        fewer = min(teacher.sum(), (1 - teacher).sum())
        self.trust_ = float(fewer / (fewer + k.FEW_MATCHES))
        # Nor can groups be trusted that each hold both kinds, as where likeness comes in all degrees.
        matches, sizes = shares @ teacher[items], shares.sum(axis=2)
        purity = 1 - np.minimum(matches, sizes - matches).sum() / (min(matches.sum(), (sizes - matches).sum()) + 1e-9)
        self.trust_ *= float(ramp(purity, *k.PURITY))
        for turn in range(ROUNDS):
            if turn:
                # What a group's members lose to their rivals, or gain from their clusters, tells on the whole group.
                own = log_odds(self.predict_proba(evidence, belief))
                teacher = constrain(belief_of(self.say * own + (1 - self.say) * odds))[:, 1]
            matching = (shares @ teacher[items] + 0.01) / (shares.sum(axis=2) + 0.1)
            self.matching_ = expit(k.SWAY * logit(matching)).astype(np.float32)
        return self

    def predict_proba(self, evidence: Evidence, belief: Floats) -> Floats:
        if not self.fitted_:
            return belief
        cast = self._cast(evidence)

        def by_group(chunk: slice) -> Floats:
            memberships = self._memberships(cast[:, chunk].astype(np.float32))
            known, stray = (self.matching_[:, None] @ memberships[:, :-1])[:, 0], memberships[:, -1] * belief[chunk, 1]
            return np.asarray((known + stray).mean(axis=0))

        matching = np.clip(np.concatenate(in_chunks(by_group, len(belief), 10_000)), 1e-4, 1 - 1e-4)
        return belief_of(self.trust_ * logit(matching) + (1 - self.trust_) * log_odds(belief))

    def _levels(self, evidence: Evidence) -> tuple[Floats, Ints]:
        """Return the matrix that turns votes into levels, of which a pair has one from each source, and the sources."""
        votes, numbers = evidence.votes, {name: at for at, name in enumerate(evidence.rule_names)}
        ladders = [[rule for rule in ladder if rule.name in numbers] for ladder in self.ladders]
        rungs = [[(numbers[rule.name], rule.label) for rule in ladder] for ladder in ladders]
        in_ladders = {rule for ladder in rungs for rule, _ in ladder}
        # A written rule restates the ladders, so groups would be spent on it twice. The later stages weigh it.
        distinct = votes.distinct(rule for rule in range(evidence.n_written, votes.n_rules) if rule not in in_ladders)
        free = [[(rule, label) for label in np.unique(votes.firing(rule).labels).tolist()] for rule in distinct]
        self.votes_ = [vote for source in (*rungs, *free) for vote in source]
        unit = np.eye(len(self.votes_) + 1, dtype=np.float32)
        row = dict(zip(self.votes_, unit, strict=False))
        levels = []
        for ladder in rungs:
            against, support = ([row[one] for one in ladder if (one[1] == NON_MATCH) == side] for side in (True, False))
            # A rule also fires wherever the bolder one beside it does.
            steps = (np.diff([0 * unit[0], *own], axis=0) for own in (against, support[::-1]))
            levels.append(np.vstack(list(steps)))
        levels += [np.array([*(own := [row[one] for one in source]), unit[-1] - sum(own)]) for source in free]
        return np.vstack(levels), np.repeat(np.arange(len(levels)), [len(own) for own in levels])

    def _cast(self, evidence: Evidence) -> Ints:
        """Return votes by pairs, 1 where one is cast, and a last row of ones."""
        cast = np.zeros((len(self.votes_) + 1, evidence.votes.n_items), np.int8)
        for row, (rule, label) in zip(cast, self.votes_, strict=False):
            items, labels, _ = evidence.votes.firing(rule)
            row[items] = labels == label
        cast[-1] = 1
        return cast

    def _memberships(self, cast: Floats) -> Floats:
        odds = self.worths_ @ cast
        odds -= odds.max(axis=1, keepdims=True)
        # Floats too small for full precision make products a hundred times as slow.
        shares: Floats = np.exp(np.maximum(odds, -40, out=odds), out=odds)
        shares /= shares.sum(axis=1, keepdims=True)
        return shares
