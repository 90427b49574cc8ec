"""Make the profile of some tables."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Bools, Ints
from lfkit.errors import LfkitWarning
from lfkit.learning.odds import ramp
from lfkit.matching import constants as k
from lfkit.matching.knowledge.finding import find_reader
from lfkit.matching.knowledge.firms import Organisation
from lfkit.matching.knowledge.named import kind_of
from lfkit.matching.profiling.aligning import align
from lfkit.matching.profiling.columns import find_axes, require_columns
from lfkit.matching.profiling.fields import MISSING, Field, row_prints
from lfkit.matching.profiling.fillers import find_fillers
from lfkit.matching.profiling.kinds import TEXTS, BuiltIn, ColumnKind
from lfkit.matching.profiling.layouts import rearranged
from lfkit.matching.profiling.probe import Probe, Worth, naming_column
from lfkit.matching.profiling.profile import (
    Cells,
    Fields,
    Profile,
    cells_of,
    most_telling,
    sides_of,
    spans_of,
    unpaired_field,
)
from lfkit.matching.profiling.record_words import RecordWords
from lfkit.parallel import each
from lfkit.similarity.codes import CodeCounts
from lfkit.similarity.text import mean_words, normalise
from lfkit.similarity.tokens import Vocabulary
from lfkit.tables.kinds import find_kind
from lfkit.tables.table import Table

NOTICEABLE = 0.02  # the share of repeated rows from which counting again is worth its time

Kinds = Mapping[str, str | ColumnKind]
Sides = Mapping[str, Sequence[pl.Series]]  # each paired column in each table


class Findings(NamedTuple):
    """The paired columns that count, with their worth, and those that don't."""

    fields: Fields
    worths: dict[str, Worth]
    aside: Fields
    source: str | None


def survey(
    tables: Sequence[Table],
    columns: Mapping[str, str],
    kinds: Kinds,
    ignore: Sequence[str],
    *,
    population: int | None = None,
    probing: bool = True,
) -> tuple[Profile, Fields]:
    """Return the tables' profile, and what its `Profile.encode` would give. Without ``probing``, all cells count."""
    require_columns(ignore, [name for table in tables for name in (*table.frame.columns, table.ids.name)], "the input")
    frames = [table.frame.drop(ignore, strict=False) for table in tables]
    axes = [find_axes(frame, kinds) for frame in frames]
    texts = list(map(cells_of, tables, (frame.columns for frame in frames), axes))
    spans, size = spans_of(tables), sum(map(len, tables))
    population = population or size
    fillers = frozenset[str]().union(*(map(find_fillers, texts) if probing else ()))
    aligned = align(texts[0], texts[-1], columns, kinds, by_values=probing and len(tables) > 1)
    paired, layouts = aligned.paired, aligned.layouts[: len(tables)]
    texts = list(map(rearranged, texts, layouts))
    sides = {name: sides_of(texts, name, paired) for name in paired}
    compared = _compared(sides, kinds, fillers, size, knowing=probing)
    found = Findings(compared, {name: Worth.usual(one.stats) for name, one in compared.items()}, {}, None)
    if probing:
        found = _probed(compared, sides, spans, population, spared=[*columns, *kinds])

    unpaired = {
        f"\0{side} {name}": (side, name)
        for side, text in enumerate(texts)
        for name in sorted(text.keys() - aligned.taken(side))
    }
    # Columns that only looked alike, and then did not agree, are no pair.
    refuted = aligned.guessed & found.aside.keys()
    paired = {name: own for name, own in paired.items() if name not in refuted}
    found = found._replace(aside={name: one for name, one in found.aside.items() if name not in refuted})
    fields = found.fields | {name: unpaired_field(texts, tables, *at, fillers) for name, at in unpaired.items()}
    cells = [
        {name: field.words(span) for name, field in fields.items() if name in paired or unpaired[name][0] == side}
        for side, span in enumerate(slice(span.start, span.stop) for span in spans[: len(tables)])
    ]
    cells = [_echoed(own, found.fields, other) for own, other in zip(cells, cells[::-1], strict=True)]
    unpaired = {name: place for name, place in unpaired.items() if name in cells[place[0]]}
    fields = {name: fields[name] for name in (*found.fields, *unpaired)}

    spare = _repeats(found, size)
    if spare.sum() > NOTICEABLE * size:
        for field in found.fields.values():
            field.count(spare)
    prose = _prose(cells, found)
    whole, brief = list(map(list, cells)), [_brief(one, found) for one in cells]
    record_words, records = RecordWords(fields, spans[: len(tables)], whole, brief), np.arange(size)
    text = record_words.brief(records)
    words = tokens = Vocabulary.of(text, words=True, triples=False, counts=~spare)
    # With few columns, one typo may leave two records no word in common.
    if prose or len(found.fields) < 3:
        tokens = Vocabulary.of(text, words=True, triples=True, counts=~spare)
    has_phrases = any(mean_words(one.values["words"]) > k.PROSE / 2 for one in compared.values())
    column_stats, aside = ({name: one.stats for name, one in some.items()} for some in (found.fields, found.aside))
    both = combinations(most_telling(column_stats), 2) if population > size else ()
    profile = Profile(
        columns=[frame.columns for frame in frames],
        axes=axes,
        layouts=layouts,
        paired=paired,
        column_stats=column_stats,
        worths=found.worths,
        aside=aside,
        source=found.source,
        unpaired=unpaired,
        fillers=fillers,
        whole=whole,
        brief=brief,
        prose=prose,
        words=words,
        tokens=tokens,
        codes=CodeCounts.of(record_words.with_codes(records[~spare])) if prose or has_phrases else None,
        population=population,
        joint_chances={(one, other): _joint_chance(fields[one], fields[other], ~spare) for one, other in both},
    )
    return profile, fields


