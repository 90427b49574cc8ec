"""Repair a table by rules that it suggests itself, and by master data, dependencies and people's answers."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Floats
from lfkit.crowd.oracle import Oracle
from lfkit.crowd.panel import Ask
from lfkit.crowd.questions import NO, YES, ItemQuestion
from lfkit.crowd.replies import whole_row
from lfkit.engine.estimator import TaskEstimator
from lfkit.engine.explanation import Explanation
from lfkit.engine.learner import RuleLearner
from lfkit.errors import InputError
from lfkit.learning.cut import decide
from lfkit.repair.evidence.cells import Cell, Cells, recurring, text_of
from lfkit.repair.evidence.context import CellsInContext
from lfkit.repair.judging.fixes import weighed_columns
from lfkit.repair.results.changes import changed, list_changes, list_suggestions
from lfkit.repair.results.repaired import Repaired
from lfkit.repair.rules.base import FIX
from lfkit.repair.rules.dependencies import KINDS, DependencyRule
from lfkit.repair.task import A_BLANK, RepairTask
from lfkit.rules.loading import load_rules
from lfkit.tables.grid import FENCE
from lfkit.tables.rdf import read_knowledge
from lfkit.tables.reading import FilePath, Source, is_delimited, read_cell_types, read_frame, read_verbatim
from lfkit.tables.table import find_column, require_column

Dependencies = Iterable[tuple[str | Sequence[str], str]]


class Repairer(TaskEstimator):
    """Mend the wrong cells of a table, and leave every other cell as it was.

    Parameters
    ----------
    rules
        Repair rules, which propose fixes, and labeling functions, which vote 1 for a fix or 0 against it.
    fds
        Functional dependencies known to hold: pairs of one or more columns and the column that they determine, or a
        table of ``lhs`` and ``rhs``, where ``|`` joins columns. Others are mined in any case.
    master
        Trusted records: a table, or an RDF file (.nt or .ttl).
    protect
        Columns that are never changed. They still count as evidence about the others.
    mine, n_jobs, random_state
        As in `lfkit.RuleLearner`.

    Attributes
    ----------
    table_
        The repaired table: a polars frame if one was given, and otherwise a pandas frame.
    changes_
        A frame of ``row`` (from 0), ``column``, ``old``, ``new``, ``rule`` and ``confidence``.
    suggestions_
        The same for the fixes that were not made for lack of evidence, the likeliest first.

    Examples
    --------
    >>> towns = pd.DataFrame({"zip": ["02139"] * 6, "city": ["Cambridge"] * 5 + ["Cambrdige"]})
    >>> Repairer().fit(towns).changes_[["row", "old", "new", "rule"]].to_numpy().tolist()
    [[5, 'Cambrdige', 'Cambridge', 'zip -> city: typo']]
    """

    def __init__(
        self,
        rules: Any = None,
        *,
        fds: "Source | Dependencies | None" = None,
        master: "Source | None" = None,
        protect: str | Sequence[str] = (),
        mine: bool = False,
        n_jobs: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.rules = rules
        self.fds = fds
        self.master = master
        self.protect = protect
        self.mine = mine
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, table: Source, *, labels: "Source | None" = None) -> Self:
        """Repair the table. ``labels`` is its first rows, clean, or right values by ``row``, ``column`` and ``new``."""
        self._source = table.copy() if isinstance(table, pd.DataFrame) else table
        (self._header, self._frame), self._types = _read(table), read_cell_types(table)
        master = None if self.master is None else read_knowledge(self.master)
        cells, written = CellsInContext(self._frame, master), load_rules(self.rules)
        cells.known, given = {} if labels is None else _read_labels(labels, cells), list(_given_rules(self.fds, cells))
        # A saved model is fitted again from these, when the files may be gone.
        self._inputs = {
            "table": self._source if isinstance(table, pd.DataFrame) else self._frame,
            "labels": None if labels is None else _read(labels)[1],
            "master": master,
            "fds": [(rule.lhs, [rule.rhs]) for rule in given if rule.kind == next(iter(KINDS))],
        }
        protected = [self.protect] if isinstance(self.protect, str) else self.protect
        self._task = RepairTask(cells, written, given, [*map(cells.name, protected)])
        learner = RuleLearner(written, mine=self.mine, n_jobs=self.n_jobs, random_state=self.random_state)
        self.learner_ = learner.fit(self._task, self._task.item_labels())
        self._decode()
        return self

    def result(self) -> pd.DataFrame | pl.DataFrame:
        """Return `table_`."""
        self._learner()
        return self.table_

    def predict(self, table: Source) -> pd.DataFrame | pl.DataFrame:
        """Return a repaired copy of a new table with the fitted columns, by the fitted rules and models."""
        return self.repaired(table).table

    def repaired(self, table: Source) -> Repaired:
        """As `predict`, but return an object with the ``table``, its ``changes``, and `write`.

        The rules read the new rows together with the fitted ones, so a single row can be repaired. A row that is
        exactly as it was counts once, and keeps what people said about it.
        """
        model, fitted, (header, frame) = self._model(), self._task.cells, _read(table)
        names = {name: require_column(frame, name, table="to repair") for name in fitted.codes}
        text = pl.DataFrame([text_of(frame[own].to_frame(name)).to_series() for name, own in names.items()])
        again = recurring(fitted.text, text)
        # Mended reports would make every source look reliable.
        weighed = weighed_columns(self._task.rules, fitted)
        others = changed(fitted.text, self.repaired_.edits.filter(~pl.col("column").is_in(weighed)))
        places = again.fill_null(text.height + again.is_null().cum_sum() - again.is_null())
        known = {(places[row], column): value for (row, column), value in fitted.known.items()}
        master = None if fitted.master is None else fitted.master.text
        cells = CellsInContext(pl.concat([text, others.filter(again.is_null())]), master, known)
        task, known = (
            self._task.for_new(cells, text.height),
            {at: new for at, new in known.items() if at[0] < len(text)},
        )
        changes, doubts = (
            one.with_columns(pl.col("column").replace(names))
            for one in _changes(task, model.judge(task, self.n_jobs), known)
        )
        return Repaired(table, header, frame, changes, doubts, [self.fds, self.master], read_cell_types(table))

    def explain(self, *key: object) -> Explanation:
        """Explain the likeliest fix of the cell with this row number and column."""
        learner = self._learner()
        if not (items := self._task.items_of([*map(str, key)])):
            raise InputError(f"no rule proposes a fix for {', '.join(map(repr, key))}; give a row number and a column")
        return learner.explain(max(items, key=lambda item: learner.probabilities_[item, FIX]))

    def write(self, path: FilePath) -> None:
        """Write the repaired table in the format that the suffix names, and never over an input."""
        self._learner()
        self.repaired_.write(path)

    def csv_bytes(self) -> bytes:
        """Return the repaired table as `write` would put it in a CSV file."""
        self._learner()
        return self.repaired_.csv_bytes()

    def _decode(self) -> None:
        known = self._task.right_values(self.learner_.answers_)
        found = _changes(self._task, self.learner_.probabilities_, known)
        self.repaired_ = Repaired(self._source, self._header, self._frame, *found, [self.fds, self.master], self._types)
        self.table_, self.changes_ = self.repaired_.table, self.repaired_.changes
        self.suggestions_ = self.repaired_.suggestions


class RepairOracle(Oracle):
    """A simulated person who knows the clean table, with its rows in the same order.

    They check the whole row that a question shows, or without ``whole_rows`` only its highlighted cell.

    Examples
    --------
    >>> sizes = pd.DataFrame({"size": ["12 oz", "16 oz"] * 20})
    >>> person = RepairOracle(pd.DataFrame({"size": ["12", "16"] * 20}))
    >>> repair_table(sizes, budget=2, ask=person)["size"].unique().tolist()
    ['12', '16']
    """

    def __init__(self, truth: Source, *, error: float = 0.0, whole_rows: bool = True, random_state: int = 0) -> None:
        super().__init__(self._look_up, error=error, random_state=random_state)
        self.clean, self.whole_rows = text_of(_read(truth)[1]), whole_rows

    def _look_up(self, question: ItemQuestion) -> tuple[str, str | None]:
        row, column = question.card.key
        if int(row) >= self.clean.height:
            raise InputError(f"the truth has {self.clean.height:,} rows, and no row {row}; give the whole clean table")
        record = question.card.records[0]
        # A truth may lack columns that nobody asks about, and then can't vouch for the row.
        is_whole = self.whole_rows and all(find_column(self.clean, name) for name in record)
        right = {
            name: self.clean[int(row), require_column(self.clean, name, table="truth")]
            for name in (record if is_whole else [column])
        }
        mended = {name: value for name, value in right.items() if value != record[name]}
        if is_whole:
            return NO if column in mended else YES, whole_row(mended)
        return (NO, mended[column] or A_BLANK) if mended else (YES, None)


def repair_table(
    table: Source,
    *,
    fds: "Source | Dependencies | None" = None,
    master: "Source | None" = None,
    protect: str | Sequence[str] = (),
    rules: Any = None,
    labels: "Source | None" = None,
    budget: int = 0,
    ask: Ask = "browser",
    answers: FilePath | None = None,
    mine: bool = False,
    random_state: int = 0,
) -> pd.DataFrame | pl.DataFrame:
    """Return a repaired copy of the table. The parameters are those of `Repairer`, which also lists the changes.

    Examples
    --------
    >>> towns = pd.DataFrame({"zip": ["02139"] * 3, "city": ["Cambridge", "Cambridge", "Boston"]})
    >>> repair_table(towns, fds=[("zip", "city")])["city"].tolist()
    ['Cambridge', 'Cambridge', 'Cambridge']
    """
    repairer = Repairer(rules, fds=fds, master=master, protect=protect, mine=mine, random_state=random_state)
    repairer.fit(table, labels=labels)
    return (repairer.refine(budget, ask, answers=answers) if budget or answers else repairer).table_


def _changes(task: RepairTask, probabilities: Floats, known: dict[Cell, str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the changes, and the fixes that are only suggested."""
    fixes = task.fixes.with_columns(confidence=probabilities[:, FIX])
    changes = list_changes(fixes.filter(decide(probabilities, None) == FIX), known, task.cells.text)
    return changes, list_suggestions(fixes, changes, known)


