"""The estimator, and the choices that keep its fit near to what the rules say."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from lfkit.arrays import Bools, Floats, Ints
from lfkit.errors import InputError
from lfkit.learning.label_model.dependence import NOISE
from lfkit.learning.label_model.known import fit_known
from lfkit.learning.label_model.mixture import Mixture, Scores
from lfkit.learning.label_model.sample import draw_sample, originals
from lfkit.learning.label_model.search import FEWEST_SOURCES, search
from lfkit.learning.label_model.sources import Sources
from lfkit.learning.label_model.subclasses import deflate
from lfkit.rules.votes import Votes

PLAIN_VOTE = 3.0  # log odds
MISFITS, DOUBTS = (0.1, 0.2, 0.4, 0.6), (0, 1, 1, 2)  # see _leaning_on_plain_vote
SUSPECT_MISFIT = 0.03
SAMPLE_SCALES = (1, 16)  # the larger sample is for a class that is both rare and faint
ENOUGH_CLEAR_ITEMS = 50
ENOUGH_VOTES = 300
ENOUGH_ITEMS = 1000


class LabelModel(BaseEstimator):  # type: ignore[misc]
    """Estimate how reliable each rule is, and how common each class, from how the rules agree.

    Copies, near copies and nested thresholds are read together as one source. Sources are taken to be independent
    given the class, as in Dawid and Skene's model, and the silence of one that votes a single label counts as
    evidence. The less the votes bear that independence out, the more the result leans on a plain vote.

    Parameters
    ----------
    class_balance
        The share of each class, if it is known.
    precisions
        Each rule's share of right votes, if these and the class balance are known. The weights then follow from
        them, with no need of independence or of labels.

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
    ) -> None:
        self.class_balance = class_balance
        self.precisions = precisions

    def fit(self, votes: Votes, labels: Ints | None = None) -> Self:
        """Learn from the votes, and from ``labels`` if given: one for each item, -1 where it is unknown."""
        labels, balance = votes.checked_labels(labels), _checked_balance(self.class_balance, votes.n_classes)
        original, fires = originals(votes.matrix), np.diff(votes.matrix.indptr) > 0
        self.rules_ = np.unique(original[fires])
        matrix = _of_rules(votes.matrix, self.rules_)
        if self.precisions is not None:
            if balance is None:
                raise InputError("precisions say nothing of the items with no vote; give class_balance too")
            self.precision_, self.prior_ = _checked_precisions(self.precisions, fires), balance
            self.sources_ = Sources.of_groups(matrix, np.arange(len(self.rules_)), votes.n_classes)
            distinct = draw_sample(matrix, labels, votes.n_classes, np.inf)
            self.scores_ = fit_known(self.sources_, distinct, self.precision_[self.rules_], balance)
            return self
        for scale in SAMPLE_SCALES:
            sample = draw_sample(matrix, labels, votes.n_classes, scale)
            sampled, posterior, misfit = search(matrix, sample, labels, votes.n_classes, balance)
            if sample.noise == 1 or np.count_nonzero(posterior > 0.9, axis=0).min() >= ENOUGH_CLEAR_ITEMS:
                break
        mixture = sampled
        self.sources_ = sources = mixture.sources
        parameters, seen = mixture.maximise(posterior), sample.matrix
        if sample.noise > 1 and np.diff(sample.matrix.indptr).min() < ENOUGH_VOTES:
            # One step on all the items gives their due to the rules that the sample hardly saw.
            ignored = mixture.ignore_silence[:, 0]
            mixture = Mixture(sources, sources.encode(matrix), labels, np.ones(len(labels)), ignored, balance)
            parameters = mixture.maximise(mixture.expect(parameters)[0])
            seen = matrix
        is_blind = balance is None and _shows_no_classes(sampled, parameters, sample.noise)
        doubt = 2 if is_blind else float(np.interp(misfit, MISFITS, DOUBTS))
        mixes = _leaning_on_plain_vote(mixture, parameters, (doubt, 0, 1, 2))
        if misfit > SUSPECT_MISFIT and balance is None:
            mixes.insert(0, deflate(sampled, mixes[0], sample.noise))
        self.scores_ = _first_unless_refuted(mixes, mixture)
        posterior, _ = self.scores_.posterior(mixture.outcomes, mixture.labels)
        totals = mixture.weights @ posterior + 1
        self.prior_ = totals / totals.sum() if balance is None else balance
        precision = Votes(seen, np.broadcast_to(1.0, seen.nnz), votes.n_classes).precision(posterior, mixture.weights)
        self.precision_ = np.full(votes.n_rules, np.nan)
        self.precision_[fires] = precision[np.searchsorted(self.rules_, original[fires])]
        return self

    def predict_proba(self, votes: Votes) -> Floats:
        """Return items by classes, for votes from the same rules as in `fit`."""
        check_is_fitted(self)
        votes.check_shape(len(self.precision_), len(self.prior_))
        return self.scores_.probabilities(self.sources_.read(_of_rules(votes.matrix, self.rules_)), votes.n_items)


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


def _shows_no_classes(mixture: Mixture, parameters: Floats, noise: float) -> bool:
    """Say that, despite enough sources and items, the fit explains the votes no better than chance would."""
    if len(mixture.sources.counts) < FEWEST_SOURCES or mixture.weights.sum() < ENOUGH_ITEMS:
        return False
    hidden, n_classes = mixture.without_labels(), parameters.shape[1]
    alike = hidden.maximise(np.full((len(mixture.weights), n_classes), 1 / n_classes))
    return hidden.expect(parameters)[1] - hidden.expect(alike)[1] < (NOISE + mixture.size / 2) * noise


def _leaning_on_plain_vote(mixture: Mixture, parameters: Floats, doubts: Sequence[float]) -> list[Scores]:
    """Move the fitted log odds towards a vote, as far as each doubt says.

    Doubt 0 is the fit, 1 is halfway to a vote that favours narrow rules, and 2 is a majority vote.
    """
    log_prior = parameters[-1]
    cast = mixture.by_source @ (mixture.frequencies() * (mixture.claims > 0))
    coverage = (cast[mixture.source] + 1) / (mixture.weights.sum() + 1)
    # A rule that fires more often than its class occurs cannot be precise, and one that fires far less usually is.
    narrowness = np.clip((1 + log_prior - np.log(coverage)) / 2, 0.5, 1.5)
    (evidence, bias), plain = mixture.scores(parameters), PLAIN_VOTE * mixture.claims
    stages = np.array(
        [
            np.vstack([evidence, bias]),
            np.vstack([evidence + plain * narrowness, bias + log_prior]) / 2,
            np.vstack([plain, log_prior / PLAIN_VOTE]),
        ]
    )
    blends = (np.tensordot(np.maximum(1 - abs(doubt - np.arange(3)), 0), stages, 1) for doubt in doubts)
    return [Scores(blend[:-1], blend[-1]) for blend in blends]


def _first_unless_refuted(mixes: list[Scores], mixture: Mixture) -> Scores:
    """Return the first scores, unless others explain the known labels clearly better."""
    known = np.flatnonzero(mixture.labels >= 0)
    if not len(known):
        return mixes[0]
    outcomes, truth = mixture.outcomes.tocsr()[known], (np.arange(len(known)), mixture.labels[known])
    losses = np.array([-np.log(mix.posterior(outcomes)[0][truth] + 0.01).sum() for mix in mixes])
    return mixes[losses.argmin() if losses.min() < losses[0] - NOISE else 0]
