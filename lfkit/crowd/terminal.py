"""Questions in the terminal."""

from collections.abc import Iterator, Sequence

import click

from lfkit.crowd.desk import Desk
from lfkit.crowd.front_end import FrontEnd
from lfkit.crowd.log import AnswerLog
from lfkit.crowd.marks import Piece, bracketed, one_line, rows_of, wording
from lfkit.crowd.questions import Card, Question, items_of
from lfkit.crowd.replies import read_choice, read_correction, shortcuts, target_of
from lfkit.errors import InputError

PERSON = "terminal"
_HINTS = {"span": "To move the highlight: ANSWER = the right words", "value": "To correct it: n = the right value"}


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

    def open(self, log: AnswerLog) -> None:
        super().open(log)
        self._desk = Desk(log)

    def collect(self, questions: Sequence[Question], meanwhile: Sequence[Question]) -> bool:
        self._desk.post(questions, (), self.budget)
        while question := self._desk.question_for(PERSON):
            click.echo("\n".join(_screen(question, *self._desk.progress())), err=True)
            self._take_reply(question)
        return not self._desk.finished

    def _take_reply(self, question: Question) -> None:
        keys = {key: choice for choice, key in shortcuts(question.choices).items() if key}
        while True:
            click.echo("> ", err=True, nl=False)
            try:
                line = input().strip()
            except EOFError:
                return self._desk.finish()
            typed, _, correction = (line, "", "") if line in question.choices else line.partition("=")
            word = "" if typed.strip() in question.choices else typed.strip().lower()
            if word in ("q", "quit"):
                return self._desk.finish()
            if word in ("z", "undo"):
                return self._desk.undo(PERSON)
            try:
                choice = read_choice(keys.get(word, typed), question.choices)
                corrected = read_correction(correction, target_of(question))
            except InputError as error:
                click.echo(one_line(str(error)), err=True)
            else:
                return self._desk.answer(PERSON, choice, corrected)


def _screen(question: Question, answered: int, total: int) -> Iterator[str]:
    heading, explanation = wording(question)
    yield click.style(f"\n[{answered + 1}/{total}] {one_line(heading)}", bold=True)
    for item in items_of(question):
        yield ""
        yield from _card(item.card)
    yield ""
    if explanation:
        yield one_line(explanation)
    if target := target_of(question):
        yield _HINTS[target.kind]
    keys = [*shortcuts(question.choices).items(), ("unsure", "u"), ("undo", "z"), ("quit", "q")]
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
