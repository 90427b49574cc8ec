"""The estimator: a weighted vote, or a fit of independent sources where the votes bear that out."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from lfkit.arrays import Bools, Floats, Ints
from lfkit.errors import InputError
from lfkit.learning.label_model.dependence import NOISE
from lfkit.learning.label_model.known import fit_known, imitate
from lfkit.learning.label_model.mixture import FACE_VALUE, Mixture, Scores
from lfkit.learning.label_model.sample import Sample, draw_sample, originals
from lfkit.learning.label_model.search import MISLABELLED, Fit, search
from lfkit.learning.label_model.sources import Sources
from lfkit.learning.label_model.trust import is_borne_out
from lfkit.learning.label_model.vote import weigh_votes
from lfkit.rules.votes import Votes

SAMPLE_SCALES = (1, 16)  # the larger sample is for a class that is both rare and faint
ENOUGH_CLEAR_ITEMS = 50
CLEAR_MISFIT = 0.05  # too much to come from sampling
ENOUGH_VOTES = 300


class LabelModel(BaseEstimator):  # type: ignore[misc]
    """Estimate how reliable each rule is, and how common each class, from how the rules agree.

    The result is a weighted vote, in which unanimous votes win. Where the votes clearly bear out Dawid and Skene's
    model, of sources that are independent given the class, that model's fit replaces the vote. Either way, one more
    vote for a class never lowers its probability, unless known labels or precisions show the rule to be wrong.

    Parameters
    ----------
    class_balance
        The share of each class, if it is known.
    precisions
        Each rule's share of right votes, if these and the class balance are known. The weights then follow from
        them, with no need of independence or of labels.
    independent
        Whether to use the fit of independent sources even where the votes can't confirm it. It suits broad rules
        that read different things, and a rare class.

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

    def __init__(
        self,
        *,
        class_balance: Sequence[float] | Floats | None = None,
        precisions: Sequence[float] | Floats | None = None,
        independent: bool = False,
    ) -> None:
        self.class_balance = class_balance
        self.precisions = precisions
        self.independent = independent

    def fit(self, votes: Votes, labels: Ints | None = None) -> Self:
        """Learn from the votes, and from ``labels`` if given: one for each item, -1 where it is unknown."""
        labels, balance = votes.checked_labels(labels), _checked_balance(self.class_balance, votes.n_classes)
        original, fires = originals(votes.matrix), np.diff(votes.matrix.indptr) > 0
        self.rules_, self.originals_ = np.unique(original[fires]), np.where(fires, original, np.arange(votes.n_rules))
        matrix = _of_rules(votes.matrix, self.rules_)
        self.sources_ = Sources.of_groups(matrix, np.arange(len(self.rules_)), votes.n_classes)
        self.unheard_ = np.ones((votes.n_rules, votes.n_classes), bool)
        self.unheard_[self.rules_] = self.sources_.counts == 0
        if self.precisions is not None:
            if balance is None:
                raise InputError("precisions say nothing of the items with no vote; give class_balance too")
            self.precision_, self.prior_ = _checked_precisions(self.precisions, fires), balance
            distinct = self._by_rule(draw_sample(matrix, labels, votes.n_classes, np.inf), labels, balance)
            self.scores_ = fit_known(distinct, self.precision_[self.rules_], balance)
            return self
        for scale in SAMPLE_SCALES:
            sample = draw_sample(matrix, labels, votes.n_classes, scale)
            fit = search(matrix, sample, labels, votes.n_classes, balance)
            is_trusted = self.independent or is_borne_out(fit, sample.noise)
            is_clear = np.count_nonzero(fit.posterior > 0.9, axis=0).min() >= ENOUGH_CLEAR_ITEMS
            if sample.noise == 1 or (is_clear if is_trusted else fit.misfit > CLEAR_MISFIT):
                break
        parameters = fit.mixture.maximise(fit.posterior)
        if sample.noise > 1 and np.diff(sample.matrix.indptr).min() < ENOUGH_VOTES:
            # One step on all the items gives their due to the rules that the sample hardly saw.
            sample = Sample(matrix, np.arange(len(labels)), np.ones(len(labels)), 1)
            sources, ignored = fit.mixture.sources, fit.mixture.ignore_silence[:, 0]
            whole = Mixture(sources, sources.encode(matrix), labels, sample.weights, ignored, balance)
            parameters = whole.maximise(whole.expect(parameters)[0])
            fit = Fit(whole, whole.expect(parameters)[0], fit.misfit)
        mixture = self._by_rule(sample, labels, balance)
        self.scores_ = _choose(mixture, fit.mixture, parameters, is_trusted)
        posterior = fit.posterior if is_trusted else self.scores_.posterior(mixture.outcomes, mixture.labels)[0]
        totals = mixture.weights @ posterior + 1
        self.prior_ = totals / totals.sum() if balance is None else balance
        seen = Votes(sample.matrix, np.broadcast_to(1.0, sample.matrix.nnz), votes.n_classes)
        precision = seen.precision(posterior, mixture.weights)
        self.precision_ = np.full(votes.n_rules, np.nan)
        self.precision_[fires] = precision[np.searchsorted(self.rules_, original[fires])]
        return self

    def predict_proba(self, votes: Votes) -> Floats:
        """Return items by classes, for votes from the same rules as in `fit`."""
        check_is_fitted(self)
        votes.check_shape(len(self.precision_), len(self.prior_))
        votes, (evidence, bias) = _with_copies_merged(votes, self.originals_), self.scores_
        found = self.sources_.read(_of_rules(votes.matrix, self.rules_))
        # A vote of which the fit saw nothing counts at face value, and enough to win alone.
        scores = Scores(np.vstack([evidence, np.diag(np.maximum(bias.max() - bias + 1, FACE_VALUE))]), bias)
        return scores.probabilities(chain(found, self._unheard(votes, len(evidence))), votes.n_items)

    def _unheard(self, votes: Votes, first_outcome: int) -> Iterator[tuple[Ints, Ints]]:
        for rule in np.flatnonzero(self.unheard_.any(axis=1)).tolist():
            items, labels, _ = votes.firing(rule)
            if len(items) and self.unheard_[rule, labels.min() : labels.max() + 1].any():
                is_new = self.unheard_[rule].take(labels)
                yield items[is_new], first_outcome + labels[is_new].astype(int)

    def _by_rule(self, sample: Sample, labels: Ints, balance: Floats | None) -> Mixture:
        """Return the sample with each rule as a source of its own."""
        outcomes, ignored = self.sources_.encode(sample.matrix).tocsr(), self.sources_.many_sided()
        return Mixture(self.sources_, outcomes, labels[sample.items], sample.weights, ignored, balance)


