"""Mine keyword-pair rules: words that stand in the same place in two records, yet differ."""

import os
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from lfkit.errors import InputError
from lfkit.rules.items import Items
from lfkit.rules.keywords import KeywordPairRule, record_words

# These bound the time, whatever the size of the job.
_MAX_PAIRS = 12_000
_MAX_TRAINING_WORDS = 100_000
_MAX_WORDS_PER_RECORD = 30


def mine_keyword_rules(
    items: Items, *, vectors: Any = None, min_count: int = 5, random_state: int = 0
) -> list[KeywordPairRule]:
    """Return candidate non-match rules, the most often aligned first.

    In each pair, the words that the records don't share are aligned by the exact transport plan of the Word
    Mover's Distance. Synonyms get aligned too, so the rules are only candidates.

    Parameters
    ----------
    items
        Pairs with the columns ``left_words`` and ``right_words``. Past 12,000 pairs, a sample is aligned.
    vectors
        gensim ``KeyedVectors``, or a file in word2vec's format, binary if it ends in ``.bin`` or ``.bin.gz``.
        By default, word2vec is trained on the records.
    min_count
        In how many of the aligned pairs two words must meet to become a rule.
    random_state
        The seed for sampling and training.

    Examples
    --------
    >>> pairs = {"left_words": ["sony tv", "sony radio"], "right_words": ["sharp tv", "sharp radio"]}
    >>> [rule.name for rule in mine_keyword_rules(Items(pairs, 2), min_count=2)]
    ['sharp vs sony']
    """
    import ot

    pairs = _sample_pairs(items, np.random.default_rng(random_state))
    words = {text: text.split()[:_MAX_WORDS_PER_RECORD] for pair in pairs for text in pair}
    if not any(words.values()):
        return []
    if vectors is None:
        vectors = _train_vectors(list(words.values()), random_state)
    elif isinstance(vectors, str | os.PathLike):
        vectors = _read_vectors(Path(vectors))
    vocabulary = sorted({word for record in words.values() for word in record if word in vectors})
    embedded = np.array([vectors[word] for word in vocabulary], float).reshape(-1, vectors.vector_size)
    embedded /= np.maximum(np.linalg.norm(embedded, axis=1, keepdims=True), 1e-12)
    number_of = {word: number for number, word in enumerate(vocabulary)}

    def unshared(text: str, other: str) -> list[int]:
        return sorted(number_of[word] for word in set(words[text]).difference(other.split()) if word in number_of)

    counts: Counter[tuple[int, int]] = Counter()
    for left, right in pairs:
        if (sources := unshared(left, right)) and (targets := unshared(right, left)):
            distances = np.sqrt(np.maximum(2 - 2 * embedded[sources] @ embedded[targets].T, 0))
            # Whole masses keep the plan exact, so that no rounding error passes for a flow.
            supply, demand = np.full(len(sources), float(len(targets))), np.full(len(targets), float(len(sources)))
            plan = ot.emd(supply, demand, distances, center_dual=False, check_marginals=False)
            # A word that is split over several counts for those that get at least half of the smaller mass.
            for row, column in np.argwhere(2 * plan >= min(plan.shape)).tolist():
                counts[min(sources[row], targets[column]), max(sources[row], targets[column])] += 1
    frequent = sorted((-count, pair) for pair, count in counts.items() if count >= min_count)
    return [KeywordPairRule(vocabulary[first], vocabulary[second]) for _, (first, second) in frequent]


def _sample_pairs(items: Items, rng: np.random.Generator) -> list[tuple[str, str]]:
    """Return pairs of texts in a random order that does not depend on the order of the items."""
    sides = [record_words(items, side) for side in ("left", "right")]
    left, right = (texts.reorder_categories(texts.categories.sort_values()) for texts in sides)
    keys = np.sort((left.codes.astype(np.int64) * len(right.categories) + right.codes)[~(left.isna() | right.isna())])
    lefts, rights = np.divmod(rng.choice(keys, min(len(keys), _MAX_PAIRS), replace=False), len(right.categories))
    return list(zip(left.categories[lefts], right.categories[rights], strict=True))


def _train_vectors(records: list[list[str]], seed: int) -> Any:
    from gensim.models import Word2Vec

    enough = np.searchsorted(np.cumsum([len(record) for record in records]), _MAX_TRAINING_WORDS) + 1
    # Several workers would make the result depend on their timing.
    return Word2Vec(records[:enough], vector_size=50, sg=1, min_count=1, workers=1, seed=seed).wv


def _read_vectors(path: Path) -> Any:
    from gensim.models import KeyedVectors

    try:
        # An absolute path can't be taken for a URL, which gensim would fetch.
        return KeyedVectors.load_word2vec_format(str(path.absolute()), binary=path.name.endswith((".bin", ".bin.gz")))
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"cannot read word vectors from {str(path)!r} ({error}); give a word2vec file") from error
