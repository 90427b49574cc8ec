import bz2
import csv
import datetime
import gzip
import io
import lzma
import os
import subprocess
import sys
import threading
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from lfkit import InputError
from lfkit.tables.reading import read_frame
from lfkit.tables.table import load_table

CLEAN = 'id,name,note\n007,José Müller,"tea, coffee"\n12345678901234567890,NA,\n3,Null,"a ""b"""\n'
COLUMNS = ["id", "name", "note"]
ROWS = [("007", "José Müller", "tea, coffee"), ("12345678901234567890", "NA", None), ("3", "Null", 'a "b"')]


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_frame(tmp_path / name)

    return read


def saved(**dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([COLUMNS, *ROWS])
    return text.getvalue()


def workbook(**sheets):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return data.getvalue()


def zipped(*names):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name in names:
            archive.writestr(name, CLEAN)
    return data.getvalue()


def patched(archive, field, value):
    """Set a byte in the archive's directory: its flags or its method."""
    at = archive.index(b"PK\x01\x02") + field
    return archive[:at] + bytes([value]) + archive[at + 1 :]


FORMS = {
    "clean.csv": CLEAN,
    "semicolons.csv": saved(delimiter=";"),
    "tabs.tsv": saved(delimiter="\t"),
    "pipes.txt": saved(delimiter="|"),
    "hint.csv": "sep=;\r\n" + saved(delimiter=";"),
    "quoted.csv": saved(quoting=csv.QUOTE_ALL),
    "backslashes.csv": CLEAN.replace('""b""', '\\"b\\"'),
    "old-mac.csv": saved(lineterminator="\r"),
    "spaces.csv": 'id, name, note\n007, José Müller, "tea, coffee"\n12345678901234567890, NA, \n3, Null, "a ""b"""',
    "stray-quotes.csv": CLEAN.replace('"a ""b"""', 'a "b"'),
    "short-row.csv": CLEAN.replace("NA,", "NA"),
    "trailing-commas.csv": CLEAN.replace("\n", ",,\n"),
    "empty-rows.csv": "\n" + CLEAN.replace("\n", "\n,,\n \n"),
    "title.csv": "Customers\n" + CLEAN,
    "padded-title.csv": "Customers;;\n;;\n" + saved(delimiter=";"),
    "notes.csv": "Customers\nExported,2024-01-31\nBy,Ann\n\n" + CLEAN,
    "groups.csv": "Who,,What\n" + CLEAN,
    "fenced.csv": f"```csv\n{CLEAN}```\n",
    "quoted-bom.csv": saved(quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "no-bom.txt": saved(delimiter="\t").encode("utf-16-le"),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "unicode.txt": saved(delimiter="\t").encode("utf-16"),
    "windows.csv": CLEAN.encode("cp1252"),
    "a[1].CSV.GZ": gzip.compress(CLEAN.encode()),
    "a.csv.bz2": bz2.compress(CLEAN.encode()),
    "a.csv.xz": lzma.compress(CLEAN.encode()),
    "a.zip": zipped("a.csv", "__MACOSX/._a.csv"),
    "plain.xlsx": workbook(data=[COLUMNS, *ROWS]),
    "title.xlsx": workbook(cover=[["Read me"], ["first"]], data=[["Customers"], [], COLUMNS, *ROWS]),
    "a.jsonl": '{"id": "007", "name": "José Müller", "note": "tea, coffee"}\r\n\n'
    '{"name": "NA", "id": 12345678901234567890}\r{"id": 3, "name": "Null", "note": "a \\"b\\""}',
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_a_file_reads_as_the_clean_one(read, name):
    frame = read(FORMS[name], name)
    assert (frame.columns, frame.rows()) == (COLUMNS, ROWS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,name\n", {"id": [], "name": []}),
        ("id,name\n1, \n2,\n", {"id": ["1", "2"], "name": [None, None]}),
        ("id,a,b\n1,,\n2,,\n3,x,y\n", {"id": ["1", "2", "3"], "a": [None, None, "x"], "b": [None, None, "y"]}),
        ("Who,,Where,,When,\na,b,c,d,e,f\n1,2,3,4,5,6\n", dict(zip("abcdef", map(list, "123456"), strict=True))),
        (",name\n0,Ann\n", {"column_1": ["0"], "name": ["Ann"]}),
        ("id,,name\nA,x,Ann\nB,y,Bo\n", {"id": ["A", "B"], "column_2": ["x", "y"], "name": ["Ann", "Bo"]}),
        ("```\nname\nAnn\n```", {"name": ["Ann"]}),
        ("id,name\n1,\u3000\n2,é\n", {"id": ["1", "2"], "name": [None, "é"]}),
        ("a,a,a_2\n1,2,3\n", {"a": ["1"], "a_3": ["2"], "a_2": ["3"]}),
        ("*,^a.*$\n1,'=x\n", {"column_1": ["1"], "column_2": ["=x"]}),
        ("name\nAnn Lee\n", {"name": ["Ann Lee"]}),
        ("name\nLee, Ann\nRay, Bob\n", {"name": ["Lee, Ann", "Ray, Bob"]}),
        ("place\n48.9,2.4\n51.5,0.1\n", {"place": ["48.9,2.4", "51.5,0.1"]}),
        ("id;price\n1;2,5\n2;3,5\n", {"id": ["1", "2"], "price": ["2,5", "3,5"]}),
        ('id,size\n1,5" disk\n2,3" disk\n', {"id": ["1", "2"], "size": ['5" disk', '3" disk']}),
        ('id\ttitle\n1\t"Emma" by Austen\n', {"id": ["1"], "title": ['"Emma" by Austen']}),
        ('id,path\n1,"C:\\new\\"\n', {"id": ["1"], "path": ["C:\\new\\"]}),
        (
            "id,name\n1,'art\\'s, ltd'\n2,'le bec'\n3,'a b'\n",
            {"id": list("123"), "name": ["art's, ltd", "le bec", "a b"]},
        ),
        ("id,name\n1,'t Hooft\n2,O'Hara\n", {"id": ["1", "2"], "name": ["'t Hooft", "O'Hara"]}),
        ("x^2,y\n1,2\n", {"x^2": ["1"], "y": ["2"]}),
        ("id,code\n1,~{abcd~}\n", {"id": ["1"], "code": ["~{abcd~}"]}),
        ("firm,debt\nA,2\nB,3\nTotal,5\n", {"firm": ["A", "B"], "debt": ["2", "3"]}),
        ("firm,debt\nA,2\nTotal,7\n", {"firm": ["A", "Total"], "debt": ["2", "7"]}),
    ],
)
def test_small_files(read, text, expected):
    assert read(text).to_dict(as_series=False) == expected


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Иван Петров", "cp1251"),
        ("鈴木さくら 東京都新宿区 株式会社ヤマダ", "cp932"),
        ("上海交通大学", "gbk"),
        ("Małgorzata Dąbrowska", "cp1250"),
    ],
)
def test_other_scripts(read, name, encoding):
    assert read(f"id,name\n1,{name}\n2,{name}\n".encode(encoding))["name"].to_list() == [name, name]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_the_file(read, encoding):
    assert read(("id,name\n" + "1,John Smith\n" * 30_000 + "2,José\n").encode(encoding))["name"][-1] == "José"


