"""What a saved model holds for good: what the user gave, and what they got back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from lfkit.crowd.asked import Asked
from lfkit.crowd.log import Entry
from lfkit.crowd.questions import Answer

_TEXTS = pl.List(pl.String)
_ANSWERS: dict[str, Any] = {
    "question": _TEXTS,
    "choice": pl.String,
    "correction": pl.String,
    "person": pl.String,
    "simulated": pl.Boolean,
    "claim": pl.String,
    "choices": _TEXTS,
    "shown": pl.List(_TEXTS),
    "digests": _TEXTS,
}


@dataclass(frozen=True, eq=False)
class Contents:
    """``settings`` are the constructor's arguments, with the written rules, and ``inputs`` are those of ``fit``.

    An input that is named as a setting stands in for it in a refit, as a table does for the path that it was read from.
    ``answers`` has a frame for each step that learns.
    """

    task: str
    settings: dict[str, Any]
    inputs: dict[str, Any]
    answers: list[pl.DataFrame]
    results: dict[str, Any]


def answers_frame(entries: Sequence[Entry]) -> pl.DataFrame:
    rows = [
        (
            list(answer.key),
            answer.choice,
            answer.correction,
            answer.person,
            answer.simulated,
            asked.claim,
            list(asked.choices),
            [list(key) for key, _ in asked.cards],
            [digest for _, digest in asked.cards],
        )
        for asked, answer in ((entry.asked, entry.answer) for entry in entries)
    ]
    return pl.DataFrame(rows, _ANSWERS, orient="row")


def entries_of(answers: pl.DataFrame) -> list[Entry]:
    return [
        Entry(
            Asked(tuple(key), claim, tuple(choices), tuple(zip(map(tuple, shown), digests, strict=True))),
            Answer(tuple(key), choice, correction, person, simulated),
        )
        for key, choice, correction, person, simulated, claim, choices, shown, digests in answers.rows()
    ]
