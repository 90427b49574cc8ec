"""Sources that are independent given the class, fitted by expectation-maximisation."""

import copy
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from lfkit.arrays import Bools, Floats, Ints
from lfkit.compiling import compiled
from lfkit.learning.label_model.sources import Sources

SMOOTHING = 0.1  # items
FACE_VALUE = 2.0  # the log odds that a vote gives before anything is known of its rule
MOST_ROUNDS = 30
SETTLED = 0.01  # nats
LONGEST_LEAP = 16


class Scores(NamedTuple):
    """An item's log odds are ``bias`` plus the ``evidence`` (outcomes by classes) of each outcome that it has."""

    evidence: Floats
    bias: Floats

    def posterior(self, outcomes: sparse.sparray, labels: Ints | None = None) -> tuple[Floats, Floats]:
        """Return each item's class probabilities and its log likelihood. Known labels are certain."""
        # Classes by items, because NumPy reduces a short last axis slowly.
        odds = np.add((outcomes @ self.evidence).T, self.bias[:, None], order="C")
        if labels is not None:
            known = np.flatnonzero(labels >= 0)
            odds[:, known] = np.where(np.arange(len(odds))[:, None] == labels[known], odds[:, known], -np.inf)
        return _exponentiate(odds)

    def probabilities(self, found: Iterable[tuple[Ints, Ints]], n_items: int) -> Floats:
        """Return the same as `posterior` from items and their outcomes in pieces, which are never held all at once."""
        odds = np.repeat(self.bias[:, None], n_items, axis=1)
        against_first = np.ascontiguousarray((self.evidence[:, 1:] - self.evidence[:, :1]).T)
        for items, outcomes in found:
            for of_class, evidence in zip(odds[1:], against_first, strict=True):
                _add(of_class, items, outcomes, evidence)
        return _exponentiate(odds)[0]


@compiled
def _add(odds: Floats, items: Ints, outcomes: Ints, evidence: Floats) -> None:
    for at in range(len(items)):
        odds[items[at]] += evidence[outcomes[at]]


def chances(odds: Floats) -> Floats:
    """Return the probabilities for log odds by item and class."""
    return _exponentiate(np.array(odds.T, order="C"))[0]


def _exponentiate(odds: Floats) -> tuple[Floats, Floats]:
    """Turn classes by items, in place, into probabilities. Return them by item, with the log of what they summed to."""
    top = odds.max(axis=0)
    odds -= top
    total = np.exp(odds, out=odds).sum(axis=0)
    odds /= total
    top += np.log(total, out=total)
    return odds.T, top


class Mixture:
    """The steps of the fit, on items by outcomes.

    The parameters are one array with a column for each class. Its rows are the log probabilities of each
    outcome, then of each source's silence, and last of the class itself.
    """

    def __init__(
        self,
        sources: Sources,
        outcomes: sparse.sparray,
        labels: Ints,
        weights: Floats,
        ignore_silence: Bools,
        class_balance: Floats | None,
    ) -> None:
        self.sources, self.outcomes, self.labels, self.weights = sources, outcomes, labels, weights
        self.by_outcome = outcomes.T
        self.ignore_silence, self.class_balance = ignore_silence[:, None], class_balance
        self.source, self.label, firmness = sources.outcomes()
        self.size, n_classes = len(self.source), sources.counts.shape[1]
        self.claims = firmness[:, None] * (self.label[:, None] == np.arange(n_classes))
        places = (self.source, np.arange(self.size))
        self.by_source = sparse.csr_array((np.ones(self.size), places), shape=(len(sources.counts), self.size))

    def frequencies(self) -> Floats:
        """Return a column with the number of items that have each outcome."""
        return np.asarray(self.by_outcome @ self.weights[:, None])

    def share_with_three(self) -> float:
        """Return the share of the items with an outcome on which three sources or more have one."""
        speaking = self.outcomes @ np.ones(self.size)
        return float(self.weights @ (speaking >= 3) / max(self.weights @ (speaking > 0), 1))

    def commonest_votes(self, most: int) -> tuple[Ints, Floats, Floats]:
        """Return the votes, as source times classes plus label, and where each is cast and where its source speaks."""
        n_classes = self.claims.shape[1]
        vote = self.source * n_classes + self.label
        frequency = np.bincount(vote, self.frequencies()[:, 0])
        votes = np.argsort(-frequency, kind="stable")[: min(most, np.count_nonzero(frequency))]
        cast, fired = (
            (self.outcomes @ sparse.csr_array(is_part)).toarray()
            for is_part in (vote[:, None] == votes, self.source[:, None] == votes // n_classes)
        )
        return votes, cast, fired

    def commonest(self, tallies: Floats) -> Bools:
        """Mark the class that these votes, by item and class, make the commonest."""
        return np.asarray(np.arange(tallies.shape[1]) == (self.weights @ chances(tallies)).argmax())

    def without_labels(self) -> "Mixture":
        hidden = copy.copy(self)
        hidden.labels = np.full(len(self.labels), -1)
        return hidden

    def maximise(self, posterior: Floats) -> Floats:
        """Return the parameters that best fit items with these class probabilities."""
        mass = posterior * self.weights[:, None]
        counts, totals = self.by_outcome @ mass, self.weights @ posterior
        silent = np.maximum(totals - self.by_source @ counts, 0)
        prior = (totals + 1) / (totals + 1).sum() if self.class_balance is None else self.class_balance
        guesses = softmax(np.log(prior) + FACE_VALUE * self.claims, axis=1)
        return self._normalise(np.vstack([counts + SMOOTHING * guesses, silent + SMOOTHING * prior, prior]))

    def scores(self, parameters: Floats) -> Scores:
        silence = parameters[self.size : -1]
        return Scores(parameters[: self.size] - silence[self.source], parameters[-1] + silence.sum(axis=0))

    def expect(self, parameters: Floats) -> tuple[Floats, float]:
        """Return the items' class probabilities, and the log likelihood of them all."""
        posterior, likelihoods = self.scores(parameters).posterior(self.outcomes, self.labels)
        return posterior, float(self.weights @ likelihoods)

    def converge(self, posterior: Floats, noise: float) -> tuple[Floats, float]:
        """Run from a first guess to the nearest optimum, and return the last `expect`.

        Plain steps crawl when a class is rare, so each two are extrapolated (Varadhan and Roland's SQUAREM).
        """
        previous = -np.inf
        for _ in range(MOST_ROUNDS):
            start = self.maximise(posterior)
            posterior, likelihood = self.expect(start)
            if abs(likelihood - previous) < SETTLED * noise:
                break
            previous = likelihood
            first = self.maximise(posterior)
            posterior, likelihood = self.expect(first)
            step, bend = first - start, self.maximise(posterior) - 2 * first + start
            leap = np.clip(np.linalg.norm(step) / (np.linalg.norm(bend) + 1e-12), 1, LONGEST_LEAP)
            ahead = self.expect(self._normalise(np.exp(np.clip(start + 2 * leap * step + leap**2 * bend, -40, 5))))
            if ahead[1] >= likelihood:
                posterior, likelihood = ahead
        return posterior, likelihood

    def _normalise(self, counts: Floats) -> Floats:
        fired, silent, prior = counts[: self.size], counts[self.size : -1], counts[-1]
        totals = self.by_source @ fired + silent * ~self.ignore_silence
        silence = np.where(self.ignore_silence, 1, silent / totals)
        return np.asarray(np.log(np.vstack([fired / totals[self.source], silence, prior / prior.sum()])))
