"""``lfkit align``."""

import click

from lfkit.cli import options, stored
from lfkit.cli.console import say_at_the_end
from lfkit.cli.options import Learning


@click.command()
@click.argument("source")
@click.argument("target")
@options.out
@options.learning
def align(source: str, target: str, out: str | None, learning: Learning) -> None:
    """Find the columns of two tables that mean the same.

    The result has source_column, target_column, score and match (1 or 0), best first.
    """
    learning.check_files([out], [source, target])

    from lfkit.schema.matcher import SchemaMatcher, SchemaOracle

    if learning.model:
        options.write_result(stored.load(learning.model, learning.rules, SchemaMatcher).predict(source, target), out)
        return
    ask = learning.who_answers(SchemaOracle)
    matcher = SchemaMatcher(**learning.options).fit(source, target, labels=learning.labels)
    learning.finish(matcher, ask)
    options.write_result(matcher.matches_, out)
    say_at_the_end(f"Of {len(matcher.matches_):,} pairs of columns, {matcher.matches_['match'].sum():,} mean the same.")
    learning.write_report(matcher)
