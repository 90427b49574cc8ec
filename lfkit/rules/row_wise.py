"""Call labeling functions on one item at a time, a block of items after another, in one process or several."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Floats
from lfkit.errors import InputError
from lfkit.rules.labels import ABSTAIN
from lfkit.rules.rows import Block

BLOCK_SIZE = 2000
FIRST_BLOCK_SIZE = 50


class Fault(NamedTuple):
    rule: int
    item: int
    error: Exception


class Results(NamedTuple):
    """What the rules returned, as items by rules, for the items from ``start`` onwards."""

    start: int
    votes: Floats
    faults: list[Fault]


@dataclass(frozen=True)
class RowSource:
    """Columns to be read as rows of type ``dtype``. ``convert`` gives the values of a piece of a column."""

    names: Mapping[Hashable, None]
    fetch: Callable[[Any], Any]
    index: pd.Index
    convert: Callable[[pd.Series], list[Any]]
    dtype: Any = object
    fetched: dict[Hashable, pd.Series] = field(default_factory=dict)

    def block(self, span: slice) -> Block:
        return Block(self.names, partial(self._read, span), self.index[span].tolist(), self.dtype)

    def portable(self, span: slice) -> "RowSource":
        """Return some of the items, with only the columns that have been read so far."""
        # A copy, because joblib calls this from another thread while more columns may be read.
        pieces = {name: column.iloc[span] for name, column in self.fetched.copy().items()}
        return replace(self, fetch=_not_sent, index=self.index[span], fetched=pieces)

    def _read(self, span: slice, name: Hashable) -> list[Any]:
        if name not in self.fetched:
            self.fetched[name] = pd.Series(self.fetch(name), copy=False)
        return self.convert(self.fetched[name].iloc[span])


def call_rules(
    rules: Sequence[LabelingFunction], source: RowSource, *, n_jobs: int | None = None, tolerant: bool = False
) -> Iterator[Results]:
    """Yield the results in the items' order. A block ends at its first fault, unless ``tolerant``."""
    n_jobs = 1 if n_jobs is None else n_jobs
    if not isinstance(n_jobs, int | np.integer) or n_jobs == 0:
        raise InputError(f"n_jobs must be a number of processes, or -1 for all; got {n_jobs!r}")
    size = len(source.index) if rules else 0
    starts = [0, *range(FIRST_BLOCK_SIZE, size, BLOCK_SIZE)] if size else []
    spans = [slice(start, stop) for start, stop in zip(starts, [*starts[1:], size], strict=False)]
    # The first block always runs here, which shows the columns that other processes will need.
    local, remote = (spans, []) if n_jobs == 1 else (spans[:1], spans[1:])
    for span in local:
        yield _call(rules, source.block(span), span.start, tolerant)
    if remote:
        jobs = (joblib.delayed(_call_elsewhere)(rules, source.portable(span), span.start, tolerant) for span in remote)
        for span, results in zip(remote, joblib.Parallel(n_jobs, return_as="generator")(jobs), strict=True):
            yield results or _call(rules, source.block(span), span.start, tolerant)


def _call(rules: Sequence[LabelingFunction], block: Block, start: int, tolerant: bool) -> Results:
    votes: list[Any] = []
    faults = []
    for row in block.rows():
        for rule in rules:
            try:
                vote = rule(row)
                if type(vote) is not int:
                    vote = _as_number(vote)
            except Exception as error:
                item, column = divmod(len(votes), len(rules))
                faults.append(Fault(column, start + item, error))
                if not tolerant:
                    return Results(start, np.empty((0, len(rules))), faults)
                vote = ABSTAIN
            votes.append(vote)
    return Results(start, np.array(votes, float).reshape(-1, len(rules)), faults)


def _as_number(vote: Any) -> Real:
    """Unwrap a scalar of NumPy's or torch's, or an array of one number, as ``np.where`` returns."""
    number = vote.item() if hasattr(vote, "item") and math.prod(vote.shape) == 1 else vote
    if not isinstance(number, Real):
        raise TypeError(f"it returned {vote!r}, which is not a vote; return a class number or ABSTAIN")
    return number


class _ColumnNotSent(BaseException):
    """A rule read a column that it had not read before. Not an `Exception`, so that no rule can swallow it."""


def _not_sent(name: Hashable) -> None:
    raise _ColumnNotSent


def _call_elsewhere(rules: Sequence[LabelingFunction], source: RowSource, start: int, tolerant: bool) -> Results | None:
    try:
        return _call(rules, source.block(slice(None)), start, tolerant)
    except _ColumnNotSent:
        return None
