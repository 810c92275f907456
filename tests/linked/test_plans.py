import numpy as np
import pandas as pd
import pytest

from tests import sites
from tests.guard.places import codes
from tests.processes import winnow
from tests.sites import replayed, values
from winnow import Forecaster

YEARS = range(2010, 2025)


def books(planned_growth):
    """Spending is a tenth of GDP. The last year has only a plan."""
    random, cities = np.random.default_rng(0), []
    for city in "ABCD":
        gdp = 1000 * np.exp(random.normal(0.06, 0.04, len(YEARS)).cumsum())
        gdp[-1] = gdp[-2] * planned_growth
        spent = np.r_[gdp[:-1] / 10 * random.normal(1, 0.01, len(YEARS) - 1), np.nan]
        rain = random.uniform(1, 9, len(YEARS))
        cities.append(
            pd.DataFrame({"City": city, "Year": YEARS, "Spent": spent, "GDP": gdp, "Rain": rain})
        )
    return pd.concat(cities).round(2)


@pytest.fixture
def config(tmp_path):
    for name, growth in (("plan", 1.05), ("low", 1.0), ("high", 1.3)):
        books(growth).to_csv(tmp_path / f"{name}.csv", index=False)
    amounts = {"series": "City", "start": "Year", "amount": "Spent"}
    indicators = {"columns": {"source": "City", "time": "Year"}, "issued": "+0d", "timezone": "UTC"}
    files = [
        {"path": "plan.csv", "topic": "investment", "columns": amounts},
        {"path": "plan.csv", "topic": "indicators", "values": {"gdp": "GDP", "rain": "Rain"}}
        | indicators,
    ]
    series = {"*": sites.CITY | {"models": ["pooled"]}}
    series["all"] = {"kind": "portfolio", "timezone": "UTC", "members": ["*"]}
    return sites.write_site(tmp_path, series, files=files)


def test_scenarios_stand_side_by_side_and_change_nothing_that_was_learnt(config):
    folder = config.parent
    plain = winnow("forecast", config).stdout
    assert "It follows the planned gdp." in plain
    assert "The planned rain was not used: the past does not show" in plain
    learnt = (folder / "winnow.state/state").read_bytes()
    scenarios = "--scenario", folder / "low.csv", "--scenario", folder / "high.csv"
    printed = winnow("forecast", config, *scenarios, "--out", folder / "out.csv").stdout
    assert printed.split("q0.9")[1].split()[:2] == ["low", "high"]
    assert (folder / "winnow.state/state").read_bytes() == learnt
    found = pd.read_csv(folder / "out.csv").fillna({"scenario": "plan"})
    found = found.pivot(index="series", columns="scenario", values="value")
    assert (found.high / found.low).to_numpy() == pytest.approx(1.3, abs=0.04)
    assert found.plan["A"] == pytest.approx(books(1.05).GDP.iloc[len(YEARS) - 1] / 10, rel=0.03)
    assert found.loc["all"].to_numpy() == pytest.approx(found.drop("all").sum().to_numpy())


def test_a_replay_says_when_a_plan_is_dated_too_late_for_it(config):
    printed = winnow("replay", config, "--from", "2023-06-01", "--out", config.parent).stdout
    assert "The planned gdp, rain was not used: it counts as known only from 2025-01-01" in printed


def test_a_new_plants_demand_is_added_to_its_months():
    months = pd.date_range("2018", "2021-12", freq="MS", tz="UTC")
    readings = pd.DataFrame({"start": months, "energy_mwh": 900.0 + 10 * months.month})
    ahead = pd.date_range("2022-07", periods=6, freq="MS", tz="UTC")
    plan = pd.DataFrame({"time": ahead, "issued_at": months[-1], "extra": 120.0})
    town = Forecaster(**sites.REGION, models=["naive"])
    without, with_it = (town.fit(readings, drivers).predict().value for drivers in (None, plan))
    assert (with_it - without).to_numpy() == pytest.approx([0] * 6 + [120] * 6, abs=0.1)


def test_months_that_are_always_0_are_no_change_of_level(tmp_path):
    energy = sites.region("2018", "2024-12")
    for message in energy:
        message["energy_mwh"] *= message["start"][5:7] not in ("11", "12", "01", "02")
    topics = replayed(
        tmp_path, {"region": sites.REGION}, {"consumption": energy}, "2024-12-15", "2025-01-15"
    )
    (forecast,) = topics["forecasts"]
    assert codes(forecast) == []
    last_year = [message["energy_mwh"] for message in energy[-12:]]
    assert values(forecast) == pytest.approx(last_year, rel=0.08)
    assert sites.band_width(forecast) < 0.15 * max(last_year)


def test_init_drafts_a_total_as_a_portfolio_and_exports_are_in_the_planners_unit(tmp_path):
    rows = pd.DataFrame(sites.region("2020", "2023-12")).assign(
        start=lambda own: own.start.str[:10]
    )
    table = (
        rows.set_index("start").energy_mwh.to_frame("East").assign(West=lambda own: own.East // 3)
    )
    table = table.assign(Province=table.sum(axis=1)).stack().rename_axis(["Month", "City"])
    table.rename("Consumption (MWh)").to_csv(tmp_path / "cities.csv")
    winnow("init", "cities.csv", "--timezone", "UTC", cwd=tmp_path)
    draft = (config := tmp_path / "winnow.toml").read_text()
    assert 'members = ["East", "West"]' in draft
    config.write_text(
        draft.replace('"consumption"\ntimezone', '"consumption"\nmodels = ["naive"]\ntimezone')
    )
    winnow("replay", "winnow.toml", "--from", "2023-12-15", "--out", "out", cwd=tmp_path)
    export = "export", "winnow.toml", "--replay", "out", "--out"
    winnow(*export, "usual.csv", cwd=tmp_path)
    winnow(*export, "own.csv", "--unit", "万kWh", cwd=tmp_path)
    usual, own = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("usual", "own"))
    assert (set(usual.unit), set(own.unit)) == ({"MWh"}, {"万kWh"})
    figures = ["value", "q0.1", "q0.9"]
    assert own[figures].to_numpy() == pytest.approx(usual[figures].to_numpy() / 10)
    refused = winnow(*export, "no.csv", "--unit", "kW", cwd=tmp_path, status=2)
    assert "--unit kW does not suit MWh. Use one of Wh, kWh" in refused.stderr
