"""Numbers, dates and coordinates from text, with each column's convention found from its values.

Nothing here raises on a value: what can't be read is null.
"""

import polars as pl

from lfkit.tables.frames import as_text

_CURRENCY = (
    r"(?:[a-z]{0,2}\p{Sc}|usd|eur|gbp|jpy|cny|rmb|chf|cad|aud|nzd|inr|brl|mxn|sek|nok|dkk|pln|czk|kr\.?|zł|円|元)"
)
_POINT_NUMBER = r"^[+-]?(?:(?:[1-9]\d{0,2}(?:[, ']\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d+)(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$"
_COMMA_NUMBER = r"^[+-]?(?:(?:[1-9]\d{0,2}(?:[. ']\d{3})+|\d+)(?:,\d*)?|,\d+)(?:e[+-]?\d+)?$"

# English, German, French, Spanish, Italian, Portuguese and Dutch, without accents.
_MONTH_NAMES = (
    "january januar janner janvier janv enero ene gennaio gen janeiro januari jan",
    "february februar fevrier fevr febrero febbraio fevereiro fev februari feb",
    "march marz maerz mrz mars marzo marco maart mrt mar",
    "april avril avr abril abr aprile apr",
    "may mai mayo maggio mag maio mei",
    "june juni juin junio giugno giu junho jun",
    "july juli juillet juil julio luglio lug julho jul",
    "august aout agosto ago augustus aug",
    "september septembre septiembre settembre setembro sept set sep",
    "october oktober octobre octubre ottobre outubro okt ott out oct",
    "november novembre noviembre novembro nov",
    "december dezember decembre diciembre dicembre dezembro dez dic dec",
)
_MONTHS = {name: str(number) for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_MONTH = f"(?<month>{'|'.join(_MONTHS)})"
_WEEKDAY = r"^(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b[., ]*"
_ZONE = r"(?:z|utc|[a-z]{1,3}t)? ?(?:[+-]\d\d:?\d*)?"
_TIME = r"(?:t|,? (?:at )?)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]\.?m\.?)? ?" + _ZONE + "$"
_YEAR, _DAY, _GAP = r"(?<year>[12]\d{3})", r"(?<day>\d\d?)(?:st|nd|rd|th|er)?", r"(?:[ ,./-]| de | of )"
_ANY_YEAR = r"'?(?<year>[12]\d{3}|\d\d)"
_DATE_FORMS = (
    r"\+?(?<year>[012]\d{3})[-/.年년] ?(?<month>\d\d?)[-/.月월] ?(?<day>\d\d?)[日일.]?",
    r"(?<year>1[5-9]\d\d|20\d\d)(?<month>\d\d)(?<day>\d\d)(?:t\d{4,6}z?)?",
    r"(?<first>\d\d?)(?:[-/]|\. ?)(?<second>\d\d?)(?:[-/]|\. ?)" + _ANY_YEAR,
    _YEAR + r"[-/年](?<month>0?[1-9]|1[0-2])月?",
    r"(?<month>0?[1-9]|1[0-2])[-/]" + _YEAR,
    f"{_DAY}{_GAP}*{_MONTH}{_GAP}*{_ANY_YEAR}",
    f"{_MONTH}{_GAP}*{_DAY}{_GAP}+{_ANY_YEAR}",
    f"{_MONTH}{_GAP}*{_YEAR}",
    f"{_YEAR}{_GAP}+{_MONTH}(?:{_GAP}+{_DAY})?",
)
_LAST_SHORT_YEAR = 2035  # two-digit years are 1936 to 2035: fixed, so that a result does not change with the calendar

_DEGREES = r"[+-]?\d{1,3}(?:\.\d+)?(?:e-\d+)?"
_DECIMAL_DEGREES = r"[+-]?\d{1,3}\.\d+(?:e-\d+)?"
_PLACE_FORMS = (
    rf"(?:srid=4326;)?point ?z? ?\( ?(?<longitude>{_DEGREES}) (?<latitude>{_DEGREES})(?: [\d.-]+)? ?\)",
    rf"[(\[]? ?(?<latitude>{_DECIMAL_DEGREES})°? ?(?<north>[ns])?[,;| ] ?"
    rf"(?<longitude>{_DECIMAL_DEGREES})°? ?(?<east>[ew])? ?[)\]]?",
)


def parse_numbers(values: pl.Series) -> pl.Series:
    """Read numbers, with currency signs, thousands separators and decimal commas.

    A value that reads both ways, such as 1.234, follows most of the column; a tie goes to the decimal point.

    Examples
    --------
    >>> parse_numbers(pl.Series(["1.234", "€ 7,50", "none"])).to_list()
    [1234.0, 7.5, None]
    """
    if values.dtype.is_numeric():
        numbers = values.cast(pl.Float64)
    else:
        text = (
            _plain(values)
            .str.replace_many({"\u2212": "-", "\u2013": "-", "’": "'"})
            .str.replace(r"^\((.*)\)$|^([^-]*\d)-$", "-$1$2")  # accountants' negatives
            .str.replace(rf"^([+-]?) ?{_CURRENCY} ?", "$1")
            .str.replace(rf"(?:[.,]-)? ?(?:{_CURRENCY}|%)?$", "")
        )
        point = _where(text, _POINT_NUMBER).str.replace_all("[, ']", "").cast(pl.Float64, strict=False)
        comma = _where(text, _COMMA_NUMBER).str.replace_all("[. ']", "").str.replace(",", ".", literal=True)
        comma = comma.cast(pl.Float64, strict=False)
        numbers = comma.fill_null(point) if comma.count() > point.count() else point.fill_null(comma)
    return numbers.set(~numbers.is_finite().fill_null(False), None).alias(values.name)


def parse_dates(values: pl.Series, *, day_first: bool | None = None) -> pl.DataFrame:
    """Read dates into the integer columns year, month and day.

    An impossible date is kept as typed, since a typo is evidence too. A bare year is a number, not a date.

    Parameters
    ----------
    values : polars.Series
    day_first : bool, optional
        Whether 01/02/2024 is in February. By default as `day_first` finds, and day first where it can't tell.

    Examples
    --------
    >>> parse_dates(pl.Series(["1848-03-70", "Oct 1999", "10/30/99", "soon"])).rows()
    [(1848, 3, 70), (1999, 10, None), (1999, 10, 30), (None, None, None)]
    """
    parts = _date_parts(values)
    if day_first is None:
        day_first = _day_comes_first(parts) is not False
    day, month = (pl.col("first"), pl.col("second")) if day_first else (pl.col("second"), pl.col("first"))
    swapped = (month > 12) & (day <= 12)  # one value in the other order, as after a merge of two exports
    return parts.select(
        "year",
        month=pl.coalesce("month", pl.when(swapped).then(day).otherwise(month)),
        day=pl.coalesce("day", pl.when(swapped).then(month).otherwise(day)),
    )


def day_first(values: pl.Series) -> bool | None:
    """Whether the column's numeric dates put the day before the month, or None if no value tells.

    Examples
    --------
    >>> day_first(pl.Series(["01/02/2024", "01/30/2024"])), day_first(pl.Series(["01/02/2024"]))
    (False, None)
    """
    return _day_comes_first(_date_parts(values))


def parse_places(values: pl.Series) -> pl.DataFrame:
    """Read "latitude, longitude" in decimal degrees, or a WKT point, into the columns latitude and longitude.

    Examples
    --------
    >>> parse_places(pl.Series(["48.86, 2.35", "POINT (2.35 48.86)", "1,234"])).rows()
    [(48.86, 2.35), (48.86, 2.35), (None, None)]
    """
    parts = _first_form(_plain(values).str.replace_all("\u2212", "-"), _PLACE_FORMS)
    latitude, longitude = (pl.col(name).cast(pl.Float64, strict=False) for name in ("latitude", "longitude"))
    on_earth = (latitude.abs() <= 90) & (longitude.abs() <= 180)
    return parts.select(
        pl.when(on_earth).then(latitude * pl.when(pl.col("north") == "s").then(-1).otherwise(1)),
        pl.when(on_earth).then(longitude * pl.when(pl.col("east") == "w").then(-1).otherwise(1)),
    )


def _plain(values: pl.Series) -> pl.Series:
    return as_text(values).str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()


def _where(text: pl.Series, pattern: str) -> pl.Series:
    return text.set(~text.str.contains(pattern).fill_null(False), None)


def _first_form(text: pl.Series, forms: tuple[str, ...]) -> pl.DataFrame:
    """The named groups of the form that each value has. No value may have two."""
    found = [_where(text, f"^(?:{form})$").str.extract_groups(f"^(?:{form})$").struct.unnest() for form in forms]
    groups: dict[str, pl.Series] = {}
    for column in (column for frame in found for column in frame):
        groups[column.name] = groups.get(column.name, column).fill_null(column)
    return pl.DataFrame(groups)


def _date_parts(values: pl.Series) -> pl.DataFrame:
    """Year, month and day, or year, first and second where the order is open."""
    text = _plain(values).str.normalize("NFD").str.replace_all(r"\p{Mn}", "").str.normalize("NFC")
    parts = _first_form(text.str.replace(_WEEKDAY, "").str.replace(_TIME, ""), _DATE_FORMS)
    year = pl.col("year").cast(pl.Int32, strict=False)
    return parts.select(
        pl.when(pl.col("year").str.len_chars() == 2)
        .then(_LAST_SHORT_YEAR - (_LAST_SHORT_YEAR - year) % 100)
        .otherwise(year)
        .alias("year"),
        pl.col("month").replace(_MONTHS).cast(pl.Int32, strict=False),
        pl.col("day", "first", "second").cast(pl.Int32, strict=False),
    )


def _day_comes_first(parts: pl.DataFrame) -> bool | None:
    balance = int((parts["first"] > 12).sum() - (parts["second"] > 12).sum())
    return balance > 0 if balance else None
