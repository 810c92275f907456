"""Spans, counters, cadences, documents and optional cells, through a mapping."""

import json

import pandas as pd
import pytest

from winnow.schemas.errors import UserError

LOAD = {"series": "city", "columns": {"start": 1, "power_mw": 2}}
COUNTER = {"series": "town", "counter": True, "units": {"power_mw": "kWh"}}


@pytest.mark.parametrize(
    "spelling",
    [
        "13.06.2024 {a} - 13.06.2024 {b}",
        "13.06.2024 {a} - {b} (CET/CEST)",
        "13/06/2024 {a}:00 (CEST) - 13/06/2024 {b}:00 (CEST)",
        "2024-06-13 {a}-{b}",
        "2024-06-13 {a}~{b}",
        "2024-06-13T{a}+02:00/2024-06-13T{b}+02:00",
        "2024-06-13 {a} - 2024-06-13 {b} (UTC+2)",
        "13 06 2024 {a} MESZ",
    ],
)
def test_a_span_is_read_by_its_start(points, spelling):
    edges = [("13:00", "13:15"), ("13:15", "13:30"), ("13:30", "13:45")]
    rows = "".join(f"{spelling.format(a=a, b=b)},5\n" for a, b in edges)
    starts = [start for start, _ in points(f"time,mw\n{rows}", "load", **LOAD)]
    assert starts == ["2024-06-13T11:00", "2024-06-13T11:15", "2024-06-13T11:30"]


def test_a_negative_offset_is_no_span_and_an_unknown_mark_is_refused(points):
    rows = "".join(f"2024-06-13 0{hour}:00-05:00,5\n" for hour in range(3, 7))
    assert points(f"time,mw\n{rows}", "load", **LOAD)[1][0] == "2024-06-13T09:00"
    with pytest.raises(UserError, match="should be a time, not '2024-06-13 03:00 XYZ'"):
        points("time,mw\n2024-06-13 03:00 XYZ,5\n", "load", **LOAD)


def test_an_end_stamp_and_an_energy_follow_a_cadence_that_changes(points):
    hours = pd.date_range("2024-06-01 01:00", periods=24, freq="h")
    quarters = pd.date_range("2024-06-02 00:15", periods=24, freq="15min")
    rows = [*(f"{end},8" for end in hours), *(f"{end},2" for end in quarters)]
    mapping = {"series": "town", "stamp": "end", "units": {"power_mw": "MWh"}}
    found = points("\n".join(["start,power_mw", *rows]), "load", **mapping)
    assert found[23:25] == [("2024-06-01T23:00", 8), ("2024-06-02T00:00", 8)]
    assert {power for _, power in found} == {8}


def test_offsets_of_several_places_are_no_spans(points):
    rows = "".join(f"2024-06-13T1{n}:00:00-0{n}:00,5\n" for n in (5, 6, 7))
    assert points(f"time,mw\n{rows}", "load", **LOAD)[0][0] == "2024-06-13T20:00"


ENERGY = {"units": {"power_mw": "MWh"}}
QUARTERS = pd.date_range("2024-06-01", periods=3 * 96, freq="15min")


@pytest.mark.parametrize("sparse", [slice(96, 192), slice(192, None)])
def test_a_day_with_every_second_row_missing_is_no_other_cadence(points, sparse):
    rows = [f"{time},25" for time in QUARTERS.difference(QUARTERS[sparse][1::2])]
    found = points("\n".join(["start,power_mw", *rows]), "load", series="town", **ENERGY)
    assert {mw for _, mw in found} == {100}


def test_each_series_has_its_own_cadence(points):
    rows = [*(f"town,{t},25" for t in QUARTERS), *(f"city,{t},100" for t in QUARTERS[::4])]
    found = points("\n".join(["series,start,power_mw", *rows]), "load", **ENERGY)
    assert {mw for _, mw in found} == {100}


def test_a_span_says_how_long_its_energy_took(points):
    spans = ["01:00 - 02:00,100", "02:00 - 02:15,25", "02:15 - 02:45,50"]
    content = "\n".join(["start,power_mw", *(f"2024-06-01 {span}" for span in spans)])
    assert {mw for _, mw in points(content, "load", series="town", **ENERGY)} == {100}


def test_days_of_24_periods_may_give_way_to_days_of_96(points):
    days = {1: 24, 2: 24, 3: 96, 4: 96, 5: 24}  # The last is unfinished.
    rows = [f"2024-06-0{d},{n},{n}" for d, count in days.items() for n in range(1, count + 1)]
    columns = {"start": [1, 2], "power_mw": 3}
    found = points("\n".join(["day,period,mw", *rows]), "load", series="town", columns=columns)
    assert [found[n][0][8:] for n in (47, 49, -1)] == ["02T23:00", "03T00:15", "05T05:45"]


def counts(*figures):
    times = pd.date_range("2024-06-01", periods=len(figures), freq="15min")
    return [f"{time},{figure}" for time, figure in zip(times, figures, strict=True)]


