"""How the columns of two tables correspond, as the values of their likely matches show."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np
import polars as pl

from lfkit import schema
from lfkit.arrays import Ints
from lfkit.matching import constants as k
from lfkit.matching.knowledge.finding import find_reader
from lfkit.matching.knowledge.known import share
from lfkit.matching.knowledge.people import Person
from lfkit.matching.pairs import best_of
from lfkit.matching.profiling.columns import pair_by_name
from lfkit.matching.profiling.fields import Field
from lfkit.matching.profiling.kinds import TEXTS, WORDY
from lfkit.matching.profiling.layouts import CUTS, GIVEN_NAME, GIVEN_NAMES, JOINED, NEGATED, Derived, rearranged
from lfkit.parallel import each
from lfkit.similarity.neighbours import nearest
from lfkit.similarity.text import joined, mean_words, normalise
from lfkit.similarity.tokens import Vocabulary
from lfkit.tables.kinds import Kind, find_kind
from lfkit.tables.parsing import parse_numbers

QUERIES, ANCHORS, NEIGHBOURS, EFFORT = 2_000, 200, 5, 1_500

Columns = Mapping[str, pl.Series]
Words = list[set[str]]  # for each anchor


@dataclass
class Alignment:
    """What `align` finds.

    Attributes
    ----------
    paired
        The right column for each left one that has a partner. Either may be derived.
    layouts
        Each table's derived columns.
    replaced, silent
        Each table's columns that derived ones stand for, and those that say nothing about the other table.
    guessed
        The left columns that were paired only because they look like their partners.
    """

    paired: dict[str, str]
    layouts: tuple[list[Derived], list[Derived]] = field(default_factory=lambda: ([], []))
    replaced: tuple[set[str], set[str]] = field(default_factory=lambda: (set(), set()))
    silent: tuple[set[str], set[str]] = field(default_factory=lambda: (set(), set()))
    guessed: set[str] = field(default_factory=set)

    def taken(self, side: int) -> set[str]:
        return {*(self.paired.values() if side else self.paired), *self.replaced[side], *self.silent[side]}

    def unpair(self, side: int, own: str) -> None:
        self.paired = {left: right for left, right in self.paired.items() if (left, right)[side] != own}

    def pair(self, side: int, own: str, other: str) -> None:
        left, right = (other, own) if side else (own, other)
        self.paired[left] = right

    def pair_part(self, side: int, name: str, cut: str, other: str) -> None:
        self.layouts[side].append(part := Derived(f"{name} ({other})", (name,), cut))
        self.pair(side, part.name, other)


def align(
    left: Columns, right: Columns, given: Mapping[str, str], kept: Collection[str] = (), *, by_values: bool = True
) -> Alignment:
    """Pair the columns as given, by name, by the values of likely matches, and last by schema matching.

    The left columns that are ``given`` or ``kept`` are compared whole.
    """
    found, tables = Alignment(pair_by_name(left, right, given)), (left, right)
    anchors = _Anchors(tables) if by_values and left and right and len(found.paired) < max(map(len, tables)) else None
    if anchors is not None and anchors.size >= k.FEWEST_ANCHORS:
        anchors.pair_equals(found, k.SAME_COLUMN)
        for side in (0, 1):
            for name in sorted(tables[side]):
                anchors.take_apart(found, side, name, {*given, *kept})
            anchors.pair_given_names(found, side)
        anchors.pair_equals(found, k.LIKE_COLUMN)
    free = [
        pl.DataFrame({name: table[name] for name in table if name not in found.taken(side)})
        for side, table in enumerate(tables)
    ]
    if all(side.width and side.height for side in free):
        guessed = schema.pair_columns(*free)
        found.paired, found.guessed = found.paired | guessed, set(guessed)
    if anchors is not None and anchors.size >= k.FEWEST_ANCHORS:
        anchors.find_the_silent(found)
    left, right = map(rearranged, tables, found.layouts)
    found.paired = {name: found.paired[name] for name in left if name in found.paired}
    if by_values:
        found.layouts[1].extend(
            Derived(own, (own,), NEGATED) for name, own in found.paired.items() if _are_opposite(left[name], right[own])
        )
    return found


class _Anchors:
    """Pairs of records that share far more rare words with each other than with any other, in whatever columns."""

    def __init__(self, tables: Sequence[Columns]) -> None:
        self.fields = [dict(zip(table, each(_read_alone, table.values()), strict=True)) for table in tables]
        words = [{name: _unsigned(one.words()) for name, one in fields.items()} for fields in self.fields]
        rows = _clear_matches([joined([own[name] for name in sorted(own)], 0) for own in words])
        self.size = len(rows[0])
        self.cells, self.words = (
            [
                {name: column.gather(own) for name, column in table.items()}
                for table, own in zip(both, rows, strict=True)
            ]
            for both in (tables, words)
        )
        self.sets = [{name: _sets(column) for name, column in table.items()} for table in self.words]

    def pair_equals(self, found: Alignment, least: float) -> None:
        """Pair the free columns whose values the anchors share, the likest first."""
        free = [sorted(self.sets[side].keys() - found.taken(side)) for side in (0, 1)]
        likeness = {
            (one, other): _likeness(self.sets[0][one], self.sets[1][other])
            for one, other in product(*free)
            if self._is_wordy(0, one) == self._is_wordy(1, other) or least == k.SAME_COLUMN
        }
        for one, other in sorted(likeness, key=lambda pair: -likeness[pair]):
            if likeness[one, other] >= least and one not in found.taken(0) and other not in found.taken(1):
                found.paired[one] = other

    def take_apart(self, found: Alignment, side: int, name: str, whole: Collection[str]) -> None:
        """If the column holds some of the other table's, cut it into those, or else join them."""
        partner = {right: left for left, right in found.paired.items()}.get(name) if side else found.paired.get(name)
        if not self._is_wordy(side, name) or name in found.replaced[side] or (partner if side else name) in whole:
            return
        own, others = self.sets[side][name], self.sets[1 - side]
        held = [one | plain for one, plain in zip(own, _sets(normalise(self.cells[side][name])), strict=True)]
        free = sorted(other for other in others if other not in found.taken(1 - side) or other == partner)
        inside = {other: part for other in free if (part := _containment(others[other], held)) >= k.LIKE_COLUMN}
        if not inside or (partner and (partner not in inside or len(inside) < 2)):
            return
        as_whole = max(_likeness(own, others[other]) for other in inside)
        pieces = pl.concat(cut(self.cells[side][name]) for cut in CUTS.values())
        cuts = {other: self._best_cut(side, name, other, pieces) for other in inside}
        clean = {
            other: cut
            for other, (cut, likeness) in cuts.items()
            if likeness >= max(k.CLEAN_CUT * inside[other], _likeness(own, others[other]) + k.BETTER_LAYOUT)
        }
        together = _likeness(
            own, [set[str]().union(*row) for row in zip(*map(others.__getitem__, inside), strict=True)]
        )
        is_whole = len(inside) > 1 and together >= as_whole + k.BETTER_LAYOUT
        if len(set(clean.values())) == len(inside):
            found.unpair(side, name)
            found.replaced[side].update([name] * is_whole)
            for other, cut in clean.items():
                found.pair_part(side, name, cut, other)
        elif is_whole:
            found.unpair(side, name)
            parts = tuple(sorted(inside, key=lambda other: self._place(side, name, other)))
            found.layouts[1 - side].append(Derived(" + ".join(parts), parts, JOINED))
            found.replaced[1 - side].update(parts)
            found.pair(side, name, " + ".join(parts))

    def pair_given_names(self, found: Alignment, side: int) -> None:
        """Where only the family name was cut out of a full one, find the given names by their values.

        Few records may have a partner, and then the anchors are relatives, whose given names are not alike. Anchors
        that share a date are no relatives, so given names that they don't share are someone else's, such as a father's.
        """
        for name, full in self.fields[side].items():
            cuts = [one.how for one in found.layouts[side] if one.sources == (name,)]
            if not isinstance(full.reader, Person) or len(cuts) != 1 or cuts[0] in (GIVEN_NAME, GIVEN_NAMES):
                continue
            given = normalise(CUTS[GIVEN_NAME](full.value_words())).drop_nulls()
            of_anchors = _sets(normalise(CUTS[GIVEN_NAME](self.cells[side][name])))
            holding = [
                other
                for other in sorted(self.fields[1 - side].keys() - found.taken(1 - side))
                if share(given.is_in(self.fields[1 - side][other].value_words().implode())) >= k.LIKE_COLUMN
            ]
            alike = [other for other in holding if _likeness(of_anchors, self.sets[1 - side][other]) >= k.IRRELEVANT]
            if fitting := alike or ([] if self._share_a_date(found) else holding):
                found.pair_part(side, name, GIVEN_NAME, fitting[0])
                found.replaced[side].add(name)

    def find_the_silent(self, found: Alignment) -> None:
        """Find the short free columns whose words are not in their partners' free columns or running texts."""
        taken = [found.taken(side) for side in (0, 1)]
        for side in (0, 1):
            texts = [
                self.sets[1 - side][name]
                for name, one in self.fields[1 - side].items()
                if name not in taken[1 - side] or (one.kind in TEXTS and name not in found.replaced[1 - side])
            ]
            held = [set[str]().union(*(text[at] for text in texts)) for at in range(self.size)]
            for name in self.sets[side].keys() - taken[side]:
                is_short = mean_words(self.words[side][name]) < k.LONGEST_NAME
                if is_short and _containment(self.sets[side][name], held) < k.SILENT:
                    found.silent[side].add(name)

    def _best_cut(self, side: int, name: str, other: str, pieces: pl.Series) -> tuple[str, float]:
        reader, both = self.fields[1 - side][other].reader, (self.sets[1 - side][other], self.sets[side][name])
        wanted = [part if whole else set() for part, whole in zip(*both, strict=True)]
        words = Field([pieces], reader).words()
        likeness = [
            _likeness(_sets(words.slice(at * self.size, self.size)), wanted, blanks=True) for at in range(len(CUTS))
        ]
        return list(CUTS)[int(np.argmax(likeness))], max(likeness)

    def _place(self, side: int, name: str, other: str) -> float:
        """Return how far into the column's values the other's usually stand."""
        starts = self.words[1 - side][other].str.extract(r"^(\S+)")
        return float(np.nanmean(np.append(self.words[side][name].str.find(pl.lit(starts), literal=True).to_numpy(), 0)))

    def _share_a_date(self, found: Alignment) -> bool:
        dates = (name for name, one in self.fields[0].items() if one.kind == Kind.DATE)
        return any(
            _likeness(self.sets[0][name], self.sets[1][other]) >= k.LIKE_COLUMN
            for name in dates
            if (other := found.paired.get(name)) in self.sets[1]
        )

    def _is_wordy(self, side: int, name: str) -> bool:
        return self.fields[side][name].kind in WORDY


