"""Any scikit-learn classifier as a stage, so that items without votes get a class too."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.utils.validation import has_fit_parameter

from lfkit.arrays import Floats, Ints
from lfkit.learning.stage import Constraint, Evidence

_LEAST_SURE = 0.1  # the lead over the next class from which an item is worth learning from


class EndModel:
    """Train a classifier on the features, with the belief as its labels.

    An item with votes gets the mean of the belief and the classifier's probabilities, and any other the classifier's.

    Parameters
    ----------
    model
        A copy of it is fitted. By default, logistic regression.
    random_state
        The seed for a model that has none of its own.

    Examples
    --------
    >>> from lfkit.rules.votes import Votes
    >>> votes = Votes.of_dense(np.array([[0], [1], [-1]]), 2)
    >>> evidence = Evidence(votes, 1, np.array([[0.0], [1.0], [0.9]]), ["size"])
    >>> belief = np.array([[0.9, 0.1], [0.1, 0.9], [0.5, 0.5]])
    >>> model = EndModel().fit(evidence, belief, np.full(3, -1), lambda belief: belief)
    >>> model.predict_proba(evidence, belief).argmax(axis=1).tolist()
    [0, 1, 1]
    """

    def __init__(self, model: Any = None, *, random_state: int = 0) -> None:
        self.model = model
        self.random_state = random_state

    def fit(self, evidence: Evidence, belief: Floats, labels: Ints, constrain: Constraint) -> Self:
        """Learn from the items that have votes or labels. With fewer than two classes there, the belief stands."""
        belief, known = constrain(belief), labels >= 0
        targets = np.where(known, labels, belief.argmax(axis=1))
        lead = np.where(known, 1, np.diff(np.sort(belief, axis=1)[:, -2:], axis=1)[:, 0])
        taught = known | evidence.votes.covered()
        # Where no rule speaks for a class, silence is its only evidence.
        taught |= ~np.isin(targets, targets[taught])
        rows = np.flatnonzero(taught & (lead >= _LEAST_SURE))
        self.model_ = None
        if len(np.unique(targets[rows])) > 1:
            model = self._new_model()
            weights = {"sample_weight": lead[rows]} if has_fit_parameter(model, "sample_weight") else {}
            self.model_ = model.fit(evidence.features[rows], targets[rows], **weights)
        return self

    def predict_proba(self, evidence: Evidence, belief: Floats) -> Floats:
        """Return items by classes."""
        if self.model_ is None:
            return belief
        predicted = np.zeros(belief.shape)
        if hasattr(self.model_, "predict_proba"):
            predicted[:, self.model_.classes_] = self.model_.predict_proba(evidence.features)
        else:
            predicted[np.arange(len(belief)), self.model_.predict(evidence.features)] = 1
        return np.where(evidence.votes.covered()[:, None], (belief + predicted) / 2, predicted)

    def _new_model(self) -> Any:
        if self.model is None:
            imputer = SimpleImputer(keep_empty_features=True)
            return make_pipeline(imputer, MaxAbsScaler(), LogisticRegression(max_iter=500))
        model = clone(self.model)
        unseeded = [key for key, value in model.get_params().items() if key.endswith("random_state") and value is None]
        return model.set_params(**dict.fromkeys(unseeded, self.random_state))
