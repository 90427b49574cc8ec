"""Train the network of the MLP aggregator. It is applied with NumPy, so only training loads torch."""

import numpy as np
import torch
from scipy import sparse
from torch.nn import functional

from lfkit.arrays import Floats, Ints

HIDDEN_UNITS = 32
STEPS = 300
BATCH_SIZE = 512


@torch.inference_mode(False)  # also turns gradients on, for a caller inside torch.no_grad()
def train(inputs: sparse.csr_array, base_odds: Floats, labels: Ints, seed: int) -> list[Floats]:
    """Return the weights and biases of two layers whose output, added to ``base_odds``, predicts the labels."""
    rng = np.random.default_rng(seed)
    n_classes = base_odds.shape[1]
    # A last layer of zeros starts the network at the base odds, and the penalty holds it there while labels are few.
    starts = [rng.normal(0, 0.3, (inputs.shape[1], HIDDEN_UNITS)), np.full(HIDDEN_UNITS, 0.1)]
    starts += [np.zeros((HIDDEN_UNITS, n_classes)), np.zeros(n_classes)]
    layers = [torch.tensor(start, dtype=torch.float32, requires_grad=True) for start in starts]
    first, first_bias, last, last_bias = layers
    optimiser = torch.optim.Adam(layers, lr=0.02, weight_decay=1 / len(labels))
    for _ in range(STEPS):
        batch = rng.choice(len(labels), min(BATCH_SIZE, len(labels)), replace=False)
        rows = inputs[batch]
        columns, offsets = (torch.tensor(part, dtype=torch.int64) for part in (rows.indices, rows.indptr[:-1]))
        hidden = functional.embedding_bag(
            columns, first, offsets, mode="sum", per_sample_weights=torch.tensor(rows.data)
        )
        odds = torch.relu(hidden + first_bias) @ last + last_bias + torch.tensor(base_odds[batch], dtype=torch.float32)
        optimiser.zero_grad()
        torch.autograd.backward(functional.cross_entropy(odds, torch.tensor(labels[batch])))
        optimiser.step()
    return [layer.detach().numpy() for layer in layers]
