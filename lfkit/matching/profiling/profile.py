"""What is settled about the tables before any pair is compared. It is small, and encodes any later records."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, ClassVar

import numpy as np
import polars as pl

from lfkit.arrays import Bools
from lfkit.errors import LfkitWarning
from lfkit.matching.profiling.census import Census
from lfkit.matching.profiling.columns import find_axes, pair_columns, require_columns, text_columns
from lfkit.matching.profiling.fields import MISSING, Field
from lfkit.matching.profiling.transcript import Transcript, spare_copies
from lfkit.parallel import each
from lfkit.similarity.codes import CodeCounts
from lfkit.similarity.text import mean_words
from lfkit.similarity.tokens import Vocabulary
from lfkit.tables.kinds import Kind, find_kind
from lfkit.tables.table import Table

# Words in a typical cell, from which a column is more than a label or an address, and from which it drowns the rest.
PROSE, LONG_TEXT = 3.5, 25
ECHOED = 0.15
MOST_SKETCHED = 12

Cells = Sequence[Mapping[str, pl.Series]]  # each table's columns, as text
Fields = dict[str, Field]


@dataclass(frozen=True, eq=False)
class Profile:
    """How the tables' columns are read, and how common their values and words are.

    Attributes
    ----------
    columns, axes
        Each table's columns that are not ignored, and its latitude and longitude.
    paired, censuses
        The right table's name for each compared column, and that column's census, by its name in the left table.
    unpaired
        Columns without a partner that still count in the whole text: for a made-up name, the table and the real one.
    whole, brief
        For each table, the columns of a record's whole text, and the same without the long texts.
    words, tokens, codes
        The counts in the brief texts: of words, of letter triples too where that helps, and of codes in prose.
    population
        How many records the counted ones stand for.
    joint_chances
        In large tables, the chance that two records agree on both of two columns, such as a postcode and its city.
    """

    columns: list[list[str]]
    axes: list[tuple[str, ...]]
    paired: dict[str, str]
    censuses: dict[str, Census]
    unpaired: dict[str, tuple[int, str]]
    whole: list[list[str]]
    brief: list[list[str]]
    words: Vocabulary
    tokens: Vocabulary
    codes: CodeCounts | None
    population: int
    joint_chances: dict[tuple[str, str], float]

    records_type: ClassVar[Any] = None  # a subclass may name the subclass of `Records` that it encodes for

    @property
    def sketched(self) -> list[str]:
        """The columns that say most, and so are sketched."""
        return sorted(self.censuses, key=lambda name: self.censuses[name].chance)[:MOST_SKETCHED]

    def encode(self, tables: Sequence[Table]) -> Fields:
        """Return the compared columns and the unpaired ones, in the order of the rows."""
        texts = [
            text_columns(table.frame.select(columns), axes) | ({} if table.respelt is None else table.respelt.to_dict())
            for table, columns, axes in zip(tables, self.columns, self.axes, strict=True)
        ]

        def compared(name: str) -> Field:
            census = self.censuses[name]
            field = Field(_sides(texts, name, self.paired), census.kind, census.conventions)
            field.census = census
            return field

        fields = dict(zip(self.censuses, each(compared, self.censuses), strict=True))
        return fields | {name: _unpaired(texts, tables, *place) for name, place in self.unpaired.items()}


def survey(
    tables: Sequence[Table],
    columns: Mapping[str, str],
    kinds: Mapping[str, str],
    ignore: Sequence[str],
    *,
    population: int | None = None,
    encode: Callable[[Cells], Fields] | None = None,
) -> tuple[Profile, Fields]:
    """Return the tables' profile, and what its `Profile.encode` would give for them."""
    require_columns(ignore, [name for table in tables for name in (*table.frame.columns, table.ids.name)], "the input")
    frames = [table.frame.drop(ignore, strict=False) for table in tables]
    axes = [find_axes(frame, kinds) for frame in frames]
    texts = list(map(text_columns, frames, axes))
    paired = pair_columns(texts[0], texts[-1], columns)
    compared = encode(texts) if encode else _compared(texts, paired, kinds)
    spans = spans_of(tables)[: len(tables)]

    unpaired = {
        f"\0{side} {name}": (side, name)
        for side, (text, taken) in enumerate(zip(texts, (paired, paired.values()), strict=False))
        for name in sorted(text.keys() - set(taken))
    }
    fields = compared | {name: _unpaired(texts, tables, *place) for name, place in unpaired.items()}
    cells = [
        {name: field.words(span) for name, field in fields.items() if name in compared or unpaired[name][0] == side}
        for side, span in enumerate(slice(span.start, span.stop) for span in spans)
    ]
    cells = [_echoed(own, compared, other) for own, other in zip(cells, cells[::-1], strict=True)]
    unpaired = {name: place for name, place in unpaired.items() if name in cells[place[0]]}
    fields = {name: fields[name] for name in (*compared, *unpaired)}

    has_prose = _has_prose(cells, compared)
    whole, brief = list(map(list, cells)), [_without_long_texts(one) if has_prose else list(one) for one in cells]
    transcript, records = Transcript(fields, spans, whole, brief), np.arange(spans[-1].stop)
    spare = spare_copies(transcript.whole(records))
    for field in compared.values():
        field.count(spare)
    text = transcript.brief(records)
    words = tokens = Vocabulary.of(text, words=True, triples=False, counts=~spare)
    # With few columns, one typo may leave two records no word in common.
    if has_prose or len(compared) < 3:
        tokens = Vocabulary.of(text, words=True, triples=True, counts=~spare)
    codes = CodeCounts.of(transcript.with_codes(records)) if has_prose else None
    censuses = {name: field.census for name, field in compared.items()}
    names = [frame.columns for frame in frames]
    size = len(records) if population is None else population
    profile = Profile(names, axes, paired, censuses, unpaired, whole, brief, words, tokens, codes, size, {})
    both = combinations(profile.sketched, 2) if size > len(records) else ()
    joint = {(one, other): _joint_chance(fields[one], fields[other], ~spare) for one, other in both}
    return replace(profile, joint_chances=joint), fields


