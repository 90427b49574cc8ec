"""Repair as the engine sees it."""

import copy
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Self

import numpy as np
import polars as pl
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Floats, Ints
from lfkit.crowd.questions import NO, YES, Answer, Card, ItemQuestion
from lfkit.crowd.replies import read_row
from lfkit.engine.task import Task
from lfkit.errors import LfkitWarning
from lfkit.learning.odds import one_at_most
from lfkit.learning.stage import UNKNOWN, Stage
from lfkit.repair.evidence.cells import Cell
from lfkit.repair.evidence.context import CellsInContext
from lfkit.repair.judging.fixes import KEY, candidate_rules, gather, labelled, merge, proposed_by, weighed_columns
from lfkit.repair.judging.items import common_kinds, describe, features_of, items_of
from lfkit.repair.judging.questions import common_shapes, ranked_cells
from lfkit.repair.judging.weighing import Weighing, most_odds
from lfkit.repair.rules.base import CLASSES, CORRECTION, FIX, KEEP, NOTHING, SURE, RepairRule
from lfkit.repair.rules.fixing import FixingRule
from lfkit.repair.rules.induction import induce
from lfkit.repair.rules.master import ContradictsMaster
from lfkit.repair.rules.rewrites import RewriteRule
from lfkit.repair.rules.sources import SourcesRule
from lfkit.rules.apply import apply_rules
from lfkit.tables.table import find_column

A_BLANK = '""'
PROMPT = f"Is this cell right? If not, give the right value, or {A_BLANK} for a blank."
_WORD_OF_A_PERSON = 3  # answers' worth: whoever looks at a cell outweighs any rule
_MOST_MINED = 200