def _compared(sides: Sides, kinds: Kinds, fillers: frozenset[str], size: int, *, knowing: bool) -> Fields:
    require_columns(kinds, list(sides), "the comparison")

    def encode(name: str) -> Field:
        if name in kinds:
            return Field(sides[name], kind_of(kinds[name], pl.concat(sides[name])), fillers)
        cells = pl.concat(sides[name])
        stated = cells.filter(~normalise(cells).is_in(list(fillers))) if fillers else cells
        return Field(sides[name], find_reader(stated) if knowing else BuiltIn(find_kind(stated)), fillers)

    fields = dict(zip(sides, each(encode, sides), strict=True))
    if blank := [name for name, field in fields.items() if field.values.is_empty() and size]:
        warnings.warn(f"these columns are blank in every record: {', '.join(blank)}", LfkitWarning, stacklevel=2)
    return _counted(dict(sorted(fields.items())), size)


def _counted(fields: Fields, size: int) -> Fields:
    spare = _beyond_the_first(row_prints(fields.values(), size))
    for field in fields.values():
        field.count(spare)
    return fields


def _probed(fields: Fields, sides: Sides, spans: Sequence[range], population: int, spared: Sequence[str]) -> Findings:
    probe = Probe(fields, spans, population)
    useless = probe.useless(spared)
    source = next((name for name in useless if spans[0] == spans[1] and probe.is_source(name, useless)), None)
    kept = {name: field for name, field in fields.items() if name not in useless}
    if useless:
        # Afresh, so that the result is that of a table without them.
        probe = Probe(_counted(kept, spans[1].stop), spans, population)
    found = {name: words for name in kept if (words := probe.placeholders(name, list(kept)))}
    kept |= {name: Field(sides[name], kept[name].reader, kept[name].placeholders | found[name]) for name in found}
    if found:
        probe = Probe(_counted(kept, spans[1].stop), spans, population)
    worths = {name: probe.worth(name, list(kept)) for name in kept}
    # Where the anchors disown a column that the user has named, they are look-alikes.
    worths |= {name: Worth.usual(kept[name].stats) for name in spared if probe.verdict(name, list(kept)) is False}
    return Findings(kept, worths, {name: fields[name] for name in useless}, source)


