"""Write api.md and commands.md from the docstrings and the commands' help: ``python docs/reference.py``."""

import inspect
import pkgutil
import re
from collections import Counter
from importlib import import_module
from itertools import groupby, takewhile
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Protocol

import click
from snorkel.labeling import LabelingFunction

from lfkit.cli import main
from lfkit.crowd.front_end import FrontEnd

PACKAGES = [
    "lfkit",
    "lfkit.longtail",
    "lfkit.schema",
    "lfkit.repair",
    "lfkit.extraction",
    "lfkit.crowd",
    "lfkit.datasets",
    "lfkit.report",
    "lfkit.interop.snorkel",
]
# Modules of which only these names are public.
PARTS = {
    "lfkit.interop.recordlinkage": ["Blocker", "match_index"],
    "lfkit.engine.combining": ["combine", "Combiner", "LabelOracle"],
    "lfkit.engine.estimator": ["TaskEstimator"],
    "lfkit.engine.task": ["Task"],
    "lfkit.learning.label_model": ["LabelModel"],
    "lfkit.learning.aggregators": ["MostConfidentRule", "WeightedMajority", "MLP", "SnorkelAggregator"],
    "lfkit.learning.gan": ["GAN"],
    "lfkit.matching.resolving.precision": ["Quality"],
    "lfkit.rules.values": ["Values"],
    "lfkit.rules.votes": ["Votes.of_dense"],
    "lfkit.tables.reading": ["read_frame"],
    "lfkit.tables.writing": ["write_frame"],
    "lfkit.tables.parsing": ["parse_dates", "parse_numbers"],
}
CALLED_BY_THE_ENGINE = (LabelingFunction, FrontEnd)  # users make these, but need none of their methods
MODULE_PATH = re.compile(r"(\w+\.)+")
GENERATED = "<!-- Written by `python docs/reference.py`. Edit the docstrings and the commands' help, not this page. -->"
SHARED_BY = 3  # commands, from which an option is described only once


def public_names():
    """Yield each public module, name and object. An object with two homes is given under the first."""
    seen = set()
    for path in [*PACKAGES, *PARTS]:
        module = import_module(path)
        for name in PARTS.get(path) or sorted(module.__all__, key=str.casefold):
            value = attrgetter(name)(module)
            if not inspect.ismodule(value) and (name, id(value)) not in seen:
                seen.add((name, id(value)))
                yield path, name, value


def prose(text):
    return " ".join(text.replace("``", "`").split())


def call(name, value):
    """Return a call without its annotations, whose spelling depends on the libraries' versions."""
    if inspect.isclass(value) and (issubclass(value, Exception) or Protocol in value.__bases__):
        return name
    parameters = inspect.signature(value).parameters.values()
    return f"{name}{inspect.Signature([one.replace(annotation=one.empty) for one in parameters if one.name != 'self'])}"


def entry(name, value, indent=""):
    """Yield the lines of a list item: the call, and its NumPy docstring without the examples."""
    if not (docstring := inspect.getdoc(value)):
        raise ValueError(f"{value.__module__}.{value.__qualname__} is public, so it needs a docstring")
    text, *sections = re.split(r"^(\w+)\n-{3,}\n", docstring, flags=re.MULTILINE)
    yield f"{indent}- **`{call(name, value)}`** {prose(text)}"
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title != "Examples":
            kind = {"Parameters": "", "Attributes": "Attribute "}.get(title, f"{title} ")
            for names, meaning in re.findall(r"^(\S.*?)(?: : .*)?\n((?: +.*\n?)+)", body, re.MULTILINE):
                yield f"{indent}  - {kind}`{names}`: {prose(meaning)}"


def methods(cls, listed):
    """Yield the lines about a class's own methods, and name the listed class that describes the others."""
    own = list(takewhile(lambda base: base is cls or base not in listed, cls.__mro__))
    for name in dict.fromkeys(name for base in own for name in vars(base) if not name.startswith("_")):
        if inspect.isroutine(method := getattr(cls, name)) and getattr(method, "__module__", "").startswith("lfkit."):
            yield from entry(f".{name}", method, "  ")
    yield from (f"  - Also the methods of `{base.__name__}`." for base in cls.__mro__[len(own) :][:1])


def describe(name, value, listed):
    if not (inspect.isclass(value) or inspect.isroutine(value)):
        yield f"- **`{name}`** is `{MODULE_PATH.sub('', repr(value))}`."
        return
    yield from entry(name, value)
    if inspect.isclass(value) and not issubclass(value, CALLED_BY_THE_ENGINE):
        yield from methods(value, listed)


def api():
    yield "# API reference"
    yield "These are the public names. `help()` adds their types and examples."
    names = list(public_names())
    listed = {value for _, _, value in names if inspect.isclass(value)}
    for path, own in groupby(names, itemgetter(0)):
        yield f"## {path}"
        yield "\n".join(line for _, name, value in own for line in describe(name, value, listed))
    yield "## lfkit.rulesets"
    yield "Pass one of these modules, or its name, as `rules=`."
    found = [module.name for module in pkgutil.iter_modules(import_module("lfkit.rulesets").__path__)]
    yield "\n".join(f"- **`{name}`** {prose(import_module(f'lfkit.rulesets.{name}').__doc__)}" for name in found)


def contexts(parent):
    """Yield the context of each command that can be run."""
    for name, command in parent.command.commands.items():
        context = click.Context(command, parent, name)
        yield from contexts(context) if isinstance(command, click.Group) else [context]


def options(context):
    shown = [one for one in context.command.params if isinstance(one, click.Option) and not one.hidden]
    return [option.get_help_record(context) for option in shown]


def option_table(records):
    rows = [("Option", "Meaning"), ("---", "---"), *((f"`{option}`", prose(text)) for option, text in records)]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows)


def commands():
    yield "# Command reference"
    yield "`lfkit COMMAND --help` prints the same, and `lfkit --version` the version. `python -m lfkit` is `lfkit`."
    every = list(contexts(click.Context(main, info_name="lfkit")))
    uses = Counter(record for context in every for record in options(context))
    shared = [record for record, count in uses.items() if count >= SHARED_BY]
    for context in every:
        yield f"## {context.command_path}"
        yield f"`{context.command_path} {' '.join(context.command.collect_usage_pieces(context))}`"
        yield from map(prose, inspect.cleandoc(context.command.help).split("\n\n"))
        if own := [record for record in options(context) if record not in shared]:
            yield option_table(own)
        if common := [f"`{record[0].split()[0]}`" for record in options(context) if record in shared]:
            yield f"[Shared options](#shared-options): {', '.join(common)}."
    yield "## Shared options"
    yield option_table(shared)


def pages():
    """Return each page's path and text."""
    folder = Path(__file__).parent
    return {folder / f"{page.__name__}.md": "\n\n".join([GENERATED, *page()]) + "\n" for page in (api, commands)}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
