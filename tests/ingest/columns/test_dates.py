"""Dates and times become features in each common spelling, and ambiguous ones are reported."""

import numpy as np
import pandas as pd
import pytest

from graph_al import Graph, UserError
from graph_al.ingest.columns.node_tables import read_node_table
from graph_al.ingest.ids import NO_IDS
from graph_al.ingest.sources import Sources
from tests.ingest.support import read

pytestmark = pytest.mark.usefixtures("folder")

TIMES = pd.to_datetime(
    ["2019-03-01 00:30", "2020-02-29 12:00", "2021-12-25 23:59", None, "2022-07-04 09:05"]
).as_unit("s")
SECONDS = (TIMES - pd.Timestamp(0)).total_seconds().to_numpy()
AMBIGUOUS = ["01/02/2020", "02/01/2020", "03/04/2021"]


def read_column(cells, name="joined", **options):
    return read(None, pd.DataFrame({"id": range(len(cells)), name: cells}), **options)


def seconds_of(ingested):
    (encoder,) = ingested.table_encoders[""].dates
    return encoder.origin + 86_400.0 * ingested.graph.blocks[0].values[:, 0].astype(float)


@pytest.mark.parametrize(
    "cells",
    [
        TIMES,
        TIMES.as_unit("ns"),
        TIMES.tz_localize("UTC").tz_convert("Asia/Kolkata"),
        TIMES.tz_localize("UTC").tz_convert("America/New_York").strftime("%d/%b/%Y:%H:%M:%S %z"),
        *(SECONDS * factor for factor in (1, 1e3, 1e6, 1e9)),
        np.nan_to_num(SECONDS).astype(int).astype(str),
        *map(
            TIMES.strftime,
            [
                "%Y-%m-%dT%H:%M:%S.%fZ",
                "%Y/%m/%d %H:%M",
                "%Y-%m-%d %H:%M:%S UTC",
                "%d.%m.%Y, %H:%M",
                "%m/%d/%y %I:%M %p",
                "%d-%b-%y %H:%M",
                "%B %d, %Y at %I:%M%p",
                "%a, %d %b %Y %H:%M:%S GMT",
                "%a %b %d %H:%M:%S +0000 %Y",
            ],
        ),
    ],
)
def test_each_spelling_of_a_time_gives_the_same_feature(cells):
    ingested = read_column(cells)
    np.testing.assert_allclose(seconds_of(ingested), SECONDS, rtol=0, atol=8)
    assert not ingested.report.warnings


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%Y%m%d", "%d/%m/%Y", "%m-%d-%Y", "%Y年%m月%d日"])
def test_dates_without_a_time(form):
    cells = TIMES.strftime(form).fillna(r"\N")
    expected = SECONDS // 86_400 * 86_400
    np.testing.assert_allclose(seconds_of(read_column(cells)), expected, rtol=0, atol=8)


def test_a_spreadsheets_serial_numbers_are_dates_under_a_name_that_says_so():
    serials = SECONDS / 86_400 + 25_569
    np.testing.assert_allclose(seconds_of(read_column(serials, "Start date")), SECONDS, 0, 8)
    assert "Numeric columns: 'updates'" in read_column(serials, "updates").report.notes


def test_a_time_without_a_date_counts_from_midnight():
    np.testing.assert_allclose(seconds_of(read_column(["06:00", "6:30 pm"])), [21_600, 66_600])


def test_the_calendar_has_the_cycles_that_the_times_run_through():
    hours = pd.date_range("2024-01-01 06:00", periods=30, freq="20h")  # from a Monday on
    calendar = read_column(hours).graph.blocks[1]
    assert (calendar.name, calendar.width) == ("calendar", 2)
    np.testing.assert_allclose(calendar.values[0], [0.25, 0.25 / 7])


def test_ambiguous_dates_are_left_out_until_their_order_is_given():
    ingested = read_column(AMBIGUOUS)
    assert not ingested.graph.blocks and "'joined=date:dmy'" in ingested.report.warnings[0]
    for order, days in (("dmy", -30), ("mdy", 30)):
        settled = read_column(AMBIGUOUS, column_type=f"joined=date:{order}")
        assert np.diff(seconds_of(settled))[0] == days * 86_400 and not settled.report.warnings


def test_from_pandas_warns_of_ambiguous_dates():
    edges = pd.DataFrame({"from": [0, 1, 2], "to": [1, 2, 0], "sent": AMBIGUOUS})
    with pytest.warns(UserWarning, match="day or the month first") as caught:
        Graph.from_pandas(edges, pd.DataFrame({"joined": AMBIGUOUS}))
    assert len(caught) == 2


def test_dates_that_need_both_orders_are_ambiguous_too():
    assert "date:mdy" in read_column(["13/01/2020", "01/13/2020"] * 3).report.warnings[0]


def test_new_rows_are_read_in_the_fitted_order():
    ingested = read_column(["01/02/2020", "12/25/2020", "01/02/2020"])
    assert "Date columns: 'joined' (month first)" in ingested.report.notes
    new = read_node_table(pd.DataFrame({"joined": ["01/03/2020"]}), Sources(), NO_IDS)
    assert ingested.table_encoders[""].transform(new)[0].values.tolist() == [[1]]
    with pytest.raises(UserError, match="cannot be told apart"):
        read_column(TIMES).table_encoders[""].transform(new)


def test_a_date_that_does_not_exist_is_a_gap_with_a_note():
    ingested = read_column([f"2021-02-{day}" for day in range(20, 30)])
    assert np.isnan(seconds_of(ingested)).tolist() == [False] * 9 + [True]
    assert any("1 cell without a date" in note for note in ingested.report.notes)


@pytest.mark.parametrize(
    "cells", [[1990, 2001, 2020], [5e7, 2e8, 1.4e9], [2020.5, 2021.1, 2021.12], [3e9, 4e9, 9e9]]
)
def test_other_numbers_are_not_dates(cells):
    assert "Numeric columns: 'size'" in read_column(cells, "size").report.notes


def test_a_stated_type_makes_years_dates_and_refuses_words():
    assert seconds_of(read_column([1970, 1971], column_type="joined=date"))[1] == 365 * 86_400
    with pytest.raises(UserError, match="holds no date, but cells such as 'soon'"):
        read_column(["soon", "late"], column_type="joined=date")
