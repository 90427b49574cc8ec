"""Texts that read alike and still name two things: each has a rare word for which the other has nothing like it."""

import numpy as np

from lfkit.arrays import Floats, Ints
from lfkit.compiling import compiled, inlined
from lfkit.similarity.hashing import SPACE, Strings, bucket, extend, utf8
from lfkit.similarity.sketches import count_bits, letter_pair
from lfkit.similarity.tokens import Vocabulary

SHORT = 3  # bytes; so short a word is only like those that it begins
ALIKE = 0.6  # the share of the shorter word's pairs of letters that a like word has


class RivalWords:
    """The words of some texts, each with its rarity. A word that is only added, misspelt or cut short is no rival."""

    def __init__(self, texts: Strings, vocabulary: Vocabulary) -> None:
        self.words = _words(*utf8(texts), vocabulary.rarity)

    def __call__(self, first: Ints, second: Ints) -> Floats:
        """Return the rarity of the rarest lone word, in the text where that is less."""
        first, second = first.astype(np.int32), second.astype(np.int32)
        return np.minimum(_rarest_lone(*self.words, first, second), _rarest_lone(*self.words, second, first))


@compiled
def _words(data: Ints, offsets: Ints, rarity: Floats) -> tuple[Ints, Ints, Ints, Ints, Floats]:
    """Return where each text's words start, and each word's sketch, first bytes, their mask if short, and rarity."""
    most = (data == SPACE).sum() + len(offsets)
    starts, sketches, rarities = np.zeros(len(offsets), np.int32), np.zeros(most, np.uint64), np.zeros(most, np.float32)
    heads, masks, size = np.zeros(most, np.int32), np.zeros(most, np.int32), 0
    for text in range(len(offsets) - 1):
        word = length = 0
        for at in range(offsets[text], offsets[text + 1] + 1):
            if at < offsets[text + 1] and data[at] != SPACE:
                sketches[size] |= letter_pair(data[at - 1] if length else 0, data[at])
                heads[size] |= np.int64(data[at]) << 8 * length if length < SHORT else 0
                word, length = extend(word, data[at]), length + 1
            elif length:
                masks[size] = (1 << 8 * length) - 1 if length <= SHORT else 0
                rarities[size] = rarity[bucket(word, len(rarity))]
                word, length, size = 0, 0, size + 1
        starts[text + 1] = size
    return starts, sketches, heads, masks, rarities


@compiled
def _rarest_lone(
    starts: Ints, sketches: Ints, heads: Ints, masks: Ints, rarities: Floats, first: Ints, second: Ints
) -> Floats:
    found = np.zeros(len(first), np.float32)
    for pair in range(len(first)):
        for word in range(starts[first[pair]], starts[first[pair] + 1]):
            is_lone = rarities[word] > found[pair]
            for other in range(starts[second[pair]], starts[second[pair] + 1]):
                if not is_lone:
                    break
                is_lone = not _are_alike(sketches, heads, masks, word, other)
            if is_lone:
                found[pair] = rarities[word]
    return found


@inlined
def _are_alike(sketches: Ints, heads: Ints, masks: Ints, one: int, other: int) -> bool:
    if masks[one] and masks[other]:
        return bool((heads[one] ^ heads[other]) & masks[one] & masks[other] == 0)
    if masks[one] or masks[other]:
        return bool((heads[one] ^ heads[other]) & (masks[one] | masks[other]) == 0)
    fewer = min(count_bits(sketches[one]), count_bits(sketches[other]))
    return bool(count_bits(sketches[one] & sketches[other]) >= ALIKE * fewer)
