"""A matcher's result against a truth of pairs or of clusters."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from lfkit.arrays import Bools, Floats, Ints
from lfkit.learning.stage import UNKNOWN
from lfkit.matching.evaluation import PAIR, evaluate, read_result
from lfkit.matching.pairs import positions
from lfkit.report.accuracy import Score
from lfkit.report.contents import Case, Mistakes, Verdict
from lfkit.report.pairs import ShownPairs, holds, named
from lfkit.report.truth import AS_COMPLETE, AS_SAMPLE, NO_CANDIDATE, TruthFit, mistakes
from lfkit.rules.labels import MATCH, NON_MATCH
from lfkit.tables.reading import Source, read_frame
from lfkit.tables.table import find_column


class PairTruth:
    """The true pairs. If they are only a sample, only the pairs that it `covers` are judged."""

    def __init__(self, paired: ShownPairs, truth: Source) -> None:
        self.paired, records, known = paired, paired.records, read_result(truth, "truth")
        self.by_cluster = "cluster" in known.columns
        sides = {side: records.ids[span.start : span.stop] for side, span in zip(PAIR, records.sides, strict=True)}
        found = _either_way(paired.chosen.select(PAIR)) if records.one_table else paired.chosen
        self.fit = TruthFit(found, known, {"id": records.ids} if self.by_cluster else sides)
        self.known = self.fit.true
        self._true = _either_way(self.known) if records.one_table and not self.by_cluster else self.known
        frame = read_frame(truth)
        label = None if self.by_cluster else find_column(frame, "label")
        self._listed = read_result(frame.drop(label), "truth") if label else None
        if self._listed is not None and (records.one_table or self.known is not known):
            self._listed = _either_way(self._listed)
        if self.fit.is_usable:
            self.fit.weigh_coverage(pl.Series(self.covers(paired.chosen)), "pairs")

    def covers(self, pairs: pl.DataFrame) -> Bools:
        """Say which pairs the truth speaks of: those that it lists, and those of a record whose partner it names."""
        if self.by_cluster:
            return pairs.select(pl.all_horizontal(pl.col(PAIR).is_in(self.known["id"].implode())))[:, 0].to_numpy()
        partnered = pairs.select(pl.any_horizontal(pl.col(side).is_in(self._true[side].implode()) for side in PAIR))
        return np.asarray(partnered[:, 0].to_numpy() | (self._listed is not None and holds(self._listed, pairs)))

    def labels(self, pairs: pl.DataFrame) -> Ints:
        """Return 1 for a true pair, 0 for a false one, and -1 where the truth does not say."""
        labels = holds(self._true, pairs).astype(int)
        return np.where(self.covers(pairs), labels, UNKNOWN) if self.fit.is_sample else labels

    def verdict(self) -> Verdict:
        paired, fit = self.paired, self.fit
        if not fit.is_usable:
            return Verdict(fit.misfits)
        scores = [whole := pairwise("Matching pairs", paired.result, self.known)]
        if fit.is_sample:
            judged = paired.chosen.filter(self.covers(paired.chosen)).select(PAIR)
            if self.by_cluster and "cluster" in paired.result:
                judged = paired.result.join(self.known, "id", "semi")
            scores = [pairwise(AS_SAMPLE, judged, self.known), whole._replace(name=AS_COMPLETE)]
        found = holds(self._true, named(paired.records, paired.outcome.pool.pairs)).sum()
        return Verdict(
            fit.misfits, scores, self.mistakes(), f"The candidates hold {found:,} of the {whole.true:,} true pairs."
        )

    def curve(self, total: int) -> Iterator[tuple[float, Score]]:
        links = self.paired.links
        labels = self.labels(named(self.paired.records, links.pairs))
        scores: Floats = links.probability[labels != UNKNOWN]
        for cut in np.linspace(0.02, 0.98, 49).tolist():
            if total and (above := scores > cut).any():
                yield cut, Score("", int(labels[labels != UNKNOWN][above].sum()), int(above.sum()), total)

    def mistakes(self, prefix: str = "") -> list[Mistakes]:
        paired, one_table = self.paired, self.paired.records.one_table
        wrong = paired.chosen.filter(self.labels(paired.chosen) == NON_MATCH).select(PAIR)
        titles = ["Wrong matches", "Missed matches"]
        if one_table:
            titles = ["Compared pairs that are wrongly in one cluster", "True pairs that are in two clusters"]
            titles[1] += ", one for each part that was split off" * self.by_cluster

        def case(left_id: str, right_id: str, **_: object) -> Case:
            return paired.case(
                left_id, right_id, not holds(paired.result, pl.DataFrame([[left_id], [right_id]], PAIR))[0]
            )

        return [
            mistakes(title, prefix + name, self._with_reasons(pairs, matched=name == "wrong"), case)
            for title, name, pairs in zip(titles, ["wrong", "missed"], [wrong, self._missed()], strict=True)
        ]

    def _missed(self) -> pl.DataFrame:
        true, result = self.known, self.paired.result
        if self.by_cluster and "cluster" in result:
            groups = true.join(result.rename({"cluster": "part"}), "id").group_by("cluster", "part")
            parts = groups.agg(pl.col("id").min(), pl.len()).sort("len", "id", descending=[True, False])
            true = parts.select(left_id=pl.col("id").first().over("cluster"), right_id="id")
        elif self.by_cluster:
            true = true.rename({"id": "left_id"}).join(true.rename({"id": "right_id"}), "cluster").select(PAIR)
        there = np.logical_and(*(self.paired.records.find(side, true[name]) >= 0 for side, name in enumerate(PAIR)))
        distinct = (true["left_id"] != true["right_id"]).to_numpy() | (not self.paired.records.one_table)
        return true.filter(there & distinct & ~holds(result, true)).sort(PAIR)

    def _with_reasons(self, pairs: pl.DataFrame, *, matched: bool) -> pl.DataFrame:
        paired, links, outcome = self.paired, self.paired.links, self.paired.outcome
        first, second = (paired.records.require(side, pairs[name]) for side, name in enumerate(PAIR))
        at = positions(links.pairs, first, second)
        probability, settled, support = (
            np.append(values, otherwise)[at]
            for values, otherwise in [(links.probability, np.nan), (links.settled, UNKNOWN), (links.support, 0)]
        )
        chosen, one_table = links[outcome.chosen], paired.records.one_table
        is_taken = np.isin(first, chosen.first) | np.isin(second, chosen.second)
        causes = {
            NO_CANDIDATE: positions(outcome.pool.pairs, first, second) < 0,
            "a hard rule or a known label": settled == (MATCH if matched else NON_MATCH),
            "an answer": np.sign(support) == (1 if matched else -1),
            "the rest of their cluster": one_table & ((np.append(links.odds, np.nan)[at] > 0) != matched),
            "another partner was chosen": is_taken
            & (not matched and not one_table and paired.matcher.partners_ != "n:n"),
        }
        reason = np.select([*causes.values()], [*causes], "they look alike" if matched else "they look too unlike")
        return pairs.with_columns(
            pl.Series("probability", probability, pl.Float64, nan_to_null=True), pl.Series("reason", reason, pl.String)
        )


def pairwise(name: str, result: pl.DataFrame, truth: pl.DataFrame) -> Score:
    scores = evaluate(result, truth)
    found = int(scores["predicted_pairs"])
    return Score(name, round(scores["precision"] * found), found, int(scores["true_pairs"]))


def _either_way(pairs: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([pairs, pairs.select(left_id="right_id", right_id="left_id")]).unique()
