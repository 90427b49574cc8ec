"""Oulabi and Bizer's four bold rules for gridiron football players."""

import lfkit
from lfkit import MATCH, NON_MATCH, Condition, Items


@lfkit.rule(MATCH)
def same_draft(pair: Items) -> Condition:
    """the draft years and the draft picks are equal"""
    return pair.equal(pair.find("draftYear")) & pair.equal(pair.find("draftPick"))


@lfkit.rule(MATCH)
def same_label_and_birth_date(pair: Items) -> Condition:
    """the labels and the birth dates are equal"""
    return pair.equal(pair.find("label")) & pair.equal(pair.find("birthDate"))


@lfkit.rule(NON_MATCH)
def other_draft_year(pair: Items) -> Condition:
    """the draft years differ"""
    return pair.unequal(pair.find("draftYear"))


@lfkit.rule(NON_MATCH)
def other_draft_pick(pair: Items) -> Condition:
    """the draft picks differ"""
    return pair.unequal(pair.find("draftPick"))
