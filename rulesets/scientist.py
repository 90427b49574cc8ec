"""Bold rules for scientists, who are told apart by the dates of their lives."""

import lfkit
from lfkit import MATCH, NON_MATCH, Condition, Items


@lfkit.rule(MATCH)
def same_birth_date(pair: Items) -> Condition:
    """the labels are alike and the birth dates are equal"""
    return (pair.similarity(pair.find("label")) > 0.6) & pair.equal(pair.find("birthDate"))


@lfkit.rule(MATCH)
def same_label_and_school(pair: Items) -> Condition:
    """the labels and an alma mater are equal"""
    return pair.equal(pair.find("label")) & pair.equal(pair.find("almaMater"))


@lfkit.rule(NON_MATCH)
def other_birth_date(pair: Items) -> Condition:
    """the birth years differ"""
    return pair.unequal(pair.find("birthDate"))


@lfkit.rule(NON_MATCH)
def other_death_date(pair: Items) -> Condition:
    """the years of death differ"""
    return pair.unequal(pair.find("deathDate"))
