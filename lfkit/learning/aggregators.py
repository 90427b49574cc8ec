"""Ways to turn votes into class probabilities, beside the label model."""

import copy
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from lfkit.arrays import Floats, Ints
from lfkit.errors import InputError
from lfkit.rules.votes import Votes

USUAL_CONFIDENCE = 0.8
LEAST_DOUBT = 1e-3


class Aggregator(Protocol):
    """Anything that learns from votes, and gives each item a probability for each class."""

    def fit(self, votes: Votes, labels: Ints | None = None) -> Self:
        """Learn from the votes, and from ``labels`` if given: one for each item, -1 where it is unknown."""

    def predict_proba(self, votes: Votes) -> Floats:
        """Return items by classes."""


class _ByConfidence(BaseEstimator):  # type: ignore[misc]
    def __init__(self, confidences: Sequence[float] | Floats | None = None) -> None:
        self.confidences = confidences

    def fit(self, votes: Votes, labels: Ints | None = None) -> Self:
        """Keep the given confidences, or count how often each rule agrees with the known ``labels``."""
        labels = votes.checked_labels(labels)
        known = labels[:, None] == np.arange(votes.n_classes)
        if self.confidences is None:
            right = sum(votes.for_class(label).T @ known[:, label].astype(float) for label in range(votes.n_classes))
            confidences = (right + 2 * USUAL_CONFIDENCE) / ((votes.matrix > 0).T @ (labels >= 0).astype(float) + 2)
        else:
            confidences = np.asarray(self.confidences, float)
        if confidences.shape != (votes.n_rules,) or ((confidences < 0) | (confidences > 1)).any():
            raise InputError(
                f"give a confidence from 0 to 1 for each of {votes.n_rules} rules; got {confidences.tolist()[:9]}"
            )
        self.confidences_ = np.clip(np.nan_to_num(confidences, nan=1 / votes.n_classes), LEAST_DOUBT, 1 - LEAST_DOUBT)
        self.n_classes_ = votes.n_classes
        return self

    def _check(self, votes: Votes) -> None:
        check_is_fitted(self)
        votes.check_shape(len(self.confidences_), self.n_classes_)


class MostConfidentRule(_ByConfidence):
    """Follow the most confident rule that fires, as far as its confidence goes. Ties share the probability.

    Parameters
    ----------
    confidences
        Each rule's precision. By default it is counted on the known labels, starting from 0.8.

    Examples
    --------
    >>> votes = Votes.of_dense(np.array([[1, 0, 0]]), n_classes=2)
    >>> MostConfidentRule([0.9, 0.8, 0.8]).fit(votes).predict_proba(votes).round(2).tolist()
    [[0.1, 0.9]]
    """

    def predict_proba(self, votes: Votes) -> Floats:
        """Return items by classes. A rule that is no better than chance has no say."""
        self._check(votes)
        best = np.full((votes.n_items, votes.n_classes), 1 / votes.n_classes)
        for rule in np.argsort(self.confidences_):
            items, labels, _ = votes.firing(rule)
            best[items, labels] = max(self.confidences_[rule], 1 / votes.n_classes)
        top = best.max(axis=1, keepdims=True)
        followed = (best == top) / (best == top).sum(axis=1, keepdims=True)
        return np.asarray(followed * top + (1 - followed) * (1 - top) / (votes.n_classes - 1))


class WeightedMajority(_ByConfidence):
    """Add up the votes, each weighing the log odds of its rule's confidence against chance.

    Parameters
    ----------
    confidences
        As for `MostConfidentRule`.

    Examples
    --------
    >>> votes = Votes.of_dense(np.array([[1, 0, 0]]), n_classes=2)
    >>> WeightedMajority([0.9, 0.8, 0.8]).fit(votes).predict_proba(votes).round(2).tolist()
    [[0.64, 0.36]]
    """

    def predict_proba(self, votes: Votes) -> Floats:
        """Return items by classes. A rule that is no better than chance has no say."""
        self._check(votes)
        weights = np.maximum(np.log((votes.n_classes - 1) * self.confidences_ / (1 - self.confidences_)), 0)
        odds = np.column_stack([votes.for_class(label) @ weights for label in range(votes.n_classes)])
        return np.asarray(softmax(odds, axis=1))


