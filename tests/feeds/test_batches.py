"""Files are read many rows at a time, and where a batch ends must never show."""

import json
from datetime import datetime

import pandas as pd
import pytest

from tests import sites
from tests.feeds.conftest import SERIES
from winnow.cli.feeding import feed_files
from winnow.config import load_settings
from winnow.feeds.formats import text
from winnow.feeds.mapping import mapper

# Both passes of 02:00 to 03:00 in Berlin are among them.
STARTS = pd.date_range("2021-10-28", periods=400, freq="15min", tz="UTC")
LOCAL = STARTS.tz_convert("Europe/Berlin")


@pytest.fixture(params=[1, 70, 1000, 1 << 20])
def block(request, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_CHARACTERS", request.param)
    monkeypatch.setattr(mapper, "_CELLS_AT_ONCE", request.param)


@pytest.mark.parametrize("order", [1, -1])
def test_a_clock_change_a_long_cell_and_a_footer_may_lie_across_blocks(read, block, order):
    rows = [f'{time:%Y-%m-%d %H:%M},{n},"a\nb"' for n, time in enumerate(LOCAL)][::order]
    rows[100:100] = ["Note: meter changed,,", "2021-10-01 00:00,x,"]
    content = "\n".join(["start,power_mw,note", *rows, "Total,1,", "Exported by hand"])
    messages, letters = read(content, "load", series="city")
    expected = [(f"{time:%Y-%m-%dT%H:%M:%SZ}", n) for n, time in enumerate(STARTS)][::order]
    assert [(message["start"], message["power_mw"]) for message in messages] == expected
    assert [letter.where for letter in letters] == ["data.csv, line 202", "data.csv, line 203"]


def test_a_bad_cell_among_turbines_loses_itself_and_a_bad_time_its_row(read, block):
    content = "start,a,b\n2021-06-01 02:00,1,x\n2021-06-31 03:00,2,3\n2021-06-01 04:00,,4\n"
    parts = {"a": "a", "b": "b"}
    messages, letters = read(content, "generation", series="park", part_columns=parts)
    assert [(message["part"], message["power_mw"]) for message in messages] == [("a", 1), ("b", 4)]
    assert [(letter.where[-1], letter.reason[:8]) for letter in letters] == [
        ("2", "power_mw"),
        ("3", "start sh"),
    ]


def test_a_row_that_breaks_several_rules_is_refused_for_the_first(read):
    good = "city,2021-06-01 00:00,1\n" * 4
    bad = "city,never,x\ncity,2090-06-01 00:00,x\nnowhere,2090-06-01T00:00Z,1\n"
    _, letters = read(f"series,start,power_mw\n{good}{bad}", "load")
    assert [letter.reason[:22] for letter in letters] == [
        "start should be a time",
        "power_mw should be a n",
        "the settings have no s",
    ]


@pytest.mark.parametrize(
    "form",
    ["%d %b %Y %I:%M %p", "%Y%m%dT%H%M%z", "%Y_%j_%H", "%H:%M %d/%m/%Y", "%y-%m-%d %H.%M %a"],
)
def test_a_pattern_is_read_as_strptime_reads_it(points, form):
    cells = [time.strftime(form) for time in LOCAL[::20]]
    content = "start,power_mw\n" + "".join(f"{cell},1\n" for cell in cells)
    times = pd.to_datetime([datetime.strptime(cell, form) for cell in cells], utc=True)  # noqa: DTZ007
    columns = {"start": 1, "power_mw": 2}
    found = points(content, "load", series="town", time_format=form, columns=columns)
    assert found == [(f"{time:%Y-%m-%dT%H:%M}", 1) for time in times]


def test_printed_messages_have_only_the_members_that_their_rows_have(tmp_path, capsysbinary):
    (tmp_path / "a.csv").write_text(
        "series,start,power_mw,wind_speed,part,curtailed\n"
        'farm,2021-06-01T00:00Z,1.5,,,no\nfarm,never,1,,,\npark,2021-06-01T00:00Z,2,7,"a""1",yes\n'
    )
    (tmp_path / "b.csv").write_text("time,a,b\n2021-06-02T00:00Z,,1\n2021-06-02T01:00Z,2,1e-7\n")
    files = [
        {"path": "a.csv", "topic": "generation"},
        {"path": "b.csv", "topic": "weather", "source": "farm", "issued": "D-1 05:00"},
    ]
    feed_files(load_settings(sites.write_site(tmp_path, SERIES, files=files)), show=True)
    start = {"start": "2021-06-01T00:00:00Z"}
    end = {"available_at": "2021-06-01T01:00:00Z"}
    run = {"source": "farm"} | dict.fromkeys(("issued_at", "available_at"), "2021-06-01T05:00:00Z")
    turbine = {"power_mw": 2, "wind_speed": 7, "part": 'a"1', "curtailed": True}
    assert list(map(json.loads, capsysbinary.readouterr().out.splitlines())) == [
        {"series": "farm", "power_mw": 1.5} | start | end,
        {"series": "park"} | turbine | start | end,
        run | {"time": "2021-06-02T00:00:00Z", "values": {"b": 1}},
        run | {"time": "2021-06-02T01:00:00Z", "values": {"a": 2, "b": 1e-7}},
    ]
