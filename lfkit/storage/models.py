"""`save` and `load`."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from lfkit.engine.base import check_fitted
from lfkit.errors import InputError
from lfkit.parallel import refuse_lost_threads
from lfkit.storage import format1
from lfkit.storage.contents import Contents
from lfkit.storage.dormant import dormant
from lfkit.storage.fitted import pack, stamp, unpack
from lfkit.storage.folder import DATA, FITTED, MARK, Folder, check_folder, edition, opened, read, write
from lfkit.storage.references import RULE, Given, feature_functions, resolve, warn_of_unused
from lfkit.storage.registry import accepted
from lfkit.storage.tasks import TASKS, contents_of, refitted, task_of
from lfkit.storage.values import Writer, read_value, references_in

_PARTS = ("settings", "inputs", "answers", "results")
_OTHER_VERSIONS = "it was saved by another version of lfkit or of a library"
# The folder and the edition that each estimator was loaded from, so that it can't overwrite another's update.
_origins = WeakKeyDictionary[Any, dict[Path, str | None]]()

log = logging.getLogger(__name__)


def save(fitted: Any, folder: str | os.PathLike[str], *, keep_ignored: bool = False) -> None:
    """Store a fitted estimator, with the records that it was fitted to, as JSON and plain arrays.

    Parameters
    ----------
    fitted
        Any of lfkit's estimators. Rules that you wrote in Python are stored by name only.
    folder
        A new or empty folder, or one that holds an earlier model, which is replaced. If the estimator was loaded from
        this folder and the folder has changed since, that is an error, so that no update is lost.
    keep_ignored
        Store the values of a matcher's ignored columns, for later outputs. Those that a rule reads are always stored.

    Examples
    --------
    >>> import lfkit, tempfile
    >>> learner = lfkit.RuleLearner().fit([[1, 1, -1], [1, -1, 1], [0, 0, 0], [-1, 0, 0]])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(learner, folder)
    ...     load(folder).predict([[1, 1, 1], [0, 0, -1]]).tolist()
    [1, 0]
    """
    task = TASKS[task_of(fitted)]
    check_fitted(fitted)
    check_folder(folder)
    with nullcontext() if keep_ignored else task.without_ignored(fitted):
        _save(fitted, folder)


def _save(fitted: Any, folder: Folder) -> None:
    contents = contents_of(fitted)
    writer = Writer(feature_functions(contents.settings))
    manifest = {"task": contents.task} | {part: writer.write(getattr(contents, part), part) for part in _PARTS}
    archives = {DATA: writer.files}
    try:
        archives[FITTED] = pack(fitted, contents.settings, writer.files)
    except InputError as error:
        log.info("The model will be fitted again when it is loaded: %s", error)
    origin, place = _origins.get(fitted, {}), _place(folder)
    written = write(folder, manifest | {"versions": stamp()}, archives, origin.get(place))
    if place in origin:
        origin[place] = written


def load(
    folder: str | os.PathLike[str], rules: Any = None, *, features: Mapping[str, Callable[..., Any]] | None = None
) -> Any:
    """Return the estimator that `save` stored. Nothing in the folder is run.

    One that another version saved has its results at once, and is fitted again when it first needs a model.

    Parameters
    ----------
    folder
        What `save` or ``--save`` wrote.
    rules
        The rules that you wrote, in any form that the estimator takes. lfkit's rule sets need not be given.
    features
        A matcher's feature functions by name, if it had any.

    Examples
    --------
    >>> import lfkit, pandas, tempfile
    >>> cheap = lfkit.rule(1, name="cheap")(lambda item: item["price"] < 10)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(lfkit.RuleLearner([cheap]).fit(pandas.DataFrame({"price": [5, 50]})), folder)
    ...     load(folder, rules=[cheap]).rule_summary().index.tolist()
    ['cheap']
    """
    refuse_lost_threads()
    before = edition(folder)
    with _noticing_damage(folder):
        manifest = read(folder)
        is_first = manifest[MARK] == 1
        given = resolve(manifest["nodes"] if is_first else references_in(manifest["settings"]), rules, features)
        try:
            fitted = (_load_format_1 if is_first else _load)(folder, manifest, given)
        except FileNotFoundError:
            if edition(folder) == before:
                raise
            return load(folder, rules, features=features)  # it was replaced while it was read
    _origins[fitted] = {_place(folder): before}
    warn_of_unused(vars(fitted).get("rules") or (), given[RULE])
    return fitted


def _load(folder: Folder, manifest: dict[str, Any], given: Given) -> Any:
    names = manifest["files"]
    with opened(folder, names[DATA]) as data:
        if manifest["versions"] != stamp():
            reason = _OTHER_VERSIONS
        elif FITTED not in names or not Path(folder, names[FITTED]).expanduser().exists():
            reason = "its fitted part is not stored"
        else:
            with opened(folder, names[FITTED]) as files:
                settings = read_value(manifest["settings"], data, given)
                return TASKS[manifest["task"]].loaded(unpack(files, settings, data))
        contents = Contents(manifest["task"], **{part: read_value(manifest[part], data, given) for part in _PARTS})
    return _dormant(folder, contents, reason)


def _load_format_1(folder: Folder, manifest: dict[str, Any], given: Given) -> Any:
    with opened(folder, manifest["arrays"]) as arrays:
        contents = format1.contents_of(format1.Nodes(manifest["nodes"], arrays, given))
    return _dormant(folder, contents, _OTHER_VERSIONS)


def _dormant(folder: Folder, contents: Contents, reason: str) -> Any:
    task = TASKS[contents.task]
    warning = (
        f"the model in {os.fspath(folder)!r} is fitted again from its records, since {reason}; "
        "its results stay, but it may judge new data differently"
    )
    settings, shown = accepted(task.kind, contents.settings), task.attributes(contents.results)
    return dormant(task.kind, settings, shown, partial(refitted, contents), warning)


def _place(folder: Folder) -> Path:
    return Path(folder).expanduser().resolve()


@contextmanager
def _noticing_damage(folder: Folder) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError, Warning):
        raise
    except Exception as error:  # each library has its own errors for bytes that it can't read
        reason = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
        raise InputError(f"the model in {os.fspath(folder)!r} is damaged ({reason}); save it again") from error
