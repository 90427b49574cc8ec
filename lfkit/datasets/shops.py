"""Shops' listings of partly the same products."""

from string import ascii_uppercase

import numpy as np
import polars as pl

from lfkit.datasets import words
from lfkit.datasets.draws import Draws, check_size, compounds, shuffled
from lfkit.datasets.shapes import OneTable, TwoTables

_SHARE_IN_BOTH = 0.7
_OFFERS_OF_A_LINE = 24
_DRIVES, _CAPACITIES = ("Portable Solid State Drive", "USB Flash Drive", "Memory Card"), (32, 64, 128, 256)


def products(n: int = 500, *, random_state: int | None = 0) -> TwoTables:
    """Generate two shops' listings of invented products.

    The shops spell differently and leave things out. Many products have near variants in another size or colour, and
    a refurbished one is a product of its own. Seven in ten listings have a partner, and none has two.

    Parameters
    ----------
    n : int
        The number of rows in each table.
    random_state : int

    Returns
    -------
    left, right : pandas.DataFrame
        id, title, brand, modelno, price.
    matches : pandas.DataFrame
        left_id, right_id.

    Examples
    --------
    >>> left, right, matches = products(100)
    >>> len(left), len(right), len(matches)
    (100, 100, 70)
    """
    check_size(n)
    rng = np.random.default_rng(random_state)
    goods = _goods(rng, 2 * n - round(_SHARE_IN_BOTH * n))
    left = shuffled(rng, _tidy_shop(goods.head(n), Draws(rng, n)), "L")
    right = shuffled(rng, _terse_shop(goods.tail(n), Draws(rng, n)), "R")
    matches = left.join(right, on="product", maintain_order="left").select(left_id="id", right_id="id_right")
    return TwoTables(left.drop("product").to_pandas(), right.drop("product").to_pandas(), matches.to_pandas())


