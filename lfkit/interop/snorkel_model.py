"""lfkit's label model with the signature of Snorkel's."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from sklearn.exceptions import NotFittedError

from lfkit.arrays import Floats, Ints
from lfkit.errors import InputError, LfkitWarning
from lfkit.learning import label_model
from lfkit.learning.label_model.mixture import Scores
from lfkit.learning.label_model.sources import Sources
from lfkit.rules.labels import ABSTAIN
from lfkit.rules.votes import Votes, columns_of

TIE = 1e-5
TIE_POLICIES = ("abstain", "random", "true-random")
OPTIMISER_OPTIONS = {
    *("n_epochs", "lr", "l2", "optimizer", "optimizer_config", "lr_scheduler", "lr_scheduler_config"),
    *("prec_init", "seed", "log_freq", "mu_eps"),
}


class LabelModel:
    """Combine a label matrix into probabilities, in place of ``snorkel.labeling.model.LabelModel``.

    Parameters
    ----------
    cardinality
        The number of classes.
    verbose, device
        Accepted for Snorkel's sake, and without effect.

    Examples
    --------
    >>> L = np.array([[1, 1, -1], [1, -1, 1], [0, 0, 0], [-1, 0, 0]])
    >>> model = LabelModel(cardinality=2)
    >>> model.fit(L)
    >>> model.predict(L).tolist()
    [1, 1, 0, 0]
    """

    def __init__(self, cardinality: int = 2, *, verbose: bool = True, device: str = "cpu") -> None:
        self.cardinality = cardinality
        self._fitted: label_model.LabelModel | None = None
        self._last_read: tuple[Ints, Votes] | None = None

    def fit(
        self,
        L_train: Ints,
        Y_dev: Ints | None = None,
        class_balance: Sequence[float] | Floats | None = None,
        progress_bar: bool = True,
        **kwargs: Any,
    ) -> None:
        """Learn from the label matrix.

        The class balance is ``class_balance``, else that of ``Y_dev``, else estimated. Snorkel's options for its
        optimiser are accepted, and have no effect.
        """
        if unknown := sorted(kwargs.keys() - OPTIMISER_OPTIONS):
            raise InputError(f"fit has no option {unknown[0]!r}; it takes {', '.join(sorted(OPTIMISER_OPTIONS))}")
        if class_balance is None and Y_dev is not None:
            classes, class_balance = np.unique(np.asarray(Y_dev), return_counts=True)  # type: ignore[assignment]
            if classes.tolist() != list(range(self.cardinality)):
                raise InputError(
                    f"Y_dev must hold each class from 0 to {self.cardinality - 1}; it has {classes.tolist()}"
                )
        votes = self._votes(L_train)
        self._fitted = label_model.LabelModel(class_balance=class_balance).fit(votes)
        self._training: Votes | Floats = votes
        self._given_balance = np.ones(self.cardinality) if class_balance is None else self._fitted.prior_
        if silent := np.flatnonzero(np.isnan(self._fitted.precision_)).tolist():
            warnings.warn(f"the labeling functions in columns {silent} never vote", LfkitWarning, stacklevel=2)
        if votes.n_rules < 3:
            message = "accuracies cannot be learned from fewer than 3 labeling functions; the result is near their vote"
            warnings.warn(message, LfkitWarning, stacklevel=2)

    @property
    def p(self) -> Floats:
        """The class balance, as given or estimated."""
        return self._model().prior_

    def predict_proba(self, L: Ints) -> Floats:
        """Return rows by classes."""
        return self._model().predict_proba(self._votes(L))

    def predict(
        self, L: Ints, return_probs: bool | None = False, tie_break_policy: str = "abstain"
    ) -> Ints | tuple[Ints, Floats]:
        """Return each row's likeliest class. A tie gives -1, or a pick by row position, or a truly random pick.

        As in Snorkel, a row with no vote is a tie of all classes, unless `fit` was given a class balance.
        """
        if tie_break_policy not in TIE_POLICIES:
            raise InputError(f"tie_break_policy must be one of {', '.join(TIE_POLICIES)}; got {tie_break_policy!r}")
        votes = self._votes(L)
        probabilities = self._model().predict_proba(votes)
        best = probabilities > probabilities.max(axis=1, keepdims=True) - TIE
        best[~votes.covered()] = self._given_balance > self._given_balance.max() - TIE
        if tie_break_policy == "abstain":
            labels = np.where(best.sum(axis=1) > 1, ABSTAIN, best.argmax(axis=1))
        else:
            rng = np.random.default_rng(0 if tie_break_policy == "random" else None)
            labels = (best * (1 + rng.random(best.shape))).argmax(axis=1)
        return (labels, probabilities) if return_probs else labels

    def score(
        self, L: Ints, Y: Ints, metrics: Sequence[str] | None = ("accuracy",), tie_break_policy: str = "abstain"
    ) -> dict[str, float]:
        """Return Snorkel's metrics. As there, the rows predicted as -1 are left out."""
        from snorkel.analysis import Scorer

        return dict(Scorer(metrics=list(metrics or ())).score(np.asarray(Y), *self.predict(L, True, tie_break_policy)))

    def get_weights(self) -> Floats:
        """Return each function's estimated accuracy, or NaN if it never votes."""
        return self._model().precision_.copy()

    def get_conditional_probs(self) -> Floats:
        """Return the probability of each vote given each class, by function, vote (abstain first) and class."""
        model = self._model()
        if isinstance(votes := self._training, Votes):
            posterior = model.predict_proba(votes)
            members = posterior / np.maximum(posterior.sum(axis=0), 1e-300)
            cast = np.stack([votes.for_class(label).T @ members for label in range(votes.n_classes)], axis=1)
            return np.concatenate([np.maximum(1 - cast.sum(axis=1, keepdims=True), 0), cast], axis=1)
        return votes.copy()

    def save(self, destination: str | Path) -> None:
        """Write the fitted model as plain arrays."""
        model, conditional = self._model(), self.get_conditional_probs()
        parts = (*vars(model.sources_).values(), *model.scores_, model.rules_, model.prior_, model.precision_)
        with Path(destination).open("wb") as file:
            np.savez(file, *parts, conditional, model.originals_, model.unheard_, self._given_balance)

    def load(self, source: str | Path) -> None:
        """Become the model that `save` wrote."""
        model = label_model.LabelModel()
        try:
            with np.load(source) as arrays:
                of_rule, counts, evidence, bias, model.rules_, model.prior_, model.precision_, conditional, *rest = (
                    arrays.values()
                )
            shape = len(model.precision_), len(bias)
            of_version_0_2 = np.arange(shape[0]), np.zeros(shape, bool), np.ones(shape[1])
            model.originals_, model.unheard_, balance = rest or of_version_0_2
        except (ValueError, TypeError, EOFError, BadZipFile) as error:
            raise InputError(f"{source} was not saved by lfkit's LabelModel; fit the model again") from error
        model.sources_, model.scores_ = Sources(of_rule, counts), Scores(evidence, bias)
        self._fitted, self._training, self._given_balance, self.cardinality = model, conditional, balance, len(bias)

    def _model(self) -> label_model.LabelModel:
        if self._fitted is None:
            raise NotFittedError("this LabelModel is not fitted; call fit or load first")
        return self._fitted

    def _votes(self, matrix: Ints) -> Votes:
        """Read a label matrix. It is usually the one that was just fitted, and comparing is faster than reading."""
        columns, last = columns_of(np.asarray(matrix), self.cardinality), self._last_read
        if last is None or last[1].n_classes != self.cardinality or not np.array_equal(columns, last[0]):
            self._last_read = last = columns, Votes.of_columns(columns, self.cardinality)
        return last[1]
