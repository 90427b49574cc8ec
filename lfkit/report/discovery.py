"""The page's contents for long-tail discovery."""

import numpy as np
import polars as pl

from lfkit.crowd.questions import Card
from lfkit.learning.stage import UNKNOWN
from lfkit.longtail.deciding.known_rows import read_known
from lfkit.longtail.discoverer import Discoverer
from lfkit.report.clusters import Clusters
from lfkit.report.contents import Case, Contents, Listing, Verdict
from lfkit.report.matching import pair_decisions
from lfkit.report.pair_truth import PairTruth, pairwise
from lfkit.report.pairs import ShownPairs, holds
from lfkit.report.truth import TruthFit, mistakes, score
from lfkit.tables.frames import as_text
from lfkit.tables.reading import Source


def of_discoverer(found: Discoverer, truth: Source | None) -> Contents:
    result, rows, links = (
        read_known(found.clusters_, "result"),
        ShownPairs(found.clustering_),
        ShownPairs(found.detection_),
    )
    verdict = None if truth is None else _verdict(found, result, read_known(truth, "truth").unique("id"), rows, links)
    first, second, clusters = pair_decisions(rows), pair_decisions(links), Clusters(rows, result)
    first.title, first.prefix = "Step 1: rows into entities", "rows-"
    second.title, second.prefix = "Step 2: entities against the knowledge base", "links-"
    first.weakest_clusters, first.largest_clusters = clusters.weakest(), clusters.largest()
    first.facts["Blocking"] = second.facts["Blocking"] = "Pairs with similar labels"
    second.facts["Partners"] = "An entity has at most one instance"
    entities = pl.DataFrame([as_text(column).alias(column.name) for column in pl.from_pandas(found.entities())])
    entities = result.group_by("cluster").len("rows in it").join(entities, "cluster", maintain_order="right")
    entities = entities.sort("rows in it", descending=True, maintain_order=True)
    new, known = entities.filter(pl.col("kb_id").is_null()).drop("kb_id"), entities.drop_nulls("kb_id")
    listings = [Listing("New entities", "new", new), Listing("Entities that the knowledge base has", "known", known)]
    if found.columns_ is not None:
        listings.append(Listing("Columns of the raw tables", "columns", pl.from_pandas(found.columns_)))
    figures = {"new entities": new.height, "known entities": known.height, "rows": result.height}
    return Contents("New entities in web tables", figures, [first, second], verdict, [clusters.sizes()], listings)


def _verdict(
    found: Discoverer, result: pl.DataFrame, known: pl.DataFrame, rows: ShownPairs, links: ShownPairs
) -> Verdict:
    """Judge the rows that the truth lists, and give both steps their true labels."""
    fit, instances = TruthFit(result, known, {"id": result["id"]}), links.table(1)["id"]
    if not fit.is_usable:
        return Verdict(fit.misfits)
    linked = known.select(left_id="id", right_id="kb_id").drop_nulls()
    fit.misfits += TruthFit(linked, linked.select(kb_id="right_id"), {"kb_id": instances}).misfits
    together, keys = PairTruth(rows, known.drop("kb_id")), links.subject.keys
    together.fit.is_sample = True
    rows.subject.truth = together.labels(rows.subject.keys)
    links.subject.truth = np.where(keys["left_id"].is_in(known["id"].implode()), holds(linked, keys), UNKNOWN)
    result, labels = result.join(known, "id", "semi"), rows.table(0)

    def case(id: str, kb_id: str | None, truth: str | None, reason: str, **_: object) -> Case:
        mark, told = "wrong" if kb_id else "missed", f"The row is {reason}."
        if (instance := kb_id or truth) not in instances:
            return Case(None, Card((id,), (labels.filter(id=id).row(0, named=True),)), mark, told)
        entity, instance = found.explain_link(id, instance).key
        shown = links.case(entity, instance)
        return shown._replace(mark=mark, reason=f"{told} {shown.reason}")

    astray = result.join(known.select("id", truth="kb_id"), "id").filter(pl.col("kb_id").ne_missing(pl.col("truth")))
    if_new = pl.when(pl.col("kb_id").is_null()).then(pl.lit("taken for new, but is known"))
    reason = if_new.when(pl.col("truth").is_null()).then(pl.lit("linked, but is new"))
    astray = astray.with_columns(reason=reason.otherwise(pl.lit("linked to the wrong instance"))).sort("id")
    new = [one.filter(pl.col("kb_id").is_null()).select("id") for one in (result, known)]
    scores = [
        score("Rows of new entities", *new),
        score("Rows linked to an instance", *(one.select("id", "kb_id").drop_nulls() for one in (result, known))),
        pairwise("Pairs of rows of one entity", result, known),
    ]
    in_step_one = [one._replace(part=0) for one in together.mistakes("rows-")]
    return Verdict(
        fit.misfits, scores, [mistakes("Rows with the wrong instance, or none", "wrong", astray, case), *in_step_one]
    )
