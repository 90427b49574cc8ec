"""Choose how to group the rules and where to start, by how well each fit explains the votes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from lfkit.arrays import Bools, Floats, Ints
from lfkit.learning.label_model.dependence import NEAR_COPY, NOISE, group_rules, relate_rules, unexplained_share
from lfkit.learning.label_model.mixture import FACE_VALUE, Mixture, chances
from lfkit.learning.label_model.sample import Sample
from lfkit.learning.label_model.sources import Sources

NO_COPY, LOOSE_COPIES = 2, (0.5, 0.35)  # correlations
GOOD_FIT = 0.0005  # share of the dependence left unexplained
FEWEST_SOURCES = 3  # from which accuracies can be learned
HEAD_STARTS = (0, 3, 6)  # log odds for the commonest class, from which the fit finds rare ones
MOST_VOTES_CHECKED = 100
MISLABELLED = 0.05  # limits what one known label can prove
SCARCE = 0.05  # share of the items
SAME_SHARE = 0.3  # log ratio


class Fit(NamedTuple):
    mixture: Mixture
    posterior: Floats
    misfit: float

    def sizes(self) -> Floats:
        """Return about how many items each class has."""
        return np.asarray(self.mixture.weights @ self.posterior + 1)


def search(matrix: sparse.csc_array, sample: Sample, labels: Ints, n_classes: int, balance: Floats | None) -> Fit:
    """Fit the sample, with rules grouped only as far as it takes to make the sources independent.

    Accurate rules are as alike as near copies are, so correlation alone cannot tell which to group.
    """
    fits: dict[bytes, Fit] = {}
    relations = relate_rules(sample, n_classes, min(LOOSE_COPIES))

    def fit_at(near_copy: float) -> Fit:
        groups = group_rules(relations, matrix.shape[1], near_copy)
        if groups.tobytes() not in fits:
            sources = Sources.of_groups(matrix, groups, n_classes)
            outcomes, ignored = sources.encode(sample.matrix).tocsr(), _silence_is_ignored(sources, matrix)
            mixture = Mixture(sources, outcomes, labels[sample.items], sample.weights, ignored, balance)
            posterior = _best_fit(mixture, sample.noise)
            fits[groups.tobytes()] = Fit(mixture, posterior, _misfit(mixture, posterior, sample.noise))
        return fits[groups.tobytes()]

    if matrix.shape[1] > MOST_VOTES_CHECKED:
        return fit_at(NEAR_COPY)
    apart, usual = fit_at(NO_COPY), fit_at(NEAR_COPY)
    if len(usual.mixture.sources.counts) < FEWEST_SOURCES:
        return apart
    best = apart if apart.misfit < GOOD_FIT and not _overturns(usual, apart) else usual
    if best.misfit < GOOD_FIT and best.sizes().min() > SCARCE * best.sizes().sum():
        return best
    for fit in map(fit_at, LOOSE_COPIES):
        sizes, voters = np.bincount(fit.mixture.sources.of_rule), np.count_nonzero(fit.mixture.sources.counts, axis=0)
        # Only a sizeable group can have passed for a class, and only spare sources can show that a fit is good.
        if min(sizes.max() + 1, len(sizes)) > FEWEST_SOURCES and 1 not in voters and _overturns(fit, best):
            return fit
    return best


def _overturns(grouped: Fit, apart: Fit) -> bool:
    """Say whether to prefer the grouped fit.

    Copies can pass for a scarce class and fit well. Then the classes change in size once the copies count as one.
    """
    is_changed = np.abs(np.log(apart.sizes() / grouped.sizes())).max() > SAME_SHARE
    return bool(grouped.misfit < GOOD_FIT and (is_changed or apart.misfit >= GOOD_FIT))


def _silence_is_ignored(sources: Sources, matrix: sparse.csc_array) -> Bools:
    # In a crowd, each person sees a few items, and one who always gave the same answer still did not choose them.
    saw_few = np.bincount(sources.of_rule, np.diff(matrix.indptr)) < 0.1 * matrix.shape[0]
    is_crowd = np.count_nonzero(sources.many_sided() & saw_few) > 0.75 * len(saw_few)
    return np.asarray(sources.many_sided() | is_crowd)


def _best_fit(mixture: Mixture, noise: float) -> Floats:
    """Return the posterior of the fit to the votes alone, unless one to the known labels too explains them far better.

    Where the votes leave the fit loose, one label could otherwise pull it anywhere. Else a label counts as one item.
    """
    tallies = mixture.outcomes @ mixture.claims
    # A class that no rule votes for is what silence stands for.
    tallies[:, ~mixture.claims.any(axis=0)] += 0.5 + ~tallies.any(axis=1, keepdims=True)
    lead, commonest = tallies - tallies.mean(axis=1, keepdims=True), mixture.commonest(tallies)

    def in_place(posterior: Floats) -> bool:
        """Say that the classes have not traded places, which would fit the votes just as well."""
        shares = mixture.weights @ posterior / max(mixture.weights.sum(), 1)
        return bool((mixture.weights @ ((posterior - shares) * lead) >= 0).all())

    starts = [chances(FACE_VALUE * tallies + head_start * commonest) for head_start in HEAD_STARTS]
    hidden = mixture.without_labels()
    untaught = _best_of(hidden, starts, noise, in_place)
    known = np.flatnonzero(mixture.labels >= 0)
    if not len(known):
        return untaught
    labels = mixture.labels[:, None]
    certain = (labels == np.arange(tallies.shape[1])).astype(float)
    starts = [
        np.where(labels >= 0, certain, guess) for guess in (untaught, mixture.expect(mixture.maximise(certain))[0])
    ]
    taught = _best_of(mixture, starts, noise, lambda _: True)
    before, after = (
        mixture.weights[known] @ np.log(posterior[known, mixture.labels[known]] + MISLABELLED)
        for posterior in (untaught, hidden.expect(mixture.maximise(taught))[0])
    )
    # To turn every rule round takes evidence against each, since the labels may be just the cases that they got wrong.
    needed = NOISE * (1 if in_place(taught) else 1 + len(mixture.sources.counts))
    return taught if after > before + needed else starts[0]


def _best_of(mixture: Mixture, starts: list[Floats], noise: float, is_allowed: Callable[[Floats], bool]) -> Floats:
    """Return the posterior reached from the first start, unless another does clearly better."""
    best, to_beat = mixture.converge(starts[0], noise)
    for start in starts[1:]:
        posterior, likelihood = mixture.converge(start, noise)
        if likelihood > to_beat + NOISE * noise and is_allowed(posterior):
            best, to_beat = posterior, likelihood
    return best


def _misfit(mixture: Mixture, posterior: Floats, noise: float) -> float:
    """Return the share of the dependence among the commonest votes that the fit does not explain."""
    votes, cast, fired = mixture.commonest_votes(MOST_VOTES_CHECKED)
    source = votes // posterior.shape[1]
    eligible = np.where(mixture.ignore_silence[source, 0], fired, 1)
    return unexplained_share(cast, eligible, mixture.weights / noise, posterior, source) if len(votes) else 0
