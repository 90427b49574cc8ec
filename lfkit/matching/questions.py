"""A pair of records as a person is asked about it."""

from lfkit.crowd.questions import Card, ItemQuestion
from lfkit.matching.profiling.records import Records
from lfkit.matching.results.outputs import ignored_columns

SAME = "Are these two the same?"


def pair_question(records: Records, pair: tuple[int, int], source: str | None, prompt: str = SAME) -> ItemQuestion:
    """Nobody is shown the ignored columns, and an answer outlives a change to them or to those that were set aside."""
    shown, hidden = tuple(map(records.show, (0, 1), pair)), tuple(ignored_columns(records, source))
    incidental = (*hidden, *records.profile.aside)
    return ItemQuestion(
        prompt, Card(tuple(records.ids[one] for one in pair), shown, hidden=hidden, incidental=incidental)
    )


def question_about(
    records: Records, source: str | None, key: tuple[str, ...], prompt: str = SAME
) -> ItemQuestion | None:
    """Return the question about a left id and a right id, if both are here."""
    if len(key) != 2:
        return None
    first, second = (int(records.find(side, [key[side]])[0]) for side in (0, 1))
    return None if min(first, second) < 0 else pair_question(records, (first, second), source, prompt)
