"""A branch's untidy export of orders, and the head office's ledger, which names its columns otherwise."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl

from lfkit.datasets import words
from lfkit.datasets.draws import Draws, check_size, compounds

_ERROR_RATE = 0.02  # of each kind, in the columns that have errors
_IN_LEDGER = {
    "ord_no": "OrderNumber",
    "ord_dt": "OrderDate",
    "cust": "CustomerName",
    "tel": "Phone",
    "town": "City",
    "zip": "PostalCode",
    "col7": "County",
    "item": "Product",
    "qty": "Quantity",
    "wt": "Weight",
    "amt": "Total",
}


class Orders(NamedTuple):
    dirty: pd.DataFrame
    clean: pd.DataFrame
    ledger: pd.DataFrame
    columns: pd.DataFrame


def orders(n: int = 1000, *, random_state: int | None = 0) -> Orders:
    """Generate an export of invented orders to repair, and a ledger to match its columns with.

    The export has typos, blanks and other rows' values in the columns about customers and products, and half of its
    weights have a unit that does not belong. The ledger is clean, and holds other orders from the same customers.
    Each has columns that the other lacks.

    Parameters
    ----------
    n : int
        The number of rows in each table.
    random_state : int

    Returns
    -------
    dirty, clean : pandas.DataFrame
        The export as text, with and without its errors.
    ledger : pandas.DataFrame
        Other orders, under other column names and with dates in another form.
    columns : pandas.DataFrame
        source_column, target_column: the export's columns that the ledger has too.

    Examples
    --------
    >>> dirty, clean, ledger, columns = orders(100)
    >>> dirty.shape == clean.shape, dirty.equals(clean), len(columns)
    (True, False, 11)
    """
    check_size(n)
    rng = np.random.default_rng(random_state)
    customers = _customers(Draws(rng, 5 + n // 4))
    both = _orders(Draws(rng, 2 * n), customers)
    draw, day = Draws(rng, n), pl.col("ord_dt")
    export = both.tail(n).with_columns(
        ord_dt=day.dt.strftime("%d %b %Y"),
        due=(day + pl.duration(days=30)).dt.strftime("%d %b %Y"),
        clerk=draw.pick(words.FIRST_NAMES[:6]),
    )
    clean = export.cast(pl.String)
    ledger = both.head(n).with_columns(
        Discount=draw.pick([0, 0, 5, 10]),
        PaidDate=day + pl.duration(days=pl.lit(draw.integer(0, 60))),
        Warehouse=draw.pick(customers["town"].head(3).to_list()),
    )
    ledger = ledger.cast({pl.Date: pl.String}).rename(_IN_LEDGER)
    columns = pd.DataFrame(_IN_LEDGER.items(), columns=["source_column", "target_column"])
    return Orders(
        _spoiled(clean, draw).to_pandas(), clean.to_pandas(), ledger[sorted(ledger.columns)].to_pandas(), columns
    )


def _customers(draw: Draws) -> pl.DataFrame:
    towns = compounds(draw.rng, words.PLACE_STARTS, words.TOWN_ENDS)[: 3 + int(draw.size**0.6)]
    town = draw.popular(range(len(towns)))
    surname = draw.pick(compounds(draw.rng, words.SURNAME_STARTS, words.SURNAME_ENDS))
    return pl.select(
        cust=draw.pick(words.FIRST_NAMES) + " " + surname,
        tel="0" + (200 + town).cast(pl.String) + " " + draw.digits(3) + " " + draw.digits(4),
        town=pl.Series(towns).gather(town),
        zip=(10_000 + 37 * town).cast(pl.String),
        col7=pl.Series(words.PLACE_STARTS).gather(town % 8) + "shire",
    ).unique("cust", keep="first", maintain_order=True)


def _orders(draw: Draws, customers: pl.DataFrame) -> pl.DataFrame:
    good, quantity = draw.popular(range(len(words.GOODS))), draw.popular(range(1, 10))
    names, _, prices, *_ = zip(*words.GOODS, strict=True)
    price = pl.Series(prices).gather(good)
    return pl.select(
        (50_000 + pl.int_range(draw.size)).alias("ord_no"),
        draw.integer(19_000, 20_000).sort().cast(pl.Date).alias("ord_dt"),
        *customers[draw.popular(range(customers.height))],
        item=pl.Series(names).gather(good),
        qty=quantity,
        wt=(draw.factor(0.2) * quantity * price.sqrt() / 5).round(1),
        amt=(draw.factor(0.1) * quantity * price).round(2),
    )


def _spoiled(clean: pl.DataFrame, draw: Draws) -> pl.DataFrame:
    def spoil(column: str) -> pl.Expr:
        misplaced = draw.sometimes(_ERROR_RATE, pl.col(column).reverse(), draw.typo(_ERROR_RATE, column))
        return draw.sometimes(_ERROR_RATE, pl.lit(""), misplaced).alias(column)

    weight = draw.sometimes(0.5, pl.col("wt") + " kg", pl.col("wt"))
    return clean.with_columns(
        *map(spoil, ["tel", "town", "zip", "col7"]), item=draw.typo(_ERROR_RATE, "item"), wt=weight
    )
