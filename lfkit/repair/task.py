"""Repair as the engine sees it."""

import copy
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Self

import numpy as np
import polars as pl
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Floats, Ints
from lfkit.crowd.questions import NO, YES, Answer, Card, ItemQuestion
from lfkit.engine.task import Task
from lfkit.learning.stage import UNKNOWN, Stage
from lfkit.repair.cells import Cells
from lfkit.repair.fixes import KEY, candidate_rules, gather, labelled, merge, proposed_by
from lfkit.repair.items import common_kinds, describe, features_of, items_of
from lfkit.repair.master import ContradictsMaster
from lfkit.repair.probes import common_shapes, ranked_probes
from lfkit.repair.rewrites import RewriteRule, chance_of, induce
from lfkit.repair.rules import CLASSES, FIX, KEEP, NOTHING, SURE, FixingRule, RepairRule
from lfkit.repair.weighing import Weighing, most_odds
from lfkit.rules.apply import apply_rules

Cell = tuple[int, str]
A_BLANK = '""'
PROMPT = f"Is this cell right? If not, give the right value, or {A_BLANK} for a blank."
CORRECTION = "correction"
_WORD_OF_A_PERSON = 3  # answers' worth: whoever looks at a cell outweighs any rule
_FRUITLESS_PROBES = 10
_LEAST_WORTH = 2.0  # cells
_MOST_EXAMPLES, _MOST_MINED = 20, 200


