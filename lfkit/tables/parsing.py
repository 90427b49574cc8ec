"""Numbers, dates and coordinates from text, with each column's convention found from its values.

Nothing here raises on a value: what can't be read is null.
"""

import re
from collections.abc import Callable

import polars as pl

from lfkit.tables.frames import as_text

_LONGEST_VALUE = 100  # bytes; prose is not worth a look

_CURRENCY = (
    r"(?:[a-z]{0,2}\p{Sc}|usd|eur|gbp|jpy|cny|rmb|chf|cad|aud|nzd|inr|brl|mxn|sek|nok|dkk|pln|czk|kr\.?|zł|円|元)"
)
_PLAIN_NUMBER = r"-?[0-9]+(?:\.(?:[0-9]{1,2}|[0-9]{4,}))?"  # with three decimals, the point may group thousands
_POINT_NUMBER = r"[+-]?(?:(?:[1-9]\d{0,2}(?:[, ']\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d+)(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?"
_COMMA_NUMBER = r"[+-]?(?:(?:[1-9]\d{0,2}(?:[. ']\d{3})+|\d+)(?:,\d*)?|,\d+)(?:e[+-]?\d+)?"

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
_CLOCK = r"(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,]\d+)?)? ?(?:(?<half>[ap])\.?m\.?)?"
_TIME = f"(?:t|,? (?:at )?){_CLOCK} ?{_ZONE}$"
_ISO_DATE = (
    r"[12][0-9]{3}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?(?:Z|[+-][0-9:]{5})?)?"
)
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
_FEW_TYPOS = 10

_DEGREES = r"[+-]?\d{1,3}(?:\.\d+)?(?:e-\d+)?"
_DECIMAL_DEGREES = r"[+-]?\d{1,3}\.\d+(?:e-\d+)?"
_PLACE_FORMS = (
    rf"(?:srid=4326;)?point ?z? ?\( ?(?<longitude>{_DEGREES}) (?<latitude>{_DEGREES})(?: [\d.-]+)? ?\)",
    rf"[(\[]? ?(?<latitude>{_DECIMAL_DEGREES})°? ?(?<north>[ns])?[,;| ] ?"
    rf"(?<longitude>{_DECIMAL_DEGREES})°? ?(?<east>[ew])? ?[)\]]?",
)

_Reader = Callable[[pl.Series], pl.DataFrame]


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
            decimal_comma = _prevails(comma.count(), point.count())
        numbers = comma.fill_null(point) if decimal_comma else point.fill_null(comma)
    return _where(numbers, numbers.is_finite())


def decimal_comma(values: pl.Series) -> bool | None:
    """Whether the column's numbers have a decimal comma, or None if no value tells.

    Examples
    --------
    >>> decimal_comma(pl.Series(["1,234", "7,5"])), decimal_comma(pl.Series(["1,234"]))
    (True, None)
    """
    comma, point = _both_readings(values)
    return _prevails(comma.count(), point.count())


