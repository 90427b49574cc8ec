"""What the extractors of entities and of relations share."""

from collections.abc import Collection, Sequence
from typing import Any, Self

import polars as pl

from lfkit.arrays import Ints
from lfkit.engine.estimator import TaskEstimator
from lfkit.engine.learner import RuleLearner
from lfkit.engine.task import Task
from lfkit.errors import InputError
from lfkit.learning.pretrained import Name
from lfkit.tables.frames import as_text
from lfkit.tables.parsing import parse_integers
from lfkit.tables.reading import Source, read_frame
from lfkit.tables.table import load_table, require_column

NONE = "none"


class Extractor(TaskEstimator):
    """An estimator whose class 0 is `NONE`, and whose other classes the user names."""

    def __init__(
        self, rules: Any, encoder: Name | None, id: str | None, mine: bool, n_jobs: int | None, random_state: int
    ) -> None:
        self.rules = rules
        self.encoder = encoder
        self.id = id
        self.mine = mine
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _keep(self, name: str, table: Source, **others: Source | None) -> list[Any]:
        """Read the tables, and keep them under the names of ``fit``'s parameters, for a saved model to be refitted."""
        read = {key: None if source is None else read_frame(source) for key, source in others.items()}
        self._inputs = {name: load_table(table, name=name, id=self.id), **read}
        return list(self._inputs.values())

    def _learn(self, task: Task, rules: Any, labels: Ints) -> Self:
        learner = RuleLearner(rules, mine=self.mine, n_jobs=self.n_jobs, random_state=self.random_state)
        self.learner_ = learner.fit(task, labels)
        self._decode()
        return self


def class_names(named: Sequence[str] | None, seen: set[str], noun: str, nones: Collection[str] = (NONE,)) -> list[str]:
    """Return the ``named`` classes, or else those ``seen``, sorted. None may be spelled as one of the ``nones``."""
    names = [named] if isinstance(named, str) else list(map(str, [] if named is None else named)) or sorted(seen)
    for name in sorted(seen - set(names)):
        raise InputError(f"the {noun} {name!r} is not among the {noun}s {', '.join(names)}; add it there")
    for name in (name for name in names if name.lower() in nones):
        raise InputError(f"{name!r} stands for no {noun}; drop it, or call it something else")
    return list(dict.fromkeys(names))


def require_evidence(budget: int, *sources: object) -> None:
    if not budget and all(source is None for source in sources):
        raise InputError("there is nothing to learn from; give seeds, rules, labels or a budget")


def read_columns(source: Source, table: str, names: Sequence[str]) -> pl.DataFrame:
    """Return these columns as text."""
    frame = read_frame(source)
    return pl.DataFrame({name: as_text(frame[require_column(frame, name, table=table)]) for name in names})


def read_texts(source: Source, id: str | None) -> pl.DataFrame:
    """Return a table of texts with its ``id``, and its ``text`` as text."""
    table = load_table(source, name="texts", id=id)
    text = as_text(table.frame[require_column(table.frame, "text", table="texts")])
    return table.frame.with_columns(id=table.ids, text=text)


def read_spans(source: Source, table: str) -> list[tuple[str, int, int, str]]:
    """Return each row's id, start, end and type."""
    given = read_columns(source, table, ["id", "start", "end", "type"])
    spans = given.with_columns(parse_integers(given["start"]), parse_integers(given["end"]))
    sound = (pl.col("start") >= 0) & (pl.col("start") < pl.col("end")) & pl.all_horizontal(pl.all().is_not_null())
    for row in given.filter(~spans.select(sound).to_series()).head(1).rows():
        raise InputError(f"table {table!r} has the row {row}; give an id, a start from 0, a later end and a type")
    return spans.rows()