@pytest.mark.parametrize("order", [1, -1])
def test_a_count_gives_no_power_over_a_gap_a_reset_or_one_bad_reading(points, order):
    rows = counts(9000, 9250, "", 9750, 9850, 0, 9950, 10_000, 100, 600)[::order]
    found = sorted(points("\n".join(["start,power_mw", *rows]), "load", **COUNTER))
    assert [(start[11:], mw) for start, mw in found] == [
        ("00:00", 1),
        ("00:45", 0.4),
        ("01:30", 0.2),
        ("02:00", 2),
    ]


def test_a_count_goes_on_from_one_file_to_the_next(points, tmp_path):
    for number, row in enumerate(counts(0, 250, 750)):
        (tmp_path / f"day{number}.csv").write_text(f"start,power_mw\n{row}\n")
    assert [mw for _, mw in points(None, "load", "day*.csv", **COUNTER)] == [1, 2]


def test_a_count_needs_a_unit_of_energy(points):
    with pytest.raises(UserError, match=r"`counter`.*kWh"):
        points("start,power_mw\n", "load", series="town", counter=True)


@pytest.mark.parametrize("gap", ["n/e", "-", "NaN", "N/A", "/"])
def test_a_mark_for_missing_is_a_gap(points, gap):
    assert len(points("\n".join(["start,power_mw", *counts(gap, 5)]), "load", series="town")) == 1


def test_a_bad_optional_cell_loses_only_itself_and_is_reported(read):
    rows = [f"{row},{others}" for row, others in zip(counts(1, 2), ["err,no", "7,?"], strict=True)]
    content = "\n".join(["start,power_mw,wind_speed,curtailed", *rows])
    messages, letters = read(content, "generation", series="farm")
    assert [(m["power_mw"], m.get("wind_speed")) for m in messages] == [(1, None), (2, 7)]
    assert [(letter.where[-1], letter.reason.split()[0]) for letter in letters] == [
        ("2", "wind_speed"),
        ("3", "curtailed"),
    ]
    assert all(letter.reason.endswith("Only that cell is lost") for letter in letters)


def test_a_run_keeps_its_good_values_and_a_row_with_none_is_refused(read):
    rows = ["2024-06-01T00:00Z,1,x", "2024-06-01T01:00Z,x,", "2024-06-01T02:00Z,3,4"]
    content = "\n".join(["time,a,b", *rows])
    mapping = {"source": "farm", "issued": "D-1 05:00", "values": {"a": "a", "b": "b"}}
    messages, letters = read(content, "weather", **mapping)
    assert [message["values"] for message in messages] == [{"a": 1}, {"a": 3, "b": 4}]
    assert sorted((one.where[-1], "Only" in one.reason) for one in letters) == [
        ("2", True),
        ("3", False),
    ]


@pytest.mark.parametrize(
    "lead", ["30", "30h", "1 days 06:00:00", "1 day, 6:00:00", "P1DT6H", "30:00:00"]
)
def test_a_horizon_is_read_as_pandas_or_iso_8601_writes_it(read, lead):
    content = f"run;step;a\n2024-06-01T00:00Z;{lead};1\n"
    columns = {"issued_at": "run", "horizon": "step"}
    (message,), _ = read(content, "weather", source="farm", columns=columns)
    assert message["time"] == "2024-06-02T06:00:00Z"


TIMES = ["2024-06-01T00:00Z", "2024-06-01T00:15Z"]
ROWS = list(zip(TIMES, (1, 2), strict=True))


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document",
    [
        {"metadata": {"sets": ["x"]}, "data": [{"t": t, "mw": mw} for t, mw in ROWS]},
        {"t": TIMES, "mw": [1, 2]},
        {"columns": ["t", "mw"], "index": [0, 1], "data": ROWS},
        {"fields": [{"name": "t"}, {"name": "mw"}], "data": ROWS},
        [{"t": t, "mw": mw, "phases": [1, 2, 3], "volts": [4, 5, 6]} for t, mw in ROWS],
    ],
)
def test_the_rows_within_a_json_document(points, document, indent):
    mapping = {"series": "town", "columns": {"start": "t", "power_mw": "mw"}}
    found = points(json.dumps(document, indent=indent), "load", "a.json", **mapping)
    assert found == [("2024-06-01T00:00", 1), ("2024-06-01T00:15", 2)]


def test_a_records_own_fields_come_before_those_of_a_list_in_it(points):
    record = {"t": TIMES[0], "mw": 1, "earlier": [{"t": TIMES[1], "mw": 2}]}
    mapping = {"series": "town", "columns": {"start": "t", "power_mw": "mw"}}
    assert points(json.dumps([record]), "load", "a.json", **mapping) == [("2024-06-01T00:00", 1)]


def test_a_header_that_comes_again_in_other_words_ends_nothing(read):
    first, second = counts(1, 2)
    content = f"start,power_mw\n{first}\n\nstart,Load (MW)\n{second}\n{second}\n"
    assert len(read(content, "load", series="town")[0]) == 3