def _repeats(found: Findings, size: int) -> Bools:
    """Return the rows that only repeat a thing: beyond the first few that agree in all steady columns, or all but one.

    They are left out of all counts. A value that one firm repeats 600 times would otherwise look like chance.
    """
    naming = naming_column({name: one.stats for name, one in found.fields.items()}, found.worths)
    fields = [one for name, one in found.fields.items() if name == naming or found.worths[name].steadiness > k.STEADY]
    spare = _beyond_the_first(row_prints(fields, size))
    varied = [field for field in fields if field.stats.chance < 0.5]
    for left_out in varied if 3 < len(varied) <= 20 else ():
        spare |= _beyond_the_first(row_prints((one for one in fields if one is not left_out), size))
    return spare


def _beyond_the_first(prints: Ints) -> Bools:
    groups = pd.factorize(prints)[0]
    crowded = np.flatnonzero((np.bincount(groups)[groups] > k.COUNTED_COPIES) & (prints != 0))
    spare = np.zeros(len(prints), bool)
    spare[crowded] = pd.Series(crowded).groupby(groups[crowded]).cumcount() >= k.COUNTED_COPIES
    return spare


def _joint_chance(one: Field, other: Field, counted: Bools) -> float:
    known = counted & (one.codes != MISSING) & (other.codes != MISSING)
    counts = np.unique(one.codes[known].astype(np.int64) << 32 | other.codes[known], return_counts=True)[1]
    return float(counts @ (counts - 1.0) / max(float(known.sum()) ** 2, 1))


def _echoed(cells: dict[str, pl.Series], compared: Fields, other_table: dict[str, pl.Series]) -> dict[str, pl.Series]:
    """Drop the unpaired columns of whose words the other table has few. They would only dilute."""

    def words(column: pl.Series) -> pl.Series:
        return column.unique().str.split(" ").explode().drop_nulls()

    def is_echoed(column: pl.Series) -> bool:
        known = words(column).is_in(vocabulary)
        return bool(known.sum() > k.ECHOED * len(known))

    if cells.keys() <= compared.keys():
        return cells
    vocabulary = pl.concat(
        [pl.Series(dtype=pl.String), *(words(one).unique() for one in other_table.values())]
    ).implode()
    return {name: column for name, column in cells.items() if name in compared or is_echoed(column)}


def _prose(cells: Cells, found: Findings) -> float:
    """Return how far the records are running text. A column without a partner can only be read as that."""
    weights, wordiness = [1e-9], [1.0]
    for name, words in (column for table in cells for column in table.items()):
        field, filled = found.fields.get(name), words.count() / max(len(words), 1)
        length = mean_words(words)
        relevance = found.worths[name].relevance if field else k.USUAL_STEADINESS
        weights.append(filled * relevance * np.log(words.n_unique() + 1) * np.sqrt(min(length, k.LONG_TEXT)))
        if field and isinstance(field.reader, Organisation):
            length = k.PROSE  # without its legal form a name is short, and still a phrase
        is_wordy = field is None or (field.kind in TEXTS and field.stats.subject != "address")
        wordiness.append(is_wordy and float(ramp(length, 1, k.PROSE)) if field else 1)
    return float(ramp(float(np.average(wordiness, weights=weights)), k.LITTLE_PROSE, 2 * k.LITTLE_PROSE))


def _brief(cells: Mapping[str, pl.Series], found: Findings) -> list[str]:
    """Return the columns without the long and the unsteady texts, if one of them tells the records apart."""
    texts = {name: found.worths[name].steadiness for name, one in found.fields.items() if one.kind in TEXTS}
    unsteady = [name for name in texts if texts[name] < k.UNSTEADY * max(texts.values())]
    short = {name: words for name, words in cells.items() if mean_words(words) < k.LONG_TEXT and name not in unsteady}
    telling = any(mean_words(one) > 1.5 and one.n_unique() > np.sqrt(len(one)) for one in short.values())
    return list(short if telling else cells)
