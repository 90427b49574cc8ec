"""``lfkit combine``."""

import click

from lfkit.cli import options, stored
from lfkit.cli.console import say_at_the_end
from lfkit.cli.options import Learning

_SUGGESTIONS_SHOWN = 8


@click.command()
@click.argument("votes", required=False)
@click.option("--items", metavar="FILE", help="Each item with its text or numbers, from which a classifier learns.")
@options.encoder
@options.out
@options.learning
def combine(votes: str | None, items: str | None, encoder: str | None, out: str | None, learning: Learning) -> None:
    """Combine votes into a label for each item.

    VOTES has the columns item, source and label. The result has item, label and probability. Rules, labels, questions
    and an encoder need --items. A --model that was fitted with items can do without VOTES.
    """
    if not (votes or (learning.model and items)):
        raise click.UsageError("give VOTES, or else a --model and --items")
    if not items and (learning.has_answers or learning.export_rules):
        raise click.UsageError("--budget, --answers and --export-rules need --items")
    learning.check_files([out], [votes, items])

    from lfkit.engine.combining import Combiner, LabelOracle

    if learning.model:
        fitted = stored.load(learning.model, learning.rules, Combiner, "items")
        options.write_result(fitted.predict(votes, items=items), out)
        return
    assert votes
    ask = learning.who_answers(LabelOracle)
    combiner = Combiner(encoder=encoder, **learning.options).fit(votes, items=items, labels=learning.labels)
    learning.finish(combiner, ask)
    options.write_result(combiner.labels_, out)
    learning.write_report(combiner)
    if items and not learning.export_rules and len(suggested := combiner.suggest_rules()):
        shown = (f"  {name}, so {label}" for name, label in suggested["label"].head(_SUGGESTIONS_SHOWN).items())
        heading = f"{len(suggested)} keyword rules could add votes; --export-rules FILE.py writes them all:"
        say_at_the_end("\n".join([heading, *shown]))
