import numpy as np
import pandas as pd
import pytest

TOWNS = [
    ("02139", "Cambridge", "Middlesex", "MA"),
    ("10001", "New York", "Manhattan", "NY"),
    ("60601", "Chicago", "Cook", "IL"),
    ("73301", "Austin", "Travis", "TX"),
    ("94105", "San Francisco", "Bay", "CA"),
    ("98101", "Seattle", "King", "WA"),
]


@pytest.fixture
def towns():
    return pd.DataFrame(TOWNS, columns=["zip", "city", "county", "state"])


@pytest.fixture
def clean(towns):
    """120 orders. Row i is from town i % 6."""
    table = pd.concat([towns] * 20, ignore_index=True)
    return table.assign(weight=np.random.default_rng(0).integers(1, 500, len(table)).astype(str))


@pytest.fixture
def spoil(clean):
    def spoiled(cells):
        table = clean.copy()
        for cell, value in cells.items():
            table.loc[cell] = value
        return table

    return spoiled
