"""``lfkit match``, ``lfkit dedupe``, ``lfkit link`` and ``lfkit evaluate``."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lfkit.cli import cluster, options, stored
from lfkit.cli.console import say_at_the_end
from lfkit.cli.options import Learning
from lfkit.errors import InputError

if TYPE_CHECKING:
    from lfkit.matching.matcher import Matcher

# The options that --model does not refuse, beside the outputs.
_FOR_NEW_RECORDS = ("labels", "save", "explain", "prefer", "report", "report_lists", "truth")
_FOR_A_SYNC = ("sync", "refit", "budget", "ask", "answers", "revise", "oracle", "oracle_error", "strategy")


def _assignments(context: click.Context, option: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    if wrong := [text for text in given if "=" not in text]:
        raise click.BadParameter(f"write {option.metavar}; got {wrong[0]!r}")
    return {name: value for name, _, value in (text.rpartition("=") for text in given)}


_changes = click.option("--changes", metavar="FILE", help="Also write the clusters' merges, splits and retirements.")


def _shared_options(command: Callable[..., None]) -> Callable[..., None]:
    shared: list[Callable[[Any], Any]] = [
        options.out,
        options.ids,
        click.option("--keep-columns", is_flag=True, help="Write the input's columns too."),
        click.option("--entities", metavar="FILE", help="Also write one golden record for each cluster."),
        click.option("--lineage", metavar="FILE", help="Also write which record gave each value of a golden record."),
        click.option(
            "--prefer",
            metavar="[COLUMN:]CHOICE",
            multiple=True,
            help="Which value survives: newest=COLUMN, COLUMN=BEST,NEXT or reliable=COLUMN. Repeatable.",
        ),
        click.option("--review", metavar="FILE", help="Also write the doubtful pairs, to fill in for --labels."),
        click.option("--sync", is_flag=True, help="With --model: the input is all the records as they are now."),
        click.option(
            "--refit", is_flag=True, help="With --sync: fit the models again, and keep the clusters' numbers."
        ),
        click.option(
            "--precision",
            type=click.FloatRange(0, 1, min_open=True, max_open=True),
            metavar="P",
            help="Accept only as many matches as keep this precision. A --budget checks it.",
        ),
        click.option("--threshold", type=click.FloatRange(0, 1), metavar="P", help="The probability to exceed."),
        click.option(
            "--kind", "kinds", metavar="COLUMN=KIND", multiple=True, callback=_assignments, help="Set a kind."
        ),
        click.option("--ignore", metavar="COLUMN", multiple=True, help="Leave a column out of the comparison."),
        click.option("--block", metavar="COLUMN[,COLUMN]", multiple=True, help="Compare only pairs sharing this key."),
        click.option("--explain", metavar="ID ID", nargs=2, multiple=True, help="Print why a pair matched or did not."),
        options.learning,
        cluster.scheduler,
    ]
    for option in reversed(shared):
        command = option(command)
    return command


@click.command()
@click.argument("left")
@click.argument("right")
@click.option("--partners", type=click.Choice(["1:1", "1:n", "n:1", "n:n"]), help="By default, estimated.")
@click.option("--pair", "columns", metavar="LEFT=RIGHT", multiple=True, callback=_assignments, help="Pair two columns.")
@_shared_options
def match(left: str, right: str, **given: Any) -> None:
    """Find the records of two tables that are the same thing.

    The result has left_id, right_id and probability.
    """
    _run([left, right], **given)


@click.command()
@click.argument("table")
@click.option("--source", metavar="COLUMN", help="The column that names each record's duplicate-free source.")
@_changes
@_shared_options
def dedupe(table: str, **given: Any) -> None:
    """Find the duplicates in a table.

    The result has id and cluster, one line for each row. With --model, the rows join the stored clusters, and
    the result has the stored records too. With --sync as well, the rows take the stored ones' place.
    """
    _run([table], **given)


@click.command()
@click.argument("tables", nargs=-1, required=True)
@_changes
@_shared_options
def link(tables: Sequence[str], **given: Any) -> None:
    """Find the same things in several tables, each with its own layout.

    The result has source, id and cluster, one line for each row. A source is named by its file's stem. Where two
    tables use one id, all other files and options name a record as SOURCE:ID. With --model, the rows of any of the
    sources join the stored clusters. With --sync as well, give all the tables as they are now.
    """
    _run(tables, linking=True, **given)


@click.command()
@click.argument("result")
@click.argument("truth")
def evaluate(result: str, truth: str) -> None:
    """Print the pairwise precision, recall and F1 of a result.

    Each file has left_id and right_id, or id and cluster.
    """
    import json

    from lfkit.matching.evaluation import evaluate as score

    click.echo(json.dumps({name: round(value, 4) for name, value in score(result, truth).items()}))


def _run(tables: Sequence[str], *, scheduler: str | None, **given: Any) -> None:
    outputs = {name: given.pop(name, None) for name in ("out", "entities", "lineage", "review", "changes")}
    if given["sync"] and not given["learning"].model:
        raise click.UsageError("--sync needs the --model to bring up to date")
    if given["refit"] and not given["sync"]:
        raise click.UsageError("--refit needs --sync")
    if given["prefer"] and not (outputs["entities"] or outputs["lineage"]):
        raise click.UsageError("--prefer needs --entities or --lineage")
    given["learning"].check_files(list(outputs.values()), tables)
    _check_review(outputs["review"])
    with cluster.connected(scheduler) as client:
        _match(tables, client, outputs, **given)


def _check_review(path: str | None) -> None:
    """Refuse to write over a review that someone has filled in."""
    if path and Path(path).expanduser().is_file():
        from lfkit.tables.reading import read_frame
        from lfkit.tables.table import find_column

        with suppress(InputError):
            if (label := find_column(frame := read_frame(path), "label")) and frame[label].count():
                raise click.UsageError(f"{path!r} has labels filled in; rename it, and give it as --labels")


def _match(
    tables: Sequence[Any],
    client: Any,
    outputs: Mapping[str, str | None],
    *,
    learning: Learning,
    id_column: str | None,
    keep_columns: bool,
    prefer: Sequence[str],
    sync: bool,
    refit: bool,
    explain: Sequence[tuple[str, str]],
    linking: bool = False,
    **settings: Any,
) -> None:
    from lfkit.tables.writing import together

    ids, out = options.split_ids(id_column), outputs["out"]
    if linking:
        from lfkit.matching.linking import Several, by_source

        tables, ids = [Several(tables, ids)], None
    if not learning.model:
        matcher = _fitted(tables, client, learning, linking=linking, id=ids, **settings)
    elif sync:
        matcher = _loaded(learning.model, learning.rules, ids, *_FOR_NEW_RECORDS, *_FOR_A_SYNC, *outputs)
        _sync(matcher, tables, learning, refit=refit)
    elif len(tables) == 1:
        matcher = _loaded(learning.model, learning.rules, ids, *_FOR_NEW_RECORDS, *outputs)
        _update(matcher, tables[0], learning)
    else:
        matcher = _loaded(learning.model, learning.rules, ids)
        options.write_result(matcher.predict(*tables, keep_columns=keep_columns), out)
        return
    others: dict[str, Callable[[], Any]] = {
        "entities": lambda: matcher.entities(prefer),
        "lineage": lambda: matcher.lineage(prefer),
        "review": matcher.review,
        "changes": lambda: matcher.changes_,
    }
    # All are made before any is written, since standard output can't be taken back.
    frames = [(make(), outputs[name]) for name, make in others.items() if outputs[name]]
    result = matcher.result(keep_columns=keep_columns or linking)
    result = by_source(result, keep_columns=keep_columns) if linking else result
    with together():
        for frame, path in [(result, out), *frames]:
            options.write_result(frame, path)
    if learning.model:
        # Last, since the same records could not be added again if writing the result failed.
        stored.keep(matcher, learning.save)
    for pair in explain:
        click.echo(matcher.explain(*pair), err=not out)
    learning.write_report(matcher)
    say_at_the_end(matcher.summary())


def _fitted(
    tables: Sequence[Any], client: Any, learning: Learning, *, linking: bool, block: Sequence[str], **settings: Any
) -> "Matcher":
    from lfkit.tables.reading import read_ahead

    sources = list(tables) if client or linking else read_ahead(tables)

    from lfkit.api import matcher_on
    from lfkit.matching.blocking.candidates import AUTOMATIC
    from lfkit.matching.oracle import MatchOracle

    ask = learning.who_answers(MatchOracle)
    blocking = [tuple(key.split(",")) if "," in key else key for key in block] or AUTOMATIC
    matcher = matcher_on(client, blocking=blocking, **settings, **learning.options)
    learning.finish(matcher.fit(*sources, labels=learning.labels), ask)
    return matcher


def _sync(matcher: "Matcher", tables: Sequence[Any], learning: Learning, *, refit: bool) -> None:
    from lfkit.matching.oracle import MatchOracle

    ask, before = learning.who_answers(MatchOracle), matcher.outcome_
    # Without a refit, the questions would be about the old records alone.
    matcher.sync(*tables, labels=learning.labels, refit=refit or learning.has_answers)
    if learning.has_answers:
        learning.refine(matcher, ask)
        matcher.outcome_ = matcher.outcome_.following(before)  # so that the changes are those of both steps


def _update(matcher: "Matcher", table: Any, learning: Learning) -> None:
    from lfkit.matching.incremental.restoring import check_stored

    if not hasattr(matcher, "clusters_"):
        raise click.UsageError(f"{learning.model!r} was fitted to two tables; give a model that dedupe saved")
    matcher.update(table, labels=learning.labels)
    if stored.needs_all_columns():
        check_stored(matcher)


def _loaded(folder: str, rules: Sequence[str], ids: str | list[str] | None, *usable: str) -> "Matcher":
    from lfkit.matching.matcher import Matcher

    matcher = stored.load(folder, rules, Matcher, "id_column", "keep_columns", *usable)
    matcher.id = ids or matcher.id
    return matcher
