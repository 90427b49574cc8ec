import pandas as pd
from click.testing import CliRunner

import lfkit
from lfkit.cli import main


def test_link_names_sources_by_their_files_and_saves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"name": ["Ann Lee", "Bo Chan"], "born": ["1990-01-31", "1975-06-02"]}).to_csv("shop.csv", index=False)
    pd.DataFrame({"Name": ["Lee, Ann"], "born": ["31/1/1990"]}).to_csv("club.csv", index=False)
    done = CliRunner().invoke(main, ["link", "shop.csv", "club.csv", "--entities", "all.csv", "--save", "model"])
    assert done.stdout.splitlines() == ["source,id,cluster", "shop,0,0", "shop,1,1", "club,0,0"]
    assert len(pd.read_csv("all.csv")) == 2
    assert lfkit.load("model").explain("shop:0", "club:0").label == "match"
    assert "--sync" in CliRunner().invoke(main, ["link", "shop.csv", "club.csv", "--model", "model"]).stderr
