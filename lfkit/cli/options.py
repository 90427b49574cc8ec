"""The options that mean the same in every command."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lfkit.cli import files, stored
from lfkit.cli.answering import Answering
from lfkit.cli.console import WRITTEN, say_at_the_end
from lfkit.tables.addresses import shown

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

    from lfkit.crowd.panel import Ask
    from lfkit.engine.estimator import TaskEstimator

_LISTS = "lfkit.report_lists"


def _page(context: click.Context, option: click.Parameter, path: str | None) -> str | None:
    if path is not None:
        from lfkit.report.page import check_path

        check_path(path)
    return path


def model_name(context: click.Context, option: click.Parameter, name: str | None) -> str | None:
    """Give a folder its full path, so that a saved model finds it from anywhere."""
    return str(folder.resolve()) if name and (folder := Path(name).expanduser()).is_dir() else name


def _lists(context: click.Context, option: click.Parameter, wanted: bool) -> None:
    if wanted and not context.params.get("report"):
        raise click.UsageError("--report-lists needs a --report")
    context.meta[_LISTS] = wanted


def report(command: Callable[..., None]) -> Callable[..., None]:
    """Add --report, which the command gets, and --report-lists, which `write_report` reads."""
    lists = "Also write the report's lists whole, as CSV files beside it."
    command = click.option("--report-lists", is_flag=True, expose_value=False, callback=_lists, help=lists)(command)
    page = "Also write a page about the result."
    return click.option("--report", metavar="FILE.html", is_eager=True, callback=_page, help=page)(command)


def _replace(context: click.Context, option: click.Parameter, allowed: bool) -> None:
    if allowed:
        from lfkit.tables.writing import replacing_tables

        context.with_resource(replacing_tables())


def out(command: Callable[..., None]) -> Callable[..., None]:
    """Add --out, which the command gets, and --replace, which holds for all that it writes."""
    tables = "Replace output tables that are in a database already."
    command = click.option("--replace", is_flag=True, expose_value=False, callback=_replace, help=tables)(command)
    where = "Where to write the result: a file or URL#TABLE. By default, CSV on standard output."
    return click.option("--out", metavar="FILE", help=where)(command)


ids = click.option(
    "--id", "id_column", metavar="COLUMN[,COLUMN]", help="The ids, one per table. By default id, or the row number."
)
encoder = click.option(
    "--encoder", metavar="NAME|FOLDER", callback=model_name, help="A pretrained model, whose vectors join the features."
)
truth = click.option("--truth", metavar="FILE", help="The right result, for the report. By default the oracle's.")
_LEARNING: list[Callable[[Any], Any]] = [
    click.option("--rules", metavar="NAME|FILE.py", multiple=True, help="A rule set or a file of rules. Repeatable."),
    click.option("--mine", is_flag=True, help="Mine rules, even without labels."),
    click.option("--labels", metavar="FILE", help="Known labels, which are never contradicted."),
    click.option("--budget", type=click.IntRange(0), default=0, metavar="N", help="How many questions to ask, in all."),
    click.option("--ask", type=click.Choice(["browser", "terminal", "csv"]), help="Who answers. By default, browser."),
    click.option("--answers", metavar="FILE", help="The log of answers, to resume. By default lfkit-answers.db."),
    click.option("--revise", is_flag=True, help="Open the page to change answers, even if no question is left."),
    click.option("--oracle", metavar="TRUTH", help="Simulate a person who knows this truth."),
    click.option("--oracle-error", type=click.FloatRange(0, 1), default=0.0, metavar="P", help="How often it errs."),
    click.option(
        "--strategy",
        type=click.Choice(["default", "crowdgame", "uncertain", "random"]),
        default="default",
        help="How to choose questions.",
    ),
    click.option("--export-rules", metavar="FILE.py", help="Write the proposed and mined rules, for --rules."),
    report,
    truth,
    stored.save,
    stored.model,
    click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", help="The random seed."),
]


@dataclass(frozen=True)
class Learning:
    """The options of every command that learns from rules, labels and answers."""

    rules: Sequence[str]
    mine: bool
    labels: str | None
    budget: int
    ask: str | None
    answers: str | None
    revise: bool
    oracle: str | None
    oracle_error: float
    strategy: str
    export_rules: str | None
    report: str | None
    truth: str | None
    save: str | None
    model: str | None
    seed: int

    def __post_init__(self) -> None:
        if self.oracle and self.ask:
            raise click.UsageError("give --oracle or --ask, not both")
        if (self.oracle or self.ask) and not self.has_answers:
            raise click.UsageError("--oracle and --ask need a --budget, such as --budget 100")
        if self.revise and (self.oracle or self.ask not in (None, "browser") or not self.has_answers):
            raise click.UsageError("--revise needs the browser, and the --budget or --answers of the earlier run")
        if self.oracle_error and not self.oracle:
            raise click.UsageError("--oracle-error needs an --oracle")
        check_truth(self.truth, self.report)

    @property
    def options(self) -> dict[str, Any]:
        """The arguments that every estimator takes."""
        return {"rules": list(self.rules) or None, "mine": self.mine, "random_state": self.seed}

    @property
    def has_answers(self) -> bool:
        """Whether there are questions to ask, or a log to read."""
        return bool(self.budget or self.answers)

    @cached_property
    def answering(self) -> Answering:
        return Answering(self.answers, is_asking=self.has_answers and not self.oracle)

    def check_files(self, outputs: Sequence[str | None], inputs: Sequence[str | None]) -> None:
        """Refuse, before any work, an output that can't be written or would replace an input or an answer."""
        from lfkit.crowd.log import DEFAULT_LOG, is_batch

        inputs = [*inputs, self.truth, *self.rules, self.labels, self.oracle]
        outputs = [*outputs, self.report, self.export_rules]
        log = self.answers or (DEFAULT_LOG if self.budget and not self.oracle else None)
        for path in filter(None, outputs):
            if any(is_batch(path, one) for one in (log, DEFAULT_LOG) if one):
                raise click.UsageError(f"{path!r} has the name of a batch of questions; choose another")
        stored.check_files(outputs, inputs, self.save, self.model, log)

    def who_answers(self, oracle: Callable[..., "Ask"]) -> "Ask":
        """Return the front end, or else the task's kind of ``oracle``, made from the truth."""
        if self.truth:
            oracle(self.truth)  # refuses an unreadable truth before the work
        if self.oracle:
            return oracle(self.oracle, error=self.oracle_error, random_state=self.seed)
        return self.answering.front_end(self.ask, revise=self.revise)

    def refine(self, fitted: "TaskEstimator", ask: "Ask") -> None:
        if self.has_answers:
            with self.answering.comparing(fitted):
                fitted.refine(self.budget, ask, answers=self.answers, strategy=self.strategy)

    def finish(self, fitted: "TaskEstimator", ask: "Ask") -> None:
        """Spend the budget, export the rules, and store the model."""
        self.refine(fitted, ask)
        if self.export_rules:
            fitted.export_rules(self.export_rules)
        stored.keep(fitted, self.save)

    def write_report(self, fitted: object) -> None:
        write_report(fitted, self.report, self.truth or self.oracle)