def _with_copies_merged(votes: Votes, originals: Ints) -> Votes:
    """Let a rule that was another's copy in fitting vote in its place, wherever that one is silent."""
    if (originals == np.arange(len(originals))).all():
        return votes
    matrix = votes.matrix
    rules = np.repeat(originals, np.diff(matrix.indptr))
    _, kept = np.unique(rules * votes.n_items + matrix.indices, return_index=True)
    merged = sparse.csc_array((matrix.data[kept], (matrix.indices[kept], rules[kept])), matrix.shape)
    return Votes(merged, votes.strengths[kept], votes.n_classes)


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


def _checked_precisions(precisions: Sequence[float] | Floats, fires: Bools) -> Floats:
    given = np.asarray(precisions, float)
    if given.shape != fires.shape or not ((given >= 0) & (given <= 1))[fires].all():
        raise InputError(f"precisions needs a share from 0 to 1 for each of {len(fires)} rules; got {given.tolist()}")
    return np.where(fires, given, np.nan)


def _choose(by_rule: Mixture, grouped: Mixture, parameters: Floats, is_trusted: bool) -> Scores:
    """Return the trusted fit or else the vote, unless another explains the known labels clearly better."""
    known, fitted = np.flatnonzero(by_rule.labels >= 0), grouped.scores(parameters)
    if not is_trusted and not len(known):
        return weigh_votes(by_rule)
    if np.array_equal(grouped.sources.of_rule, by_rule.sources.of_rule):
        own = (fitted.evidence * by_rule.claims).sum(axis=1, keepdims=True)
        safe = Scores(np.minimum(fitted.evidence, own), fitted.bias)
    else:
        fitted = safe = imitate(by_rule, fitted.posterior(grouped.outcomes)[0])
    if not len(known):
        return safe
    choices = [safe, fitted] if is_trusted else [weigh_votes(by_rule), safe, fitted]
    outcomes, truth = by_rule.outcomes[known], (np.arange(len(known)), by_rule.labels[known])
    losses = (
        -np.log([scores.posterior(outcomes)[0][truth] + MISLABELLED for scores in choices]) @ by_rule.weights[known]
    )
    return choices[losses.argmin() if losses.min() < losses[0] - NOISE else 0]
