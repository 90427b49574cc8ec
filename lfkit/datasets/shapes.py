"""The shapes that the matching sets share."""

from typing import NamedTuple

import pandas as pd


class TwoTables(NamedTuple):
    """Two tables with an ``id`` each, and all their true matches as ``left_id`` and ``right_id``."""

    left: pd.DataFrame
    right: pd.DataFrame
    matches: pd.DataFrame


class OneTable(NamedTuple):
    """A table with an ``id``, and each row's true cluster as ``id`` and ``cluster``."""

    records: pd.DataFrame
    clusters: pd.DataFrame
