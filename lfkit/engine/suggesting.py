"""The rules that a fit hands back: those that it learned, and keywords that would add to them."""

import os

import numpy as np
import pandas as pd
from snorkel.labeling import LabelingFunction

from lfkit.crowd.formulas import in_words
from lfkit.engine import explaining
from lfkit.engine.state import State
from lfkit.engine.task import is_frame_task
from lfkit.rules.apply import apply_rules
from lfkit.rules.export import Constructible, Exportable, export_rules
from lfkit.rules.summary import rule_summary
from lfkit.rules.votes import Votes


def suggestions(state: State) -> pd.DataFrame:
    rules, votes = _keyword_rules(state)
    summary = rule_summary([rule.name for rule in rules], votes, state.probabilities, state.task.classes)
    return summary[["label", "coverage", "precision"]]


def export(state: State, path: str | os.PathLike[str]) -> None:
    """Write the proposed, mined and suggested rules, each with its confidence."""
    unwritten = range(state.evidence.n_written, len(state.rules))
    learned = [at for at in unwritten if isinstance(state.rules[at], Exportable | Constructible)]
    suggested, votes = _keyword_rules(state)
    rules = [state.rules[at] for at in learned] + suggested
    confidences = np.append(explaining.confidence(state)[learned], votes.precision(state.probabilities))
    export_rules(rules, path, confidences, classes=state.task.classes, wording=in_words)


def _keyword_rules(state: State) -> tuple[list[LabelingFunction], Votes]:
    """Return rules for the items that no vote labels as they ended up, and their votes."""
    rules, task, cast = [], state.task, state.evidence.votes
    if is_frame_task(task):
        wanted, taken = np.ones(cast.n_items, bool), {rule.name for rule in state.rules}
        wanted[cast.matrix.indices[cast.matrix.data - 1 == state.decisions[cast.matrix.indices]]] = False
        rules = [rule for rule in task.keyword_rules(state.probabilities, wanted) if rule.name not in taken]
    return rules, apply_rules(rules, task.items, len(task.classes))
