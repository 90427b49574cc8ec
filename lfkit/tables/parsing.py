"""Numbers, dates and coordinates from text, with each column's convention found from its values.

Nothing here raises on a value: what can't be read is null.
"""

import polars as pl

from lfkit.tables.dates import date_parts, day_comes_first, in_order, seconds, spell_serials
from lfkit.tables.forms import first_form, matching, plain, prevails, read_forms, where
from lfkit.tables.frames import as_text

_CURRENCY = (
    r"(?:[a-z]{0,2}\p{Sc}|usd|eur|gbp|jpy|cny|rmb|chf|cad|aud|nzd|inr|brl|mxn|sek|nok|dkk|pln|czk|kr\.?|zł|円|元)"
)
_PLAIN_NUMBER = r"-?[0-9]+(?:\.(?:[0-9]{1,2}|[0-9]{4,}))?"  # with three decimals, the point may group thousands
_POINT_NUMBER = r"[+-]?(?:(?:[1-9]\d{0,2}(?:[, ']\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d+)(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?"
_COMMA_NUMBER = r"[+-]?(?:(?:[1-9]\d{0,2}(?:[. ']\d{3})+|\d+)(?:,\d*)?|,\d+)(?:e[+-]?\d+)?"

_FEW_TYPOS = 10

_DEGREES = r"[+-]?\d{1,3}(?:\.\d+)?(?:e-\d+)?"
_DECIMAL_DEGREES = r"[+-]?\d{1,3}\.\d+(?:e-\d+)?"
_PLACE_FORMS = (
    rf"(?:srid=4326;)?point ?z? ?\( ?(?<longitude>{_DEGREES}) (?<latitude>{_DEGREES})(?: [\d.-]+)? ?\)",
    rf"[(\[]? ?(?<latitude>{_DECIMAL_DEGREES})°? ?(?<north>[ns])?[,;| ] ?"
    rf"(?<longitude>{_DECIMAL_DEGREES})°? ?(?<east>[ew])? ?[)\]]?",
)


def parse_numbers(values: pl.Series, *, decimal_comma: bool | None = None) -> pl.Series:
    """Read numbers, with currency signs, thousands separators and decimal commas.

    Parameters
    ----------
    values : polars.Series
    decimal_comma : bool, optional
        Whether 1,234 is a little over one. By default as `decimal_comma` finds, and not so where it can't tell.

    Examples
    --------
    >>> parse_numbers(pl.Series(["1.234", "€ 7,50", "none"])).to_list()
    [1234.0, 7.5, None]
    """
    if values.dtype.is_numeric():
        numbers = values.cast(pl.Float64)
    else:
        comma, point = _both_readings(values)
        if decimal_comma is None:
            decimal_comma = prevails(comma.count(), point.count())
        numbers = comma.fill_null(point) if decimal_comma else point.fill_null(comma)
    return where(numbers, numbers.is_finite())


def parse_integers(values: pl.Series) -> pl.Series:
    """Read whole numbers, also as a spreadsheet or pandas saves them.

    Examples
    --------
    >>> parse_integers(pl.Series(["4.0", "1,200", "4.5"])).to_list()
    [4, 1200, None]
    """
    numbers = parse_numbers(values)
    return where(numbers, numbers == numbers.round()).cast(pl.Int64, strict=False).alias(values.name)


def decimal_comma(values: pl.Series) -> bool | None:
    """Whether the column's numbers have a decimal comma, or None if no value tells.

    Examples
    --------
    >>> decimal_comma(pl.Series(["1,234", "7,5"])), decimal_comma(pl.Series(["1,234"]))
    (True, None)
    """
    comma, point = _both_readings(values)
    return prevails(comma.count(), point.count())


