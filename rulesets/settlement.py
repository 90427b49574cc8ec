"""Oulabi and Bizer's four bold rules for settlements."""

import lfkit
from lfkit import MATCH, NON_MATCH, Condition, Items


@lfkit.rule(MATCH)
def same_country_and_postal_code(pair: Items) -> Condition:
    """the countries and the postal codes are equal"""
    return pair.equal(pair.find("country")) & pair.equal(pair.find("postalCode"))


@lfkit.rule(MATCH)
def same_label_and_region(pair: Items) -> Condition:
    """the labels are equal, and so is what they are part of"""
    return pair.equal(pair.find("label")) & pair.equal(pair.find("isPartOf"))


@lfkit.rule(MATCH)
def same_label_and_postal_code(pair: Items) -> Condition:
    """the labels and the postal codes are equal"""
    return pair.equal(pair.find("label")) & pair.equal(pair.find("postalCode"))


@lfkit.rule(NON_MATCH)
def other_country(pair: Items) -> Condition:
    """the countries differ"""
    return pair.unequal(pair.find("country"))
