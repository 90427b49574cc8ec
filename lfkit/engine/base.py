"""What all of lfkit's estimators share."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import wraps
from typing import Any, Self

from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError

from lfkit.parallel import refuse_lost_threads, within


class Estimator(BaseEstimator, ABC):  # type: ignore[misc]
    """A scikit-learn estimator with a `result`, whose public methods all keep to its ``n_jobs``."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name, method in list(vars(cls).items()):
            if inspect.isfunction(method) and not name.startswith("_"):
                setattr(cls, name, _on_its_cores(method))

    @abstractmethod
    def result(self) -> Any:
        """Return the main output of the fit, as a frame."""

    def __sklearn_clone__(self) -> Self:
        """Share the settings, which no fit changes. A module of rules or a Dask client could not be copied."""
        settings = self.get_params(deep=False).items()
        return type(self)(**{name: clone(one) if isinstance(one, BaseEstimator) else one for name, one in settings})

    @classmethod
    def _get_param_names(cls) -> list[str]:
        """Include the settings that a subclass passes on as ``**options``."""
        names = []
        for base in (base for base in cls.__mro__ if "__init__" in vars(base) and base is not object):
            _, *parameters = inspect.signature(vars(base)["__init__"]).parameters.values()
            names += [one.name for one in parameters if one.kind != one.VAR_KEYWORD]
            if all(one.kind != one.VAR_KEYWORD for one in parameters):
                break
        return sorted(set(names))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """Leave the page in a notebook to ``_repr_html_``."""
        return {"text/plain": repr(self)}


def check_fitted(estimator: object) -> None:
    """Refuse an estimator that has not been fitted. One that was loaded without its model now gets it."""
    estimator.__reduce_ex__  # noqa: B018 (which is how `lfkit.storage.dormant` is told)
    if not any(name.endswith("_") for name in vars(estimator)):
        raise NotFittedError("call fit first")


def _on_its_cores(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def limited(self: Estimator, *args: Any, **kwargs: Any) -> Any:
        refuse_lost_threads()
        with within(getattr(self, "n_jobs", None)):
            return method(self, *args, **kwargs)

    return limited
