"""The cut for records that have one partner at most. ``best`` has each record's best scores, in falling order."""

import numpy as np
from scipy.special import expit

from lfkit.arrays import Floats
from lfkit.matching import constants as k

CUTS = np.linspace(0.1, 0.9, 41)
STEP = 0.01


def cut_by_runners_up(best: Floats, usual: float, typical: float) -> tuple[float, float]:
    """Return the cut with the best estimated F1, drawn towards the ``usual`` one, and the share with a partner.

    Behind a partner, the runner-up is as good as the best candidate of a record with none. So the runners-up show how
    many false matches each cut would let through. ``typical`` is the score of a likely match.
    """
    # Blocking by keys leaves many records one candidate, which is no sign that the next would score low.
    if not len(best := best[best[:, 1] > 0]):
        return usual, 0.0
    weights, cut = np.exp(k.STEEPNESS * best), usual

    def odds(cut: Floats | float, rank: int) -> Floats:
        rivals = weights[:, rank + 1 : rank + best.shape[1] - 1].sum(axis=1)
        return np.asarray(np.log(weights[:, rank] / np.add.outer(np.exp(k.STEEPNESS * cut), rivals)))

    # Some runners-up are second partners, so they are weaker evidence for a higher cut than for a lower one.
    distance = (CUTS - usual) / np.where(usual > CUTS, k.CUT_SPREAD, k.CUT_SPREAD_UP)
    accepted, false = (odds(CUTS, 0) > 0).mean(axis=1), odds(CUTS, 1) > 0
    # Only behind an outstanding best is the runner-up as good as the best candidate of a record with no partner.
    outstanding = np.sort(best[:, 0])[-min(k.FEW_MATCHES, len(best) // k.FEWEST_ANCHORS + 1)]
    matched = np.maximum(expit(odds(max(usual, typical - k.CUT_SPREAD_UP), 0)), best[:, 0] >= outstanding)
    for _ in range(4):
        tops, seconds = odds(cut, 0), odds(cut, 1)
        median = np.quantile(seconds, 0.5, weights=matched, method="inverted_cdf")
        unmatched = min((tops <= median).mean() / np.average(seconds <= median, weights=matched), 1)
        right = np.maximum(accepted - unmatched * (false @ matched) / matched.sum(), 0)
        f1 = 2 * right / (accepted + right.max() + 1e-9)
        # Few matches can't show much, and then the usual cut stands.
        trust = k.CUT_EVIDENCE * (shown := right.max() * len(best)) / (shown + k.CUT_EVIDENCE)
        cut = float(np.average(CUTS, weights=np.exp(trust * f1 - distance**2 / 2)))
    return cut, float(right.max())


def above_look_alikes(best: Floats, cut: float) -> float:
    """Raise the cut past the scores that records would reach about as often without a partner.

    The runners-up can't show that where few records have one, since the best candidates are then look-alikes too.
    """
    if cut >= k.HIGHEST_CUT:
        return cut
    cuts = np.append(np.arange(cut, k.HIGHEST_CUT, STEP), k.HIGHEST_CUT)
    decoys, unmatched = _decoys(best)
    accepted, false = (len(best) - np.searchsorted(np.sort(scores), cuts, "right") for scores in (best[:, 0], decoys))
    gain = accepted - k.DECOY_COST * unmatched**k.HIDDEN_PARTNERS * false
    # A higher cut must be better by more than chance, or it would climb wherever there are few pairs.
    by_chance = k.BEYOND_CHANCE * np.sqrt(np.maximum(accepted - accepted[gain.argmax()], 0))
    return float(cuts[np.argmax(gain + by_chance >= gain.max())])


def _decoys(best: Floats) -> tuple[Floats, float]:
    """Return the best score that each record would have without a partner, and the share of records that have none.

    Behind a partner, that is the runner-up's. Without one, the runner-up is only the second of the look-alikes, and
    the first is ahead of it by twice the gap to the third on average, as in any exponential tail.
    """
    first, second, third = best[:, :3].T
    lead, unmatched = 2 * (second - third) * (third > 0), 1.0
    for _ in range(4):
        decoys = second + unmatched * lead
        # Few partners score as low as decoys do. One bound alone could fall in a gap between two kinds of them.
        bounds = np.quantile(decoys, [0.25, 0.5, 0.75])[:, None]
        unmatched = min(float((first <= bounds).mean() / (decoys <= bounds).mean()), 1)
    # Two relatives far ahead of the rest are no sign of a third who is better still.
    return np.minimum(decoys, first + k.CUT_SPREAD), unmatched
