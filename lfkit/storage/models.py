"""`save` and `load`."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError

from lfkit.errors import InputError
from lfkit.storage.codec import Decoder, Encoder
from lfkit.storage.folder import check_folder, read, write
from lfkit.storage.references import RULE, referrer, resolve, warn_of_unused
from lfkit.storage.registry import ESTIMATORS, name_of


def save(fitted: Any, folder: str | os.PathLike[str]) -> None:
    """Store a fitted estimator, with the records that it was fitted to, as JSON and plain arrays.

    Parameters
    ----------
    fitted
        Any of lfkit's estimators. Rules that you wrote in Python are stored by name only.
    folder
        A new or empty folder, or one that holds an earlier model, which is replaced.

    Examples
    --------
    >>> import lfkit, tempfile
    >>> learner = lfkit.RuleLearner().fit([[1, 1, -1], [1, -1, 1], [0, 0, 0], [-1, 0, 0]])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(learner, folder)
    ...     load(folder).predict([[1, 1, 1], [0, 0, -1]]).tolist()
    [1, 0]
    """
    if name_of(type(fitted)) not in ESTIMATORS:
        raise InputError(f"cannot save a {type(fitted).__name__}; give a fitted {', '.join(ESTIMATORS)}")
    if not any(name.endswith("_") for name in vars(fitted)):
        raise NotFittedError("call fit first")
    check_folder(folder)
    encoded = Encoder(fitted, referrer(fitted))
    write(folder, encoded.nodes, encoded.arrays)


def load(
    folder: str | os.PathLike[str], rules: Any = None, *, features: Mapping[str, Callable[..., Any]] | None = None
) -> Any:
    """Return the estimator that `save` stored. Nothing in the folder is run.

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
    try:
        nodes, path = read(folder)
        if nodes[0][0] not in ESTIMATORS:
            raise ValueError("it holds no estimator")
        given = resolve(nodes, rules, features)
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            fitted = Decoder(nodes, arrays, given).decode([0])
    except (InputError, MemoryError, Warning):
        raise
    except Exception as error:  # each library has its own errors for bytes that it can't read
        reason = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
        raise InputError(f"the model in {os.fspath(folder)!r} is damaged ({reason}); save it again") from error
    warn_of_unused(fitted, given[RULE])
    return fitted
