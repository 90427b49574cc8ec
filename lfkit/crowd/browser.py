"""Questions on a local web page."""

import os
import threading
import webbrowser
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Self

import click

from lfkit.crowd.asked import Lookup
from lfkit.crowd.dispatcher import Dispatcher
from lfkit.crowd.front_end import FrontEnd
from lfkit.crowd.log import AnswerLog
from lfkit.crowd.questions import Question
from lfkit.crowd.status import Status

if TYPE_CHECKING:
    from lfkit.crowd.server import Server


class Browser(FrontEnd):
    """Ask on a web page that only this machine can reach, at a secret address. Several people can answer at once.

    The page opens at the first question that has no answer, and its address goes to standard error. It says that the
    work is finished when the asking call returns or, if the browser is used in a ``with`` block, when that ends.

    Parameters
    ----------
    answers
        The log's path, by default ``lfkit-answers.db``.
    revise
        Whether to open the page even if no question is left, and wait until someone has looked through the answers.
    sources
        What to call the left and the right table.

    Examples
    --------
    >>> from lfkit.crowd import Browser, Panel
    >>> with Panel(Browser("answers.db")) as panel:  # doctest: +SKIP
    ...     panel.ask(questions)
    """

    shows_clusters = True

    def __init__(
        self, answers: str | os.PathLike[str] | None = None, *, revise: bool = False, sources: Sequence[str] = ()
    ):
        super().__init__(answers)
        self.revise, self.sources = revise, sources
        self._server: Server | None = None
        self._in_block = False

    def __enter__(self) -> Self:
        self._in_block = True
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._in_block = False
        self.close(error)

    def open(self, log: AnswerLog, lookup: Lookup) -> None:
        super().open(log, lookup)
        if self._server is None:
            self._dispatcher, self._status = Dispatcher(log, lookup), Status(tuple(self.sources))
        else:
            self._dispatcher.open(log, lookup)

    def collect(self, questions: Sequence[Question], meanwhile: Sequence[Question]) -> bool:
        with self._dispatcher.changed:
            if self._dispatcher.is_open:
                self._status.phase, self._status.reason = "asking", ""
                self._dispatcher.post(questions, meanwhile, self.budget)
                self._serve_while(lambda: bool(self._dispatcher.unanswered()))
            return self._dispatcher.is_open

    def last_call(self, version: int, reason: str) -> None:
        dispatcher, status = self._dispatcher, self._status
        with dispatcher.changed:
            if self.log.version == version and dispatcher.is_open and (self._server or self.revise):
                dispatcher.budget = self.budget
                dispatcher.withdraw()
                if dispatcher.unanswered():
                    self._serve_while(lambda: bool(dispatcher.unanswered()))
                else:
                    status.start_last_call(reason, timed=not self.revise)
                    self._serve_while(lambda: self.log.version == version and status.seconds_left > 0)
            if self.log.version == version or not dispatcher.is_open:
                status.phase = "refitting"
                dispatcher.seal()
            else:
                status.phase, status.reason = "asking", ""
                dispatcher.announce()

    def tell(self, outcome: str) -> None:
        """Add a sentence to what the page says at the end."""
        if self._server:
            self._status.outcome.append(outcome)

    def close(self, error: BaseException | None = None) -> None:
        if self._server is None:
            return
        with self._dispatcher.changed:
            if self._in_block:
                self._status.phase, self._status.outcome = "refitting", []
            else:
                self._status.end(error)
            self._dispatcher.seal()
        if not self._in_block:
            self._server.close()
            self._server = None

    def _serve_while(self, waiting: Callable[[], bool]) -> None:
        if self._server is None:
            from lfkit.crowd.server import Server

            self._server = Server(self._dispatcher, self._status)
            click.echo(f"Answer at {self._server.url} (answers are saved in {self.log.path})", err=True)
            # Opening a text-mode browser blocks until it ends.
            threading.Thread(target=webbrowser.open, args=(self._server.url,), daemon=True).start()
        while self._dispatcher.is_open and waiting():
            self._dispatcher.changed.wait(0.25)  # on Windows, Ctrl-C can't interrupt an endless wait
