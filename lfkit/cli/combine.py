"""``lfkit combine``."""

import click

from lfkit.cli import options


@click.command()
@click.argument("votes")
@options.out
@options.report
@options.truth
def combine(votes: str, out: str | None, report: str | None, truth: str | None) -> None:
    """Combine votes into a label for each item.

    VOTES has the columns item, source and label. The result has item, label and probability.
    """
    from lfkit.engine.combining import Combiner
    from lfkit.tables.writing import check_outputs

    options.check_truth(truth, report)
    check_outputs([out, report], [votes, truth])
    combiner = Combiner().fit(votes)
    options.write_result(combiner.labels_, out)
    options.write_report(combiner, report, truth)
