import csv
from datetime import timedelta

import pandas as pd
import pytest
from openpyxl import load_workbook
from typer.testing import CliRunner

from tests import sites
from winnow.cli import app
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import Bids, CurvePoint, Forecast, ForecastWarning
from winnow.store.messages import add_messages, message_row
from winnow.store.store import Store

BERLIN = sites.MARKET | {"timezone": "Europe/Berlin"}


def forecast(day, values, name="spot", minutes=60, issued="2024-01-01T08:00Z", revision=0, **point):
    starts = pd.date_range(day, periods=len(values), freq=f"{minutes}min", tz="Europe/Berlin")
    points = [
        {"start": start, "end": start + timedelta(minutes=minutes), "value": value}
        | {"quantiles": {"0.1": value - 1}, **point}
        for start, value in zip(starts.tz_convert("UTC"), values, strict=True)
    ]
    return Forecast(
        id=f"{name} {day} {issued} {revision}", series=name, issued_at=issued, revision=revision,
        kind="price", product="day_ahead", late=False, unit="EUR/MWh", model="ridge", weights={},
        correction=0, fallback=None, points=points,
    )  # fmt: skip


def bids(basis):
    advice = {"fill_probability": 0.8, "correction": 0, "curve": []}
    points = [{"start": p.start, "price": p.value + 5, **advice} for p in basis.points]
    origin = {"series": basis.series, "issued_at": basis.issued_at, "forecast_id": basis.id}
    return Bids(id=f"bids {basis.id}", side="buy", fallback=None, points=points, **origin)


def export(folder, messages, *options, out="out.csv", resolution="1h"):
    series = {message.series: BERLIN | {"resolution": resolution} for message in messages}
    config = sites.write_site(folder, series)
    for topic in ("forecasts", "bids"):
        lines = [m.model_dump_json() + "\n" for m in messages if m.topic_name == topic]
        (folder / f"{topic}.jsonl").write_text("".join(lines))
    arguments = ["export", config, "--replay", folder, "--out", folder / out, *options]
    CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return read(folder / out) if out.endswith(".csv") else load_workbook(folder / out)


