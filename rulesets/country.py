"""Bold rules for countries, which go by many names and have one capital and one code."""

import lfkit
from lfkit import MATCH, NON_MATCH, Condition, Items


@lfkit.rule(MATCH)
def same_code(pair: Items) -> Condition:
    """the ISO codes are equal"""
    return pair.equal(pair.find("iso31661Code", "isoCode"))


@lfkit.rule(MATCH)
def same_capital(pair: Items) -> Condition:
    """one label holds the other and the capitals are equal"""
    return (pair.score("containment_label") > 0.9) & pair.equal(pair.find("capital"))


@lfkit.rule(NON_MATCH)
def other_capital(pair: Items) -> Condition:
    """the labels and the capitals differ"""
    return (pair.similarity(pair.find("label")) < 0.95) & pair.unequal(pair.find("capital"))


@lfkit.rule(NON_MATCH)
def other_size(pair: Items) -> Condition:
    """one has over three times the other's population"""
    return pair.similarity(pair.find("populationTotal", "population")) < 0.33
