"""What a fitted estimator can tell about its rules and decisions."""

import numpy as np
import pandas as pd

from lfkit.arrays import Floats, Ints
from lfkit.crowd.formulas import in_words
from lfkit.engine.chain import last
from lfkit.engine.explanation import Explanation, FiredRule
from lfkit.engine.interview import sentence
from lfkit.engine.model import Model
from lfkit.engine.settling import conclude, is_hard
from lfkit.engine.state import State
from lfkit.engine.task import Task
from lfkit.learning.cut import decide
from lfkit.learning.stage import UNKNOWN
from lfkit.rules.summary import rule_summary


def summarise(state: State) -> pd.DataFrame:
    """Describe each rule, with its origin, its confidence and whether the models read its votes."""
    names, numbers = [rule.name for rule in state.rules], np.arange(len(state.rules))
    found = np.where(state.task.has_none & (state.decisions == 0), UNKNOWN, state.decisions)
    return rule_summary(names, state.evidence.votes, state.probabilities, state.task.classes, found).assign(
        confidence=confidence(state),
        origin=np.select([numbers < state.evidence.n_written, numbers < state.n_own], ["written", "proposed"], "mined"),
        voting=np.isin(numbers, state.chain.voters) | np.isin(names, list(state.heard.upheld)),
    )


def confidence(state: State) -> Floats:
    """Return each rule's confidence according to the GAN, or its precision if the GAN did not run."""
    return state.precision if state.confidence is None else state.confidence


def explain_fitted(state: State, item: int) -> Explanation:
    """Explain one of the fitted items."""
    votes = state.evidence.votes.of_items(np.array([item])).dense()[0]
    beliefs = {name: belief[item] for name, belief in state.beliefs.items()}
    cause = None
    if state.labels[item] != UNKNOWN:
        cause = "a known label"
    elif not _hard_rule(state.model, votes):
        agreed = (answer.item == item and answer.label == state.decisions[item] for answer in state.heard.on_items)
        cause = "an answer" if state.settled[item] != UNKNOWN or any(agreed) else None
    return _explain(state.model, state.task, item, votes, beliefs, state.probabilities[item], cause)


def explain_new(model: Model, task: Task, item: int) -> Explanation:
    """Explain an item of another task."""
    evidence = model.gather(task)
    beliefs = model.trace(evidence)
    final = conclude(task, last(beliefs), model.settle(task, evidence))[item]
    votes = evidence.votes.of_items(np.array([item])).dense()[0]
    own = {name: belief[item] for name, belief in beliefs.items()}
    return _explain(model, task, item, votes, own, final, None)


def _hard_rule(model: Model, votes: Ints) -> str | None:
    fired = (model.rules[rule] for rule in np.flatnonzero(votes >= 0).tolist())
    return next((f"the hard rule {rule.name!r}" for rule in fired if is_hard(rule)), None)


def _explain(
    model: Model, task: Task, item: int, votes: Ints, beliefs: dict[str, Floats], final: Floats, cause: str | None
) -> Explanation:
    classes, skipped = task.classes, int(task.has_none)
    about = skipped + int(final[skipped:].argmax())
    label, alone = decide(np.array([final, last(beliefs)]), model.threshold)
    fired = [
        FiredRule(rule.name, classes[vote], float(precision), in_words(sentence(rule, classes)))
        for rule, vote, precision in zip(model.rules, votes, model.precision, strict=True)
        if vote >= 0
    ]
    return Explanation(
        key=task.question(item).card.key,
        label=classes[label],
        about=classes[about],
        probability=float(final[about]),
        beliefs={name: float(belief[about]) for name, belief in beliefs.items()},
        rules=tuple(sorted(fired, key=lambda rule: -np.nan_to_num(rule.precision))),
        settled_by=cause or _hard_rule(model, votes) or ("the models" if label == alone else "related items"),
    )
