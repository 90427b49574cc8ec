"""CSV and its relatives, in whichever dialect they were saved."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import Any

import polars as pl

from lfkit.errors import InputError
from lfkit.tables.formulas import unescape_formulas
from lfkit.tables.frames import MAX_CELL_LENGTH, check_width
from lfkit.tables.grid import SAMPLE_ROWS, header_position, with_header

_SEPARATORS = ",\t;|"
_SAMPLE_LENGTH = 2**18
_BACKSLASHED = {"escapechar": "\\"}

Dialect = dict[str, Any]  # keywords of csv.reader


def read_delimited(text: str) -> pl.DataFrame:
    """The table in ``text``, every cell as a string."""
    if not text or text.isspace():
        raise InputError("the file is empty. A table needs at least a line of column names.")
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))
    separators, skipped = _SEPARATORS, 0
    if hint := re.match(r'"?sep=(.)"?(\r\n?|\n)', text):  # Excel's way to name the separator
        text, separators, skipped = text[hint.end() :], hint[1], 1
    sample = text[:_SAMPLE_LENGTH]
    dialect = max((d for separator in separators for d in _dialects(sample, separator)), key=lambda d: _fit(sample, d))
    rows, ends = _first_rows(sample, dialect)
    header = header_position(rows)
    if rows:
        check_width(len(rows[header]))
        dialect["skipinitialspace"] = all(name.startswith(" ") for name in rows[header][1:] or [""])
    title = "".join(islice(io.StringIO(sample, newline=""), ends[header]))
    return unescape_formulas(with_header(_cells(text[len(title) :], dialect, skipped + ends[header])))


def _dialects(sample: str, separator: str) -> list[Dialect]:
    """The ways of quoting that the sample shows signs of, the likeliest first."""
    plain: Dialect = {"delimiter": separator}
    edge = re.escape(separator)
    dialects = [plain, plain | {"skipinitialspace": True}, plain | _BACKSLASHED]
    single_quoted = re.findall(rf"(?m)^(?:[^\n]*?{edge})?'[^\n'{edge}]+'(?:{edge}|\r?$)", sample)
    if 2 * len(single_quoted) > sample.count("\n") and not re.search(rf'(?m)(^|{edge})"', sample):
        dialects.insert(0, plain | {"quotechar": "'"} | (_BACKSLASHED if "\\'" in sample else {}))
    if separator == "\t":  # databases write TSV with no quoting at all
        dialects.append(plain | {"quoting": csv.QUOTE_NONE})
    return dialects


def _first_rows(sample: str, dialect: Dialect) -> tuple[list[list[str]], list[int]]:
    """The rows up to the first flaw, and how many lines lie before each."""
    reader = csv.reader(io.StringIO(sample, newline=""), strict=True, **dialect)
    rows, ends = [], [0]
    with suppress(csv.Error):
        for row in islice(reader, SAMPLE_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    return rows, ends


def _fit(sample: str, dialect: Dialect) -> tuple[int, int]:
    """How many lines the dialect splits as it splits the header, and into how many cells."""
    rows, ends = _first_rows(sample, dialect)
    lines = Counter[int]()
    for row, start, end in zip(rows, ends, ends[1:], strict=False):
        lines[len(row)] += end - start
    width = len(rows[header_position(rows)]) if rows else 0
    return (lines[width], width) if width > 1 else (0, 0)


def _cells(text: str, dialect: Dialect, lines_above: int) -> pl.DataFrame:
    standard = dialect.keys() == {"delimiter", "skipinitialspace"} and not dialect["skipinitialspace"]
    if standard and not re.search(r"\r(?!\n)", text[:_SAMPLE_LENGTH]):
        # polars is many times as fast, but refuses stray quotes and ragged rows without naming their line.
        with suppress(pl.exceptions.PolarsError):
            return pl.read_csv(text.encode(), has_header=False, infer_schema=False, separator=dialect["delimiter"])
    reader = csv.reader(io.StringIO(text, newline=""), strict=True, **dialect)
    rows: list[list[str]] = []
    line = lines_above + 1
    try:
        for row in reader:
            width = len(rows[0] if rows else row)
            if "".join(row[width:]).strip():
                raise InputError(
                    f"line {line} has {len(row)} cells, up to {row[-1][:40]!r}, but the header has {width}. "
                    f"Put quotes around values that hold {dialect['delimiter']!r}."
                )
            rows.append(row[:width] + [""] * (width - len(row)))
            line = lines_above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} has an unclosed quote or a cell that is too long ({error}).") from error
    return pl.DataFrame(rows, schema={str(at): pl.String for at in range(len(rows[0]))}, orient="row")
