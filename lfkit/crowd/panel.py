"""The one thing that the engine talks to: whoever answers, behind the log."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Self

import lfkit.crowd
from lfkit.crowd.asked import Asked, Lookup
from lfkit.crowd.front_end import CrowdFrontEnd, FrontEnd, FunctionCrowd
from lfkit.crowd.log import AnswerLog, Entry
from lfkit.crowd.oracle import Oracle
from lfkit.crowd.questions import Answer, Crowd, Question
from lfkit.crowd.reliability import error_rates
from lfkit.errors import InputError

Ask = Crowd | FrontEnd | Callable[[Question], Answer | bool | str | None] | str
FRONT_ENDS = {"browser": "Browser", "terminal": "Terminal", "csv": "CsvBatches"}


class Panel:
    """Ask questions, never twice, and log each answer at once. Use it in a ``with`` block.

    A log may hold answers about other tables with the same ids. Call `check` before reading `answers`.

    Parameters
    ----------
    ask
        ``"browser"``, ``"terminal"``, ``"csv"``, a front end, a `Crowd`, or a function of one question
        that returns a bool, a choice, an `Answer`, or ``None`` for unsure.
    answers
        The log's path. Without one, the front ends for people log to ``lfkit-answers.db``, and the rest to memory.

    Attributes
    ----------
    log
        The open log.
    in_one_batch
        Whether a run can put only one batch of questions, as with a CSV file.
    shows_clusters
        Whether a question's ``cluster`` would be shown.
    stopped
        Whether the asking is over for this run: the person quit, or a CSV batch is waiting.

    Examples
    --------
    >>> from lfkit.crowd import Card, ItemQuestion, Panel
    >>> question = ItemQuestion("The same?", Card(("L1", "R1"), ({"name": "Ann"}, {"name": "Anne"})))
    >>> with Panel(lambda question: True) as panel:
    ...     [answer.choice for answer in panel.ask([question])]
    ['yes']
    """

    def __init__(self, ask: Ask, *, answers: str | os.PathLike[str] | None = None):
        self._front_end = _front_end(ask)
        self.log = _open_log(self._front_end, ask, answers)
        self._lookup: Lookup = lambda key: None
        self.stopped, self.in_one_batch = False, self._front_end.in_one_batch
        self.shows_clusters = self._front_end.shows_clusters
        try:
            self._front_end.open(self.log, lambda key: self._lookup(key))
        except BaseException:
            self.log.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._front_end.close(error)
        self.log.close()

    @property
    def answers(self) -> list[Answer]:
        """Every standing answer, from earlier runs too. A question that several people answered has several."""
        return [entry.answer for entry in self.log.entries()]

    def check(self, lookup: Lookup) -> None:
        """Set aside the logged answers that were given about other records. They stay in the file.

        ``lookup`` takes a card's key and gives today's question about that item, or ``None`` if there is no such item.
        """
        self._lookup = lookup
        for key in {entry.asked.key for entry in self.log.entries()}:
            self.log.keep(key, lambda entry: entry.asked.shows_the_same(lookup))

    def expect(self, budget: int) -> None:
        """Tell the progress display how many questions there will be in all, counting those in `answers`."""
        self._front_end.budget = budget

    def ask(self, questions: Sequence[Question], *, meanwhile: Sequence[Question] = ()) -> list[Answer]:
        """Return the answers to the questions, in their order, asking only those that have none.

        The browser goes on to the questions in ``meanwhile`` until the next call, so that nobody waits while the
        caller thinks. Any answers to those appear in `answers`.
        """
        unanswered = self._unanswered(questions)
        if unanswered and not self.stopped:
            self.stopped = not self._front_end.collect(unanswered, self._unanswered(meanwhile))
        keys = dict.fromkeys(question.key for question in questions)
        return [entry.answer for key in keys for entry in self.log.about(key)]

    def dismiss(self, version: int, reason: str = "") -> bool:
        """End the asking after a last chance to change an answer, and give the ``reason`` if it ends early.

        Return ``False``, and end nothing, if the log is then past this ``version``: the caller must read it again.
        """
        if not self.stopped:
            self._front_end.last_call(version, reason)
        if (ended := self.log.version == version) and reason:
            self._front_end.explain(reason)
        return ended

    def tell(self, outcome: str) -> None:
        """Give the page a sentence on what the answers changed."""
        self._front_end.tell(outcome)

    def error_rates(self) -> dict[str, float]:
        """Estimate each person's share of wrong answers from shared questions, shrunk to a prior of 5%."""
        return error_rates(self.log.entries())

    def _unanswered(self, questions: Sequence[Question]) -> list[Question]:
        unique = {question.key: question for question in questions}
        return [question for question in unique.values() if not self._is_answered(Asked.of(question))]

    def _is_answered(self, now: Asked) -> bool:
        def fits(entry: Entry) -> bool:
            then = entry.asked
            # A rule may have been shown with other examples, which must still be today's records.
            same_cards = then.has_cards_of(now) or (then.claim is not None and then.shows_the_same(self._lookup))
            return same_cards and then.claim == now.claim and entry.answer.choice in (None, *now.choices)

        self.log.keep(now.key, fits)
        return now.key in self.log


def log_of(ask: Ask, answers: str | os.PathLike[str] | None) -> closing[AnswerLog]:
    """Open, for a ``with`` block, the log that a `Panel` would start with, without calling anyone."""
    return closing(_open_log(_front_end(ask), ask, answers))


def _open_log(front_end: FrontEnd, ask: Ask, answers: str | os.PathLike[str] | None) -> AnswerLog:
    own = front_end.answers
    if answers and own and Path(answers).resolve() != Path(own).resolve():
        raise InputError(f"two answer logs were named, {answers} and {own}; name only one")
    return AnswerLog(answers or own or front_end.default_log, simulated=isinstance(ask, Oracle))


def _front_end(ask: Ask) -> FrontEnd:
    if isinstance(ask, str) and ask in FRONT_ENDS:
        ask = getattr(lfkit.crowd, FRONT_ENDS[ask])()
    if isinstance(ask, FrontEnd):
        return ask
    if isinstance(ask, Crowd) and not isinstance(ask, type):
        return CrowdFrontEnd(ask)
    if callable(ask) and not isinstance(ask, type):
        return CrowdFrontEnd(FunctionCrowd(ask))
    raise InputError(f"ask must be 'browser', 'terminal', 'csv', a crowd object or a function; got {ask!r}")
