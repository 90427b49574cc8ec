"""Words and phrases that tell a class, and rules made of them."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse, special
from sklearn.feature_extraction.text import CountVectorizer

from lfkit.arrays import Bools, Floats
from lfkit.rules.keywords import KeywordRule

_LEAST_ITEMS = 3
_LEAST_EVIDENCE, _LEAST_PRECISION, _MOST_RULES = 5.0, 0.85, 60


def phrases(words: Sequence[str]) -> list[str]:
    """Return the words and the pairs of neighbouring words."""
    return [*words, *(f"{first} {second}" for first, second in pairwise(words))]


def evidence_for(found: sparse.csr_array, belief: Floats) -> Floats:
    """Return phrases by classes: the log-likelihood ratio for the class being commoner there than elsewhere.

    ``found`` is items by phrases. Only each phrase's best class has any evidence.
    """
    hits, rates = found.T @ belief, belief.mean(axis=0).clip(1e-9, 1 - 1e-9)
    sizes = hits.sum(axis=1, keepdims=True)
    evidence = special.rel_entr(hits, sizes * rates) + special.rel_entr(sizes - hits, sizes * (1 - rates))
    evidence = np.where((hits > sizes * rates) & (hits > _LEAST_ITEMS - 0.5), evidence, 0)
    return np.asarray(evidence * (evidence.argmax(axis=1)[:, None] == np.arange(belief.shape[1])))


def keyword_rules(column: str, texts: Sequence[str], belief: Floats, wanted: Bools) -> list[KeywordRule]:
    """Return rules that are nearly always right by the ``belief``, the classes taking turns.

    Each is chosen for how many of the ``wanted`` items it adds to those before it.
    """
    if not any(re.search(r"\w", text) for text in texts):
        return []
    counter = CountVectorizer(analyzer=lambda text: phrases(re.findall(r"\w+", text.lower())), binary=True)
    found = sparse.csr_array(counter.fit_transform(texts))
    rates, decided = belief.mean(axis=0), np.eye(belief.shape[1])[belief.argmax(axis=1)]
    precision = (found.T @ decided + rates) / (found.sum(axis=0)[:, None] + 1)
    # A rule for a class that holds most items must do much better than chance, too.
    is_good = (evidence_for(found, decided) > _LEAST_EVIDENCE) & (
        precision > np.maximum(_LEAST_PRECISION, 0.8 + rates / 5)
    )
    good = np.flatnonzero(is_good.any(axis=1))
    found, names, label = found[:, good].tocsc(), counter.get_feature_names_out()[good], is_good[good].argmax(axis=1)
    rules, left = list[KeywordRule](), wanted.astype(float)
    for turn in np.tile(np.unique(label), _MOST_RULES).tolist():
        added = (found.T @ left) * (label == turn)
        if len(rules) < _MOST_RULES and added[best := added.argmax()] >= _LEAST_ITEMS:
            rules.append(KeywordRule(column, str(names[best]), turn))
            left[found[:, [best]].indices] = 0
    return rules
