"""How often each person is wrong, judged by the questions that several people answered."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from lfkit.crowd.asked import Key
from lfkit.crowd.log import Entry

PRIOR_ERROR = 0.05
PRIOR_ANSWERS = 10  # the prior weighs as much as this many checked answers
ROUNDS = 30


def error_rates(entries: Sequence[Entry]) -> dict[str, float]:
    """Dawid and Skene's EM with one error rate a person, shrunk to the prior."""
    people = list(dict.fromkeys(entry.answer.person for entry in entries))
    by_key: defaultdict[Key, dict[str, Entry]] = defaultdict(dict)
    for entry in entries:
        if entry.answer.choice is not None:
            by_key[entry.asked.key][entry.answer.person] = entry
    shared = [list(group.values()) for group in by_key.values() if len(group) > 1]
    if not shared:
        return dict.fromkeys(people, PRIOR_ERROR)

    number = {person: position for position, person in enumerate(people)}
    rows = []
    for position, group in enumerate(shared):
        given = list(dict.fromkeys(entry.answer.choice for entry in group))
        rows += [(position, given.index(e.answer.choice), number[e.answer.person]) for e in group]
    question, choice, person = np.array(rows).T
    choices = np.array([max(2, *(len(entry.asked.choices) for entry in group)) for group in shared])
    possible = np.arange(max(choices.max(), choice.max() + 1)) < choices[:, None]

    error = np.full(len(people), PRIOR_ERROR)
    for _ in range(ROUNDS):
        log_odds = np.where(possible, 0.0, -np.inf)
        np.add.at(log_odds, (question, choice), np.log((1 - error[person]) / error[person] * (choices[question] - 1)))
        belief = np.exp(log_odds - np.logaddexp.reduce(log_odds, axis=1, keepdims=True))
        wrong = np.bincount(person, 1 - belief[question, choice], len(people))
        error = (wrong + PRIOR_ERROR * PRIOR_ANSWERS) / (np.bincount(person, minlength=len(people)) + PRIOR_ANSWERS)
    return dict(zip(people, error.tolist(), strict=True))
