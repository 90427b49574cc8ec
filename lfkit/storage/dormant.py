"""A loaded estimator that has its results, and is fitted again only when it needs a model."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

from lfkit.engine.base import check_fitted
from lfkit.errors import LfkitWarning

_NEED_NO_MODEL = ("fit", "get_params", "set_params", "result")


def dormant(
    kind: type, settings: Mapping[str, Any], shown: Mapping[str, Any], refit: Callable[[], Any], why: str
) -> Any:
    """Return an estimator with the attributes ``shown``, the first of which, if it is a frame, is its result.

    When anything else of it is asked for, it takes over what ``refit`` returns, and is a plain ``kind`` from then on.
    """

    class Dormant(kind):  # type: ignore[misc]
        def __getattribute__(self, name: str) -> Any:
            if name in shown:
                return shown[name]
            is_public = not name.startswith("_") and name not in (*_NEED_NO_MODEL, *vars(self))
            if is_public or name == "__reduce_ex__":
                warnings.warn(why, LfkitWarning, stacklevel=2)
                # The settings may have been changed since loading.
                self.__dict__ = vars(refit()) | self.__dict__
                self.__class__ = kind
            return object.__getattribute__(self, name)

        def fit(self, *arguments: Any, **options: Any) -> Any:
            self.__class__ = kind
            return self.fit(*arguments, **options)

        def __sklearn_clone__(self) -> Any:
            return kind(**vars(self)).__sklearn_clone__()

        def result(self, **options: Any) -> Any:
            main = next(iter(shown.values()))
            if hasattr(main, "columns") and not any(options.values()):
                return main
            check_fitted(self)
            return self.result(**options)

    Dormant.__name__, Dormant.__qualname__, Dormant.__module__ = kind.__name__, kind.__qualname__, kind.__module__
    return Dormant(**settings)
