"""The user's code, which is never stored: rules and feature functions go by name, and are passed back."""

import sys
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from lfkit.errors import InputError, LfkitWarning
from lfkit.rules.apply import is_rule
from lfkit.rules.loading import RULE_SETS, load_rules
from lfkit.storage.codec import written_rules

RULE, FEATURE = "written rule", "feature function"


def referrer(fitted: Any) -> Callable[[Any], list[Any] | None]:
    """Return the function that gives the node for each of an estimator's own rules and features."""
    modules = [name for name in sorted(sys.modules) if name.startswith(f"{RULE_SETS}.")]
    sets = {id(rule): name.rpartition(".")[2] for name in modules for rule in load_rules(sys.modules[name])}
    features = getattr(fitted, "features", None)
    names = {id(function): name for name, function in features.items()} if isinstance(features, Mapping) else {}

    def refer(value: Any) -> list[Any] | None:
        if callable(value) and id(value) in names:
            return [FEATURE, {"name": names[id(value)]}]
        if is_rule(value):
            return [RULE, {"name": value.name, "label": _label(value), "set": sets.get(id(value))}]
        return None

    return refer


def resolve(nodes: list[Any], rules: Any, features: Mapping[str, Any] | None) -> dict[str, Mapping[str, Any]]:
    """Return the rules and features by name, and refuse to go on without any that the nodes refer to."""
    wanted = {parts["name"]: parts for kind, parts in nodes if kind == RULE}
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
    if missing := [parts["name"] for kind, parts in nodes if kind == FEATURE and parts["name"] not in (features or {})]:
        raise InputError(f"the model needs the feature functions {_listed(missing)}; pass them to load with features=")
    return {RULE: found, FEATURE: features or {}}


def warn_of_unused(fitted: Any, rules: Mapping[str, Any]) -> None:
    if unused := sorted(rules.keys() - {rule.name for rule in written_rules(fitted) or ()}):
        message = f"the model was fitted without the rules {_listed(unused)}, so they have no effect"
        warnings.warn(message, LfkitWarning, stacklevel=3)


def _label(rule: Any) -> int | None:
    return label if isinstance(label := getattr(rule, "label", None), int) else None


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names))
