"""Bold rules for companies, shops and restaurants, whose branches share a name and whose neighbours an address."""

import lfkit
from lfkit import MATCH, NON_MATCH, Condition, Items


def _name(pair: Items) -> str | None:
    named = pair.find("name", "company", "organization", "organisation", "business", "title", kind="organization")
    return named or pair.find(kind="text") or pair.find(kind="name")


def _address(pair: Items) -> str | None:
    return pair.find("address", "addr", "street", kind="place") or pair.find(kind="address")


def _phone(pair: Items) -> str | None:
    return pair.find("phone", "telephone", "tel", kind="phone")


def _lone_name(pair: Items) -> str | None:
    """The name, in a list that has no address or phone to tell branches apart."""
    return None if _address(pair) or _phone(pair) else _name(pair)


@lfkit.rule(MATCH)
def same_registration(pair: Items) -> Condition:
    """the tax or registration numbers are equal"""
    return pair.equal(pair.find("vat", "ein", "tax id", "lei", "duns", "registration number", "company number"))


@lfkit.rule(MATCH)
def same_name_and_contact(pair: Items) -> Condition:
    """the names are alike, and the phone or the address is equal"""
    return (pair.similarity(_name(pair)) >= 0.7) & (pair.equal(_phone(pair)) | pair.equal(_address(pair)))


@lfkit.rule(MATCH)
def same_name(pair: Items) -> Condition:
    """there is no address or phone, and the names are one but for a legal form, an acronym or a slip"""
    return pair.similarity(_lone_name(pair)) >= 0.9


@lfkit.rule(NON_MATCH)
def other_branch(pair: Items) -> Condition:
    """both the addresses and the phones differ"""
    return pair.unequal(_address(pair)) & pair.unequal(_phone(pair))


@lfkit.rule(NON_MATCH)
def neighbours(pair: Items) -> Condition:
    """the names have little in common, and the phones differ"""
    return (pair.similarity(_name(pair)) < 0.3) & pair.unequal(_phone(pair))
