"""Bold rules for mountains, whose names recur and whose heights hardly vary between surveys."""

import lfkit
from lfkit import MATCH, NON_MATCH, Condition, Items


@lfkit.rule(MATCH)
def same_height(pair: Items) -> Condition:
    """the labels are alike and the elevations are equal"""
    return (pair.similarity(pair.find("label")) > 0.6) & pair.equal(pair.find("elevation", "height"))


@lfkit.rule(MATCH)
def same_label_and_range(pair: Items) -> Condition:
    """the labels and the ranges are equal"""
    return pair.equal(pair.find("label")) & pair.equal(pair.find("mountainRange", "range"))


@lfkit.rule(NON_MATCH)
def other_height(pair: Items) -> Condition:
    """the elevations differ by over a twentieth"""
    return pair.similarity(pair.find("elevation", "height")) < 0.95


@lfkit.rule(NON_MATCH)
def other_first_ascent(pair: Items) -> Condition:
    """the years of the first ascent differ"""
    return pair.unequal(pair.find("firstAscentYear"))
