"""Three-valued conditions over many items at once."""

from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from lfkit.arrays import Bools, Floats


@dataclass(frozen=True)
class Condition:
    """True, false or unknown for each item. Combine conditions with ``&``, ``|`` and ``~``.

    ``strength`` runs from 0 to 1 and says how far the item is past the threshold, on whichever side
    it lies. ``terms`` counts the comparisons joined by ``&``, so that each has an equal share in it.
    """

    true: Bools
    false: Bools
    strength: Floats
    terms: int = 1

    @classmethod
    def certain(cls, holds: Bools, known: Bools | bool = True) -> "Condition":
        """Return a condition that has no degrees, unknown where ``known`` is false."""
        return cls(holds & known, ~holds & known, np.ones(len(holds), np.float32))

    def __and__(self, other: "Condition") -> "Condition":
        terms = self.terms + other.terms
        mean = (self.strength * self.terms + other.strength * other.terms) / terms
        false = self.false | other.false
        strongest_failure = np.maximum(self.strength * self.false, other.strength * other.false)
        return Condition(self.true & other.true, false, mean * ~false + strongest_failure, terms)

    def __or__(self, other: "Condition") -> "Condition":
        either = ~(~self & ~other)
        return Condition(either.true, either.false, either.strength)

    def __invert__(self) -> "Condition":
        return Condition(self.false, self.true, self.strength, self.terms)

    def __bool__(self) -> NoReturn:
        raise TypeError("a condition holds many items: write &, | and ~ for and, or and not, and bracket comparisons")
