"""Mine rules about families of words: those of one shape, and those that stand in each other's place."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from lfkit.arrays import Bools, Floats
from lfkit.learning.observations import N_EXAMPLES
from lfkit.rules.condition import Condition
from lfkit.rules.families import Family, FamilyRule
from lfkit.rules.items import Items
from lfkit.rules.keywords import KeywordPairRule
from lfkit.rules.labels import MATCH, NON_MATCH
from lfkit.rules.words import ANY_WORD, ColumnWords, has_shapes

# These bound the time, whatever the size of the job.
_MAX_PAIRS = 20_000
_MAX_ALIGNED = 300
_MAX_FAMILIES, _MAX_WORDS = 40, 150  # in each column
_MAX_RULES = 120  # of non-matches, and of matches with each number of families
_MOST_CONJOINED, _MOST_MEMBERS = 3, 8
_MAX_TRIED = 3000
_ALIKE = 0.85  # two rules that share more of their changes are one question
_SHORT = 3  # words in a value that is one name, such as a brand
_TOGETHER = 0.1  # the share of a word's values that may hold another of its family


def mine_family_rules(
    items: Items, columns: Mapping[str, bool], chances: Floats, aligned: Sequence[KeywordPairRule]
) -> list[FamilyRule]:
    """Return non-match rules about one family each, and match rules about up to three, that would change decisions.

    Parameters
    ----------
    items, chances
        The pairs, and each one's probability of being a match.
    columns
        The columns to read, each with whether it holds text. A number or a date is one word, and has no family.
    aligned
        Pairs of words that stand in the same place, the most frequent first.
    """
    sample = slice(None, None, 1 + len(chances) // _MAX_PAIRS)
    chances, shared, lone = chances[sample], dict[Family, Condition](), dict[Family, Bools]()
    for column, is_text in columns.items():
        words = ColumnWords(*(np.asarray(side(column).data, object)[sample] for side in (items.left, items.right)))
        families = [Family(column, ANY_WORD)] * (words.matrix.nnz <= _SHORT * words.matrix.shape[0])
        if is_text:
            families += [*_by_shape(column, words), *_by_place(column, words, aligned[:_MAX_ALIGNED])]
            lone |= {Family(column, word): words.share(word).true for word in _common(words)}
        shared |= {family: words.share(family.members) for family in families}
    parting = _search({family: one.false for family, one in shared.items()}, 1 - chances, 1)
    joining = _search({family: one.true for family, one in shared.items()} | lone, chances, _MOST_CONJOINED)
    return [FamilyRule(one, NON_MATCH) for one in parting] + [FamilyRule(one, MATCH) for one in joining]


def _by_shape(column: str, words: ColumnWords) -> Iterator[Family]:
    counts = np.diff(words.matrix.indptr)
    shapes = {one: at for one, at in words.standing_for.items() if len(at) > 1 and one != ANY_WORD}
    for shape in sorted(shapes, key=lambda one: -counts[shapes[one]].sum())[:_MAX_FAMILIES]:
        commonest = sorted(shapes[shape], key=lambda at: -counts[at])[:2]
        yield Family(column, shape, " ".join(words.words[at] for at in commonest))


def _by_place(column: str, words: ColumnWords, aligned: Sequence[KeywordPairRule]) -> list[Family]:
    """Join aligned words into groups of which a value seldom has two. A word with digits has its shape for a family."""
    groups = {word: [word] for rule in aligned for word in (rule.first, rule.second)}
    groups = {word: group for word, group in groups.items() if word in words.standing_for and not has_shapes(word)}
    place = {word: at for at, word in enumerate(groups)}
    held = words.matrix[:, [words.standing_for[word][0] for word in groups]]
    together = (held.T @ held).toarray()
    apart = together <= _TOGETHER * np.minimum.outer(together.diagonal(), together.diagonal())
    for rule in aligned:
        one, other = groups.get(rule.first, []), groups.get(rule.second, [])
        fits = one and other and len(one + other) <= _MOST_MEMBERS
        if fits and all(apart[place[mine], place[theirs]] for mine in one for theirs in other):
            groups |= dict.fromkeys(one + other, one + other)
    families = dict.fromkeys(" ".join(sorted(group)) for group in groups.values() if len(group) > 1)
    return [Family(column, members) for members in families][:_MAX_FAMILIES]


def _common(words: ColumnWords) -> list[str]:
    counts = np.diff(words.matrix.indptr)
    ranked = (words.words[at] for at in np.argsort(-counts, kind="stable") if counts[at] > 1)
    return [word for word in ranked if not has_shapes(word)][:_MAX_WORDS]


def _search(covers: Mapping[Family, Bools], right: Floats, depth: int) -> list[tuple[Family, ...]]:
    """Search by a beam, adding a family at a time. ``right`` is each pair's chance of having the rules' label."""
    families = [family for family, cover in covers.items() if cover.sum() >= N_EXAMPLES]
    matrix = np.array([covers[family] for family in families], np.float32).reshape(len(families), len(right))
    disputed = right < 0.5
    tallied = np.column_stack([np.ones(len(right)), right, disputed, right * disputed]).astype(np.float32)
    found, changes = list[tuple[Family, ...]](), np.zeros((depth * _MAX_RULES, len(right)), bool)
    sizes = np.zeros(len(changes))
    beam: dict[tuple[Family, ...], Bools] = {(): np.ones(len(right), bool)}
    for _ in range(depth):
        shorter, beam = list(beam.items()), {}
        promise = np.array([_promise(*(matrix[:, cover] @ tallied[cover]).T) for _, cover in shorter]).ravel()
        for at in np.argsort(-promise, kind="stable")[: min(np.count_nonzero(promise), _MAX_TRIED)].tolist():
            (rule, cover), family = shorter[at // len(families)], families[at % len(families)]
            cover = cover & covers[family]
            # A rule that would change nothing now is told from the others by all that it covers.
            changed = np.flatnonzero(cover & disputed if (cover & disputed).sum() >= N_EXAMPLES else cover)
            both = changes[: len(found), changed].sum(axis=1)
            if (both <= _ALIKE * np.maximum(sizes[: len(found)], len(changed))).all():
                changes[len(found), changed], sizes[len(found)], beam[*rule, family] = 1, len(changed), cover
                found.append((*rule, family))
            if len(beam) == _MAX_RULES:
                break
    return found


def _promise(covered: Floats, right: Floats, disputed: Floats, right_there: Floats) -> Floats:
    """Rate rules by how often they are thought right, and by the decisions that they are expected to mend."""
    mended = right_there + 0.01 * disputed + 1e-3  # never 0, for answers may yet bring a rule into dispute
    return np.asarray((covered >= N_EXAMPLES) * (right / np.maximum(covered, 1)) ** 2 * mended)
