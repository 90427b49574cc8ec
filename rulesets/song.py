"""Oulabi and Bizer's four bold rules for songs."""

import lfkit
from lfkit import MATCH, NON_MATCH, Condition, Items


@lfkit.rule(MATCH)
def same_label_artist_and_date(pair: Items) -> Condition:
    """the labels, the artists and the release dates are equal"""
    return pair.equal(pair.find("label")) & pair.equal(pair.find("artist")) & pair.equal(pair.find("releaseDate"))


@lfkit.rule(MATCH)
def same_label_artist_and_album(pair: Items) -> Condition:
    """the labels, the artists and the albums are equal"""
    return pair.equal(pair.find("label")) & pair.equal(pair.find("artist")) & pair.equal(pair.find("album"))


@lfkit.rule(NON_MATCH)
def other_artist(pair: Items) -> Condition:
    """the artists differ"""
    return pair.unequal(pair.find("artist"))


@lfkit.rule(NON_MATCH)
def other_release_year(pair: Items) -> Condition:
    """the release years differ"""
    return pair.unequal(pair.find("releaseYear", "releaseDate"))
