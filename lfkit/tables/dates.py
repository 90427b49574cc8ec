"""The ways in which dates and times are written."""

import polars as pl

from lfkit.tables.forms import first_form, plain, prevails, read_forms, where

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
_ISO_DATE = r"[12][0-9]{3}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?(?:Z|[+-][0-9:]{5})?)?"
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
SERIAL = "[0-9]{5}(?:[.,][0-9]+)?"  # Excel's days, from 1927 on: fewer digits could be a year
_SERIAL_OF_1970 = 25_569


def spell_serials(text: pl.Series) -> pl.Series:
    """The text with Excel's serial dates as ISO dates and times."""
    is_serial = text.str.contains(rf"^\s*{SERIAL}\s*$")
    if not is_serial.any():
        return text
    days = where(text, is_serial).str.strip_chars().str.replace(",", ".").cast(pl.Float64) - _SERIAL_OF_1970
    return ((days * 86_400).round() * 1_000).cast(pl.Int64).cast(pl.Datetime("ms")).cast(pl.String).fill_null(text)


def date_parts(text: pl.Series) -> pl.DataFrame:
    """Year, month and day, or year, first and second where the order is open."""
    parts = read_forms(text, _ISO_DATE, _iso_dates, _written_dates)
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
    places = {"year": (0, 4), "month": (5, 2), "day": (8, 2)}
    parts = {name: pl.first().str.slice(*place).cast(pl.Int32) for name, place in places.items()}
    return text.to_frame().select_seq(**parts, first=pl.lit(None, pl.Int32), second=pl.lit(None, pl.Int32))


def _written_dates(text: pl.Series) -> pl.DataFrame:
    text = text.str.normalize("NFD").str.replace_all(r"\p{Mn}", "").str.normalize("NFC")
    parts = first_form(text.str.replace(_WEEKDAY, "").str.replace(_TIME, ""), _DATE_FORMS)
    return parts.with_columns(pl.col("month").replace(_MONTHS)).cast(pl.Int32, strict=False)


def in_order(parts: pl.DataFrame, day_first: bool) -> pl.DataFrame:
    day, month = (pl.col("first"), pl.col("second")) if day_first else (pl.col("second"), pl.col("first"))
    swapped = (month > 12) & (day <= 12)  # one value in the other order, as after a merge of two exports
    return parts.with_columns(
        month=pl.coalesce("month", pl.when(swapped).then(day).otherwise(month)),
        day=pl.coalesce("day", pl.when(swapped).then(month).otherwise(day)),
    )


def seconds(text: pl.Series) -> pl.Series:
    """The second of the day, and null for midnight or no time."""
    if not text.str.contains(":", literal=True).any():
        return pl.Series(dtype=pl.Int32).clear(len(text))
    clock = plain(text).str.extract_groups(_TIME).struct.unnest()
    hour, minute, second = (pl.col(name).cast(pl.Int32, strict=False) for name in ("hour", "minute", "second"))
    hour = pl.when(half="a").then(hour % 12).when(half="p").then(hour % 12 + 12).otherwise(hour)
    return clock.select((3600 * hour + 60 * minute + second.fill_null(0)).replace(0, None)).to_series()


def day_comes_first(parts: pl.DataFrame) -> bool | None:
    return prevails(int((parts["first"] > 12).sum()), int((parts["second"] > 12).sum()))
