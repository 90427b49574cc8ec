"""Write mined rules as a Python file that a person can edit and pass back."""

import keyword
import os
import re
from collections.abc import Callable, Sequence
from typing import Protocol, runtime_checkable

from lfkit.arrays import Floats
from lfkit.errors import InputError
from lfkit.rules.labels import MATCHING_CLASSES
from lfkit.tables.writing import replacing

_HEADER = '"""Rules learned by lfkit. Edit them, and pass this file back with --rules."""\n\nimport lfkit\n'
_NO_RULES = '"""lfkit learned no rules."""\n\nrules = []\n'


@runtime_checkable
class Constructible(Protocol):
    """A kind of rule that does more than vote, and so is written as the call that makes it."""

    name: str

    def rule_source(self) -> str: ...


@runtime_checkable
class Exportable(Protocol):
    """A kind of rule that can be written as Python."""

    name: str
    label: int
    hard: bool

    def condition_source(self) -> str:
        """Return the condition as an expression in ``item``, with any text in it quoted by ``repr``."""
        ...


def export_rules(
    rules: Sequence[object],
    path: str | os.PathLike[str],
    confidences: Floats | Sequence[float] | None = None,
    *,
    classes: Sequence[str] = MATCHING_CLASSES,
    wording: Callable[[str], str] = str,
) -> None:
    """Write each rule as an ``@lfkit.rule`` function with the same name and votes.

    Parameters
    ----------
    rules
        Mined rules, or any that are `Exportable`.
    path
        The file, which is written whole or not at all.
    confidences
        One for each rule, written as a comment.
    classes
        What the labels are called, in a task other than matching.
    wording
        What puts a rule's description in plain words, for its docstring.

    Examples
    --------
    >>> from lfkit.rules.keywords import KeywordPairRule
    >>> export_rules([KeywordPairRule("sony", "apple")], "learned.py", [0.99])  # doctest: +SKIP
    """
    if confidences is not None and len(confidences) != len(rules):
        raise InputError(f"give one confidence for each of the {len(rules)} rules; got {len(confidences)}")
    taken = {"lfkit", *keyword.kwlist}
    parts = [_HEADER if rules else _NO_RULES]
    for index, rule in enumerate(rules):
        if not isinstance(rule, Exportable | Constructible):
            name = getattr(rule, "name", rule)
            raise InputError(f"the rule {name!r} was not mined, so it can't be exported; keep it in its own file")
        comment = "" if confidences is None else f"# Confidence {confidences[index]:.3f}\n"
        parts.append(comment + _definition(rule, _new_identifier(rule.name, taken), classes, wording))
    with replacing(path) as temporary:
        temporary.write_text("\n\n".join(parts), encoding="utf-8")


def _definition(
    rule: Exportable | Constructible, identifier: str, classes: Sequence[str], wording: Callable[[str], str]
) -> str:
    if isinstance(rule, Constructible):
        return f"{identifier} = {rule.rule_source()}\n"
    if tuple(classes) == MATCHING_CLASSES and rule.label < len(classes):
        label, comment = ("lfkit.NON_MATCH", "lfkit.MATCH")[rule.label], ""
    else:
        label, comment = str(rule.label), f"  # {classes[rule.label]!r}" if rule.label < len(classes) else ""
    return (
        f"@lfkit.rule({label}, name={str(rule.name)!r}{', hard=True' if rule.hard else ''}){comment}\n"
        f"def {identifier}(item):\n"
        f"    {_docstring(wording(rule.__doc__ or rule.name))}\n"
        f"    return {rule.condition_source()}\n"
    )


def _docstring(text: str) -> str:
    return f'"""{text}"""' if text.isprintable() and not {'"', "\\"} & set(text) else repr(str(text))


def _new_identifier(name: str, taken: set[str]) -> str:
    """Return a function name like ``name`` that is not in ``taken``, and add it there."""
    words = re.findall(r"[a-z0-9]+", name.lower().replace(">=", " from ").replace("<", " below "))
    identifier = "_".join(words if words and words[0][0].isalpha() else ["rule", *words])
    while identifier in taken:
        identifier += f"_{len(taken)}"
    taken.add(identifier)
    return identifier
