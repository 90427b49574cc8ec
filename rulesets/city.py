"""Bold rules for cities, whose names recur and whose populations are counted in many ways."""

import lfkit
from lfkit import MATCH, NON_MATCH, Condition, Items


@lfkit.rule(MATCH)
def same_label_and_country(pair: Items) -> Condition:
    """the labels and the countries are equal"""
    return pair.equal(pair.find("label")) & pair.equal(pair.find("country"))


@lfkit.rule(MATCH)
def same_mayor(pair: Items) -> Condition:
    """the labels are alike and the mayors are equal"""
    return (pair.similarity(pair.find("label")) > 0.6) & pair.equal(pair.find("mayor"))


@lfkit.rule(NON_MATCH)
def other_country(pair: Items) -> Condition:
    """the countries differ"""
    return pair.unequal(pair.find("country"))


@lfkit.rule(NON_MATCH)
def other_size(pair: Items) -> Condition:
    """one has over ten times the other's population"""
    return pair.similarity(pair.find("populationTotal", "population")) < 0.1
