"""Candidates that a written rule brings: those that it matches among the near pairs, or those equal where it reads."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import polars as pl
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Bools, Ints
from lfkit.engine.model import gather
from lfkit.engine.settling import is_hard
from lfkit.learning.stage import UNKNOWN
from lfkit.matching.blocking.automatic import COPIES_WITHIN, LARGEST_BLOCK, Blocks
from lfkit.matching.comparing.features import COMPETITION
from lfkit.matching.pairs import Pairs, distinct_pairs, positions, subset
from lfkit.matching.profiling.fields import MISSING
from lfkit.matching.profiling.ordering import is_large
from lfkit.matching.profiling.records import Records
from lfkit.matching.scoring.written import is_exported
from lfkit.matching.task import Featurizer, PairTask
from lfkit.rules.apply import apply_rules
from lfkit.rules.labels import MATCH
from lfkit.rules.loading import is_bundled
from lfkit.similarity.hashing import fingerprints
from lfkit.similarity.text import normalise
from lfkit.tables.frames import as_text

FURTHER = 100_000  # near pairs beyond the candidates
TRIED = 1_000  # pairs of a column, to see whether the rules match any


def widened(task: PairTask, rules: Sequence[LabelingFunction]) -> PairTask:
    """Return the task with the pairs that its trusted rules bring, in place of any that earlier rules brought."""
    records, blocked = task.records, subset(task.pairs, np.delete(np.arange(len(task.first)), task.brought))
    if len(task.brought):
        task = task.of_rivals(records, blocked, task.featurizer, task.partner_limit)
    pairs = with_ruled_pairs(records, blocked, rules, task.featurizer)
    if len(pairs[0]) > len(task.first):
        doubted = task.distrusted(gather(task, rules, len(rules), None), np.full(len(task.first), UNKNOWN))
        if len(trusted := [rule for at, rule in enumerate(rules) if at not in doubted or is_hard(rule)]) < len(rules):
            pairs = with_ruled_pairs(records, blocked, trusted, task.featurizer)
    if len(pairs[0]) > len(task.first):
        task = task.of_rivals(records, pairs, task.featurizer, task.partner_limit)
        task.brought = np.flatnonzero(positions(blocked, *pairs) < 0)
    return task


def with_ruled_pairs(
    records: Records, pairs: Pairs, rules: Sequence[LabelingFunction], featurizer: Featurizer
) -> Pairs:
    """Return the candidates ``pairs``, and the further ones that the rules match. Large tables get no more."""
    matching = [rule for rule in rules if getattr(rule, "label", MATCH) == MATCH and not is_exported(rule.name)]
    matching = [rule for rule in matching if not is_bundled(rule)]
    if not matching or not len(pairs[0]) or is_large(records.tables):
        return pairs

    def task_of(some: Pairs) -> PairTask:
        # They rank below every candidate.
        return featurizer.task(records, some, dict.fromkeys(COMPETITION, np.zeros(len(some[0]), np.float32)))

    def matched(task: PairTask) -> Bools:
        return np.asarray(apply_rules(matching, task.items).for_class(MATCH).sum(axis=1) > 0)

    matched(trial := task_of(_spread(pairs)))
    found = [pairs]
    for more in (*(_sharing(records, column) for column in _columns_read(records, trial.read)), _further(records)):
        new = subset(more, positions(pairs, *more) < 0)
        if len(new[0]) and matched(task_of(_spread(new))).any():
            found.append(subset(new, matched(task_of(new))))
    return distinct_pairs(found)


def _sharing(records: Records, column: str) -> Pairs:
    return distinct_pairs([Blocks(records.sides, [_codes(records, column)]).pairs(LARGEST_BLOCK, COPIES_WITHIN)])


def _further(records: Records) -> Pairs:
    """In a small table, return many more of each record's nearest."""
    queries, tokens = records.sides[0], records.texts.tokens
    if (count := min(FURTHER // records.size, 100)) < LARGEST_BLOCK:
        return np.empty(0, np.int32), np.empty(0, np.int32)
    return distinct_pairs([records.index.search(tokens, queries, 0, count, 4000)])


def _spread(pairs: Pairs) -> Pairs:
    return subset(pairs, slice(None, None, len(pairs[0]) // TRIED + 1))


def _columns_read(records: Records, read: set[str]) -> list[str]:
    """Return the columns of both tables that were compared, or read on both sides."""
    shared = {*records.paired, *(set(records.table(0).frame.columns) & set(records.aligned(1).columns))}
    return sorted(name for name in shared if f"similarity_{name}" in read or {f"left_{name}", f"right_{name}"} <= read)


def _codes(records: Records, column: str) -> Ints:
    if column in records.paired:
        return records.field(column).codes
    cells = pl.concat(as_text(records.aligned(side)[column]) for side in range(len(records.tables)))
    prints = fingerprints(normalise(cells))[records.rows + records.offsets]
    return np.where(prints == 0, MISSING, pd.factorize(prints)[0])