def _read_alone(cells: pl.Series) -> Field:
    return Field([cells], find_reader(cells))


def _clear_matches(texts: Sequence[pl.Series]) -> list[Ints]:
    """Return the rows of the pairs that lead their rivals by most, whatever the order of the rows."""
    distinct = [text.to_frame("text").with_row_index().unique("text", keep="first").sort("text") for text in texts]
    both, middle = pl.concat(distinct), len(distinct[0])
    if not min(map(len, distinct)):
        return [np.zeros(0, int)] * 2
    tokens = Vocabulary.of(both["text"], words=True, triples=False, counts=np.ones(len(both), int)).sets(both["text"])
    smaller, larger = sorted([range(middle), range(middle, len(both))], key=len)
    query, target = nearest(tokens, smaller[:QUERIES], larger, NEIGHBOURS, EFFORT)
    cosine = tokens.overlap(query, target).cosine
    is_best = cosine == best_of(query, cosine)[query]
    lead = np.where(np.bincount(query, is_best)[query] == 1, cosine - best_of(query, cosine * ~is_best)[query], 0)
    clear = np.flatnonzero(is_best & (cosine == best_of(target, cosine)[target]) & (lead > k.CLEAR_LEAD * cosine))
    strength = cosine + lead
    kept = clear[np.argsort(-strength[clear], kind="stable")[:ANCHORS]]
    # Where few records have a partner, the weaker pairs are relatives and neighbours.
    kept = kept[strength[kept] >= k.NEAR_CLEAREST * strength[kept[: 2 * k.FEWEST_ANCHORS]].min(initial=2)]
    return [both["index"].to_numpy()[side] for side in np.sort([query[kept], target[kept]], axis=0)]


