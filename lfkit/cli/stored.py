"""``--save`` and ``--model``."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import click

from lfkit.cli.console import given_options

Fitted = TypeVar("Fitted")

save = click.option("--save", metavar="DIR", help="Also store the fitted model, with the input's records.")
model = click.option("--model", metavar="DIR", help="Apply a stored model to this input, without fitting.")
_ALWAYS = ("model", "out", "replace", "rules", "seed")
_WITH_ALL_COLUMNS = ("keep_columns", "entities", "lineage")


def check_files(
    outputs: Sequence[str | None],
    inputs: Sequence[str | None],
    save: str | None,
    model: str | None,
    log: str | None = None,
) -> None:
    """Refuse, before any work, an output that can't be written, or would replace an input or a model."""
    from lfkit.tables.writing import check_outputs

    if save is not None or model:
        from lfkit.storage.folder import check_folder, files_of

        if save is not None:
            check_folder(save)
        inputs = [*inputs, *(str(file) for folder in (save, model) if folder for file in files_of(folder))]
    if save and any(path and _is_same(path, save) for path in (*outputs, log)):
        raise click.UsageError(f"{save!r} is both the model's folder and an output file; rename one")
    check_outputs(outputs, inputs, log)


def load(folder: str, rules: Sequence[str], kind: type[Fitted], *usable: str) -> Fitted:
    """Return the stored model. Refuse the options that only a fit reads: any but the usual and the ``usable`` ones."""
    from lfkit.storage.locking import locked
    from lfkit.storage.models import load as load_model

    for option in given_options():
        if option.name not in (*_ALWAYS, *usable):
            raise click.UsageError(f"{option.opts[0]} needs a fit, and --model fits nothing; drop one of the two")
    context = click.get_current_context()
    if (target := context.params.get("save")) and _is_same(target, folder):
        # Until the command ends, so that another update starts from this one's records.
        context.with_resource(locked(folder))
    fitted = load_model(folder, list(rules))
    if not isinstance(fitted, kind):
        raise click.UsageError(f"{folder!r} holds a {type(fitted).__name__}; give a model that this command saved")
    return fitted


def keep(fitted: object, folder: str | None) -> None:
    """Store the model, if a folder was named."""
    if folder is not None:
        from lfkit.storage.models import save as save_model

        save_model(fitted, folder, keep_ignored=needs_all_columns())


def needs_all_columns() -> bool:
    """Say whether an output of the running command shows the ignored columns."""
    return any(click.get_current_context().params.get(name) for name in _WITH_ALL_COLUMNS)


def _is_same(one: str, other: str) -> bool:
    return Path(one).expanduser().resolve() == Path(other).expanduser().resolve()
