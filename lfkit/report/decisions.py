"""What the page shows of any task's decisions: their scores, the least certain ones, and the rules."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Ints
from lfkit.display.rendering import percent
from lfkit.engine.learner import RuleLearner
from lfkit.report.contents import Case, Decisions, is_unsure
from lfkit.report.decided import DecidedItems
from lfkit.report.rules import rule_lists, rule_views

MOST_CASES = 10


def decisions_of(subject: DecidedItems, facts: dict[str, str], case: Callable[[int], Case] | None = None) -> Decisions:
    def lists() -> dict[str, pl.DataFrame]:
        items = subject.keys.with_columns(decision=subject.named(subject.decided), probability=subject.scores)
        unsure = items.filter(is_unsure(subject.scores, subject.cut)).sort("probability", maintain_order=True)
        return {"unsure": unsure} | rule_lists(subject)

    cut = (
        "None: each gets its likeliest class" if subject.cut is None else f"A probability above {percent(subject.cut)}"
    )
    return Decisions(
        noun=subject.noun,
        scores=subject.scores[subject.shown],
        accepted=subject.accepted[subject.shown],
        cut=subject.cut,
        has_truth=subject.truth is not None,
        rules=rule_views(subject),
        n_rules=len(subject.voters),
        cases=list(map(case or subject.case, _least_certain(subject).tolist())),
        facts=facts | {"Cut": cut},
        lists=lists,
    )


def facts_of(learner: RuleLearner) -> dict[str, str]:
    asked, simulated = {one.key for one in learner.answers_}, any(one.simulated for one in learner.answers_)
    return {
        "Stages": " → ".join(learner.beliefs_),
        "Known labels": f"{np.count_nonzero(learner.labels_ >= 0):,}",
        "Questions answered": f"{len(asked):,}" + ", by a simulated person" * simulated,
    }


def _least_certain(subject: DecidedItems) -> Ints:
    """Return the accepted items with the lowest scores, and then the rejected ones with the highest."""
    scores, accepted = pd.Series(subject.scores, dtype=float)[subject.shown], subject.accepted[subject.shown]
    count = MOST_CASES // (1 + (0 < accepted.sum() < len(accepted)))
    return np.concatenate([scores[accepted].nsmallest(count).index, scores[~accepted].nlargest(count).index])