def parse_dates(values: pl.Series, *, day_first: bool | None = None, with_time: bool = False) -> pl.DataFrame:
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

    Examples
    --------
    >>> parse_dates(pl.Series(["1848-03-70", "Oct 1999", "10/30/99", "soon"])).rows()
    [(1848, 3, 70), (1999, 10, None), (1999, 10, 30), (None, None, None)]
    >>> parse_dates(pl.Series(["1999-10-30 1:00 PM", "1999-10-30T00:00:00"]), with_time=True).rows()
    [(1999, 10, 30, 46800), (1999, 10, 30, None)]
    """
    text = as_text(values)
    dates = _date_parts(text)
    if dates["first"].count():
        dates = _in_order(dates, _day_comes_first(dates) is not False if day_first is None else day_first)
    dates = dates["year", "month", "day"]
    if with_time:
        dates.insert_column(dates.width, _where(_seconds(text), dates["year"].is_not_null()).alias("second"))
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
    return _day_comes_first(_date_parts(as_text(values)))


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
    text = as_text(values)
    text = _where(text, text.str.len_bytes() <= _LONGEST_VALUE)
    return text.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()


def _where(values: pl.Series, keep: pl.Series) -> pl.Series:
    return values if keep.all(ignore_nulls=False) else pl.select(pl.when(keep).then(values)).to_series()


def _matching(text: pl.Series, pattern: str) -> pl.Series:
    return _where(text, text.str.contains(f"^(?:{pattern})$"))


def _prevails(count: float, rival: float) -> bool | None:
    return None if count == rival else count > rival


def _read(text: pl.Series, common: str, quickly: _Reader, carefully: _Reader) -> pl.DataFrame:
    """Read the values that have the ``common`` form quickly, and each other spelling carefully, once."""
    is_common = text.str.contains(f"^(?:{common})$")
    parts = quickly(_where(text, is_common))
    if is_common.all():
        return parts
    rest = text.filter(~is_common).to_frame("text")
    spellings = rest.unique()
    found = rest.join(spellings.hstack(carefully(_plain(spellings["text"]))), "text", "left", maintain_order="left")
    rows = (~is_common).arg_true()
    return pl.DataFrame([column.scatter(rows, found[column.name]) for column in parts])


def _both_readings(values: pl.Series) -> list[pl.Series]:
    """The numbers as read with a decimal comma, and with a decimal point."""
    return _read(as_text(values), _PLAIN_NUMBER, _plain_numbers, _written_numbers).get_columns()


def _plain_numbers(text: pl.Series) -> pl.DataFrame:
    numbers = text.cast(pl.Float64)
    return pl.DataFrame({"comma": _where(numbers, ~text.str.contains(".", literal=True)), "point": numbers})


def _written_numbers(text: pl.Series) -> pl.DataFrame:
    text = (
        text.str.replace_many({"\u2212": "-", "\u2013": "-", "’": "'"})
        .str.replace(r"^\((.*)\)$|^([^-]*\d)-$", "-$1$2")  # accountants' negatives
        .str.replace(rf"^([+-]?) ?{_CURRENCY} ?", "$1")
        .str.replace(rf"(?:[.,]-)? ?(?:{_CURRENCY}|%)?$", "")
    )
    comma = _matching(text, _COMMA_NUMBER).str.replace_all("[. ']", "").str.replace(",", ".", literal=True)
    point = _matching(text, _POINT_NUMBER).str.replace_all("[, ']", "")
    return pl.DataFrame({"comma": comma, "point": point}).cast(pl.Float64, strict=False)


def _first_form(text: pl.Series, forms: tuple[str, ...]) -> pl.DataFrame:
    """The named groups of the form that each value has. No value may have two."""
    groups = dict.fromkeys(re.findall(r"\(\?<(\w+)>", "".join(forms)), text.clear(len(text)))
    for form in forms:
        if (found := _matching(text, form)).count():
            for column in found.str.extract_groups(f"^(?:{form})$").struct.unnest():
                groups[column.name] = groups[column.name].fill_null(column)
        if found.count() == text.count():
            break
    return pl.DataFrame(groups)


def _date_parts(text: pl.Series) -> pl.DataFrame:
    """Year, month and day, or year, first and second where the order is open."""
    parts = _read(text, _ISO_DATE, _iso_dates, _written_dates)
    if not (parts["year"] < 100).any():
        return parts
    year, first, second = pl.col("year"), pl.col("first"), pl.col("second")
    short = (year < 100) & first.is_not_null()
    if parts.filter(short, first > 31).height > parts.filter(short, year > 31).height:  # as in 99-10-30
        parts = parts.with_columns(
            year=pl.when(short).then(first).otherwise(year),
            month=pl.when(short).then(second).otherwise("month"),
            day=pl.when(short).then(year).otherwise("day"),
            first=pl.when(~short).then(first),
            second=pl.when(~short).then(second),
        )
    full_year = _LAST_SHORT_YEAR - (_LAST_SHORT_YEAR - year) % 100
    return parts.with_columns(year=pl.when(year < 100).then(full_year).otherwise(year))


def _iso_dates(text: pl.Series) -> pl.DataFrame:
    year, month, day = (text.str.slice(*place).cast(pl.Int32) for place in [(0, 4), (5, 2), (8, 2)])
    unused = year.clear(len(year))
    return pl.DataFrame({"year": year, "month": month, "day": day, "first": unused, "second": unused})


def _written_dates(text: pl.Series) -> pl.DataFrame:
    text = text.str.normalize("NFD").str.replace_all(r"\p{Mn}", "").str.normalize("NFC")
    parts = _first_form(text.str.replace(_WEEKDAY, "").str.replace(_TIME, ""), _DATE_FORMS)
    return parts.with_columns(pl.col("month").replace(_MONTHS)).cast(pl.Int32, strict=False)


def _in_order(parts: pl.DataFrame, day_first: bool) -> pl.DataFrame:
    day, month = (pl.col("first"), pl.col("second")) if day_first else (pl.col("second"), pl.col("first"))
    swapped = (month > 12) & (day <= 12)  # one value in the other order, as after a merge of two exports
    return parts.with_columns(
        month=pl.coalesce("month", pl.when(swapped).then(day).otherwise(month)),
        day=pl.coalesce("day", pl.when(swapped).then(month).otherwise(day)),
    )


def _seconds(text: pl.Series) -> pl.Series:
    """The second of the day, and null for midnight or no time."""
    if not text.str.contains(":", literal=True).any():
        return pl.Series(dtype=pl.Int32).clear(len(text))
    clock = _plain(text).str.extract_groups(_TIME).struct.unnest()
    hour, minute, second = (pl.col(name).cast(pl.Int32, strict=False) for name in ("hour", "minute", "second"))
    hour = pl.when(half="a").then(hour % 12).when(half="p").then(hour % 12 + 12).otherwise(hour)
    return clock.select((3600 * hour + 60 * minute + second.fill_null(0)).replace(0, None)).to_series()


def _day_comes_first(parts: pl.DataFrame) -> bool | None:
    return _prevails(int((parts["first"] > 12).sum()), int((parts["second"] > 12).sum()))
