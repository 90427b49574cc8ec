"""The classes' names and numbers, from what a user gives."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lfkit.arrays import Ints
from lfkit.errors import InputError


def is_matrix(data: object) -> bool:
    """Say whether the data are votes already."""
    return isinstance(data, np.ndarray | list)


def class_names(classes: Sequence[str] | int | None, data: Any, labels: Any) -> list[str]:
    """Return the names given, or else number as many classes as are given or seen."""
    if classes is None:
        seen = [np.asarray(numbers) for numbers in (data if is_matrix(data) else None, labels) if numbers is not None]
        highest = (
            numbers.max(initial=0, where=np.isfinite(numbers)) for numbers in seen if numbers.dtype.kind in "iuf"
        )
        classes = max([2, *(1 + int(number) for number in highest)])
    names = list(map(str, range(classes) if isinstance(classes, int | np.integer) else classes))
    if len(set(names)) < max(2, len(names)):
        raise InputError(f"give two or more different classes; got {classes!r}")
    # A label of 1 would stand both for the second class and for the class called 1.
    if isinstance(classes, Iterable) and any(
        not isinstance(name, str) and name != at for at, name in enumerate(classes)
    ):
        raise InputError(f"name the classes by text, in the order of the votes 0, 1 and so on; got {classes!r}")
    return names


def class_numbers(labels: Any, classes: Sequence[str]) -> Ints:
    """Return each label's number, from numbers or names, with -1 for a blank."""
    if isinstance(labels, np.ndarray) and labels.dtype.kind == "i":
        return labels
    numbers: dict[Any, int] = {number: number for number in range(-1, len(classes))}
    numbers |= {"": -1} | {name: number for number, name in enumerate(classes)}
    given = [-1 if pd.isna(label) else label for label in labels]
    if unknown := [label for label in given if label not in numbers]:
        raise InputError(
            f"the label {unknown[0]!r} is not one of the classes {', '.join(classes)}; name it in classes="
        )
    return np.array([numbers[label] for label in given], int)
