"""People answering a command's questions, from the first one until the result is written."""

from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lfkit.cli import files

if TYPE_CHECKING:
    from lfkit.crowd.browser import Browser
    from lfkit.crowd.panel import Ask

_INTERRUPTED = 130
_FIGURES = ["probability", "score", "confidence", "rule"]
_RESULTS = {
    "clusters_": "clusters",
    "matches_": "matches",
    "changes_": "changed cells",
    "entities_": "names",
    "relations_": "relations",
    "labels_": "labelled items",
}


class Answering:
    """Keeps the page open until the command ends, so that it can say how that went."""

    def __init__(self, log: str | None, *, is_asking: bool) -> None:
        self._log, self._is_asking = log, is_asking
        self._browser: Browser | None = None
        self._effect, self._stack = "", ExitStack()

    def front_end(self, ask: str | None, *, revise: bool) -> "Ask":
        if ask not in (None, "browser") or not self._is_asking:
            return ask or "browser"
        from lfkit.crowd.browser import Browser

        sources = [Path(name).name for name in files.tables().values()] if "kb" not in files.inputs() else []
        self._browser = self._stack.enter_context(Browser(revise=revise, sources=sources))
        return self._browser

    @contextmanager
    def comparing(self, fitted: object) -> Iterator[None]:
        """Note how the block changes the result."""
        if self._browser is None:
            yield
            return
        name = next(name for name in _RESULTS if hasattr(fitted, name))
        before = _things(getattr(fitted, name))
        yield
        after = _things(getattr(fitted, name))
        self._effect = (
            f"The result has {len(after):,} {_RESULTS[name]}, against {len(before):,} without the answers: "
            f"{len(after - before):,} are new, and {len(before - after):,} are gone."
        )

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        try:
            with self._stack:
                yield
                if self._browser:
                    self._browser.tell(self._effect)
                    self._browser.tell(f"Written to {', '.join(_destinations())}.")
        except KeyboardInterrupt:
            if not self._is_asking:
                raise
            from lfkit.crowd.log import DEFAULT_LOG

            saved = f"Any answers are saved in {self._log or DEFAULT_LOG}"
            click.echo(f"\nStopped. {saved}; run the same command again to go on.", err=True)
            raise click.exceptions.Exit(_INTERRUPTED) from None


def _destinations() -> list[str]:
    return ["standard output"] * (not click.get_current_context().params.get("out")) + files.outputs()


def _things(result: Any) -> set[Hashable]:
    """Return a result's rows without their figures, or its clusters without their numbers."""
    if "cluster" in result:
        members = result.drop(columns="cluster").astype(str).itertuples(index=False)
        clusters: dict[int, set[Hashable]] = {}
        for number, member in zip(result["cluster"], members, strict=True):
            clusters.setdefault(number, set()).add(member)
        return set(map(frozenset, clusters.values()))
    found = result[result["match"] == 1] if "match" in result else result
    return set(found.drop(columns=_FIGURES, errors="ignore").itertuples(index=False))
