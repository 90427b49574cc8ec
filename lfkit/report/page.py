"""Build the page, and write it."""

import math
import os
from collections.abc import Callable, Mapping
from html import escape
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from lfkit.display.rendering import render
from lfkit.engine.base import check_fitted
from lfkit.engine.combining import Combiner
from lfkit.engine.learner import RuleLearner
from lfkit.errors import InputError
from lfkit.extraction.entities.estimator import EntityExtractor
from lfkit.extraction.relations.estimator import RelationExtractor
from lfkit.longtail.discoverer import Discoverer
from lfkit.matching.matcher import Matcher
from lfkit.repair.repairer import Repairer
from lfkit.report import discovery, extraction, matching, tasks, votes
from lfkit.report.accuracy import LEAST_SAMPLE
from lfkit.report.contents import Contents
from lfkit.schema.matcher import SchemaMatcher
from lfkit.tables.reading import FilePath
from lfkit.tables.writing import check_outputs, replacing, together, write_frame

_CONTENTS: dict[type, Callable[[Any, Any], Contents]] = {
    Matcher: matching.of_matcher,
    Discoverer: discovery.of_discoverer,
    SchemaMatcher: tasks.of_schema_matcher,
    Repairer: tasks.of_repairer,
    EntityExtractor: extraction.of_entity_extractor,
    RelationExtractor: extraction.of_relation_extractor,
    Combiner: votes.of_combiner,
    RuleLearner: tasks.of_learner,
}


class Report:
    """The page about a fitted estimator, which a notebook displays. The parameters are as in `write_report`.

    Attributes
    ----------
    html
        The page.

    Examples
    --------
    >>> "Items labelled by rules" in Report(RuleLearner().fit([[1, 1, -1], [0, 0, 0]])).html
    True
    """

    def __init__(self, fitted: Any, *, truth: Any = None, files: Mapping[str, FilePath] | None = None) -> None:
        describe = next((describe for kind, describe in _CONTENTS.items() if isinstance(fitted, kind)), None)
        if describe is None:
            raise InputError(f"a report is about a fitted estimator, such as a Matcher; got a {type(fitted).__name__}")
        check_fitted(fitted)
        helpers = {"least_sample": LEAST_SAMPLE, "math": math, "version": version("lfkit")}
        names = {role: os.fspath(path) for role, path in (files or {}).items()}
        self._contents = describe(fitted, truth)
        self.html = render("report/page.html", page=self._contents, files=names, **helpers)

    def lists(self) -> dict[str, pd.DataFrame]:
        """Return each list that the page caps, whole, by the name that the page gives it."""
        return {name: frame.to_pandas() for name, frame in self._contents.lists()}

    def _repr_html_(self) -> str:
        style = "width:100%;height:720px;border:0"
        return f'<iframe sandbox title="lfkit report" style="{style}" srcdoc="{escape(self.html)}"></iframe>'


def write_report(
    fitted: Any, path: FilePath, *, truth: Any = None, files: Mapping[str, FilePath] | None = None, lists: bool = False
) -> None:
    """Write one HTML page, which needs no network, about what an estimator decided and why.

    Parameters
    ----------
    fitted
        Any of lfkit's estimators, after ``fit``.
    path
        Ends in .html.
    truth
        The right result, as the task's oracle takes it, for precision and recall. For a `lfkit.RuleLearner`,
        a label for each item.
    files
        The files to name on the page, by their role, such as ``{"left": "shop.csv"}``. None of them is replaced.
    lists
        Whether to write the page's lists whole too. Beside report.html they are report-wrong.csv and so on.

    Examples
    --------
    >>> import lfkit
    >>> left, right, truth = lfkit.datasets.products(50)
    >>> write_report(lfkit.Matcher().fit(left, right), "report.html", truth=truth)
    """
    check_path(path)
    report, page = Report(fitted, truth=truth, files=files), Path(path)
    frames = {page.with_name(f"{page.stem}-{name}.csv"): one for name, one in (report.lists() if lists else {}).items()}
    check_outputs([path, *frames], [truth, *(files or {}).values()])
    with together():
        with replacing(path) as draft:
            draft.write_text(report.html, encoding="utf-8")
        for own, frame in frames.items():
            write_frame(frame, own)


def check_path(path: FilePath) -> None:
    """Insist on a page's suffix, which also keeps a slip from replacing a table or a file of rules."""
    if Path(path).expanduser().resolve().suffix.lower() not in (".html", ".htm"):
        raise InputError(f"a report is a web page, so give a name that ends in .html; got {os.fspath(path)!r}")
