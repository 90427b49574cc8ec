"""Questions sent away as CSV files, and answered by the next run."""

import glob
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

import click
import polars as pl

from lfkit.crowd.asked import Asked, Lookup
from lfkit.crowd.front_end import FrontEnd
from lfkit.crowd.log import AnswerLog, Entry, batch_prefix
from lfkit.crowd.marks import Row, bracketed, one_line, rows_of
from lfkit.crowd.questions import Answer, ItemQuestion, Question
from lfkit.crowd.replies import Target, read_reply, shortcuts, target_of
from lfkit.crowd.wording import about_the_rule
from lfkit.errors import InputError
from lfkit.tables.reading import read_frame
from lfkit.tables.writing import write_frame

_COLUMNS = ("question_id", "answer", "correction", "worker")
_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")


class CsvBatches(FrontEnd):
    """Write the open questions to a CSV file and stop. The next run reads the answers that were filled in.

    Beside a log ``answers.db``, the batches are ``answers-batch-1.csv`` and so on. Every table there whose name
    starts with ``answers-batch-`` is read, and none is ever changed.

    Parameters
    ----------
    answers
        The log's path, by default ``lfkit-answers.db``.

    Examples
    --------
    >>> from lfkit.crowd import CsvBatches, Panel
    >>> with Panel(CsvBatches("answers.db")) as panel:  # doctest: +SKIP
    ...     panel.ask(questions)
    """

    in_one_batch = True

    def open(self, log: AnswerLog, lookup: Lookup) -> None:
        super().open(log, lookup)
        path = Path(log.path or "")
        self._folder, self._prefix = path.parent, batch_prefix(path)
        self._waiting: defaultdict[str, set[Path]] = defaultdict(set)
        self._read_batches()

    def collect(self, questions: Sequence[Question], meanwhile: Sequence[Question]) -> bool:
        asked = [(Asked.of(question), question) for question in questions]
        files = {path for one, _ in asked for path in self._waiting.get(one.id, ())}
        if new := [(one, question) for one, question in asked if one.id not in self._waiting]:
            self.log.export([(one, json.dumps(target_of(question))) for one, question in new])
            lines = [_line(one.id, question) for one, question in new]
            columns = dict.fromkeys(column for line in lines for column in line)
            files.add(path := self._next_path())
            write_frame(pl.DataFrame(lines, schema=dict.fromkeys(columns, pl.String)), path)
        names = ", ".join(map(str, sorted(files)))
        click.echo(f"Questions are waiting in {names}. Fill in the answer column, then run this again.", err=True)
        return False

    def _files(self) -> list[Path]:
        found = self._folder.glob(glob.escape(self._prefix) + "*")
        return sorted(path for path in found if path.suffix.lower() in _SUFFIXES)

    def _next_path(self) -> Path:
        taken = {number for path in self._files() for number in re.findall(r"^\d+", path.name[len(self._prefix) :])}
        return self._folder / f"{self._prefix}{next(n for n in count(1) if str(n) not in taken)}.csv"

    def _read_batches(self) -> None:
        """Log every good answer before reporting a bad one."""
        exported = self.log.exported()
        entries: dict[tuple[str, str], Entry] = {}
        unsigned = Counter[str]()
        problems = []
        for path in self._files():
            try:
                lines = list(_read_lines(path))
            except InputError as error:
                problems.append(str(error))
                continue
            for number, (question, typed, correction, worker) in enumerate(lines, 2):
                if not (typed or correction):
                    self._waiting[question].add(path)
                    continue
                if not worker:
                    unsigned[question] += 1
                    worker = f"csv {unsigned[question]}"
                try:
                    entries[question, worker] = _entry(exported.get(question), typed, correction, worker)
                except InputError as error:
                    problems.append(f"{path}, line {number} (question {question!r}): {error}")
        for entry in entries.values():
            if not self.log.stands(entry):
                self.log.add(entry.asked, entry.answer)
        if problems:
            more = f" ({len(problems) - 1} more to fix)" if len(problems) > 1 else ""
            raise InputError(f"{problems[0]}{more}. The other answers are saved")


def _read_lines(path: Path) -> Iterator[tuple[str, ...]]:
    frame = read_frame(path)
    names = {name.casefold(): name for name in frame.columns}
    if missing := [column for column in _COLUMNS[:2] if column not in names]:
        raise InputError(f"{path} has no column {missing[0]!r}; keep the columns question_id and answer")
    for line in frame.iter_rows(named=True):
        yield tuple((line.get(names.get(column, column)) or "").strip() for column in _COLUMNS)


def _entry(exported: tuple[Asked, str] | None, typed: str, correction: str, worker: str) -> Entry:
    if exported is None:
        raise InputError("the log has no such question; restore the id, or move a batch of another log away")
    asked, fields = exported[0], json.loads(exported[1])
    reply = read_reply(typed, correction, asked.choices, Target(*fields) if fields else None)
    return Entry(asked, Answer(asked.key, *reply, worker))


def _line(question_id: str, question: Question) -> dict[str, str | None]:
    """No cell holds a line break, so that a line of the file is a row of the sheet."""
    line: dict[str, str | None] = {"question_id": question_id, "answer": None, "worker": None}
    if target_of(question):
        line["correction"] = None
    line["question"] = one_line(question.prompt if isinstance(question, ItemQuestion) else about_the_rule(question))
    line["choices"] = one_line(" / ".join([*shortcuts(question.choices), "unsure"]))
    if isinstance(question, ItemQuestion):
        sides = ("left", "right") if len(question.card.records) == 2 else ("record",)
        if len(question.card.key) == len(sides):
            line |= {f"{side}_id": one_line(key) for side, key in zip(sides, question.card.key, strict=True)}
        for row in rows_of(question.card):
            line |= {f"{side}_{one_line(row.field)}": _cell(row, at) or None for at, side in enumerate(sides)}
    else:
        line |= {f"example_{number}": _summary(item) for number, item in enumerate(question.examples, 1)}
    return line


def _cell(row: Row, record: int) -> str:
    return "".join(map(bracketed, row.cells[record])) or ("[[]]" if row.highlighted else "")


def _summary(item: ItemQuestion) -> str:
    rows = list(rows_of(item.card))
    records = range(len(item.card.records))
    text = "  <>  ".join(" | ".join(f"{one_line(row.field)}: {_cell(row, at)}" for row in rows) for at in records)
    return text if item.suggestion is None else f"{text}  ->  [[{one_line(item.suggestion)}]]"
