"""Bold rules for baseball players, who change teams but have one career."""

import lfkit
from lfkit import MATCH, NON_MATCH, Condition, Items


@lfkit.rule(MATCH)
def same_label_and_team(pair: Items) -> Condition:
    """the labels and a team are equal"""
    return pair.equal(pair.find("label")) & pair.equal(pair.find("team"))


@lfkit.rule(MATCH)
def same_career(pair: Items) -> Condition:
    """the labels are alike, and the careers start and end together"""
    return (
        (pair.similarity(pair.find("label")) > 0.6)
        & pair.equal(pair.find("activeYearsStartDate", "debut"))
        & pair.equal(pair.find("activeYearsEndDate", "final game"))
    )


@lfkit.rule(NON_MATCH)
def other_debut(pair: Items) -> Condition:
    """the careers start years apart"""
    return pair.similarity(pair.find("activeYearsStartDate", "debut")) < 0.3


@lfkit.rule(NON_MATCH)
def other_birth_date(pair: Items) -> Condition:
    """the birth dates differ"""
    return pair.unequal(pair.find("birthDate"))
