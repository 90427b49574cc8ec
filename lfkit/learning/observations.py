"""People's answers as noisy evidence about items."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lfkit.arrays import Floats, Ints
from lfkit.learning.odds import log_odds

N_EXAMPLES = 10
_LEAST_ERROR = 0.005


class ItemAnswer(NamedTuple):
    """A person, wrong ``error`` of the time, gave the item this label."""

    item: int
    label: int
    error: float


class RuleAnswer(NamedTuple):
    """A person said whether nine tenths of the examples, which are at most ten, have this label."""

    examples: tuple[int, ...]
    label: int
    yes: bool
    error: float
    rule: str = ""


class Observations:
    """What the answers say about ``items``, the items that people saw.

    An answer about a rule is evidence about the examples shown and nothing else, so it is read rightly
    however they were chosen. Other items learn from it through a model, as they do from any answer.
    ``upheld`` names the rules that answers have set above the models, each with the chance that it deserves that.

    Examples
    --------
    >>> heard = Observations([ItemAnswer(7, 1, 0.05), ItemAnswer(8, 1, 0.05)], [], n_classes=2)
    >>> heard.weigh(np.array([[0.5, 0.5], [0.999, 0.001]]))[0][:, 1].round(2).tolist()
    [0.95, 0.02]
    """

    def __init__(
        self,
        on_items: Sequence[ItemAnswer],
        on_rules: Sequence[RuleAnswer],
        n_classes: int,
        upheld: Mapping[str, float] | None = None,
    ) -> None:
        self.on_items, self.on_rules, self.n_classes, self.upheld = on_items, on_rules, n_classes, upheld or {}
        shown = [item for answer in on_rules for item in answer.examples]
        self.items = np.unique(np.array([answer.item for answer in on_items] + shown, int))
        scores = np.zeros((len(self.items), n_classes))
        for item, label, error in on_items:
            slip = np.clip(error, _LEAST_ERROR, 1 - _LEAST_ERROR)
            scores[np.searchsorted(self.items, item), label] += np.log((1 - slip) / slip * (n_classes - 1))
        self._likelihood = np.exp(scores - scores.max(axis=1, keepdims=True))
        self._examples = [np.searchsorted(self.items, answer.examples) for answer in on_rules]

    def weigh(self, prior: Floats) -> tuple[Floats, float]:
        """Return the posterior for ``items``, given their ``prior``, and the answers' log-likelihood up to a constant.

        The result is exact while no two rules share an example.
        """
        posterior = prior * self._likelihood + 1e-300
        chances = posterior.sum(axis=1)
        posterior /= chances[:, None]
        log_likelihood = np.log(chances).sum()
        for rows, (_, label, yes, error, _) in zip(self._examples, self.on_rules, strict=True):
            right, slip = posterior[rows, label], np.clip(error, _LEAST_ERROR, 1 - _LEAST_ERROR)
            said_yes = slip + (1 - 2 * slip) * np.array(chance_of_passing(right))
            if_right, if_wrong = said_yes if yes else 1 - said_yes
            chance = right[0] * if_right[0] + (1 - right[0]) * if_wrong[0]
            posterior[rows] *= if_wrong[:, None] / chance
            posterior[rows, label] = right * if_right / chance
            log_likelihood += np.log(chance)
        return posterior, float(log_likelihood)

    def support(self) -> Floats:
        """Return the log odds for class 1 against class 0 that each item's own answers add."""
        return log_odds(self._likelihood)

    def labels(self, posterior: Floats) -> tuple[Ints, Ints]:
        """Return the items, and their labels, on which a person's answer agrees with the ``posterior`` of all items."""
        agreed = [(item, label) for item, label, _ in self.on_items if posterior[item, label] > 0.75]
        items, labels = np.array(agreed, int).reshape(-1, 2).T
        return items, labels


def chance_of_passing(right: Floats) -> tuple[Floats, Floats]:
    """Return the chance that a rule passes if each example in turn is right, and if it is wrong.

    ``right`` is each example's chance of being right. Ten examples allow one miss, and fewer allow none.
    """
    right = np.clip(right, 1e-9, 1)
    others_right, odds = right.prod() / right, (1 - right) / right
    if len(right) < N_EXAMPLES:
        return others_right, np.zeros(len(right))
    return np.minimum(others_right * (1 + odds.sum() - odds), 1), others_right
