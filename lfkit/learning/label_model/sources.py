"""Read each group of related rules as one source, which has a single outcome on each item."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lfkit.arrays import Bools, Floats, Ints

MOST_STEPS = 8


@dataclass(frozen=True)
class Sources:
    """Groups of rules, and the numbering of their outcomes.

    A source's outcome is the label that most of its rules vote, how many do, and how many vote another: for
    thresholds on one feature, the band that the feature lies in. Silence is not an outcome.

    Attributes
    ----------
    of_rule
        Each rule's source.
    counts
        Sources by classes: the most votes for that class that the source can cast.
    """

    of_rule: Ints
    counts: Ints

    @classmethod
    def of_groups(cls, matrix: sparse.csc_array, of_rule: Ints, n_classes: int) -> "Sources":
        counts = np.zeros((of_rule.max(initial=-1) + 1, n_classes), int)
        for source, labels in zip(of_rule, np.split(matrix.data, matrix.indptr[1:-1]), strict=False):
            counts[source] += [label + 1 in labels for label in range(n_classes)]
        return cls(of_rule, counts)

    def outcomes(self) -> tuple[Ints, Ints, Floats]:
        """Return each outcome's source and label, and how firmly it stands for that label, up to 1."""
        support, dissent = self._steps()
        sizes = (support * dissent).ravel()
        source, label = np.divmod(np.repeat(np.arange(len(sizes)), sizes), self.counts.shape[1])
        place = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        against, agreeing = np.divmod(place, support[source, label])
        return source, label, np.maximum(agreeing + 1 - against, 0) / support[source, label]

    def many_sided(self) -> Bools:
        """Say which sources choose among labels, so that their silence is no evidence."""
        return np.asarray(np.count_nonzero(self.counts, axis=1) > 1)

    def encode(self, matrix: sparse.csc_array) -> sparse.coo_array:
        """Return items by outcomes."""
        items, outcomes = np.empty((2, matrix.nnz), np.int32)
        end = 0
        for rows, found in self.read(matrix):
            start, end = end, end + len(rows)
            items[start:end], outcomes[start:end] = rows, found
        shape = matrix.shape[0], np.multiply(*self._steps()).sum()
        return sparse.coo_array((np.ones(end), (items[:end], outcomes[:end])), shape=shape)

    def read(self, matrix: sparse.csc_array) -> Iterator[tuple[Ints, Ints]]:
        """Yield each source's items and its outcomes on them. A label that it did not vote in fitting is silence."""
        support, dissent = self._steps()
        sizes = support * dissent
        first = np.cumsum(sizes).reshape(sizes.shape) - sizes
        members = np.split(np.argsort(self.of_rule, kind="stable"), np.cumsum(np.bincount(self.of_rule)))[:-1]
        scratch = np.empty(matrix.shape[0], np.int32)
        for source, rules in enumerate(members):
            spans = [slice(*matrix.indptr[rule : rule + 2]) for rule in rules]
            rows = np.concatenate([matrix.indices[span] for span in spans])
            labels = np.concatenate([matrix.data[span] for span in spans]) - 1
            if len(labels) and not sizes[source, labels.min() : labels.max() + 1].all():
                known = sizes[source].astype(bool).take(labels)
                rows, labels = rows[known], labels[known]
            if len(rules) == 1:
                # A rule's outcomes are numbered in the order of its labels, and most rules have no gap in those.
                voted = np.flatnonzero(sizes[source])
                is_run = voted[-1] - voted[0] < len(voted)
                yield (
                    rows,
                    np.add(labels, first[source, voted[0]] - voted[0], dtype=np.int32)
                    if is_run
                    else first[source].take(labels),
                )
                continue
            items, winners, agreeing, against = _tally(rows, labels, np.flatnonzero(sizes[source]), scratch)
            most, steps = self.counts[source].take(winners), support[source].take(winners)
            step = (np.minimum(agreeing, most) * steps - 1) // most
            step += steps * np.minimum(-(-against * steps // most), dissent[source, 0] - 1)
            yield items, first[source].take(winners) + step

    def _steps(self) -> tuple[Ints, Ints]:
        """Return how many degrees of support there are for each source and label, and of dissent for each source."""
        can_split = (np.bincount(self.of_rule) > 1) & self.many_sided()
        return np.minimum(self.counts, MOST_STEPS), np.where(can_split, 3, 1)[:, None]


def _tally(rows: Ints, labels: Ints, classes: Ints, scratch: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """Return each row once, with its commonest label and the votes for and against that label."""
    places = np.arange(len(rows), dtype=np.int32)
    scratch[rows] = places
    place = scratch.take(rows)
    firsts = np.flatnonzero(place == places)
    winner, most, total = np.zeros((3, len(firsts)), np.int32)
    for label in classes.tolist():
        tally = np.bincount(place[labels == label], minlength=len(rows)).take(firsts).astype(np.int32)
        winner += (tally > most) * (label - winner)
        most, total = np.maximum(most, tally), total + tally
    return rows.take(firsts), winner, most, total - most
