"""A vote, weighed by the little that can safely be read from how often rules contradict one another.

A rule's *skill* is the chance that it fires because of the item's class, and not at random. Two rules for different
classes then meet ``1 - skill * other_skill`` times as often as chance would have them, whatever the class balance.
Agreement is not used: keywords for one class seldom meet, and copies always do, however good either are.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from lfkit.arrays import Bools, Floats, Ints
from lfkit.learning.label_model.mixture import Mixture, Scores
from lfkit.learning.odds import ramp

# The prior on the log odds of skill: a line against the log of the coverage, and each rule's distance from it.
USUAL_SKILL, USUAL_SLOPE = 1.0, -0.3
LINE_SPREAD = 0.3
# Between two sides, a conflict can't show which is at fault. Among more, it is the rule that contradicts them all.
RULE_SPREADS = 0.4, 0.7
NARROWNESS = 0.2  # more log odds for narrow rules, as the errors of a broad one on items of its own stay unseen
MOST_MEETINGS = 10, 30  # that one pair of rules counts for, since no two are quite independent
MOST_PAIRS, FEWEST_PARTNERS = 100_000, 20
CHANCE_DEVIATIONS = 1
SPARSE, DENSE = 0.3, 0.5  # shares of the voted items with three votes or more
SILENCE_WEIGHT, MUCH_SILENCE = 0.7, 0.1  # of the items with no vote in the class shares, from this share of them
LEAST_LEAD = 0.1  # log odds


class Meetings(NamedTuple):
    """Rules, broadest first, by the broadest few: how many items each two share, and would by chance.

    ``opposed`` marks each pair that votes different labels, once, in the row of its narrower rule.
    """

    sizes: Floats
    seen: Floats
    by_chance: Floats
    opposed: Bools

    def nesting(self) -> Floats:
        """Return the share of each rule's items that lie inside an opposed rule's, beyond chance."""
        room = np.maximum(self.sizes[:, None] - 0.5 - self.by_chance, 0)
        deviation = np.sqrt(self.by_chance * room / self.sizes[:, None])
        excess = np.maximum(self.seen - self.by_chance - CHANCE_DEVIATIONS * deviation, 0)
        return np.asarray(self.opposed * np.minimum(excess / (room + 1), 1))


def weigh_votes(mixture: Mixture) -> Scores:
    """Return scores under which unanimous votes win. Each of the mixture's sources is one rule."""
    tallies = mixture.outcomes @ mixture.claims
    prior = _class_shares(tallies, mixture.weights) if mixture.class_balance is None else mixture.class_balance
    if not mixture.size:
        return Scores(mixture.claims, np.log(prior))
    order = np.argsort(-mixture.frequencies()[:, 0], kind="stable")
    meetings, label = _meetings(mixture, order), mixture.label[order]
    # With many votes to an item, a bonus for each vote of a rare class would add up, and outvote the majority.
    density = ramp(np.array(mixture.share_with_three()), SPARSE, DENSE)
    breadth = np.log(meetings.sizes) - density * np.log(prior[label])
    breadth -= np.average(breadth, weights=meetings.sizes)
    right, cast = (counts[order] for counts in _record(mixture))
    skill = _skills(meetings, breadth, right, cast, prior[label], len(np.unique(label)) > 2)
    skill -= (1 - density) * NARROWNESS * breadth

    own, bias = np.log1p(np.exp(skill) / prior[label] ** (1 - density)), np.log(prior) * (1 - density / 2)
    evidence = own[:, None] * mixture.claims[order]
    # A rule inside a broader one for another class was written as its exception, and so takes that vote back.
    nesting = meetings.nesting()
    nesting *= meetings.sizes[:, None] < meetings.sizes[: nesting.shape[1]]
    evidence -= nesting @ evidence[: nesting.shape[1]]
    evidence[np.arange(len(label)), label] = np.maximum(own, bias.max() - bias[label] + LEAST_LEAD)
    return Scores(evidence[np.argsort(order)], bias)


