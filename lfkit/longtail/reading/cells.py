"""Values as the web writes them, brought to one spelling: plain numbers in one unit, and ISO dates."""

import re
from collections.abc import Callable

import polars as pl

from lfkit.longtail.columns import WRITTEN
from lfkit.tables.kinds import Kind, find_kind
from lfkit.tables.parsing import parse_dates, parse_numbers

SEPARATOR = "|"
MOST_VALUES = 20  # in one cell
FOOTNOTE = r"\[(?:\d{1,3}|[a-z*]|(?:note|nb?) ?\d*|citation needed)\]"
_NO_VALUE = r"(?i)^(n/[akr]|n\.a\.|null|unknown|tb[ad]|[\W_]*)$"
_MAGNITUDES = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "bn": 1e9, "trillion": 1e12, "": 1.0}
# In metres, square metres, kilograms and bytes.
UNITS = {
    spelling: factor
    for spellings, factor in {
        "m metre metres meter meters m2 sqm kg": 1.0,
        "km kb": 1e3,
        "cm": 0.01,
        "mm g": 0.001,
        "ft feet foot '": 0.3048,
        "in inches": 0.0254,
        "mi miles": 1609.344,
        "km2 sqkm mb": 1e6,
        "mi2 sqmi": 2_589_988.11,
        "ha": 1e4,
        "acres": 4046.856,
        "lb lbs": 0.45359237,
        "gb": 1e9,
    }.items()
    for spelling in spellings.split()
}
_QUANTITY = rf"^(?<number>\D{{0,3}}?\d(?:[\d.,' ]*\d)?(?:e[+-]?\d+)?) ?(?<magnitude>{'|'.join(_MAGNITUDES)})\b"
SAMPLE = 1000
FEWEST_FIGURES = 4  # of an amount in another unit


def split(cells: pl.Series) -> pl.DataFrame:
    """Return the ``cell``'s position and the ``value`` for each value that a cell holds."""
    values = cells.str.replace_all(FOOTNOTE, "").str.split(SEPARATOR).list.head(MOST_VALUES)
    frame = values.to_frame("value").with_row_index("cell").explode("value")
    return frame.with_columns(pl.col("value").str.strip_chars()).filter(~pl.col("value").str.contains(_NO_VALUE))


def rejoin(values: pl.DataFrame, size: int) -> pl.Series:
    """Undo `split`, leaving out nulls and repeats."""
    cells = values.select("cell", "value").drop_nulls()
    if cells["cell"].n_unique() < len(cells):
        cells = cells.unique(maintain_order=True).group_by("cell").agg(pl.col("value").str.join(SEPARATOR))
    return pl.repeat(None, size, dtype=pl.String, eager=True).scatter(cells["cell"], cells["value"])


def once_each(convert: Callable[[pl.Series], pl.Series], values: pl.Series) -> pl.Series:
    """Convert each distinct value once."""
    distinct = values.drop_nulls().unique().sort()
    return values.replace_strict(distinct, convert(distinct), default=None) if len(distinct) else convert(values)


def kind_of(known: pl.Series, web: pl.Series) -> Kind:
    """Return a property's kind, by the knowledge base if it has values. Years are dates, and names are text."""
    values, written = (split(sample(cells))["value"] for cells in (known if known.count() else web, web))
    kind = find_kind(values)
    if values.is_empty() or kind == Kind.PLACE:
        return kind

    def mostly(holds: pl.Series) -> bool:
        return bool(holds.sum() >= 0.8 * len(values))

    # Heights of 1000 to 2099 would pass for years, and populations of five digits for postcodes.
    amounts = written.str.contains(r"^\d+(,\d{3}\b| ?(m|ft)$)").sum() > 0.2 * len(written)
    years = dates(values).str.contains(r"^(1\d|20)\d\d$|\d-") | values.str.contains(r"\d{4}-01-01")
    if mostly(years) and not amounts:
        return Kind.DATE
    serial = kind == Kind.CODE and mostly(values.str.contains(r"^\d{5,}$")) and not amounts
    if serial or values.str.contains(r"^0\d+$").any() or re.search("(?i)code$|^zip", known.name):
        return Kind.CODE
    if mostly(quantities(values)["number"].is_not_null()):
        return Kind.NUMBER
    return kind if kind == Kind.CODE else Kind.TEXT


