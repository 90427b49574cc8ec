"""A register of people, some of whom were entered more than once."""

import numpy as np
import polars as pl

from lfkit.datasets import words
from lfkit.datasets.draws import Draws, check_size, compounds, shuffled
from lfkit.datasets.shapes import OneTable

_DIGITS = "0123456789"
_ADDRESS = ("street", "city", "postcode", "phone")


def people(n: int = 1000, *, random_state: int | None = 0) -> OneTable:
    """Generate records of invented people, with duplicates.

    The members of a household share an address, a phone and mostly a surname, and a few are twins. One person's
    records differ by typos, nicknames, initials, swapped fields, blanks, a new surname or a move.

    Parameters
    ----------
    n : int
        The number of records.
    random_state : int

    Returns
    -------
    records : pandas.DataFrame
        id, first_name, last_name, date_of_birth, street, city, postcode, phone, email.
    clusters : pandas.DataFrame
        id, cluster.

    Examples
    --------
    >>> records, clusters = people(100)
    >>> len(records), clusters["cluster"].nunique() < 100
    (100, True)
    """
    check_size(n)
    rng = np.random.default_rng(random_state)
    draw = Draws(rng, n)
    surnames = compounds(rng, words.SURNAME_STARTS, words.SURNAME_ENDS)
    towns = compounds(rng, words.PLACE_STARTS, words.TOWN_ENDS)[: 3 + int(n**0.5)]
    persons = _persons(draw, _homes(draw, towns).with_columns(last_name=draw.popular(surnames)), surnames)

    person = np.repeat(np.arange(n), rng.geometric(0.6, n))[:n]
    entries = persons[person].with_columns(person=person)
    moved, new_home = ~entries["person"].is_first_distinct() & draw.chance(0.18), _homes(draw, towns)
    entries = entries.with_columns(
        *(pl.when(moved).then(new_home[column]).otherwise(column).alias(column) for column in _ADDRESS),
        last_name=pl.when(moved & draw.chance(0.15)).then(draw.popular(surnames)).otherwise("last_name"),
    )
    records = shuffled(rng, _as_typed(entries, draw), "P")
    clusters = records.select("id", cluster=pl.col("id").first().over("person"))
    return OneTable(records.drop("person").to_pandas(), clusters.to_pandas())


def _homes(draw: Draws, towns: list[str]) -> pl.DataFrame:
    town = draw.popular(range(len(towns)))
    road = draw.popular(compounds(draw.rng, words.PLACE_STARTS, words.STREET_ENDS))
    return pl.select(
        street=draw.popular(range(1, 400)).cast(pl.String) + " " + road + " " + draw.pick(list(words.STREET_TYPES)),
        city=pl.Series(towns).gather(town),
        postcode=(town * 37 % 1000).cast(pl.String).str.zfill(3) + draw.digits(2),
        phone="0" + (200 + town).cast(pl.String) + " " + draw.digits(3) + " " + draw.digits(4),
    )


def _persons(draw: Draws, homes: pl.DataFrame, surnames: list[str]) -> pl.DataFrame:
    home = draw.chance(0.55).cum_sum().clip(upper_bound=max(draw.size - 1, 0))
    born = pl.lit(draw.integer(-11_000, 14_000))  # days from 1970
    twin = ~home.is_first_distinct() & draw.chance(0.05)
    persons = homes[home].with_columns(
        first_name=draw.popular(words.FIRST_NAMES),
        last_name=draw.sometimes(0.2, draw.popular(surnames), pl.col("last_name")),
        born=pl.when(twin).then(born.shift()).otherwise(born).cast(pl.Date),
    )
    first = draw.sometimes(0.5, pl.col("first_name").str.head(1), pl.col("first_name") + ".")
    email = first + pl.col("last_name") + draw.digits(2) + "@example." + draw.pick(["com", "org", "net"])
    return persons.with_columns(email=email.str.normalize("NFD").str.replace_all(r"\p{Mn}", "").str.to_lowercase())


def _as_typed(entries: pl.DataFrame, draw: Draws) -> pl.DataFrame:
    first, last, street, born = (pl.col(name) for name in ("first_name", "last_name", "street", "born"))
    born = draw.sometimes(0.06, born + pl.duration(days=pl.lit(draw.pick([-365, -10, -1, 1, 30, 365]))), born)
    day_for_month = draw.chance(0.1) & (born.dt.day() <= 12)
    swapped = draw.chance(0.03)
    entries = entries.with_columns(
        first_name=draw.sometimes(0.06, first.str.head(1), draw.sometimes(0.3, first.replace(words.NICKNAMES), first)),
        street=draw.sometimes(0.4, street.str.replace_many(words.STREET_TYPES), street),
    ).with_columns(
        first_name=draw.typo(0.12, "first_name"),
        last_name=draw.typo(0.15, "last_name"),
        phone=draw.typo(0.05, "phone", _DIGITS),
    )
    return entries.select(
        "person",
        first_name=draw.blank(0.04, pl.when(swapped).then(last).otherwise(first)),
        last_name=draw.blank(0.02, pl.when(swapped).then(first).otherwise(last)),
        date_of_birth=draw.blank(
            0.18, pl.when(day_for_month).then(born.dt.strftime("%Y-%d-%m")).otherwise(born.cast(pl.String))
        ),
        street=draw.blank(0.1, draw.typo(0.12, "street")),
        city=draw.blank(0.08, draw.typo(0.06, "city")),
        postcode=draw.blank(0.15, draw.typo(0.05, "postcode", _DIGITS)),
        phone=draw.blank(0.35, draw.sometimes(0.3, pl.col("phone").str.replace_all(" ", ""), pl.col("phone"))),
        email=draw.blank(0.5, draw.typo(0.05, "email")),
    )
