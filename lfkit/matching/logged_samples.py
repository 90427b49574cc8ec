"""Which sample of spot checks an answer log holds, so that the log alone gives the checked result again."""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from lfkit.arrays import Bools, Ints
from lfkit.crowd.log import AnswerLog
from lfkit.crowd.questions import Answer
from lfkit.learning.stage import UNKNOWN
from lfkit.matching.blocking.candidates import answered_pairs
from lfkit.matching.pairs import Pairs, pair_keys, subset
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.outcome import Outcome

_MOST_UNANSWERED = 50  # how many times as large as its answered part a sample may be, and still be found
_NO_CHANCE = 10  # answers in a row that no other sample would share


class Sampler(Protocol):
    def __call__(self, size: int, first: int | None = None) -> tuple[Ints, Pairs]:
        """Return the steps and the pairs of the sample of this size, or of its ``first`` few."""
        ...


def digest_of(records: Records, pairs: Pairs) -> str:
    """Return what tells a sample from one of other records, or of another fit."""
    return hashlib.sha256(json.dumps([records.ids.gather(side).to_list() for side in pairs]).encode()).hexdigest()


def logged_size(log: AnswerLog, outcome: Outcome, heard: Sequence[Answer], sample: Sampler, largest: int) -> int:
    """Return the size of the sample that the log answers furthest from its start, or 0 if there is none."""
    records, links = outcome.records, outcome.links
    known = np.append(_keys_of(records, heard), pair_keys(*subset(links.pairs, links.labels != UNKNOWN)))
    checked = np.setdiff1d(_keys_of(records, [entry.answer for entry in log.entries()]), known)

    def answered(size: int) -> Bools:
        keys = pair_keys(*sample(size)[1])
        return np.isin(keys[~np.isin(keys, known)], checked)

    noted = [size for size, digest in log.samples() if digest == digest_of(records, sample(size)[1])]
    runs = {size: _first_run(answered(size)) for size in reversed(noted)}
    if any(runs.values()):
        return max(runs, key=runs.__getitem__)
    sizes, heard_of = range(1, min(largest, _MOST_UNANSWERED * len(checked)) + 1), np.append(known, checked)
    return _sought([size for size in sizes if pair_keys(*sample(size, 1)[1])[0] in heard_of], answered, len(checked))


def _sought(sizes: Sequence[int], answered: Callable[[int], Bools], n_checked: int) -> int:
    """Try each size, for a log of lfkit 0.3.0, which noted none."""
    best, longest = 0, 0
    for size in sizes:
        run = _first_run(is_answered := answered(size))
        if run > longest and run >= min(n_checked, max(len(is_answered), _NO_CHANCE)):
            best, longest = size, run
    return best


def _first_run(is_answered: Bools) -> int:
    return int(is_answered.cumprod().sum())


def _keys_of(records: Records, answers: Sequence[Answer]) -> Ints:
    return np.unique(pair_keys(*answered_pairs(records, [one.key[1:] for one in answers if one.key[0] == "item"])))