class RepairTask(Task):
    """Each item is a new value for a cell. One whose ``new`` is null only lets the cell be asked about.

    ``written`` are the user's rules, ``given`` their dependencies, and ``labels`` the right values of some cells.
    """

    classes = CLASSES
    has_none = False  # a cell changes only if the fix is more likely right than wrong

    def __init__(
        self, cells: Cells, written: Sequence[LabelingFunction], given: Sequence[RepairRule], labels: Mapping[Cell, str]
    ) -> None:
        self.cells, self.written, self.labels, self.known = cells, written, dict(labels), dict(labels)
        self.rules = candidate_rules(cells, [*(one for one in written if isinstance(one, RepairRule)), *given])
        self.judges = [at for at, one in enumerate(written) if not isinstance(one, RepairRule)]
        self.found, self.shapes = gather(self.rules, cells), common_shapes(cells)
        self._learn()

    def for_new(self, cells: Cells, n_rows: int) -> Self:
        """Return the task for the first rows of other cells, with these rules, and the chances that they have here."""
        new = copy.copy(self)
        found = pl.concat([gather(self.rules, cells), *(proposed_by(one, cells) for one in self.induced)])
        new.cells, new.fixes = cells, describe(merge(found.filter(pl.col("row") < n_rows)), cells, {})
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
        chance = odds / (1 + np.bincount(self._cell, odds)[self._cell])
        return np.column_stack([1 - chance, chance])

    def leads(self, probabilities: Floats) -> Iterator[int]:
        """Yield cells whose answer would test an induced rule, or may give a new one."""
        fixes = self.fixes.with_row_index("item").with_columns(p=probabilities[:, FIX])
        doubt = 2 * pl.col("p") * (1 - pl.col("p"))
        induced = fixes.filter(
            ~pl.col("known"), pl.col("p") < 0.95, pl.col("rule").is_in([one.name for one in self.induced])
        )
        tests = induced.group_by("rule").agg(doubt.sum(), pl.col("item").get(doubt.arg_max())).drop("rule").rows()
        right = [cell for cell, value in self.known.items() if value == self.cells.text[cell]]
        fruitless = len({(row, shape.column) for shape in self.shapes for row in shape.rows}.intersection(right))
        done = {*self.known, *fixes.filter(pl.col("p") > 0.25).select("row", "column").rows()}
        probes = sorted(ranked_probes(self.shapes, done, Counter(column for _, column in right)), reverse=True)
        allowed = max(_FRUITLESS_PROBES + len(self.known) // 5 - fruitless, 0)
        tests += [(worth, self.items_of((str(row), column))[0]) for worth, row, column in probes[:allowed]]
        yield from (item for worth, item in sorted(tests, reverse=True) if worth >= _LEAST_WORTH)

    def absorb(self, answers: Sequence[Answer]) -> bool:
        if (known := self.right_values(answers)) == self.known:
            return False
        self.known = known
        self._learn()
        return True

    def interpret(self, answer: Answer) -> list[tuple[int, int]]:
        value = self._value(answer)
        items = [item for item in self.items_of(answer.key[1:]) if self.fixes["new"][item] is not None]
        if value is None:  # wrong, but the person gave no other value
            return [(item, FIX) for item in items[:1]]
        return [(item, int(self.fixes["new"][item] == value)) for item in items] * _WORD_OF_A_PERSON

    def right_values(self, answers: Sequence[Answer]) -> dict[Cell, str]:
        """Return the labels, and the value that most people gave for each cell that they saw."""
        said = defaultdict(list)
        for answer in answers:
            if answer.key[0] == "item" and (value := self._value(answer)) is not None:
                said[int(answer.key[1]), answer.key[2]].append(value)
        return {cell: Counter(values).most_common(1)[0][0] for cell, values in said.items()} | self.labels

    def item_labels(self) -> Ints:
        """Return each item's label, by the known cells."""
        fixes = self.fixes.select(KEY).rows()
        return np.array(
            [int(self.labels[fix[:2]] == fix[2]) if fix[:2] in self.labels else UNKNOWN for fix in fixes], int
        )

    def _value(self, answer: Answer) -> str | None:
        if answer.choice == YES:
            return str(self.cells.text[int(answer.key[1]), answer.key[2]])
        return None if answer.choice is None else "" if answer.correction == A_BLANK else answer.correction

    def _learn(self) -> None:
        """Induce rules from the known cells, and append the fixes that are new."""
        found, corrections, induced = [self.found], [], {}
        taken = {one.name for one in self.rules}
        for column, cells in groupby(sorted(self.known, key=lambda cell: cell[::-1]), lambda cell: cell[1]):
            text, known = self.cells.text[column], {cell[0]: self.known[cell] for cell in cells}
            wrong = {row: value for row, value in known.items() if value != text[row]}
            given = pl.DataFrame({"row": list(wrong), "new": list(wrong.values())}, NOTHING.select("row", "new").schema)
            corrections.append(labelled(given.with_columns(chance=SURE, if_dirty=0.0), column, CORRECTION, CORRECTION))
            for old, new in list(dict.fromkeys((text[row], value) for row, value in wrong.items()))[:_MOST_EXAMPLES]:
                for one, belief in induce(column, old, new):
                    if one.name not in taken and (made := proposed_by(one, self.cells)).height > 1:
                        taken.add(one.name)
                        induced[one.name] = one
                        one.set_chance(chance_of(made, belief, text, known))
                        found.append(made.with_columns(chance=pl.lit(one.chance)))
        self.induced = list(induced.values())
        proposed = pl.concat(found)
        merged = merge(pl.concat([proposed, *(one.join(proposed, on=KEY, how="anti") for one in corrections)]))
        probes = [(row, shape.column, None) for shape in self.shapes for row in shape.rows]
        first = [pl.DataFrame(probes, self.found.select(KEY).schema, orient="row"), merge(self.found).select(KEY)]
        keys = pl.concat([*first, merged.select(KEY)]).unique(maintain_order=True)
        self.fixes = describe(keys.join(merged, on=KEY, how="left", maintain_order="left"), self.cells, self.known)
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
        if self.known:
            wanted = apply_rules([self.written[at] for at in self.judges], self.items).for_class(FIX).sum(axis=1) > 0
            limits = most_odds(pl.concat([self.fixes, earlier]))[: self.fixes.height]
            self._most_odds = np.where(wanted | barred, self._most_odds, limits)
