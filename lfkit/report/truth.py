"""Hold a result against a truth, and say so where the truth does not fit."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from lfkit.crowd.questions import Card
from lfkit.learning.stage import UNKNOWN
from lfkit.report.accuracy import Score
from lfkit.report.contents import Case, Listing, Mistakes, Tally, Verdict
from lfkit.report.decided import DecidedItems

MOST_MISTAKES = 6
LABEL = "label"
NO_CANDIDATE = "never a candidate"
AS_SAMPLE, AS_COMPLETE = "If the truth is a sample", "If the truth is complete"
_FEWEST_UNCOVERED = 20


class TruthFit:
    """How a truth fits the input. ``ids`` maps each of its columns of ids to the values that the input has.

    ``true`` is the truth as it is to be read, and ``misfits`` says what is odd about it.
    """

    def __init__(self, found: pl.DataFrame, true: pl.DataFrame, ids: Mapping[str, pl.Series]) -> None:
        self.true, self.ids, self.misfits, self.is_sample = true, ids, list[str](), False
        if len(ids) == 2:
            one, other = ids
            swapped = true.rename({one: other, other: one}).select(true.columns)
            straight, crossed = (self._merit(found, version) for version in (true, swapped))
            if crossed[1] > 2 * straight[1] + 1 or (crossed[0] > straight[0] and crossed[1] >= straight[1]):
                self.true = swapped
                self.misfits.append(
                    f"The truth's columns {one} and {other} look swapped, so they were read in reverse."
                )
        absent = self.true.filter(~self._is_known())
        self.is_usable = absent.height < true.height or not true.height
        if absent.height:
            example = ", ".join(map(str, absent.select(list(ids)).row(0)))
            self.misfits.append(
                f"{absent.height:,} of the truth's {true.height:,} rows name something that the input lacks, such as "
                f"“{example}”. Check that it is the truth of this input, with the same ids."
                + (" Nothing could be scored." * (not self.is_usable))
            )

    def covers(self, rows: pl.DataFrame) -> pl.Series:
        """Say which rows have an id that the truth names."""
        named = (pl.col(name).is_in(self.true[name].implode()) for name in self.ids)
        return rows.select(pl.any_horizontal(named)).to_series()

    def weigh_coverage(self, covered: pl.Series, noun: str) -> None:
        """Take the truth for a sample if it is silent on most of what was found."""
        if (silent := int((~covered).sum())) >= max(_FEWEST_UNCOVERED, len(covered) / 2):
            self.is_sample = True
            self.misfits.append(
                f"The truth says nothing of the ids in {silent:,} of the {len(covered):,} {noun} found. Either "
                "it is a checked sample, or those are all wrong. Both are scored; the lists leave them out."
            )

    def strange_labels(self, classes: Sequence[str]) -> list[str]:
        """Return the truth's labels that are not among the classes, and note them."""
        strange = sorted(set(self.true[LABEL]) - set(classes)) if LABEL in self.true else []
        if strange:
            self.misfits.append(
                f"The truth has labels that lfkit was not given, such as “{strange[0]}”. Check the spelling."
            )
        return strange

    def _is_known(self) -> pl.Expr:
        return pl.all_horizontal(True, *(pl.col(name).is_in(values.implode()) for name, values in self.ids.items()))

    def _merit(self, found: pl.DataFrame, true: pl.DataFrame) -> tuple[int, int]:
        """Count the rows whose ids exist, and those that were found."""
        return true.filter(self._is_known()).height, true.join(found, list(self.ids), how="semi").height


def judge(
    subject: DecidedItems,
    noun: str,
    found: pl.DataFrame,
    true: pl.DataFrame,
    ids: Mapping[str, pl.Series],
    card: Callable[..., Card | None] = lambda **row: None,
    none: str | None = None,
) -> Verdict:
    """Compare two frames of the subject's keys and perhaps a label, and give the subject its ``truth``.

    Only the truth may list what has no class, with the label ``none``. ``card`` shows a row that is no item.
    """
    fit, keys = TruthFit(found, true.unique(maintain_order=True), ids), subject.keys.columns
    if not fit.is_usable:
        return Verdict(fit.misfits)
    true, whole = fit.true if none is None else fit.true.filter(pl.col(LABEL) != none), found
    if ids:
        fit.weigh_coverage(fit.covers(found), noun.lower())
    fit.strange_labels(subject.classes)
    classes = {name: label for label, name in enumerate(subject.classes)}
    label = pl.col(LABEL).replace_strict(classes, default=0) if LABEL in true else pl.lit(1)
    labels = subject.keys.join(true.with_columns(label.alias(LABEL)).unique(keys), keys, "left", maintain_order="left")
    subject.truth = labels[LABEL].fill_null(0).cast(pl.Int64).to_numpy()
    if fit.is_sample:
        found, noun = found.filter(fit.covers(found)), AS_SAMPLE
        subject.truth = np.where(fit.covers(subject.keys), subject.truth, UNKNOWN)

    scores = [*by_class(noun, found, true), *[score(AS_COMPLETE, whole, true)] * fit.is_sample]
    listed = [_lacking(subject, "wrong", found, true, card), _lacking(subject, "missed", true, found, card)]
    return Verdict(fit.misfits, scores, listed)