def _unsigned(words: pl.Series) -> pl.Series:
    """Drop a sign, and the zero that a phone number has only at home."""
    return words.str.replace(r"^-|^0(\d{8,})$", "$1")


def _sets(words: pl.Series) -> Words:
    return [set(text.split()) for text in words.fill_null("")]


def _likeness(ones: Words, others: Words, *, blanks: bool = False) -> float:
    """Return how much of both columns' words the anchors share. With ``blanks``, the first may not be blank."""
    pairs = [(one, other) for one, other in zip(ones, others, strict=True) if other and (one or blanks)]
    return _beyond_chance(pairs, lambda one, other: 2 * len(one & other) / (len(one) + len(other)))


def _containment(parts: Words, wholes: Words) -> float:
    pairs = [(part, whole) for part, whole in zip(parts, wholes, strict=True) if part and whole]
    return _beyond_chance(pairs, lambda part, whole: len(part & whole) / len(part))


def _beyond_chance(pairs: list[tuple[set[str], set[str]]], measure: Callable[[set[str], set[str]], float]) -> float:
    if len(pairs) < k.FEWEST_ANCHORS or not (seen := sum(measure(*pair) for pair in pairs)):
        return 0.0
    chance = sum(measure(one, pairs[at - len(pairs) // 2][1]) for at, (one, _) in enumerate(pairs))
    return (seen - chance) / (len(pairs) - chance + 1)


def _are_opposite(left: pl.Series, right: pl.Series) -> bool:
    """Say whether two columns of amounts share far more of them once one has the other sign, as two ledgers do."""
    if (
        not any(side.str.contains(r"^\D{0,4}[-−(]\D{0,4}\d|\d-$").any() for side in (left, right))
        or find_kind(left) != Kind.NUMBER
    ):
        return False
    ones, others = (parse_numbers(side.unique()).drop_nulls() for side in (left, right))
    same, opposite = (ones.is_in((sign * others).implode()).sum() for sign in (1, -1))
    return bool(opposite >= k.STANDING_OUT * same + k.FEWEST_ANCHORS)
