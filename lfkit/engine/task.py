"""What a task gives the engine."""

from collections.abc import Sequence
from typing import Protocol

from scipy import sparse
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Floats, Ints
from lfkit.crowd.questions import ItemQuestion
from lfkit.learning.stage import Stage
from lfkit.rules.items import Items


class Task(Protocol):
    """Items to be labelled. Class 0 is "no" or "none". A task that subclasses this inherits the defaults."""

    classes: Sequence[str]
    items: Items
    features: Floats | sparse.csr_array
    feature_names: Sequence[str]

    def question(self, item: int) -> ItemQuestion:
        """Show the item to a person, the same way in every run."""
        ...

    def find(self, key: tuple[str, ...]) -> int | None:
        """Return the item whose card has this key."""
        ...

    def stages(self, random_state: int) -> dict[str, Stage]:
        """Return the models that follow the label model, by name and in order."""
        ...

    def propose_rules(self) -> list[LabelingFunction]:
        """Return cheap rules, which every run uses."""
        return []

    def mine_rules(self, belief: Floats, random_state: int) -> list[LabelingFunction]:
        """Return many candidate rules, of which the engine keeps a few."""
        return []

    def unsupervised(self) -> Floats | None:
        """Return items by classes, judged with no rule and no label."""
        return None

    def constrain(self, belief: Floats) -> Floats:
        """Return the belief after items that exclude each other have competed."""
        return belief

    def tokens(self) -> tuple[Ints, Ints] | None:
        """Return two padded arrays of token ids for the GAN's text scorer."""
        return None
