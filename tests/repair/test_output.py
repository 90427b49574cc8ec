import csv
import datetime as dt

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from lfkit import InputError
from lfkit.repair import FixingRule, Repairer, RepairOracle, repair_table

UNTIDY = ",name,name, note,\n0,007, ,=1+1,\n,,,,\n1,teh,NA,'@x,\nTotal,,,,\n"


def test_an_untidy_file_comes_back_as_it_was(tmp_path):
    (tmp_path / "in.csv").write_text(UNTIDY + "\n")
    Repairer([FixingRule("name", "teh", "the")]).fit(tmp_path / "in.csv").write(tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == UNTIDY.replace("teh", "the")


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(st.lists(st.text(" a1,\"\n=é'", max_size=4), min_size=3, max_size=3), max_size=4))
def test_any_cells_survive(tmp_path_factory, rows):
    folder, rows = tmp_path_factory.mktemp("cells"), [["first", "second", "third"], *rows]
    with (folder / "in.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    Repairer().fit(folder / "in.csv").write(folder / "out.csv")
    with (folder / "out.csv").open(newline="", encoding="utf-8") as file:
        assert list(csv.reader(file)) == rows


def test_a_new_value_is_never_a_live_formula(tmp_path):
    (tmp_path / "in.csv").write_text("a,b\nx,1\n")
    Repairer([FixingRule("a", "x", "=cmd()")]).fit(tmp_path / "in.csv").write(tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "a,b\n'=cmd(),1\n"


def test_the_input_is_never_overwritten(tmp_path):
    (tmp_path / "in.csv").write_text(UNTIDY)
    with pytest.raises(InputError, match="also an input"):
        Repairer().fit(tmp_path / "in.csv").write(tmp_path / "in.csv")
    assert (tmp_path / "in.csv").read_text() == UNTIDY


def test_a_pandas_frame_keeps_its_index_and_types():
    def frame(count, share, kind, day):
        columns = {"count": [count, 2], "share": [share, None], "kind": pd.Categorical([kind, "b"], ["a", "b"])}
        return pd.DataFrame(columns | {"day": [day, day.max], 7: [" ", {1}]}, pd.Index(["r", "r"], name="key"))

    dirty = frame(1, 1.0, "a", dt.date(2020, 1, 1))
    fixes = [("count", 1, 5), ("share", 1, 0.5), ("kind", "a", "b"), ("day", "2020-01-01", "2021-02-03")]
    repaired = repair_table(dirty, rules=[FixingRule(*fix) for fix in fixes])
    pd.testing.assert_frame_equal(repaired, frame(5, 0.5, "b", dt.date(2021, 2, 3)))
    pd.testing.assert_frame_equal(dirty, frame(1, 1.0, "a", dt.date(2020, 1, 1)))


def test_a_value_of_another_type_leaves_the_other_cells_alone():
    repaired = repair_table(
        pd.DataFrame({"n": [1, 2], "m": [1, 2]}), rules=[FixingRule("n", 1, "one"), FixingRule("m", 1, "")]
    )
    assert repaired.to_numpy().tolist() == [["one", None], [2, 2]]


def test_polars_and_parquet_keep_their_types(tmp_path):
    dirty = pl.DataFrame({"id": [2**60 + 1, None], "n": pl.Series([1, 2], dtype=pl.Int8), " s": [" ", ""]})
    right, rules = dirty.with_columns(n=pl.Series([5, 2], dtype=pl.Int8)), [FixingRule("n", 1, 5)]
    assert repair_table(dirty, rules=rules).equals(right)
    dirty.write_parquet(tmp_path / "in.parquet")
    repairer = Repairer(rules).fit(tmp_path / "in.parquet")
    repairer.write(tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(right)
    assert repairer.table_["id"][0] == 2**60 + 1
    assert dirty["n"].to_list() == [1, 2]


@pytest.mark.parametrize(
    "columns", [{}, {"a": [], "b": []}, {"a": ["x"], "b": ["y"]}, {"a": [None] * 9, "b": [""] * 9}]
)
def test_tiny_and_blank_tables(columns):
    table = pd.DataFrame(columns)
    master = table if columns else None
    assert repair_table(table, master=master, budget=2, ask=RepairOracle(table), mine=True).equals(table)


def test_a_markdown_fence_is_no_row(tmp_path):
    (tmp_path / "in.csv").write_text("```csv\nname,size\nAnn,1\nBo,2\n```\n")
    Repairer().fit(tmp_path / "in.csv").write(tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "name,size\nAnn,1\nBo,2\n"


def test_a_workbook_keeps_the_values_and_types_of_its_cells(tmp_path):
    cells = [2.5e-10, 0.1234567890123, "007", True, dt.date(2020, 1, 2), dt.time(10, 30), dt.timedelta(hours=30), 5]
    cells += [dt.datetime(2020, 1, 2, 3, 4, 5), 12]
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, "abcdefghij")
        for at, cell in enumerate(cells):
            shown = {dt.timedelta: "[h]:mm", dt.date: "d/m/yy", dt.time: "h:mm", dt.datetime: "d/m/yy h:mm"}
            sheet.write(1, at, cell, book.add_format({"num_format": shown.get(type(cell), "General")}))
    Repairer([FixingRule("h", 5, 0.1 + 0.2)]).fit(tmp_path / "in.xlsx").write(tmp_path / "out.xlsx")
    written = CalamineWorkbook.from_path(tmp_path / "out.xlsx").get_sheet_by_index(0, load_merged_cells=False)
    assert written.to_python()[1] == [*cells[:7], 0.1 + 0.2, *cells[8:]]
