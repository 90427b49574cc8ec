import csv
import datetime
import errno
import zipfile
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lfkit import InputError
from lfkit.tables.reading import read_frame
from lfkit.tables.writing import check_outputs, replacing, together, write_frame

FORMULAS = ["=cmd()", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", " =1", "\t=1", "{=1}"]
ORDINARY = ["007", "12345678901234567890", "-5", "-1.5e-3", "+44 20 7946", "NA", "NULL", "北京", 'a,"b"\nc', "'t Hooft"]
SUFFIXES = ["csv", "tsv", "CSV.GZ", "csv.bz2", "csv.xz", "csv.zst", "csv.zip", "parquet", "xlsx", "jsonl", "json"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_values_come_back_unchanged(tmp_path, suffix):
    values = [*FORMULAS, *ORDINARY, "'=1", None]
    frame = pd.DataFrame({"id": [f"-r{at}" for at in range(len(values))], "=value": values})
    write_frame(frame, tmp_path / f"out.{suffix}")
    assert read_frame(tmp_path / f"out.{suffix}").to_dict(as_series=False) == {
        "id": list(frame["id"]),
        "=value": values,
    }


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.text("'=+-@1a ,\"\n\r\t", max_size=4).filter(str.strip), max_size=2))
def test_escaping_can_always_be_undone(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "escaped.csv"
    values = [*values, "plain"]
    write_frame(pl.DataFrame({"value": values}).with_row_index(), path)
    assert read_frame(path)["value"].to_list() == values


def test_only_formulas_are_escaped_in_csv(tmp_path):
    write_frame(pl.DataFrame({"=name": FORMULAS[:-1] + ORDINARY}), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
        cells = [cell for (cell,) in csv.reader(file)]
    assert cells == ["'=name", *("'" + formula for formula in FORMULAS[:-1]), *ORDINARY]


def test_a_workbook_holds_no_formula_or_link(tmp_path):
    write_frame(pl.DataFrame({"=name": [*FORMULAS, "https://example.com"]}), tmp_path / "out.xlsx")
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        sheet = book.read("xl/worksheets/sheet1.xml").decode()
    assert sheet.count('t="s"') == len(FORMULAS) + 2
    assert "<f" not in sheet
    assert "hyperlink" not in sheet


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_types_become_cells(tmp_path, suffix):
    row = {
        "id": (2**60 + 1, "1152921504606846977"),
        "probability": (0.25, "0.25"),
        "price": (Decimal("1.5"), "1.5"),
        "gap": (float("nan"), None),
        "tags": (["=a", "b"], "=a|b"),
        "born": (datetime.date(1980, 3, 25), "1980-03-25"),
        "ok": (True, "true"),
    }
    write_frame(pl.DataFrame({name: [value] for name, (value, _) in row.items()}), tmp_path / f"out.{suffix}")
    assert read_frame(tmp_path / f"out.{suffix}").rows() == [tuple(text for _, text in row.values())]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_no_rows_keep_their_header(tmp_path, suffix):
    write_frame(pd.DataFrame(columns=["left_id", "right_id"]), tmp_path / f"out.{suffix}")
    assert read_frame(tmp_path / f"out.{suffix}").to_dict(as_series=False) == {"left_id": [], "right_id": []}


@pytest.mark.parametrize("frame", [pl.DataFrame({"a": ["x" * 40_000]}), pl.select(pl.int_range(2**20))])
def test_what_excel_would_cut_is_refused(tmp_path, frame):
    with pytest.raises(InputError, match="does not fit Excel"):
        write_frame(frame, tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("failure", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), InputError)]
)
def test_a_failure_keeps_the_old_file(tmp_path, failure, raised):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(raised), replacing(path) as draft:
        draft.write_text("half")
        raise failure
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@pytest.mark.parametrize("failure", [KeyboardInterrupt, InputError])
def test_outputs_written_together_are_all_new_or_all_old(tmp_path, failure):
    first, second = tmp_path / "first.csv", tmp_path / "second.csv"
    with together():
        for path in (first, second):
            write_frame(pl.DataFrame({"old": [1]}), path)
    with pytest.raises(failure), together():
        write_frame(pl.DataFrame({"new": [2]}), first)
        raise failure
    assert {path: path.read_text() for path in tmp_path.iterdir()} == {first: "old\n1\n", second: "old\n1\n"}
    write_frame(pl.DataFrame({"new": [2]}), first)
    assert first.read_text() == "new\n2\n"


def test_replacing_keeps_links_and_permissions(tmp_path):
    private, link = tmp_path / "private.csv", tmp_path / "link.csv"
    private.touch(mode=0o600)
    link.symlink_to(private)
    write_frame(pl.DataFrame({"a": [1]}), link)
    assert (link.is_symlink(), private.read_text(), private.stat().st_mode & 0o777) == (True, "a\n1\n", 0o600)


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        (["./in.csv"], "also an input"),
        (["link.csv"], "also an input"),
        (["out.csv", "./out.csv"], "also another output"),
        (["absent/out.csv"], "absent/out.csv.*No such file"),
        (["."], "is a folder"),
        (["out.xls"], r"\.xlsx"),
    ],
)
def test_bad_outputs_are_refused_early(tmp_path, monkeypatch, outputs, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").touch()
    (tmp_path / "link.csv").hardlink_to("in.csv")
    with pytest.raises(InputError, match=message):
        check_outputs(outputs, ["in.csv"])


def test_checking_good_outputs_leaves_no_trace(tmp_path):
    check_outputs([tmp_path / "out.csv", None], [tmp_path / "in.csv", None, pd.DataFrame()])
    assert not list(tmp_path.iterdir())


def test_an_output_may_not_join_the_parquet_folder_that_is_read(tmp_path):
    with pytest.raises(InputError, match="part of an input folder"):
        check_outputs([tmp_path / "result.parquet"], [tmp_path])
    check_outputs([tmp_path / "result.csv"], [tmp_path])


@pytest.mark.parametrize("suffix", ["json", "jsonl", "csv", "xlsx"])
def test_bytes_are_written_as_text(tmp_path, suffix):
    write_frame(pl.DataFrame({"id": ["a", "b"], "key": [b"\x00k", None]}), tmp_path / f"keys.{suffix}")
    assert read_frame(tmp_path / f"keys.{suffix}").rows() == [("a", r"b'\x00k'"), ("b", None)]
