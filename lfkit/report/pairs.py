"""A matcher's records and pairs, as the page may show them: without the columns that were ignored."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from lfkit.arrays import Bools, Ints
from lfkit.crowd.questions import Card, ItemQuestion
from lfkit.display.rendering import percent
from lfkit.matching.evaluation import PAIR, read_result
from lfkit.matching.matcher import Matcher
from lfkit.matching.pairs import Pairs, positions
from lfkit.matching.profiling.records import Records
from lfkit.matching.results.explanation import PairExplanation
from lfkit.report.columns import columns_of, telling_order
from lfkit.report.contents import Case, Example
from lfkit.report.decided import DecidedItems
from lfkit.tables.frames import as_text

_RELATED, _GIST_COLUMNS = 3, 3
_LEAST_RIVAL, _MOSTLY_FILLED = 0.01, 0.15


class ShownPairs:
    """A fitted matcher's pairs. ``order`` has the columns that may be shown, the most telling first."""

    def __init__(self, matcher: Matcher, ignored: Collection[str] = ()) -> None:
        self.matcher, self.outcome, self.records = matcher, matcher.outcome_, matcher.outcome_.records
        self.result, self.links = read_result(matcher.result(), "result"), self.outcome.links
        self.ignored = set(ignored)
        self.subject = self._subject()
        self.columns = columns_of(matcher, self.subject.scores)
        names = (name for side in (0, 1) for name in self.records.aligned(side).columns if name not in self.ignored)
        self.order = telling_order(list(dict.fromkeys(names)), self.columns)
        self.naming = [one.name for one in self.columns if one.blank < _MOSTLY_FILLED][:_GIST_COLUMNS]
        self.naming = self.naming or self.order[:_GIST_COLUMNS]

    @cached_property
    def chosen(self) -> pl.DataFrame:
        """The candidate pairs that match, with their ``probability``."""
        links = self.links[self.outcome.chosen]
        return named(self.records, links.pairs).with_columns(probability=links.probability.astype(float))

    def table(self, side: int) -> pl.DataFrame:
        """Return a side's ids and values as text, the naming and the telling columns first."""
        frame = self.records.aligned(side)
        values = [frame[name] for name in dict.fromkeys([*self.naming, *self.order]) if name in frame]
        ids = as_text(self.records.table(side).ids).alias("id")
        return pl.DataFrame([ids, *(as_text(one).alias("id " if one.name == "id" else one.name) for one in values)])

    def gists(self, side: int) -> pl.DataFrame:
        """Return each ``id`` of a side, with a few values to know the ``record`` by."""
        table = self.table(side)
        values = [table[name] for name in table.columns[1:] if name in self.naming]
        return table.select("id", record=pl.concat_str(values or pl.lit(""), separator=" · ", ignore_nulls=True))

    def card(self, records: Ints) -> Card:
        sides = (records >= len(self.records.tables[0])).astype(int).tolist()
        shown = tuple(map(self.records.show, sides, records.tolist()))
        return Card(tuple(self.records.ids.gather(records)), shown, hidden=tuple(self.ignored))

    def case(self, left_id: str, right_id: str, true: bool | None = None) -> Case:
        """Explain a pair, with the other pairs that bear on it."""
        why = self.matcher.explain(left_id, right_id)
        ends = np.append(self.records.require(0, [left_id]), self.records.require(1, [right_id]))
        matched = why.label == why.about
        mark = "" if true in (None, matched) else "wrong" if matched else "missed"
        related = [example for end in ends.tolist() for example in self._related(end, ends)]
        return Case(why, self.card(ends), mark, self._reason(why, ends), related=related)

    def _reason(self, why: PairExplanation, ends: Ints) -> str:
        clusters, matched = self.outcome.clusters, why.label == why.about
        passes = why.probability > self.matcher.threshold_
        if clusters is not None:
            passes = [*why.beliefs.values()][-1] > 0.5  # alone, since the probability allows for the cluster
            sizes = [f"{np.count_nonzero(clusters == one):,}" for one in clusters[ends]]
            if matched:
                return f"This link is weak, but others hold their cluster of {sizes[0]} records together." * (
                    not passes
                )
            return (
                f"They look alike, but the rest of their clusters, of {' and '.join(sizes)} records, do not." * passes
            )
        if matched and not passes:
            return "Equally likely rivals share the probability, and one of them was chosen."
        chosen = self.links[self.outcome.chosen]
        rivals = chosen[(chosen.first == ends[0]) != (chosen.second == ends[1])]
        told = zip(named(self.records, rivals.pairs).head(2).rows(), rivals.probability.tolist(), strict=False)
        opening = "Also" if matched else "Instead,"
        return " ".join(f"{opening} “{one}” matches “{other}”, at {percent(chance)}." for (one, other), chance in told)

    def _related(self, end: int, ends: Ints) -> list[Example]:
        links = self.links
        own = np.flatnonzero((links.first == end) | (links.second == end))
        others = links.first[own] + links.second[own] - end
        matched = np.isin(own, self.outcome.chosen)
        kept = np.flatnonzero(~np.isin(others, ends) & (matched | (links.probability[own] > _LEAST_RIVAL)))
        return [
            Example(
                self.card(others[at : at + 1]),
                f"{'matches' if matched[at] else 'does not match'} “{self.records.ids[end]}”: "
                + percent(links.probability[own[at]]),
                None,
            )
            for at in kept[np.argsort(-links.probability[own[kept]], kind="stable")[:_RELATED]]
        ]

    def _subject(self) -> DecidedItems:
        matcher, task = self.matcher, self.matcher.task_
        keys, is_all = named(task.records, task.pairs), task.records is self.records
        subject = DecidedItems.of(matcher.learner_, "candidate pairs" if is_all else "sampled pairs", keys)
        subject.decided, subject.cut = holds(self.result, keys).astype(int), matcher.threshold_
        if not is_all:
            # Among all the pairs, one may have had a rival that the fit did not see.
            at = positions(self.links.pairs, *(self.records.numbers_of(task.records)[side] for side in task.pairs))
            subject.scores = np.append(self.links.probability, 0)[at]

        def question(item: int) -> ItemQuestion:
            return ItemQuestion("", replace(task.question(item).card, key=keys.row(item)))

        subject.question = question
        return subject


def named(records: Records, pairs: Pairs) -> pl.DataFrame:
    return pl.DataFrame([records.ids.gather(side) for side in pairs], PAIR, orient="col")


def holds(result: pl.DataFrame, pairs: pl.DataFrame) -> Bools:
    """Say which of the pairs are among a result's pairs, or inside one of its clusters."""
    if "cluster" in result.columns:
        left, right = (
            pairs.select(id=side).join(result, "id", how="left", maintain_order="left")["cluster"] for side in PAIR
        )
        return (left == right).fill_null(False).to_numpy()
    marked = pairs.select(PAIR).join(result.with_columns(held=True), PAIR, how="left", maintain_order="left")
    return marked["held"].fill_null(False).to_numpy()
