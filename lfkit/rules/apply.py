"""Apply any mix of labeling functions to items."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from snorkel.labeling import LabelingFunction

from lfkit.rules.items import Items
from lfkit.rules.rule import ColumnRule
from lfkit.rules.votes import Firing, Votes


def apply_rules(rules: Sequence[LabelingFunction], items: Items, n_classes: int = 2) -> Votes:
    """Return the votes, with row i for item i and column j for rule j."""
    firings: dict[str, Firing] = {}
    by_type: dict[type[ColumnRule], list[ColumnRule]] = defaultdict(list)
    for rule in rules:
        if isinstance(rule, ColumnRule):
            by_type[type(rule)].append(rule)
        else:
            firings[rule.name] = Firing.of_column(np.array([rule(row) for _, row in items.frame().iterrows()], int))
    for kind, alike in by_type.items():
        firings.update(zip((rule.name for rule in alike), kind.fire_together(alike, items), strict=True))
    return Votes.of_firings([firings[rule.name] for rule in rules], len(items), n_classes)
