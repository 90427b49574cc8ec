"""Which exceptions to a dependency are errors. A discounted price breaks one too, and is right."""

from functools import cached_property

import numpy as np

from lfkit.arrays import Bools, Floats
from lfkit.learning.odds import ramp
from lfkit.repair.evidence.cells import BLANK, PLACEHOLDER, RARE_SHAPE, is_variant, likeness, misspelling
from lfkit.repair.evidence.dependency import Dependency

_TYPO_LIKENESS = 0.39
_EXACT = 0.95
_DOUBTFUL = 0.25  # too little to change a cell, and enough to be suggested
_LONG_CODE = 9  # digits: two right ones are seldom a single slip apart
_AMOUNT = r"^\D{0,4}\d[\d, ']*(\.\d+)?\D{0,4}$"


class Exceptions(Dependency):
    """A dependency's broken rows, each with the chance that its group's value is the right one."""

    @cached_property
    def likeness(self) -> Floats:
        return likeness(self.old.str.to_lowercase(), self.new.str.to_lowercase())

    @cached_property
    def edits(self) -> Floats:
        lengths = np.maximum(self.old.str.len_chars().to_numpy(), self.new.str.len_chars().to_numpy())
        return np.asarray(np.rint((1 - self.likeness) * lengths))

    @cached_property
    def kinds(self) -> dict[str, Bools]:
        """A typo is like the group's value, is mostly found where it breaks the dependency, and means nothing else."""
        values = self.values[self.rows] + 1
        stray = 2 * np.bincount(values)[values] > np.bincount(self.values + 1)[values]
        blank = (values == BLANK + 1) | (stray & self.old.str.contains(PLACEHOLDER).to_numpy())
        is_near = self.likeness >= _TYPO_LIKENESS
        # Homburg is no slip for Hamburg if it also stands where Lyon is usual.
        is_word = np.bincount(values, ~is_near)[values] >= np.bincount(values, is_near)[values]
        typo = ~blank & stray & is_near & ~is_word & ~self._means_something
        return {"typo": typo, "blank": blank, "overwrite": ~blank & ~typo}

    def chances(self, kind: str, given: bool) -> tuple[Floats, Floats]:
        """Return the chance of each fix, and what it would be in a table full of typos."""
        lead, own, size = self.lead[self.rows], self.own[self.rows], self.size[self.rows]
        majority = ramp(lead / self.voters[self.rows], 0.3, 0.75) * (1 - 0.4**lead)
        holds = float(ramp(np.array(self.purity + 1 / max(self.tested, 1)), 0.78, 0.9))
        telling = holds * ramp(np.array(self.lift), 0.6, 0.9)
        if given:
            chance = 0.5 + 0.5 * majority * (lead / size if kind == "blank" else 1 - own / np.maximum(lead, own))
            if_dirty = chance
        elif kind == "typo":
            chance, if_dirty = self._of_typos(majority * holds * ramp(lead / (lead + own), 0.5, 0.7))
        elif kind == "blank":
            # Blanks that are common, or fill their groups, more likely mean that there is no value.
            exact = ramp(np.array(self.lift), 0.92, 0.98) * ramp(np.array(self.tested), 10, 50)
            rare = 1 - ramp(np.mean(self.values == BLANK), 0.05, 0.15)
            supported = rare * (1 - 0.4**lead) * ramp(lead / size, 0.2, 0.6)
            # Errors make a dependency look less exact than it is.
            chance, if_dirty = exact * supported, np.maximum(exact, telling * self.placed) * supported
        else:
            # A plausible exception is often right, as when one order goes to another country.
            refuted = self.contradicted & (self.seconded | self.placed) & ~self._is_amount
            if_dirty = telling * majority * ramp(lead / (lead + own), 0.7, 0.95) * refuted
            chance = if_dirty * ramp(lead, 4, 12) * (own == 1) * self.seconded
        floor = _DOUBTFUL * majority * self.purity**2 * max(self.lift, 0.1)
        # Even a given dependency may have been stated too widely.
        doubted = self.defended | self.cells.systematic(self.rhs, self.rows, blanks=not given)
        doubted |= given and kind == "overwrite" and self.uprooted
        elsewhere = self.misplaced if kind == "overwrite" else self._is_another if kind == "typo" and not given else 0
        weight = np.where(doubted | elsewhere, 0.1, 1)
        return weight * np.maximum(chance, floor), weight * if_dirty

    def _of_typos(self, support: Floats) -> tuple[Floats, Floats]:
        spelling = misspelling(self.old.str.to_lowercase(), self.new.str.to_lowercase())
        if self.is_telling:
            return support * ramp(spelling, 0.6, 0.85), support
        # Every group has the column's usual value, so the row adds little, and the spelling must show the slip.
        return support * ramp(spelling, 0.84, 0.9), support * ((self.edits <= 1) | self._is_same_length)

    @cached_property
    def _is_another(self) -> Bools:
        """Where the row has its own value in half of the columns that the group fixes, as a namesake would."""
        siblings = [one for one in self.siblings if one.purity > _EXACT]
        own = sum(np.isin(self.rows, one.rows[one.kinds["overwrite"]]).astype(int) for one in siblings)
        return np.broadcast_to(2 * own >= max(len(siblings), 1), len(self.rows))

    @cached_property
    def _means_something(self) -> Bools:
        """Where the values differ as right ones do: in their figures, a letter or numeral that ranks, or a prefix."""
        old, new = self.old.str.to_lowercase(), self.new.str.to_lowercase()
        usual = self.cells.typicality(self.rhs)[self.rows] >= RARE_SHAPE
        ranked = is_variant(self.old, self.new) & usual & (old != new).to_numpy()
        prefixed = np.array(
            [one.endswith(other) or other.endswith(one) for one, other in zip(old, new, strict=True)], bool
        )
        letters = (side.str.replace_all(r"[\d.,+-]", "") for side in (old, new))
        figures = (next(letters) == next(letters)).to_numpy() & (old + new).str.contains(r"\d").to_numpy()
        return np.asarray((ranked | figures | (prefixed & (self.edits > 1))) & ~(figures & self._is_broken_code))

    @cached_property
    def _is_broken_code(self) -> Bools:
        """Where a code has another length than all of its column, or is long and a single slip from the right one."""
        is_long = self.new.str.count_matches(r"\d").to_numpy() >= _LONG_CODE
        is_code = self._has_one_length & ~self.new.str.contains(r"\d[:/]\d|^\d{4}-\d\d-\d\d|^\d+[.,]\d+$").to_numpy()
        return np.asarray(is_code & (self.edits == 1) & (is_long | ~self._is_same_length) & ~self._is_amount)

    @cached_property
    def _is_amount(self) -> Bools:
        """Where both values are numbers, other than codes. Those of five or more digits and one length are codes."""
        numbers = (self.old.str.contains(_AMOUNT) & self.new.str.contains(_AMOUNT)).to_numpy()
        return np.asarray(numbers & ~(self._has_one_length & self.new.str.contains(r"^[\d ]{5,}$").to_numpy()))

    @cached_property
    def _has_one_length(self) -> bool:
        lengths = self.cells.usual[self.rhs].str.len_chars().to_numpy()[self.values != BLANK]
        return bool(np.bincount(lengths).max(initial=0) >= 0.9 * len(lengths))

    @cached_property
    def _is_same_length(self) -> Bools:
        return (self.old.str.len_chars() == self.new.str.len_chars()).to_numpy()
