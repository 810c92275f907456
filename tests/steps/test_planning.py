import json
import re

import numpy as np
import pandas as pd
import pytest

from tests import sites
from tests.processes import winnow
from tests.sites import replayed, values

NAMES = ["北京", "St. John's", *(f"City {n}" for n in range(8))]
FESTIVALS = {
    2013: "02-10",
    2014: "01-31",
    2015: "02-19",
    2016: "02-08",
    2017: "01-28",
    2018: "02-16",
}
FESTIVALS |= {2019: "02-05", 2020: "01-25", 2021: "02-12", 2022: "02-01", 2023: "01-22"}


def monthly(energy, name="region"):
    return [
        {"series": name, "start": t.isoformat(), "energy_mwh": mwh} for t, mwh in energy.items()
    ]


def test_an_early_spring_festival_moves_the_dip_into_january(tmp_path):
    daily = pd.Series(1000.0, pd.date_range("2013", "2023-12-31", tz="UTC"))
    for year, day in FESTIVALS.items():
        festival = pd.Timestamp(f"{year}-{day}", tz="UTC")
        daily[festival - 6 * sites.DAY : festival + 12 * sites.DAY] = 600
    energy = daily.resample("MS").sum()
    series = {"region": sites.REGION | {"calendar": "CN", "models": ["pooled"]}}
    (forecast,) = replayed(
        tmp_path, series, {"consumption": monthly(energy)}, "2023", "2023-01-02"
    )["forecasts"]
    naive_error = abs(energy["2022"].to_numpy() - energy["2023"].to_numpy())[:2].sum()
    assert abs(values(forecast) - energy["2023"])[:2].sum() < naive_error / 2


def test_the_chain_names_its_indicators_and_outliers_and_ignores_the_unpublished(tmp_path):
    months, random = pd.date_range("2010", "2021-12", freq="MS", tz="UTC"), np.random.default_rng(0)
    output = 100 + 8 * np.sin(np.arange(len(months)) / 9)
    energy = pd.Series(50 * output * random.normal(1, 0.003, len(months)), months)
    energy["2019-02"] *= 0.6

    def forecast(unpublished):
        indicators = [
            {
                "source": "region",
                "time": month.isoformat(),
                "issued_at": (month + 75 * sites.DAY).isoformat(),
                "values": {
                    "output": value * (unpublished if month >= months[130] else 1),
                    "flat": 1,
                },
            }
            for month, value in zip(months, output, strict=True)
        ]
        feeds = {"consumption": monthly(energy), "indicators": indicators}
        series = {"region": sites.REGION | {"models": ["smoothing_forests"]}}
        return replayed(tmp_path, series, feeds, "2021", "2021-01-02")["forecasts"][0]

    sent = forecast(1)
    assert sent == forecast(3)
    assert (sent["screened_inputs"], sent["explanation"]["outlier_months"]) == (
        ["output"],
        ["2019-02"],
    )
    before, after = (
        abs(sent["explanation"][f"{when}_correction"] - energy["2021"]).mean()
        for when in ("before", "after")
    )
    assert after == pytest.approx(abs(values(sent) - energy["2021"]).mean(), rel=0.3)
    assert after != before


@pytest.fixture
def workbook(tmp_path):
    books = sites.city_books(NAMES, range(2012, 2024))
    books.loc[[5, 30, 119], "peak"] = np.nan
    books.rename(columns=str.title).to_excel(tmp_path / "plan.xlsx", index=False, startrow=2)
    zone, file = {"timezone": "Asia/Shanghai"}, {"path": "plan.xlsx"}
    files = [
        file
        | {
            "topic": "investment",
            "columns": {"series": "City", "start": "Year", "amount": "Amount"},
        },
        file
        | zone
        | {"topic": "indicators", "columns": {"source": "City", "time": "Year"}, "issued": "+0d"},
    ]
    return sites.write_site(tmp_path, {"*": sites.CITY | zone}, files=files)


def test_one_workbook_gives_each_city_its_next_year_and_a_tree(workbook, tmp_path):
    winnow("replay", workbook, "--from", "2023-01-15", "--to", "2024-01-02", "--out", tmp_path)
    sent = [json.loads(line) for line in (tmp_path / "forecasts.jsonl").read_text().splitlines()]
    # Nothing on 1 February 2023: that year's books are not known until it is over.
    assert {(m["issued_at"], m["fallback"]) for m in sent} == {("2023-12-31T16:00:00Z", None)}
    by_name = {message["series"]: values(message)[0] for message in sent}
    usual = sites.city_books(NAMES, range(2012, 2024)).groupby("city").peak.last() * 3
    assert by_name.keys() == set(NAMES)
    assert abs(pd.Series(by_name) / usual - 1).mean() < 0.15
    assert sent[0]["weights"]["pooled"] == pytest.approx(0.8, abs=0.1)
    assert "Peak" in sent[0]["screened_inputs"]
    assert "Rain" not in sent[0]["screened_inputs"]
    for message in sent:  # Its leaves are amounts, of the size of that city's own.
        tree = "\n".join(message["explanation"]["tree"])
        leaves = [float(leaf) for leaf in re.findall(r"amount = (\S+)", tree)]
        assert 0.5 < min(leaves) / usual[message["series"]] < 1.1
        assert 0.9 < max(leaves) / usual[message["series"]] < 2
    assert "├─" in (tmp_path / "report.html").read_text()


def test_leaving_a_year_out_is_reported_beside_the_forward_test(workbook, tmp_path):
    printed = winnow("compare", workbook, "--seeds", 1, "--out", tmp_path).stdout
    forward, left_out = printed.split("leaving one year out (which trains on the future)")
    assert forward.count(" of 40") == left_out.count(" of 40") == 4


@pytest.mark.parametrize(
    "option", [{"filling": "clusters"}, {"features": "shares"}, {"features": "standardised"}]
)
def test_each_way_to_prepare_the_books_gives_its_own_sane_forecast(tmp_path, option):
    feeds = sites.cities(NAMES, range(2012, 2024))
    for message in feeds["indicators"][3::7]:
        del message["values"]["peak"]

    def forecasts(boosting):
        city = sites.CITY | {"pool": "all", "models": ["adaboost_svr"], "boosting": boosting}
        sent = replayed(tmp_path, dict.fromkeys(NAMES, city), feeds, "2024", "2024-01-02")[
            "forecasts"
        ]
        return np.concatenate([values(message) for message in sent])

    assert 0 < np.median(abs(forecasts(option) / forecasts({}) - 1)) < 0.3
