"""Bold rules for monarchs, who share names and differ in their regnal numbers."""

import lfkit
from lfkit import MATCH, NON_MATCH, Condition, Items


@lfkit.rule(MATCH)
def same_name_and_number(pair: Items) -> Condition:
    """one label holds the other, with the same regnal number"""
    return (pair.score("containment_label") > 0.9) & (pair.score("numerals_label") > 0.75)


@lfkit.rule(MATCH)
def same_spouse(pair: Items) -> Condition:
    """the labels are alike and a spouse is equal"""
    return (pair.similarity(pair.find("label")) > 0.6) & pair.equal(pair.find("spouse"))


@lfkit.rule(NON_MATCH)
def other_number(pair: Items) -> Condition:
    """the regnal numbers differ"""
    return pair.score("numerals_label") < 0.25


@lfkit.rule(NON_MATCH)
def other_reign(pair: Items) -> Condition:
    """the reigns start in different years"""
    return pair.unequal(pair.find("activeYearsStartYear", "reign start"))
