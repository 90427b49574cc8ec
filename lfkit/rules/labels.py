"""The votes of a matching rule, numbered as in Snorkel."""

ABSTAIN = -1
NON_MATCH = 0
MATCH = 1

MATCHING_CLASSES = ("non-match", "match")