def learning(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of `Learning` to a command, which gets them as its argument ``learning``."""

    @wraps(command)
    def gathered(**given: Any) -> None:
        options = Learning(**{field.name: given.pop(field.name) for field in fields(Learning)})
        with options.answering.kept_open():
            command(learning=options, **given)

    decorated: Callable[..., None] = gathered
    for option in reversed(_LEARNING):
        decorated = option(decorated)
    return decorated


def check_truth(truth: str | None, report: str | None) -> None:
    if truth and not report:
        raise click.UsageError("--truth needs a --report")


def write_report(fitted: object, path: str | None, truth: object) -> None:
    """Write the page if one was asked for. Call this last, so that no fault in it can cost the result."""
    if path:
        import lfkit

        lists = click.get_current_context().meta[_LISTS]
        lfkit.write_report(fitted, path, truth=truth, files=files.inputs() | files.results(), lists=lists)


def split_ids(columns: str | None) -> str | list[str] | None:
    return columns.split(",") if columns and "," in columns else columns


def write_result(frame: "pd.DataFrame | pl.DataFrame", path: str | None) -> None:
    """Write to the file, or without one as CSV to standard output."""
    from lfkit.tables.writing import csv_bytes, write_frame

    if path:
        write_frame(frame, path)
    else:
        print_bytes(csv_bytes(frame))
    rows = f"{len(frame):,} {'row' if len(frame) == 1 else 'rows'}"
    say_at_the_end(f"Wrote {rows} to {shown(path or 'standard output')}.", WRITTEN)


def print_bytes(data: bytes) -> None:
    """Write to standard output. Unbuffered, that may take only a part, and tell of a full disk only at the next try."""
    stream, rest = sys.stdout.buffer, memoryview(data)
    while rest:
        rest = rest[stream.write(rest) :]
    stream.flush()