def read(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_a_repeated_hour_is_told_apart_by_its_offset(tmp_path):
    rows = export(tmp_path, [forecast("2024-10-27", range(25))])
    assert [row["start"][11:] for row in rows[2:4]] == ["02:00:00+02:00", "02:00:00+01:00"]
    assert rows[-1]["end"] == "2024-10-28T00:00:00+01:00"
    assert "capped" not in rows[0]


def test_each_interval_has_its_newest_forecast_and_that_forecasts_bid(tmp_path):
    old, new = forecast("2024-01-02", [1, 2]), forecast("2024-01-02", [7], revision=1)
    messages = [new, bids(new), old, bids(old)]
    assert [row["value"] for row in export(tmp_path, messages)] == ["7.0", "2.0"]
    assert [row["price"] for row in export(tmp_path, messages, "--table", "bids")] == [
        "12.0",
        "7.0",
    ]
    every = export(tmp_path, messages, "--every-issue")
    assert [row["value"] for row in every] == ["1.0", "7.0", "2.0"]


def test_series_and_local_days_can_be_chosen(tmp_path):
    messages = [forecast("2024-01-02", range(96), name) for name in ("spot", "other")]
    rows = export(tmp_path, messages, "--series", "spot", "--day", "2024-01-03", "--days", "2")
    assert [float(row["value"]) for row in rows] == list(range(24, 72))


@pytest.mark.parametrize(
    ("day", "minutes", "count", "expected"),
    [
        ("2024-01-02", 15, 96, {"00:15": "0.0", "24:00": "95.0", "note": ""}),
        ("2024-01-02", 60, 24, {"01:00": "0.0", "01:15": "1.0", "24:00": "23.0"}),
        ("2024-01-02", 5, 4, {"00:15": "1.0", "00:30": ""}),
        ("2024-01-02", 10, 144, {"00:15": "0.333333333333"}),
        ("2024-03-31", 15, 92, {"02:00": "7.0", "02:15": "", "03:00": "", "03:15": "8.0"}),
        ("2024-10-27", 15, 100, {"02:15": "10.0", "03:15": "16.0", "24:00": "99.0"}),
    ],
)
def test_the_96_point_sheet_labels_quarters_by_their_end(tmp_path, day, minutes, count, expected):
    messages = [forecast(day, range(count), minutes=minutes)]
    resolution = "1h" if minutes == 60 else f"{minutes}min"
    (row,) = export(tmp_path, messages, "--table", "96-point", resolution=resolution)
    assert (row["day"], sum(":" in column for column in row)) == (day, 96)
    assert {column: row[column] for column in expected} == expected
    assert ("Clocks" in row["note"]) == (day != "2024-01-02")


def test_a_capped_forecast_has_both_figures(tmp_path):
    messages = [forecast("2024-01-02", [50], capped=20)]
    assert export(tmp_path, messages)[0]["capped"] == "20.0"
    sheet = export(tmp_path, messages, "--table", "96-point")
    assert {row["figure"]: row["00:15"] for row in sheet} == {"value": "50.0", "capped": "20.0"}


def test_every_table_carries_a_forecasts_warning(tmp_path):
    doubted, sound = forecast("2024-01-02", [1]), forecast("2024-01-03", [1])
    doubted.warnings = [ForecastWarning(code="missing_input", message="No wind.")]
    messages = [doubted, bids(doubted), sound, bids(sound)]
    for table in ("forecasts", "bids", "96-point"):
        rows = export(tmp_path, messages, "--table", table)
        assert [row["warnings"] for row in rows[:2]] == ["No wind.", ""]


def test_the_best_bid_is_exported_where_there_is_one(tmp_path):
    basis = forecast("2024-01-02", [50])
    advice = bids(basis)
    assert "best" not in export(tmp_path, [basis, advice], "--table", "bids")[0]
    advice.points[0].best = CurvePoint(price=52, fill_probability=0.6, expected_profit=3)
    (row,) = export(tmp_path, [basis, advice], "--table", "bids")
    assert [row[name] for name in row if "best" in name] == ["52.0", "0.6", "3.0"]
    assert export(tmp_path, [basis, advice], "--table", "96-point")[-1]["00:15"] == "52.0"


@pytest.mark.parametrize(("name", "in_csv"), [("=1+1", "'=1+1"), ("<script>", "<script>")])
def test_names_stay_text_and_negative_prices_stay_numbers(tmp_path, name, in_csv):
    basis = forecast("2024-01-02", [-8.5], name)
    (row,) = export(tmp_path, [basis])
    assert (row["series"], row["value"]) == (in_csv, "-8.5")
    book = export(tmp_path, [basis, bids(basis)], out="out.xlsx")
    assert book.sheetnames == ["forecasts", "bids", "96-point"]
    assert {(sheet["A2"].value, sheet["A2"].data_type) for sheet in book} == {(name, "s")}
    assert book["forecasts"]["E2"].value == -8.5


def test_the_live_store_gives_what_a_replay_does(tmp_path):
    basis = forecast("2024-01-02", range(48))
    options = ["--table", "bids", "--day", "2024-01-03"]
    expected = export(tmp_path, [basis, bids(basis)], *options)
    with Store(f"sqlite:///{tmp_path}/winnow.db") as store, store.engine.begin() as connection:
        add_messages(connection, [message_row(basis), message_row(bids(basis))])
    live = ["export", f"{tmp_path}/winnow.toml", "--out", f"{tmp_path}/live.csv", *options]
    assert "24 rows of bids" in CliRunner().invoke(app, live).stdout
    assert read(tmp_path / "live.csv") == expected


@pytest.mark.parametrize(
    ("options", "out", "message"),
    [
        (["--series", "spott"], "a.csv", "Did you mean 'spot'"),
        (["--product", "weekly"], "a.csv", "should be one of day_ahead"),
        (["--day", "2020-01-01"], "a.csv", "No forecast matches"),
        (["--days", "2"], "a.csv", "counts from --day"),
        (["--table", "bids"], "a.csv", "Set `bid`"),
        (["--replay", "absent"], "a.csv", "takes the folder"),
        ([], "a.pdf", "should end in .csv or .xlsx"),
        ([], "absent/a.xlsx", "Cannot write"),
    ],
)
def test_a_mistake_names_its_cure_and_writes_nothing(tmp_path, options, out, message):
    with pytest.raises(UserError, match=message):
        export(tmp_path, [forecast("2024-01-02", [1])], *options, out=out)
    assert not (tmp_path / out).exists()
