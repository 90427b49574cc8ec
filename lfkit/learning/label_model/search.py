"""Choose how to group the rules and where to start, by how well each fit explains the votes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from lfkit.arrays import Bools, Floats, Ints
from lfkit.learning.label_model.dependence import NOISE, group_rules, unexplained_share
from lfkit.learning.label_model.mixture import FACE_VALUE, Mixture
from lfkit.learning.label_model.sample import Sample
from lfkit.learning.label_model.sources import Sources

NEAR_COPY = 0.7  # correlation
LOOSE_COPIES = (0.5, 0.35)
GOOD_FIT = 0.0005  # share of the dependence left unexplained
FEWEST_SOURCES = 3  # from which accuracies can be learned
HEAD_STARTS = (0, 3, 6)  # log odds for the commonest class, from which the fit finds rare ones
MOST_VOTES_CHECKED = 100


class Fit(NamedTuple):
    mixture: Mixture
    posterior: Floats
    misfit: float


def search(matrix: sparse.csc_array, sample: Sample, labels: Ints, n_classes: int, balance: Floats | None) -> Fit:
    """Fit the sample, with rules grouped only as far as it takes to make the sources independent.

    Accurate rules are as alike as near copies are, so correlation alone cannot tell which to group.
    """
    fits: dict[bytes, Fit] = {}

    def fit_at(near_copy: float) -> Fit:
        groups = group_rules(sample, n_classes, near_copy)
        if groups.tobytes() not in fits:
            sources = Sources.of_groups(matrix, groups, n_classes)
            outcomes, ignored = sources.encode(sample.matrix).tocsr(), _silence_is_ignored(sources, matrix)
            mixture = Mixture(sources, outcomes, labels[sample.items], sample.weights, ignored, balance)
            posterior = _best_fit(mixture, sample.noise)
            fits[groups.tobytes()] = Fit(mixture, posterior, _misfit(mixture, posterior, sample.noise))
        return fits[groups.tobytes()]

    if matrix.shape[1] > MOST_VOTES_CHECKED:
        return fit_at(NEAR_COPY)
    apart = fit_at(np.inf)
    if apart.misfit < GOOD_FIT or len((usual := fit_at(NEAR_COPY)).mixture.sources.counts) < FEWEST_SOURCES:
        return apart
    for near_copy in LOOSE_COPIES if usual.misfit >= GOOD_FIT else ():
        fit = fit_at(near_copy)
        sizes = np.bincount(fit.mixture.sources.of_rule)
        # Only a sizeable group can have passed for a class, and only spare sources can show that a fit is good.
        if fit.misfit < GOOD_FIT and min(sizes.max() + 1, len(sizes)) > FEWEST_SOURCES:
            return fit
    return usual


def _silence_is_ignored(sources: Sources, matrix: sparse.csc_array) -> Bools:
    # In a crowd, each person sees a few items, and one who always gave the same answer still did not choose them.
    saw_few = np.bincount(sources.of_rule, np.diff(matrix.indptr)) < 0.1 * matrix.shape[0]
    is_crowd = np.count_nonzero(sources.many_sided() & saw_few) > 0.75 * len(saw_few)
    return np.asarray(sources.many_sided() | is_crowd)


def _best_fit(mixture: Mixture, noise: float) -> Floats:
    """Return the posterior reached from the majority vote, unless another start does clearly better."""
    tallies = mixture.outcomes @ mixture.claims
    # A class that no rule votes for is what silence stands for.
    tallies[:, ~mixture.claims.any(axis=0)] += 0.5 + ~tallies.any(axis=1, keepdims=True)
    lead = tallies - tallies.mean(axis=1, keepdims=True)
    starts = _first_guesses(mixture, tallies)
    best, to_beat = mixture.converge(next(starts), noise)
    for start in starts:
        posterior, likelihood = mixture.converge(start, noise)
        shares = mixture.weights @ posterior / max(mixture.weights.sum(), 1)
        # Without labels, classes that have traded places fit the votes just as well.
        in_place = (mixture.weights @ ((posterior - shares) * lead) >= 0).all() or (mixture.labels >= 0).any()
        if likelihood > to_beat + NOISE * noise and in_place:
            best, to_beat = posterior, likelihood
    return best


def _first_guesses(mixture: Mixture, tallies: Floats) -> Iterator[Floats]:
    classes, labels = np.arange(tallies.shape[1]), mixture.labels[:, None]
    commonest = classes == (mixture.weights @ softmax(tallies, axis=1)).argmax()
    guesses = [softmax(FACE_VALUE * tallies + head_start * commonest, axis=1) for head_start in HEAD_STARTS]
    if (labels >= 0).any():
        guesses.append(mixture.expect(mixture.maximise((labels == classes).astype(float)))[0])
    return (np.where(labels >= 0, labels == classes, guess) for guess in guesses)


def _misfit(mixture: Mixture, posterior: Floats, noise: float) -> float:
    """Return the share of the dependence among the commonest votes that the fit does not explain."""
    n_classes = posterior.shape[1]
    vote = mixture.source * n_classes + mixture.label
    frequency = np.bincount(vote, mixture.frequencies()[:, 0])
    checked = np.argsort(-frequency, kind="stable")[: min(MOST_VOTES_CHECKED, np.count_nonzero(frequency))]
    source = checked // n_classes
    cast, fired = (
        (mixture.outcomes @ sparse.csr_array(is_part)).toarray()
        for is_part in (vote[:, None] == checked, mixture.source[:, None] == source)
    )
    eligible = np.where(mixture.ignore_silence[source, 0], fired, 1)
    return unexplained_share(cast, eligible, mixture.weights / noise, posterior, source) if len(checked) else 0
