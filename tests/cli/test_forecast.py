"""`winnow forecast`, from a CSV that grows day by day."""

import json
import subprocess
from datetime import UTC, datetime

import pandas as pd
import pytest
from filelock import FileLock

from tests import sites
from tests.api.frames import frames, rows_of_messages
from tests.processes import WINNOW, wait_for, winnow
from winnow.batch import file_facts
from winnow.batch.run import next_forecasts
from winnow.config import load_settings
from winnow.feeds.intake import Intake
from winnow.schemas.outputs import Forecast

READINGS, DRIVERS = frames(sites.wind_farm(sites.hours("2021-01-01", 40)))
ROWS = pd.DataFrame(
    {"start": READINGS.start, "power_mw": READINGS.power_mw, "wind": DRIVERS.wind_speed_100m}
)
FILES = [
    {"path": "farm.csv", "topic": "generation", "series": "farm"},
    {
        "path": "farm.csv",
        "topic": "weather",
        "source": "farm",
        "columns": {"time": "start"},
        "values": {"wind_speed_100m": "wind"},
        "issued": "D-1 05:00",
    },
]
LATER = sites.at("2024-01-01")


class Site:
    """Runs in this process, where it can be seen what each run trains."""

    def __init__(self, folder, series=None, feeds=None):
        tables = {} if feeds else {"files": FILES}
        self.config = sites.write_site(folder, series or {"farm": sites.FARM}, feeds, **tables)
        self.folder, self.state = folder, folder / "winnow.state"
        self.state.mkdir()

    def write(self, days, rows=ROWS):
        rows[: 24 * days].to_csv(self.folder / "farm.csv", index=False)
        return self

    def run(self, at=None, now=LATER):
        self.trained = 0

        def run_calls(calls):
            self.trained += len(calls)
            return [call() for call in calls]

        at = at and sites.at(at)
        self.results = next_forecasts(load_settings(self.config), self.state, at, now, run_calls)
        sent = [message for message in self.results.messages if isinstance(message, Forecast)]
        return [json.loads(message.model_dump_json()) for message in sent]


def test_day_by_day_it_gives_what_a_replay_gives_and_trains_only_when_due(tmp_path):
    site, sent, trained = Site(tmp_path), [], []
    for days in range(30, 38):
        sent += site.write(days).run()
        trained.append(site.trained)
    span = "2021-01-29 09:00", "2021-02-05 10:00"
    replay = sites.replayed(tmp_path, {"farm": sites.FARM}, None, *span, files=FILES)
    assert rows_of_messages(sent) == rows_of_messages(replay["forecasts"])
    assert [bool(calls) for calls in trained].count(True) == 2


def test_with_nothing_new_it_reads_and_trains_nothing_and_says_the_same(tmp_path, monkeypatch):
    site, now = Site(tmp_path).write(30), sites.at("2021-01-29 10:30")
    first = site.run(now=now)
    assert first[0]["issued_at"] == "2021-01-29T10:30:00Z"
    monkeypatch.setattr(file_facts, "read_feed", None)
    assert (site.run(now=now + 600), site.trained) == (first, 0)


def test_of_a_file_that_has_grown_only_the_end_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(file_facts, "_OVERLAP", 30)
    site, rows, mapped = Site(tmp_path / "a").write(30), [], Intake.mapped
    whole = Site(tmp_path / "b").write(30)
    assert site.run() == whole.run()
    for path in whole.state.glob("facts-*"):
        path.unlink()
    with monkeypatch.context() as counting:
        counting.setattr(Intake, "mapped", lambda *a: rows.extend(a[2].start) or mapped(*a))
        site.write(31).run()
    whole.write(31).run()
    assert len(rows) == 60 + 24
    kept = [sorted(map(len, facts_in(one))) for one in (site, whole)]
    assert kept == [[31 * 24] * 2] * 2


def facts_in(site):
    for path in site.state.glob("facts-*"):
        yield from file_facts.saving.unpacked_facts(
            file_facts.saving.read_file(path)[1]["facts"]
        ).values()


@pytest.mark.parametrize("mended", [ROWS, ROWS.drop(index=range(0, 600, 3))], ids=["new", "gone"])
def test_a_mended_row_is_noticed_and_learnt(tmp_path, mended):
    site = Site(tmp_path).write(
        30, ROWS.assign(power_mw=ROWS.power_mw.where(ROWS.index % 3 > 0, 1))
    )
    (before,) = site.run()
    (after,) = site.write(30, mended[mended.index < 30 * 24]).run()
    assert (site.trained > 0, after["issued_at"]) == (True, before["issued_at"])
    assert (
        [after]
        == Site(tmp_path / "fresh").write(30, mended[mended.index < 30 * 24]).run()
        != [before]
    )


def test_new_parameters_of_a_regressor_are_trained(tmp_path):
    def site(folder, alpha):
        models = [f"sklearn.linear_model:Ridge(alpha={alpha})"]
        sites.write_site(folder, {"farm": sites.FARM | {"models": models}}, files=FILES)

    changed, fresh = Site(tmp_path / "a").write(30), Site(tmp_path / "b").write(30)
    site(changed.folder, 1e9)
    changed.run()
    for one in (changed, fresh):
        site(one.folder, 1)
    assert changed.run() == fresh.run()


