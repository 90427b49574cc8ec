"""How alike the names of columns are, whatever their case, word order, abbreviations and synonyms."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
import polars as pl
from rapidfuzz import distance, process

from lfkit.arrays import Bools, Floats
from lfkit.schema.vocabulary import FILLERS, RELATED, SPELLINGS
from lfkit.similarity.text import normalise

_WORD_BREAKS = (r"(\p{Lu})(\p{Lu}\p{Ll}{2})", r"(\p{L})(\d)", r"(\d)(\p{L})")
_SPELLING = re.compile(rf"\b({'|'.join(sorted(SPELLINGS, key=len, reverse=True))})\b")
_PLACEHOLDER = r"^(c|col|column|f|field|attr|attribute|unnamed|v|var|x)? ?\d+$"
_NO_VOWELS = re.compile(r"[a-z][b-df-hj-np-tv-z]+")
_SHORTENED, _RELATED, _CONTRACTED = 0.85, 0.7, 0.6  # how alike two words are, where equal ones are 1

Words = list[list[str]]


def split_case(texts: pl.Series) -> pl.Series:
    """Put a space where a capital follows a small letter."""
    return texts.str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2")


def split_names(names: Sequence[str]) -> Words:
    """Split each name into lower-case words. A placeholder such as "col7" has none.

    Examples
    --------
    >>> split_names(["NChildren", "address_2", "col7"])
    [['n', 'children'], ['address', '2'], []]
    """
    texts = pl.Series(names, dtype=pl.String).str.replace_all("%", " percent ").str.replace_all("#", " number ")
    for pattern in _WORD_BREAKS:
        texts = texts.str.replace_all(pattern, "$1 $2")
    return [text.split() for text in normalise(split_case(texts)).fill_null("").str.replace(_PLACEHOLDER, "")]


def compare_names(source: Sequence[str], target: Sequence[str]) -> dict[str, Floats]:
    """Return measures from 0 to 1, each source by target columns, with NaN for a placeholder."""
    written = split_names(source), split_names(target)
    joined = {first + second: f"{first} {second}" for words in chain(*written) for first, second in pairwise(words)}
    left, right = ([_standard(words, joined) for words in side] for side in written)
    uses, names = Counter(chain(*left, *right)), len(left) + len(right)
    # 1 for a word that only two names have, as a pair that matches would.
    rarity = {word: np.log1p(names / count) / np.log1p(names / 2) for word, count in uses.items()}
    shared, found = _shared_words(left, right, rarity)
    both_found = np.sqrt(found * _shared_words(right, left, rarity)[1].T)
    acronym = _SHORTENED * (_acronyms(*written) | _acronyms(*written[::-1]).T)
    named = np.logical_and.outer(*([bool(words) for words in side] for side in written))
    measures = {"similarity_name": np.maximum(both_found, acronym), "shared_name_words": shared / 2}
    return {name: np.where(named, measure.clip(0, 1), np.nan) for name, measure in measures.items()}


def _standard(words: list[str], joined: dict[str, str]) -> list[str]:
    """Give synonyms one spelling, and split a word that another name writes as two."""
    text = " ".join(joined.get(word, word) if len(word) > 4 else word for word in words)
    words = _SPELLING.sub(lambda found: SPELLINGS[found[0]], text).split()
    return list(dict.fromkeys([word for word in words if word not in FILLERS] or words)) or [""]


def _compare_words(left: list[str], right: list[str]) -> Floats:
    lengths = [np.array([len(word) for word in side]) for side in (left, right)]
    shorter, longer = np.minimum.outer(*lengths), np.maximum.outer(*lengths)
    start, in_order, edits = (
        process.cdist(left, right, scorer=scorer)
        for scorer in (distance.Prefix.similarity, distance.LCSseq.similarity, distance.OSA.distance)
    )
    # "stage" and "staging", "addr" and "address", or a slip of the pen
    shortened = ((start >= 3) & (start == shorter)) | ((start >= 4) & (start >= shorter - 1) & (2 * start > longer))
    shortened |= (edits == 1) & (shorter >= 6)
    # "bldg" and "building"
    bare = [np.array([bool(_NO_VOWELS.fullmatch(word)) for word in side]) for side in (left, right)]
    terse = np.where(shorter == lengths[0][:, None], bare[0][:, None], bare[1])
    contracted = terse & (start >= 1) & (in_order == shorter)
    groups = [np.array([[word in group for group in RELATED] for word in side]) for side in (left, right)]
    numeral = np.logical_or.outer(*([word.isdigit() for word in side] for side in (left, right)))
    cases = [edits == 0, numeral, shortened, groups[0] @ groups[1].T, contracted]
    return np.select(cases, [1, 0, _SHORTENED, _RELATED, _CONTRACTED]).astype(np.float32)


def _shared_words(names: Words, others: Words, rarity: dict[str, float]) -> tuple[Floats, Floats]:
    """Return the weight of each name's words that each other name has too, as a sum and as a share."""
    words, other_words = ({word: at for at, word in enumerate(sorted({*chain(*side)}))} for side in (names, others))
    alike = _compare_words(list(words), list(other_words))
    best = np.column_stack([alike[:, [other_words[word] for word in name]].max(axis=1) for name in others])
    weights = [np.array([rarity[word] for word in name]) for name in names]
    shared = np.array([own @ best[[words[word] for word in name]] for own, name in zip(weights, names, strict=True)])
    return shared, shared / np.array([[own.sum()] for own in weights])


def _acronyms(short: Words, long: Words) -> Bools:
    letters = ["".join(words) for words in short]
    initials = ["".join(word[0] for word in words) if len(words) > 2 else "-" for words in long]
    return np.asarray(np.array(letters)[:, None] == np.array(initials))
