"""Questions in the terminal."""

import sys
from collections.abc import Iterator, Sequence

import click

from lfkit.crowd.asked import Lookup
from lfkit.crowd.dispatcher import Dispatcher, Reply
from lfkit.crowd.front_end import FrontEnd
from lfkit.crowd.log import AnswerLog
from lfkit.crowd.marks import Piece, bracketed, one_line, rows_of
from lfkit.crowd.questions import Card, Question, items_of
from lfkit.crowd.replies import read_reply, target_of
from lfkit.crowd.wording import options, wording
from lfkit.errors import InputError

PERSON = "terminal"
_UNDO = ("z", "undo")
_HINTS = {
    "span": "To move the highlight: ANSWER = the right words",
    "value": 'To correct it: n = the right value. For the whole row: n = row: {"column": "right value"}',
}


class Terminal(FrontEnd):
    """Ask on standard error and read standard input, a line an answer.

    Parameters
    ----------
    answers
        The log's path, by default ``lfkit-answers.db``.

    Examples
    --------
    >>> from lfkit.crowd import Panel, Terminal
    >>> with Panel(Terminal("answers.db")) as panel:  # doctest: +SKIP
    ...     panel.ask(questions)
    """

    def open(self, log: AnswerLog, lookup: Lookup) -> None:
        super().open(log, lookup)
        self._dispatcher = Dispatcher(log, lookup)

    def collect(self, questions: Sequence[Question], meanwhile: Sequence[Question]) -> bool:
        self._dispatcher.post(questions, (), self.budget)
        while question := self._dispatcher.question_for(PERSON):
            click.echo("\n".join(_screen(question, *self._dispatcher.progress())), err=True)
            self._take_reply(question)
        return self._dispatcher.is_open

    def last_call(self, version: int, reason: str) -> None:
        if sys.stdin.isatty() and self._dispatcher.is_open and self.log.version == version > 0:
            click.echo("No question is left. (z) undo the last answer  (Enter) go on\n> ", err=True, nl=False)
            if sys.stdin.readline().strip().lower() in _UNDO:
                self._dispatcher.undo(PERSON)
                self.collect((), ())

    def _take_reply(self, question: Question) -> None:
        keys = {option.key: option.word for option in options(question) if option.key}
        choices = {option.word: option.choice for option in options(question)}
        while True:
            click.echo("> ", err=True, nl=False)
            try:
                line = input().strip()
            except EOFError:
                return self._dispatcher.seal()
            typed, _, correction = (line, "", "") if line in question.choices else line.partition("=")
            word = "" if typed.strip() in question.choices else typed.strip().lower()
            if word in ("q", "quit"):
                return self._dispatcher.seal()
            if word in _UNDO:
                return self._dispatcher.undo(PERSON)
            try:
                said, corrected = read_reply(keys.get(word, typed), correction, question.choices, target_of(question))
            except InputError as error:
                click.echo(one_line(str(error)), err=True)
            else:
                return self._dispatcher.answer(PERSON, [Reply(question, choices.get(said or ""), corrected)])


def _screen(question: Question, answered: int, total: int) -> Iterator[str]:
    heading, explanation = wording(question)
    yield click.style(f"\n[{answered + 1}/{total}] {one_line(heading)}", bold=True)
    for item in items_of(question):
        yield ""
        yield from _card(item.card)
        if item.suggestion is not None:
            yield f"  Proposed value: [[{one_line(item.suggestion)}]]"
    yield ""
    if explanation:
        yield one_line(explanation)
    if target := target_of(question):
        yield _HINTS[target.kind]
    keys = [*((one.label, one.key) for one in options(question)), ("unsure", "u"), ("undo", "z"), ("quit", "q")]
    yield "  ".join(f"({key}) {one_line(name)}" if key else one_line(name) for name, key in keys)


def _card(card: Card) -> Iterator[str]:
    """A field's values go one above the other, where the eye compares them best."""
    rows = list(rows_of(card))
    width = max((len(one_line(row.field)) for row in rows), default=0)
    for row in rows:
        for position, cell in enumerate(row.cells):
            label = click.style(one_line("" if position else row.field).rjust(width), dim=True)
            yield f"  {label}  {''.join(map(_styled, cell)) or ('[[]]' if row.highlighted else '(blank)')}"


def _styled(piece: Piece) -> str:
    return click.style(bracketed(piece), fg="yellow", underline=piece[1] == "differs") if piece[1] else bracketed(piece)