def test_all_that_is_in_hand_counts_now_except_figures_that_cannot_be_yet(tmp_path):
    now, day = sites.at("2021-01-29 04:30"), sites.hours("2021-01-30", 1)
    feeds = sites.wind_farm(sites.hours("2021-01-01", 30))
    notice = {"start": str(day[0]), "end": str(day[12]), "available_mw": 0, "reason": "outage"}
    feeds["availability"] = [{"series": "farm"} | notice]
    (forecast,) = Site(tmp_path / "a", feeds=feeds).run(now=now)
    assert forecast["fallback"] is None
    assert (sites.values(forecast)[:12].max(), sites.values(forecast)[12:].max() > 1) == (0, True)
    feeds["generation"] = feeds["generation"][: 28 * 24 + 4]
    assert Site(tmp_path / "b", feeds=feeds).run(now=now) == [forecast]


def test_stale_files_never_pass_for_tomorrow(tmp_path):
    site = Site(tmp_path).write(30, ROWS.assign(wind=ROWS.wind[: 27 * 24]))
    (today,) = site.run(now=sites.at("2021-01-30 23:30"))
    assert (today["points"][0]["start"][:10], site.results.notes) == ("2021-01-31", [])
    assert today["fallback"]
    site.run()
    assert "end in the past" in site.results.notes[0]


def test_a_time_far_beyond_the_readings_is_not_kept(tmp_path):
    site = Site(tmp_path).write(30)
    first = site.run()
    site.run("2021-02-10 09:00")
    assert (site.run(), site.trained) == (first, 0)


@pytest.mark.parametrize("command", ["forecast", "export"])
def test_an_output_never_replaces_an_input(tmp_path, command):
    site = Site(tmp_path).write(3)
    said = winnow(command, site.config, "--out", tmp_path / "farm.csv", status=2).stderr
    assert "one of the [[files]]" in said
    assert len(pd.read_csv(tmp_path / "farm.csv")) == 72


def test_a_look_back_knows_nothing_later_and_loses_nothing(tmp_path):
    site, fresh = Site(tmp_path / "a").write(35), Site(tmp_path / "b").write(27)
    newest = site.run()
    assert site.run("2021-01-25 09:00") == fresh.run("2021-01-25 09:00")
    assert (site.run(), site.trained) == (newest, 0)


def test_damaged_state_is_learnt_again(tmp_path):
    site = Site(tmp_path).write(30)
    first = site.run()
    for path in site.state.iterdir():
        path.write_bytes(path.read_bytes()[:1000])
    assert site.run() == first
    assert "learnt again" in site.results.notes[0]


def test_each_kind_is_forecast_for_what_follows_its_files(tmp_path):
    hours = sites.hours("2021-01-01", 20)
    series = {
        "town": sites.TOWN | {"models": ["naive"]},
        "spot": sites.MARKET | {"models": ["naive"]},
        "region": sites.REGION | {"models": ["naive"]},
        "tender": {"kind": "auction", "timezone": "UTC"},
        "empty": sites.REGION,
    }
    feeds = sites.town(hours) | sites.spot_market(hours)
    feeds["consumption"] = sites.region("2018", "2020-06")
    rounds = [{"start": f"2022-0{n}-20T10:00Z", "price": 300 + n} for n in range(1, 6)]
    feeds["market"] += [{"series": "tender"} | m for m in [*rounds, {"start": "2024-02-01T10:00Z"}]]
    site = Site(tmp_path, series, feeds)
    assert {m["series"]: m["points"][0]["start"][:10] for m in site.run()} == {
        "town": "2021-01-21",
        "spot": "2021-01-21",
        "region": "2020-07-01",
        "tender": "2024-02-01",
    }
    assert [problem[:20] for problem in site.results.problems] == ["empty has no reading"]


def test_files_that_reach_today_give_tomorrow_with_bids_in_each_format(tmp_path):
    today = pd.Timestamp(datetime.now(UTC).date())
    feeds = sites.spot_market(sites.hours(today - 20 * sites.DAY, 21))
    config = sites.write_site(tmp_path, {"spot": sites.MARKET | {"models": ["naive"]}}, feeds)
    for name in ("a.jsonl", "a.csv", "a.xlsx"):
        said = winnow("forecast", config, "--out", tmp_path / name).stdout
    (message,) = map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())
    tomorrow = (pd.Timestamp(message["issued_at"]) + sites.DAY).date()
    assert tomorrow > today.date()
    assert "buy at" in said
    assert f"{tomorrow} 23:00" in said
    sheets = pd.read_excel(tmp_path / "a.xlsx", None, engine="calamine")
    assert list(sheets["forecasts"].value) == list(sites.values(message))
    assert (len(sheets["bids"]), len(pd.read_csv(tmp_path / "a.csv"))) == (24, 24)


def test_a_kill_and_two_runs_at_once_spoil_nothing(tmp_path):
    site, calm = Site(tmp_path / "a").write(30), Site(tmp_path / "b").write(30)

    def begin(out):
        command = [WINNOW, "forecast", site.config, "--out", tmp_path / out]
        return subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )

    with begin("killed.jsonl") as killed:
        wait_for(lambda: list(site.state.glob("facts-*")))
        killed.kill()
    with FileLock(site.state / "lock"):
        runs = [begin("one.jsonl"), begin("other.jsonl")]
        assert all("Waiting for another run" in run.stderr.readline() for run in runs)
    assert [run.communicate() and run.returncode for run in runs] == [0, 0]
    written = [json.loads((tmp_path / name).read_text()) for name in ("one.jsonl", "other.jsonl")]
    assert written == calm.run() * 2
