"""What a run found, in a few sentences, and where that is doubtful."""

import numpy as np

from lfkit.matching.profiling.fields import MISSING, row_prints
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.outcome import Outcome
from lfkit.tables.kinds import Kind

CLOSE_CALL = 0.1, 0.9  # probabilities
MANY_CLOSE_CALLS = 0.2  # as a share of the matches
HUGE_CLUSTER = 0.25  # as a share of the records
FEWEST = 10  # pairs or records that are worth a doubt


def set_aside(records: Records) -> dict[str, str]:
    """Return the columns that were neither ignored nor used, each with the reason."""
    profile = records.profile
    reasons = dict.fromkeys(profile.aside, "agrees no more among likely matches than by chance")
    if profile.source is not None:
        reasons[profile.source] = "seems to name each record's source"
    for side, (columns, axes) in enumerate(zip(profile.columns, profile.axes, strict=True)):
        used = {*(profile.paired.values() if side else profile.paired), *axes}
        used |= {name for own, name in profile.unpaired.values() if own == side}
        used |= {name for derived in profile.layouts[side] for name in derived.sources}
        reasons |= {name: "has no counterpart in the other table" for name in columns if name not in used}
    return reasons


def placeholders(records: Records) -> dict[str, list[str]]:
    """Return for each compared column the values that were read as blank."""
    return {name: list(stats.blanked) for name, stats in records.profile.column_stats.items() if stats.blanked}


def summary(outcome: Outcome) -> list[str]:
    """Return lines on the records, what matched and what did not, and the columns."""
    records, profile = outcome.records, outcome.records.profile
    if outcome.clusters is None:
        matched = [np.count_nonzero(np.bincount(side)) for side in outcome.links[outcome.chosen].pairs]
        left, right = map(len, records.sides)
        found = f"{left:,} left and {right:,} right records gave {len(outcome.chosen):,} matches; "
        found += f"{left - matched[0]:,} left and {right - matched[1]:,} right records have none."
    else:
        sizes = np.bincount(outcome.clusters)
        found = f"{records.size:,} records gave {np.count_nonzero(sizes):,} clusters; "
        found += (
            f"{(sizes == 1).sum():,} records have no duplicate, and the largest cluster has {sizes.max(initial=0):,}."
        )
    used = dict.fromkeys([*profile.column_stats, *(name for _, name in profile.unpaired.values())])
    lines = [found, f"Columns used: {', '.join(map(repr, used)) or 'none'}."]
    reasons = set_aside(records)
    for reason in dict.fromkeys(reasons.values()):
        lines.append(
            f"Set aside, as each {reason}: {', '.join(repr(one) for one in reasons if reasons[one] == reason)}."
        )
    if blanked := sorted({value for values in placeholders(records).values() for value in values}):
        lines.append(f"Read as blank: {', '.join(map(repr, blanked[:FEWEST]))}{', …' * (len(blanked) > FEWEST)}.")
    return lines


def doubts(outcome: Outcome) -> list[str]:
    """Return the reasons to doubt the result, each with its cheapest remedy."""
    records, probability, found = outcome.records, outcome.links.probability, []
    if not records.profile.paired and not records.one_table:
        found.append("The tables have no column in common; name a pair with --pair LEFT=RIGHT (columns= in Python).")
    close = int(((probability > CLOSE_CALL[0]) & (probability < CLOSE_CALL[1])).sum())
    if close > max(MANY_CLOSE_CALLS * len(outcome.chosen), FEWEST):
        found.append(f"{close:,} pairs were close calls; answer some with --budget 50 (refine in Python).")
    if outcome.clusters is not None and (largest := np.bincount(outcome.clusters).max(initial=0)) > max(
        HUGE_CLUSTER * records.size, FEWEST
    ):
        found.append(
            f"One cluster has {largest:,} records; if they are not one thing, raise --threshold or add a rule."
        )
    for name, stats in records.profile.aside.items():
        if stats.kind == Kind.DATE and not stats.is_stamp and len(outcome.chosen) > records.size / 2:
            found.append(
                f"Records were matched across different dates in {name!r}; if those are different events, "
                f"add a non-match rule on that column."
            )
    if len(outcome.chosen) < FEWEST and (sole := _sole_difference(records)):
        found.append(
            f"{sole[1]:,} records have a twin that differs only in {sole[0]!r}; "
            f"if that column says nothing about identity, leave it out with --ignore (ignore= in Python)."
        )
    return found


def _sole_difference(records: Records) -> tuple[str, int] | None:
    """Return the column without which most records would become copies, and how many."""
    fields, counts = records.fields, {}
    for name in fields if 2 < len(fields) <= 30 else ():
        others = [field for other, field in fields.items() if other != name]
        full = np.mean([field.codes != MISSING for field in others], axis=0) > 0.5
        counts[name] = len(np.unique(records.prints[full])) - len(np.unique(row_prints(others, records.size)[full]))
    most = max(counts.items(), key=lambda item: item[1], default=None)
    return most if most and most[1] >= FEWEST else None
