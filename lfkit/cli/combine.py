"""``lfkit combine``."""

import click

from lfkit.cli import options, stored


@click.command()
@click.argument("votes")
@options.out
@options.report
@options.truth
@stored.save
@stored.model
def combine(
    votes: str, out: str | None, report: str | None, truth: str | None, save: str | None, model: str | None
) -> None:
    """Combine votes into a label for each item.

    VOTES has the columns item, source and label. The result has item, label and probability.
    """
    from lfkit.engine.combining import Combiner

    options.check_truth(truth, report)
    stored.check_files([out, report], [votes, truth], save, model)
    if model:
        options.write_result(stored.load(model, (), Combiner).predict(votes), out)
        return
    combiner = Combiner().fit(votes)
    stored.keep(combiner, save)
    options.write_result(combiner.labels_, out)
    options.write_report(combiner, report, truth)
