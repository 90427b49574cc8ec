"""The networks that play generator and discriminator. Each gives an item's log-odds of each class against class 0."""

from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from lfkit.arrays import Floats, Ints
from lfkit.errors import InputError

_HIDDEN = 16
_LSTM_UNITS = 32
_WORD_BUCKETS = 512


class Batch(NamedTuple):
    """Scaled features, dense or sparse, and for the LSTM the two records' token ids, with 0 for padding."""

    features: Any
    tokens: tuple[Ints, ...]

    def rows(self, rows: Ints | slice) -> "Batch":
        return Batch(self.features[rows], tuple(side[rows] for side in self.tokens))


class FeatureScorer(nn.Module):
    """One hidden layer over the features."""

    batch_size = 512

    def __init__(self, n_features: int, n_classes: int) -> None:
        super().__init__()
        self.input = nn.Parameter(torch.empty(n_features, _HIDDEN))
        self.bias = nn.Parameter(torch.empty(_HIDDEN))
        self.output = nn.Linear(_HIDDEN, n_classes)

    def forward(self, batch: Batch) -> Tensor:
        logits: Tensor = self.output(self._hidden(batch).tanh())
        return logits - logits[:, :1]

    def reading_loss(self, positives: Batch) -> Tensor:
        """Return any loss that the scorer has of its own on positive items."""
        return self.bias.new_zeros(())

    def tensor(self, array: Floats | Ints) -> Tensor:
        """Copy an array to the scorer's device."""
        dtype = torch.float32 if array.dtype.kind == "f" else torch.int64
        return torch.tensor(array, dtype=dtype, device=self.bias.device)

    def arrays(self) -> dict[str, Floats]:
        """Return a copy of the weights."""
        return {name: weight.numpy(force=True).copy() for name, weight in self.state_dict().items()}

    def _hidden(self, batch: Batch) -> Tensor:
        if not sparse.issparse(batch.features):
            return self.tensor(batch.features) @ self.input + self.bias
        columns, starts, values = map(
            self.tensor, (batch.features.indices, batch.features.indptr[:-1], batch.features.data)
        )
        return (
            nn.functional.embedding_bag(columns, self.input, starts, mode="sum", per_sample_weights=values) + self.bias
        )


class LSTMScorer(FeatureScorer):
    """An encoder-decoder with attention, whose score for translating one record into the other joins the features.

    The plain model must learn every word before it can tell that a word recurs. A copy gate lets the decoder
    take a word straight from the other record, by the attention's weights.
    """

    batch_size = 64

    def __init__(self, n_features: int, n_classes: int) -> None:
        super().__init__(n_features, n_classes)
        self.embedding = nn.Embedding(_WORD_BUCKETS, _LSTM_UNITS)
        self.encoder = nn.LSTM(_LSTM_UNITS, _LSTM_UNITS, batch_first=True)
        self.decoder = nn.LSTM(_LSTM_UNITS, _LSTM_UNITS, batch_first=True)
        self.next_word = nn.Linear(2 * _LSTM_UNITS, _WORD_BUCKETS)
        self.gate = nn.Linear(2 * _LSTM_UNITS, 1)
        self.translation = nn.Linear(2, _HIDDEN, bias=False)

    def reading_loss(self, positives: Batch) -> Tensor:
        return -self._translate(positives)[:, 0].mean()

    def _hidden(self, batch: Batch) -> Tensor:
        hidden: Tensor = super()._hidden(batch) + self.translation(self._translate(batch))
        return hidden

    def _translate(self, batch: Batch) -> Tensor:
        """Return two means over the second record's words: the log-probability, and the chance of a copy."""
        source, target = map(self.tensor, batch.tokens)
        encoded, _ = self.encoder(self.embedding(source % _WORD_BUCKETS))
        # The state after the last real word, so that padding changes nothing.
        last = ((source > 0).sum(dim=1) - 1).clamp(min=0)
        state = encoded[torch.arange(len(last), device=last.device), last][None]
        previous = nn.functional.pad(target[:, :-1], (1, 0))
        decoded, _ = self.decoder(self.embedding(previous % _WORD_BUCKETS), (state, torch.zeros_like(state)))

        present = (source > 0)[:, None, :]
        attention = (decoded @ encoded.mT).masked_fill(~present, -1e9).softmax(dim=2) * present
        context = torch.cat([decoded, attention @ encoded], dim=2)
        gate = self.gate(context).sigmoid()[:, :, 0]
        written = self.next_word(context).softmax(dim=2).gather(2, target[:, :, None] % _WORD_BUCKETS)[:, :, 0]
        copied = gate * (attention * (target[:, :, None] == source[:, None, :])).sum(dim=2)
        probability = copied + (1 - gate) * written + 1e-9

        # 0 is as likely as a blind guess, and 1 is certain.
        per_word = torch.stack([1 + probability.log() / np.log(_WORD_BUCKETS), copied / probability], dim=2)
        words = (target > 0)[:, :, None]
        return (per_word * words).sum(dim=1) / words.sum(dim=1).clamp(min=1)


SCORERS = {"features": FeatureScorer, "lstm": LSTMScorer}


def random_weights(kind: str, n_features: int, n_classes: int, rng: np.random.Generator) -> dict[str, Floats]:
    """Return starting weights for a scorer."""
    shapes = {name: weight.shape for name, weight in _outline(kind, n_features, n_classes).state_dict().items()}
    spread = {"embedding.weight": 1.0, "input": 0.05}
    return {name: rng.normal(0, spread.get(name, 0.15), shape).astype(np.float32) for name, shape in shapes.items()}


def load_scorer(kind: str, weights: dict[str, Floats], device: str) -> FeatureScorer:
    """Return a scorer with a copy of ``weights``."""
    scorer = _outline(kind, len(weights["input"]), len(weights["output.bias"]))
    scorer.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()}, assign=True)
    try:
        return scorer.to(device)
    except (RuntimeError, AssertionError) as error:  # a build without CUDA asserts
        raise InputError(f"torch cannot use the device {device!r} here; try 'cpu', or 'cuda' with a GPU") from error


def _outline(kind: str, n_features: int, n_classes: int) -> FeatureScorer:
    # On the meta device, layers draw nothing from torch's global random state.
    with torch.device("meta"):
        return SCORERS[kind](n_features, n_classes)
