"""A rule's comparisons of features with thresholds, in plain words."""

import re

_COMPARISON = re.compile(r"(?:^|(?<=: )|(?<= and ))((?:(?!: ).)+?) (>=|<) (-?[\d.]*\d(?:e-?\d+)?)( and |\.?$)")
_WORDS = {"<": "under", ">=": "at least"}
_MEASURES = {
    r"(?:words|text)_cosine|bow": "the similarity of the whole records",
    r"(?:words|text)_containment": "the share of the shorter record found in the other",
    r"(?:words|text)_coverage": "the share of one record found in the other",
    r"(?:words|text)_rarest_shared": "the rarity of the rarest word in common",
    r"similarity_(.+)": "the similarity of “{}”",
    r"rarity_(.+)": "the rarity of a shared “{}”",
    r"containment_(.+)": "the share of the shorter “{}” found in the other",
    r"full_label": "the similarity of the labels with their qualifiers",
    r"(?:spelling|coverage)_label": "the likeness of the labels' spelling",
    r"score": "the similarity that lfkit works out with no rules",
    r"source_words_found": "the share of the source's words that the target has",
    r"shared_name_words": "the weight of the rare words that the names share",
    r"variety": "the variety of their values",
    r"implicit_(.+)": "the similarity of the “{}” that the tables imply",
}
# What it means to reach a bound and to miss it, for features whose scale would tell a reader nothing.
_SIDES = {
    r"shared_code": ("they share a rare code or number", "they share no rare code or number"),
    r"no_rival_codes": ("their codes or numbers do not conflict", "each has a code or number that the other lacks"),
    r"no_rival_words_(.+)": (
        "no rare word of “{}” is swapped for another",
        "each “{}” has a rare word that the other lacks",
    ),
    r"identical": ("the records are identical", "the records are not identical"),
    r"no_lone_code": ("neither has a rare code that the other lacks", "one has a code or number that the other lacks"),
    r"numerals_label": ("the labels' numbers do not conflict", "the labels' numbers differ"),
    r"labels_listed_apart": ("one table lists both labels", "no table lists both labels"),
    r"labels_known_apart": ("the knowledge base has both labels", "the knowledge base does not have both labels"),
    r"sole_variant": ("one label is a rare variant of the other", "the labels have many other variants"),
    r"same_table": ("they are rows of one table", "they come from two tables"),
    r"rank_on_(left|right)": ("the pair is among the {} record's best", "the {} record has a better candidate"),
    r"margin_on_(left|right)": ("the {} record has no much better candidate", "the {} record has a rival candidate"),
}


def in_words(sentence: str) -> str:
    """Spell out the comparisons in a rule's name or sentence, and leave the rest.

    Examples
    --------
    >>> in_words("Match: similarity_title >= 0.8 and price < 10.")
    'Match: the similarity of “title” is at least 80% and price is under 10.'
    """
    return _COMPARISON.sub(_spelled, sentence)


def _spelled(comparison: re.Match[str]) -> str:
    feature, side, bound, end = comparison.groups()
    for pattern, phrases in _SIDES.items():
        if found := re.fullmatch(pattern, feature):
            return f"{phrases[side == '<'].format(*found.groups())} (score {_WORDS[side]} {bound}){end}"
    for pattern, words in _MEASURES.items():
        if found := re.fullmatch(pattern, feature):
            feature, bound = words.format(*found.groups()), f"{100 * float(bound):.3g}%"
            break
    return f"{feature} is {_WORDS[side]} {bound}{end}"
