"""The files that the running command was given, as the pages name them."""

from collections.abc import Sequence
from pathlib import Path

import click

from lfkit.tables.addresses import shown

_OTHER_INPUTS = ("kb", "items", "seeds", "spans", "master", "fds", "rules", "labels", "truth", "oracle", "model")
_RESULTS = ("out", "entities", "changes", "suggestions", "facts", "rdf", "review", "lineage")
_OUTPUTS = (*_RESULTS, "report", "export_rules", "save")


def tables() -> dict[str, str]:
    """Return the command's arguments."""
    parameters = click.get_current_context().command.params
    return _given([str(one.name) for one in parameters if isinstance(one, click.Argument)])


def inputs() -> dict[str, str]:
    return tables() | _given(_OTHER_INPUTS)


def results() -> dict[str, str]:
    return {"result" if name == "out" else name: path for name, path in _given(_RESULTS).items()}


def outputs() -> list[str]:
    return [
        str(Path(path).expanduser().absolute()) if "://" not in path else path for path in _given(_OUTPUTS).values()
    ]


def _given(names: Sequence[str]) -> dict[str, str]:
    values = click.get_current_context().params
    listed = {name: [value] if isinstance(value, str) else value for name in names if (value := values.get(name))}
    return {name: ", ".join(map(shown, paths)) for name, paths in listed.items()}
