"""``lfkit demo``."""

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING

import click

from lfkit.cli import options

if TYPE_CHECKING:
    import pandas as pd

    from lfkit.matching.matcher import Matcher

BUDGET, FEW, SHOWN = 50, 10, 3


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
    about_rules = sum(answer.key[0] == "rule" for answer in answers)
    click.echo(f"Of {len(answers)} questions, {len(answers) - about_rules} show a pair and {about_rules} show a rule.")

    mined = matcher.rule_summary().query("origin == 'mined'")
    _heading(f"3. A GAN rates the mined rules, and {len(mined)} are kept")
    _show_rules(mined.sort_values(["label", "coverage"], ascending=False).groupby("label").head(SHOWN))

    _heading(f"4. Each of the {len(matcher.matches_)} matches has its reasons")
    _show_matches(matcher, shop.set_index("id")["title"], other_shop.set_index("id")["title"])

    _heading("5. Against the truth")
    _show_scores("No labels", alone)
    _show_scores(f"{len(answers)} simulated answers", lfkit.evaluate(matcher.matches_, truth))
    options.write_report(matcher, report, truth)

    _heading("6. One answer about a rule can say what counts as the same")
    _show_rule_question(seed)


def _show_rule_question(seed: int) -> None:
    import lfkit

    offers, truth = lfkit.datasets.offers(300, random_state=seed)
    click.echo(f"In {len(offers)} generated offers, another colour is another product, which no table can tell.")
    person, matcher = lfkit.MatchOracle(truth, random_state=seed), lfkit.Matcher(random_state=seed).fit(offers)
    alone = lfkit.evaluate(matcher.result(), truth)
    for answer in matcher.refine(FEW, person).learner_.answers_:
        if answer.key[0] == "rule" and answer.choice == "yes":
            label = matcher.rule_summary()["label"].get(answer.key[1], "refuted")
            click.echo(f"  The person accepts a rule ({label}): {answer.key[1]}")
    by_pairs = lfkit.Matcher(random_state=seed).fit(offers).refine(FEW, person, strategy="uncertain")
    _show_scores("No labels", alone)
    _show_scores(f"{FEW} pair questions", lfkit.evaluate(by_pairs.result(), truth))
    _show_scores(f"{FEW}, with rule questions", lfkit.evaluate(matcher.result(), truth))


def _show_scores(stage: str, scores: Mapping[str, float]) -> None:
    click.echo("  {:25}F1 {f1:.3f}   precision {precision:.3f}   recall {recall:.3f}".format(stage, **scores))


def _heading(text: str) -> None:
    click.secho(f"\n{text}", bold=True)


def _show_rules(summary: "pd.DataFrame") -> None:
    click.echo("  votes      covers  confidence  rule")
    for name, label, coverage, confidence in summary[["label", "coverage", "confidence"]].itertuples():
        click.echo(f"  {label:9}  {coverage:6.1%}  {confidence:10.3f}  {name}")


def _show_matches(matcher: "Matcher", left_titles: "pd.Series[str]", right_titles: "pd.Series[str]") -> None:
    from lfkit.crowd.formulas import in_words

    for left, right, probability in matcher.matches_.head(SHOWN).to_numpy():
        click.echo(f"  {left:5} {left_titles[left]}\n  {right:5} {right_titles[right]}")
        reasons = [in_words(rule.name) for rule in matcher.explain(left, right).rules if rule.label == "match"]
        click.echo(f"        probability {probability:.3f}; best rule: {next(iter(reasons), 'none')}")
