"""Estimate each item's class from the votes alone."""

from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import softmax

from lfkit.arrays import Floats, Ints
from lfkit.rules.votes import Votes


class LabelModel:
    """Naive Bayes over the votes, fitted by EM that stays half tied to the majority."""

    def __init__(self, *, class_balance: Floats | None = None) -> None:
        self.class_balance = class_balance

    def fit(self, votes: Votes, labels: Ints | None = None) -> Self:
        cast = _cast(votes)
        tally = np.column_stack([votes.for_class(label).sum(axis=1) for label in range(votes.n_classes)])
        posterior = anchor = softmax(tally, axis=1)
        for _ in range(20):
            mixed = (posterior + anchor) / 2
            if labels is not None:
                mixed[labels >= 0] = np.eye(votes.n_classes)[labels[labels >= 0]]
            mass = mixed.sum(axis=0) + 1
            self.prior_ = mass / mass.sum() if self.class_balance is None else np.asarray(self.class_balance)
            rate = (cast.T @ mixed + 0.5) / mass
            self.weights_, self.bias_ = np.log(rate / (1 - rate)), np.log(self.prior_) + np.log1p(-rate).sum(axis=0)
            posterior = softmax(cast @ self.weights_ + self.bias_, axis=1)
        self.precision_ = votes.precision(posterior)
        return self

    def predict_proba(self, votes: Votes) -> Floats:
        return np.asarray(softmax(_cast(votes) @ self.weights_ + self.bias_, axis=1))


def _cast(votes: Votes) -> sparse.csc_array:
    return sparse.hstack([votes.for_class(label) for label in range(votes.n_classes)]).astype(float)
