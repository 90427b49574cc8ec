"""Who gets which question next, and what becomes of their answers."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lfkit.crowd.asked import Asked, Key, Lookup
from lfkit.crowd.log import AnswerLog, Entry
from lfkit.crowd.questions import Answer, ItemQuestion, Question

SECOND_OPINION_EVERY = 10
PATIENCE = 5.0  # seconds until a question that one person holds may go to another who has nothing to do


class Reply(NamedTuple):
    question: Question
    choice: str | None
    correction: str | None = None


class Turn(NamedTuple):
    """What one undo takes back: the answers ``given`` to a question, and the ones that they ``replaced``."""

    question: Question
    given: list[Entry]
    replaced: Sequence[Entry] = ()


@dataclass
class Worker:
    """One person's question, and their turns in this run and in earlier ones."""

    turns: list[Turn] = field(default_factory=list)
    question: Question | None = None
    since: float = 0.0


class Dispatcher:
    """Hands out the open questions to any number of people. ``changed`` guards it, and ``version`` counts changes."""

    def __init__(self, log: AnswerLog, lookup: Lookup):
        self.changed = threading.Condition()
        self.version = 0
        self.open(log, lookup)

    def open(self, log: AnswerLog, lookup: Lookup) -> None:
        """Start afresh, with the same people."""
        with self.changed:
            self.log, self._lookup, self.is_open = log, lookup, True
            self.budget: int | None = None
            self._workers: dict[str, Worker] = {}
            self._questions: dict[str, Question | None] = {}
            self._wanted: list[Question] = []
            self._undone: list[Question] = []  # these are asked again, whatever the caller wants
            self._spare: Sequence[Question] = ()
            self._has_extras = False  # whether people have taken questions that the caller did not count on
            self._is_posted = False
            self.announce()

    def post(self, wanted: Sequence[Question], spare: Sequence[Question], budget: int | None) -> None:
        with self.changed:
            self._wanted, self._spare, self.budget, self._is_posted = list(wanted), spare, budget, True
            self._has_extras |= bool(spare)
            self.announce()

    def withdraw(self) -> None:
        """Take the open questions away, except those whose answers were undone."""
        with self.changed:
            for worker in self._workers.values():
                worker.question = worker.question if worker.question in self._undone else None
            self.post((), (), self.budget)

    def seal(self) -> None:
        """Take no more answers."""
        with self.changed:
            self.is_open, self._undone = False, []
            self.withdraw()

    def unanswered(self) -> list[Question]:
        """The questions that the caller waits for. Those that people hold come first if the budget can't pay all."""
        self._undone = [question for question in self._undone if question.key not in self.log]
        wanted = [*{one.key: one for one in (*self._undone, *self._wanted) if one.key not in self.log}.values()]
        if not self._has_extras or self.budget is None or self._room(wanted) >= 0:
            return wanted
        still_open = {one.key: one for one in (*self._held(), *wanted) if one.key not in self.log}
        return [*still_open.values()][: max(self.budget - self.log.count_answered(), 0)]

    def progress(self) -> tuple[int, int]:
        """How many questions have an answer, and how many there are to be."""
        answered = self.log.count_answered()
        return answered, max(self.budget or 0, answered + len(self.unanswered()))

    def worker(self, person: str) -> Worker:
        if not self._is_posted:
            return Worker()  # the caller is still sorting out which of the log's answers are about its records
        if person not in self._workers:
            own = (entry for entry in self.log.entries() if entry.answer.person == person)
            self._workers[person] = Worker(
                [Turn(asked, [entry]) for entry in own if (asked := self.question_of(entry))]
            )
        worker = self._workers[person]
        while worker.turns and not any(map(self.log.stands, worker.turns[-1].given)):
            worker.turns.pop()  # someone else has changed it
        return worker

    def question_of(self, entry: Entry) -> Question | None:
        """The question that a logged answer is to."""
        if entry.asked.id not in self._questions:
            self._questions[entry.asked.id] = entry.asked.question(self._lookup)
        return self._questions[entry.asked.id]

    def question_for(self, person: str) -> Question | None:
        """The person's question, which stays theirs until they answer it."""
        with self.changed:
            worker = self.worker(person)
            if not worker.question and (self._wanted or self._undone) and (question := self._choose(person)):
                self._hand(worker, question)
            return worker.question

    def cluster_of(self, question: Question) -> tuple[ItemQuestion, ...]:
        """The pairs that show the question's cluster whole, if several are open and the budget can pay for them."""
        pairs = question.cluster if isinstance(question, ItemQuestion) and question.key not in self.log else ()
        return pairs if sum(pair.key not in self.log for pair in pairs) > 1 and self._room(pairs) >= 0 else ()

    def answer(self, person: str, replies: Sequence[Reply]) -> None:
        """Log the reply to the person's question, or those to the pairs of its cluster."""
        with self.changed:
            worker = self.worker(person)
            if worker.question:
                worker.turns.append(Turn(worker.question, [self._log(person, reply) for reply in replies]))
                self._has_extras |= len(replies) > 1
                self._hand(worker, None)

    def change(self, person: str, entry: Entry, reply: Reply) -> None:
        """Put the person's reply in the place of a standing answer, which may be anyone's."""
        with self.changed:
            worker, before = self.worker(person), self.log.about(entry.asked.key)
            if (given := self._log(person, reply)).place != entry.place:
                self.log.undo(entry)
            worker.turns.append(Turn(reply.question, [given], [one for one in before if not self.log.stands(one)]))
            self.announce()

    def undo(self, person: str) -> None:
        """Take back the person's last turn. They get its question again, unless it only changed an answer."""
        with self.changed:
            if not (worker := self.worker(person)).turns:
                return
            question, given, replaced = worker.turns.pop()
            for entry in given:
                self.log.undo(entry)
            for entry in replaced:
                self.log.add(entry.asked, entry.answer)
            if question.key not in self.log or not replaced:
                self._undone.insert(0, question)
                self._has_extras = True
                self._hand(worker, question)
            self.announce()

    def announce(self) -> None:
        self.version += 1
        self.changed.notify_all()

    def _log(self, person: str, reply: Reply) -> Entry:
        question, choice, correction = reply
        entry = self.log.add(Asked.of(question), Answer(question.key, choice, correction, person))
        self._questions[entry.asked.id] = question
        return entry

    def _choose(self, person: str) -> Question | None:
        latest_last = sorted(self._workers.values(), key=lambda worker: worker.since)
        held = {worker.question.key: worker.since for worker in latest_last if worker.question}
        unanswered = self.unanswered()
        options = [
            *self._second_opinions(person, held),
            *(question for question in unanswered if question.key not in held),
            *(question for question in unanswered if time.monotonic() - held.get(question.key, 0) > PATIENCE),
        ]
        if not options and self._room(unanswered) > 0:
            options = [
                question for question in self._spare if question.key not in held and question.key not in self.log
            ]
        return options[0] if options else None

    def _second_opinions(self, person: str, held: dict[Key, float]) -> list[Question]:
        if (len(self._workers[person].turns) + 1) % SECOND_OPINION_EVERY:
            return []
        others = (
            turn.question for name, worker in self._workers.items() if name != person for turn in worker.turns[::-1]
        )
        return [one for one in others if one.key not in held and self._has_one_opinion(one.key, person)]

    def _has_one_opinion(self, key: Key, other_than: str) -> bool:
        answers = [entry.answer for entry in self.log.about(key)]
        return len(answers) == 1 and answers[0].choice is not None and answers[0].person != other_than

    def _held(self) -> list[Question]:
        return [worker.question for worker in self._workers.values() if worker.question]

    def _room(self, promised: Sequence[Question]) -> float:
        """What the budget leaves after these questions and those that are answered or held."""
        still_open = {question.key for question in (*promised, *self._held()) if question.key not in self.log}
        return float("inf") if self.budget is None else self.budget - self.log.count_answered() - len(still_open)

    def _hand(self, worker: Worker, question: Question | None) -> None:
        worker.question, worker.since = question, time.monotonic()
        self.announce()
