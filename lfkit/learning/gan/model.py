"""Infer every item's class from a few labels and the current guesses, by a generative adversarial network."""

from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from scipy import optimize, sparse, special

from lfkit.arrays import Floats, Ints
from lfkit.errors import InputError
from lfkit.learning.sampling import balanced_sample
from lfkit.learning.scaling import centres_and_spreads

if TYPE_CHECKING:
    from lfkit.learning.gan.networks import Batch

Tokens = tuple[Ints, Ints]

_SAMPLE = 20_000
_MAX_SPARSE_FEATURES = 5000
_MAX_TOKENS = 20
_MAX_CALIBRATION_LABELS = 2000
# The share of answers that calibration takes for guesses. Too high costs little; too low flattens every probability.
_GUESSES = 0.2


class GAN:
    """Fan and Li's rule evaluator: a generator draws items of a class, and a discriminator tells them from real ones.

    Class 0 is the negative class. Each other class has its own softmax over items. The generator is
    pretrained on the labels and pseudo-labels, and keeps that loss during the game, without which it gets
    worse. Its output is then calibrated on the labels. Training uses a sample, so its time is bounded.

    Parameters
    ----------
    scorer
        "features" is a small network. "lstm" adds an encoder-decoder over the two records' first 20 tokens.
    adversarial_weight
        The weight of the policy gradient, times each class's rate. 0 trains the network without the adversary.
    device
        Where torch works, such as "cuda".
    random_state
        The seed.

    Examples
    --------
    >>> features = np.array([[0.1], [0.2], [0.8], [0.9]])
    >>> gan = GAN().fit(features, pseudo=np.eye(2)[[0, 0, 1, 1]])
    >>> gan.predict_proba(np.array([[0.0], [1.0]])).argmax(axis=1).tolist()
    [0, 1]
    """

    def __init__(
        self,
        *,
        scorer: Literal["features", "lstm"] = "features",
        adversarial_weight: float = 0.1,
        device: str = "cpu",
        random_state: int = 0,
    ) -> None:
        self.scorer = scorer
        self.adversarial_weight = adversarial_weight
        self.device = device
        self.random_state = random_state

    def fit(self, features: Any, pseudo: Floats, labels: Ints | None = None, tokens: Tokens | None = None) -> Self:
        """Train on ``features``, which are dense with NaN for missing, or sparse.

        ``pseudo`` is items by classes, ``labels`` has -1 for unknown, and ``tokens`` holds the left and the
        right records' token ids, one row for each item, padded on the right with 0.
        """
        import torch

        from lfkit.learning.gan.networks import load_scorer, random_weights
        from lfkit.learning.gan.training import Trainer

        labels = np.full(len(pseudo), -1) if labels is None else np.asarray(labels)
        self._check(features.shape[0], pseudo, labels)
        rng = np.random.default_rng(self.random_state)
        sampled, counts = balanced_sample(pseudo, _SAMPLE, rng)
        rows = np.union1d(sampled, rng.permutation(np.flatnonzero(labels >= 0))[:_SAMPLE])
        weights = np.ones(len(rows))
        weights[np.searchsorted(rows, sampled)] = counts
        labelled = np.flatnonzero(labels[rows] >= 0)
        targets = np.array(pseudo[rows], float)
        targets[labelled], weights[labelled] = np.eye(pseudo.shape[1])[labels[rows[labelled]]], 1

        features = _by_row(features)
        self._learn_scaling(features[rows])
        trainer = Trainer(self._batch(features, tokens, rows), targets, weights, labelled, rng)
        start = random_weights(self.scorer, trainer.inputs.features.shape[1], pseudo.shape[1], rng)
        # Starting at the classes' rates, the few steps of training go into telling the classes apart.
        start["output.bias"] = np.log(np.average(targets, axis=0, weights=weights) + 1e-6).astype(np.float32)
        with torch.inference_mode(False):  # also turns gradients on, for a caller inside torch.no_grad()
            generator = load_scorer(self.scorer, start, self.device)
            trainer.pretrain(generator)
            trainer.play(generator, load_scorer(self.scorer, generator.arrays(), self.device), self.adversarial_weight)
        self.weights_ = generator.arrays()
        known = rng.permutation(rows[labelled])[:_MAX_CALIBRATION_LABELS]
        self.calibration_ = _calibrate(self._logits(features, tokens, known), labels[known])
        return self

    def predict_proba(self, features: Any, tokens: Tokens | None = None) -> Floats:
        """Return items by classes."""
        if features.shape[1] != self.n_features_in_:
            raise InputError(f"the GAN was fitted on {self.n_features_in_} features; got {features.shape[1]}")
        return _calibrated(self._logits(_by_row(features), tokens, np.arange(features.shape[0])), self.calibration_)

    def _check(self, n_items: int, pseudo: Floats, labels: Ints) -> None:
        if self.scorer not in ("features", "lstm"):
            raise InputError(f"the scorer must be 'features' or 'lstm'; got {self.scorer!r}")
        if not n_items == len(pseudo) == len(labels) > 0:
            sizes = f"{n_items}, {len(pseudo)} and {len(labels)}"
            raise InputError(f"features, pseudo and labels need a row for each of one or more items; got {sizes}")
        if labels.max() >= pseudo.shape[1]:
            raise InputError(f"labels run from 0 to {pseudo.shape[1] - 1}, or are -1 if unknown; got {labels.max()}")

    def _learn_scaling(self, sample: Any) -> None:
        self.n_features_in_ = sample.shape[1]
        if sparse.issparse(sample):
            used, counts = np.unique(sample.indices, return_counts=True)
            self.columns_ = np.sort(used[np.argsort(-counts, kind="stable")[:_MAX_SPARSE_FEATURES]])
            self.centre_: Floats = np.zeros(len(self.columns_))
            spread = abs(sample[:, self.columns_]).max(axis=0).toarray().ravel()
        else:
            self.centre_, spread, missing = centres_and_spreads(sample)
            # These columns get a second input that says whether the value is missing.
            self.columns_ = np.flatnonzero(missing.any(axis=0))
        self.scale_ = np.where(spread > 1e-9, spread, 1)

    def _batch(self, features: Any, tokens: Tokens | None, rows: Ints) -> "Batch":
        from lfkit.learning.gan.networks import Batch

        if sparse.issparse(own := features[rows]):
            scaled = sparse.csr_array(own[:, self.columns_] * (1 / self.scale_))
        else:
            standard = (own - self.centre_) / self.scale_
            scaled = np.hstack([np.nan_to_num(standard.clip(-5, 5)), np.isnan(standard[:, self.columns_])])
        if self.scorer != "lstm":
            return Batch(scaled.astype(np.float32), ())
        if tokens is None:
            raise InputError("the 'lstm' scorer reads the records' words; pass tokens, or use scorer='features'")
        # An LSTM needs at least one step, even where no record has a word.
        sides = (
            side[rows, :_MAX_TOKENS].clip(min=0) if side.size else np.zeros((len(rows), 1), int) for side in tokens
        )
        return Batch(scaled.astype(np.float32), tuple(sides))

    def _logits(self, features: Any, tokens: Tokens | None, rows: Ints) -> Floats:
        import torch

        from lfkit.learning.gan.networks import load_scorer

        generator = load_scorer(self.scorer, self.weights_, self.device)
        logits, size = np.zeros((len(rows), len(self.weights_["output.bias"]))), 8 * generator.batch_size
        with torch.no_grad():
            for start in range(0, len(rows), size):
                batch = self._batch(features, tokens, rows[start : start + size])
                logits[start : start + size] = generator(batch).numpy(force=True)
        return logits


def _by_row(features: Any) -> Any:
    if sparse.issparse(features):
        return sparse.csr_array(features)
    # A task's own matrix is no array, and builds sparse rows as they are asked for.
    return np.asarray(features) if hasattr(features, "__array__") else features


def _calibrated(logits: Floats, calibration: Floats) -> Floats:
    probabilities: Floats = special.softmax(np.exp(calibration[0]) * logits + calibration[1:], axis=1)
    return probabilities


def _calibrate(logits: Floats, answers: Ints) -> Floats:
    """Return Platt's log-slope and an offset for each class, held towards no change, as answers are few and noisy."""

    def loss(calibration: Floats) -> float:
        right = _calibrated(logits, calibration)[np.arange(len(answers)), answers]
        likelihood = (1 - _GUESSES) * right + _GUESSES / logits.shape[1]
        return float(-np.log(likelihood).sum() + 2 * calibration @ calibration)

    # Answers near the boundary can't show that the far items are surer still, so the slope may only flatten.
    bounds = [(None, 0)] + [(None, None)] * logits.shape[1]
    return np.asarray(optimize.minimize(loss, np.zeros(len(bounds)), bounds=bounds).x)
