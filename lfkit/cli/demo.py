"""``lfkit demo``."""

import click

BUDGET, SHOWN = 50, 3


@click.command()
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", help="The random seed.")
def demo(seed: int) -> None:
    """Match two generated shops' products, from rules to simulated answers."""
    import lfkit

    shop, other_shop, truth = lfkit.datasets.products(1000, random_state=seed)
    click.echo(f"Two generated shops list {len(shop)} and {len(other_shop)} products; {len(truth)} are in both.\n")
    matcher = lfkit.Matcher("product", random_state=seed).fit(shop, other_shop)
    alone = lfkit.evaluate(matcher.matches_, truth)
    matcher.refine(BUDGET, lfkit.MatchOracle(truth, random_state=seed))
    helped = lfkit.evaluate(matcher.matches_, truth)

    titles = shop.set_index("id")["title"], other_shop.set_index("id")["title"]
    click.echo(f"{SHOWN} of the {len(matcher.matches_)} matches, with their best rules:")
    for left, right, probability in matcher.matches_.head(SHOWN).to_numpy():
        click.echo(f"\n  {left:6} {titles[0][left]}\n  {right:6} {titles[1][right]}\n  probability {probability:.3f}")
        for rule in matcher.explain(left, right).rules[:2]:
            click.echo(f"    {rule.sentence}")

    summary = matcher.rule_summary().sort_values("coverage", ascending=False)
    chosen = summary[summary["origin"] != "proposed"].groupby(["origin", "label"]).head(SHOWN)
    table = chosen.sort_values(["origin", "label"], ascending=False)[["origin", "label", "coverage", "confidence"]]
    click.echo(
        f"\nWritten and mined rules, with the confidence that the GAN gives them:\n\n{table.round(3).to_string()}\n"
    )
    for stage, scores in [("No labels", alone), (f"{len(matcher.learner_.answers_)} simulated answers", helped)]:
        click.echo("{}: F1 {f1:.3f} (precision {precision:.3f}, recall {recall:.3f})".format(stage, **scores))
