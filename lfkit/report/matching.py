"""The page's contents for matching and deduplication."""

import polars as pl

from lfkit.learning.stage import UNKNOWN
from lfkit.matching.blocking.candidates import AUTOMATIC
from lfkit.matching.evaluation import PAIR
from lfkit.matching.matcher import Matcher
from lfkit.matching.profiling.indexed import blockers_of
from lfkit.matching.results.outputs import ignored_columns
from lfkit.report.accuracy import random_sample
from lfkit.report.clusters import Clusters
from lfkit.report.contents import Case, Contents, Decisions, Listing, Tally
from lfkit.report.decisions import decisions_of, facts_of
from lfkit.report.pair_truth import PairTruth
from lfkit.report.pairs import ShownPairs
from lfkit.tables.reading import Source

_MOST_PARTNERS = 5
_PARTNERS = {
    "1:1": "Each record has at most one partner",
    "1:n": "A left record may have many partners, and a right record one",
    "n:1": "A right record may have many partners, and a left record one",
    "n:n": "Any record may have many partners",
}


def of_matcher(matcher: Matcher, truth: Source | None) -> Contents:
    paired = ShownPairs(matcher, ignored_columns(matcher.outcome_.records, matcher.outcome_.partner_limit.source))
    known = None if truth is None else PairTruth(paired, truth)
    verdict = known.verdict() if known else None
    if known and known.fit.is_usable:
        paired.subject.truth = known.labels(paired.subject.keys)
    part = pair_decisions(paired)
    part.doubts = matcher.doubts_
    if known and verdict and verdict.scores:
        part.curve = list(known.curve(verdict.scores[0].true))
    contents = _duplicates(paired, part) if paired.records.one_table else _matches(paired, part)
    contents.verdict = verdict
    return contents


def pair_decisions(paired: ShownPairs) -> Decisions:
    matcher, subject = paired.matcher, paired.subject

    def case(item: int) -> Case:
        true = UNKNOWN if subject.truth is None else subject.truth[item]
        left_id, right_id = subject.keys.row(item)
        return paired.case(left_id, right_id, None if true == UNKNOWN else bool(true))

    part = decisions_of(subject, _facts(paired) | facts_of(matcher.learner_), case)
    part.sample, part.columns, part.order = random_sample(matcher.learner_, subject.cut), paired.columns, paired.order
    part.naming = paired.naming
    part.set_aside = {name: f"It {reason}." for name, reason in matcher.set_aside_.items()}
    part.placeholders = {name: ", ".join(f"“{one}”" for one in own) for name, own in matcher.placeholders_.items()}
    return part


def _matches(paired: ShownPairs, part: Decisions) -> Contents:
    matches = paired.chosen.sort("probability", descending=True, maintain_order=True)
    figures, tallies, left_over = {"matches": matches.height}, [], []
    for side, name in enumerate(["left", "right"]):
        table, key = paired.table(side), PAIR[side]
        alone = table.join(matches, left_on="id", right_on=key, how="anti", maintain_order="left")
        figures[f"of {table.height:,} {name} records matched"] = table.height - alone.height
        counts = matches[key].value_counts()["count"].clip(upper_bound=_MOST_PARTNERS).value_counts(name="records")
        bars = [(f"{n} or more" if n == _MOST_PARTNERS else str(n), size) for n, size in sorted(counts.rows())]
        tallies.append(
            Tally(f"{name.capitalize()} records, by their number of partners", [("none", len(alone)), *bars])
        )
        left_over.append(Listing(f"{name.capitalize()} records without a match", f"unmatched-{name}", alone))
        matches = matches.join(paired.gists(side).select(pl.all().name.prefix(f"{name}_")), key, maintain_order="left")
    found = Listing(
        "Matches", "matches", matches.select("left_id", "left_record", "right_id", "right_record", "probability")
    )
    return Contents("Matches between two tables", figures, [part], None, tallies, [found], left_over)


def _duplicates(paired: ShownPairs, part: Decisions) -> Contents:
    clusters = Clusters(paired, paired.result)
    part.weakest_clusters, part.largest_clusters = clusters.weakest(), clusters.largest()
    size, count = paired.result.height, paired.result["cluster"].n_unique()
    alone = paired.table(0).join(clusters.members.filter(size=1), "id", "semi", maintain_order="left")
    figures = {
        "duplicates": size - count,
        f"clusters of {size:,} records": count,
        "records have no duplicate": len(alone),
    }
    left_over = Listing("Records without a duplicate", "unmatched", alone)
    stacking = paired.matcher.stacking_
    title = f"Links between {len(stacking['layers'])} tables" if stacking else "Duplicates in one table"
    return Contents(title, figures, [part], None, [clusters.sizes()], [clusters.listing()], [left_over])


def _facts(paired: ShownPairs) -> dict[str, str]:
    matcher, records = paired.matcher, paired.records
    left, right = len(records.tables[0]), len(records.tables[-1])
    possible = left * (left - 1) // 2 if records.one_table else left * right
    facts = {
        "Blocking": "; ".join(map(_blocker, blockers_of(matcher.blocking))),
        "Candidates": f"{matcher.n_candidates_:,} of the {possible:,} possible pairs",
    }
    if not records.one_table:
        origin = "estimated" if matcher.partners is None else "given"
        facts["Partners"] = f"{_PARTNERS[matcher.partners_]} ({matcher.partners_}, {origin})"
    elif matcher.source_ is not None:
        facts["Sources"] = f"Records with the same “{matcher.source_}” are never duplicates of each other"
    told = {*matcher.columns_, *matcher.set_aside_, matcher.source_}
    if others := [f"“{name}”" for name in paired.order if name not in told]:
        facts["Not compared on their own"] = ", ".join(others)
    if paired.ignored:
        facts["Ignored columns"] = f"{len(paired.ignored):,}, which this page leaves out"
    return facts


def _blocker(blocker: object) -> str:
    if not isinstance(blocker, str | tuple):
        return "Pairs that were given"
    if blocker == AUTOMATIC:
        return "Each record's nearest records, and alike ones that share a rare key"
    return "The same " + (blocker if isinstance(blocker, str) else " and ".join(blocker))
