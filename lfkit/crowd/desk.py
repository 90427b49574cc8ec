"""Who gets which question next."""

import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from lfkit.crowd.asked import Asked, Key
from lfkit.crowd.log import AnswerLog
from lfkit.crowd.questions import Answer, Question

SECOND_OPINION_EVERY = 10
PATIENCE = 5.0  # seconds until a question that one person holds may go to another who has nothing to do


@dataclass
class Seat:
    """One person's question, and those they have answered."""

    question: Question | None = None
    since: float = 0.0
    history: list[Question] = field(default_factory=list)


class Desk:
    """Hands out the open questions to any number of people. ``changed`` guards it, and ``version`` counts changes."""

    def __init__(self, log: AnswerLog):
        self.log = log
        self.changed = threading.Condition()
        self.version = 0
        self.finished = False
        self.budget: int | None = None
        self.seats: defaultdict[str, Seat] = defaultdict(Seat)
        self._wanted: list[Question] = []
        self._spare: Sequence[Question] = ()

    def post(self, wanted: Sequence[Question], spare: Sequence[Question], budget: int | None) -> None:
        with self.changed:
            had_spare = bool(self._spare)
            self._wanted, self._spare, self.budget = list(wanted), spare, budget
            if had_spare and budget is not None and self._room() < 0:
                # Spare questions were answered or taken while these were chosen, and they count against the budget.
                held = [seat.question for seat in self.seats.values() if seat.question]
                still_open = {one.key: one for one in (*held, *wanted) if one.key not in self.log}
                self._wanted = [*still_open.values()][: max(budget - self.log.count_answered(), 0)]
            self._announce()

    def unanswered(self) -> list[Question]:
        return [question for question in self._wanted if question.key not in self.log]

    def progress(self) -> tuple[int, int]:
        """How many questions have an answer, and how many there are to be."""
        answered = self.log.count_answered()
        return answered, max(self.budget or 0, answered + len(self.unanswered()))

    def question_for(self, person: str) -> Question | None:
        """The person's question, which stays theirs until they answer it."""
        with self.changed:
            seat = self.seats[person]
            if not (self.finished or seat.question) and (question := self._choose(person)):
                self._hand(seat, question)
            return None if self.finished else seat.question

    def answer(self, person: str, choice: str | None, correction: str | None) -> None:
        with self.changed:
            seat = self.seats[person]
            if seat.question and not self.finished:
                self.log.add(Asked.of(seat.question), Answer(seat.question.key, choice, correction, person))
                seat.history.append(seat.question)
                self._hand(seat, None)

    def undo(self, person: str) -> None:
        """Take back the person's last answer, from whichever batch, and put that question to them again."""
        with self.changed:
            seat = self.seats[person]
            if seat.history and not self.finished:
                self.log.undo(Asked.of(seat.history[-1]), person)
                question = seat.history.pop()
                self._wanted = [question, *(other for other in self._wanted if other.key != question.key)]
                self._hand(seat, question)

    def finish(self) -> None:
        with self.changed:
            self.finished = True
            self._announce()

    def _choose(self, person: str) -> Question | None:
        latest_last = sorted(self.seats.values(), key=lambda seat: seat.since)
        held = {seat.question.key: seat.since for seat in latest_last if seat.question}
        unanswered = self.unanswered()
        options = [
            *self._second_opinions(person, held),
            *(question for question in unanswered if question.key not in held),
            *(question for question in unanswered if time.monotonic() - held.get(question.key, 0) > PATIENCE),
        ]
        if not options and self._room() > 0:
            options = [
                question for question in self._spare if question.key not in held and question.key not in self.log
            ]
        return options[0] if options else None

    def _second_opinions(self, person: str, held: dict[Key, float]) -> list[Question]:
        if (len(self.seats[person].history) + 1) % SECOND_OPINION_EVERY:
            return []
        others = (question for name, seat in self.seats.items() if name != person for question in seat.history[::-1])
        return [question for question in others if question.key not in held and self._has_one_opinion(question.key)]

    def _has_one_opinion(self, key: Key) -> bool:
        entries = self.log.about(key)
        return len(entries) == 1 and entries[0].answer.choice is not None

    def _room(self) -> float:
        """What the budget leaves after the questions that are answered, wanted or held."""
        promised = [*self._wanted, *(seat.question for seat in self.seats.values() if seat.question)]
        spent = self.log.count_answered() + len({question.key for question in promised if question.key not in self.log})
        return float("inf") if self.budget is None else self.budget - spent

    def _hand(self, seat: Seat, question: Question | None) -> None:
        seat.question, seat.since = question, time.monotonic()
        self._announce()

    def _announce(self) -> None:
        self.version += 1
        self.changed.notify_all()
