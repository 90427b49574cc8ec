"""The cheap feature rules that every run proposes, and the levels into which features are cut."""

from snorkel.labeling import LabelingFunction

from lfkit.matching.profiling.records import Records
from lfkit.rules.labels import MATCH, NON_MATCH
from lfkit.rules.threshold import Threshold, ThresholdRule
from lfkit.tables.kinds import Kind

_LEVELS = {
    Kind.TEXT: (0.15, 0.3, 0.5, 0.7, 0.9),
    Kind.LIST: (0.1, 0.2, 0.4, 0.6, 0.8),
    Kind.NAME: (0.4, 0.6, 0.8, 0.95),
    Kind.CODE: (0.5, 0.7, 0.8, 0.99),
    Kind.NUMBER: (0.2, 0.4, 0.7, 0.99),
    Kind.DATE: (0.3, 0.7, 0.99),
    Kind.PLACE: (0.2, 0.4, 0.6, 0.76),
}
_PROSE_LEVELS = {
    "text_cosine": (0.2, 0.3, 0.4, 0.5, 0.65, 0.8),
    "shared_code": (0.3, 0.6),
    "no_rival_codes": (0.4, 0.7),
}
_TELLING = 0.05  # agreeing speaks for a match only if it is rarer than this by chance


def proposed_rules(records: Records) -> list[LabelingFunction]:
    """Return a rule of each polarity for each column, and for the whole record."""
    whole = "text_cosine" if records.has_prose else "words_cosine"
    matches, non_matches = {whole: 0.6}, {whole: 0.3}
    if records.has_prose:
        matches["shared_code"], non_matches["no_rival_codes"] = 0.6, 0.4
    for name, field in records.fields.items():
        non_matches[f"similarity_{name}"] = field.kind.unequal_below
        if field.census.chance < _TELLING:
            matches[f"similarity_{name}"] = field.kind.equal_from
    return [
        *(ThresholdRule([Threshold(feature, ">=", bound)], MATCH) for feature, bound in matches.items()),
        *(ThresholdRule([Threshold(feature, "<", bound)], NON_MATCH) for feature, bound in non_matches.items()),
    ]


def levels_of(records: Records) -> dict[str, tuple[float, ...]]:
    levels: dict[str, tuple[float, ...]] = {
        f"similarity_{name}": _LEVELS[one.kind] for name, one in records.fields.items()
    }
    return levels | (_PROSE_LEVELS if records.has_prose else {})
