import pandas as pd
import polars as pl
import pytest

import lfkit
from lfkit.repair import Repairer, RepairOracle

TOWNS = pd.DataFrame({"zip": ["02139"] * 8 + ["10001"] * 8, "city": ["Cambridge"] * 8 + ["New York"] * 8})


@pytest.fixture(scope="module")
def repairer():
    return Repairer().fit(TOWNS)


def test_one_new_row_is_repaired_by_the_fitted_rows(repairer):
    row = pd.DataFrame({"note": ["x"], "CITY": ["Cambrdige"], "zip": ["02139"]}, index=[40])
    pd.testing.assert_frame_equal(repairer.predict(row), row.assign(CITY="Cambridge"))
    assert repairer.repaired(row).changes[["row", "column", "old"]].to_numpy().tolist() == [[0, "CITY", "Cambrdige"]]
    assert row["CITY"].tolist() == ["Cambrdige"] and repairer.changes_.empty


def test_new_rows_bear_each_other_out(repairer):
    new = pl.DataFrame({"zip": ["94110"] * 8, "city": ["San Francisco"] * 7 + ["San Fransisco"]})
    assert repairer.predict(new)["city"].to_list() == ["San Francisco"] * 8


def test_clean_rows_and_no_rows_stay_as_they_are(repairer):
    for table in (TOWNS, TOWNS.head(0)):
        pd.testing.assert_frame_equal(repairer.predict(table), table)


def test_a_missing_column_is_named(repairer):
    with pytest.raises(lfkit.InputError, match="no column 'zip'"):
        repairer.predict(TOWNS[["city"]])


def test_the_fitted_table_gets_the_fitted_repairs_and_answers():
    orders = lfkit.datasets.orders(150)
    repairer = Repairer().fit(orders.dirty).refine(8, RepairOracle(orders.clean))
    pd.testing.assert_frame_equal(repairer.predict(orders.dirty), repairer.table_)


def test_rewrites_that_people_taught_apply_to_new_values():
    person = RepairOracle(pd.DataFrame({"size": ["12", "16"] * 20}))
    repairer = Repairer().fit(pd.DataFrame({"size": ["12 oz", "16 oz"] * 20})).refine(2, person)
    assert repairer.predict(pd.DataFrame({"size": ["8 oz", "20"]}))["size"].tolist() == ["8", "20"]


def test_the_master_data_is_kept():
    master = pd.DataFrame({"zip": ["02139", "10001", "94110"], "city": ["Cambridge", "New York", "San Francisco"]})
    new = pd.DataFrame({"zip": ["94110"], "city": ["San Fransisco"]})
    assert Repairer(master=master).fit(TOWNS).predict(new)["city"].tolist() == ["San Francisco"]


def test_a_fit_to_no_rows_is_not_taken_for_a_clean_bill():
    with pytest.raises(lfkit.InputError, match="nothing to learn from"):
        Repairer().fit(TOWNS.head(0)).predict(TOWNS)
