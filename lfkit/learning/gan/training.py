"""Train a scorer as IRGAN's generator, anchored to the labels and pseudo-labels so that the game can't carry it off."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from lfkit.arrays import Floats, Ints
from lfkit.learning.gan.networks import Batch, FeatureScorer

_PRETRAINING_STEPS = 200
_ROUNDS = 100
_DRAWS = 64
_PSEUDO_WEIGHT = 0.5
# Fewer labels than this get less than their full weight, or one answer would outweigh all pseudo-labels.
_ENOUGH_LABELS = 100


@dataclass(frozen=True)
class Trainer:
    """A sample of items, each standing for ``weights`` items. In the ``labelled`` rows, ``targets`` are answers."""

    inputs: Batch
    targets: Floats
    weights: Floats
    labelled: Ints
    rng: np.random.Generator

    def pretrain(self, generator: FeatureScorer) -> None:
        optimiser = _AdamW(generator, rate=0.01, decay=0.05)
        for _ in range(_PRETRAINING_STEPS):
            optimiser.step(self._anchor(generator)[0])

    def play(self, generator: FeatureScorer, discriminator: FeatureScorer, adversarial_weight: float) -> None:
        """Let each positive class's softmax over items learn to draw items that pass for real ones of that class."""
        generator_optimiser = _AdamW(generator, rate=0.001)
        discriminator_optimiser = _AdamW(discriminator, rate=0.003)
        real = self.weights[:, None] * self.targets * (self.targets > 0.5)
        classes = 1 + np.flatnonzero(real[:, 1:].any(axis=0))
        # The anchor holds a class in proportion to its rate. A stronger pull would empty a rare class.
        rates = real[:, classes].sum(axis=0) / self.weights.sum()
        # The adversary has its own stream, so that the control sees the same batches.
        rng = self.rng.spawn(1)[0]
        for _ in range(_ROUNDS):
            loss, rows, log_probabilities = self._anchor(generator)
            if adversarial_weight and len(classes):
                columns, counts = generator.tensor(classes), generator.tensor(self.weights[rows, None])
                policy = (log_probabilities[:, columns] + counts.log()).softmax(dim=0)
                turns = rng.integers(len(classes), size=_DRAWS)
                drawn = _draw(real[:, classes], turns, rng)
                logits = discriminator(self.inputs.rows(np.concatenate([drawn, rows])))[:, columns]
                on_real = logits[:_DRAWS].gather(1, generator.tensor(turns[:, None]))
                on_generated = logits[_DRAWS:]
                # The items are finite, so both players take exact expectations over the generator's softmax.
                fooled = (policy.detach() * nn.functional.softplus(on_generated)).sum(dim=0)
                discriminator_optimiser.step(nn.functional.softplus(-on_real).mean() + fooled.mean())
                reward = 2 * on_generated.detach().sigmoid() - 1
                loss = loss - adversarial_weight * (policy * reward * generator.tensor(rates)).sum()
            generator_optimiser.step(loss)

    @cached_property
    def _weight_of_labels(self) -> float:
        """The labels together weigh as much as the rarer classes do, or the network would learn them by heart."""
        rare = 1 - np.average(self.targets, axis=0, weights=self.weights).max()
        return float(rare * min(len(self.labelled) / _ENOUGH_LABELS, 1))

    def _anchor(self, generator: FeatureScorer) -> tuple[Tensor, Ints, Tensor]:
        """Return the supervised loss on a random batch, the batch's rows, and their log-probabilities."""
        rows = self.rng.integers(len(self.targets), size=generator.batch_size)
        known = self.rng.choice(self.labelled, min(len(self.labelled), generator.batch_size), replace=False)
        both = np.concatenate([rows, known])
        label_weight = self._weight_of_labels / max(len(known), 1)
        pseudo_weights = _PSEUDO_WEIGHT * self.weights[rows] / self.weights[rows].sum()
        weights = np.concatenate([pseudo_weights, np.full(len(known), label_weight)])
        log_probabilities = generator(self.inputs.rows(both)).log_softmax(dim=1)
        loss = -(generator.tensor(weights[:, None] * self.targets[both]) * log_probabilities).sum()
        if len(positives := rows[self.targets[rows, 0] < 0.5]):
            loss = loss + generator.reading_loss(self.inputs.rows(positives))
        return loss, rows, log_probabilities[: len(rows)]


def _draw(masses: Floats, columns: Ints, rng: np.random.Generator) -> Ints:
    """Return one row for each of ``columns``, drawn in proportion to that column's masses."""
    rows = np.zeros(len(columns), int)
    for column in np.unique(columns):
        chances = masses[:, column] / masses[:, column].sum()
        rows[columns == column] = rng.choice(len(masses), (columns == column).sum(), p=chances)
    return rows


class _AdamW:
    """torch's AdamW in its functional form. The class imports torch's compiler, which takes longer than training."""

    def __init__(self, scorer: FeatureScorer, rate: float, decay: float = 0.0) -> None:
        self.rate, self.decay = rate, decay
        self.weights: list[Tensor] = list(scorer.parameters())
        self.means, self.squares = ([torch.zeros_like(weight) for weight in self.weights] for _ in range(2))
        self.steps = [torch.zeros(()) for _ in self.weights]

    def step(self, loss: Tensor) -> None:
        gradients = list(torch.autograd.grad(loss, self.weights))
        with torch.no_grad():
            adamw(
                self.weights, gradients, self.means, self.squares, [], self.steps,
                lr=self.rate, weight_decay=self.decay, beta1=0.9, beta2=0.999, eps=1e-8, amsgrad=False, maximize=False,
            )  # fmt: skip
