"""Bold rules for people, who share addresses, phones and surnames with their households."""

import lfkit
from lfkit import MATCH, NON_MATCH, Condition, Items


def _given_name(pair: Items) -> str | None:
    return pair.find("first name", "given name", "forename", "fname", "first")


def _family_name(pair: Items) -> str | None:
    return pair.find("surname", "last name", "family name", "lname", "last")


def _birth(pair: Items) -> str | None:
    return pair.find("date of birth", "dob", "birth date", "birthday", "born")


def _number(pair: Items) -> str | None:
    return pair.find("ssn", "soc sec", "social security", "national id", "nhs", "passport")


def _email(pair: Items) -> str | None:
    return pair.find("email", "e mail", kind="email")


def _unlike(pair: Items, column: str | None) -> Condition:
    return pair.unequal(column) | pair.similarity(column).missing()


def _same_name(pair: Items) -> Condition:
    if _given_name(pair) and _family_name(pair):
        return (pair.similarity(_given_name(pair)) >= 0.7) & (pair.similarity(_family_name(pair)) >= 0.7)
    return pair.similarity(pair.find("full name", "name", kind="person") or pair.find(kind="name")) >= 0.8


@lfkit.rule(MATCH)
def same_name_and_birth_date(pair: Items) -> Condition:
    """the names are alike and the birth dates equal"""
    return _same_name(pair) & pair.equal(_birth(pair))


@lfkit.rule(MATCH)
def same_birth_date_and_contact(pair: Items) -> Condition:
    """the birth date and the email or national number are equal"""
    return pair.equal(_birth(pair)) & (pair.equal(_email(pair)) | pair.equal(_number(pair)))


@lfkit.rule(NON_MATCH)
def relatives(pair: Items) -> Condition:
    """the given names differ, and so do the birth dates if the table has them"""
    born_apart = pair.unequal(_birth(pair)) if _birth(pair) else _unlike(pair, None)
    return (pair.similarity(_given_name(pair)) < 0.35) & born_apart & _unlike(pair, _number(pair))


@lfkit.rule(NON_MATCH)
def other_generation(pair: Items) -> Condition:
    """the birth dates have nothing in common, as for a child named after a parent"""
    return (pair.similarity(_birth(pair)) < 0.2) & _unlike(pair, _number(pair))