def _joint_chance(one: Field, other: Field, counted: Bools) -> float:
    known = counted & (one.codes != MISSING) & (other.codes != MISSING)
    counts = np.unique(one.codes[known].astype(np.int64) << 32 | other.codes[known], return_counts=True)[1]
    return float(counts @ (counts - 1.0) / max(float(known.sum()) ** 2, 1))


def spans_of(tables: Sequence[Table]) -> tuple[range, range]:
    """Return the numbers of the left records and of the right ones, which are the same in one table."""
    size = sum(map(len, tables))
    return range(len(tables[0])), range(size - len(tables[-1]), size)


def _compared(texts: Cells, paired: Mapping[str, str], kinds: Mapping[str, str]) -> Fields:
    require_columns(kinds, list(paired), "the comparison")

    def encode(name: str) -> Field:
        sides = _sides(texts, name, paired)
        return Field(sides, Kind.named(kinds[name]) if name in kinds else find_kind(pl.concat(sides)))

    fields = dict(zip(paired, each(encode, paired), strict=True))
    if blank := [name for name, field in fields.items() if field.values.is_empty() and len(field.codes)]:
        warnings.warn(f"these columns are blank in every record: {', '.join(blank)}", LfkitWarning, stacklevel=2)
    return dict(sorted(fields.items()))


def _sides(texts: Cells, name: str, paired: Mapping[str, str]) -> list[pl.Series]:
    return [text[column] for text, column in zip(texts, (name, paired[name]), strict=False)]


def _unpaired(texts: Cells, tables: Sequence[Table], side: int, name: str) -> Field:
    blank = pl.repeat(None, len(tables[1 - side]), dtype=pl.String, eager=True)
    return Field([blank, texts[side][name]] if side else [texts[side][name], blank], Kind.NAME)


def _echoed(cells: dict[str, pl.Series], compared: Fields, other_table: dict[str, pl.Series]) -> dict[str, pl.Series]:
    """Drop the unpaired columns of whose words the other table has few. They would only dilute."""

    def words(column: pl.Series) -> pl.Series:
        return column.unique().str.split(" ").explode().drop_nulls()

    def is_echoed(column: pl.Series) -> bool:
        known = words(column).is_in(vocabulary)
        return bool(known.sum() > ECHOED * len(known))

    if cells.keys() <= compared.keys():
        return cells
    vocabulary = pl.concat(
        [pl.Series(dtype=pl.String), *(words(one).unique() for one in other_table.values())]
    ).implode()
    return {name: column for name, column in cells.items() if name in compared or is_echoed(column)}


def _has_prose(cells: Cells, compared: Fields) -> bool:
    columns = [(name, words) for table in cells for name, words in table.items()]
    if not compared or (len(compared) < 2 and any(name not in compared for name, _ in columns)):
        return True
    wordy = (words for name, words in columns if name not in compared or compared[name].kind in (Kind.TEXT, Kind.LIST))
    return any(mean_words(words) >= PROSE for words in wordy)


def _without_long_texts(cells: Mapping[str, pl.Series]) -> list[str]:
    """Return the short columns, if one of them tells the records apart."""
    short = {name: words for name, words in cells.items() if mean_words(words) < LONG_TEXT}
    telling = any(mean_words(one) > 1.5 and one.n_unique() > len(one) / 2 for one in short.values())
    return list(short if telling else cells)
