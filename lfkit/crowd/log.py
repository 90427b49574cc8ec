"""The answer log: a SQLite file that gets each answer as it is given."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from lfkit.crowd.asked import Asked, Key
from lfkit.crowd.questions import Answer
from lfkit.errors import InputError

DEFAULT_LOG = "lfkit-answers.db"
APPLICATION_ID = int.from_bytes(b"lfka")
VERSION = 1
# With a write-ahead log, a program that reads the file never keeps an answer from being written.
SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS questions (id TEXT PRIMARY KEY, asked TEXT NOT NULL, exported TEXT);
CREATE TABLE IF NOT EXISTS answers (
    id INTEGER PRIMARY KEY,
    question TEXT NOT NULL REFERENCES questions,
    choice TEXT,
    correction TEXT,
    person TEXT NOT NULL,
    simulated INTEGER NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0,
    time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE INDEX IF NOT EXISTS answers_by_question ON answers (question);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""
# Made when it is first needed. A program that does not know this table loses nothing, so the version stays.
SAMPLES = "CREATE TABLE IF NOT EXISTS samples (id INTEGER PRIMARY KEY, size INTEGER, digest TEXT, simulated INTEGER)"


@dataclass(frozen=True)
class Entry:
    """An answer, with the question as it was put."""

    asked: Asked
    answer: Answer

    @property
    def place(self) -> tuple[str, str]:
        """A person has one standing answer to a question."""
        return self.asked.id, self.answer.person


class AnswerLog:
    """The standing answers, on disk or (with no path) in memory. Safe to use from several threads.

    A log opened for people hides the simulated answers in its file, and the reverse. No row is ever deleted.
    Questions keep the order in which they were first answered, so a log reads the same when it is opened again.
    ``version`` counts the answers given and taken back since it was opened.
    """

    def __init__(self, path: str | os.PathLike[str] | None, *, simulated: bool):
        self.path = None if path is None else Path(path).expanduser().absolute()
        self.version, self._simulated = 0, simulated
        self._set_aside: set[Key] = set()
        self._lock = threading.RLock()
        self._standing: dict[Key, dict[tuple[str, str], Entry]] = {}  # by key, then by place
        with self._reporting():
            self._database = sqlite3.connect(self.path or ":memory:", check_same_thread=False)
        try:
            self._load()
        except InputError:
            self.close()
            raise

    def __contains__(self, key: Key) -> bool:
        return bool(self.about(key))

    def entries(self) -> list[Entry]:
        with self._lock:
            return [entry for entries in self._standing.values() for entry in entries.values()]

    def about(self, key: Key) -> list[Entry]:
        with self._lock:
            return list(self._standing.get(key, {}).values())

    def count_answered(self) -> int:
        with self._lock:
            return sum(map(bool, self._standing.values()))

    def count_stored(self) -> int:
        """How many questions have an answer in the file, those set aside included."""
        with self._lock:
            return len(self._set_aside | {key for key, entries in self._standing.items() if entries})

    def add(self, asked: Asked, answer: Answer) -> Entry:
        """Store an answer, in place of any that the same person gave to this question."""
        if answer.choice is not None and answer.choice not in asked.choices:
            raise InputError(f"{answer.choice!r} is no answer to {asked.key}; choose from {', '.join(asked.choices)}")
        with self._transaction():
            self._note(asked)
            self._strike(asked, answer)
            self._database.execute(
                "INSERT INTO answers (question, choice, correction, person, simulated) VALUES (?, ?, ?, ?, ?)",
                (asked.id, answer.choice, answer.correction, answer.person, answer.simulated),
            )
        with self._lock:
            self.version += 1
            return self._stand(Entry(asked, replace(answer, key=asked.key)))

    def stands(self, entry: Entry) -> bool:
        return entry in self.about(entry.asked.key)

    def undo(self, entry: Entry) -> None:
        with self._lock:
            if self.stands(entry):
                with self._transaction():
                    self._strike(entry.asked, entry.answer)
                del self._standing[entry.asked.key][entry.place]
                self.version += 1

    def keep(self, key: Key, fits: Callable[[Entry], bool]) -> None:
        """Set aside, for this run only, the answers under ``key`` that do not fit."""
        with self._lock:
            if entries := self._standing.get(key):
                self._standing[key] = {place: entry for place, entry in entries.items() if fits(entry)}
                self._set_aside |= set() if self._standing[key] else {key}

    def export(self, questions: Sequence[tuple[Asked, str]]) -> None:
        """Remember questions that are sent away, each with what will be needed to read its answer."""
        with self._transaction():
            for asked, details in questions:
                self._note(asked)
                self._database.execute("UPDATE questions SET exported = ? WHERE id = ?", (details, asked.id))

    def exported(self) -> dict[str, tuple[Asked, str]]:
        with self._transaction():
            rows = self._database.execute("SELECT id, asked, exported FROM questions WHERE exported IS NOT NULL")
            return {name: (Asked.from_json(text), details) for name, text, details in rows}

    def note_sample(self, size: int, digest: str) -> None:
        """Remember that a random sample of this size is being asked about."""
        with self._transaction():
            self._database.execute(SAMPLES)
            self._database.execute("INSERT INTO samples VALUES (NULL, ?, ?, ?)", (size, digest, self._simulated))

    def samples(self) -> list[tuple[int, str]]:
        """Return what `note_sample` was given, the latest last."""
        with self._transaction():
            if not self._database.execute("SELECT 1 FROM sqlite_master WHERE name = 'samples'").fetchone():
                return []
            query = "SELECT size, digest FROM samples WHERE simulated = ? ORDER BY id"
            return self._database.execute(query, (self._simulated,)).fetchall()

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _load(self) -> None:
        with self._transaction():
            application, version = self._database.execute(
                "SELECT * FROM pragma_application_id, pragma_user_version"
            ).fetchone()
            if self.path is None or not self.path.stat().st_size:
                self._database.executescript(SCHEMA)
            elif application != APPLICATION_ID:
                raise InputError(f"{self.path} is not an lfkit answer log; name a new file, or one that lfkit wrote")
            elif version > VERSION:
                raise InputError(f"{self.path} has format {version}, and this lfkit reads {VERSION}; upgrade lfkit")
            rows = self._database.execute(
                "SELECT asked, choice, correction, person, undone"
                " FROM answers JOIN questions ON question = questions.id WHERE simulated = ? ORDER BY answers.id",
                (self._simulated,),
            ).fetchall()
        for text, choice, correction, person, undone in rows:
            asked = Asked.from_json(text)
            self._standing.setdefault(asked.key, {})
            if not undone:
                self._stand(Entry(asked, Answer(asked.key, choice, correction, person, self._simulated)))

    def _stand(self, entry: Entry) -> Entry:
        entries = self._standing.setdefault(entry.asked.key, {})
        entries.pop(entry.place, None)
        entries[entry.place] = entry
        return entry

    def _note(self, asked: Asked) -> None:
        self._database.execute("INSERT OR IGNORE INTO questions (id, asked) VALUES (?, ?)", (asked.id, asked.to_json()))

    def _strike(self, asked: Asked, answer: Answer) -> None:
        self._database.execute(
            "UPDATE answers SET undone = 1 WHERE question = ? AND person = ? AND simulated = ?",
            (asked.id, answer.person, answer.simulated),
        )

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._lock, self._reporting(), self._database:
            yield

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise InputError(f"can't use {self.path} as the answer log ({error}); check the path and disk") from error


def is_batch(path: str, log: str) -> bool:
    """Say whether a file would be read as a batch of this log."""
    file, beside = Path(path).expanduser().resolve(), Path(log).expanduser().resolve()
    return file.parent == beside.parent and file.name.startswith(batch_prefix(beside))


def batch_prefix(log: Path) -> str:
    return f"{log.stem}-batch-"
