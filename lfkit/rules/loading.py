"""Find rules in modules, in the bundled rule sets and in files."""

import importlib
import os
import pkgutil
import runpy
import traceback
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from snorkel.labeling import LabelingFunction
from snorkel.map import BaseMapper

from lfkit.errors import InputError
from lfkit.rules.apply import distinct_rules, is_rule

RULE_SETS = "lfkit.rulesets"


def load_rules(source: Any) -> list[LabelingFunction]:
    """Return the rules in ``source``, each once, in the order of their definition.

    Parameters
    ----------
    source
        ``None``, a rule, a module, the name of a module in ``lfkit.rulesets``, the path of a Python file (which is
        run), or a sequence of those. A module or file gives the rules that its public names hold, alone or in lists.

    Examples
    --------
    >>> import lfkit
    >>> cheap = lfkit.rule(1, name="cheap")(lambda item: item["price"] < 10)
    >>> [rule.name for rule in load_rules([cheap, None, [cheap]])]
    ['cheap']
    """
    return distinct_rules(_rules_in(source, {}))


def _rules_in(source: Any, files: dict[Path, list[LabelingFunction]]) -> Iterator[LabelingFunction]:
    if isinstance(source, ModuleType):
        yield from _defined(vars(source), f"module {source.__name__}")
    elif isinstance(source, os.PathLike) or (isinstance(source, str) and source.lower().endswith(".py")):
        path = Path(source).expanduser()
        if path.resolve() not in files:
            files[path.resolve()] = _defined(_run(path), str(path))
        yield from files[path.resolve()]
    elif isinstance(source, str):
        yield from _rules_in(_rule_set(source), files)
    elif isinstance(source, Iterable) and not callable(source):
        for part in source:
            yield from _rules_in(part, files)
    elif source is not None:
        yield source


def _rule_set(name: str) -> ModuleType:
    modules = pkgutil.iter_modules(importlib.import_module(RULE_SETS).__path__)
    known = sorted(module.name for module in modules if not module.name.startswith("_"))
    if name not in known:
        raise InputError(f"there is no rule set {name!r}; choose one of {', '.join(known)}, or give a .py file")
    return importlib.import_module(f"{RULE_SETS}.{name}")


def _run(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"there is no rules file {str(path)!r}; check the path")
    try:
        # No module of this name can be imported, so cloudpickle stores the file's functions by value.
        return runpy.run_path(str(path), run_name="<rules>")
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", None) or 1
        reason = " ".join(str(error.msg if isinstance(error, SyntaxError) else error).split())
        raise InputError(f"{path}, line {line}: {type(error).__name__}: {reason}") from error


def _defined(namespace: Mapping[str, Any], where: str) -> list[LabelingFunction]:
    public = (value for name, value in namespace.items() if not name.startswith("_"))
    held = (one for value in public for one in (value if isinstance(value, list | tuple) else [value]))
    # Preprocessors also have a name and a call, but they return rows.
    rules = [one for one in held if is_rule(one) and not isinstance(one, BaseMapper)]
    if not rules and namespace.get("rules") != []:  # rules = [] says that there are none
        raise InputError(
            f"{where} has no rules; decorate functions with @lfkit.rule(label) or @lfkit.labeling_function()"
        )
    return rules


def is_bundled(rule: LabelingFunction) -> bool:
    """Say whether the rule is from one of lfkit's rule sets."""
    return str(getattr(rule, "function", rule).__module__).startswith(RULE_SETS)
