"""Bold rules for video games, which have sequels, ports and remakes."""

import lfkit
from lfkit import MATCH, NON_MATCH, Condition, Items


@lfkit.rule(MATCH)
def same_label_and_publisher(pair: Items) -> Condition:
    """the labels and a publisher are equal"""
    return pair.equal(pair.find("label")) & pair.equal(pair.find("publisher"))


@lfkit.rule(MATCH)
def same_release(pair: Items) -> Condition:
    """one label holds the other, and the release dates are equal"""
    return (pair.score("containment_label") > 0.9) & pair.equal(pair.find("releaseDate"))


@lfkit.rule(NON_MATCH)
def other_sequel(pair: Items) -> Condition:
    """the numbers in the labels differ"""
    return pair.score("numerals_label") < 0.25


@lfkit.rule(NON_MATCH)
def other_developer(pair: Items) -> Condition:
    """the developers differ"""
    return pair.unequal(pair.find("developer"))
