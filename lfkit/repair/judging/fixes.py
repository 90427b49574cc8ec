"""From the rules' proposals to one row for each fix."""

from collections.abc import Collection, Iterable, Sequence

import polars as pl

from lfkit.repair.evidence.context import CellsInContext
from lfkit.repair.rules.base import NOTHING, SUGGESTED, SURE, RepairRule
from lfkit.repair.rules.dependencies import KINDS, DependencyRule, mine_dependencies
from lfkit.repair.rules.master import EditingRule, KnowledgeRule, SherlockRule
from lfkit.repair.rules.similarity import SimilarityRule
from lfkit.repair.rules.sources import SourcesRule, mine_sources

KEY = ["row", "column", "new"]
_LEAST_CHANCE = 0.02
_SURE_TYPO = 0.7
_ERRORS_PER_TYPO = 5  # most errors are not plain typos


def candidate_rules(cells: CellsInContext, given: Sequence[RepairRule], protected: Collection[str]) -> list[RepairRule]:
    """Return the given rules, and then those that the table and its master data suggest."""
    held = [one for one in given if isinstance(one, DependencyRule) and one.given and len(one.lhs) == 1]
    linked = cells.master.columns if cells.master else {}
    suggested = [
        *(kind(column) for kind in (SherlockRule, EditingRule, KnowledgeRule) for column in linked),
        *(DependencyRule(lhs, rhs, kind) for lhs, rhs in mine_dependencies(cells) for kind in KINDS),
        *mine_sources(cells, {(cells.name(one.lhs[0]), cells.name(one.rhs)) for one in held}),
        *(SimilarityRule(column, suggest=True) for column in cells.codes),
    ]
    rules: dict[str, RepairRule] = {}
    for rule in (*given, *suggested):
        rules.setdefault(rule.name, rule)
    allowed = [rule for rule in rules.values() if cells.name(rule.column) not in protected]
    # Where the sources are weighed, a plain majority would undo that, and their values say nothing of other cells.
    weighed = weighed_columns(rules.values(), cells)
    return [
        rule
        for rule in allowed
        if not (isinstance(rule, DependencyRule) and weighed.intersection(map(cells.name, [*rule.lhs, rule.rhs])))
    ]


def weighed_columns(rules: Iterable[RepairRule], cells: CellsInContext) -> set[str]:
    """Return the columns whose values the sources' reliability decides."""
    return {cells.name(rule.column) for rule in rules if isinstance(rule, SourcesRule) and not rule.suggest}


def proposed_by(rule: RepairRule, cells: CellsInContext) -> pl.DataFrame:
    """Return the rule's proposals, with its column, name and kind."""
    return labelled(rule.propose(cells), cells.name(rule.column), rule.name, rule.kind)


def labelled(found: pl.DataFrame, column: str, rule: str, kind: str) -> pl.DataFrame:
    return found.with_columns(column=pl.lit(column), rule=pl.lit(rule), kind=pl.lit(kind))


def gather(rules: Sequence[RepairRule], cells: CellsInContext) -> pl.DataFrame:
    """Return every proposal worth a thought.

    "xl" for "al" may be a typo or another state. It is taken for a typo as far as the sure typos in the table's
    other columns lead one to expect that many in this one.
    """
    # Every dependency must be there before the first proposes, since they check each other.
    for rule in rules:
        if isinstance(rule, DependencyRule):
            rule.dependency(cells)
    found = pl.concat([labelled(NOTHING, "", "", ""), *(proposed_by(rule, cells) for rule in rules)])
    sure = pl.col("kind").is_in(["typo", "similarity"]) & (pl.col("chance") > _SURE_TYPO)
    suspects = pl.col("row").filter(pl.col("if_dirty") > 0.5).n_unique()
    columns = found.group_by("column").agg(typos=pl.col("row").filter(sure).n_unique(), suspects=suspects)
    # A column with no suspects, such as one of amounts, would hide its errors, and so says nothing.
    telling = columns.filter(pl.col("suspects") > 0)["typos"].sort().head(-1)
    expected = _ERRORS_PER_TYPO * telling.sum() / (len(telling) + 1)
    chance = pl.max_horizontal("chance", pl.col("if_dirty") * (expected / (suspects.over("column") + 1)).clip(0, 1))
    suggesting = [rule.name for rule in rules if isinstance(rule, SimilarityRule) and rule.suggest]
    chance *= pl.when(pl.col("rule").is_in(suggesting)).then(SUGGESTED).otherwise(1)
    return found.with_columns(chance=chance).filter(pl.col("chance") >= _LEAST_CHANCE)


def merge(found: pl.DataFrame) -> pl.DataFrame:
    """Return each fix once, with all its ``proposers``, and the rule, kind and chance of the surest."""
    ranked = found.sort("chance", descending=True, maintain_order=True)
    surest = pl.col("rule", "kind").first(), pl.col("chance").first().clip(0, SURE)
    return ranked.group_by(KEY).agg(*surest, proposers=pl.col("rule")).sort(KEY)
