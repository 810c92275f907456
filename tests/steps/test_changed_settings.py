import shutil
from datetime import date

import pytest

from tests import sites
from tests.live import Service
from winnow.forecaster.state import Key
from winnow.forecaster.state.fits import Fit

FARM = sites.FARM | {"intraday_hours": 2}
SERIES = {"farm": FARM, "other": sites.FARM}
DAY_AHEAD, INTRADAY = (
    Key(Fit, "series:farm", name, "forest") for name in ("day_ahead", "intraday")
)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    service = Service(folder := tmp_path_factory.mktemp("first"), SERIES, "2021-01-21 08:00")
    for name in SERIES:
        for topic, messages in sites.wind_farm(sites.hours("2021-01-01", 20), name).items():
            service.receive(topic, messages, "2021-01-21 08:00")
    service.run("2021-01-21 08:00")
    assert {DAY_AHEAD, INTRADAY} < service.written
    service.store.engine.dispose()
    return folder / "a.db"


@pytest.mark.parametrize(
    ("change", "retrained"),
    [
        ({}, set()),
        ({"quantiles": [0.05, 0.95], "description": "new", "objective": "mae"}, set()),
        ({"money": {"currency": "EUR", "over": 1, "under": 2}}, set()),
        ({"retention": {"enabled": False, "every": "3d"}}, set()),
        ({"gate": "10:00"}, {DAY_AHEAD}),
        ({"intraday_hours": 3}, {INTRADAY}),
        ({"capacity_mw": 120}, {DAY_AHEAD, INTRADAY}),
        ({"retention": {"enabled": False, "drop": [date(2021, 1, 5)]}}, {DAY_AHEAD, INTRADAY}),
        (
            {"models": ["forest", "xgboost"]},
            {key._replace(model="xgboost") for key in (DAY_AHEAD, INTRADAY)},
        ),
    ],
)
def test_a_restart_retrains_only_what_a_change_touches(tmp_path, trained, change, retrained):
    shutil.copy(trained, tmp_path)
    service = Service(tmp_path, SERIES | {"farm": FARM | change}, "2021-01-21 08:05")
    service.run("2021-01-21 08:05")
    assert {key for key in service.written if key.type is Fit} == retrained
