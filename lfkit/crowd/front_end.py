"""What a panel needs from whoever answers, and the adapters for crowds and plain functions."""

import logging
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import click
import numpy as np

from lfkit.crowd.asked import Asked, Lookup
from lfkit.crowd.log import DEFAULT_LOG, AnswerLog
from lfkit.crowd.questions import NO, YES, Answer, Crowd, Question
from lfkit.errors import InputError


class FrontEnd(ABC):
    """Puts questions to people and writes to the log itself, as they may answer or undo at any time."""

    log: AnswerLog
    budget: int | None = None
    default_log: str | None = DEFAULT_LOG
    in_one_batch = shows_clusters = False

    def __init__(self, answers: str | os.PathLike[str] | None = None):
        self.answers = answers

    def open(self, log: AnswerLog, lookup: Lookup) -> None:
        """Start on a log. ``lookup`` finds the questions of its earlier answers."""
        self.log, self.budget = log, None

    @abstractmethod
    def collect(self, questions: Sequence[Question], meanwhile: Sequence[Question]) -> bool:
        """Log answers to the questions, and return whether the asking may go on."""

    def last_call(self, version: int, reason: str) -> None:  # noqa: B027
        """Give people a chance to change an answer. Unless the log is then past this ``version``, take no more."""

    def explain(self, reason: str) -> None:
        """Say why the asking ended early."""
        click.echo(reason, err=True)

    def tell(self, outcome: str) -> None:  # noqa: B027
        """Pass on what the answers changed."""

    def close(self, error: BaseException | None = None) -> None:  # noqa: B027
        """Release what asking needed, after the work has ended well or in this ``error``."""


class CrowdFrontEnd(FrontEnd):
    """Logs what a crowd yields."""

    default_log = None

    def __init__(self, crowd: Crowd):
        super().__init__()
        self.crowd = crowd

    def collect(self, questions: Sequence[Question], meanwhile: Sequence[Question]) -> bool:
        asked = {question.key: Asked.of(question) for question in questions}
        for answer in self.crowd.ask(questions):
            if not isinstance(answer, Answer) or answer.key not in asked:
                raise InputError(f"a crowd must yield Answer(question.key, choice) for its questions; got {answer!r}")
            self.log.add(asked[answer.key], answer)
        return all(key in self.log for key in asked)

    def explain(self, reason: str) -> None:
        logging.getLogger(__name__).info(reason)


class FunctionCrowd:
    """A crowd of one function, which returns a choice, a bool, an answer, or ``None`` for unsure."""

    def __init__(self, function: Callable[[Question], Answer | bool | str | None]):
        self.function = function

    def ask(self, questions: Sequence[Question]) -> Iterator[Answer]:
        for question in questions:
            reply = self.function(question)
            if isinstance(reply, bool | np.bool_):
                reply = YES if reply else NO
            answer = reply if isinstance(reply, Answer) else Answer(question.key, reply)
            yield replace(answer, person=answer.person or "function")