def parse_dates(
    values: pl.Series, *, day_first: bool | None = None, with_time: bool = False, serials: bool = True
) -> pl.DataFrame:
    """Read dates into the integer columns year, month and day.

    An impossible date is kept as typed, since a typo is evidence too, unless a long column has more of those than
    of possible ones. A bare year is a number, not a date.

    Parameters
    ----------
    values : polars.Series
    day_first : bool, optional
        Whether 01/02/2024 is in February. By default as `day_first` finds, and day first where it can't tell.
    with_time : bool
        Add the column second: the second of the day as written, whatever the zone. It is null where there is no
        time, and at midnight, which is how many programs write a date alone.
    serials : bool
        Read five digits, such as 36463, as Excel's count of days. Turn it off to find out whether values are dates.

    Examples
    --------
    >>> parse_dates(pl.Series(["1848-03-70", "Oct 1999", "10/30/99", "soon"])).rows()
    [(1848, 3, 70), (1999, 10, None), (1999, 10, 30), (None, None, None)]
    >>> parse_dates(pl.Series(["1999-10-30 1:00 PM", "1999-10-30T00:00:00"]), with_time=True).rows()
    [(1999, 10, 30, 46800), (1999, 10, 30, None)]
    """
    text = spell_serials(as_text(values)) if serials else as_text(values)
    dates = date_parts(text)
    if dates["first"].count():
        dates = in_order(dates, day_comes_first(dates) is not False if day_first is None else day_first)
    dates = dates["year", "month", "day"]
    if with_time:
        dates.insert_column(dates.width, where(seconds(text), dates["year"].is_not_null()).alias("second"))
    if len(dates) > _FEW_TYPOS:
        possible = dates["month"].is_between(1, 12) & dates["day"].fill_null(1).is_between(1, 31)
        if (~possible).sum() > max(possible.sum(), _FEW_TYPOS):  # these are codes, such as 20004711 or 12-34-56
            return dates.select(pl.when(possible).then(pl.all()))
    return dates


def day_first(values: pl.Series) -> bool | None:
    """Whether the column's numeric dates put the day before the month, or None if no value tells.

    Examples
    --------
    >>> day_first(pl.Series(["01/02/2024", "01/30/2024"])), day_first(pl.Series(["01/02/2024"]))
    (False, None)
    """
    return day_comes_first(date_parts(as_text(values)))


def parse_places(values: pl.Series) -> pl.DataFrame:
    """Read "latitude, longitude" in decimal degrees, or a WKT point, into the columns latitude and longitude.

    Examples
    --------
    >>> parse_places(pl.Series(["48.86, 2.35", "POINT (2.35 48.86)", "1,234"])).rows()
    [(48.86, 2.35), (48.86, 2.35), (None, None)]
    """
    parts = first_form(plain(values).str.replace_all("\u2212", "-"), _PLACE_FORMS)
    latitude, longitude = (pl.col(name).cast(pl.Float64, strict=False) for name in ("latitude", "longitude"))
    on_earth = (latitude.abs() <= 90) & (longitude.abs() <= 180)
    return parts.select(
        pl.when(on_earth).then(latitude * pl.when(pl.col("north") == "s").then(-1).otherwise(1)),
        pl.when(on_earth).then(longitude * pl.when(pl.col("east") == "w").then(-1).otherwise(1)),
    )


def _both_readings(values: pl.Series) -> list[pl.Series]:
    """The numbers as read with a decimal comma, and with a decimal point."""
    return read_forms(as_text(values), _PLAIN_NUMBER, _plain_numbers, _written_numbers).get_columns()


def _plain_numbers(text: pl.Series) -> pl.DataFrame:
    numbers = text.cast(pl.Float64)
    return pl.DataFrame({"comma": where(numbers, ~text.str.contains(".", literal=True)), "point": numbers})


def _written_numbers(text: pl.Series) -> pl.DataFrame:
    text = (
        text.str.replace_many({"\u2212": "-", "\u2013": "-", "’": "'"})
        .str.replace(r"^\((.*)\)$|^([^-]*\d)-$", "-$1$2")  # accountants' negatives
        .str.replace(rf"^([+-]?) ?{_CURRENCY} ?", "$1")
        .str.replace(rf"(?:[.,]-)? ?(?:{_CURRENCY}|%)?$", "")
    )
    comma = matching(text, _COMMA_NUMBER).str.replace_all("[. ']", "").str.replace(",", ".", literal=True)
    point = matching(text, _POINT_NUMBER).str.replace_all("[, ']", "")
    return pl.DataFrame({"comma": comma, "point": point}).cast(pl.Float64, strict=False)
