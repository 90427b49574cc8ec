"""What is asked of a person, and what comes back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, runtime_checkable

YES, NO = "yes", "no"


@dataclass(frozen=True)
class Card:
    """One item as a person sees it: one record, or two side by side.

    ``key`` names the item by the user's own ids. A highlight is a field, a start and an end.
    The ``hidden`` fields are never shown. An answer stands when only ``incidental`` ones change.
    """

    key: tuple[str, ...]
    records: tuple[Mapping[str, str | None], ...]
    highlights: tuple[tuple[str, int, int], ...] = ()
    hidden: tuple[str, ...] = field(default=(), compare=False)
    incidental: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class ItemQuestion:
    """Which class is this item? ``choices[i]`` stands for class i. An answer may also correct a span or value.

    The other fields help a person, and the log ignores them: what to call the choices, the value that would replace
    the highlighted one, and the questions that hold one of these two records against each other one of its cluster.
    """

    prompt: str
    card: Card
    choices: tuple[str, ...] = (NO, YES)
    corrects: Literal["span", "value"] | None = None
    labels: tuple[str, ...] = field(default=(), compare=False)
    suggestion: str | None = field(default=None, compare=False)
    cluster: tuple["ItemQuestion", ...] = field(default=(), compare=False)

    @property
    def key(self) -> tuple[str, ...]:
        return ("item", *self.card.key)


@dataclass(frozen=True)
class RuleQuestion:
    """Is the rule right? It claims that the item question's answer is ``claim`` for each example."""

    name: str
    sentence: str
    claim: str
    examples: tuple[ItemQuestion, ...]
    choices: tuple[str, ...] = (NO, YES)

    @property
    def key(self) -> tuple[str, ...]:
        return ("rule", self.name)


Question = ItemQuestion | RuleQuestion


def items_of(question: Question) -> tuple[ItemQuestion, ...]:
    """The items that a question shows."""
    return question.examples if isinstance(question, RuleQuestion) else (question,)


@dataclass(frozen=True)
class Answer:
    """A person's reply to the question with this ``key``.

    ``choice`` is one of the question's choices, or ``None`` for "unsure". A corrected span reads "start:end".
    """

    key: tuple[str, ...]
    choice: str | None
    correction: str | None = None
    person: str = ""
    simulated: bool = False


@runtime_checkable
class Crowd(Protocol):
    """Whoever answers questions."""

    def ask(self, questions: Sequence[Question]) -> Iterable[Answer]:
        """Yield answers as they are given. Leaving a question unanswered ends the asking."""
        ...
