"""Which columns are compared with which."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

import polars as pl

from lfkit.errors import InputError
from lfkit.tables.frames import as_text
from lfkit.tables.names import fold_name
from lfkit.tables.parsing import parse_numbers

PLACE = "place"
_AXES = [(r"(.*[\W_])?lat(itude)?", 90), (r"(.*[\W_])?(lon|lng|long|longitude)", 360)]


def find_axes(frame: pl.DataFrame, keep_apart: Collection[str]) -> tuple[str, ...]:
    """Return the columns of latitude and longitude, if there are both."""
    axes = tuple(axis for pattern, limit in _AXES if (axis := _axis(frame, pattern, limit)) and axis not in keep_apart)
    return axes if len(axes) == len(_AXES) else ()


def text_columns(frame: pl.DataFrame, axes: Sequence[str]) -> dict[str, pl.Series]:
    """Return every column as text, with a latitude and a longitude joined into one called "place"."""
    columns = {column.name: as_text(column) for column in frame}
    if axes:
        latitude, longitude = (parse_numbers(columns.pop(axis)).cast(pl.String) for axis in axes)
        columns[" ".join(axes) if PLACE in columns else PLACE] = "POINT (" + longitude + " " + latitude + ")"
    return columns


def pair_by_name(
    left: Mapping[str, pl.Series], right: Mapping[str, pl.Series], given: Mapping[str, str]
) -> dict[str, str]:
    """Return the right column for each left one that has a partner: as given, or by name."""
    require_columns(given, list(left), "the left table")
    require_columns(given.values(), list(right), "the right table")
    pairs = dict(given)
    for spell in (str, fold_name):
        free = {spell(name): name for name in right if name not in pairs.values()}
        pairs |= {name: free.pop(spell(name)) for name in left if name not in pairs and spell(name) in free}
    return pairs


def require_columns(wanted: Iterable[str], present: Sequence[str], where: str) -> None:
    for name in wanted:
        if name not in present:
            raise InputError(f"{where} has no column {name!r}; its columns are {', '.join(dict.fromkeys(present))}")


def _axis(frame: pl.DataFrame, pattern: str, limit: float) -> str | None:
    for name, column in frame.to_dict().items():
        if re.fullmatch(pattern, name.strip(), re.IGNORECASE):
            in_range = parse_numbers(column).abs() <= limit
            if in_range.sum() > 0.8 * column.count():
                return name
    return None