def sample(cells: pl.Series) -> pl.Series:
    filled = cells.drop_nulls()
    return filled.sort().gather_every(max(len(filled) - 1, 0) // SAMPLE + 1)


def cleaned(column: pl.Series, kind: Kind, rescale: Callable[[pl.DataFrame], pl.Series] | None = None) -> pl.Series:
    """``rescale`` gives a further factor for each amount, from its ``cell`` and its `quantities`."""
    return cleaned_and_written(column, kind, rescale)[0]


def cleaned_and_written(
    column: pl.Series, kind: Kind, rescale: Callable[[pl.DataFrame], pl.Series] | None = None
) -> tuple[pl.Series, pl.Series]:
    """Return `cleaned`, and the cells that lose a value by it, with that value as it was written."""
    values = split(column).with_columns(written="value")
    if kind == Kind.DATE:
        values = values.with_columns(value=once_each(dates, values["value"]))
    elif kind == Kind.NUMBER:
        distinct = values["value"].unique().sort()
        values = values.join(quantities(distinct).with_columns(distinct), "value", maintain_order="left")
        factors = values["unit"].fill_null(1) * (1 if rescale is None else rescale(values))
        values = values.with_columns(value=_number_text(_converted(values["number"], factors)))
    lossy = values.filter(pl.col("value").is_null().any().over("cell"))
    written = rejoin(lossy.with_columns(pl.coalesce("value", "written")), len(column))
    return rejoin(values, len(column)).alias(column.name), written.alias(WRITTEN + column.name)


def dates(values: pl.Series) -> pl.Series:
    """Return a year, a year and month, or a whole date, as precise as each value is."""
    plain = values.str.replace(r"\s*\(.*", "").str.replace(r"^(-?\d{4}-\d\d-\d\d)\D.*", "$1")
    # Knowledge bases store a year as its first day.
    if (firsts := plain.str.contains(r"\d{4}-01-01$")).sum() > max(0.8 * plain.count(), 1):
        plain = plain.zip_with(~firsts, plain.str.strip_suffix("-01-01"))
    parts = parse_dates(plain).cast(pl.String).with_columns(pl.col("month", "day").str.zfill(2))
    iso = parts.select(pl.concat_str(pl.all(), separator="-", ignore_nulls=True).replace("", None)).to_series()
    year = plain.str.extract(r"^(?:\D*\s|Q\d )?(-?\d{3,4})(?:\.0)?\??$").cast(pl.Int32, strict=False).cast(pl.String)
    return iso.fill_null(year)


def quantities(values: pl.Series) -> pl.DataFrame:
    """Return each value's ``number``, and the size of its ``unit`` if it names one."""
    plain = values.str.normalize("NFKC").str.to_lowercase().str.replace(r"\s*[(/].*$", "")
    parts = plain.str.replace(r"(\d)([a-df-z'])", "$1 $2").str.replace(r" '$", " ft")
    found = parts.str.extract_groups(_QUANTITY).struct.unnest()
    unit = parts.str.replace(_QUANTITY, "").str.replace_all(r"[ .]", "").str.replace("square", "sq")
    factor = unit.replace_strict(UNITS, default=None, return_dtype=pl.Float64)
    magnitude = found["magnitude"].replace_strict(_MAGNITUDES, default=None, return_dtype=pl.Float64)
    number = (parse_numbers(found["number"]) * magnitude).set(factor.is_null() & (unit != "").fill_null(True), None)
    return pl.DataFrame({"number": number.fill_null(parse_numbers(plain)), "unit": factor.set(number.is_null(), None)})


def _converted(numbers: pl.Series, factors: pl.Series) -> pl.Series:
    """Multiply without feigning precision: 15,531 ft are 4734 m. Whole units are kept, and powers of ten are exact."""
    exact = numbers * factors
    inexact = ((factors.log10() - factors.log10().round()).abs() > 1e-9) & (exact != 0)
    written = _number_text(numbers).str.replace_all(r"e.*|\D", "").str.strip_chars("0").str.len_chars().cast(pl.Int32)
    decimals = ((written - 1).clip(FEWEST_FIGURES) - exact.abs().log10().floor() - 1).clip(0, 20)
    return ((exact * 10**decimals).round() / 10**decimals).zip_with(inexact.fill_null(False), exact)


def _number_text(numbers: pl.Series) -> pl.Series:
    return numbers.round_sig_figs(15).cast(pl.String).str.strip_suffix(".0")