@pytest.mark.parametrize(("last", "value"), [('"a\nb"', "a\nb"), ('5" or 3"', '5" or 3"')])
def test_quotes_far_down_a_file_of_cells_with_many_lines(read, last, value):
    cell = "a line\n" * 1_000
    frame = read("id,text\n" + f'1,"{cell}"\n' * 400 + f"2,{last}\n")
    assert frame["text"].to_list() == [cell] * 400 + [value]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.tuples(*[st.text('ab,;\t|"\n\\é ', max_size=5)] * 2), max_size=4),
    st.sampled_from(",;\t|"),
)
def test_reads_what_the_csv_module_writes(tmp_path_factory, cells, separator):
    path = tmp_path_factory.getbasetemp() / "random.csv"
    rows = [(str(at), *row) for at, row in enumerate(cells)]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([COLUMNS, *rows])
    assert read_frame(path).rows() == [tuple(cell if cell.strip() else None for cell in row) for row in rows]


def test_workbook_cells_read_as_they_were_typed(read):
    data = workbook(data=[["id", "born", "price"], [123456789012345, datetime.date(1980, 3, 25), 19.99]])
    assert read(data, "a.xlsx").rows() == [("123456789012345", "1980-03-25", "19.99")]


def test_workbook_numbers_keep_their_digits_and_times_stay_times(read):
    data = workbook(data=[[*"abcd"], [2.5e-10, 0.1234567890123, datetime.time(10, 30), True]])
    assert read(data, "a.xlsx").rows() == [("2.5e-10", "0.1234567890123", "10:30:00", "true")]