def offers(n: int = 500, *, random_state: int | None = 0) -> OneTable:
    """Generate a marketplace's offers of invented drives and memory cards.

    A product has about six offers. Another colour is another product, and a seller's remark changes nothing.

    Parameters
    ----------
    n : int
        The number of rows.
    random_state : int

    Returns
    -------
    records : pandas.DataFrame
        id, title, brand.
    clusters : pandas.DataFrame
        id, cluster.

    Examples
    --------
    >>> records, clusters = offers(100)
    >>> list(records.columns), len(clusters)
    (['id', 'title', 'brand'], 100)
    """
    check_size(n)
    rng = np.random.default_rng(random_state)
    draw = Draws(rng, n_lines := 1 + n // _OFFERS_OF_A_LINE)
    lines = pl.select(
        brand=draw.popular(compounds(rng, words.BRAND_STARTS, words.BRAND_ENDS)[: 3 + n_lines // 3]),
        series=draw.pick(compounds(rng, words.SERIES_STARTS, words.SERIES_ENDS)),
        model=draw.pick(list(ascii_uppercase)) + draw.digits(3),
        kind=draw.pick(_DRIVES),
        capacity=draw.pick(_CAPACITIES).cast(pl.String),
    ).with_row_index("line")
    draw = Draws(rng, n)
    listed = lines[draw.integer(0, n_lines)].with_columns(colour=draw.pick(list(words.COLOURS)[:4]))
    title = _join(
        pl.col("brand"),
        draw.typo(0.05, "series"),
        draw.blank(0.1, pl.col("model")),
        pl.col("capacity") + draw.pick(["GB", " GB"]),
        pl.col("kind"),
        pl.col("colour"),
        draw.blank(0.5, pl.lit(draw.pick(words.SALES_TALK))),
    )
    cluster = pl.struct("line", "colour").rank("dense")
    rows = shuffled(rng, listed.select(title=title, brand=draw.blank(0.1, pl.col("brand")), cluster=cluster), "O")
    return OneTable(rows.drop("cluster").to_pandas(), rows.select("id", "cluster").to_pandas())


def _goods(rng: np.random.Generator, count: int) -> pl.DataFrame:
    """Distinct products in random order, in families that differ only in size, colour or being refurbished."""
    draw = Draws(rng, count)
    letters = list(ascii_uppercase)
    kinds = pl.DataFrame(words.GOODS, schema=["kind", "short_kind", "price", "unit", "sizes"], orient="row")
    families = kinds[draw.integer(0, kinds.height)].with_columns(
        brand=draw.popular(compounds(rng, words.BRAND_STARTS, words.BRAND_ENDS)[: 5 + int(count**0.4)]),
        series=draw.pick(compounds(rng, words.SERIES_STARTS, words.SERIES_ENDS)),
        stem=draw.pick(letters) + draw.pick(letters) + draw.pick(letters) + "-" + draw.digits(3),
        price=pl.col("price") * draw.factor(0.35),
        step=draw.integer(0, 4),
        colour=draw.pick(list(words.COLOURS)),
    )
    # More are drawn than needed, since some variants come out the same twice.
    draw = Draws(rng, 2 * count)
    variants = families[draw.integer(0, count) // 2].with_columns(
        step=draw.sometimes(0.6, draw.integer(0, 4), pl.col("step")),
        colour=draw.sometimes(0.5, draw.pick(list(words.COLOURS)), pl.col("colour")),
        refurbished=draw.chance(0.15),
    )
    size = pl.col("sizes").list.get(pl.col("step")).cast(pl.String)
    suffix = size.str.head(2) + pl.col("colour").replace("Black", "K").str.head(1)
    goods = (
        pl.concat([variants, families.with_columns(refurbished=False)])
        .with_columns(size=size, model=pl.col("stem") + suffix)
        .unique(["stem", "size", "colour", "refurbished"], keep="first", maintain_order=True)
        .head(count)
    )
    price = pl.col("price") * 1.2 ** pl.col("step") * pl.when("refurbished").then(0.75).otherwise(1)
    return goods[rng.permutation(count)].with_columns(price=price).with_row_index("product")


def _tidy_shop(goods: pl.DataFrame, draw: Draws) -> pl.DataFrame:
    title = _join(
        pl.col("brand"),
        pl.col("series"),
        draw.blank(0.05, pl.col("size") + " " + pl.col("unit")),
        pl.col("kind"),
        draw.blank(0.1, "- " + pl.col("colour")),
        draw.blank(0.7, pl.col("model")),
        pl.when("refurbished").then(pl.lit("(refurbished)")),
    )
    return goods.select(
        "product",
        title=title,
        brand=draw.blank(0.03, pl.col("brand")),
        modelno=draw.blank(0.06, pl.col("model")),
        price=draw.blank(0.05, ((pl.col("price") * draw.factor(0.06)).ceil() - 0.01).round(2)),
    )


def _terse_shop(goods: pl.DataFrame, draw: Draws) -> pl.DataFrame:
    model = draw.sometimes(0.06, pl.col("stem"), pl.col("model"))
    goods = goods.with_columns(
        model=draw.sometimes(0.7, model.str.replace("-", ""), model),
        series=draw.typo(0.1, "series"),
    )
    title = _join(
        draw.blank(0.15, pl.col("brand")),
        draw.blank(0.75, pl.col("model")),
        draw.sometimes(0.7, pl.col("short_kind"), pl.col("kind")),
        draw.blank(0.12, pl.col("series")),
        draw.blank(0.08, pl.col("size") + pl.col("unit").replace(words.SHORT_UNITS)),
        draw.blank(0.12, draw.sometimes(0.5, pl.col("colour").replace(words.COLOURS), pl.col("colour"))),
        pl.when("refurbished").then(draw.pick(["refurbished", "refurb"])),
        draw.blank(0.75, pl.lit(draw.pick(words.SALES_TALK))),
    )
    brand = draw.sometimes(0.2, pl.col("brand") + draw.pick([" Inc.", " Corp", " Electronics"]), pl.col("brand"))
    return goods.select(
        "product",
        title=title.str.to_lowercase(),
        brand=draw.blank(0.12, brand.str.to_uppercase()),
        modelno=draw.blank(0.2, draw.typo(0.05, "model", keys="0123456789")),
        price=draw.blank(0.15, (pl.col("price") * draw.factor(0.1)).round(2)),
    )


def _join(*parts: pl.Expr) -> pl.Expr:
    return pl.concat_str(parts, separator=" ", ignore_nulls=True)
