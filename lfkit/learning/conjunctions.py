"""Mine rules of one or two feature thresholds from the items' class probabilities."""

from collections.abc import Iterator, Sequence

import numpy as np

from lfkit.arrays import Floats, Ints
from lfkit.learning.sampling import balanced_sample
from lfkit.rules.threshold import Threshold, ThresholdRule

_SAMPLE = 6000
_QUANTILES = (0.005, 0.02, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.98, 0.995)
_MAX_THRESHOLDS = 600
# Among so many pairs, some look right by luck on any smaller share of a class.
_MIN_SHARE = 0.02
# What a wrong vote costs in right ones, once a common class is scaled down to the size of the rest.
# The strictest finds safe rules, the mildest broad ones.
_PENALTIES = (32.0, 8.0, 2.0)
_MOST_IN_TURN = 12
_MIN_SHARE_ADDED = 0.002  # of its class, by a second threshold or by a rule to those before it


def mine_conjunctions(
    features: Floats,
    names: Sequence[str],
    probabilities: Floats,
    *,
    max_rules: int = 1000,
    max_votes: int = 10_000_000,
    random_state: int = 0,
) -> list[ThresholdRule]:
    """Return candidate rules for every class, each of one or two thresholds.

    Parameters
    ----------
    features, names
        Items by features, with NaN for missing, and the name by which rules read each feature.
    probabilities
        Items by classes. The thresholds are rounded quantiles of the items that may be of a class other than 0.
    max_rules, max_votes
        For each class, the most rules, and about the most votes that they may cast on these items together.
        A rule for a common class covers most items, so the second limit is what bounds memory.
    random_state
        The seed for sampling items.

    Examples
    --------
    >>> size = np.repeat([0.2, 0.8], 10)[:, None]
    >>> [str(rule) for rule in mine_conjunctions(size, ["size"], np.eye(2)[[0] * 10 + [1] * 10])]
    ['Non-match: size < 0.8.', 'Match: size >= 0.8.']
    """
    items, weights = balanced_sample(probabilities, _SAMPLE, np.random.default_rng(random_state))
    sample = np.asarray(features[items], np.float32)
    masses = (probabilities[items] * weights[:, None]).astype(np.float32)
    cuts = [(column, bound) for column, values in enumerate(sample.T) for bound in _bounds(values, masses[:, 1:])]
    if not cuts:
        return []
    columns, bounds = np.array([column for column, _ in cuts]), np.array([bound for _, bound in cuts], np.float32)
    passed = np.hstack([sample[:, columns] >= bounds, sample[:, columns] < bounds]).astype(np.float32)
    thresholds = [Threshold(names[column], ">=", bound) for column, bound in cuts]
    thresholds += [threshold._replace(side="<") for threshold in thresholds]
    groups = np.concatenate([columns, columns + len(names)])

    rules = []
    for label in range(probabilities.shape[1]):
        pairs, coverage = _best_pairs(passed, groups, masses[:, label], masses.sum(axis=1) - masses[:, label])
        for pair in pairs[np.cumsum(coverage) - coverage < max_votes][:max_rules]:
            rules.append(ThresholdRule([thresholds[index] for index in np.unique(pair)], label))
    return rules


def _bounds(values: Floats, masses: Floats) -> Iterator[float]:
    """Yield the quantiles of one feature within each class, to two digits of the feature's range."""
    known = np.isfinite(values)
    values, masses = values[known], masses[known]
    if not len(values) or values.min() == values.max():
        return
    cuts = [np.quantile(values, _QUANTILES, weights=mass, method="inverted_cdf") for mass in masses.T if mass.any()]
    low, high = np.quantile(values, [0.01, 0.99])
    decimals = 2 - round(np.log10(float(high - low or np.ptp(values))))
    # The largest value is a bound too, or a flag that is seldom set would have none.
    for bound in np.unique(np.round(np.append(np.array(cuts, float), values.max()), decimals)):
        if np.float32(bound) > values.min():
            yield float(f"{bound + 0:g}")


def _best_pairs(passed: Floats, groups: Ints, right: Floats, wrong: Floats) -> tuple[Ints, Floats]:
    """Return pairs of thresholds, best first, and their coverage. A threshold paired with itself stands alone.

    ``groups`` numbers each threshold's feature and side. Two groups give one pair for each penalty. Those pairs
    mostly cover the same items, so before them come a few that complete one another.
    """
    telling = np.abs(right @ passed / max(right.sum(), 1e-9) - wrong @ passed / max(wrong.sum(), 1e-9))
    used = np.sort(np.argsort(-telling, kind="stable")[:_MAX_THRESHOLDS])
    passed, groups = passed[:, used], groups[used]
    hits, misses = _both_passed(passed, right), _both_passed(passed, wrong)
    scale = max(1, right.sum() / max(wrong.sum(), 1))
    group_pairs = np.add.outer(groups * (groups.max() + 1), groups).ravel()
    found, ranks, margin = [], [], _MIN_SHARE_ADDED * right.sum()
    for penalty in _PENALTIES:
        scores = hits - penalty * scale * misses
        useful = np.flatnonzero(_earned(scores, margin) > _MIN_SHARE * right.sum())
        useful = useful[np.argsort(-scores.ravel()[useful], kind="stable")]
        found.append(useful[np.sort(np.unique(group_pairs[useful], return_index=True)[1])])
        ranks.append(np.arange(len(found[-1])))
        found.append(np.fromiter(_in_turn(passed, right - penalty * scale * wrong, scores, margin), int))
        ranks.append(np.arange(-_MOST_IN_TURN, 0)[: len(found[-1])])
    best = np.concatenate(found)[np.argsort(np.concatenate(ranks), kind="stable")]
    best = best[np.sort(np.unique(best, return_index=True)[1])]
    return used[np.column_stack(np.divmod(best, len(used)))], (hits + misses).ravel()[best]


def _in_turn(passed: Floats, worth: Floats, scores: Floats, margin: float) -> Iterator[int]:
    """Yield places in ``scores``, each of the pair that is best on the items that those before it leave uncovered."""
    uncovered = np.ones(len(worth), bool)
    for _ in range(_MOST_IN_TURN):
        if (earned := _earned(scores, margin)).max() <= margin:
            return
        yield (best := int(earned.argmax()))
        added = uncovered & passed[:, divmod(best, len(scores))].all(axis=1)
        uncovered &= ~added
        scores = scores - (passed[added].T * worth[added]) @ passed[added]


def _earned(scores: Floats, margin: float) -> Floats:
    """Return each pair's score once, and 0 where the second threshold does not earn its place."""
    alone = np.maximum.outer(scores.diagonal(), scores.diagonal())
    return np.where(np.triu(scores > alone + margin) | np.eye(len(scores), dtype=bool), scores, 0)


def _both_passed(passed: Floats, mass: Floats) -> Floats:
    weighted = passed * np.sqrt(np.maximum(mass, 0))[:, None]
    return weighted.T @ weighted
