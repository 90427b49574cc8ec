"""JSON Lines, or one JSON array of objects, with every value spelt as in the file."""

import json
import re
from contextlib import suppress
from typing import Any, BinaryIO

import polars as pl

from lfkit.errors import InputError
from lfkit.tables.frames import column_of


def read_flat_json(file: BinaryIO) -> pl.DataFrame | None:
    """JSON Lines by polars, unless they hold fractions or nested values, whose spelling it would change."""
    with suppress(pl.exceptions.PolarsError):
        frame = pl.read_ndjson(file, infer_schema_length=None)
        if all(dtype in (pl.String, pl.Int64, pl.Boolean, pl.Null) for dtype in frame.dtypes):
            return frame.cast(pl.String)
    return None


def read_json(text: str) -> pl.DataFrame:
    decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False).decode
    records: list[Any] = []
    if text.lstrip().startswith("["):
        records = decode(text)
    else:
        for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
            try:
                if line.strip():
                    records.append(decode(line))
            except json.JSONDecodeError as error:
                raise InputError(f"line {number}, {line[:40]!r}, is not JSON. Write one object per line.") from error
    if not all(isinstance(record, dict) for record in records):
        raise InputError('each record must be a JSON object, such as {"id": 1, "name": "Ann"}.')
    names = dict.fromkeys(name for record in records for name in record)
    return pl.DataFrame({name: column_of([record.get(name) for record in records]) for name in names})
