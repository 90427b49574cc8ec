"""``lfkit demo``."""

import logging
from typing import TYPE_CHECKING

import click

from lfkit.cli import options

if TYPE_CHECKING:
    import pandas as pd

    from lfkit.matching.matcher import Matcher

BUDGET, SHOWN = 50, 3


@click.command()
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", help="The random seed.")
@options.report
def demo(seed: int, report: str | None) -> None:
    """Match two generated shops' products, from rules to simulated answers."""
    import lfkit
    from lfkit.tables.writing import check_outputs

    check_outputs([report], [])
    logging.getLogger("lfkit").setLevel(logging.WARNING)  # the demo tells its own progress
    shop, other_shop, truth = lfkit.datasets.products(1000, random_state=seed)
    click.echo(f"Two generated shops list {len(shop):,} products each, and {len(truth)} are in both.")

    matcher = lfkit.Matcher("product", random_state=seed).fit(shop, other_shop)
    alone, rules = lfkit.evaluate(matcher.matches_, truth), matcher.rule_summary().query("coverage > 0")
    written = rules.query("origin == 'written'")
    _heading(f"1. Rules vote on {len(matcher.task_.items):,} candidate pairs")
    click.echo(f"{len(written)} come from the product rule set, and lfkit proposes {len(rules) - len(written)} more.")
    _show_rules(written)
    click.echo(f"A label model and a forest turn the votes into {len(matcher.matches_)} matches, with no labels.")

    _heading("2. lfkit mines more rules, and asks a simulated person")
    answers = matcher.refine(BUDGET, lfkit.MatchOracle(truth, random_state=seed)).learner_.answers_
    about_rules = len(matcher.learner_.state_.heard.on_rules)
    click.echo(f"Of {len(answers)} questions, {len(answers) - about_rules} show a pair and {about_rules} show a rule.")

    mined = matcher.rule_summary().query("origin == 'mined'")
    _heading(f"3. A GAN rates the mined rules, and {len(mined)} are kept")
    _show_rules(mined.sort_values(["label", "coverage"], ascending=False).groupby("label").head(SHOWN))

    _heading(f"4. Each of the {len(matcher.matches_)} matches has its reasons")
    _show_matches(matcher, shop.set_index("id")["title"], other_shop.set_index("id")["title"])

    _heading("5. Against the truth")
    helped = lfkit.evaluate(matcher.matches_, truth)
    for stage, scores in [("No labels", alone), (f"{len(answers)} simulated answers", helped)]:
        click.echo("  {:22}F1 {f1:.3f}   precision {precision:.3f}   recall {recall:.3f}".format(stage, **scores))
    options.write_report(matcher, report, truth)


def _heading(text: str) -> None:
    click.secho(f"\n{text}", bold=True)


def _show_rules(summary: "pd.DataFrame") -> None:
    click.echo("  votes      covers  confidence  rule")
    for name, label, coverage, confidence in summary[["label", "coverage", "confidence"]].itertuples():
        click.echo(f"  {label:9}  {coverage:6.1%}  {confidence:10.3f}  {name}")


def _show_matches(matcher: "Matcher", left_titles: "pd.Series[str]", right_titles: "pd.Series[str]") -> None:
    for left, right, probability in matcher.matches_.head(SHOWN).to_numpy():
        click.echo(f"  {left:5} {left_titles[left]}\n  {right:5} {right_titles[right]}")
        reasons = [rule.name for rule in matcher.explain(left, right).rules if rule.label == "match"]
        click.echo(f"        probability {probability:.3f}; best rule: {next(iter(reasons), 'none')}")