class MLP(WeightedMajority):
    """Correct the weighted majority with a small network on the votes, trained on the known labels.

    The network can learn what votes mean together. Without labels, the result is the weighted majority's.

    Parameters
    ----------
    confidences
        Each rule's precision. By default it is counted on the known labels, starting from 0.8.
    random_state
        The seed of the first weights.

    Examples
    --------
    >>> votes = Votes.of_dense(np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]] * 20), n_classes=2)
    >>> MLP().fit(votes, np.array([0, 1, 1, 0] * 20)).predict_proba(votes)[:4].argmax(axis=1).tolist()
    [0, 1, 1, 0]
    """

    def __init__(self, confidences: Sequence[float] | Floats | None = None, *, random_state: int = 0) -> None:
        self.confidences = confidences
        self.random_state = random_state

    def fit(self, votes: Votes, labels: Ints | None = None) -> Self:
        """Learn from the items whose label is known."""
        super().fit(votes, labels)
        labels = votes.checked_labels(labels)
        known = np.flatnonzero(labels >= 0)
        self.layers_: list[Floats] = []
        if len(known):
            from lfkit.learning.vote_network import train

            examples = votes.of_items(known)
            self.layers_ = train(self._inputs(examples), self._log_majority(examples), labels[known], self.random_state)
        return self

    def predict_proba(self, votes: Votes) -> Floats:
        """Return items by classes."""
        odds = self._log_majority(votes)
        if self.layers_:
            first, first_bias, last, last_bias = self.layers_
            odds += np.maximum(self._inputs(votes) @ first + first_bias, 0) @ last + last_bias
        return np.asarray(softmax(odds, axis=1))

    def _log_majority(self, votes: Votes) -> Floats:
        return np.asarray(np.log(super().predict_proba(votes) + 1e-12))

    def _inputs(self, votes: Votes) -> sparse.csr_array:
        by_class = [votes.for_class(label) * self.confidences_ for label in range(votes.n_classes)]
        return sparse.hstack(by_class, format="csr", dtype=np.float32)


class SnorkelAggregator(BaseEstimator):  # type: ignore[misc]
    """Aggregate with one of Snorkel's models, and leave the global random generators as they were.

    Parameters
    ----------
    model
        Snorkel's ``LabelModel`` or ``MajorityLabelVoter``, or a model of the same shape. A copy of it is fitted.
    fit_options
        Keywords for its ``fit``. Snorkel's ``LabelModel`` has seed 0 and no progress bar unless they say otherwise.

    Examples
    --------
    >>> from snorkel.labeling.model import MajorityLabelVoter
    >>> votes = Votes.of_dense(np.array([[1, 0, 0]]), n_classes=2)
    >>> SnorkelAggregator(MajorityLabelVoter()).fit(votes).predict_proba(votes).tolist()
    [[1.0, 0.0]]
    """

    def __init__(self, model: Any, fit_options: dict[str, Any] | None = None) -> None:
        self.model = model
        self.fit_options = fit_options

    def fit(self, votes: Votes, labels: Ints | None = None) -> Self:
        """Fit a copy of the model. Snorkel has no use for ``labels`` but as a class balance, so they are ignored."""
        from snorkel.labeling.model import LabelModel, MajorityClassVoter

        if self.model.cardinality != votes.n_classes:
            raise InputError(f"the model has cardinality={self.model.cardinality}; make it {votes.n_classes}")
        if isinstance(self.model, MajorityClassVoter):
            raise InputError("MajorityClassVoter does not read votes; use MajorityLabelVoter")
        options = self.fit_options or {}
        if isinstance(self.model, LabelModel):
            if votes.n_rules < 3:
                raise InputError(f"Snorkel's LabelModel needs 3 rules and has {votes.n_rules}; use lfkit's")
            options = {"seed": 0, "progress_bar": False} | options
        self.model_, self.shape_ = copy.deepcopy(self.model), (votes.n_rules, votes.n_classes)
        if hasattr(self.model_, "fit"):
            with _random_state_kept():
                self.model_.fit(votes.dense(), **options)
        return self

    def predict_proba(self, votes: Votes) -> Floats:
        """Return items by classes."""
        check_is_fitted(self)
        votes.check_shape(*self.shape_)
        with _random_state_kept():
            return np.asarray(self.model_.predict_proba(votes.dense()))


def as_aggregator(model: Any) -> Aggregator:
    """Wrap a model of Snorkel's shape, which has a ``cardinality``, and return any other as it is."""
    return SnorkelAggregator(model) if hasattr(model, "cardinality") else model


@contextmanager
def _random_state_kept() -> Iterator[None]:
    import torch

    of_python, of_numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
            yield
    finally:
        random.setstate(of_python)
        np.random.set_state(of_numpy)  # noqa: NPY002
