"""A simulated person."""

import json
import random
from collections.abc import Callable, Iterator, Mapping, Sequence

from lfkit.crowd.questions import NO, YES, Answer, ItemQuestion, Question
from lfkit.errors import InputError


class Oracle:
    """Simulate a person who knows the truth and sometimes slips.

    A rule gets a yes when its claim is right on at least nine tenths of the examples shown.

    Parameters
    ----------
    truth
        Gives the right choice for an item question, and the correction or ``None``.
    error
        The share of answers replaced by a wrong one.
    random_state
        With a question's key, this decides whether its answer is wrong, so the order of asking changes nothing.

    Examples
    --------
    >>> from lfkit.crowd import Card, ItemQuestion, Oracle
    >>> question = ItemQuestion("The same?", Card(("L1", "R1"), ({"name": "Ann"}, {"name": "Anne"})))
    >>> [answer.choice for answer in Oracle(lambda item: ("yes", None)).ask([question])]
    ['yes']
    """

    def __init__(
        self, truth: Callable[[ItemQuestion], tuple[str, str | None]], *, error: float = 0.0, random_state: int = 0
    ):
        if not 0 <= error <= 1:
            raise InputError(f"the oracle's error must be a share from 0 to 1, such as 0.1; got {error!r}")
        self.truth = truth
        self.error = error
        self.random_state = random_state

    def ask(self, questions: Sequence[Question]) -> Iterator[Answer]:
        """Yield an answer to each question."""
        for question in questions:
            choice, correction = self._right_answer(question)
            dice = random.Random(json.dumps([str(self.random_state), *question.key]))
            wrong = [other for other in question.choices if other != choice]
            if wrong and dice.random() < self.error:
                choice, correction = dice.choice(wrong), None
            yield Answer(question.key, choice, correction, person="simulated", simulated=True)

    def _right_answer(self, question: Question) -> tuple[str, str | None]:
        if isinstance(question, ItemQuestion):
            return self.truth(question)
        right = sum(self.truth(example)[0] == question.claim for example in question.examples)
        return (YES if right and 10 * right >= 9 * len(question.examples) else NO), None


def simulated_person(
    truth: Mapping[tuple[str, ...], str], *, default: str = NO, error: float = 0.0, random_state: int = 0
) -> Oracle:
    """Return an oracle that looks up each card's key in ``truth``, and answers ``default`` for any other.

    Examples
    --------
    >>> from lfkit.crowd import Card
    >>> question = ItemQuestion("The same?", Card(("L1", "R1"), ()))
    >>> next(simulated_person({("L1", "R1"): "yes"}).ask([question])).choice
    'yes'
    """
    return Oracle(lambda asked: (truth.get(asked.card.key, default), None), error=error, random_state=random_state)
