"""Which rules help and which harm: each one's votes held against the truth, or else against the result."""

from typing import NamedTuple

import numpy as np
import polars as pl

from lfkit.arrays import Ints
from lfkit.learning.stage import UNKNOWN
from lfkit.report.contents import Example, RuleView
from lfkit.report.decided import DecidedItems

MOST_RULES, EXAMPLES = 60, 3


class CheckedVotes(NamedTuple):
    """A rule's ``labels`` for the ``items`` that it votes on, and the ``right`` ones, which are -1 if unknown."""

    rule: int
    items: Ints
    labels: Ints
    right: Ints
    effect: str = ""
    warning: str = ""

    @property
    def checked(self) -> int:
        return int((self.right != UNKNOWN).sum())

    @property
    def errors(self) -> Ints:
        """The places of the wrong votes."""
        return np.flatnonzero((self.right != UNKNOWN) & (self.right != self.labels))


def rule_views(subject: DecidedItems) -> list[RuleView]:
    """Return the user's rules and then the others, as many as fit: the harmful first, and then each label's widest."""
    checked = _checked_votes(subject)
    ranks = pl.DataFrame(
        [
            (is_learned, -len(one.items), int(one.labels[:1].sum()), one.effect != "harms", one.rule)
            for one in checked
            if not (is_learned := subject.voters[one.rule].origin.startswith(("proposed", "mined"))) or len(one.items)
        ],
        {"learned": pl.Boolean, "narrow": pl.Int64, "label": pl.Int64, "harmless": pl.Boolean, "rule": pl.Int64},
        orient="row",
    ).with_columns(silent=pl.col("narrow") == 0, turn=pl.col("narrow").rank("ordinal").over("label"))
    kept = ranks.sort("silent", "learned", "harmless", "turn", "rule").head(MOST_RULES)
    order = kept.sort("learned", "harmless", "silent", "turn", "label")["rule"]
    return [_view(subject, checked[rule]) for rule in order]


def rule_lists(subject: DecidedItems) -> dict[str, pl.DataFrame]:
    """Return every rule, and every wrong vote."""
    rows, errors = [], [subject.keys.clear().with_columns(rule=pl.lit(""), vote=pl.lit(""), right=pl.lit(""))]
    for one, voter in zip(_checked_votes(subject), subject.voters, strict=True):
        rows.append((voter.name, voter.origin, voter.hard, len(one.items), one.checked, len(one.errors), one.effect))
        said = {"vote": subject.named(one.labels[one.errors]), "right": subject.named(one.right[one.errors])}
        errors.append(subject.keys[one.items[one.errors]].with_columns(rule=pl.lit(voter.name), **said))
    columns = ["rule", "origin", "hard", "votes", "checked", "wrong", "effect"]
    return {"rules": pl.DataFrame(rows, columns, orient="row"), "rule-errors": pl.concat(errors)}


def _checked_votes(subject: DecidedItems) -> list[CheckedVotes]:
    reference = subject.decided if subject.truth is None else subject.truth
    known = reference[subject.shown & (reference != UNKNOWN)]
    shares = np.bincount(known, minlength=len(subject.classes)) / max(len(known), 1)
    checked = []
    for rule, voter in enumerate(subject.voters):
        items, labels, _ = subject.votes.firing(rule)
        items, labels = items[subject.shown[items]], labels[subject.shown[items]]
        # The result can't disagree with a hard rule.
        one = CheckedVotes(
            rule, items, labels, (subject.unforced if voter.hard and subject.truth is None else reference)[items]
        )
        if one.checked and voter.hard:
            one = _of_hard_rule(subject, one)
        elif one.checked:
            one = one._replace(effect=_effect(subject, one, float(shares[labels[one.right != UNKNOWN]].mean())))
        checked.append(one)
    return checked


def _effect(subject: DecidedItems, one: CheckedVotes, by_chance: float) -> str:
    """Most items have no class, so a vote for that has to beat chance, where any other has to be right."""
    right = 1 - len(one.errors) / one.checked
    rejects = subject.cut is not None and not one.labels.any()
    if right >= (1 + by_chance) / 2 or (right >= 0.75 and not rejects):
        return "helps"
    return "harms" if right <= by_chance and (rejects or right < 0.5) else "weak"


def _of_hard_rule(subject: DecidedItems, one: CheckedVotes) -> CheckedVotes:
    wrong, name = len(one.errors), subject.voters[one.rule].name
    if not wrong:
        return one._replace(effect="helps")
    told = f"The hard rule “{name}” is final, and"
    remedy = "Look at its errors under Rules, and narrow it or drop hard=True."
    if subject.truth is None:
        found = max(int(subject.accepted.sum()), 1)
        warning = f"{told} overrules the other evidence on {wrong:,} {subject.noun}. {remedy}"
        return one._replace(effect="check", warning=warning * (wrong > 0.02 * found))
    saved = int(((one.right == one.labels) & (subject.unforced[one.items] != one.labels)).sum())
    warning = f"{told} is wrong on {wrong:,} {subject.noun}, while it sets {saved:,} right. {remedy}"
    return one._replace(effect="harms" if wrong > saved else "helps", warning=warning)


def _view(subject: DecidedItems, one: CheckedVotes) -> RuleView:
    voter, voted = subject.voters[one.rule], np.unique(one.labels)
    places = one.errors if len(one.errors) else np.arange(len(one.items))
    examples = []
    for place in np.random.default_rng(one.rule).choice(places, min(EXAMPLES, len(places)), replace=False).tolist():
        asked, right = subject.question(int(one.items[place])), one.right[place]
        remark = f"votes “{subject.classes[one.labels[place]]}”" * (len(voted) > 1)
        remark += f", but is “{subject.classes[right]}”" * bool(len(one.errors))
        examples.append(Example(asked.card, remark.removeprefix(", but "), asked.suggestion))
    tone = "" if subject.cut is None or len(np.unique(voted > 0)) != 1 else "yes" if voted[0] else "no"
    return RuleView(
        *voter[:2],
        ", ".join(subject.named(voted)),
        tone,
        *voter[2:],
        len(one.items),
        one.checked,
        len(one.errors),
        one.effect,
        one.warning,
        examples,
    )
