"""Values as the web writes them, brought to one spelling: plain numbers in one unit, and ISO dates."""

import re
from collections.abc import Callable

import polars as pl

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
_SAMPLE = 1000


def split(cells: pl.Series) -> pl.DataFrame:
    """Return the ``cell``'s position and the ``value`` for each value that a cell holds."""
    values = cells.str.replace_all(FOOTNOTE, "").str.split(SEPARATOR).list.head(MOST_VALUES)
    frame = values.to_frame("value").with_row_index("cell").explode("value")
    return frame.with_columns(pl.col("value").str.strip_chars()).filter(~pl.col("value").str.contains(_NO_VALUE))


def rejoin(values: pl.DataFrame, size: int) -> pl.Series:
    """Undo `split`, leaving out nulls and repeats."""
    distinct = values.select("cell", "value").drop_nulls().unique(maintain_order=True)
    cells = distinct.group_by("cell").agg(pl.col("value").str.join(SEPARATOR))
    return pl.repeat(None, size, dtype=pl.String, eager=True).scatter(cells["cell"], cells["value"])


def once_each(convert: Callable[[pl.Series], pl.Series], values: pl.Series) -> pl.Series:
    """Convert each distinct value once."""
    distinct = values.drop_nulls().unique().sort()
    return values.replace_strict(distinct, convert(distinct), default=None) if len(distinct) else convert(values)


def kind_of(known: pl.Series, web: pl.Series) -> Kind:
    """Return a property's kind, by the knowledge base if it has values. Years are dates, and names are text."""
    values, written = _sample(known if known.count() else web), _sample(web)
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


def _sample(cells: pl.Series) -> pl.Series:
    filled = cells.drop_nulls()
    return split(filled.sort().gather_every(len(filled) // _SAMPLE + 1))["value"]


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
    """Return each value's ``number``, in the base unit if it names one, and whether it ``has_unit``."""
    plain = values.str.normalize("NFKC").str.to_lowercase().str.replace(r"\s*[(/].*$", "")
    parts = plain.str.replace(r"(\d)([a-df-z'])", "$1 $2").str.replace(r" '$", " ft")
    found = parts.str.extract_groups(_QUANTITY).struct.unnest()
    unit = parts.str.replace(_QUANTITY, "").str.replace_all(r"[ .]", "").str.replace("square", "sq")
    factor = unit.replace_strict(UNITS, default=None, return_dtype=pl.Float64)
    magnitude = found["magnitude"].replace_strict(_MAGNITUDES, default=None, return_dtype=pl.Float64)
    scaled = parse_numbers(found["number"]) * magnitude * factor.zip_with(unit != "", pl.Series([1.0]))
    return pl.DataFrame({"number": scaled.fill_null(parse_numbers(plain)), "has_unit": factor.is_not_null()})


def number_text(numbers: pl.Series) -> pl.Series:
    return numbers.round_sig_figs(15).cast(pl.String).str.strip_suffix(".0")
