"""``lfkit combine``."""

import click

from lfkit.cli import options


@click.command()
@click.argument("votes")
@options.out
def combine(votes: str, out: str | None) -> None:
    """Combine votes into a label for each item.

    VOTES has the columns item, source and label. The result has item, label and probability.
    """
    from lfkit.engine.combining import combine as combine_votes
    from lfkit.tables.writing import check_outputs

    check_outputs([out], [votes])
    options.write_result(combine_votes(votes), out)
