"""The sparse matrix of votes, where all stages meet."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from lfkit.arrays import Bools, Floats, Ints
from lfkit.errors import InputError
from lfkit.rules.labels import ABSTAIN

ROWS_IN_CACHE = 4096  # transposing a matrix in pieces of this size is several times as fast


class Firing(NamedTuple):
    """One rule's votes: the items in rising order, and a label and a strength for each."""

    items: Ints
    labels: Ints
    strengths: Floats

    @classmethod
    def of_column(cls, votes: Ints) -> "Firing":
        """Read one vote per item, where any negative number abstains."""
        items = np.flatnonzero(votes >= 0)
        return cls(items, votes.take(items), np.broadcast_to(np.float32(1), len(items)))

    @classmethod
    def of_label(cls, items: Ints, label: int) -> "Firing":
        """Vote the label on these items, at full strength."""
        return cls(items, np.full(len(items), label, np.int16), np.ones(len(items), np.float32))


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
        """Read a label matrix in Snorkel's form, where any negative number, or NaN, abstains."""
        return cls.of_columns(columns_of(votes, n_classes), n_classes)

    @classmethod
    def of_columns(cls, columns: Ints, n_classes: int) -> "Votes":
        """Read what `columns_of` returns."""
        starts = np.cumsum([0, *(np.count_nonzero(column >= 0) for column in columns)])
        starts = starts.astype(sparse.get_index_dtype(maxval=starts[-1]))
        items, labels = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.int16)
        for column, start, end in zip(columns, starts, starts[1:], strict=False):
            items[start:end] = voted = np.flatnonzero(column >= 0)
            np.add(column.take(voted), 1, out=labels[start:end])
        matrix = sparse.csc_array((labels, items, starts), shape=columns.shape[::-1])
        return cls(matrix, np.broadcast_to(np.float32(1), len(items)), n_classes)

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

    def distinct(self, rules: Iterable[int]) -> list[int]:
        """Return these rules without those that only repeat another's votes."""
        return list({b"".join(part.tobytes() for part in self.firing(rule)[:2]): rule for rule in rules}.values())

    def of_items(self, items: Ints) -> "Votes":
        entries = np.arange(self.matrix.nnz, dtype=self.matrix.indptr.dtype)
        taken = sparse.csc_array((entries, self.matrix.indices, self.matrix.indptr), self.matrix.shape)[items]
        taken.sort_indices()
        matrix = sparse.csc_array((self.matrix.data[taken.data], taken.indices, taken.indptr), taken.shape)
        return Votes(matrix, self.strengths[taken.data], self.n_classes)

    def for_class(self, label: int) -> sparse.csc_array:
        """Return items by rules, true where the rule votes ``label``."""
        return self.matrix == label + 1

    def covered(self) -> Bools:
        """Return which items have a vote."""
        voted = np.zeros(self.n_items, bool)
        voted[self.matrix.indices] = True
        return voted

    def precision(self, probabilities: Floats, weights: Floats | None = None) -> Floats:
        """Return the mean probability of each rule's votes, or NaN for a rule that never fires."""
        means = np.full(self.n_rules, np.nan)
        for rule in np.flatnonzero(np.diff(self.matrix.indptr)).tolist():
            items, labels, _ = self.firing(rule)
            means[rule] = np.average(probabilities[items, labels], weights=None if weights is None else weights[items])
        return means

    def checked_labels(self, labels: Ints | None) -> Ints:
        """Return one known label for each item, or -1 where there is none."""
        known = np.full(self.n_items, ABSTAIN) if labels is None else np.asarray(labels)
        if known.shape != (self.n_items,):
            raise InputError(f"there are {self.n_items} items but {known.size} labels; give -1 for an unknown one")
        if labels is not None and (wrong := ~np.isin(known, np.arange(ABSTAIN, self.n_classes))).any():
            raise InputError(
                f"a label is 0 to {self.n_classes - 1}, or -1 if unknown; got {known[wrong].tolist()[0]!r}"
            )
        return known.astype(np.int64)

    def check_shape(self, n_rules: int, n_classes: int) -> None:
        """Refuse votes unlike those that a model was fitted to."""
        if (self.n_rules, self.n_classes) != (n_rules, n_classes):
            raise InputError(
                f"the model was fitted to {n_rules} rules and {n_classes} classes, "
                f"but these votes have {self.n_rules} and {self.n_classes}; apply the same rules"
            )

    def dense(self) -> Ints:
        """Return the label matrix in Snorkel's form."""
        return np.asarray(self.matrix.toarray(), dtype=np.int64) + ABSTAIN


def columns_of(votes: Ints, n_classes: int) -> Ints:
    """Check a label matrix in Snorkel's form, and return it as rules by items, in small integers."""
    if votes.ndim != 2 or votes.dtype.kind not in "biuf":
        raise InputError(f"a label matrix is numbers by item and rule; got {votes.dtype} of shape {votes.shape}")
    columns = np.empty(votes.shape[::-1], np.int8 if n_classes < 128 else np.int16)
    for start in range(0, len(votes), ROWS_IN_CACHE):
        piece = votes[start : start + ROWS_IN_CACHE]
        if votes.dtype.kind != "i" or piece.min(initial=0) < ABSTAIN:
            piece = np.fmax(piece, ABSTAIN, dtype=float)
        if piece.max(initial=0) >= n_classes or (piece.dtype.kind == "f" and (piece % 1).any()):
            wrong = piece[(piece >= n_classes) | (piece != np.floor(piece))][0]
            raise InputError(f"with {n_classes} classes a vote is -1 to {n_classes - 1}; got {wrong:g}")
        columns[:, start : start + ROWS_IN_CACHE] = piece.astype(columns.dtype).T
    return columns
