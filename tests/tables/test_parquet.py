import json

import pandas as pd
import polars as pl
import pytest

from lfkit import InputError
from lfkit.tables.reading import read_frame, read_verbatim

ROWS = pd.DataFrame({"name": ["Ann", "Bo", "Cy"], "year": [2020, 2021, 2021], "zip": ["007", "a/b =c", None]})


@pytest.mark.parametrize("keys", [["year"], ["zip"], ["year", "zip"]])
def test_a_partition_column_comes_back(tmp_path, keys):
    ROWS.to_parquet(tmp_path / "day=1" / "pandas", partition_cols=keys)
    pl.from_pandas(ROWS).write_parquet(tmp_path / "polars", partition_by=keys)
    for folder in ("day=1/pandas", "polars"):
        for frame in (read_frame(tmp_path / folder), read_verbatim(tmp_path / folder)[1]):
            assert frame.sort("name").to_dicts() == pl.from_pandas(ROWS).to_dicts()


def test_a_writers_own_files_hold_no_rows(tmp_path):
    for name in ("part-0.parquet", "000001_0", "_temporary/0/part-0.parquet", ".staging/part-0.parquet"):
        pl.from_pandas(ROWS).write_parquet(tmp_path / name, mkdir=True)
    for name in ("._part-0.parquet", "_SUCCESS", "README"):
        (tmp_path / name).write_text("no table")
    assert read_frame(tmp_path)["name"].to_list() == [*ROWS["name"]] * 2


def test_an_unnamed_index_is_no_column(tmp_path):
    ROWS.set_axis([9, 4, 7]).to_parquet(tmp_path / "a.parquet")
    assert read_frame(tmp_path / "a.parquet").columns == read_frame(tmp_path).columns == [*ROWS]


def delta(folder, commits):
    (folder / "_delta_log").mkdir(parents=True)
    for name in ("old", "new", "never committed"):
        pl.DataFrame({"name": [name]}).write_parquet(folder / "year=2020" / f"{name}.parquet", mkdir=True)
    for version, actions in commits.items():
        (folder / "_delta_log" / f"{version:020}.json").write_text("\n".join(map(json.dumps, actions)))
    return folder


def action(verb, name):
    return {verb: {"path": f"year=2020/{name}.parquet", "partitionValues": {"year": "2020"}}}


def test_a_delta_table_has_only_its_current_rows(tmp_path):
    folder = delta(tmp_path / "t", {0: [action("add", "old")], 1: [action("add", "new"), action("remove", "old")]})
    assert read_frame(folder).rows() == read_frame(folder / "year=2020").rows() == [("new", 2020)]
    with pytest.raises(InputError, match="Delta table 't'"):
        read_frame(tmp_path)


@pytest.mark.parametrize("commits", [{10: [action("add", "new")]}, {0: [{"protocol": {"minReaderVersion": 3}}]}])
def test_a_delta_table_that_needs_its_own_reader_is_refused(tmp_path, commits):
    with pytest.raises(InputError, match="read_delta"):
        read_frame(delta(tmp_path, commits))
