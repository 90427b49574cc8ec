"""The sparse matrix of votes, where all stages meet."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from lfkit.arrays import Floats, Ints
from lfkit.rules.labels import ABSTAIN


class Firing(NamedTuple):
    """One rule's votes: the items in rising order, and a label and a strength for each."""

    items: Ints
    labels: Ints
    strengths: Floats

    @classmethod
    def of_column(cls, votes: Ints) -> "Firing":
        """Read one vote per item, where any negative number abstains."""
        items = np.flatnonzero(votes >= 0)
        return cls(items, votes[items], np.ones(len(items), np.float32))


@dataclass(frozen=True)
class Votes:
    """Items by rules. An abstention is not stored, so ``matrix`` holds each label plus one.

    ``strengths`` has one entry for each entry of ``matrix.data``.
    """

    matrix: sparse.csc_array
    strengths: Floats
    n_classes: int

    @classmethod
    def of_firings(cls, firings: Sequence[Firing], n_items: int, n_classes: int) -> "Votes":
        nothing = Firing(np.empty(0, np.int32), np.empty(0, np.int16), np.empty(0, np.float32))
        items, labels, strengths = (
            np.concatenate(parts, dtype=parts[0].dtype) for parts in zip(nothing, *firings, strict=True)
        )
        starts = np.cumsum([0, *(len(firing.items) for firing in firings)])
        starts = starts.astype(sparse.get_index_dtype(maxval=starts[-1]))
        return cls(sparse.csc_array((labels + 1, items, starts), shape=(n_items, len(firings))), strengths, n_classes)

    @classmethod
    def of_dense(cls, votes: Ints, n_classes: int) -> "Votes":
        """Read a label matrix in Snorkel's form."""
        return cls.of_firings([Firing.of_column(column) for column in votes.T], len(votes), n_classes)

    @property
    def n_items(self) -> int:
        return int(self.matrix.shape[0])

    @property
    def n_rules(self) -> int:
        return int(self.matrix.shape[1])

    def firing(self, rule: int) -> Firing:
        span = slice(*self.matrix.indptr[rule : rule + 2])
        return Firing(self.matrix.indices[span], self.matrix.data[span] - 1, self.strengths[span])

    def of_rules(self, rules: Sequence[int] | Ints) -> "Votes":
        return Votes.of_firings([self.firing(rule) for rule in rules], self.n_items, self.n_classes)

    def for_class(self, label: int) -> sparse.csc_array:
        """Return items by rules, true where the rule votes ``label``."""
        return self.matrix == label + 1

    def precision(self, probabilities: Floats) -> Floats:
        """Return the mean probability of each rule's votes, or NaN for a rule that never fires."""
        firings = map(self.firing, range(self.n_rules))
        return np.array([probabilities[on, labels].mean() if len(on) else np.nan for on, labels, _ in firings])

    def dense(self) -> Ints:
        """Return the label matrix in Snorkel's form."""
        return np.asarray(self.matrix.toarray(), dtype=np.int64) + ABSTAIN
