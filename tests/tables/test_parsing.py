import datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lfkit.tables.kinds import find_kind
from lfkit.tables.parsing import day_first, decimal_comma, parse_dates, parse_numbers, parse_places

NO_DATE = (None, None, None)
few = settings(derandomize=True, max_examples=15, deadline=None)


@pytest.mark.parametrize(
    "column",
    [
        {"$1,234.50": 1234.5, "1,234": 1234, "-$5": -5, "US$ 3": 3, "1e3": 1000, ".5": 0.5, "12,34,567": 1234567},
        {"1.234,50 €": 1234.5, "1.234": 1234, "0,125": 0.125, "1\u202f234,5": 1234.5, "12,-": 12, "EUR 7": 7},
        {"(12.5)": -12.5, "12.5-": -12.5, "\u22123": -3, "１２": 12, "1’234.5": 1234.5, " 007 ": 7, "5%": 5},
        dict.fromkeys(["nan", "inf", "1e999", "A12", "1-2", "1.2.3", "020 7946 0958", "2020-01-02", "$", ""]),
    ],
)
def test_numbers(column):
    assert parse_numbers(pl.Series(list(column))).to_list() == list(column.values())


def test_the_decimal_sign_can_come_from_elsewhere():
    values = pl.Series(["1,234"])
    assert (decimal_comma(values), decimal_comma(pl.Series(["1,234", "0.5"]))) == (None, False)
    assert (parse_numbers(values).item(), parse_numbers(values, decimal_comma=True).item()) == (1234, 1.234)


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("1999-10-30T23:15:00.5+02:00", (1999, 10, 30)),
        ("19991030", (1999, 10, 30)),
        ("Sat, 30 Oct 1999 11:15:00 GMT", (1999, 10, 30)),
        ("October 30th, 1999", (1999, 10, 30)),
        ("10/30/1999 3:15 PM", (1999, 10, 30)),
        ("99-10-30", (1999, 10, 30)),
        ("30 de octubre de 1999", (1999, 10, 30)),
        ("1999年10月30日", (1999, 10, 30)),
        ("3. März 2004", (2004, 3, 3)),
        ("1999-10", (1999, 10, None)),
        ("10/1999", (1999, 10, None)),
        ("Oct 1999", (1999, 10, None)),
        ("1848-03-70", (1848, 3, 70)),
        ("19551392", (1955, 13, 92)),
        *((text, NO_DATE) for text in ["1999", "1999.10", "555-123-4567", "12345678", "May", "12 Main St"]),
    ],
)
def test_dates(text, date):
    assert parse_dates(pl.Series([text])).rows() == [date]


@few
@given(
    st.lists(st.dates(datetime.date(1936, 1, 1), datetime.date(2035, 12, 31))),
    st.sampled_from(["%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%y-%m-%d", "%d-%b-%y", "%A, %B %d, %Y"]),
)
def test_dates_agree_with_strftime(dates, form):
    dates = [*dates, datetime.date(1999, 10, 30)]
    assert parse_dates(pl.Series([date.strftime(form) for date in dates])).rows() == [d.timetuple()[:3] for d in dates]


def test_the_order_of_day_and_month_can_come_from_elsewhere():
    values = pl.Series(["01/02/2024", "2024-03-25"])
    assert (day_first(values), day_first(pl.Series(["13/02/2024"]))) == (None, True)
    assert parse_dates(values).rows() == [(2024, 2, 1), (2024, 3, 25)]
    assert parse_dates(values, day_first=False).rows() == [(2024, 1, 2), (2024, 3, 25)]


def test_a_column_of_codes_is_not_a_column_of_typos():
    assert set(parse_dates(pl.Series([str(20_004_700 + at) for at in range(50)])).rows()) == {NO_DATE}


@pytest.mark.parametrize(
    ("text", "second"),
    [
        ("1999-10-30T23:15:07.5+02:00", 83_707),
        ("1999-10-30 09:05", 32_700),
        ("Oct 30, 1999 12:30 AM", 1_800),
        ("30/10/1999 12:30 p.m.", 45_000),
        ("36463.75", 64_800),
        *((text, None) for text in ["1999-10-30", "1999-10-30 00:00:00", "36463"]),
    ],
)
def test_times(text, second):
    assert parse_dates(pl.Series([text, "at 9:30"]), with_time=True).rows() == [(1999, 10, 30, second), (None,) * 4]


def test_plain_and_written_values_keep_their_rows():
    dates = pl.Series(["3 May 2001", "1999-10-30", None, "3 May 2001", "soon"])
    assert parse_dates(dates).rows() == [(2001, 5, 3), (1999, 10, 30), NO_DATE, (2001, 5, 3), NO_DATE]
    assert parse_numbers(pl.Series(["$2", "1.5", None, "$2", "1.234"])).to_list() == [2, 1.5, None, 2, 1.234]


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["36463", "29305"], "code"),
        (["36463", "29305", "1999-10-30", "1980-03-25"], "date"),
        (["5550968006.0", "2369124472.0"], "code"),
        (["1999.0", "2004.0"], "number"),
        (["Ann"] * 50_000 + [str(at) for at in range(500)], "name"),
        ([f"AB-{at}" for at in range(20_000)], "code"),
    ],
)
def test_kinds(values, kind):
    assert find_kind(pl.Series(values)) == kind


def test_places():
    column = {
        "48.86, 2.35": (48.86, 2.35),
        "(-33.9 151.2)": (-33.9, 151.2),
        "POINT(-74 40.7)": (40.7, -74),
        "34.6° S, 58.4° W": (-34.6, -58.4),
        **dict.fromkeys(["95.0, 2.0", "1,234", "12,5", "1.234,50", "Paris"], (None, None)),
    }
    assert parse_places(pl.Series(list(column))).rows() == list(column.values())


def test_typed_columns():
    assert parse_numbers(pl.Series([1.5, float("inf")])).to_list() == [1.5, None]
    assert parse_dates(pl.Series([datetime.datetime(1999, 10, 30, 5)])).rows() == [(1999, 10, 30)]
    assert parse_dates(pl.Series([19991030.0, None])).rows() == [(1999, 10, 30), NO_DATE]


@few
@given(st.lists(st.none() | st.text("0129٣-/., :e$(may", max_size=12) | st.text()))
def test_any_text_gives_one_row_each(values):
    column = pl.Series(values, dtype=pl.String)
    assert len(parse_numbers(column)) == len(parse_dates(column)) == len(parse_places(column)) == len(values)