def _read(table: Source) -> tuple[list[str], pl.DataFrame]:
    header, frame = read_verbatim(table.reset_index(drop=True) if isinstance(table, pd.DataFrame) else table)
    fenced = is_delimited(table) and frame.height and [cell for cell in frame.row(-1) if cell] == [FENCE]
    return header, frame.head(-1) if fenced else frame


def _given_rules(fds: Any, cells: Cells) -> Iterator[DependencyRule]:
    if isinstance(fds, str | os.PathLike | pd.DataFrame | pl.DataFrame):
        frame = text_of(read_frame(fds))
        fds = frame.select(require_column(frame, side, table="fds") for side in ("lhs", "rhs")).rows()
    for pair in fds or ():
        if isinstance(pair, str) or len(pair) != 2:
            raise InputError(f"a dependency is a pair, such as ('zip', 'city'); got {pair!r}")
        lhs, rhs = (
            side.split("|") if isinstance(side, str) and side not in cells.codes else np.ravel(side) for side in pair
        )
        for column in rhs:
            yield from (DependencyRule([*map(cells.name, lhs)], cells.name(column), kind, given=True) for kind in KINDS)


def _read_labels(source: Source, cells: Cells) -> dict[Cell, str]:
    frame = text_of(_read(source)[1])
    if frame.columns == cells.text.columns:
        given = [(str(row), column.name, value) for column in frame for row, value in enumerate(column)]
    else:
        frame = text_of(read_frame(source))
        given = frame.select(require_column(frame, name, table="labels") for name in ("row", "column", "new")).rows()
    known: dict[Cell, str] = {}
    for row, column, value in given:
        if not row.isdecimal() or int(row) >= len(cells):
            raise InputError(f"the labels name the row {row!r}; give a row number from 0 to {len(cells) - 1}")
        if known.setdefault((int(row), cells.name(column)), value) != value:
            raise InputError(f"the labels give row {row} of column {column!r} two values; keep one")
    return known
