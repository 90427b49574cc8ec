"""CSV and its relatives, in whichever dialect they were saved."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, BinaryIO

import polars as pl

from lfkit.errors import InputError
from lfkit.tables.frames import MAX_CELL_LENGTH, check_width
from lfkit.tables.grid import SAMPLE_ROWS, header_position

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"
_BACKSLASHED = {"escapechar": "\\"}
_ZLIB = re.compile(rb"x[\x01^\xda]")  # polars takes a file that starts so for a compressed one
_BLOCK = 2**20  # bytes

Dialect = dict[str, Any]  # keywords of csv.reader


def read_standard(file: BinaryIO) -> pl.DataFrame | None:
    """The cells from the header down, if the file is standard CSV in UTF-8, which polars reads without a copy."""
    with suppress(UnicodeDecodeError, pl.exceptions.PolarsError):
        head = b"".join(islice(file, 2 * SAMPLE_ROWS)).decode("utf-8-sig")
        dialect, lines_above = _layout(head)
        is_plain = dialect.keys() == {"delimiter"} and not _ZLIB.match(head.encode())
        if head.strip() and is_plain and _is_standard(file, dialect["delimiter"]):
            file.seek(0)
            return pl.read_csv(
                file, has_header=False, infer_schema=False, separator=dialect["delimiter"], skip_lines=lines_above
            )
    return None


def read_delimited(text: str, *, verbatim: bool = False) -> pl.DataFrame:
    """The cells from the header down, as strings. If ``verbatim``, a blank line is told from a row of blanks."""
    if not text or text.isspace():
        raise InputError("the file is empty. A table needs at least a line of column names.")
    cells = None if verbatim else read_standard(io.BytesIO(text.encode()))
    return _read_by_line(text, *_layout(text)) if cells is None else cells


def _layout(text: str) -> tuple[Dialect, int]:
    """The dialect, and how many lines lie above the header."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))
    separators, skipped = _SEPARATORS, 0
    if hint := re.match(r'"?sep=([^\w"\n])"?(\r\n?|\n)', text):  # Excel's way to name the separator
        text, separators, skipped = text[hint.end() :], hint[1], 1
    dialect = _find_dialect(text, separators)
    rows, starts = _first_rows(text, dialect)
    header = header_position(rows)
    names = rows[header] if rows else []
    check_width(len(names))
    if len(names) > 1 and all(name.startswith(" ") for name in names[1:]):
        dialect["skipinitialspace"] = True
    return dialect, skipped + starts[header]


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n", text))


def _find_dialect(text: str, separators: str) -> Dialect:
    sample = "".join(islice(_lines(text), SAMPLE_ROWS))
    dialects = [dialect for separator in separators if separator in sample for dialect in _dialects(sample, separator)]
    return max([{"delimiter": _NO_SEPARATOR}, *dialects], key=lambda dialect: _fit(text, dialect))


def _dialects(sample: str, separator: str) -> list[Dialect]:
    """The ways of quoting to try, the likeliest first."""
    plain: Dialect = {"delimiter": separator}
    dialects = [plain, plain | {"skipinitialspace": True}, plain | _BACKSLASHED]
    edge = re.escape(separator)
    single_quoted = re.findall(rf"(?m)^(?:[^\n]*?{edge})?'(?:[^\n'\\]|\\.)+'(?:{edge}|\r?$)", sample)
    if 2 * len(single_quoted) > sample.count("\n") and not re.search(rf'(?m)(^|{edge})"', sample):
        dialects.insert(0, plain | {"quotechar": "'"} | (_BACKSLASHED if "\\'" in sample else {}))
    if separator == "\t":  # databases write TSV with no quoting at all
        dialects.append(plain | {"quoting": csv.QUOTE_NONE})
    return dialects


def _first_rows(text: str, dialect: Dialect) -> tuple[list[list[str]], list[int]]:
    """The rows up to the first flaw, and how many lines lie before each."""
    reader = csv.reader(_lines(text), strict=True, **dialect)
    rows, starts = [], [0]
    with suppress(csv.Error):
        while starts[-1] < SAMPLE_ROWS and (row := next(reader, None)) is not None:
            rows.append(row)
            starts.append(min(reader.line_num, SAMPLE_ROWS))
    return rows, starts


def _fit(text: str, dialect: Dialect) -> tuple[int, int]:
    """How many lines the dialect splits into no more cells than the header, and how many cells that has."""
    rows, starts = _first_rows(text, dialect)
    header = header_position(rows)
    width = len(rows[header]) if rows else 0
    if width < 2 or (header == 1 and len(rows[0]) == 1 and _is_one_value(next(islice(_lines(text), 1, 2)))):
        return 0, 0
    return sum(starts[at + 1] - starts[at] for at, row in enumerate(rows) if 1 < len(row) <= width), width


def _is_one_value(line: str) -> bool:
    """Whether this is no header below a title, but "Smith, John" or "48.9,2.4" below the name of a lone column."""
    return bool(re.match('[^,;|\t"]*[,;|] ', line)) or not any(map(str.isalpha, line))


def _is_standard(file: BinaryIO, separator: str) -> bool:
    """Whether quotes enclose whole cells only. polars misreads stray ones, lone returns and UTF-16."""
    edge = f"\\x{{{ord(separator):x}}}"
    cell = rf'(?:(?:"[^"]*")+|[^"\r\n\x00{edge}]*)'
    file.seek(0)
    in_quotes = False
    while block := file.read(_BLOCK) + file.readline():
        if any(sign in block for sign in b'"\r\x00'):
            text = '"' * in_quotes + block.decode("utf-8-sig")
            in_quotes = block.count(b'"') % 2 != in_quotes
            if not pl.Series([text + '"' * in_quotes]).str.contains(rf"^{cell}(?:(?:{edge}|\r?\n){cell})*$").item():
                return False
    return not in_quotes


def _read_by_line(text: str, dialect: Dialect, lines_above: int) -> pl.DataFrame:
    reader = csv.reader(islice(_lines(text), lines_above, None), strict=True, **dialect)
    rows: list[list[str]] = []
    line = lines_above + 1
    try:
        for row in reader:
            width = len(rows[0] if rows else row)
            if extra := "".join(row[width:]).strip():
                raise InputError(
                    f"line {line} has {len(row)} cells but the header has {width}, which leaves {extra[:40]!r} over. "
                    f"Put quotes around values that hold {dialect['delimiter']!r}."
                )
            if row or width == 1:
                rows.append(row[:width] + [""] * (width - len(row)))
            line = lines_above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"line {line} has a quote that is not closed at the end of its cell, "
            f"or a cell past the limit of {MAX_CELL_LENGTH:,} characters ({error}). Mend that line."
        ) from error
    return pl.DataFrame(rows, schema={str(at): pl.String for at in range(len(rows[0]) if rows else 0)}, orient="row")
