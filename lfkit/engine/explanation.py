"""Why one item got its probability."""

from dataclasses import dataclass
from typing import NamedTuple

from lfkit.crowd.formulas import in_words


class FiredRule(NamedTuple):
    """A rule's vote on the item. ``precision`` is estimated over the fitted items, and NaN if it fired on none."""

    name: str
    label: str
    precision: float
    sentence: str


@dataclass(frozen=True)
class Explanation:
    """One decision. Print it.

    Attributes
    ----------
    key, label
        The item's ids, and the class decided.
    about, probability, beliefs
        The class that the figures are about, its final probability, and its probability after each stage.
    rules
        The rules that fired, the most precise first.
    settled_by
        The strongest evidence: a known label, a hard rule, an answer, related items or the models.
    """

    key: tuple[str, ...]
    label: str
    about: str
    probability: float
    beliefs: dict[str, float]
    rules: tuple[FiredRule, ...]
    settled_by: str

    def __str__(self) -> str:
        verdict = f"{self.label}, settled by {self.settled_by}"
        lines = [f"{', '.join(self.key)}: {verdict}", f"Probability of {self.about}: {self.probability:.3f}"]
        lines += [f"  {belief:.3f}  after the {stage}" for stage, belief in self.beliefs.items()]
        lines += ["Rules that fired, with their precision:" if self.rules else "No rule fired."]
        lines += [f"  {rule.precision:.3f}  {_shown(rule)}: {rule.label}" for rule in self.rules]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        from lfkit.display.rendering import render

        return render("display/explanation.html", why=self)


def _shown(rule: FiredRule) -> str:
    """Return a rule's name, or for a rule on features its sentence, which may say more: "the flats differ"."""
    return rule.name if in_words(rule.name) == rule.name else rule.sentence.partition(": ")[2].removesuffix(".")
