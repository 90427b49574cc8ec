"""The page's contents for matching, deduplication and long-tail discovery."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Bools, Floats
from lfkit.longtail.discoverer import Discoverer
from lfkit.longtail.known import read_known
from lfkit.matching.blocking.candidates import AUTOMATIC
from lfkit.matching.evaluation import evaluate, read_result
from lfkit.matching.matcher import Matcher
from lfkit.matching.pairs import Pairs, positions
from lfkit.matching.profiling.fields import MISSING
from lfkit.matching.profiling.indexed import blockers_of
from lfkit.matching.profiling.records import Records
from lfkit.report.accuracy import Score, random_sample
from lfkit.report.clusters import cluster_sizes, weakest_clusters
from lfkit.report.contents import Column, Contents, Decisions, Listing
from lfkit.report.evidence import MOST_LISTED, describe
from lfkit.rules.labels import MATCH
from lfkit.tables.reading import Source

_LEVELS = 0.6, 0.999  # the similarity from which values are alike, and from which they are the same
_PAIR = ["left_id", "right_id"]
_PARTNERS = {
    "1:1": "Each record has at most one partner",
    "1:n": "A left record may have many partners, and a right record one",
    "n:1": "A right record may have many partners, and a left record one",
    "n:n": "Any record may have many partners",
}


def of_matcher(matcher: Matcher, truth: Source | None) -> Contents:
    part, sizes = _decisions(matcher), [len(table) for table in matcher.outcome_.records.tables]
    if len(sizes) == 1:
        clusters = matcher.clusters_["cluster"].nunique()
        figures = {"records": sizes[0], "clusters": clusters, "duplicates": sizes[0] - clusters}
        contents = Contents("Duplicates in one table", figures, [part])
    else:
        figures = {"left records": sizes[0], "right records": sizes[1], "matches": len(matcher.matches_)}
        contents = Contents("Matches between two tables", figures, [part])
    if truth is not None:
        known = read_result(truth, "truth")
        contents.scores = [score := _pairwise("Matching pairs", matcher.result(), known)]
        outcome = matcher.outcome_
        found = _holds(known, _named(outcome.records, outcome.pool.pairs), either_way=len(sizes) == 1).sum()
        contents.remark = f"The candidates hold {found:,} of the {score.true:,} true pairs."
        true = _holds(known, _named(outcome.records, outcome.links.pairs), either_way=len(sizes) == 1)
        part.curve = list(_curve(outcome.links.probability, true, score.true))
    return contents


def of_discoverer(found: Discoverer, truth: Source | None) -> Contents:
    entities = found.clusters_.drop_duplicates("cluster")
    new = int(entities["kb_id"].isna().sum())
    figures = {"rows": len(found.clusters_), "known entities": len(entities) - new, "new entities": new}
    rows = replace(_decisions(found.clustering_), title="Rows into entities")
    links = replace(_decisions(found.detection_), title="Entities against the knowledge base")
    for part in (rows, links):
        part.facts["Blocking"] = "Pairs with similar labels"
    links.facts["Partners"] = "An entity has at most one instance"
    numbers = dict(read_known(found.clusters_, "result").select("id", "cluster").rows())
    rows.clusters = [cluster._replace(name=numbers[cluster.ids[0]]) for cluster in rows.clusters]
    if found.columns_ is not None:
        mapped = found.columns_.head(MOST_LISTED).fillna("")
        title = f"Columns of the raw tables ({len(mapped):,} of {len(found.columns_):,})"
        rows.listings = [Listing(title, list(mapped.columns), mapped.to_numpy().tolist())]
    contents = Contents("New entities in web tables", figures, [rows, links])
    if truth is not None:
        known = read_known(truth, "truth")
        result = read_known(found.clusters_, "result").join(known, "id", how="semi")
        linked = [set(one.select("id", "kb_id").drop_nulls().rows()) for one in (result, known)]
        unlinked = [set(one.filter(pl.col("kb_id").is_null())["id"]) for one in (result, known)]
        contents.scores = [
            Score.of_sets("Rows of new entities", *unlinked),
            Score.of_sets("Rows linked to an instance", *linked),
            _pairwise("Pairs of rows of one entity", result, known),
        ]
    return contents


def _decisions(matcher: Matcher) -> Decisions:
    task, outcome = matcher.task_, matcher.outcome_
    pairs, is_all = _named(task.records, task.pairs), task.records is outcome.records
    accepted = _holds(read_result(matcher.result(), "result"), pairs, either_way=False)
    scores, cut = matcher.learner_.probabilities_[:, MATCH], matcher.threshold_
    noun = "candidate pairs" if is_all else "pairs that the models were fitted to"
    if not is_all:
        # Among all the pairs, one may have had a rival that the fit did not see.
        at = positions(outcome.links.pairs, *(outcome.records.numbers_of(task.records)[side] for side in task.pairs))
        scores = np.append(outcome.links.probability, 0)[at]
    part = describe(matcher.learner_, noun, scores, accepted, cut, lambda at: matcher.explain(*pairs.row(at)))
    part.facts, part.sample = _facts(matcher) | part.facts, random_sample(matcher.learner_, cut)
    part.columns = [_column(matcher, name, part.scores) for name in [*matcher.kinds_][:MOST_LISTED]]
    if task.records.one_table:
        part.tallies = [cluster_sizes(matcher)]
        chosen = outcome.links[outcome.chosen]
        links = _named(outcome.records, chosen.pairs).with_columns(score=chosen.probability.astype(float))
        part.clusters = list(weakest_clusters(matcher, links))
    return part


def _facts(matcher: Matcher) -> dict[str, str]:
    records, count = matcher.outcome_.records, matcher.n_candidates_
    left, right = len(records.tables[0]), len(records.tables[-1])
    possible = left * (left - 1) // 2 if records.one_table else left * right
    facts = {
        "Blocking": "; ".join(map(_blocker, blockers_of(matcher.blocking))),
        "Candidates": f"{count:,} of the {possible:,} possible pairs",
    }
    if not records.one_table:
        origin = "estimated" if matcher.partners is None else "given"
        facts["Partners"] = f"{_PARTNERS[matcher.partners_]} ({matcher.partners_}, {origin})"
    elif matcher.source_ is not None:
        facts["Sources"] = f"Records with the same {matcher.source_} are never duplicates of each other"
    compared = {*matcher.columns_, *matcher.columns_.values()}
    if others := [*{name: None for table in records.tables for name in table.frame.columns if name not in compared}]:
        facts["Other columns"] = ", ".join(others)
    return facts


def _blocker(blocker: object) -> str:
    if not isinstance(blocker, str | tuple):
        return "Pairs that were given"
    if blocker == AUTOMATIC:
        return "Each record's nearest records, and alike ones that share a rare key"
    return "The same " + (blocker if isinstance(blocker, str) else " and ".join(blocker))


def _column(matcher: Matcher, name: str, scores: Floats) -> Column:
    """Weigh each level of similarity by how much commoner it is among matches, as Fellegi and Sunter do."""
    task, other = matcher.task_, matcher.columns_[name]
    codes = matcher.outcome_.records.fields[name].codes
    blank = np.mean(codes == MISSING) if len(codes) else np.nan
    similarity = task.by_name.get(f"similarity_{name}", np.full(len(scores), np.nan))
    filled = ~np.isnan(similarity)
    levels = np.digitize(similarity[filled], _LEVELS)
    matches, others = (np.bincount(levels, share[filled], len(_LEVELS) + 1) for share in (scores, 1 - scores))
    weights = np.log2((matches + 0.5) / (matches + 0.5).sum() / ((others + 0.5) / (others + 0.5).sum()))
    seen = (matches + others > 0.5) & (min(matches.sum(), others.sum()) >= 1)
    title = name if other == name else f"{name} = {other}"
    return Column(title, matcher.kinds_[name], float(blank), np.where(seen, weights, np.nan)[::-1].tolist())


def _named(records: Records, pairs: Pairs) -> pl.DataFrame:
    return pl.DataFrame([records.ids.gather(side) for side in pairs], _PAIR, orient="col")


def _holds(result: pl.DataFrame, pairs: pl.DataFrame, *, either_way: bool) -> Bools:
    """Say which of the pairs are among a result's pairs, or inside one of its clusters."""
    if "cluster" in result.columns:
        left, right = (
            pairs.select(id=side).join(result, "id", how="left", maintain_order="left")["cluster"] for side in _PAIR
        )
        return (left == right).fill_null(False).to_numpy()
    if either_way:
        result = pl.concat([result, result.select(left_id="right_id", right_id="left_id")]).unique()
    marked = pairs.join(result.with_columns(held=True), _PAIR, how="left", maintain_order="left")
    return marked["held"].fill_null(False).to_numpy()


def _pairwise(name: str, result: pd.DataFrame | pl.DataFrame, truth: pl.DataFrame) -> Score:
    scores = evaluate(result, truth)
    found = int(scores["predicted_pairs"])
    return Score(name, round(scores["precision"] * found), found, int(scores["true_pairs"]))


def _curve(scores: Floats, true: Bools, total: int) -> Iterator[tuple[float, Score]]:
    for cut in np.linspace(0.02, 0.98, 49).tolist():
        if total and (above := scores > cut).any():
            yield cut, Score("", int((above & true).sum()), int(above.sum()), total)
