"""Rules about pairs of columns, and how their votes move the odds."""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import Self

import numpy as np
from scipy.special import logit
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Floats, Ints
from lfkit.learning.odds import belief_of, log_odds
from lfkit.learning.stage import Constraint, Evidence
from lfkit.rules.condition import Condition
from lfkit.rules.items import Items
from lfkit.rules.labels import MATCH, NON_MATCH
from lfkit.rules.rule import ColumnRule
from lfkit.rules.threshold import Threshold, ThresholdRule
from lfkit.schema.vocabulary import FILLERS

_VARIED = Threshold("variety", ">=", 0.25)  # five values or more on each side
_PROPOSED = {
    MATCH: [
        [Threshold("similarity_name", ">=", 0.8)],
        [Threshold("similarity_name", ">=", 0.5), Threshold("source_words_found", ">=", 0.5)],
        [Threshold("similarity_values", ">=", 0.5), _VARIED],
        [Threshold("source_words_found", ">=", 0.8), _VARIED],
        [Threshold("similarity_distribution", ">=", 0.8), _VARIED],
    ],
    NON_MATCH: [
        [Threshold("similarity_name", "<", 0.3)],
        [Threshold("similarity_values", "<", 0.05), Threshold("source_words_found", "<", 0.1)],
        [Threshold("similarity_format", "<", 0.3)],
        [Threshold("similarity_type", "<", 0.5)],
    ],
}
_MOST_WORD_RULES = 200
_LABEL_MODEL_SHARE, _LABEL_MODEL_LIMIT = 0.2, 4.0
_BOLD_PRECISION, _BOLD_VETO = 0.9, 6.0


def proposed_rules() -> list[ThresholdRule]:
    """Return the rules on names and values that every run uses."""
    return [ThresholdRule(thresholds, label) for label, rules in _PROPOSED.items() for thresholds in rules]


class WordRule(ColumnRule):
    """Vote for a match where the source's name has one word and the target's has the other.

    Examples
    --------
    >>> print(WordRule("street", "st"))
    Match: the source's name has 'street' where the target's has 'st'.
    """

    def __init__(self, source: str, target: str) -> None:
        super().__init__(self._found, MATCH, name=f"{source} means {target}")
        self.source, self.target = source, target
        self.__doc__ = f"the source's name has {source!r} where the target's has {target!r}"

    def _found(self, items: Items) -> Condition:
        return items.left("words").has_word(self.source) & items.right("words").has_word(self.target)

    def rule_source(self) -> str:
        return f"lfkit.schema.WordRule({self.source!r}, {self.target!r})"


def is_bold(rule: LabelingFunction) -> bool:
    """Tell a person's own rule from an exported one, which must have no more say than when it was learned."""
    return not isinstance(rule, WordRule) and all(rule.name != one.name for one in proposed_rules())


def word_rules(items: Items, belief: Floats) -> list[WordRule]:
    """Return a rule for each two words by which the names of a likely match differ."""
    names, counts = items.frame().loc[belief[:, MATCH] > 0.5, ["left_words", "right_words"]], Counter[tuple[str, ...]]()
    for left, right in names.itertuples(index=False):
        ours, theirs = set(left.split()) - FILLERS, set(right.split()) - FILLERS
        counts.update(product(sorted(ours - theirs), sorted(theirs - ours)))
    return [WordRule(*words) for words, _ in counts.most_common(_MOST_WORD_RULES)]


class WeighedVotes:
    """The stage that joins the rules' votes to the odds from names and values.

    The label model has a small say, since most of its rules read the measures that those odds hold already.
    The ``bold`` rules, given by number, may know what no measure shows, so they count in full.
    """

    def __init__(self, sources: Ints, targets: Ints, bold: Sequence[int]) -> None:
        self.sources, self.targets, self.bold = sources, targets, np.array(bold, int)

    def fit(self, evidence: Evidence, belief: Floats, labels: Ints, constrain: Constraint) -> Self:
        # The label model ranks the likely pairs well, but so few matches can't tell it how common they are.
        self.centre_ = np.average(log_odds(belief, _LABEL_MODEL_LIMIT), weights=_unsupervised(evidence)[:, MATCH])
        # A column has few partners, so a rule that gives it many is mostly wrong.
        self.precision_ = np.zeros(len(self.bold))
        for at, rule in enumerate(self.bold):
            items, voted, _ = evidence.votes.firing(rule)
            matched = items[voted == MATCH]
            columns = max(len(np.unique(side[matched])) for side in (self.sources, self.targets))
            self.precision_[at] = _BOLD_PRECISION * columns / max(len(matched), 1)
        return self

    def predict_proba(self, evidence: Evidence, belief: Floats) -> Floats:
        odds = log_odds(_unsupervised(evidence))
        odds += _LABEL_MODEL_SHARE * (log_odds(belief, _LABEL_MODEL_LIMIT) - self.centre_)
        bold = evidence.votes.of_rules(self.bold)
        vouched = -np.expm1(bold.for_class(MATCH) @ np.log1p(-self.precision_))
        odds = np.maximum(odds, logit(vouched))
        return belief_of(odds - _BOLD_VETO * bold.for_class(NON_MATCH).sum(axis=1))


def _unsupervised(evidence: Evidence) -> Floats:
    assert evidence.unsupervised is not None
    return evidence.unsupervised
