"""The page's contents for schemas, repair and a user's own items."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lfkit.crowd.questions import Card
from lfkit.engine.classes import class_numbers
from lfkit.engine.explanation import Explanation
from lfkit.engine.learner import RuleLearner
from lfkit.errors import InputError
from lfkit.repair.repairer import Repairer, RepairOracle
from lfkit.repair.rules.base import CLASSES, FIX
from lfkit.report.accuracy import random_sample
from lfkit.report.contents import UNSURE, Contents, Decisions, Listing, Tally, Verdict
from lfkit.report.decided import DecidedItems
from lfkit.report.decisions import decisions_of, facts_of
from lfkit.report.truth import judge, judge_classes
from lfkit.schema.matcher import SchemaMatcher, SchemaOracle
from lfkit.tables.reading import Source
from lfkit.tables.table import require_column

_SIDES = {"source_column": "left_name", "target_column": "right_name"}
_FIX = ["row", "column", "new"]


def sampled_decisions(subject: DecidedItems, learner: RuleLearner) -> Decisions:
    """Describe a learner's own decisions, with what its random answers say of them."""
    return replace(decisions_of(subject, facts_of(learner)), sample=random_sample(learner, subject.cut))


def of_schema_matcher(matcher: SchemaMatcher, truth: Source | None) -> Contents:
    learner, text = matcher.learner_, dict.fromkeys(_SIDES, pl.String)
    keys = pl.DataFrame({side: list(learner.task_.items[name].data) for side, name in _SIDES.items()}, text)
    subject, verdict = DecidedItems.of(learner, "pairs of columns", keys), None
    found = keys.with_columns(score=subject.scores).filter(subject.accepted).sort("score", descending=True)
    names = {side: keys[side].unique(maintain_order=True) for side in _SIDES}
    if truth is not None:
        true = pl.DataFrame(sorted(SchemaOracle(truth).matches), text, orient="row")
        # A target column that is on no shortlist is not among the items, yet the table may well have it.
        unlisted = true["target_column"].filter(~true["target_column"].is_in(names["source_column"].implode()))
        ids = names | {"target_column": pl.concat([names["target_column"], unlisted])}
        verdict = judge(subject, "Pairs of columns", found.drop("score"), true, ids)
    figures, left_over = {"matches": found.height}, []
    for side, own in names.items():
        alone, name = own.to_frame().join(found, side, "anti", maintain_order="left"), side.removesuffix("_column")
        figures[f"of {len(own):,} {'shortlisted ' * (name == 'target')}{name} columns have no partner"] = alone.height
        left_over.append(Listing(f"{name.capitalize()} columns without a partner", f"unmatched-{name}", alone))
    part, listed = sampled_decisions(subject, learner), [Listing("Matches", "matches", found)]
    return Contents("Columns that mean the same", figures, [part], verdict, found=listed, left_over=left_over)


def of_repairer(repairer: Repairer, truth: Source | None) -> Contents:
    learner, changes, verdict = repairer.learner_, repairer.repaired_.edits, None
    task: Any = learner.task_
    fixes, text = task.fixes, task.cells.text
    scores = np.where(fixes["new"].is_null(), np.nan, learner.probabilities_[:, FIX])

    def explain(item: int) -> Explanation:
        beliefs = {name: float(belief[item, FIX]) for name, belief in learner.beliefs_.items()}
        return replace(learner.explain(item), about=CLASSES[FIX], probability=float(scores[item]), beliefs=beliefs)

    def card(row: int, column: str, **_: object) -> Card:
        return Card((str(row), column), (text.row(row, named=True),), ((column, 0, len(text[row, column])),))

    subject = replace(
        DecidedItems.of(learner, "proposed fixes", fixes.select(_FIX)), scores=scores, cut=0.5, explain=explain
    )
    if truth is not None:
        verdict = judge(subject, "Cells mended", changes.select(_FIX), _needed_fixes(text, truth), {}, card)
        needed = verdict.scores[0].true
        if needed > text.height * text.width / 2:
            verdict.misfits.append(f"The truth differs in {needed:,} cells, which is most. Are its rows in this order?")
    doubted = fixes.select("row", "column", "old", "new", probability=scores).filter(scores > UNSURE[0])
    doubted = doubted.join(changes, ["row", "column"], "anti").sort("probability", descending=True, maintain_order=True)
    common = changes.group_by("column", "old", "new", maintain_order=True).len("cells")
    return Contents(
        "Repairs to a table",
        {"cells changed": changes.height, f"of {text.height:,} rows changed": changes["row"].n_unique()},
        # No estimate from answers: an answer becomes a rule, so no fix can be judged without it.
        [decisions_of(subject, facts_of(learner))],
        verdict,
        [Tally.of("Changes, by column", changes["column"])],
        [Listing("The commonest changes", "changes", common.sort("cells", descending=True, maintain_order=True))],
        [Listing("Suspect cells that were left as they are", "unchanged", doubted)],
    )


def _needed_fixes(text: pl.DataFrame, truth: Source) -> pl.DataFrame:
    clean = RepairOracle(truth).clean
    if clean.height != text.height:
        raise InputError(f"the truth has {clean.height:,} rows and the table {text.height:,}; give it whole, clean")
    rows = pl.int_range(text.height, eager=True)
    right = {name: clean[require_column(clean, name, table="truth")] for name in text.columns}
    return pl.concat(
        pl.select(row=rows, column=pl.lit(name), new=new).filter(new != text[name]) for name, new in right.items()
    )


def of_learner(learner: RuleLearner, truth: Any) -> Contents:
    keys = pl.select(item=pl.int_range(len(learner.predictions_)).cast(pl.String))
    subject, verdict = DecidedItems.of(learner, "items", keys), None
    if truth is not None:
        labels = subject.votes.checked_labels(class_numbers(truth, learner.classes_))
        known = keys.filter(labels >= 0).with_columns(label=subject.named(labels[labels >= 0]))
        verdict = judge_classes(subject, known)
    figures = {"items": keys.height, "classes": len(learner.classes_), "rules": len(learner.rules_)}
    return classified("Items labelled by rules", figures, subject, sampled_decisions(subject, learner), verdict)


def classified(
    title: str, figures: dict[str, int], subject: DecidedItems, part: Decisions, verdict: Verdict | None
) -> Contents:
    """Describe a result in which every item has a class."""
    items = subject.keys.with_columns(label=subject.named(subject.decided), probability=subject.scores)
    unvoted = items.filter(subject.votes.matrix.astype(bool).sum(axis=1) == 0)
    tallies, left_over = (
        [Tally.of("Items, by class", items["label"])],
        [Listing("Items with no vote", "unvoted", unvoted)],
    )
    return Contents(title, figures, [part], verdict, tallies, left_over=left_over)