@pytest.mark.parametrize("offset", ["+05:30", "-03:30", "+14:00"])
def test_times_at_any_offset_keep_their_clock(tmp_path, offset):
    frame = pd.DataFrame({"at": pd.to_datetime([f"2020-01-01T00:10{offset}", None])})
    frame.to_parquet(tmp_path / "a.parquet")
    for source in (frame, tmp_path / "a.parquet", tmp_path):
        assert read_frame(source).rows() == [(f"2020-01-01 00:10:00{offset}",), (None,)]


def test_json_keeps_spelling_and_lists(read):
    frame = read('[{"price": 1.50, "tags": ["a", 1], "ok": true}, {"tags": "b", "price": NaN}]', "a.json")
    assert frame.rows() == [("1.50", ["a", "1"], "true"), (None, ["b"], None)]


@pytest.mark.parametrize("value", ["1.50", "1e3", "-7", "true", "12345678901234567890123", "0.1234567890123456789012"])
@pytest.mark.parametrize("first", ['"x"', "1", "false"])
def test_json_lines_keep_a_late_key_and_its_spelling(read, first, value):
    frame = read(f'{{"a": {first}}}\n' * 150 + f'{{"a": {value}, "late": {value}}}', "a.jsonl")
    assert (frame.row(0), frame.row(-1)) == ((first.strip('"'), None), (value, value))


def test_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[CLEAN.encode("cp1252")], daemon=True).start()
    assert read_frame(tmp_path / "pipe").rows() == ROWS


