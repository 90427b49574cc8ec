"""The end model for relations, which may have only a handful of examples."""

from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from lfkit.arrays import Floats, Ints
from lfkit.learning.end_model import EndModel
from lfkit.learning.stage import Constraint, Evidence

_ENOUGH_EXAMPLES = 50
# In log odds against none: a relation's in a sentence without votes, and the rise for each deviation of resemblance.
_USUAL, _RESEMBLANCE = -2.5, 0.4


class SentenceModel:
    """Train a classifier if there are enough examples, and lean a little towards the sentences like them.

    A classifier trained on seeds or rules is sure that no other wording holds a relation, and none would be asked
    about. So a sentence without votes stays in doubt, until labels have shown what those without a relation look like.
    """

    def fit(self, evidence: Evidence, belief: Floats, labels: Ints, constrain: Constraint) -> Self:
        """Learn from the sentences that have votes or labels."""
        features, guesses = evidence.features, np.where(evidence.votes.covered(), belief.argmax(axis=1), 0)
        examples = np.where(labels >= 0, labels, guesses)[:, None] == np.arange(1, belief.shape[1])
        self.classifier_ = None
        if examples.sum() >= _ENOUGH_EXAMPLES and features.shape[1]:
            # Rules for relations alone can't tell the label model that most other sentences hold none.
            belief = np.where(evidence.votes.covered()[:, None], belief, np.eye(belief.shape[1])[0])
            self.classifier_ = EndModel(LogisticRegression(max_iter=300)).fit(evidence, belief, labels, constrain)
            ruled_out = evidence.votes.of_rules(range(evidence.n_written)).for_class(0).sum(axis=1) > 0
            self.doubt_ = max(1 - ((labels == 0) & ~ruled_out).sum() / _ENOUGH_EXAMPLES, 0.0)
        shared = (features != 0).T @ examples.astype(float) > 1
        excess = features.T @ (examples / np.maximum(examples.sum(axis=0), 1) - 1 / len(examples))
        scores = features @ (excess * shared)
        scale = _RESEMBLANCE / np.maximum(scores.std(axis=0), 1e-9)
        self.weights_, self.intercept_ = excess * shared * scale, _USUAL - scores.mean(axis=0) * scale
        return self

    def predict_proba(self, evidence: Evidence, belief: Floats) -> Floats:
        """Return sentences by classes."""
        silent = softmax(np.pad(evidence.features @ self.weights_ + self.intercept_, ((0, 0), (1, 0))), axis=1)
        if self.classifier_ is not None:
            belief = self.classifier_.predict_proba(evidence, belief)
            # The doubt takes only from none, so what the classifier finds stands.
            silent = belief + self.doubt_ * belief[:, :1] * (silent - np.eye(belief.shape[1])[0])
        return np.where(evidence.votes.covered()[:, None], belief, silent)
