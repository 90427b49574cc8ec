"""The estimator, and the choices that keep its fit near to what the rules say."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from lfkit.arrays import Bools, Floats, Ints
from lfkit.errors import InputError
from lfkit.learning.label_model.dependence import NOISE, group_rules, unexplained_share
from lfkit.learning.label_model.mixture import FACE_VALUE, Mixture, Scores
from lfkit.learning.label_model.sample import distinct_rules, draw_sample
from lfkit.learning.label_model.sources import Sources
from lfkit.rules.votes import Votes

HEAD_STARTS = (0, 3, 6)  # log odds for the commonest class, from which the fit finds rare ones
PLAIN_VOTE = 3.0  # log odds
MISFITS = (0.1, 0.2)  # from which the plain vote has a say, and from which it has MOST_DOUBT
MOST_DOUBT = 0.5
ENOUGH_VOTES = 300
MOST_VOTES_CHECKED = 100


class LabelModel(BaseEstimator):  # type: ignore[misc]
    """Estimate how reliable each rule is, and how common each class, from how the rules agree.

    Copies, near copies and nested thresholds are read together as one source. Sources are taken to be independent
    given the class, as in Dawid and Skene's model, and the silence of one that votes a single label counts as
    evidence. The less the votes bear that independence out, the more the result leans on a plain vote.

    Parameters
    ----------
    class_balance
        The share of each class, if it is known.

    Attributes
    ----------
    prior_
        The share of each class, as given or estimated.
    precision_
        The mean probability of each rule's votes, or NaN for a rule that never fires.

    Examples
    --------
    >>> votes = Votes.of_dense(np.array([[1, 1, -1], [1, -1, 1], [0, 0, 0], [-1, 0, 0]]), n_classes=2)
    >>> LabelModel().fit(votes).predict_proba(votes).argmax(axis=1).tolist()
    [1, 1, 0, 0]
    """

    def __init__(self, *, class_balance: Sequence[float] | Floats | None = None) -> None:
        self.class_balance = class_balance

    def fit(self, votes: Votes, labels: Ints | None = None) -> Self:
        """Learn from the votes, and from ``labels`` if given: one for each item, -1 where it is unknown."""
        labels, balance = votes.checked_labels(labels), _checked_balance(self.class_balance, votes.n_classes)
        self.rules_ = distinct_rules(votes.matrix)
        matrix = _of_rules(votes.matrix, self.rules_)
        sample = draw_sample(matrix, labels, votes.n_classes)
        self.sources_ = sources = Sources.of_groups(matrix, group_rules(sample, votes.n_classes), votes.n_classes)
        ignored = _silence_is_ignored(sources, matrix)
        outcomes, weights = sources.encode(sample.matrix).tocsr(), sample.weights
        mixture = Mixture(sources, outcomes, labels[sample.items], weights, ignored, balance)
        posterior = _best_fit(mixture, sample.noise)
        doubt = float(np.interp(_misfit(mixture, posterior, sample.noise), MISFITS, (0, MOST_DOUBT)))
        parameters = mixture.maximise(posterior)
        if sample.noise > 1 and np.diff(sample.matrix.indptr).min() < ENOUGH_VOTES:
            # One step on all the items gives their due to the rules that the sample hardly saw.
            mixture = Mixture(sources, sources.encode(matrix), labels, np.ones(len(labels)), ignored, balance)
            parameters = mixture.maximise(mixture.expect(parameters)[0])
        else:
            votes = votes.of_items(sample.items)
        self.scores_ = _lean_on_plain_vote(mixture, parameters, doubt)
        posterior, _ = self.scores_.posterior(mixture.outcomes, mixture.labels)
        totals = mixture.weights @ posterior + 1
        self.prior_ = totals / totals.sum() if balance is None else balance
        self.precision_ = votes.precision(posterior, mixture.weights)
        return self

    def predict_proba(self, votes: Votes) -> Floats:
        """Return items by classes, for votes from the same rules as in `fit`."""
        check_is_fitted(self)
        votes.check_shape(len(self.precision_), len(self.prior_))
        return self.scores_.posterior(self.sources_.encode(_of_rules(votes.matrix, self.rules_)))[0]


def _of_rules(matrix: sparse.csc_array, rules: Ints) -> sparse.csc_array:
    return matrix if len(rules) == matrix.shape[1] else matrix[:, rules]


def _checked_balance(class_balance: Sequence[float] | Floats | None, n_classes: int) -> Floats | None:
    if class_balance is None:
        return None
    balance = np.asarray(class_balance, float)
    if balance.shape != (n_classes,) or not (balance > 0).all() or not np.isfinite(balance).all():
        raise InputError(
            f"class_balance needs a positive share for each of {n_classes} classes; got {balance.tolist()}"
        )
    return np.asarray(balance / balance.sum())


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


def _lean_on_plain_vote(mixture: Mixture, parameters: Floats, doubt: float) -> Scores:
    """Mix the fitted log odds with those of a plain vote, by ``doubt`` unless known labels show a better mix."""
    log_prior = parameters[-1]
    cast = mixture.by_source @ (mixture.frequencies() * (mixture.claims > 0))
    coverage = (cast[mixture.source] + 1) / (mixture.weights.sum() + 1)
    # A rule that fires more often than its class occurs cannot be precise, and one that fires far less usually is.
    plain = PLAIN_VOTE * mixture.claims * np.clip((1 + log_prior - np.log(coverage)) / 2, 0.5, 1.5)
    evidence, bias = mixture.scores(parameters)
    mixes = [
        Scores(evidence + share * (plain - evidence), bias + share * (log_prior - bias)) for share in (doubt, 0, 0.5, 1)
    ]
    known = np.flatnonzero(mixture.labels >= 0)
    if not len(known):
        return mixes[0]
    outcomes, truth = mixture.outcomes.tocsr()[known], (np.arange(len(known)), mixture.labels[known])
    losses = np.array([-np.log(mix.posterior(outcomes)[0][truth] + 0.01).sum() for mix in mixes])
    return mixes[losses.argmin() if losses.min() < losses[0] - NOISE else 0]
