"""The fit from which mining and questions start."""

import textwrap
import warnings
from collections.abc import Sequence

import numpy as np
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Ints
from lfkit.engine.chain import Chain
from lfkit.engine.model import gather
from lfkit.engine.settling import settled_labels
from lfkit.engine.state import FitSettings, State
from lfkit.engine.task import Task
from lfkit.errors import LfkitWarning
from lfkit.learning.observations import Observations
from lfkit.rules.loading import is_bundled

Rules = Sequence[LabelingFunction]


def initial_state(task: Task, written: Rules, proposed: Rules, labels: Ints | None, settings: FitSettings) -> State:
    """Fit to the written and proposed rules, with nothing mined and no answers."""
    taken = {rule.name for rule in written}
    rules = [*written, *(rule for rule in proposed if rule.name not in taken)]
    evidence = gather(task, rules, len(written), settings.n_jobs)
    labels = evidence.votes.checked_labels(labels)
    settled = settled_labels(task, rules, evidence.votes, labels)
    chain, unheard = Chain(settings.aggregator, {}, np.arange(len(rules))), Observations([], [], len(task.classes))
    state = State(task, settings, rules, len(rules), evidence, labels, settled, chain, {}, unheard)
    return state.refitted(chain.voters)


def warn_of_silent_rules(state: State, proposed: Rules) -> None:
    """Name the written rules that never fire. In a rule set, some may be for columns that a table lacks."""
    written = state.rules[: state.evidence.n_written]
    silent = [rule for at, rule in enumerate(written) if not len(state.evidence.votes.firing(at).items)]
    named = silent if len(silent) == len(written) else [rule for rule in silent if not is_bundled(rule)]
    # An exported file holds every rule that the task proposes, and not all of those fire.
    exported = {rule.name for rule in proposed}
    if len(state.labels) and (names := ", ".join(rule.name for rule in named if rule.name not in exported)):
        message = f"these rules never fire, and so have no effect: {textwrap.shorten(names, 200)}"
        warnings.warn(message, LfkitWarning, stacklevel=3)