REFUSED = {
    "empty.csv": ("", "is empty"),
    "blank.csv": (" \n\n", "is empty"),
    "long-row.csv": ("Title\nid,name\n1,Ann\n2,Lee, Bob\n", "line 4 has 3 cells.*'Bob'"),
    "open-quote.csv": ('id,name\n1,"Ann\n2,Bob\n3,Eve"x"\n4,"\n', "line 2 has a quote"),
    "long-cell.csv": ("id,text\n1," + "x" * 1_000_001, "1,000,000"),
    "wide.csv": (",".join(f"c{at}" for at in range(10_001)), "10,001 columns.*10,000"),
    "misnamed.csv": (workbook(data=[COLUMNS]), "not text"),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:30], "ended before"),
    "two.zip": (zipped("a.csv", "b.csv"), "2 files"),
    "text.xlsx": (CLEAN, "not an Excel workbook"),
    "two.xlsx": (workbook(old=[COLUMNS, *ROWS], new=[COLUMNS, *ROWS]), "'old', 'new'"),
    "text.parquet": (CLEAN, "not a parquet file"),
    "bad-byte.csv": ((CLEAN + "4,Zoë,\n").encode() + b"5,a\xffb,\n", "line 6 has the byte 0xff"),
    "password.zip": (patched(zipped("a.csv"), 8, 1), "password"),
    "deflate64.zip": (patched(zipped("a.csv"), 10, 9), "compression"),
    "cut.jsonl": ('{"id": 1}\n{"id": ', "line 2"),
    "numbers.jsonl": ("1\n2\n", "JSON object"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(read, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(content, name)


def test_what_is_no_table(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv.*No such file"):
        read_frame(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="not a list"):
        read_frame([1, 2])


def test_a_csv_file_loads_no_heavy_library(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN, encoding="utf-8")
    code = "import sys; from lfkit.tables.table import load_table; load_table('a.csv', name='a'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert not {"pandas", "pyarrow", "python_calamine"} & set(loaded)


def test_an_awkward_pandas_frame():
    frame = pd.DataFrame(
        {
            0: [1, 2, 3],
            "mixed": ["a", 7, np.nan],
            "float": [0.5, np.nan, 2],
            "lists": [["a", "b"], None, "c"],
            "category": pd.Categorical(["x", None, " "]),
            "nullable": pd.array([1, None, 3], dtype="Int64"),
            "huge": [10**30, 1, None],
            "when": pd.to_datetime(["2020-01-02", None, None]),
            "month": pd.PeriodIndex(["2020-01", None, None], freq="M"),
            "nothing": [None] * 3,
            "again": [True, False, None],
        },
        index=[5, 5, 1],
    ).rename(columns={"again": "mixed"})
    before = frame.copy()
    assert read_frame(frame).to_dict(as_series=False) == {
        "0": [1, 2, 3],
        "mixed": ["a", "7", None],
        "float": [0.5, None, 2.0],
        "lists": [["a", "b"], None, ["c"]],
        "category": ["x", None, None],
        "nullable": [1, None, 3],
        "huge": [str(10**30), "1", None],
        "when": [datetime.datetime(2020, 1, 2), None, None],
        "month": ["2020-01", None, None],
        "nothing": [None] * 3,
        "mixed_2": [True, False, None],
    }
    pd.testing.assert_frame_equal(frame, before)


def test_a_polars_frame_gets_null_for_blanks():
    frame = pl.DataFrame({"x": [float("nan"), 1.0], "kind": pl.Series(["", "a"], dtype=pl.Enum(["", "a"]))})
    assert read_frame(frame).rows() == read_frame(frame.lazy()).rows() == [(None, None), (1.0, "a")]


@pytest.mark.parametrize(
    ("frame", "shape"),
    [
        (pd.DataFrame(), (0, 0)),
        (pd.DataFrame(columns=["id", "name"]), (0, 1)),
        (pd.DataFrame(index=range(3)), (3, 0)),
        (pd.DataFrame({"id": [4, 5]}), (2, 0)),
        (pd.DataFrame({"name": [None, ""]}), (2, 1)),
    ],
)
def test_tables_with_nothing_in_them(frame, shape):
    table = load_table(frame, name="left")
    assert (len(table), table.frame.shape) == (shape[0], shape)


@pytest.mark.parametrize(
    ("frame", "id", "name", "ids"),
    [
        (pd.DataFrame({"size": ["a", "b"]}, index=[7, 7]), None, "id", [0, 1]),
        (pd.DataFrame({"size": ["a", "b"], "ID": [8, 9]}), None, "ID", [8, 9]),
        (pd.DataFrame({"size": ["a", "b"], "id": [8, 9]}).set_index("id"), None, "id", [8, 9]),
        (pd.DataFrame({"size": ["a", "b"], "Row key": ["x", "y"]}), "row key", "Row key", ["x", "y"]),
        (pd.DataFrame({"size": ["a", "b"], "Row key": ["x", "y"]}), "row_key", "Row key", ["x", "y"]),
    ],
)
def test_ids(frame, id, name, ids):
    table = load_table(frame, name="left", id=id)
    assert (table.ids.name, table.ids.to_list(), table.frame.columns) == (name, ids, ["size"])


def test_loading_leaves_the_frame_alone():
    frame = pl.DataFrame({"id": [1, 1], "key": [1, 2]})
    assert load_table(frame, name="left", id="key").frame.columns == ["id"]
    assert frame.columns == ["id", "key"]


@pytest.mark.parametrize(
    ("ids", "column", "message"),
    [
        (["a", "b"], "key", "'right' has no column 'key'.*'id'"),
        (["a", "b", "a"], None, "'right' repeats the ids 'a' in"),
        (["a", " ", None], None, "'right' has no id.*rows 2, 3"),
    ],
)
def test_bad_ids(ids, column, message):
    with pytest.raises(InputError, match=message):
        load_table(pd.DataFrame({"id": ids}), name="right", id=column)
