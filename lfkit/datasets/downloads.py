"""Public matching benchmarks, downloaded on request from pinned addresses."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from lfkit.datasets.shapes import TwoTables
from lfkit.errors import InputError, needing_extra

Folder = str | os.PathLike[str] | None


class Published(NamedTuple):
    """Where a set is, and the name and SHA-256 of its left table, its right table and its matches."""

    address: str
    checksums: dict[str, str]


PUBLISHED = {
    "abt-buy": Published(
        "https://raw.githubusercontent.com/chibuzorwilliams/fuzzy-join-llm/56e83f61aeac1fc027ba3226b21b6a07d2115ec3"
        "/data/abt-buy/data_original",
        {
            "abt.csv": "ed6dbe5ac508e2e27ec7f78948875d4f754b6753674c65ccda3bf903ddaa13ea",
            "buy.csv": "37d78c33f85b27e92be1d8ee1b863ba7107dfe369c6ca1dc7961c89b460dd47a",
            "abt_buy_perfect_mapping.csv": "20af553a0846712de11703e2b9569988468d5c639650348dd5a059f4bb861b6a",
        },
    ),
    "dblp-acm": Published(
        "https://raw.githubusercontent.com/scify/JedAIToolkit/134869c94299bf40877097cce1075b127b18650e"
        "/data/cleanCleanErDatasets/DBLP-ACM",
        {
            "DBLP2.csv": "a74ced040108a9aea20345a8e21f763a03e284abc22b4b99d64b44e47a99485c",
            "ACM.csv": "32055f1dfa619a4fdca33e7de729c66686a2fb3c71589921a6a3bd3af389120e",
            "DBLP-ACM_perfectMapping.csv": "d9d7c9feaba3d19a2e73ba8bd6ae08407d8b16082881f6e55abc2d703682d53a",
        },
    ),
    "fodors-zagats": Published(
        "https://raw.githubusercontent.com/chu-data-lab/zeroer/4c1ea6acd2c214b32b2e52cca9b8d50afc180220"
        "/datasets/fodors_zagats",
        {
            "fodors.csv": "596476f1684c8cc89ed386cd13538fdad47697c93d5d16672cf0c3f38e012eec",
            "zagats.csv": "2fb49939643afa0559ec22f2fcf98e659023cbbbb5f45fdb4e26d54321b69d7d",
            "matches_fodors_zagats.csv": "b336a18c8295e7b69deb709bae7d9cdb4828467fcf25a204b8011dd9496a5db7",
        },
    ),
}


def abt_buy(folder: Folder = None) -> TwoTables:
    """Download Abt-Buy: 1,081 and 1,092 products from two shops, with 1,097 matches.

    The data are by Köpcke, Thor and Rahm, of Leipzig University's database group (VLDB 2010).

    Parameters
    ----------
    folder : path
        Where downloads are kept, by default in the user's cache. Files that are there already need no network.

    Examples
    --------
    >>> import lfkit
    >>> left, right, matches = lfkit.datasets.abt_buy()  # doctest: +SKIP
    """
    return _load("abt-buy", folder)


def dblp_acm(folder: Folder = None) -> TwoTables:
    """Download DBLP-ACM: 2,616 and 2,294 papers from two bibliographies, with 2,224 matches.

    The data are by Köpcke, Thor and Rahm, of Leipzig University's database group (VLDB 2010).

    Parameters
    ----------
    folder : path
        As in `abt_buy`.

    Examples
    --------
    >>> import lfkit
    >>> left, right, matches = lfkit.datasets.dblp_acm()  # doctest: +SKIP
    """
    return _load("dblp-acm", folder)


def fodors_zagats(folder: Folder = None) -> TwoTables:
    """Download Fodors-Zagats: 533 and 331 restaurants from two guides, with 112 matches.

    The data are by Sheila Tejada, through the RIDDLE repository. The column ``class`` is the truth, so it is left out.

    Parameters
    ----------
    folder : path
        As in `abt_buy`.

    Examples
    --------
    >>> import lfkit
    >>> left, right, matches = lfkit.datasets.fodors_zagats()  # doctest: +SKIP
    """
    left, right, matches = _load("fodors-zagats", folder, quotechar="'", escapechar="\\")
    return TwoTables(left.drop(columns="class"), right.drop(columns="class"), matches)


def _load(name: str, folder: Folder, **dialect: Any) -> TwoTables:
    left, right, matches = (
        pd.read_csv(path, dtype=str, encoding="latin-1", keep_default_na=False, na_values=[""], **dialect)
        for path in _fetch(name, folder)
    )
    return TwoTables(left, right, matches.set_axis(["left_id", "right_id"], axis="columns"))


def _fetch(name: str, folder: Folder) -> list[str]:
    with needing_extra("downloads", "loading a public data set"):
        import pooch

    address, checksums = PUBLISHED[name]
    kept = Path(pooch.os_cache("lfkit") if folder is None else folder) / name
    paths = []
    for file, checksum in checksums.items():
        url = f"{address}/{file}"
        try:
            paths.append(pooch.retrieve(url, checksum, file, kept))
        except OSError as error:
            raise InputError(f"Could not download {url}. Try again, or put the file in {kept}. ({error})") from error
        except ValueError as error:
            raise InputError(f"{url} gave a file with another checksum. Put the original in {kept}.") from error
    return paths
