"""The page's contents for schemas, repair, extraction and a user's own items."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lfkit.engine.explanation import Explanation
from lfkit.engine.frames import class_numbers
from lfkit.engine.learner import RuleLearner
from lfkit.errors import InputError
from lfkit.extraction.entities import EntityExtractor
from lfkit.extraction.extractor import NONE, read_columns, read_spans
from lfkit.extraction.relations import RelationExtractor, RelationOracle
from lfkit.repair.repairer import Repairer, RepairOracle
from lfkit.repair.rules import CLASSES, FIX
from lfkit.report.accuracy import Score
from lfkit.report.contents import Contents, Listing
from lfkit.report.evidence import MOST_BARS, MOST_LISTED, decisions_of, describe, tally
from lfkit.schema.matcher import SchemaMatcher, SchemaOracle
from lfkit.tables.reading import Source
from lfkit.tables.table import require_column


def of_schema_matcher(matcher: SchemaMatcher, truth: Source | None) -> Contents:
    pairs = matcher.matches_
    found = pairs[pairs["match"] == 1]
    rows = [(source, target, f"{score:.3f}") for source, target, score, _ in found.head(MOST_LISTED).to_numpy()]
    listing = Listing(f"Matches ({len(rows):,} of {len(found):,})", ["source", "target", "score"], rows)
    alone = pairs["source_column"][~pairs["source_column"].isin(found["source_column"])].unique()
    part = replace(decisions_of(matcher.learner_, "pairs of columns"), listings=[listing])
    if len(alone):
        part.facts["Without a partner"] = ", ".join(alone)
    figures = {"source columns": pairs["source_column"].nunique(), "without a partner": len(alone)}
    contents = Contents("Columns that mean the same", figures | {"matches": len(found)}, [part])
    if truth is not None:
        matched = set(zip(found["source_column"], found["target_column"], strict=True))
        contents.scores = [Score.of_sets("Pairs of columns", matched, SchemaOracle(truth).matches)]
    return contents


def of_repairer(repairer: Repairer, truth: Source | None) -> Contents:
    learner, changes = repairer.learner_, repairer.changes_
    task: Any = learner.task_
    fixes, text = task.fixes, task.cells.text
    common = changes.value_counts(["column", "old", "new"]).head(MOST_BARS).reset_index()
    scores = np.where(fixes["new"].is_null(), np.nan, learner.probabilities_[:, FIX])

    def note(item: int) -> str:
        return f"“{fixes['old'][item]}” → “{fixes['new'][item] or ''}”"

    def explain(item: int) -> Explanation:
        beliefs = {name: float(belief[item, FIX]) for name, belief in learner.beliefs_.items()}
        return replace(learner.explain(item), about=CLASSES[FIX], probability=float(scores[item]), beliefs=beliefs)

    # No estimate from answers: an answer becomes a rule, so no fix can be judged without it.
    part = describe(learner, "proposed fixes", scores, learner.predictions_ == FIX, 0.5, explain, note)
    part.tallies = [tally("Changes, by column", changes["column"])]
    part.listings = [Listing("The commonest changes", ["column", "old", "new", "cells"], common.to_numpy().tolist())]
    figures = {"rows": text.height, "rows changed": changes["row"].nunique(), "cells changed": len(changes)}
    contents = Contents("Repairs to a table", figures, [part])
    if truth is not None:
        clean = RepairOracle(truth).clean
        if clean.height != text.height:
            raise InputError(f"the truth has {clean.height:,} rows and the table {text.height:,}; give it whole, clean")
        right = {name: clean[require_column(clean, name, table="truth")] for name in text.columns}
        mended = sum(
            (right[str(name)].gather(own["row"].to_numpy()).to_numpy() == own["new"].to_numpy()).sum()
            for name, own in changes.groupby("column")
        )
        wrong = sum((text[name] != right[name]).sum() for name in right)
        contents.scores = [Score("Cells mended", int(mended), len(changes), int(wrong))]
    return contents


def of_entity_extractor(extractor: EntityExtractor, truth: Source | None) -> Contents:
    found = extractor.entities_
    task: Any = extractor.learner_.task_
    part = replace(
        decisions_of(extractor.learner_, "candidate spans"), tallies=[tally("Names, by type", found["type"])]
    )
    contents = Contents("Names in texts", {"texts": len(task.texts), "names found": len(found)}, [part])
    if truth is not None:
        contents.scores = by_class("Names", set(read_spans(found, "result")), set(read_spans(truth, "truth")))
    return contents


def of_relation_extractor(extractor: RelationExtractor, truth: Source | None) -> Contents:
    found = extractor.relations_
    part = replace(
        decisions_of(extractor.learner_, "sentences"), tallies=[tally("Relations, by label", found["label"])]
    )
    contents = Contents("Relations in sentences", {"sentences": len(part.scores), "relations": len(found)}, [part])
    if truth is not None:
        true = {(name, label) for name, label in RelationOracle(truth).labels.items() if label != NONE}
        contents.scores = by_class("Relations", set(read_columns(found, "result", ["id", "label"]).rows()), true)
    return contents


def of_learner(learner: RuleLearner, truth: Any) -> Contents:
    names = pl.Series(learner.classes_).gather(learner.predictions_).to_numpy()
    part = replace(decisions_of(learner, "items"), tallies=[tally("Items, by class", names)])
    figures = {"items": len(names), "classes": len(learner.classes_), "rules": len(learner.rules_)}
    contents = Contents("Items labelled by rules", figures, [part])
    if truth is not None:
        labels = learner.evidence_.votes.checked_labels(class_numbers(truth, learner.classes_))
        known = np.flatnonzero(labels >= 0).tolist()
        found, true = {(at, names[at]) for at in known}, {(at, learner.classes_[labels[at]]) for at in known}
        contents.scores = by_class("Items", found, true)
    return contents


def by_class(noun: str, found: set[tuple[Any, ...]], true: set[tuple[Any, ...]]) -> list[Score]:
    """Score things that end with their class: all together, and then each of the commonest classes."""
    classes = [name for name, _ in tally("", [one[-1] for one in true]).counts[:MOST_BARS]]
    each = [
        Score.of_sets(name, *({one for one in things if one[-1] == name} for things in (found, true)))
        for name in classes
    ]
    return [Score.of_sets(noun, found, true), *each * (len(each) > 1)]
