"""The page's contents for a table of votes, whose sources stand for rules."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from lfkit.crowd.questions import Card
from lfkit.display.rendering import percent
from lfkit.engine.combining import Combiner
from lfkit.extraction.extractor import read_columns
from lfkit.report.contents import Case, Contents, Decisions, Example, RuleView
from lfkit.report.evidence import MOST_RULES, least_certain, some_of, tally
from lfkit.report.tasks import by_class
from lfkit.tables.frames import as_text
from lfkit.tables.reading import Source

_SHOWN = ["label", "coverage", "precision"]


def of_combiner(combiner: Combiner, truth: Source | None) -> Contents:
    labels, votes, summary = combiner.labels_, combiner.votes_, combiner.rule_summary()
    scores, accepted = labels["probability"].to_numpy(), np.ones(len(labels), bool)
    result = read_columns(labels, "result", ["item", "label"])
    reasons = [combiner.explain(result["item"][item]) for item in least_certain(scores, accepted).tolist()]
    cases = [Case(why, None, ", ".join(vote.label for vote in why.rules) or "no votes") for why in reasons]
    widest = summary.sort_values("coverage", ascending=False, kind="stable").head(MOST_RULES)
    final = result.rename({"label": "final"}).with_columns(probability=scores)
    cast = read_columns(votes, "votes", ["item", "source", "label"])
    names = as_text(pl.Series(widest.index.tolist()))
    rules = [
        RuleView(name, "", label, "", "source", coverage, precision, list(_examples(cast.filter(source=name), final)))
        for name, (label, coverage, precision) in zip(names, widest[_SHOWN].to_numpy(), strict=True)
    ]
    counts = cast.group_by("item").agg(pl.col("label").n_unique())["label"]
    agreement = {"Votes agree": (counts == 1).sum(), "Votes conflict": (counts > 1).sum()}
    facts = {name: f"on {n:,} items" for name, n in (agreement | {"No vote": len(labels) - len(counts)}).items()}
    part = Decisions("items", scores, accepted, None, rules, len(summary), cases, facts)
    part.tallies = [tally("Items, by label", result["label"].to_numpy())]
    contents = Contents("Votes combined", {"items": len(labels), "sources": len(summary), "votes": len(votes)}, [part])
    if truth is not None:
        known = read_columns(truth, "truth", ["item", "label"]).drop_nulls()
        contents.scores = by_class("Items", set(result.join(known, "item", how="semi").rows()), set(known.rows()))
    return contents


def _examples(own: pl.DataFrame, final: pl.DataFrame) -> Iterator[Example]:
    shown = own[some_of(len(own), 0)].join(final, "item", maintain_order="left")
    for item, vote, label, probability in shown.select("item", "label", "final", "probability").rows():
        yield Example(Card((item,), ({"item": item, "vote": vote},)), f"{percent(probability)} {label}")
