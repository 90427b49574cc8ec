"""Bold rules for products, which their barcodes and model numbers identify."""

import lfkit
from lfkit import MATCH, NON_MATCH, Condition, Items


def _title(pair: Items) -> str | None:
    return pair.find("title", "product name", "name", "description", kind="text")


def _model(pair: Items) -> str | None:
    return pair.find("modelno", "model number", "model", "mpn", "part number")


@lfkit.rule(MATCH)
def same_barcode(pair: Items) -> Condition:
    """the barcodes are equal"""
    return pair.equal(pair.find("gtin", "ean", "upc", "isbn", "barcode"))


@lfkit.rule(MATCH)
def same_model(pair: Items) -> Condition:
    """the model numbers are equal and the titles have something in common"""
    return pair.equal(_model(pair)) & (pair.similarity(_title(pair)) > 0.15)


@lfkit.rule(NON_MATCH)
def other_model(pair: Items) -> Condition:
    """the model numbers clearly differ, and the titles are not much alike"""
    return pair.unequal(_model(pair)) & (pair.similarity(_title(pair)) < 0.4)


@lfkit.rule(NON_MATCH)
def other_brand(pair: Items) -> Condition:
    """the brands differ and the titles have little in common"""
    return pair.unequal(pair.find("brand", "manufacturer", "make")) & pair.unequal(_title(pair))
