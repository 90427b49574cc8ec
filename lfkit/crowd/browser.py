"""Questions on a local web page."""

import threading
import webbrowser
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from lfkit.crowd.desk import Desk
from lfkit.crowd.front_end import FrontEnd
from lfkit.crowd.log import AnswerLog
from lfkit.crowd.questions import Question

if TYPE_CHECKING:
    from lfkit.crowd.server import Server


class Browser(FrontEnd):
    """Ask on a web page that only this machine can reach, at a secret address. Several people can answer at once.

    The page opens at the first question that has no answer, and its address goes to standard error.

    Parameters
    ----------
    answers
        The log's path, by default ``lfkit-answers.db``.

    Examples
    --------
    >>> from lfkit.crowd import Browser, Panel
    >>> with Panel(Browser("answers.db")) as panel:  # doctest: +SKIP
    ...     panel.ask(questions)
    """

    def open(self, log: AnswerLog) -> None:
        super().open(log)
        self._desk = Desk(log)
        self._server: Server | None = None

    def collect(self, questions: Sequence[Question], meanwhile: Sequence[Question]) -> bool:
        desk = self._desk
        desk.post(questions, meanwhile, self.budget)
        if self._server is None:
            from lfkit.crowd.server import Server

            self._server = Server(desk)
            click.echo(f"Answer at {self._server.url} (answers are saved in {self.log.path})", err=True)
            # Opening a text-mode browser blocks until it ends.
            threading.Thread(target=webbrowser.open, args=(self._server.url,), daemon=True).start()
        with desk.changed:
            while desk.unanswered() and not desk.finished:
                desk.changed.wait(0.5)  # on Windows, Ctrl-C can't interrupt an endless wait
            return not desk.finished

    def close(self) -> None:
        self._desk.finish()
        if self._server:
            self._server.close()
            self._server = None
