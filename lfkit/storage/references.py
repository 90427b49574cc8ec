"""The user's code, which is never stored: rules and feature functions go by name, and are passed back."""

import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from lfkit.errors import InputError, LfkitWarning
from lfkit.rules.loading import RULE_SETS, load_rules

RULE, FEATURE = "written rule", "feature function"

Given = Mapping[str, Mapping[str, Any]]  # the code for each type of reference, by name


def rule_reference(rule: Any) -> dict[str, Any]:
    """Return what is stored of a rule that is code: its name, its vote and the bundled set that has it."""
    modules = [name for name in sorted(sys.modules) if name.startswith(f"{RULE_SETS}.")]
    sets = (name for name in modules if any(rule is one for one in load_rules(sys.modules[name])))
    return {"name": rule.name, "label": _label(rule), "set": next(sets, "").rpartition(".")[2] or None}


def feature_functions(settings: Mapping[str, Any]) -> Mapping[str, Any]:
    features = settings.get("features")
    return features if isinstance(features, Mapping) else {}


def written_rules(estimator: Any) -> list[Any] | None:
    """Return the user's rules in a fitted estimator, or ``None`` for any other object."""
    learner = getattr(getattr(estimator, "clustering_", estimator), "learner_", estimator)
    return getattr(learner, "written_", None)


def resolve(stored: Sequence[Sequence[Any]], rules: Any, features: Mapping[str, Any] | None) -> Given:
    """Return the rules and features by name. Refuse to go on without any that a stored type and its parts refer to."""
    wanted = {parts["name"]: parts for kind, parts in stored if kind == RULE}
    # A stored name must never be taken for a file to run.
    sets = {parts["set"] for parts in wanted.values() if str(parts["set"]).isidentifier()} - {None}
    bundled = {name: {rule.name: rule for rule in load_rules(name)} for name in sets}
    found = {name: rule for name, parts in wanted.items() if (rule := bundled.get(parts["set"], {}).get(name))}
    found |= {rule.name: rule for rule in load_rules(rules)}
    if missing := [name for name in wanted if name not in found]:
        raise InputError(f"the model needs the written rules {_listed(missing)}; pass them with rules= or --rules")
    for name, parts in wanted.items():
        if (label := _label(found[name])) != parts["label"] and None not in (label, parts["label"]):
            raise InputError(f"the rule {name!r} voted {parts['label']} in the model, and now votes {label}; fit again")
    functions = [parts["name"] for kind, parts in stored if kind == FEATURE]
    if missing := [name for name in functions if name not in (features or {})]:
        raise InputError(f"the model needs the feature functions {_listed(missing)}; pass them to load with features=")
    return {RULE: found, FEATURE: features or {}}


def warn_of_unused(written: Iterable[Any], rules: Mapping[str, Any]) -> None:
    if unused := sorted(rules.keys() - {rule.name for rule in written}):
        message = f"the model was fitted without the rules {_listed(unused)}, so they have no effect"
        warnings.warn(message, LfkitWarning, stacklevel=3)


def _label(rule: Any) -> int | None:
    return label if isinstance(label := getattr(rule, "label", None), int) else None


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names))
