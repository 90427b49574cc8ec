"""Why two records did or did not match."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lfkit.engine.explanation import Explanation
from lfkit.engine.learner import RuleLearner
from lfkit.errors import InputError
from lfkit.matching.pairs import distinct_pairs, positions
from lfkit.matching.resolving.links import Links
from lfkit.matching.resolving.outcome import Outcome
from lfkit.matching.resolving.partners import PartnerLimit
from lfkit.matching.results.outputs import ignored_columns
from lfkit.matching.scoring.written import WRITTEN
from lfkit.matching.task import PairTask
from lfkit.rules.labels import MATCHING_CLASSES

_WIDTH = 48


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


def explain_pair(learner: RuleLearner, task: PairTask, outcome: Outcome, key: tuple[str, str]) -> PairExplanation:
    """Explain two ids. ``task`` is the learner's, and may hold only some of the outcome's records."""
    records, clusters, links = outcome.records, outcome.clusters, outcome.links
    one, other = records.require(0, key[:1]), records.require(1, key[1:])
    if one == other:
        raise InputError(f"give the ids of two different records; got {key[0]!r} twice")
    link = int(positions(links.pairs, one, other)[0])
    matched = bool(link in outcome.chosen if clusters is None else clusters[one] == clusters[other])
    if task.records is not records:
        rivals = outcome.pool.touching(np.append(one, other))
        task = PairTask.of_rivals(records, rivals, task.featurizer, PartnerLimit(records.sides))
    item = int(positions(task.pairs, one, other)[0])
    if not (candidate := item >= 0):
        task, item = task.of_pairs(*distinct_pairs([(one, other)])), 0
    reasons = learner.explain(item, None if task is learner.task_ else task)
    if link >= 0 and (task is not learner.task_ or links.labels[link] >= 0):
        reasons, candidate = _as_linked(reasons, links[np.array([link])], matched), True
    elif link >= 0:
        reasons = replace(reasons, probability=float(links.probability[link]))
    label = task.classes[matched]
    cause = reasons.settled_by
    if cause == "the models" and WRITTEN in reasons.beliefs and (reasons.beliefs["forest"] > 0.5) != matched:
        cause = "your rules"
    if label != reasons.label:
        in_two_tables = "the threshold, or a better partner" if candidate else "blocking"
        cause = in_two_tables if clusters is None else "their cluster"
        by_models = [*reasons.beliefs.values()][-1] > 0.5
        overruled = link < 0 or ((links.odds[link] > 0) != by_models and not links.is_told[link])
        if candidate and task is not learner.task_ and by_models != matched and overruled:
            cause = "the screen, which spares large tables a full comparison"

    if not matched and outcome.partner_limit.forbidden(one, other)[0]:
        cause = f"their having one source, in column {outcome.partner_limit.source!r}"

    features = {name: float(values[item]) for name, values in task.by_name.items()}
    left, right = records.show(0, int(one[0])), records.show(1, int(other[0]))
    hidden = ignored_columns(records, outcome.partner_limit.source)
    columns = tuple(
        Comparison(name, left.get(name), right.get(name), features.get(f"similarity_{name}", np.nan))
        for name in {**left, **right, **records.paired}
        if name not in hidden
    )
    told = vars(replace(reasons, key=key, label=label, settled_by=cause))
    return PairExplanation(**told, candidate=candidate, columns=columns, features=features)


def _as_linked(reasons: Explanation, link: Links, matched: bool) -> Explanation:
    """Add what a pair's features can't show: its rivals, its label and the answers about it."""
    reasons = replace(reasons, probability=float(link.probability[0]))
    if link.is_told[0] and (link.odds[0] > 0) == matched:
        cause = "a known label" if link.labels[0] >= 0 else "an answer"
        return replace(reasons, label=MATCHING_CLASSES[matched], settled_by=cause)
    return reasons


def _cell(value: str | None) -> str:
    # The repr keeps line breaks and terminal codes in a value from acting.
    text = "(blank)" if value is None else repr(value)[1:-1]
    return text if len(text) <= _WIDTH else text[: _WIDTH - 1] + "…"
