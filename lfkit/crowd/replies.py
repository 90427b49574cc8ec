"""From what a person typed to a choice and a correction."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from lfkit.crowd.marks import text_of
from lfkit.crowd.questions import NO, YES, ItemQuestion, Question
from lfkit.errors import InputError

_WORDS = {"y": YES, "true": YES, "1": YES, "n": NO, "false": NO, "0": NO}
_UNSURE = ("unsure", "u", "?")
_ROW = "row: "
_KEYS = "123456789abcdefghijklmnoprstvwxy"  # u is unsure, z is undo and q is quit


class Target(NamedTuple):
    """What an answer may correct: the span or the value highlighted in ``text``."""

    kind: str
    field: str
    text: str
    start: int


def target_of(question: Question) -> Target | None:
    if not isinstance(question, ItemQuestion) or not question.corrects:
        return None
    field, start, _ = question.card.highlights[0] if question.card.highlights else ("", 0, 0)
    return Target(question.corrects, field, text_of(question.card.records[0].get(field)), int(start))


def shortcuts(choices: Sequence[str]) -> dict[str, str]:
    """Each choice's key, in the order to show them. With very many choices, the last have none."""
    if set(choices) == {YES, NO}:
        return {YES: "y", NO: "n"}
    # A class called "2" must not have the key 3.
    own = {choice.lower(): choice for choice in choices if len(choice) == 1 and choice.lower() in "0" + _KEYS}
    free = (key for key in _KEYS if key not in own)
    return {choice: choice.lower() if choice in own.values() else next(free, "") for choice in choices}


def _read_choice(typed: str, choices: Sequence[str]) -> str | None:
    """The choice that was meant, or ``None`` for unsure."""
    if typed.strip() in choices:
        return typed.strip()
    word = typed.strip().casefold()
    known = (_WORDS if set(choices) == {YES, NO} else {}) | {choice.casefold(): choice for choice in choices}
    if word not in known and word not in _UNSURE:
        raise InputError(f"{typed.strip()!r} is not an answer; write {', '.join(shortcuts(choices))} or unsure")
    return known.get(word)


def check_correction(choice: str | None, correction: str | None, target: Target | None) -> None:
    """Refuse a correction that could not be used, so that it is not lost in silence."""
    if correction is None:
        return
    if target is None:
        raise InputError(f"this question takes no correction; leave out {correction!r}")
    if target.kind == "span":
        start, _, end = correction.partition(":")
        if not (start.isdecimal() and end.isdecimal() and int(start) < int(end) <= len(target.text)):
            raise InputError(f"{correction!r} is not a span of the text; select the words again")
    elif choice in (YES, None) and correction != target.text and read_row(correction) is None:
        raise InputError(f"the value {correction!r} is used only with the answer no; answer no, or leave it out")


def whole_row(mended: Mapping[str, str]) -> str:
    """The correction which says that a whole row was checked, and is right but for these fields.

    Examples
    --------
    >>> whole_row({"city": "Boston"})
    'row: {"city": "Boston"}'
    """
    return _ROW + json.dumps(dict(mended), ensure_ascii=False)


def read_row(correction: str | None) -> dict[str, str] | None:
    """Undo `whole_row`, or return ``None`` for any other correction."""
    if correction is not None and correction.startswith(_ROW + "{"):
        with suppress(ValueError):
            return {
                name: str(value) for name, value in json.loads(correction.removeprefix(_ROW), parse_float=str).items()
            }
    return None


def read_reply(
    typed: str, correction: str, choices: Sequence[str], target: Target | None
) -> tuple[str | None, str | None]:
    """The choice and the correction that were meant."""
    reply = _read_choice(typed, choices), _read_correction(correction, target)
    check_correction(*reply, target)
    return reply


def _read_correction(typed: str, target: Target | None) -> str | None:
    """A value as typed, or for a span the place of the typed text that is nearest to the highlight."""
    if not (typed := typed.strip()):
        return None
    if target is None or target.kind == "value":
        return typed
    places = re.finditer(r"\s+".join(map(re.escape, typed.split())), target.text, re.IGNORECASE)
    nearest = min(places, key=lambda place: abs(place.start() - target.start), default=None)
    if nearest is None:
        raise InputError(f"{typed!r} is not in the text; copy the words that should be highlighted")
    return f"{nearest.start()}:{nearest.end()}"
