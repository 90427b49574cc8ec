"""``lfkit explain``."""

import click

from lfkit.errors import InputError


@click.command()
@click.argument("model")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--rules", metavar="NAME|FILE.py", multiple=True, help="The rules that the model was fitted with.")
@click.option("--link", is_flag=True, help="For discover: the ids are a row's and an instance's.")
def explain(model: str, ids: tuple[str, ...], rules: tuple[str, ...], link: bool) -> None:
    """Print why a stored model decided as it did about one of the items that it holds.

    MODEL is a folder that --save wrote. The ids are those of two records, two columns, a row and a column to repair,
    a text with a span's start and end, a sentence, or an item with votes.
    """
    from lfkit.engine.learner import RuleLearner
    from lfkit.storage.models import load

    fitted = load(model, list(rules))
    if hasattr(fitted, "explain_link"):
        if len(ids) != 2:
            raise InputError(f"give the ids of two rows, or with --link of a row and an instance; got {ids!r}")
    elif link:
        raise InputError(f"--link is for a model that discover saved, and {model!r} holds a {type(fitted).__name__}")
    if isinstance(fitted, RuleLearner):
        if (item := fitted.task_.find(ids)) is None:
            raise InputError(f"there is no item {', '.join(map(repr, ids))}; give its id, or else its row number")
        click.echo(fitted.explain(item))
    else:
        click.echo(fitted.explain_link(*ids) if link else fitted.explain(*ids))
