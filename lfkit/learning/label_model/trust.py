"""Decide whether the votes bear out independent sources clearly enough for that fit to replace the vote."""

import numpy as np

from lfkit.learning.label_model.dependence import NOISE, surprise
from lfkit.learning.label_model.mixture import Mixture
from lfkit.learning.label_model.search import FEWEST_SOURCES, MOST_VOTES_CHECKED, Fit

# Shares of the dependence left unexplained, and of the voted items on which three sources speak.
MISFIT_OF_CHOOSERS, OVERLAP_OF_CHOOSERS = 0.05, 0.15
MISFIT_OF_RULES, OVERLAP_OF_RULES = 0.002, 0.45
MOSTLY = 0.75
FEWEST_TESTED, NEARLY_ALL = 5, 0.95
CLEAR = 3  # nats
BROAD = 0.05  # share of the items on which two rules would meet by chance
ENOUGH_ITEMS = 50


def is_borne_out(fit: Fit, noise: float) -> bool:
    """Say that the fit explains the votes, and that enough sources meet for them to have refuted it.

    Sources that choose among labels, as people do, are judged on the items that they share. One-sided rules are also
    judged by their silence, which misleads as soon as a class has several kinds of item, so their fit must be flawless.
    """
    mixture = fit.mixture
    if len(mixture.sources.counts) < FEWEST_SOURCES or mixture.weights.sum() < ENOUGH_ITEMS or _is_blind(fit, noise):
        return False
    overlap = mixture.share_with_three()
    if mixture.ignore_silence.mean() > MOSTLY:
        return fit.misfit < MISFIT_OF_CHOOSERS and overlap > OVERLAP_OF_CHOOSERS
    return fit.misfit < MISFIT_OF_RULES and (overlap > OVERLAP_OF_RULES or _allies_all_meet(mixture, noise))


def _is_blind(fit: Fit, noise: float) -> bool:
    """Say that the classes explain the votes no better than chance would."""
    hidden = fit.mixture.without_labels()
    alike = np.full(fit.posterior.shape, 1 / fit.posterior.shape[1])
    fitted, by_chance = (hidden.expect(hidden.maximise(posterior))[1] for posterior in (fit.posterior, alike))
    return fitted - by_chance < (NOISE + hidden.size / 2) * noise


def _allies_all_meet(mixture: Mixture, noise: float) -> bool:
    """Say that each source has two allies or more, which vote its label, and meets them clearly more than by chance.

    Broad allies for a class that holds nearly all the items can only meet about as often as chance has them.
    """
    votes, cast, _ = mixture.commonest_votes(MOST_VOTES_CHECKED)
    (source, label), weights = np.divmod(votes, mixture.claims.shape[1]), mixture.weights / noise
    if not FEWEST_TESTED <= len(votes) < MOST_VOTES_CHECKED or np.bincount(label)[label].min() < FEWEST_SOURCES:
        return False
    one, other = np.nonzero((label[:, None] == label) & (source[:, None] < source))
    together, sizes = ((cast.T * weights) @ cast)[one, other], weights @ cast
    by_chance = sizes[one] * sizes[other] / weights.sum()
    is_clear = surprise(together, by_chance, sizes[one], sizes[other], weights.sum()) > CLEAR
    of_commonest = (label[one] == label[0]) & (label != label[0]).any() & (by_chance > BROAD * weights.sum())
    return bool(np.where(is_clear, together > by_chance, of_commonest).mean() > NEARLY_ALL)