def _lacking(
    subject: DecidedItems, mark: str, rows: pl.DataFrame, others: pl.DataFrame, card: Callable[..., Card | None]
) -> Mistakes:
    """List the rows that the others lack."""
    keys, items = subject.keys.columns, subject.keys.with_row_index("position").with_columns(probability=subject.scores)
    rows = rows.join(others, rows.columns, "anti").join(items, keys, "left").sort(rows.columns)
    rows = rows.join(others.select(*keys, twin=True).unique(), keys, "left", maintain_order="left")
    title, reason = "Found, but wrong", pl.lit("not in the truth")
    if mark == "missed":
        title = "True, but missed"
        reason = pl.when(pl.col("position").is_null()).then(pl.lit(NO_CANDIDATE)).otherwise(pl.lit("rejected"))
    rows = rows.with_columns(reason=pl.when("twin").then(pl.lit("given another class")).otherwise(reason))

    def case(position: int | None, reason: str, **row: Any) -> Case:
        if position is not None:
            return subject.case(position)._replace(mark=mark)
        names = {key: str(row[key]) for key in keys}
        return Case(None, card(**row) or Card((*names.values(),), (names,)), mark, f"It was {reason}.", row.get("new"))

    return mistakes(title, mark, rows.drop("twin"), case)


def judge_classes(subject: DecidedItems, true: pl.DataFrame) -> Verdict:
    """As `judge`, where every item has a class and the truth may know only some."""
    (key,) = subject.keys.columns
    found = subject.keys.with_columns(subject.named(subject.decided).alias(LABEL))
    fit = TruthFit(found, true.unique(key, maintain_order=True), {key: subject.keys[key]})
    if not fit.is_usable:
        return Verdict(fit.misfits)
    both = found.with_columns(probability=subject.scores, position=np.arange(found.height))
    both = both.join(fit.true.rename({LABEL: "truth"}), key, "left", maintain_order="left")
    subject.classes = [*subject.classes, *fit.strange_labels(subject.classes)]
    numbers = {name: label for label, name in enumerate(subject.classes)}
    subject.truth = both["truth"].replace_strict(numbers, default=UNKNOWN, return_dtype=pl.Int64).to_numpy()
    wrong = both.filter(pl.col(LABEL) != pl.col("truth")).with_columns(
        reason=pl.format("“{}” taken for “{}”", "truth", LABEL)
    )
    listed = mistakes("Items with the wrong class", "wrong", wrong, lambda position, **_: subject.case(position))
    return Verdict(fit.misfits, by_class("Items", found.filter(subject.truth != UNKNOWN), fit.true), [listed])


def mistakes(title: str, name: str, rows: pl.DataFrame, case: Callable[..., Case]) -> Mistakes:
    """List the likeliest first, and show some of each ``reason`` in turn. ``case`` takes a row's columns."""
    if "probability" in rows:
        rows = rows.sort("probability", descending=True, nulls_last=True, maintain_order=True)
    shown = rows.sort(pl.int_range(pl.len()).over("reason"), maintain_order=True).head(MOST_MISTAKES)
    listing = Listing(title, name, rows.drop("position", strict=False))
    return Mistakes(listing, [case(**row) for row in shown.iter_rows(named=True)])


def score(name: str, found: pl.DataFrame, true: pl.DataFrame) -> Score:
    return Score(name, found.join(true, found.columns, "semi").height, found.height, true.height)


def by_class(noun: str, found: pl.DataFrame, true: pl.DataFrame) -> Sequence[Score]:
    """Score all together, and then each of the commonest classes."""
    classes = [name for name, _ in Tally.of("", true[LABEL]).counts if name in true[LABEL]] if LABEL in true else []
    each = [score(name, found.filter(label=name), true.filter(label=name)) for name in classes]
    return [score(noun, found, true), *each * (len(each) > 1)]
