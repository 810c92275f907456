"""A few series with awkward names, replayed for the pages' tests."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests import sites
from winnow.config import load_settings
from winnow.replay import run_steps, store_of_files

FARM = "</script><img src=x onerror=\"document.title='broken'\">" + "long" * 20
MONEY = {"currency": "<b>EUR", "over": 20, "under": 30}
SERIES = {
    FARM: sites.FARM
    | {"money": MONEY, "retention": {}, "timezone": "Asia/Shanghai", "gate": "15:00"},
    "=1+1": sites.MARKET | {"models": ["ridge"], "unit": "<i>EUR", "timezone": "Europe/Paris"},
    "../x": sites.REGION | {"models": ["naive"]},
    "..": sites.REGION,
}
START, END = sites.at("2021-03-08"), sites.at("2021-03-20T10:30")


@contextmanager
def replayed(folder):
    """The store, the settings' file and the feeds. The last series has no data."""
    times = sites.hours("2021-01-01", 82)
    feeds = sites.wind_farm(times, FARM) | sites.spot_market(times, "=1+1")
    months = sites.region("2016-01", "2021-02", "../x")
    months[-1]["available_at"] = "2021-03-10T00:00Z"
    readings = feeds["generation"]
    readings[240:252] = [reading | {"power_mw": 41.5} for reading in readings[240:252]]
    readings[500] = readings[500] | {"power_mw": "<u>high"}
    del readings[600:605]
    config = sites.write_site(folder, SERIES, feeds := feeds | {"consumption": months})
    settings = load_settings(config)
    with store_of_files(settings) as store, ThreadPoolExecutor(1) as pool:
        run_steps(store, settings, START, END, pool)
        yield store, config, feeds
