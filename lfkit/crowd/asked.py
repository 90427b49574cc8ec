"""What the log keeps of a question: enough to know it again, and none of the records' text."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Self

from lfkit.crowd.questions import ItemQuestion, Question, RuleQuestion, items_of

Key = tuple[str, ...]
Lookup = Callable[[Key], ItemQuestion | None]


@dataclass(frozen=True)
class Asked:
    """A question as it was put. ``cards`` has the key and the digest of each card shown."""

    key: Key
    claim: str | None
    choices: tuple[str, ...]
    cards: tuple[tuple[Key, str], ...]

    @classmethod
    def of(cls, question: Question) -> Self:
        claim = f"{question.claim}: {question.sentence}" if isinstance(question, RuleQuestion) else None
        cards = tuple((item.card.key, _card_digest(item)) for item in items_of(question))
        return cls(question.key, claim, tuple(question.choices), cards)

    @classmethod
    def from_json(cls, text: str) -> Self:
        key, claim, choices, cards = json.loads(text)
        return cls(tuple(key), claim, tuple(choices), tuple((tuple(card), digest) for card, digest in cards))

    def to_json(self) -> str:
        return json.dumps(astuple(self))

    @cached_property
    def id(self) -> str:
        # The letter keeps a spreadsheet from reading it as a number.
        return "q" + _digest(self.to_json())

    def question(self, lookup: Lookup) -> Question | None:
        """Return the question again, if its records are still there."""
        items = tuple(item for key, _ in self.cards if (item := lookup(key)))
        if not items or len(items) < len(self.cards):
            return None
        if self.claim is None:
            return items[0]
        claim = self.claimed(items[0].choices)
        return None if claim is None else RuleQuestion(self.key[1], self.claim[len(claim) + 2 :], claim, items)

    def claimed(self, choices: Sequence[str]) -> str | None:
        """Return the choice that a rule gives its examples. The longest fits, since a class's name may hold a colon."""
        return max((one for one in choices if (self.claim or "").startswith(f"{one}: ")), key=len, default=None)

    def shows_the_same(self, lookup: Lookup) -> bool:
        """Whether each card that was shown still exists and holds the same text, incidental fields aside."""
        return all((item := lookup(key)) and _agree(_card_digest(item), digest) for key, digest in self.cards)

    def has_cards_of(self, other: Self) -> bool:
        """As `shows_the_same`, for the cards of another question."""
        own, others = dict(self.cards), dict(other.cards)
        return list(own) == list(others) and all(_agree(own[key], others[key]) for key in own)


def _card_digest(item: ItemQuestion) -> str:
    """Return a digest of the whole card, and after a space one without its incidental fields, if it has any."""
    return " ".join(dict.fromkeys(_digest_without(item, left_out) for left_out in ((), item.card.incidental)))


def _agree(one: str, other: str) -> bool:
    return not set(one.split()).isdisjoint(other.split())


def _digest_without(item: ItemQuestion, left_out: tuple[str, ...]) -> str:
    # Neither the order of columns nor a blank column changes what a person judged.
    records = [
        {field: value for field, value in record.items() if value not in (None, "") and field not in left_out}
        for record in item.card.records
    ]
    highlights = [(field, int(start), int(end)) for field, start, end in item.card.highlights]
    return _digest(json.dumps([item.prompt, records, highlights], sort_keys=True, default=str))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