class RepairTask(Task):
    """Each item is a new value for a cell. One whose ``new`` is null only lets the cell be asked about.

    ``written`` are the user's rules, and ``given`` their dependencies. No cell of a ``protected`` column is an item.
    """

    classes = CLASSES
    has_none = False  # a cell changes only if the fix is more likely right than wrong

    def __init__(
        self,
        cells: CellsInContext,
        written: Sequence[LabelingFunction],
        given: Sequence[RepairRule],
        protected: Collection[str],
    ) -> None:
        self.cells, self.written = cells, written
        self.columns = [name for name in cells.codes if name not in protected]
        self.labels = cells.known = {cell: value for cell, value in cells.known.items() if cell[1] in self.columns}
        own = [one for one in written if isinstance(one, RepairRule)]
        self.rules = candidate_rules(cells, [*own, *given], protected)
        self.judges = [at for at, one in enumerate(written) if not isinstance(one, RepairRule)]
        self._found = gather([one for one in self.rules if not isinstance(one, SourcesRule)], cells)
        self.shapes = common_shapes(cells, self.columns)
        probes = [(row, shape.column, None) for shape in self.shapes for row in shape.examples]
        self._first = pl.DataFrame(probes, self._found.select(KEY).schema, orient="row")
        self._learn()
        self._first = self.fixes.select(KEY)

    def for_new(self, cells: CellsInContext, n_rows: int) -> Self:
        """Return the task for the first rows of other cells, with these rules, and the chances that they have here."""
        new = copy.copy(self)
        found = pl.concat([gather(self.rules, cells), *(proposed_by(one, cells) for one in self.induced)])
        new.cells, new.fixes = cells, describe(merge(found.filter(pl.col("row") < n_rows)), cells)
        new.fixes = new.fixes.with_columns(known=False)  # the fitted fixes stand for the answers, each once
        new._describe(self.fixes.filter("known"))
        return new

    def question(self, item: int) -> ItemQuestion:
        return self._about(self.fixes["row"][item], self.fixes["column"][item], self.fixes["new"][item])

    def recall(self, key: tuple[str, ...]) -> ItemQuestion | None:
        """An answer about a cell stands even when no rule proposes to change it any longer."""
        is_cell = len(key) == 2 and key[0].isdecimal() and int(key[0]) < len(self.cells) and key[1] in self.cells.text
        return self._about(int(key[0]), key[1], None) if is_cell else None

    def _about(self, row: int, column: str, suggestion: str | None) -> ItemQuestion:
        record = self.cells.text.row(row, named=True)
        card = Card((str(row), column), (record,), ((column, 0, len(record[column])),))
        return ItemQuestion(PROMPT, card, (YES, NO), corrects="value", suggestion=suggestion)

    def find(self, key: tuple[str, ...]) -> int | None:
        return next(iter(self.items_of(key)), None)

    def items_of(self, key: Sequence[str]) -> list[int]:
        """Return the fixes of the cell with this row number and column, the likeliest first."""
        if len(key) != 2 or not key[0].isdecimal():
            return []
        found = self.fixes.with_row_index("item").filter(row=int(key[0]), column=key[1])
        return found.sort("chance", descending=True, maintain_order=True)["item"].to_list()

    def stages(self, random_state: int) -> dict[str, Stage]:
        return {"table's evidence": Weighing(self.judges + [len(self.written)] * (self.cells.master is not None))}

    def propose_rules(self) -> list[LabelingFunction]:
        used = set(self.fixes["proposers"].explode())
        proposers = [one for one in (*self.rules, *self.induced) if one.name in used]
        return [ContradictsMaster()] * (self.cells.master is not None) + proposers

    def mine_rules(self, belief: Floats, random_state: int) -> list[LabelingFunction]:
        """Turn the fixes made again and again into fixing rules, if they are made wherever the wrong value is."""
        made = self.fixes.filter(belief[:, FIX] > 0.5).filter(pl.col("old") != "").group_by("column", "old", "new")
        # A rewrite says it already, and for every value.
        counts = made.agg(pl.len(), rewritten=(pl.col("kind") == RewriteRule.kind).any())
        repeated = (
            counts.filter(~pl.col("rewritten"))
            .drop("rewritten")
            .filter(pl.col("len") > 1)
            .sort(pl.all())
            .sort("len", descending=True, maintain_order=True)
        )
        common = repeated.head(_MOST_MINED).rows()
        return [FixingRule(*fix) for *fix, count in common if count == (self.cells.text[fix[0]] == fix[1]).sum()]

    def unsupervised(self) -> Floats:
        chance = self.fixes["chance"].to_numpy()
        return np.column_stack([1 - chance, chance])

    def constrain(self, belief: Floats) -> Floats:
        """Let a cell take at most one value."""
        odds = np.minimum(belief[:, FIX] / np.maximum(belief[:, KEEP], 1e-12), self._most_odds)
        with np.errstate(divide="ignore"):
            chance = one_at_most(np.log(odds), self._cell)
        return np.column_stack([1 - chance, chance])

    def leads(self, probabilities: Floats) -> Iterator[int]:
        """Yield cells whose answer would test a rule, or may give a new one."""
        fixes = self.fixes.with_columns(p=probabilities[:, FIX])
        return (self.items_of((str(row), column))[0] for row, column in ranked_cells(fixes, self.shapes, self.cells))

    def absorb(self, answers: Sequence[Answer]) -> bool:
        if (known := self.right_values(answers)) == self.cells.known:
            return False
        self.cells.known = known
        self._learn()
        return True

    def interpret(self, answer: Answer) -> list[tuple[int, int]]:
        row, column = int(answer.key[1]), answer.key[2]
        fixes = self.fixes.with_row_index("item").filter(row=row).drop_nulls("new").sort("chance", descending=True)
        if not (values := self._values(answer)):  # wrong, but the person gave no other value
            return [(item, FIX) for item in fixes.filter(column=column)["item"].head(1)]
        said = fixes.filter(pl.col("column").is_in(list(values))).sort("item").select("item", "column", "new")
        return [(item, int(new == values[name])) for item, name, new in said.rows()] * _WORD_OF_A_PERSON

    def right_values(self, answers: Sequence[Answer]) -> dict[Cell, str]:
        """Return the labels, and the value that most people gave for each cell that they saw."""
        said = defaultdict(list)
        for answer in (answer for answer in answers if answer.key[0] == "item"):
            for column, value in self._values(answer).items():
                said[int(answer.key[1]), column].append(value)
        return {cell: Counter(values).most_common(1)[0][0] for cell, values in said.items()} | self.labels

    def item_labels(self) -> Ints:
        """Return each item's label, by the known cells."""
        fixes = self.fixes.select(KEY).rows()
        return np.array(
            [int(self.labels[fix[:2]] == fix[2]) if fix[:2] in self.labels else UNKNOWN for fix in fixes], int
        )

    def _values(self, answer: Answer) -> dict[str, str]:
        """Return the right values that an answer gives for its row, by column."""
        record, column = self.cells.text.row(int(answer.key[1]), named=True), answer.key[2]
        if answer.choice is None:
            values = {}
        elif (mended := read_row(answer.correction)) is not None:
            found = {find_column(self.cells.text, name): value for name, value in mended.items()}
            if None in found:
                unknown = [name for name in mended if not find_column(self.cells.text, name)]
                message = f"the answer about row {answer.key[1]} corrects {unknown}, but there is no such column"
                warnings.warn(message, LfkitWarning, stacklevel=2)
            # A misspelt name must not vouch for the very cell that it was meant to correct.
            values = ({} if None in found else record) | {name: value for name, value in found.items() if name}
        elif answer.choice == YES:
            values = {column: record[column]}
        else:
            values = {} if answer.correction is None else {column: answer.correction}
        given = {name: value for name, value in values.items() if name in self.columns}
        return {name: "" if value == A_BLANK != record[name] else value for name, value in given.items()}

    def _learn(self) -> None:
        """Weigh the sources and induce rules by the known cells, and append the fixes that are new."""
        cells, corrections = self.cells, []
        found = [self._found, gather([one for one in self.rules if isinstance(one, SourcesRule)], cells)]
        taken, weighed = {one.name for one in self.rules}, weighed_columns(self.rules, cells)
        self.induced: list[RepairRule] = []
        for column in sorted({column for _, column in cells.known}):
            text, known = cells.text[column], cells.known_in(column)
            wrong = {row: value for row, value in known.items() if value != text[row]}
            given = pl.DataFrame({"row": list(wrong), "new": list(wrong.values())}, NOTHING.select("row", "new").schema)
            corrections.append(labelled(given.with_columns(chance=SURE, if_dirty=0.0), column, CORRECTION, CORRECTION))
            for one in () if column in weighed else induce(text, known):
                if one.name not in taken and (made := proposed_by(one, cells)).height > 1:
                    self.induced.append(one)
                    found.append(made)
        proposed = pl.concat(found)
        merged = merge(pl.concat([proposed, *(one.join(proposed, on=KEY, how="anti") for one in corrections)]))
        keys = pl.concat([self._first, merged.select(KEY)]).unique(maintain_order=True)
        self.fixes = describe(keys.join(merged, on=KEY, how="left", maintain_order="left"), cells)
        self._kinds = common_kinds(self.fixes)
        self._describe(self.fixes.clear())

    def _describe(self, earlier: pl.DataFrame) -> None:
        """Make items of the fixes. What people said of ``earlier`` ones, in another table, may back them too."""
        self.features, self.feature_names = features_of(self.fixes, self._kinds)
        self.items = items_of(self.fixes, self.cells)
        self._cell = self.fixes.select(pl.struct("row", "column").rank("dense")).to_series().to_numpy().astype(int)
        # What a person rules out, or what no rule proposes any longer, is never written.
        barred = (self.fixes["rule"].is_null() | self.fixes["refuted"]).to_numpy()
        self._most_odds = np.where(barred, 0, np.inf)
        if self.cells.known:
            wanted = apply_rules([self.written[at] for at in self.judges], self.items).for_class(FIX).sum(axis=1) > 0
            limits = most_odds(pl.concat([self.fixes, earlier]))[: self.fixes.height]
            self._most_odds = np.where(wanted | barred, self._most_odds, limits)