def _class_shares(tallies: Floats, weights: Floats) -> Floats:
    """Return the votes' shares, leaning to the classes that the items with no vote are likely to be in.

    Chao's estimate says how many of a class no rule found: the more often its rules meet, the fewer are left.
    """
    totals = tallies.sum(axis=1, keepdims=True)
    once, twice, silent = weights @ (tallies == 1), weights @ (tallies == 2), weights @ (totals == 0)
    # A class that no rule votes for is what silence stands for.
    unspoken = ~tallies.any(axis=0)
    voted = weights @ (tallies / np.maximum(totals, 1)) + unspoken * silent + 1
    unfound = (unspoken if unspoken.any() else once**2 / (2 * twice + once / 4 + 1)) + 1e-3
    leaning = SILENCE_WEIGHT * min(silent[0] / (weights.sum() + 1) / MUCH_SILENCE, 1)
    return np.asarray((1 - leaning) * voted / voted.sum() + leaning * unfound / unfound.sum())


def _meetings(mixture: Mixture, order: Ints) -> Meetings:
    """Count the meetings. A rule that chooses among labels stands as one rule for each, where it fires."""
    weights, broadest = mixture.weights, slice(max(MOST_PAIRS // len(order), FEWEST_PARTNERS))
    source, label, sizes = mixture.source[order], mixture.label[order], mixture.frequencies()[order, 0] + 0.5

    def shared(columns: sparse.sparray) -> Floats:
        return np.asarray((columns.T @ (columns[:, broadest] * weights[:, None])).toarray())

    by_chance = np.outer(sizes, sizes[broadest]) / (weights.sum() + 1)
    if (chooses := mixture.sources.many_sided()[source]).any():
        share = sizes / np.bincount(source, sizes)[source]
        both_fire = shared((mixture.outcomes @ mixture.by_source.T).tocsc()[:, source])
        both_fire *= np.outer(share, share[broadest])
        by_chance = np.where(chooses[:, None] | chooses[broadest], both_fire, by_chance)
    opposed = np.tril((label[:, None] != label[broadest]) & (source[:, None] != source[broadest]), -1)
    return Meetings(sizes, shared(mixture.outcomes.tocsc()[:, order]), by_chance, opposed)


def _record(mixture: Mixture) -> tuple[Floats, Floats]:
    """Return how many of each rule's votes the known labels bear out, and how many they judge."""
    known = mixture.labels[:, None] == np.arange(mixture.claims.shape[1])
    by_class = mixture.by_outcome @ (known * mixture.weights[:, None])
    return (by_class * mixture.claims).sum(axis=1), by_class.sum(axis=1)


def _skills(
    meetings: Meetings, breadth: Floats, right: Floats, cast: Floats, share: Floats, many_sides: bool
) -> Floats:
    """Return the most probable log odds of each rule's skill, given the conflicts and its record on known labels."""
    spread, most_meetings = RULE_SPREADS[many_sides], MOST_MEETINGS[many_sides]
    one, other = np.nonzero(meetings.opposed & (meetings.by_chance > 0))
    seen, by_chance = meetings.seen[one, other], meetings.by_chance[one, other]
    weights = (1 - meetings.nesting()[one, other]) ** 2 / (1 + by_chance / most_meetings)

    def log_odds(standard: Floats) -> Floats:
        level, slope = LINE_SPREAD * standard[1:3]
        return np.asarray(USUAL_SKILL + level + (USUAL_SLOPE + slope) * breadth + spread * standard[3:])

    def loss(standard: Floats) -> tuple[float, Floats]:
        # Long texts set off more rules of every class, which inflates all meetings alike.
        skill, inflated = expit(log_odds(standard).clip(-20, 20)), np.exp(LINE_SPREAD * standard[0]) * by_chance
        expected, precision = inflated * (1 - skill[one] * skill[other]), share + skill * (1 - share)
        value = weights @ (expected - seen * np.log(expected))
        value -= right @ np.log(precision) + (cast - right) @ np.log1p(-skill)
        pull = weights * (seen / expected - 1) * inflated
        by_skill = np.bincount(np.append(one, other), np.append(pull * skill[other], pull * skill[one]), len(skill))
        by_odds = (by_skill - right * (1 - share) / precision) * skill * (1 - skill) + (cast - right) * skill
        by_line = LINE_SPREAD * np.array([weights @ (expected - seen), by_odds.sum(), by_odds @ breadth])
        return value + standard @ standard / 2, standard + np.append(by_line, spread * by_odds)

    return log_odds(minimize(loss, np.zeros(3 + len(breadth)), jac=True, method="L-BFGS-B").x)
