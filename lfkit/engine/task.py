"""What a task gives the engine."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeGuard

import numpy as np
from scipy import sparse
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Floats, Ints
from lfkit.crowd.questions import Answer, ItemQuestion
from lfkit.learning.correction import Correction
from lfkit.learning.cut import best_cut
from lfkit.learning.observations import Observations
from lfkit.learning.stage import Evidence, Stage
from lfkit.rules.items import Items

if TYPE_CHECKING:
    from lfkit.engine.frames import FrameTask


class Propagated(NamedTuple):
    """The final probabilities, and the squared error that an answer about each item would save in items tied to it."""

    probabilities: Floats
    stakes: Floats


class Task(Protocol):
    """Items to be labelled. A task that subclasses this inherits the defaults.

    With ``has_none``, class 0 is "no" or "none", and decisions aim at the F1 of the other classes.
    ``least_doubt`` is the probability that every class keeps for an item put to a person. Raise it to let one
    answer overturn a model that is sure. A task that ``decides_alone`` does well with no answers and no mined rules.
    It mines before the first question, so that nobody waits later, and its own probabilities choose among the rules.
    """

    classes: Sequence[str]
    items: Items
    features: Floats | sparse.csr_array
    feature_names: Sequence[str]
    has_none: bool = True
    least_doubt: float = 0.0
    decides_alone: bool = False

    def question(self, item: int) -> ItemQuestion:
        """Show the item to a person, the same way in every run."""
        ...

    def find(self, key: tuple[str, ...]) -> int | None:
        """Return the item whose card has this key."""
        ...

    def recall(self, key: tuple[str, ...]) -> ItemQuestion | None:
        """Return the question whose card has this key. A task whose items come and go must keep these answerable."""
        item = self.find(key)
        return None if item is None else self.question(item)

    def cluster(self, item: int, probabilities: Floats) -> Ints:
        """Return the items, this one among them, that hold one of its records against the others of its cluster."""
        return np.empty(0, int)

    def stages(self, random_state: int) -> dict[str, Stage]:
        """Return the models that follow the label model, by name and in order."""
        return {}

    def propose_rules(self) -> list[LabelingFunction]:
        """Return cheap rules, which every run uses."""
        return []

    def mine_rules(self, belief: Floats, random_state: int) -> list[LabelingFunction]:
        """Return many candidate rules, of which the engine keeps a few."""
        return []

    def distrusted(self, evidence: Evidence, told: Ints) -> dict[int, str]:
        """Return the written rules that should not vote, each with the reason. ``told`` has labels and answers."""
        return {}

    def dissenting_rules(self, belief: Floats, mined: Sequence[LabelingFunction]) -> list[LabelingFunction]:
        """Return rules that go against the belief, each with one label. A person's yes lets one overrule the models."""
        return []

    def unsupervised(self) -> Floats | None:
        """Return items by classes, judged with no rule and no label."""
        return None

    def constrain(self, belief: Floats) -> Floats:
        """Return the belief after items that exclude each other have competed."""
        return belief

    def correction(self) -> Correction:
        """Return the unfitted model that carries answers to similar items."""
        return Correction()

    def cut(self, probabilities: Floats) -> float:
        """Return the probability past which an item gets a class other than "none", once answers have calibrated it."""
        return best_cut(probabilities)

    def heed(self, probabilities: Floats, unheard: Callable[[], Floats], heard: Observations) -> Propagated:
        """Carry each answer to the items tied to it. ``unheard`` gives the probabilities without items' own answers."""
        return Propagated(probabilities, np.zeros(len(probabilities)))

    def tokens(self) -> tuple[Ints, Ints] | None:
        """Return two padded arrays of token ids for the GAN's text scorer."""
        return None

    def leads(self, probabilities: Floats) -> Iterable[int]:
        """Return the items to ask about before any others, since a correction there may give the task new rules."""
        return ()

    def absorb(self, answers: Sequence[Answer]) -> bool:
        """Learn from the corrections in all standing item answers, and say whether that changed anything.

        The task may append items, with their features, and change what `propose_rules` returns. It must keep its
        first items in place, and return ``False`` when it has seen these answers before. What it appends should
        depend on these answers alone, and not on any that were undone.
        """
        return False

    def interpret(self, answer: Answer) -> list[tuple[int, int]]:
        """Return the items and labels that an item answer implies. ``answer.key[1:]`` is the card's key.

        This follows `absorb`, and is never called for "unsure".
        """
        item = self.find(answer.key[1:])
        return [] if item is None else [(item, self.question(item).choices.index(answer.choice))]


def is_task(data: object) -> TypeGuard[Task]:
    return all(hasattr(type(data), name) for name in ("question", "find", "propose_rules"))


def is_frame_task(task: Task) -> "TypeGuard[FrameTask]":
    """Say whether the task is a user's own frame or matrix, without loading the models for text that those need."""
    return hasattr(task, "keyword_rules")
