"""Where to cut a ranking so that it keeps a precision, and what a sample of answers shows about that."""

from bisect import bisect
from dataclasses import dataclass
from math import floor

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit
from scipy.stats import binom, hypergeom

from lfkit.arrays import Bools, Floats, Ints
from lfkit.matching import constants as k
from lfkit.matching.resolving.ranking import Ranking

_SUREST = 1e-4  # probabilities nearer than this to 0 or 1 say no more


@dataclass(frozen=True)
class Quality:
    """How good a result is thought to be, over all its pairs.

    Attributes
    ----------
    precision, recall
        Estimates. The recall can't count matches that lfkit thought hopeless, so it errs on the high side.
    interval
        With spot checks, bounds on the precision, each of which holds with 95% confidence. Otherwise ``None``.
    checked
        How many answers the interval rests on.
    target
        The precision that was asked for, if any.
    """

    precision: float
    recall: float
    interval: tuple[float, float] | None = None
    checked: int = 0
    target: float | None = None

    @property
    def is_shown(self) -> bool:
        """Whether the answers show that the precision reaches the target."""
        return self.interval is not None and self.target is not None and self.interval[0] >= self.target

    def __str__(self) -> str:
        estimates = f"Precision is estimated at {self.precision:.3f}, and recall at {self.recall:.3f}."
        if self.interval is None:
            return f"{estimates} No spot check backs these estimates."
        low, high = floor(self.interval[0] * 1000) / 1000, self.interval[1]
        verdict = "is shown" if self.is_shown else f"is not shown, only {low:.3f}"
        checks = f"{self.checked:,} spot checks put precision between {low:.3f} and {high:.3f}"
        return f"{estimates} {checks}, so the target of {self.target:g} {verdict}."


@dataclass(frozen=True, eq=False)
class Checks:
    """The steps of a ranking from which pairs were sampled, and whether each pair was right."""

    steps: Ints
    is_right: Bools


@dataclass(frozen=True)
class PairCounts:
    """A result's ``pairs``: those ``ranked`` above the cut, others ``confirmed`` by labels, and any copies besides."""

    pairs: int
    ranked: int
    confirmed: int


def estimated(ranking: Ranking, steps: int, target: float | None, chances: Floats | None = None) -> Quality:
    """Return the quality of the first steps, by their ``chances`` of being right, or else their probabilities."""
    right = ranking.sizes * (ranking.probability if chances is None else chances)
    found, accepted = right[:steps].sum(), ranking.sizes[:steps].sum()
    precision, recall = found / accepted if accepted else 1, found / right.sum() if right.any() else 1
    return Quality(float(precision), float(recall), target=target)


def widest(ranking: Ranking, target: float, least: float, chances: Floats | None = None) -> int:
    """Return the most steps above the probability ``least`` whose estimated precision reaches the target."""
    right = np.cumsum(ranking.sizes * (ranking.probability if chances is None else chances))
    return _most_steps(ranking, (right >= target * np.cumsum(ranking.sizes)) & (ranking.probability > least))


def cut_after(ranking: Ranking, steps: int) -> float:
    """Return a threshold that accepts just these steps."""
    bounds = np.concatenate([[1], ranking.probability, [k.FAINT]])
    # Later records fall in the gap too, and a lower threshold would accept what nothing has vouched for.
    return float(max(bounds[steps + 1], min(0.5, bounds[steps] - _SUREST)))


def sampled_ranks(ranking: Ranking, steps: int, size: int, random_state: int) -> Ints:
    """Return ranks that are evenly spread over the first steps: one from each of ``size`` equal strata of score."""
    total = int(ranking.sizes[:steps].sum())
    size, start = min(size, total), np.random.default_rng(random_state).random()
    return np.asarray((np.arange(size) + start) * total / max(size, 1), np.int64)


