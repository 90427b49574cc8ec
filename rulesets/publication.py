"""Bold rules for publications, which a title, its authors and a year identify."""

import lfkit
from lfkit import MATCH, NON_MATCH, Condition, Items


def _title(pair: Items) -> str | None:
    return pair.find("title", "name", kind="text")


def _authors(pair: Items) -> str | None:
    return pair.find("authors", "author", "creator", kind="list")


def _year(pair: Items) -> str | None:
    return pair.find("year", "date", "published")


@lfkit.rule(MATCH)
def same_doi(pair: Items) -> Condition:
    """the DOIs or ISBNs are equal"""
    return pair.equal(pair.find("doi", "isbn"))


@lfkit.rule(MATCH)
def same_title_authors_and_year(pair: Items) -> Condition:
    """the titles and years are equal and the authors overlap"""
    return pair.equal(_title(pair)) & (pair.similarity(_authors(pair)) > 0.3) & pair.equal(_year(pair))


@lfkit.rule(NON_MATCH)
def other_year(pair: Items) -> Condition:
    """the years differ, and the titles are not the same"""
    return pair.unequal(_year(pair)) & (pair.similarity(_title(pair)) < 0.9)
