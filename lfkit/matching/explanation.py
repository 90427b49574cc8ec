"""Why two records did or did not match."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lfkit.arrays import Ints
from lfkit.engine.explanation import Explanation
from lfkit.engine.learner import RuleLearner
from lfkit.errors import InputError
from lfkit.matching.blocking import distinct_pairs
from lfkit.matching.task import PairTask

_WIDTH = 32


class Comparison(NamedTuple):
    """One column of a pair. ``similarity`` is NaN where a value is missing."""

    column: str
    left: str | None
    right: str | None
    similarity: float


@dataclass(frozen=True)
class PairExplanation(Explanation):
    """An `Explanation` with the two records side by side.

    Attributes
    ----------
    candidate
        Whether blocking proposed the pair. If not, the figures are what it would have scored alone.
    columns, features
        Each compared column's values, and every feature.
    """

    candidate: bool
    columns: tuple[Comparison, ...]
    features: dict[str, float]

    def __str__(self) -> str:
        width = max((len(one.column) for one in self.columns), default=0)
        lines = [super().__str__(), "Columns, with their similarity:"]
        for column, left, right, similarity in self.columns:
            figure = "-" if np.isnan(similarity) else f"{similarity:.3f}"
            lines.append(f"  {figure:>5}  {column:{width}}  {_cell(left):{_WIDTH}}  {_cell(right)}")
        if not self.candidate:
            lines.append("This pair was never a candidate; the figures are what it would have scored.")
        return "\n".join(lines)


def explain_pair(
    learner: RuleLearner, task: PairTask, key: tuple[str, str], chosen: Ints, clusters: Ints | None
) -> PairExplanation:
    """Explain two ids, given the ``chosen`` candidates and, in one table, each record's cluster."""
    records = task.records
    one, other = records.require(0, key[:1]), records.require(1, key[1:])
    if one == other:
        raise InputError(f"give the ids of two different records; got {key[0]!r} twice")
    item = int(task.positions(one, other)[0])
    matched = bool(item in chosen if clusters is None else clusters[one] == clusters[other])
    if candidate := item >= 0:
        reasons = learner.explain(item)
    else:
        task, item = task.of_pairs(*distinct_pairs(records, [(one, other)])), 0
        reasons = learner.explain(item, task)
    label = task.classes[matched]
    cause = reasons.settled_by
    if label != reasons.label:
        cause = "their cluster" if clusters is not None else "the cut and its rivals" if candidate else "blocking"

    if not matched and task.rivalry.forbidden(one, other)[0]:
        cause = f"their having one source, in column {task.rivalry.source!r}"

    features = {name: float(values[item]) for name, values in task.by_name.items()}
    left, right = records.show(0, int(one[0])), records.show(1, int(other[0]))
    columns = tuple(
        Comparison(name, left.get(name), right.get(name), features.get(f"similarity_{name}", np.nan))
        for name in {**left, **right, **records.paired}
    )
    told = vars(replace(reasons, key=key, label=label, settled_by=cause))
    return PairExplanation(**told, candidate=candidate, columns=columns, features=features)


def _cell(value: str | None) -> str:
    # The repr keeps line breaks and terminal codes in a value from acting.
    text = "(blank)" if value is None else repr(value)[1:-1]
    return text if len(text) <= _WIDTH else text[: _WIDTH - 1] + "…"