def checked(ranking: Ranking, sampled: int, checks: Checks, target: float, least: float) -> tuple[int, Floats]:
    """Return how many steps to accept, and each step's chance of being right in the light of the checks.

    They are the most of the ``sampled`` steps that show the target, or if none do, the most that are estimated to.
    """
    chances = _recalibrated(ranking.probability, checks)
    asked, wrong = (np.cumsum(np.bincount(checks.steps, one, len(chances))) for one in (None, ~checks.is_right))
    pairs, risk = np.cumsum(ranking.sizes), risk_of_each(len(checks.steps), target)
    # Between two checks, the last step stands for all. The wrong pairs that were found are taken out of the result.
    tried = np.unique(np.clip([*(checks.steps - 1), sampled - 1], 0, None))[: len(chances)]
    too_many = np.floor((1 - target) * (pairs - wrong) + wrong + 1e-9)[tried] + 1
    shown = np.zeros(len(chances), bool)
    shown[tried] = hypergeom.cdf(wrong[tried], pairs[tried], too_many, asked[tried]) <= risk
    steps = _most_steps(ranking, np.arange(len(shown)) < np.flatnonzero(shown).max(initial=-1) + 1)
    return steps or widest(ranking, target, least, chances), chances


def interval(ranking: Ranking, steps: int, checks: Checks, target: float, result: PairCounts) -> tuple[float, float]:
    """Bound the precision of a result that was cut after these steps, and holds none of the pairs found wrong."""
    if not result.pairs:
        return 0.0, 1.0  # it shows nothing
    is_right, pairs = checks.is_right[checks.steps < steps], int(ranking.sizes[:steps].sum())
    asked, wrong, risk = len(is_right), int((~is_right).sum()), risk_of_each(len(checks.steps), target)
    most, fewest = pairs, 0  # of the wrong pairs that were not found
    if asked:
        counts = range(wrong, pairs - (asked - wrong) + 1)
        most = bisect(counts, False, key=lambda count: hypergeom.cdf(wrong, pairs, count, asked) <= risk) - 1
        fewest = bisect(counts, False, key=lambda count: hypergeom.sf(wrong - 1, pairs, count, asked) > risk)
    least_right = max(result.ranked - most, 0) + result.confirmed
    most_right = min(pairs - wrong - fewest, result.ranked) + result.pairs - result.ranked
    return least_right / result.pairs, most_right / result.pairs


def risk_of_each(answers: int, target: float) -> float:
    """Return the risk that each cut's test may run, so that trying one cut after another runs `k.RISK` in all."""
    risk = k.RISK
    while _chance_of_passing(answers, 1 - target, risk) > k.RISK:
        risk *= 0.9
    return risk


def _chance_of_passing(answers: int, error: float, risk: float) -> float:
    """Return the chance that a run of answers with this rate of errors has, at some point, too few of them."""
    going = np.zeros(answers + 1)  # by the number of errors, the chance of not having passed
    going[0] = 1
    for allowed in binom.ppf(risk, np.arange(1, answers + 1), error).astype(int):
        going = (1 - error) * going + error * np.roll(going, 1)
        going[:allowed] = 0
    return float(1 - going.sum())


def _most_steps(ranking: Ranking, allowed: Bools) -> int:
    """No threshold parts two steps of one probability."""
    ends = np.diff(ranking.probability, append=-1) < 0
    return int(np.flatnonzero(allowed & ends).max(initial=-1) + 1)


def _recalibrated(probability: Floats, checks: Checks) -> Floats:
    """Shift and scale the log-odds to fit the checks."""
    odds, sign = logit(probability.clip(_SUREST, 1 - _SUREST)), np.where(checks.is_right, 1, -1)

    def loss(line: Floats) -> float:
        prior = (((line - [0, 1]) / k.MISCALIBRATION) ** 2).sum() / 2
        return float(prior - log_expit(sign * (line[0] + line[1] * odds[checks.steps])).sum())

    shift, scale = minimize(loss, [0, 1], bounds=[(None, None), (0, None)]).x
    return np.asarray(expit(shift + scale * odds))
